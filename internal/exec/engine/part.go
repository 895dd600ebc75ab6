package engine

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/task"
)

// part is one output file, which several workers may fill in turn.
type part struct {
	run    *stageRun
	name   string
	number int

	once   sync.Once
	writer task.RecordWriter
	err    error
}

func baseName(env *Env) (string, error) {
	base := env.Conf.String(property.BaseName, "part")
	if base == "" || strings.ContainsAny(base, `/\`) {
		return "", fmt.Errorf("property %s: %q is not a file name", property.BaseName, base)
	}
	return base, nil
}

func partName(base string, kind byte, number int) string {
	return fmt.Sprintf("%s-%c-%05d", base, kind, number)
}

func (r *stageRun) newPart(kind byte, number int) *part {
	base := "part"
	if r.last() {
		base, _ = baseName(r.env) // Prepare has checked it.
	}
	return &part{run: r, name: partName(base, kind, number), number: number}
}

func (p *part) attempt() string { return p.run.env.Attempt + "-" + p.name }

func (p *part) open() (task.RecordWriter, error) {
	p.once.Do(func() {
		r, env := p.run, p.run.env
		spec := task.Part{Name: p.name, Key: r.Key, Value: r.Value, Create: env.Create, Attempt: p.attempt(), Token: env.Token}
		if !r.last() {
			spec.Create = func(name string) (io.WriteCloser, error) { return env.CreateStored(r.index, name) }
		}
		p.err = fmt.Errorf("the output format failed to start %s", p.name) // Left by a panic.
		writer, err := r.Output.NewWriter(r.ctx, env.formatEnv(!r.last()), spec)
		if p.err = err; err == nil {
			p.writer = writer
		}
	})
	return p.writer, p.err
}

func (p *part) close() error {
	writer := p.writer
	if writer == nil {
		return nil
	}
	p.writer = nil
	if err := writer.Close(); err != nil {
		return err
	}
	if onPart := p.run.env.OnPart; onPart != nil && p.run.last() {
		onPart(p.attempt())
	}
	return nil
}

// sliceWriter formats one worker's records, and writes them when it is its turn.
type sliceWriter struct {
	task   *Task
	writer task.BatchWriter
	batch  []byte
	// after is closed when the turn has come; it is nil from then on.
	after          chan struct{}
	flushAt        int
	records, bytes int64
}

// maxBatch is large enough that the system call does not show.
const maxBatch = 512 << 10

func (p *part) newSliceWriter(t *Task, after chan struct{}) (*sliceWriter, error) {
	writer, err := p.open()
	if err != nil {
		return nil, err
	}
	batcher, ok := writer.(task.BatchWriter)
	if !ok {
		batcher = recordBatcher{writer}
	}
	w := &sliceWriter{task: t, writer: batcher, batch: t.output[:0], after: after}
	w.flushAt = w.batchSize()
	return w, nil
}

func (w *sliceWriter) batchSize() int { return min(maxBatch, w.waitSize()) }

// waitSize is the most that a worker formats ahead of its turn.
func (w *sliceWriter) waitSize() int {
	r := w.task.run
	return int(min(r.env.Memory/int64(8*r.workers()), 1<<30))
}

func (w *sliceWriter) write(key, value []byte) (err error) {
	if w.batch, err = w.writer.AppendRecord(w.batch, key, value); err != nil {
		return err
	}
	w.records++
	if len(w.batch) < w.flushAt {
		return nil
	}
	if w.after != nil && len(w.batch) < w.waitSize() {
		select {
		case <-w.after:
		default:
			w.flushAt += w.batchSize()
			return nil
		}
	}
	return w.flush()
}

func (w *sliceWriter) flush() error {
	if ctx := w.task.Context(); w.after != nil {
		select {
		case <-w.after:
			w.after = nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	batch := w.batch
	w.batch, w.flushAt, w.bytes = batch[:0], w.batchSize(), w.bytes+int64(len(batch))
	if len(batch) == 0 {
		return nil
	}
	return w.writer.WriteBatch(batch)
}

func (w *sliceWriter) finish() error {
	w.task.output = w.batch
	return w.flush()
}

// recordBatcher lets a plain RecordWriter be fed in batches.
type recordBatcher struct{ task.RecordWriter }

func (recordBatcher) AppendRecord(batch, key, value []byte) ([]byte, error) {
	batch = append(binary.AppendUvarint(batch, uint64(len(key))), key...)
	return append(binary.AppendUvarint(batch, uint64(len(value))), value...), nil
}

func (w recordBatcher) WriteBatch(batch []byte) error {
	next := func() (field []byte) {
		size, n := binary.Uvarint(batch)
		end := n + int(size)
		field, batch = batch[n:end:end], batch[end:]
		return field
	}
	for len(batch) > 0 {
		if err := w.Write(next(), next()); err != nil {
			return err
		}
	}
	return nil
}
