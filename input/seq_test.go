package input_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

type seqCase struct {
	Format        string
	Conf          map[string]string
	MinimumWaived bool `json:"minimum_waived"`
	Splits        []struct {
		Start, Length int64
		Count         int
		Records       [][2]string
		First, Last   [2]string
		ValuesSHA256  string `json:"values_sha256"`
	}
}

func TestHadoopsSplitsOfSequenceFiles(t *testing.T) {
	paths, _ := filepath.Glob(testenv.Vectors(t, "splits", "seq-*.seq"))
	if len(paths) < 9 {
		t.Fatalf("found %d vectors", len(paths))
	}
	for _, path := range paths {
		var vector struct{ Cases []seqCase }
		data, err := os.ReadFile(strings.TrimSuffix(path, "seq") + "json")
		seqCheck(t, errors.Join(err, json.Unmarshal(data, &vector)))
		for i, c := range vector.Cases {
			t.Run(fmt.Sprint(filepath.Base(path), "/", i), func(t *testing.T) {
				switch {
				case c.Format == "SequenceFileAsTextInputFormat":
					checkSeqCase(t, c, input.SeqText(path), "%s", "%s")
				case c.Format == "SequenceFileAsBinaryInputFormat":
					checkSeqCase(t, c, input.SeqBinary(path), "%x", "%x")
					checkSeqCase(t, c, input.SeqRaw(path), "%x", "%x")
				case strings.Contains(path, "no-marker"):
					checkSeqCase(t, c, input.Seq[string, []byte](path), "%s", "% x")
				default:
					checkSeqCase(t, c, input.Seq[int32, string](path), "%d", "%s")
				}
			})
		}
	}
}

func checkSeqCase[K, V any](t *testing.T, c seqCase, in task.Input[K, V], keyVerb, valueVerb string) {
	env := envWith(c.Conf)
	if c.MinimumWaived {
		env.SplitSize, _ = strconv.ParseInt(c.Conf[property.MaxSplitSize], 10, 64)
	}
	splits, err := in.Splits(t.Context(), env)
	if err != nil || len(splits) != len(c.Splits) {
		t.Fatalf("%d splits and %v, want %d", len(splits), err, len(c.Splits))
	}
	for i, want := range c.Splits {
		records, err := drainSplit(env, in, splits[i])
		seqCheck(t, err)
		var got [][2]string
		values := sha256.New()
		for _, r := range records {
			got = append(got, [2]string{fmt.Sprintf(keyVerb, r.Key), fmt.Sprintf(valueVerb, r.Value)})
			fmt.Fprintf(values, valueVerb+"\n", r.Value)
		}
		same := splits[i].Start == want.Start && splits[i].Length == want.Length && len(got) == want.Count
		if want.ValuesSHA256 == "" {
			same = same && slices.Equal(got, want.Records)
		} else if same && want.Count > 0 {
			same = got[0] == want.First && got[len(got)-1] == want.Last && fmt.Sprintf("%x", values.Sum(nil)) == want.ValuesSHA256
		}
		if !same {
			t.Errorf("split %+v has %d records %.3q, want %+v", splits[i], len(got), got, want)
		}
	}
}

func saveSeq[V any](t *testing.T, path string, options seqfile.WriterOptions, values ...V) string {
	t.Helper()
	w, err := seqfile.Create[int32, V](t.Context(), path, options)
	seqCheck(t, err)
	for i, value := range values {
		seqCheck(t, w.Write(int32(i), value))
	}
	seqCheck(t, w.Close())
	return path
}

func TestSequenceRecordsComeOnce(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		values := rapid.SliceOfN(rapid.StringN(0, 150, -1), 0, 40).Draw(rt, "values")
		options := seqfile.WriterOptions{
			Compression:  seqfile.Compression(rapid.IntRange(0, 2).Draw(rt, "compression")),
			SyncInterval: rapid.IntRange(1, 400).Draw(rt, "interval"), BlockSize: rapid.IntRange(1, 400).Draw(rt, "block"),
		}
		path := saveSeq(t, filepath.Join(t.TempDir(), "f"), options, values...)
		env := envWith(nil)
		env.SplitSize = rapid.Int64Range(7, 600).Draw(rt, "split size")
		var want []string
		for i, value := range values {
			want = append(want, fmt.Sprintf("%d=%s", i, value))
		}
		if got := listed(rt, env, input.Seq[int32, string](path)); !slices.Equal(got, want) {
			rt.Fatalf("got %q, want %q", got, want)
		}
	})
}

type accountV1 struct {
	Name    string
	Balance int32
}

func (accountV1) JavaClass() string { return "sample.Account" }

type accountV2 struct {
	Balance int64
	Owner   string `marfil:",was=Name"`
	Closed  bool
}

func (accountV2) JavaClass() string { return "sample.Account" }

func TestSeqReadsEachFileByItsOwnSchema(t *testing.T) {
	dir := t.TempDir()
	saveSeq(t, filepath.Join(dir, "a"), seqfile.WriterOptions{}, accountV1{"old", 5})
	saveSeq(t, filepath.Join(dir, "b"), seqfile.WriterOptions{}, accountV2{6, "new", true})
	expectRecords(t, input.Seq[int32, accountV2](dir), "0={5 old false}", "0={6 new true}")
	expectRecords(t, input.SeqText(dir), "0=old 5", "0=6 new true")
	expectFailure(t, input.Seq[int32, accountV1](dir), "b: value", "does not fit")
	expectFailure(t, input.Seq[string, accountV2](dir), "a: the key class is org.apache.hadoop.io.IntWritable")

	_, value, err := input.SeqRaw(dir).Types(t.Context(), envWith(nil))
	seqCheck(t, err)
	records, err := drain(envWith(nil), input.SeqRaw(dir))
	seqCheck(t, err)
	if text, err := value.AppendString(nil, []byte(records[0].Value)); err != nil || string(text) != "5 old false" {
		t.Errorf("the old record became %q, %v; want the newer layout", text, err)
	}
}

func TestSeqWithGivenSchema(t *testing.T) {
	path := saveSeq(t, filepath.Join(t.TempDir(), "f"), seqfile.WriterOptions{NoSchema: true}, accountV1{"a", 1}, accountV1{"b", 2})
	expectRecords(t, input.With(input.Seq[int32, accountV2](path), input.ValueSchema("name:text,balance:i32")), "0={1 a false}", "1={2 b false}")
	expectFailure(t, input.Seq[int32, accountV2](path), "record at offset")
	expectFailure(t, input.With(input.SeqRaw(path), input.ValueSchema("name:text,balance:i64")), "record at offset", "balance")
	expectFailure(t, input.With(input.SeqRaw(path), input.ValueSchema("name:")), "--value-schema")
	expectRecords(t, input.SeqText(path), "0=01 61 00 00 00 01", "1=01 62 00 00 00 02")
}

func warningsOf[K, V any](t *testing.T, in task.Input[K, V]) (warnings string) {
	env := envWith(nil)
	env.OnWarning = func(message string) { warnings += message + "\n" }
	_, _, typesErr := in.Types(t.Context(), env)
	_, err := drain(env, in)
	seqCheck(t, errors.Join(typesErr, err))
	return warnings
}

func TestSeqWarnings(t *testing.T) {
	persona := testenv.Vectors(t, "seq", "persona-none.seq")
	if got := warningsOf(t, input.With(input.SeqRaw(persona), input.KeySchema("a:text,b:text,c:text"))); strings.Count(got, "assumes field order") != 1 {
		t.Errorf("a given key schema warned %q", got)
	}
	if got := warningsOf(t, input.SeqText(persona, persona)); strings.Count(got, "--key-schema") != 1 {
		t.Errorf("an unknown class warned %q", got)
	}
	stamped := filepath.Join(t.TempDir(), "f")
	w, err := seqfile.Create[accountV1, writable.Null](t.Context(), stamped, seqfile.WriterOptions{})
	seqCheck(t, err)
	seqCheck(t, w.Close())
	if got := warningsOf(t, input.SeqRaw(stamped)); strings.Count(got, "assumes field order") != 1 {
		t.Errorf("the stored schema of a Java class warned %q", got)
	}
}

func TestSeqRawClasses(t *testing.T) {
	vector := func(name string) string { return testenv.Vectors(t, "seq", name) }
	expectFailure(t, input.SeqRaw(vector("codec-none.seq"), vector("type-LongWritable.seq")), "does not go with", "codec-none.seq")
	expectFailure(t, input.SeqRaw(vector("codec-none.seq"), vector("codec-none.json")), "codec-none.json: offset 0", "text")
	for name, count := range map[string]int{"mapfile": 300, "empty-none.seq": 0, "old-v1-none.seq": 12} {
		env := envWith(nil)
		env.SplitSize = 100
		if got := listed(t, env, input.SeqRaw(vector(name))); len(got) != count {
			t.Errorf("%s has %d records, want %d", name, len(got), count)
		}
	}
	// It holds a class that we do not know.
	if got := listed(t, envWith(nil), input.SeqRaw(vector("type-MapWritable.seq"))); len(got) == 0 {
		t.Error("no MapWritable was carried")
	}
	if _, _, err := input.SeqRaw(t.TempDir()).Types(t.Context(), envWith(nil)); err == nil {
		t.Error("learnt classes from an empty folder")
	}
}

// A cluster's task rebuilds the job with the client's memo.
func TestATaskDoesNotListSeqRawsFiles(t *testing.T) {
	dir, client, remote := t.TempDir(), new(engine.Memo), new(engine.Memo)
	w, err := seqfile.Create[string, int32](t.Context(), filepath.Join(dir, "f"), seqfile.WriterOptions{})
	seqCheck(t, err)
	seqCheck(t, w.Close())
	_, _, err = input.SeqRaw(dir).Types(taskext.WithMemo(t.Context(), client), envWith(nil))
	seqCheck(t, errors.Join(err, remote.Decode(client.Encode()), os.RemoveAll(dir)))
	_, value, err := input.SeqRaw(dir).Types(taskext.WithMemo(t.Context(), remote), envWith(nil))
	if seqCheck(t, err); !strings.HasSuffix(value.Class, ".IntWritable") {
		t.Errorf("the task has values of %s", value.Class)
	}
}

func TestSeqBadRecordsAndLimits(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	w, err := seqfile.Create[string, string](t.Context(), path, seqfile.WriterOptions{Compression: seqfile.Block})
	seqCheck(t, err)
	seqCheck(t, errors.Join(w.Write("a", "1"), w.RawWriter.Write([]byte("\x01b"), []byte("\x05x")), w.Write("c", strings.Repeat("3", 5000)), w.Close()))
	if records, err := drain(envWith(nil), input.SeqRaw(path)); len(records) != 2 || !errors.As(err, new(*task.BadRecord)) {
		t.Errorf("got %d records and %v, want the two around the bad one", len(records), err)
	}
	expectFailure(t, input.With(input.SeqBinary(path), input.Property(property.MaxRecordSize, "1k")), "--max-record-size")
	expectFailure(t, input.With(input.SeqBinary(path), input.Property(property.MaxDecompressedSize, "1024")), "--max-decompressed-size")
}
