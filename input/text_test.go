package input_test

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

func TestEveryCodecsTextIsReadAndItsDamageReported(t *testing.T) {
	for _, extension := range []string{".deflate", ".GZ", ".bz2", ".snappy", ".lz4", ".zst"} {
		path := save(t, t.TempDir(), "t"+extension, "one\ntwo\n")
		expectRecords(t, input.Text(path), "0=one", "4=two")
		stream, _ := os.ReadFile(path)
		if err := os.WriteFile(path, slices.Concat(stream, stream[:len(stream)-2]), 0o600); err != nil {
			t.Fatal(err)
		}
		expectFailure(t, input.Text(path), path, "cut short")
	}
}

func TestEncodings(t *testing.T) {
	dir := t.TempDir()
	latin := input.Text(save(t, dir, "latin", "a\xf1o\r\n\x80\n"))
	expectRecords(t, input.With(latin, input.Encoding("Latin-1"), input.SplitSize(2)), "0=año", "5=\u0080")
	expectRecords(t, input.With(latin, input.Encoding("cp1252")), "0=año", "5=€")
	expectRecords(t, input.With(latin, input.Encoding("latin1"), input.Delimiter("ñ"), input.SplitSize(2)), "0=a", "3=o\r\n\u0080\n")
	expectRecords(t, input.With(latin, input.Encoding("UTF8")), "0=a\xf1o", "5=\x80")
	expectFailure(t, input.With(latin, input.Encoding("klingon")), `unknown encoding "klingon"`)

	// U+010A has the byte of an LF.
	wide := save(t, dir, "wide.gz", "\xff\xfe\x0a\x01\r\x00\n\x00b\x00")
	expectRecords(t, input.With(input.Text(wide), input.Encoding("utf-16"), input.SplitSize(1)), "0=Ċ", "4=b")
	expectRecords(t, input.With(input.NLine(1, wide), input.Encoding("UTF-16-LE")), "0=Ċ", "7=b")
	expectFailure(t, input.Text(wide), "--encoding utf-16")
}

func TestLongLines(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	in := input.Text(save(t, t.TempDir(), "t", "a\n"+long+"\r\nb\n"+long))
	limit := func(size string) input.Option { return input.Property(property.MaxRecordSize, size) }
	expectRecords(t, input.With(in, limit("200000")), "0=a", "2="+long, "200004=b", "200006="+long)
	expectFailure(t, input.With(in, limit("199999")), "line at offset 2", "--max-record-size")

	env := envWith(nil)
	got := listed(t, env, input.With(in, input.SkipLongLines(100), limit("1k"), input.SplitSize(70_000)))
	if skipped := env.Counters.All()["SKIPPED_LONG_LINES"]; !slices.Equal(got, []string{"0=a", "200004=b"}) || skipped != 2 {
		t.Errorf("got %q, and %d skipped", got, skipped)
	}
}

func TestHugeLinesTakeTurns(t *testing.T) {
	const size = 9 << 20
	in := input.Text(save(t, t.TempDir(), "t", strings.Repeat(strings.Repeat("x", size)+"\n", 2)))
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			expectFailure(t, input.With(in, input.Property(property.MaxRecordSize, "8.5m")), "--max-record-size")
			if records, err := drain(envWith(nil), in); err != nil || len(records) != 2 || len(records[1].Value) != size {
				t.Errorf("%d records, %v", len(records), err)
			}
		})
	}
	group.Wait()
}

func TestAFileThatShrinksIsAnError(t *testing.T) {
	dir := t.TempDir()
	for _, format := range []string{"text", "nline", "fixed", "whole", "csv"} {
		path, env := save(t, dir, "t", "a,b\n1,2\n3,4\n5,6\n"), envWith(map[string]string{property.RecordLength: "4"})
		env.SplitSize = 8
		in := input.Lines(format, path)
		splits, _ := in.Splits(t.Context(), env)
		save(t, dir, "t", "a,b\n1,2\n3,4\n")
		if _, err := drainSplit(env, in, splits[len(splits)-1]); err == nil || !strings.Contains(err.Error(), "when the job began") {
			t.Errorf("%s: %v", format, err)
		}
	}
}

// meter counts what is read from a file system.
type meter struct {
	storage.FileSystem
	reads, bytes int
}

type meteredFile struct {
	io.ReadSeekCloser
	*meter
}

func (m *meter) Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	file, err := m.FileSystem.Open(ctx, path)
	return meteredFile{file, m}, err
}

func (f meteredFile) Read(p []byte) (int, error) {
	n, err := f.ReadSeekCloser.Read(p)
	f.reads, f.bytes = f.reads+1, f.bytes+n
	return n, err
}

func TestReadingCostsLittle(t *testing.T) {
	const lines = 20_000
	in := input.Text(save(t, t.TempDir(), "t", strings.Repeat("123456789\n", lines)))
	env := envWith(nil)
	m := &meter{FileSystem: env.FS}
	env.FS, env.SplitSize = m, 10_000
	if n := len(listed(t, env, in)); n != lines || m.reads > 21 || m.bytes > 10*lines*11/10 {
		t.Errorf("%d lines in 20 splits took %d reads of %d bytes", n, m.reads, m.bytes)
	}
	env.SplitSize = 0
	splits, _ := in.Splits(t.Context(), env)
	batch := make([]task.Record[int64, string], 256)
	if allocations := testing.AllocsPerRun(3, func() { countRecords(t, env, in, splits[0], batch) }); allocations > 40 {
		t.Errorf("%v allocations for %d lines", allocations, lines)
	}
}

func countRecords[K, V any](t testing.TB, env *task.Env, in task.Input[K, V], split task.Split, batch []task.Record[K, V]) (total int) {
	r, err := in.Open(t.Context(), env, split)
	for err == nil {
		var n int
		n, err = r.Read(batch)
		total += n
	}
	if err != io.EOF || r.Close() != nil {
		t.Fatal(err)
	}
	return total
}

func TestAnotherKindOfFileGetsAWarning(t *testing.T) {
	env := envWith(nil)
	var warnings []string
	env.OnWarning = func(message string) { warnings = append(warnings, message) }
	listed(t, env, input.Text(save(t, t.TempDir(), "t", "SEQ\x06\x19org")))
	if len(warnings) != 1 || !strings.Contains(warnings[0], "looks like a SequenceFile") {
		t.Error(warnings)
	}
}

func TestOptionsBelongToOneInput(t *testing.T) {
	in := input.KeyValue(save(t, t.TempDir(), "t", "a,b::c\n"))
	env := envWith(map[string]string{property.KeyValueSeparator: ","})
	own := input.With(input.With(in, input.Separator("b")), input.Separator("::"))
	if got := append(listed(t, env, own), listed(t, env, in)...); !slices.Equal(got, []string{"a,b=c", "a=b::c"}) {
		t.Error(got)
	}
	expectFailure(t, input.With(in, input.Separator("")), "the separator is empty")
}

func TestFixedAndWholeFiles(t *testing.T) {
	dir := t.TempDir()
	path, empty := save(t, dir, "a", "\x01\x02\x03"), save(t, dir, "b", "")
	expectRecords(t, input.WholeFile(dir), path+"=[1 2 3]", empty+"=[]")
	expectFailure(t, input.With(input.WholeFile(dir), input.Property(property.MaxRecordSize, "2")), "--max-record-size")
	expectFailure(t, input.Fixed(0, dir), property.RecordLength)

	records, err := drain(envWith(nil), input.Fixed(2, path))
	var bad *task.BadRecord
	if len(records) != 1 || cap(records[0].Value) != 2 || !errors.As(err, &bad) || bad.Offset != 2 || bad.Content != "\x03" {
		t.Error(records, err)
	}
}

func TestFormatsByName(t *testing.T) {
	dir := t.TempDir()
	text, table := save(t, dir, "t", "1\t2\n"), save(t, dir, "c", "a;b;c\n1;\"2;\";3\n")
	expectRecords(t, input.Lines("", text), "0=1\t2")
	expectRecords(t, input.Lines("kv", text), "0=2")
	expectRecords(t, input.Pairs("", text), "1=2")
	expectRecords(t, input.Pairs("text", text), "0=1\t2")
	expectRecords(t, input.Lines("csv", table), "6=1\t2;\t3")
	expectRecords(t, input.Pairs("CSV", table), "1=2;\t3")
	expectRecords(t, input.Lines("jsonl", save(t, dir, "j", "{}\n\n[1]")), "0={}", "4=[1]")
	expectFailure(t, input.Lines("jsonl", text), "offset 0", "invalid character")
	expectFailure(t, input.Pairs("xml", text), `unknown input format "xml"`)
}

func BenchmarkText(b *testing.B) {
	for name, ending := range map[string]string{"LF": "\n", "CRLF": "\r\n"} {
		b.Run(name, func(b *testing.B) {
			text := strings.Repeat("a line of about the usual length for a word count"+ending, 200_000)
			in, env := input.Text(save(b, b.TempDir(), "t", text)), envWith(nil)
			splits, _ := in.Splits(b.Context(), env)
			batch := make([]task.Record[int64, string], 256)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				countRecords(b, env, in, splits[0], batch)
			}
		})
	}
}

func TestTheFirstSeparatorCutsWhereverItIs(t *testing.T) {
	for _, separator := range []string{"\t", "\x00", "\xff"} {
		var text strings.Builder
		var want []string
		// Bytes next to the separator's are those that a search by words could mistake for it.
		filler := strings.Repeat(string([]byte{separator[0] ^ 1, separator[0] ^ 0x80, 'x'}), 8)
		for keySize := range len(filler) {
			for _, value := range []string{"", separator + "v", filler + separator} {
				text.WriteString(filler[:keySize] + separator + value + "\n")
				want = append(want, filler[:keySize]+"="+value)
			}
		}
		in := input.KeyValue(save(t, t.TempDir(), "t", "first\n"+text.String()+filler+"\n"))
		expectRecords(t, input.With(in, input.Separator(separator)), slices.Concat([]string{"first="}, want, []string{filler + "="})...)
	}
}
