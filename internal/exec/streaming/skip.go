package streaming

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/fs/pin"
	"github.com/marfil/marfil/internal/fs/scratch"
	"github.com/marfil/marfil/task"
)

// A mapFunc maps one split's records.
type mapFunc func(t *marfil.Task, records iter.Seq2[string, string], emit func(key, value string) error) error

// A rereader reads a task's split once more, up to the first record that yield declines.
type rereader func(t *marfil.Task, yield func(key, value string) bool) error

// rereaderOf passes over the records that the job itself finds bad.
func rereaderOf[K, V any](jobs *task.Env, in task.Input[K, V], asText func(K, V) (string, string, error)) rereader {
	return func(t *marfil.Task, yield func(key, value string) bool) (err error) {
		env, split := *jobs, t.Split()
		env.FS, env.Counters = pin.FS(env.FS, split.Path, split.Version), nil
		reader, err := in.Open(t.Context(), &env, split)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, reader.Close()) }()
		for batch := make([]task.Record[K, V], 256); ; {
			n, err := reader.Read(batch)
			for _, record := range batch[:n] {
				if key, value, err := asText(record.Key, record.Value); err == nil && !yield(key, value) {
					return nil
				}
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil && !errors.As(err, new(*task.BadRecord)) {
				return err
			}
		}
	}
}

// A skipper runs a mapper under --skip-bad. A command that fails does not say at
// which record, so it is run on ever smaller ranges until single records are to
// blame, and then on all the others. Its output is held in a file until a run succeeds.
type skipper struct {
	mapper  *script
	reread  rereader
	limit   int64
	tempDir string
}

// trials are a skipper's runs on one split.
type trials struct {
	*skipper
	task *marfil.Task
	bad  map[int64]error // by the records' numbers
	// fatal is a failure that is not the command's.
	fatal error
}

func (s *skipper) run(t *marfil.Task, records iter.Seq2[string, string], emit func(key, value string) error) (err error) {
	dir, err := scratch.New(s.tempDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Remove()) }()
	output := filepath.Join(dir.Path(), "output")
	tr := &trials{skipper: s, task: t, bad: map[int64]error{}}
	if err := tr.settle(output); err != nil {
		return err
	}
	var number int64
	for range records {
		if cause := tr.bad[number]; cause != nil {
			t.Reject(cause)
		}
		number++
	}
	if tr.overLimit() {
		return nil // the job has failed at the last of them
	}
	return s.replay(t.Context(), output, emit)
}

func (tr *trials) overLimit() bool { return int64(len(tr.bad)) > tr.limit }

// settle finds the bad records, and leaves the output for the others in a file.
func (tr *trials) settle(output string) error {
	failure := tr.runAll(output)
	if failure == nil || tr.fatal != nil || tr.probe(0, 0) != nil {
		return cmp.Or(tr.fatal, failure)
	}
	var count int64
	tr.fatal = cmp.Or(tr.fatal, tr.reread(tr.task, func(string, string) bool { count++; return true }))
	switch tr.search(0, count); {
	case tr.fatal != nil || tr.overLimit():
		return tr.fatal
	case len(tr.bad) == 0:
		return fmt.Errorf("%w\nno record makes it fail on its own, so --skip-bad cannot help", failure)
	}
	failure = tr.runAll(output)
	return cmp.Or(tr.fatal, failure)
}

// search notes the records in [from, to) that fail on their own.
func (tr *trials) search(from, to int64) {
	if from == to || tr.fatal != nil || tr.overLimit() {
		return
	}
	switch failure, middle := tr.probe(from, to), from+(to-from)/2; {
	case failure == nil:
	case middle == from:
		tr.bad[from] = failure
	default:
		tr.search(from, middle)
		tr.search(middle, to)
	}
}

// probe runs the command on a range of records, unseen.
func (tr *trials) probe(from, to int64) error {
	_, err := tr.try(from, to, func(string) {}, func(string) error { return nil })
	return err
}

func (tr *trials) runAll(output string) error {
	file, err := os.Create(output)
	if err != nil {
		tr.fatal = err
		return err
	}
	w := bufio.NewWriterSize(file, inputBuffer)
	counters, err := tr.try(0, math.MaxInt64, tr.mapper.shower(tr.task), func(line string) error {
		_, _ = w.WriteString(line)
		return w.WriteByte('\n')
	})
	if tr.fatal = cmp.Or(tr.fatal, w.Flush(), file.Close()); err == nil {
		count(tr.task, counters)
	}
	return err
}

func (tr *trials) try(from, to int64, show func(string), take func(string) error) (map[string]int64, error) {
	var readErr error
	counters, err := tr.mapper.pipe(tr.task, func(yield func(key, value string) bool) {
		number := int64(-1)
		readErr = tr.reread(tr.task, func(key, value string) bool {
			number++
			return number < to && (number < from || tr.bad[number] != nil || yield(key, value))
		})
	}, show, take)
	tr.fatal = cmp.Or(tr.fatal, context.Cause(tr.task.Context()), readErr)
	return counters, err
}

func (s *skipper) replay(ctx context.Context, output string, emit func(key, value string) error) error {
	file, err := os.Open(output)
	if err != nil {
		return err
	}
	err = s.mapper.process.readOutput(ctx, file, func(line string) error { return emit(s.mapper.split(line)) })
	return errors.Join(err, file.Close())
}
