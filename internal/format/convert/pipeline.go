package convert

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/marfil/marfil/internal/base/parallel"
)

// A batch is full at this many bytes or records.
const (
	batchBytes   = 256 << 10
	batchRecords = 4096
)

// batch holds serialised records, one after the other.
type batch struct {
	data    []byte
	records []record
	// before is how many records of the source came before the batch.
	before int64
}

type record struct {
	keyEnd, end int
	position    int64
}

func (b *batch) full() bool { return len(b.data) >= batchBytes || len(b.records) >= batchRecords }

func (b *batch) add(key, value []byte, position int64) {
	b.data = append(append(b.data, key...), value...)
	b.records = append(b.records, record{len(b.data) - len(value), len(b.data), position})
}

// step changes or checks a record, given its number from 0. Its results last until its next call.
type step func(number int64, key, value []byte) (newKey, newValue []byte, err error)

// pipeline formats batches on all cores, and writes them in order. Each worker
// in turn reads a batch, so memory is one batch per worker.
type pipeline struct {
	dst      sink
	encoders []encoder
	batches  []batch

	mu    sync.Mutex
	src   source
	count int64
	ended bool
	// written gives the outcome of all batches read so far, once they are written.
	written chan error
}

func newPipeline(dst sink, workers int) *pipeline {
	return &pipeline{dst: dst, encoders: make([]encoder, workers), batches: make([]batch, workers)}
}

func (p *pipeline) copy(ctx context.Context, src source, to contents) error {
	converters, err := convertersFor(src.contents(), to)
	if err != nil {
		return err
	}
	p.src, p.count, p.ended, p.written = src, 0, false, make(chan error, 1)
	p.written <- nil
	var workers sync.WaitGroup
	for i := range p.encoders {
		if p.encoders[i] == nil {
			p.encoders[i] = p.dst.newEncoder()
		}
		prepare := chain(src.newStep(), convertStep(converters))
		workers.Go(func() {
			for p.next(ctx, &p.batches[i], prepare, p.encoders[i]) {
			}
		})
	}
	workers.Wait()
	return <-p.written
}

// next copies one batch, and reports whether to go on. Of several errors, the
// one that comes first in the source wins.
func (p *pipeline) next(ctx context.Context, b *batch, prepare step, enc encoder) bool {
	p.mu.Lock()
	if p.ended {
		p.mu.Unlock()
		return false
	}
	*b = batch{data: b.data[:0], records: b.records[:0], before: p.count}
	readErr := ctx.Err()
	if readErr == nil {
		readErr = parallel.Guard(func() error { return p.src.read(b) })
	}
	earlier, written := p.written, make(chan error, 1)
	p.count, p.ended, p.written = p.count+int64(len(b.records)), readErr != nil, written
	p.mu.Unlock()

	err := parallel.Guard(func() error { return p.encode(b, prepare, enc) })
	if failed := <-earlier; failed != nil {
		err = failed
	}
	if err == nil {
		err = parallel.Guard(enc.flush)
	}
	if err == nil && readErr != io.EOF {
		err = readErr
	}
	written <- err
	return err == nil
}

func (p *pipeline) encode(b *batch, prepare step, enc encoder) (err error) {
	start := 0
	for i, r := range b.records {
		number := b.before + int64(i)
		key, value := b.data[start:r.keyEnd:r.keyEnd], b.data[r.keyEnd:r.end:r.end]
		start = r.end
		if key, value, err = prepare(number, key, value); err == nil {
			err = enc.add(key, value)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.src.place(number+1, r.position), err)
		}
	}
	return nil
}
