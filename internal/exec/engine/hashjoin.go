package engine

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/writable"
)

// mayHash reports a join of which nothing can see the order.
func (r *stageRun) mayHash() bool {
	s := r.Shuffle
	return s.Join != nil && s.ReduceFolded != nil && s.Cutting != shuffle.Nowhere && s.Order.NewCompare == nil && s.Order.NewSameGroup == nil &&
		len(r.job.Named) == 0 && r.env.Skipped == nil && r.env.Trial == nil
}

// hashJoin is a join that looks one side up in the other.
type hashJoin struct {
	*stageRun
	// shuffle lends the tables their memory, and sorts what fits in none.
	shuffle *shuffle.Shuffle
	writers []*shuffle.Writer // by worker
	splits  [2][]Split        // by side
	small   byte
	sortKey func(dst, key []byte) []byte // nil if equal keys have equal bytes

	// aside holds each side's records, by worker, if the small side does not fit.
	aside   [2][]*buckets
	buckets int
	hasher  keyHasher
}

// join maps the side with less input first. If that fits in memory, the other side
// is looked up in it as it is mapped. Otherwise both are divided into buckets.
func (r *stageRun) join(s *shuffle.Shuffle) (err error) {
	j := r.newHashJoin(s)
	table := j.newTable()
	defer func() {
		table.free()
		for _, b := range slices.Concat(j.aside[:]...) {
			err = cmp.Or(err, b.file.remove(r))
		}
	}()
	err = j.mapSide(j.small, func(t *Task, aside Sink) Sink { return table.newFiller(j.writers[t.worker], aside).add })
	if err != nil {
		return err
	}
	records, err := table.index(r.ctx, r.workers())
	switch {
	case err != nil:
		return err
	case table.full.Load():
		return j.joinBuckets()
	}
	r.env.Counters.Add(ReduceInputRecords, int64(records))
	return j.probeWhileMapping(table)
}

func (r *stageRun) newHashJoin(s *shuffle.Shuffle) *hashJoin {
	j := &hashJoin{stageRun: r, shuffle: s, small: rightSide, buckets: min(max(32*r.workers(), 64), 512), hasher: newKeyHasher()}
	for _, split := range r.plan.Splits {
		side := leftSide
		if split.Input < r.Shuffle.Join.RightInputs {
			side = rightSide
		}
		j.splits[side] = append(j.splits[side], split)
	}
	if totalLength(j.splits[leftSide]) < totalLength(j.splits[rightSide]) {
		j.small = leftSide
	}
	if r.MapKey.Native == writable.NotNative || r.MapKey.Native == writable.NativeDouble {
		j.sortKey = r.Shuffle.Order.AppendSortKey
	}
	for worker := range r.workers() {
		j.writers = append(j.writers, s.NewWriter(worker))
		for side := range j.aside {
			j.aside[side] = append(j.aside[side], r.newBuckets(j.buckets))
		}
	}
	return j
}

func (j *hashJoin) newTable() *joinTable {
	return &joinTable{side: j.small, sortKey: j.sortKey, hasher: newKeyHasher()}
}

// mapSide maps a side into what sink returns for each worker, given the way to its buckets.
func (j *hashJoin) mapSide(side byte, sink func(t *Task, aside Sink) Sink) error {
	queue := &feedQueue{run: j.stageRun, splits: j.splits[side]}
	return queue.drain(func(t *Task) error {
		var sortKey, record []byte
		return t.mapAll(queue, func() Mapper {
			t.heavy = j.env.Monitor.newHeavyKeys(j.MapKey)
			return j.Map(t, t.mapOutput(sink(t, func(key, value []byte) error {
				lookup := key
				if j.sortKey != nil {
					sortKey = j.sortKey(sortKey[:0], key)
					lookup = sortKey
				}
				record = appendField(appendField(record[:0], key), value)
				return j.aside[side][t.worker].add(j.hasher.of(lookup), record)
			})))
		})
	})
}

// probing runs the stage's reduce on each worker, with a prober in place of sorted
// records. Memory is for folding what the reduce emits.
func (j *hashJoin) probing(memory int64, work func(*Task, *prober) error) error {
	tables := j.newFoldMemory(memory)
	keep := [2]bool{leftSide: j.Shuffle.Join.KeepLeft, rightSide: j.Shuffle.Join.KeepRight}
	err := j.eachWorker(j.workers(), func(t *Task) error {
		reducer, err := t.newReducer(tables, 1) // The files of 0 are for what is sorted.
		if err != nil {
			return err
		}
		t.probe = func(pair pairSink, guard func(func() error) error) error {
			p := &prober{pair: pair, guard: guard, keepOwn: keep[1-j.small], keepTable: keep[j.small], waiting: make([]probe, 0, 16*probeStep)}
			defer func() { *t.counter(ReduceInputRecords) += p.records }()
			return work(t, p)
		}
		if err := cmp.Or(reducer.Run(0), t.failure()); err != nil {
			return err
		}
		return t.guard(reducer.Flush)
	})
	return cmp.Or(err, tables.Close())
}

func (j *hashJoin) probeWhileMapping(table *joinTable) error {
	queue := &feedQueue{run: j.stageRun, splits: j.splits[1-j.small]}
	j.env.Monitor.begin("map", totalLength(queue.splits))
	defer queue.abandon()
	var finished atomic.Int64
	return j.probing(j.recordMemory()-j.shuffle.Held(), func(t *Task, p *prober) error {
		p.joinTable = table
		err := t.mapAll(queue, func() Mapper { return j.Map(t, t.mapOutput(p.add)) })
		if err == nil {
			err = p.flush()
		}
		if err == nil && finished.Add(1) == int64(j.workers()) {
			err = p.unmatched()
		}
		return err
	})
}

func (j *hashJoin) joinBuckets() error {
	err := j.mapSide(1-j.small, func(_ *Task, aside Sink) Sink { return aside })
	for _, b := range slices.Concat(j.aside[:]...) {
		err = cmp.Or(err, b.file.seal())
	}
	if err != nil {
		return err
	}
	var largest int64
	for i := range j.buckets {
		var size int64
		for _, b := range j.aside[j.small] {
			size += b.list[i].size + int64(len(b.list[i].held))
		}
		largest = max(largest, size)
	}
	// A table takes at most five times its records' size. The blocks take their share too.
	spare := j.recordMemory() - j.env.Memory/4 - 5*largest*int64(j.workers())
	j.env.Monitor.begin("reduce", int64(j.buckets))
	var next atomic.Int64
	var sorts atomic.Bool
	err = j.probing(max(spare, j.foldMemory()), func(t *Task, p *prober) error {
		for i := int(next.Add(1)) - 1; i < j.buckets; i = int(next.Add(1)) - 1 {
			fits, err := j.joinBucket(t, p, i)
			if err != nil {
				return err
			} else if !fits {
				sorts.Store(true)
			}
			j.env.Monitor.advance(1)
		}
		return nil
	})
	if err != nil || !sorts.Load() {
		return err
	}
	return j.sorting(j.shuffle, func() error { return j.reduce(j.shuffle, 0, j.plan.Reducers) })
}

// joinBucket leaves a bucket to the shuffle if its small side does not fit either.
func (j *hashJoin) joinBucket(t *Task, p *prober, i int) (fits bool, err error) {
	writer := j.writers[t.worker]
	drain := func(side byte, to Sink) error {
		writer.SetRank(shuffle.Rank{Split: uint32(side), Batch: uint32(i)})
		for _, b := range j.aside[side] {
			if err := b.drain(t, i, to); err != nil {
				return err
			}
		}
		return nil
	}
	p.joinTable = j.newTable()
	defer p.free()
	if err := drain(j.small, p.newFiller(writer, writer.Add).add); err != nil {
		return false, err
	}
	records, err := p.index(j.ctx, 1)
	switch p.records += int64(records); {
	case err != nil:
		return false, err
	case p.full.Load():
		return false, drain(1-j.small, writer.Add)
	}
	if err = drain(1-j.small, p.add); err == nil {
		err = p.flush()
	}
	if err == nil {
		err = p.unmatched()
	}
	return true, cmp.Or(err, t.failure())
}
