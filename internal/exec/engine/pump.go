package engine

import (
	"cmp"
	"errors"

	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/task"
)

// batchSize is how many records are read at a time.
const batchSize = 256

// pump passes the records of a split on.
type pump[K, V any] struct {
	*Task
	in      task.Input[K, V]
	emit    func(K, V)
	batch   []task.Record[K, V]
	current *task.Record[K, V]
}

// taken is a unit of a split: a batch that has been read, or a piece to read.
type taken[K, V any] struct {
	number  uint32
	records int
	piece   task.RecordReader[K, V]
	err     error
	last    bool
}

// Pump calls emit for each record that the task takes from its split. Show prints
// a record that failed.
func Pump[K, V any](t *Task, in task.Input[K, V], show func(K, V) string, emit func(K, V)) error {
	batch, ok := t.batch.([]task.Record[K, V])
	if !ok {
		batch = make([]task.Record[K, V], batchSize)
		t.batch = batch
	}
	p, f := &pump[K, V]{Task: t, in: in, emit: emit, batch: batch}, t.feed
	t.locate = func(err error) error {
		if p.current == nil {
			return err
		}
		return &task.BadRecord{Path: f.name(t.run), Offset: p.current.Offset, Content: show(p.current.Key, p.current.Value), Err: err}
	}
	// following is the unit that continues this worker's rank.
	for following := int64(-1); ; {
		u, ok := p.take()
		if !ok {
			return nil
		}
		if t.writer != nil && int64(u.number) != following {
			t.writer.SetRank(shuffle.Rank{Split: uint32(f.Rank), Batch: u.number})
		}
		following = int64(u.number) + 1
		if more, err := p.work(u); !more {
			return err
		}
		if f.shared && f.queue.common != nil {
			if next := f.queue.next(); next != f {
				t.movingTo = next
				return nil
			}
		}
	}
}

// take gets the split's next unit, unless there is none.
func (p *pump[K, V]) take() (u taken[K, V], ok bool) {
	f := p.feed
	defer f.claims.Add(-1)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.done.Load() {
		return u, false
	}
	if u.number, f.units = f.units, f.units+1; f.shared {
		p.out.begin(place{f.order, u.number})
	}
	// Left set by a panic in the format, which must not be called again.
	u.last = true
	defer func() {
		if u.last {
			if err := f.closeReader(); err != nil && isEOF(u.err) {
				u.err = err
			}
		}
	}()
	if f.reader == nil {
		env := pinned(&p.run.env.Env, f.Split.Split)
		if p.run.Inputs[f.Input].Stored != nil {
			env = p.run.env.storeEnv()
		}
		reader, err := p.in.Open(p.Context(), env, f.Split.Split)
		if u.err = err; err != nil {
			return u, true
		}
		f.reader = reader
	}
	if divisible, ok := f.reader.(taskext.Divisible[K, V]); ok && f.shared {
		u.piece, u.err = divisible.NextPiece()
	} else {
		u.records, u.err = p.read(f.reader.(task.RecordReader[K, V]))
	}
	u.last = endsReading(u.err)
	return u, true
}

func endsReading(err error) bool { return err != nil && !errors.As(err, new(*task.BadRecord)) }

func (p *pump[K, V]) read(reader task.RecordReader[K, V]) (int, error) {
	n, err := reader.Read(p.batch)
	if chunked, ok := reader.(taskext.Chunked); ok {
		read, kept := chunked.Counts()
		p.inputRecords += read - int64(n)
		*p.counter(MapOutputRecords) += kept - int64(n)
	}
	if n > 0 {
		p.feed.reach(p.batch[n-1].Offset-p.feed.Start, p.Task)
	}
	return n, err
}

// work maps a unit, and reports whether to go on with the split.
func (p *pump[K, V]) work(u taken[K, V]) (more bool, err error) {
	if u.piece != nil && u.err == nil {
		more, err = p.deliverPiece(u.piece)
	} else {
		more, err = p.deliver(u.records, u.err)
	}
	if more && u.last {
		p.feed.reach(p.feed.Length, p.Task)
	}
	if more && p.feed.shared {
		if err = p.out.end(u.last); err != nil {
			p.Fail(err)
		}
	}
	return more && err == nil && !u.last, err
}

func (p *pump[K, V]) deliverPiece(piece task.RecordReader[K, V]) (more bool, err error) {
	defer func() {
		if err = cmp.Or(err, piece.Close()); err != nil {
			more = false
		}
	}()
	for {
		n, readErr := p.read(piece)
		if more, err := p.deliver(n, readErr); !more || endsReading(readErr) {
			return more, err
		}
	}
}

// deliver maps the batch's first n records, and deals with the error that came with them.
func (p *pump[K, V]) deliver(n int, readErr error) (more bool, err error) {
	batch := p.batch[:n]
	if limit := p.feed.limit; limit > 0 && p.inputRecords+int64(n) >= limit {
		batch = batch[:min(max(limit-p.inputRecords, 0), int64(n))]
		p.feed.done.Store(true)
	}
	held := func() error {
		p.emit(p.current.Key, p.current.Value)
		return nil
	}
	for i := range batch {
		p.current = &batch[i]
		p.inputRecords++
		if p.holding {
			p.hold(held)
		} else {
			p.emit(batch[i].Key, batch[i].Value)
		}
		if p.state.Load() != 0 {
			if more, err := p.lookUp(); !more {
				return false, err
			}
		}
	}
	p.current = nil
	err = p.afterBatch(readErr)
	return err == nil, err
}

func (p *pump[K, V]) lookUp() (more bool, err error) {
	if err := p.failure(); err != nil {
		return false, err
	}
	if err := p.takeRejection(); err != nil {
		if err := p.skip(p.locate(err).(*task.BadRecord), p.takeCulprit()); err != nil { //nolint:errorlint // Made by locate.
			return false, err
		}
	}
	return p.state.Load()&halted == 0, nil
}

func (p *pump[K, V]) afterBatch(readErr error) error {
	if readErr == nil || isEOF(readErr) {
		return p.failure()
	}
	var bad *task.BadRecord
	if !errors.As(readErr, &bad) {
		return p.damaged(readErr)
	}
	p.inputRecords++
	bad.Path = cmp.Or(bad.Path, p.feed.Path)
	return p.skip(bad, Step{})
}
