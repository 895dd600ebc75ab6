package driver_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/conf/jobflags"
	"github.com/marfil/marfil/internal/exec/driver"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// chunks has splits of growing size. Each piece gives one chunk that stands for
// three records, of which two are kept.
type chunks struct {
	task.Derived[int64, string]
	splits int
	bad    func(n int64) bool
	// meet holds each piece's reader until another is being read, once.
	meet chan struct{}
	met  atomic.Bool
}

func (c *chunks) Splits(context.Context, *task.Env) (splits []task.Split, _ error) {
	for i, start := int64(0), int64(0); i < int64(c.splits); i, start = i+1, start+50*(i+1) {
		splits = append(splits, task.Split{Path: "chunks", Start: start, Length: 50 * (i + 1)})
	}
	return splits, nil
}

func (c *chunks) Open(_ context.Context, _ *task.Env, split task.Split) (task.RecordReader[int64, string], error) {
	return &piece{c, split.Start, split.Start + split.Length, 0}, nil
}

type piece struct {
	*chunks
	next, end, last int64
}

func (p *piece) NextPiece() (task.RecordReader[int64, string], error) {
	if p.next == p.end {
		return nil, io.EOF
	}
	p.next++
	return &piece{p.chunks, p.next - 1, p.next, 0}, nil
}

func (p *piece) Read(batch []task.Record[int64, string]) (int, error) {
	if p.last = 0; p.next == p.end {
		return 0, io.EOF
	}
	if p.meet != nil && !p.met.Load() {
		select {
		case p.meet <- struct{}{}:
			p.met.Store(true)
		case <-p.meet:
			p.met.Store(true)
		case <-time.After(10 * time.Second):
			return 0, errors.New("no other piece was read meanwhile")
		}
	}
	n := p.next
	if p.next++; p.bad != nil && p.bad(n) {
		return 0, &task.BadRecord{Offset: n, Err: errors.New("unreadable")}
	}
	batch[0], p.last = task.Record[int64, string]{Key: n, Value: strings.Repeat("x", int(n%7)*3000), Offset: n}, 1
	return 1, nil
}

func (p *piece) Counts() (read, kept int64) { return 3 * p.last, 2 * p.last }
func (*piece) Close() error                 { return nil }

// whole lists the keys that it is given. Its writer puts a mark before each
// batch when it finishes it, and takes the marks out when it writes.
type whole struct {
	file    string
	parts   int
	written bytes.Buffer
}

func (*whole) Dir() string                                               { return "" }
func (w *whole) File() string                                            { return w.file }
func (*whole) Remote() bool                                              { return false }
func (*whole) Commit(context.Context, *task.Env, string, []string) error { return nil }
func (*whole) Abort(context.Context, *task.Env, string) error            { return nil }
func (*whole) Write(_, _ []byte) error                                   { return errors.ErrUnsupported }
func (*whole) WriteBatch([]byte) error                                   { return errors.ErrUnsupported }
func (*whole) Close() error                                              { return nil }
func (*whole) FinishBatch(dst, batch []byte) ([]byte, error) {
	return append(append(dst, '|'), batch...), nil
}
func (*whole) Check(context.Context, *task.Env, *writable.Descriptor, *writable.Descriptor) error {
	return nil
}

func (*whole) Setup(context.Context, *task.Env, *writable.Descriptor, *writable.Descriptor) (string, error) {
	return "", nil
}

func (w *whole) NewWriter(context.Context, *task.Env, task.Part) (task.RecordWriter, error) {
	w.parts++
	return w, nil
}

func (*whole) AppendRecord(batch, key, value []byte) ([]byte, error) {
	return fmt.Appendf(batch, "%x%s\n", key, strings.Repeat("|", len(value))), nil
}

func (w *whole) WriteFinished(finished []byte) error {
	w.written.Write(bytes.ReplaceAll(finished, []byte("|"), nil))
	return nil
}

func run(t *testing.T, flags jobflags.Flags, in *chunks, out *whole) (driver.Result, string, error) {
	var stderr strings.Builder
	command := driver.Command{Name: "copy", Stderr: &stderr, Flags: &flags, Discreet: true}
	result, err := command.Run(t.Context(), func(ctx context.Context, _ *task.Env) (driver.Job, error) {
		for _, want := range []string{"first", "second"} {
			if got, _ := taskext.Once(ctx, "key", func() ([]byte, error) { return []byte(want), nil }); string(got) != "first" {
				t.Errorf("the memo gave %q", got)
			}
		}
		return driver.Job(marfil.Write(in, out)), nil
	})
	return result, stderr.String(), err
}

func TestAWholeOutputIsOnePartInInputOrder(t *testing.T) {
	for _, splits := range []int{0, 1, 6} {
		var want strings.Builder
		records := int64(25 * splits * (splits + 1))
		for n := range records {
			fmt.Fprintf(&want, "%016x\n", n)
		}
		for _, flags := range []jobflags.Flags{{Workers: 1}, {Workers: 5}, {Workers: 5, Memory: 64 << 10}} {
			out := new(whole)
			result, stderr, err := run(t, flags, &chunks{splits: splits}, out)
			if err != nil || stderr != "" || out.parts != 1 || out.written.String() != want.String() {
				t.Fatalf("%d splits, %+v: %d parts of %d bytes, stderr %q, error %v", splits, flags, out.parts, out.written.Len(), stderr, err)
			}
			if in, kept := result.Counters["MAP_INPUT_RECORDS"], result.Counters["MAP_OUTPUT_RECORDS"]; in != 3*records || kept != 2*records {
				t.Errorf("%d chunks counted as %d records read and %d kept", records, in, kept)
			}
		}
	}
}

func TestPiecesOfOneSplitAreReadTogether(t *testing.T) {
	if _, _, err := run(t, jobflags.Flags{Workers: 2, SkipBad: 1}, &chunks{splits: 1, meet: make(chan struct{})}, new(whole)); err != nil {
		t.Fatal(err)
	}
}

func TestBadRecordsComeInInputOrder(t *testing.T) {
	in := &chunks{splits: 4, bad: func(n int64) bool { return n >= 40 && n%2 == 0 }}
	if _, _, err := run(t, jobflags.Flags{Workers: 6}, in, new(whole)); err == nil || !strings.Contains(err.Error(), "offset 40,") {
		t.Errorf("the first bad record is at 40, but got %v", err)
	}
	dir := t.TempDir()
	_, stderr, err := run(t, jobflags.Flags{Workers: 6, SkipBad: 1000}, in, &whole{file: filepath.Join(dir, "out.txt")})
	list := filepath.Join(dir, "_out.txt_skipped.jsonl")
	if err != nil || !strings.Contains(stderr, "skipped: 230; they are saved in "+list) {
		t.Fatal(stderr, err)
	}
	data, _ := os.ReadFile(list)
	lines := strings.Split(string(data), "\n")
	for i := range 230 {
		if !strings.Contains(lines[i], fmt.Sprintf(`"offset":%d,`, 40+2*i)) {
			t.Fatalf("line %d is %s", i, lines[i])
		}
	}
}
