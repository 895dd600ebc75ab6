package engine

import (
	"cmp"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/task"
)

// batchSize is how many records are read at a time.
const batchSize = 256

// feed is an open split, from which one or more workers take batches.
type feed struct {
	Split
	limit int64 // of records, if not 0

	done, failed atomic.Bool
	mu           sync.Mutex
	reader       io.Closer
	batches      uint32
	progress     int64
}

// readFeed fills batch from the task's split, and returns the batch's number.
func readFeed[K, V any](t *Task, in task.Input[K, V], batch []task.Record[K, V]) (n int, number uint32, err error) {
	f, env := t.feed, t.run.env
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.done.Load() {
		return 0, 0, io.EOF
	}
	// Left set by a panic in the format, which must not be called again.
	ended := true
	defer func() { f.done.Store(ended) }()
	if f.reader == nil {
		reader, err := in.Open(t.Context(), env.formatEnv(t.run.Inputs[f.Input].Stored != ""), f.Split.Split)
		if err != nil {
			f.failed.Store(true)
			return 0, 0, err
		}
		f.reader = reader
	}
	n, err = f.reader.(task.RecordReader[K, V]).Read(batch)
	ended = err != nil && !errors.As(err, new(*task.BadRecord))
	f.failed.Store(ended && err != io.EOF) //nolint:errorlint // A wrapped EOF is a cut file.
	if n > 0 {
		f.reach(batch[n-1].Offset-f.Start, t)
	}
	f.batches++
	return n, f.batches, err
}

func (f *feed) reach(position int64, t *Task) {
	position = min(max(position, f.progress), f.Length)
	t.run.env.Monitor.advance(position - f.progress)
	t.inputBytes += position - f.progress
	f.progress = position
}

func (f *feed) close(t *Task) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.done.Store(true)
	f.reach(f.Length, t)
	if reader := f.reader; reader != nil {
		f.reader = nil
		return reader.Close()
	}
	return nil
}

// pump passes the records of a split on.
type pump[K, V any] struct {
	*Task
	emit    func(K, V)
	current *task.Record[K, V]
}

// Pump calls emit for each record of the task's split. Show prints a record
// that failed.
func Pump[K, V any](t *Task, in task.Input[K, V], show func(K, V) string, emit func(K, V)) error {
	batch, ok := t.batch.([]task.Record[K, V])
	if !ok {
		batch = make([]task.Record[K, V], batchSize)
		t.batch = batch
	}
	p := &pump[K, V]{Task: t, emit: emit}
	t.locate = func(err error) error {
		if p.current == nil {
			return err
		}
		return &task.BadRecord{Path: t.Split.Path, Offset: p.current.Offset, Content: show(p.current.Key, p.current.Value), Err: err}
	}
	defer func() { t.run.env.Counters.Add(MapInputRecords, t.inputRecords) }()
	var following uint32 // the batch that continues this worker's rank; the first is 1
	for {
		p.current = nil
		n, number, readErr := readFeed(t, in, batch)
		if t.writer != nil && number != following {
			t.writer.SetRank(shuffle.Rank{Split: uint32(t.feed.Rank), Batch: number})
		}
		following = number + 1
		if more, err := p.deliver(batch[:n]); !more {
			return err
		}
		p.current = nil
		if more, err := p.afterBatch(readErr); !more {
			return err
		}
	}
}

func (p *pump[K, V]) deliver(batch []task.Record[K, V]) (more bool, err error) {
	if limit := p.feed.limit; limit > 0 && p.inputRecords+int64(len(batch)) >= limit {
		batch = batch[:limit-p.inputRecords]
		p.feed.done.Store(true)
	}
	for i := range batch {
		p.current = &batch[i]
		p.inputRecords++
		if p.holding {
			p.deliverHeld()
		} else {
			p.emit(batch[i].Key, batch[i].Value)
		}
		if p.state.Load() != 0 {
			if more, err := p.lookUp(); !more {
				return false, err
			}
		}
	}
	return true, nil
}

// deliverHeld lets a record have its effects only if it does not fail.
func (p *pump[K, V]) deliverHeld() {
	err := parallel.Guard(func() error {
		p.emit(p.current.Key, p.current.Value)
		return nil
	})
	if err != nil {
		p.Reject(err)
	}
	keep := !p.Stopped()
	// A combiner may run while the effects are let go, and count on its own behalf.
	p.holding = false
	p.settle(keep)
	for _, effect := range p.held {
		if keep {
			effect()
		}
	}
	p.held, p.holding = p.held[:0], true
}

func (p *pump[K, V]) lookUp() (more bool, err error) {
	if err := p.failure(); err != nil {
		return false, err
	}
	if err := p.takeRejection(); err != nil {
		if err := p.skip(p.locate(err).(*task.BadRecord)); err != nil { //nolint:errorlint // Made by locate.
			return false, err
		}
	}
	return p.state.Load()&halted == 0, nil
}

func (p *pump[K, V]) afterBatch(readErr error) (more bool, err error) {
	var bad *task.BadRecord
	switch {
	case errors.As(readErr, &bad):
		p.inputRecords++
		bad.Path = cmp.Or(bad.Path, p.Split.Path)
		err = p.skip(bad)
	case readErr == io.EOF: //nolint:errorlint // A wrapped EOF is a cut file.
		return false, nil
	default:
		err = cmp.Or(readErr, p.failure())
	}
	return err == nil, err
}

func (p *pump[K, V]) skip(bad *task.BadRecord) error {
	err := p.run.env.Skipped.add(bad, p.run.index, p.feed.Rank)
	if err != nil {
		p.Fail(err)
		return err
	}
	p.run.env.Counters.Add(SkippedRecords, 1)
	return nil
}
