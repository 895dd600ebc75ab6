package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/task"
)

// mapToParts runs a map-only stage, which writes one part for each split.
func (r *stageRun) mapToParts(splits []Split) error {
	r.env.Monitor.begin("map", totalLength(splits))
	return r.eachWithTask(len(splits), func(t *Task, i int) (err error) {
		part := r.newPart('m', splits[i].Task)
		defer func() { err = cmp.Or(err, part.close()) }()
		out, err := part.newSliceWriter(t, nil)
		if err != nil {
			return err
		}
		if err := t.mapSplit(r.Map(t, out.write), &feed{Split: splits[i]}); err != nil {
			return err
		}
		*t.counter(MapOutputRecords) += out.records
		return out.finish()
	})
}

// mapToShuffle gives each worker one mapper for all of its splits.
func (r *stageRun) mapToShuffle(splits []Split, s *shuffle.Shuffle) error {
	r.env.Monitor.begin("map", totalLength(splits))
	queue := &feedQueue{splits: splits, mayShare: func(split Split) bool {
		// Named outputs and the list of skipped records follow a split's order.
		return !r.Inputs[split.Input].Whole && len(r.job.Named) == 0 && r.env.Skipped == nil
	}}
	return r.eachWithTask(r.workers(), func(t *Task, _ int) error {
		f := queue.next()
		if f == nil {
			return nil
		}
		t.writer, t.heavy = s.NewWriter(t.worker), r.env.Monitor.newHeavyKeys(r.MapKey)
		mapper := r.Shuffle.Map(t, t.writer)
		for ; f != nil; f = queue.next() {
			if err := t.mapSplit(mapper, f); err != nil {
				return err
			}
		}
		if mapper.Flush != nil {
			start := time.Now()
			if err := t.guard(mapper.Flush); err != nil {
				return err
			}
			r.env.Monitor.task("flush", t.worker, start, "", 0, 0)
		}
		t.writer.Done()
		return nil
	})
}

func (t *Task) mapSplit(mapper Mapper, f *feed) error {
	start := time.Now()
	t.feed, t.Split, t.Number, t.mayWriteNamed = f, f.Split.Split, f.Task, true
	t.inputRecords, t.inputBytes = 0, 0
	t.holding = t.run.env.Skipped != nil && !t.run.Inputs[f.Input].Whole
	err := t.guard(func() error { return mapper.Run(f.Input) })
	t.holding, t.mayWriteNamed = false, false
	if err != nil && t.failure() == nil && !errors.As(err, new(*task.BadRecord)) && !f.failed.Load() {
		err = fmt.Errorf("mapping %s: %w", f, err)
	}
	err = cmp.Or(err, f.close(t), t.closeNamed())
	if monitor := t.run.env.Monitor; monitor.recording() {
		monitor.task("map", t.worker, start, f.String(), t.inputRecords, t.inputBytes)
	}
	return err
}

// feedQueue hands out splits. When none is left, idle workers join those still
// being read, so that one large or compressed file keeps all cores busy.
type feedQueue struct {
	mayShare func(Split) bool

	mu     sync.Mutex
	splits []Split
	open   []*feed
}

func (q *feedQueue) next() *feed {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.open = slices.DeleteFunc(q.open, func(f *feed) bool { return f.done.Load() })
	if len(q.splits) > 0 {
		f := &feed{Split: q.splits[0]}
		if q.splits = q.splits[1:]; q.mayShare(f.Split) {
			q.open = append(q.open, f)
		}
		return f
	}
	if len(q.open) == 0 {
		return nil
	}
	f := q.open[0]
	q.open = append(q.open[1:], f)
	return f
}
