package engine

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/marfil/marfil/internal/exec/shuffle"
)

// unit is one slice of one partition.
type unit struct {
	files *partFiles
	slice shuffle.Slice
	index uint32
	last  bool
}

// reduce writes the shuffle's partitions as the parts numbered from first on.
func (r *stageRun) reduce(s *shuffle.Shuffle, first, partitions int) error {
	var total int64
	queues := make([][]unit, partitions)
	for p := range queues {
		records, bytes := s.Size(p)
		total += records
		r.env.Monitor.Partition(records, bytes)
		var main *part
		if r.Shuffle.ReduceFolded == nil {
			main = r.mainPart('r', first+p)
		}
		files, slices := r.newFiles(main, 'r', first+p), s.Slices(p, r.Shuffle.Cutting)
		for i, slice := range slices {
			queues[p] = append(queues[p], unit{files, slice, uint32(i), i == len(slices)-1})
		}
	}
	r.env.Monitor.begin("reduce", total)
	units := interleave(queues, r.workers())
	var next, read atomic.Int64
	tables := r.newFoldMemory(r.foldMemory())
	err := r.eachWorker(len(units), func(t *Task) error {
		reducer, err := t.newReducer(tables, first)
		for err == nil {
			i := int(next.Add(1)) - 1
			if i >= len(units) {
				return t.flush(reducer)
			}
			var records int64
			records, err = t.reduceSlice(reducer, units[i])
			read.Add(records)
		}
		return err
	})
	err = cmp.Or(err, tables.Close())
	// Only a reducer of a whole partition may choose to stop early.
	if err == nil && r.Shuffle.Cutting != shuffle.Nowhere && read.Load() != total {
		return fmt.Errorf("the reducers received %d of %d records: the stage's order is inconsistent, or it does not keep each group together", read.Load(), total)
	}
	return err
}

// interleave takes units from a window of partitions in turn. Workers then
// rarely wait for each other, and no more parts are open than there are workers.
func interleave(queues [][]unit, window int) (units []unit) {
	var active [][]unit
	for len(queues)+len(active) > 0 {
		n := min(window-len(active), len(queues))
		active, queues = append(active, queues[:n]...), queues[n:]
		remaining := active[:0]
		for _, queue := range active {
			if units = append(units, queue[0]); len(queue) > 1 {
				remaining = append(remaining, queue[1:])
			}
		}
		active = remaining
	}
	return units
}

// foldMemory is the share of the budget for folding what the stage stores.
func (r *stageRun) foldMemory() int64 {
	if r.Shuffle.ReduceFolded == nil {
		return 0
	}
	return r.env.Memory / 4
}

// newFoldMemory returns a shuffle that only lends memory. Tables take half of one's.
func (r *stageRun) newFoldMemory(size int64) *shuffle.Shuffle {
	return shuffle.New(r.ctx, shuffle.Config{Partitions: 1, Memory: 2 * size, Workers: r.workers(), LastSlots: r.env.lastSlots})
}

// newReducer returns a worker's reducer. One that folds has a file of its own, as
// nothing can see the order of its records.
func (t *Task) newReducer(tables *shuffle.Shuffle, partition int) (Mapper, error) {
	r := t.run
	if r.Shuffle.ReduceFolded == nil {
		return Mapper{Run: func(int) error { return r.Shuffle.Reduce(t, t.out.write) }}, nil
	}
	own := new(share)
	if err := own.use(t, r.newFiles(r.mainPart('r', partition*r.workers()+t.worker), 'r', 0)); err != nil {
		return Mapper{}, err
	}
	own.begin(place{})
	// The counters are as if the next stage had mapped the records that are folded here.
	in, out, size := t.counter(MapInputRecords), t.counter(MapOutputRecords), t.counter(MapOutputBytes)
	m := r.Shuffle.ReduceFolded(t, tables.NewWriter(t.worker), func(key, value []byte) error {
		*in, *out, *size = *in-1, *out-1, *size-int64(len(key)+len(value))
		return own.write(key, value)
	})
	return Mapper{Run: m.Run, Flush: func() error {
		before := *t.counter(CombineInputRecords)
		if err := m.Flush(); err != nil {
			return err
		}
		emitted := *t.counter(CombineInputRecords) - before
		*in += emitted
		*t.counter(ReduceOutputRecords) += emitted
		return own.end(true)
	}}, nil
}

func (t *Task) reduceSlice(reducer Mapper, u unit) (records int64, err error) {
	start, monitor, out := time.Now(), t.run.env.Monitor, &t.out
	if err := out.use(t, u.files); err != nil {
		return 0, err
	}
	out.begin(place{unit: u.index})
	t.Number, t.Reducing, t.mayWriteNamed, t.Sorted = u.files.number, true, true, u.slice.Open()
	t.Sorted.OnProgress = monitor.advance
	err = t.guard(func() error { return reducer.Run(0) })
	if err != nil && t.failure() == nil {
		err = t.blameFollower(err, t.run.Shuffle.Steps[0].Blame)
	}
	// A failed read cuts a group short, which may be all that the reducer complains of.
	if err := cmp.Or(t.Sorted.Err(), err); err != nil {
		return 0, err
	}
	if err := out.end(u.last); err != nil {
		return 0, err
	}
	records, groups := t.Sorted.Counts()
	*t.counter(ReduceInputRecords) += records
	*t.counter(ReduceInputGroups) += groups
	*t.counter(ReduceOutputRecords) += out.records
	monitor.task("reduce", t.worker, start, partName("part", 'r', t.Number), records, out.bytes)
	return records, nil
}
