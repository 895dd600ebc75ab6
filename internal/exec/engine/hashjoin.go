package engine

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"sync/atomic"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/writable"
)

// mayHash reports a join of which nothing can see the order.
func (r *stageRun) mayHash() bool {
	s := r.Shuffle
	return s.Join != nil && s.ReduceFolded != nil && s.Cutting != shuffle.Nowhere && s.Order.NewCompare == nil && s.Order.NewSameGroup == nil &&
		len(r.job.Named) == 0 && r.env.Skipped == nil && r.env.Trial == nil
}

// join maps the side with less input first. If that fits in memory, the other side
// is looked up in it as it is mapped, and never sorted. Otherwise it follows into
// the same shuffle, so nothing is computed twice.
func (r *stageRun) join(s *shuffle.Shuffle) error {
	var sides [2][]Split
	for _, split := range r.plan.Splits {
		side := leftSide
		if split.Input < r.Shuffle.Join.RightInputs {
			side = rightSide
		}
		sides[side] = append(sides[side], split)
	}
	small := rightSide
	if totalLength(sides[leftSide]) < totalLength(sides[rightSide]) {
		small = leftSide
	}
	table := &joinTable{side: small, seed: maphash.MakeSeed()}
	if r.MapKey.Native == writable.NotNative || r.MapKey.Native == writable.NativeDouble {
		table.sortKey = r.Shuffle.Order.AppendSortKey
	}
	defer table.free()
	writers, queue := make([]*shuffle.Writer, r.workers()), &feedQueue{run: r, splits: sides[small]}
	err := queue.drain(func(t *Task) error {
		return t.mapAll(queue, func() Mapper {
			t.useWriter(s, writers)
			return r.Map(t, t.mapOutput(table.newFiller(t.writer).add))
		})
	})
	if err != nil {
		return err
	}
	records, err := table.index(r.ctx, r.workers())
	switch {
	case err != nil:
		return err
	case table.full.Load():
		return r.sortAndReduce(sides[1-small], s, writers)
	}
	r.env.Counters.Add(ReduceInputRecords, int64(records))
	return r.probeAll(table, sides[1-small], r.recordMemory()-s.Held())
}

// prober is one worker's batch of records to look up.
type prober struct {
	*joinTable
	pair  pairSink
	guard func(func() error) error
	// keepOwn and keepTable say whose records count without a partner too.
	keepOwn, keepTable bool

	data    []byte
	waiting []probe
	records int64
}

type probe struct {
	hash                   uint64
	slot                   int
	position               uint32
	start, key, value, end int // in data; what lies before the key is its sort key
}

func (p *prober) add(key, value []byte) error {
	p.waiting = p.waiting[:len(p.waiting)+1]
	q := &p.waiting[len(p.waiting)-1]
	if q.start = len(p.data); p.sortKey != nil {
		p.data = p.sortKey(p.data, key)
	}
	q.key = len(p.data)
	p.data = append(append(p.data, key...), value...)
	q.value, q.end = q.key+len(key), len(p.data)
	if len(p.waiting) < cap(p.waiting) && len(p.data) < 64<<10 {
		return nil
	}
	return p.flush()
}

func (p *prober) lookupOf(q *probe) []byte {
	if p.sortKey != nil {
		return p.data[q.start:q.key]
	}
	return p.data[q.key:q.value]
}

// flush is a pipeline: while one step of records is paired, the entries of the next
// and the slots of the one after are on their way from memory.
func (p *prober) flush() error {
	defer func() { p.records, p.waiting, p.data = p.records+int64(len(p.waiting)), p.waiting[:0], p.data[:0] }()
	step := func(at int) []probe {
		return p.waiting[min(max(at, 0), len(p.waiting)):min(max(at+probeStep, 0), len(p.waiting))]
	}
	return p.guard(func() error {
		for at, more := -2*probeStep, true; at < len(p.waiting) && more; at += probeStep {
			p.fetchSlots(step(at + 2*probeStep))
			p.fetchEntries(step(at + probeStep))
			more = p.pairAll(step(at))
		}
		return nil
	})
}

func (p *prober) fetchSlots(step []probe) {
	var addresses [probeStep]uintptr
	for i := range step {
		q := &step[i]
		q.hash = maphash.Bytes(p.seed, p.lookupOf(q))
		addresses[i] = mem.Address(&p.slots[p.home(q.hash)])
	}
	mem.Prefetch(addresses[:len(step)])
}

func (p *prober) fetchEntries(step []probe) {
	var addresses [2 * probeStep]uintptr
	n := 0
	for i := range step {
		q := &step[i]
		if q.slot, q.position = p.candidate(q.hash, p.home(q.hash)); q.position != 0 {
			address := mem.Address(&p.entry(q.position)[0])
			addresses[n], addresses[n+1], n = address, address+28, n+2 // A short one may straddle two lines.
		}
	}
	mem.Prefetch(addresses[:n])
}

func (p *prober) pairAll(step []probe) bool {
	for i := range step {
		q := &step[i]
		for q.position != 0 && !bytes.Equal(p.entry(q.position).lookup(), p.lookupOf(q)) {
			q.slot, q.position = p.candidate(q.hash, p.after(q.slot))
		}
		key, own := p.data[q.key:q.value], p.data[q.value+1:q.end]
		if q.position == 0 && p.keepOwn && !p.emit(key, own, nil) {
			return false
		}
		for position := q.position; position != 0; {
			e := p.entry(position)
			link := atomic.LoadUint32(e.link())
			if p.keepTable && link < matched {
				atomic.StoreUint32(e.link(), link|matched)
			}
			if _, value := p.record(e); !p.emit(key, own, value[1:]) {
				return false
			}
			position = link &^ matched
		}
	}
	return true
}

func (p *prober) emit(key, own, held []byte) bool {
	if p.side == leftSide {
		return p.pair(key, held, own)
	}
	return p.pair(key, own, held)
}

// unmatched passes on the table's records that found no partner.
func (p *prober) unmatched() error {
	for page, more := p.lastPage.Load(), true; page > 0 && more; page-- {
		more = p.each(page, func(_ uint32, e joinEntry) bool {
			key, value := p.record(e)
			return *e.link() >= matched || p.emit(key, nil, value[1:])
		})
	}
	return nil
}

// probeAll has each worker map the other side inside the stage's reduce. Memory is
// for folding what that emits.
func (r *stageRun) probeAll(table *joinTable, splits []Split, memory int64) error {
	queue, tables := &feedQueue{run: r, splits: splits}, r.newFoldMemory(memory)
	r.env.Monitor.begin("map", totalLength(splits))
	defer queue.abandon()
	keep := [2]bool{leftSide: r.Shuffle.Join.KeepLeft, rightSide: r.Shuffle.Join.KeepRight}
	var finished atomic.Int64
	err := r.eachWorker(r.workers(), func(t *Task) error {
		reducer, err := t.newReducer(tables, 0)
		if err != nil {
			return err
		}
		t.probe = func(pair pairSink, guard func(func() error) error) error {
			p := &prober{joinTable: table, pair: pair, guard: guard, keepOwn: keep[1-table.side], keepTable: keep[table.side], waiting: make([]probe, 0, 16*probeStep)}
			err := t.mapAll(queue, func() Mapper { return r.Map(t, t.mapOutput(p.add)) })
			if err == nil {
				err = p.flush()
			}
			*t.counter(ReduceInputRecords) += p.records
			if err == nil && finished.Add(1) == int64(r.workers()) && p.keepTable {
				err = guard(p.unmatched)
			}
			return err
		}
		if err := cmp.Or(reducer.Run(0), t.failure()); err != nil {
			return err
		}
		return t.guard(reducer.Flush)
	})
	return cmp.Or(err, tables.Close())
}
