package engine

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/exec/shuffle"
)

// stageRun is a stage being run in this process.
type stageRun struct {
	*Stage
	job  *Job
	plan *Plan
	env  *Env
	ctx  context.Context
	// stop ends every worker's task, also one that is waiting for another.
	stop    context.CancelCauseFunc
	release func()

	shared  sharedValues
	waiting atomic.Int64 // bytes of output that wait for their turn
	buffers sync.Pool
	opened  sync.Map // the *partFiles that are not closed yet
}

type stopKey struct{}

// withStop has a failing task call stop, which must end ctx. The job then need not
// wait for the tasks that ignore their context.
func withStop(ctx context.Context, stop context.CancelCauseFunc) context.Context {
	return context.WithValue(ctx, stopKey{}, stop)
}

func (j *Job) newStageRun(ctx context.Context, plan *Plan, env *Env) *stageRun {
	r := &stageRun{Stage: j.Stages[plan.Stage], job: j, plan: plan, env: env}
	ctx, cancel := context.WithCancelCause(ctx)
	r.ctx, r.stop, r.release = context.WithValue(ctx, stageRunKey{}, r), cancel, func() { cancel(nil) }
	if stop, ok := ctx.Value(stopKey{}).(context.CancelCauseFunc); ok {
		r.stop = stop
	}
	return r
}

func (r *stageRun) workers() int { return max(r.env.Workers, 1) }

// eachWorker calls do on at most n workers, each with a Task of its own.
func (r *stageRun) eachWorker(n int, do func(t *Task) error) error {
	tasks := make([]*Task, min(r.workers(), n))
	overflow := newOverflow(len(tasks))
	for i := range tasks {
		tasks[i] = &Task{run: r, worker: i, counts: map[string]*int64{}, overflow: overflow}
	}
	defer context.AfterFunc(r.ctx, func() {
		for _, t := range tasks {
			t.Fail(context.Cause(r.ctx))
		}
	})()
	err := parallel.Each(r.ctx, len(tasks), len(tasks), func(_, worker int) error {
		err := parallel.ErrGoexit
		defer func() {
			if err != nil {
				r.stop(err)
			} else {
				overflow.leave(tasks[worker])
			}
		}()
		err = parallel.Guard(func() error { return do(tasks[worker]) })
		return err
	})
	_ = parallel.Each(context.WithoutCancel(r.ctx), len(tasks), len(tasks), func(_, worker int) error {
		for _, file := range tasks[worker].spills {
			_ = file.remove(r) // It goes with the scratch folder anyway.
		}
		return nil
	})
	for _, t := range tasks {
		for name, total := range t.counts {
			if !r.gathers {
				r.env.Counters.Add(name, *total)
			}
		}
	}
	for files := range r.opened.Range {
		files.(*partFiles).abandon() // Only a failure leaves any.
	}
	return err
}

// recordMemory leaves an eighth of the budget for the formats' buffers.
func (r *stageRun) recordMemory() int64 { return r.env.Memory - r.env.Memory/8 }

func (r *stageRun) newShuffle(partitions int) *shuffle.Shuffle {
	config := shuffle.Config{
		Order: r.Shuffle.Order, Partitions: partitions,
		Memory: r.recordMemory() - r.foldMemory(), Workers: r.workers(),
		FS: r.env.Scratch.FS, NewPath: r.env.Scratch.NewPath, LastSlots: r.env.lastSlots,
		Observe: func(e shuffle.Event) {
			if e.Kind != shuffle.Sort {
				r.env.Counters.Add(SpilledRecords, e.Records)
			}
			r.env.Monitor.task(e.Kind, e.Worker, e.Start, "", e.Records, e.Bytes)
		},
	}
	switch {
	case partitions == 1:
	case r.Shuffle.NewPartitioner == nil:
		config.NewPartitioner = config.Order.RangePartitioner(r.plan.Cuts)
	default:
		config.NewPartitioner = func() func([]byte) int { return r.Shuffle.NewPartitioner(partitions) }
	}
	return shuffle.New(r.ctx, config)
}

func (r *stageRun) withShuffle(partitions int, use func(*shuffle.Shuffle) error) error {
	s := r.newShuffle(partitions)
	err := parallel.Guard(func() error { return use(s) })
	return cmp.Or(err, s.Close())
}

// sorting finishes a shuffle, and has read read it.
func (r *stageRun) sorting(s *shuffle.Shuffle, read func() error) error {
	r.env.Monitor.begin("sort", 0)
	if err := s.Finish(); err != nil {
		return err
	}
	return read()
}

// runAll runs every task of the stage.
func (r *stageRun) runAll() error {
	if r.Shuffle == nil {
		return r.mapToParts()
	}
	return r.withShuffle(r.plan.Reducers, func(s *shuffle.Shuffle) error {
		if r.mayHash() {
			return r.join(s)
		}
		if err := r.mapToShuffle(s); err != nil {
			return err
		}
		return r.sorting(s, func() error { return r.reduce(s, 0, r.plan.Reducers) })
	})
}
