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
	part  *part
	slice shuffle.Slice
	// after is closed when the slice before has been written, and done when this one has.
	after, done chan struct{}
	last        bool
}

// reduce writes the shuffle's partitions as the parts numbered from first on.
func (r *stageRun) reduce(s *shuffle.Shuffle, first, partitions int) (err error) {
	cutting := r.Shuffle.Cutting
	if len(r.job.Named) > 0 {
		cutting = shuffle.Nowhere
	}
	var total int64
	queues := make([][]unit, partitions)
	for p := range queues {
		records, bytes := s.Size(p)
		total += records
		r.env.Monitor.Partition(records, bytes)
		part := r.newPart('r', first+p)
		defer func() { err = cmp.Or(err, part.close()) }()
		queues[p] = unitsOf(part, s.Slices(p, cutting))
	}
	r.env.Monitor.begin("reduce", total)
	units := interleave(queues, r.workers())
	var read atomic.Int64
	err = r.eachWithTask(len(units), func(t *Task, i int) error {
		records, err := t.reduceSlice(units[i])
		read.Add(records)
		return err
	})
	// Only a reducer of a whole partition may choose to stop early.
	if err == nil && cutting != shuffle.Nowhere && read.Load() != total {
		return fmt.Errorf("the reducers received %d of %d records: the stage's order is inconsistent, or it does not keep each group together", read.Load(), total)
	}
	return err
}

func unitsOf(part *part, slices []shuffle.Slice) []unit {
	units := make([]unit, len(slices))
	var after chan struct{}
	for i, slice := range slices {
		units[i] = unit{part: part, slice: slice, after: after, done: make(chan struct{}), last: i == len(slices)-1}
		after = units[i].done
	}
	return units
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

func (t *Task) reduceSlice(u unit) (records int64, err error) {
	start, monitor := time.Now(), t.run.env.Monitor
	out, err := u.part.newSliceWriter(t, u.after)
	if err != nil {
		return 0, err
	}
	t.Number, t.Reducing, t.mayWriteNamed, t.Sorted = u.part.number, true, true, u.slice.Open()
	t.Sorted.OnProgress = monitor.advance
	err = t.guard(func() error { return t.run.Shuffle.Reduce(t, t.Sorted, out.write) })
	// A failed read cuts a group short, which may be all that the reducer complains of.
	if err := cmp.Or(t.Sorted.Err(), err, t.closeNamed()); err != nil {
		return 0, err
	}
	if err := out.finish(); err != nil {
		return 0, err
	}
	close(u.done)
	if u.last {
		err = u.part.close()
	}
	records, groups := t.Sorted.Counts()
	*t.counter(ReduceInputRecords) += records
	*t.counter(ReduceInputGroups) += groups
	*t.counter(ReduceOutputRecords) += out.records
	monitor.task("reduce", t.worker, start, u.part.name, records, out.bytes)
	return records, err
}
