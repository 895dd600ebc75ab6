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
		files, slices := r.newFiles(r.Output, 'r', first+p), s.Slices(p, r.Shuffle.Cutting)
		for i, slice := range slices {
			queues[p] = append(queues[p], unit{files, slice, uint32(i), i == len(slices)-1})
		}
	}
	r.env.Monitor.begin("reduce", total)
	units := interleave(queues, r.workers())
	var read atomic.Int64
	err := r.eachWithTask(len(units), func(t *Task, i int) error {
		records, err := t.reduceSlice(units[i])
		read.Add(records)
		return err
	})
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

func (t *Task) reduceSlice(u unit) (records int64, err error) {
	start, monitor, out := time.Now(), t.run.env.Monitor, &t.out
	if err := out.use(t, u.files); err != nil {
		return 0, err
	}
	out.begin(place{unit: u.index})
	t.Number, t.Reducing, t.mayWriteNamed, t.Sorted = u.files.number, true, true, u.slice.Open()
	t.Sorted.OnProgress = monitor.advance
	err = t.guard(func() error { return t.run.Shuffle.Reduce(t, t.Sorted, out.write) })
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
	monitor.task("reduce", t.worker, start, u.files.parts[0].spec.Name, records, out.bytes)
	return records, nil
}
