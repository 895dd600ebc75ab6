package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/task"
)

// mapToParts runs a map-only stage, which writes one part for each split, or one for all.
func (r *stageRun) mapToParts() error {
	queue := &feedQueue{run: r, splits: r.plan.Splits, writes: true}
	if r.job.whole(r.Stage) {
		queue.splits = slices.SortedFunc(slices.Values(queue.splits), byRank)
		queue.common = r.newFiles(r.mainPart('m', 0), 'm', 0)
		if queue.common.splits = len(queue.splits); len(queue.splits) == 0 {
			_, err := queue.common.parts[0].open()
			return cmp.Or(err, queue.common.finish())
		}
	}
	return queue.drain(func(t *Task) error {
		return t.mapAll(queue, func() Mapper { return r.Map(t, t.out.write) })
	})
}

// mapToShuffle gives each worker one mapper for all of its splits.
func (r *stageRun) mapToShuffle(s *shuffle.Shuffle) error {
	queue := &feedQueue{run: r, splits: r.plan.Splits}
	return queue.drain(func(t *Task) error {
		err := t.mapAll(queue, func() Mapper {
			t.writer, t.heavy = s.NewWriter(t.worker), r.env.Monitor.newHeavyKeys(r.MapKey)
			return r.Shuffle.Map(t, t.writer)
		})
		if err == nil && t.writer != nil {
			t.writer.Done()
		}
		return err
	})
}

func (q *feedQueue) drain(work func(*Task) error) error {
	r := q.run
	r.env.Monitor.begin("map", totalLength(q.splits))
	defer q.abandon()
	return r.eachWorker(r.workers(), work)
}

// mapAll is one worker's share of a map.
func (t *Task) mapAll(q *feedQueue, newMapper func() Mapper) error {
	f := q.next()
	if f == nil {
		return nil
	}
	mapper := newMapper()
	for ; f != nil; f = t.nextFeed(q) {
		if err := t.mapSplit(mapper, f); err != nil {
			return err
		}
	}
	return t.flush(mapper)
}

func (t *Task) flush(m Mapper) error {
	if m.Flush == nil {
		return nil
	}
	start := time.Now()
	err := t.guard(m.Flush)
	t.run.env.Monitor.task("flush", t.worker, start, "", 0, 0)
	return err
}

func (t *Task) nextFeed(q *feedQueue) *feed {
	if f := t.movingTo; f != nil {
		t.movingTo = nil
		return f
	}
	return q.next()
}

func (t *Task) mapSplit(mapper Mapper, f *feed) error {
	start := time.Now()
	if err := t.out.use(t, f.files); err != nil {
		return err
	}
	t.feed, t.Split, t.Number, t.mayWriteNamed = f, f.shown(), f.Task, true
	if f.Source != nil && f.Source.Reducing {
		t.Number = f.Source.Number
	}
	t.inputRecords, t.inputBytes = 0, 0
	t.holding = t.run.env.Skipped != nil && !t.run.Inputs[f.Input].Whole
	if !f.shared {
		t.out.begin(place{split: f.order})
	}
	err := t.guard(func() error { return mapper.Run(f.Input) })
	t.holding, t.mayWriteNamed = false, false
	if err != nil && t.failure() == nil && !errors.As(err, new(*task.BadRecord)) && !f.failed.Load() {
		err = fmt.Errorf("mapping %s: %w", f, err)
	}
	if t.failure() == nil && !f.failed.Load() {
		err = t.takeCulprit().Blame(err)
	}
	if !f.shared {
		if err = cmp.Or(err, f.close(t)); err == nil {
			err = t.out.end(true)
		}
	}
	if err != nil && t.out.busy {
		// The job reports the first failure in input order, not in time.
		err = cmp.Or(f.files.await(t.out.at), err)
	}
	*t.counter(MapInputRecords) += t.inputRecords
	*t.counter(MapOutputRecords) += t.out.records
	if monitor := t.run.env.Monitor; monitor.recording() && (t.inputRecords > 0 || f.Length == 0) {
		monitor.task("map", t.worker, start, f.String(), t.inputRecords, t.inputBytes)
	}
	return err
}
