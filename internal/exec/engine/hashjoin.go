package engine

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"
	"sync/atomic"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/exec/shuffle"
)

// mayHash reports a join of which nothing can see the order.
func (r *stageRun) mayHash() bool {
	s := r.Shuffle
	return s.Join != nil && s.ReduceFolded != nil && s.Cutting != shuffle.Nowhere && s.Order.NewCompare == nil &&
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
	writers := make([]*shuffle.Writer, r.workers())
	if err := r.mapToShuffle(sides[small], s, writers, false); err != nil {
		return err
	}
	if held, spilled := s.Held(); spilled || held > min(r.env.Memory/6, maxJoinTable) {
		if err := r.mapToShuffle(sides[1-small], s, writers, true); err != nil {
			return err
		}
		return r.sorting(s, func() error { return r.reduce(s, 0, r.plan.Reducers) })
	}
	return r.sorting(s, func() error {
		table, err := r.newJoinTable(s, small)
		if err != nil {
			return err
		}
		defer table.free()
		return r.probeAll(table, sides[1-small])
	})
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
	slot, at               int
	start, key, value, end int // in data; what lies before the key is its sort key
}

func (p *prober) add(key, value []byte) error {
	q := probe{start: len(p.data)}
	if p.sortKey != nil {
		p.data = p.sortKey(p.data, key)
	}
	q.key = len(p.data)
	p.data = append(append(p.data, key...), value[1:]...)
	q.value, q.end = q.key+len(key), len(p.data)
	if p.waiting = append(p.waiting, q); len(p.waiting) < 8*probeStep && len(p.data) < 64<<10 {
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

func (p *prober) flush() error {
	defer func() { p.records, p.waiting, p.data = p.records+int64(len(p.waiting)), p.waiting[:0], p.data[:0] }()
	return p.guard(func() error {
		for step := range slices.Chunk(p.waiting, probeStep) {
			if p.fetch(step); !p.pairAll(step) {
				break
			}
		}
		return nil
	})
}

// fetch asks memory for the step's slots, and then for their entries.
func (p *prober) fetch(step []probe) {
	var addresses [probeStep]uintptr
	for i := range step {
		step[i].hash = maphash.Bytes(p.seed, p.lookupOf(&step[i]))
		addresses[i] = mem.Address(&p.slots[p.home(step[i].hash)])
	}
	mem.Prefetch(addresses[:len(step)])
	n := 0
	for i := range step {
		q := &step[i]
		if q.slot, q.at = p.candidate(q.hash, p.home(q.hash)); q.at >= 0 {
			addresses[n], n = mem.Address(&p.entries[q.at+8]), n+1
		}
	}
	mem.Prefetch(addresses[:n])
}

func (p *prober) pairAll(step []probe) bool {
	for i := range step {
		q := &step[i]
		key, own, values := p.data[q.key:q.value], p.data[q.value:q.end], p.match(q)
		if values == nil && p.keepOwn && !p.emit(key, own, nil) {
			return false
		}
		for len(values) > 0 {
			var value []byte
			if value, values = cutField(values); !p.emit(key, own, value) {
				return false
			}
		}
	}
	return true
}

func (p *prober) match(q *probe) []byte {
	for slot, at := q.slot, q.at; at >= 0; slot, at = p.candidate(q.hash, p.home(uint64(slot+1))) {
		if lookup, _, values, _ := p.entry(at); bytes.Equal(lookup, p.lookupOf(q)) {
			if p.keepTable && atomic.LoadUint32(&p.marks[at/4]) == 0 {
				atomic.StoreUint32(&p.marks[at/4], 1)
			}
			return values
		}
	}
	return nil
}

func (p *prober) emit(key, own, held []byte) bool {
	if p.side == leftSide {
		return p.pair(key, held, own)
	}
	return p.pair(key, own, held)
}

// unmatched passes on the table's records that found no partner.
func (p *prober) unmatched() error {
	for at := 0; at < len(p.entries); {
		_, key, values, next := p.entry(at)
		for p.marks[at/4] == 0 && len(values) > 0 {
			var value []byte
			if value, values = cutField(values); !p.emit(key, nil, value) {
				return nil
			}
		}
		at = next
	}
	return nil
}

// probeAll has each worker map the other side inside the stage's reduce.
func (r *stageRun) probeAll(table *joinTable, splits []Split) error {
	queue, tables := &feedQueue{run: r, splits: splits}, r.newFoldMemory()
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
			p := &prober{joinTable: table, pair: pair, guard: guard, keepOwn: keep[1-table.side], keepTable: keep[table.side]}
			err := t.mapAll(queue, func() Mapper { return r.Map(t, counted(t, MapOutputRecords, MapOutputBytes, p.add)) })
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
