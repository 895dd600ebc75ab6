package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/exec/shuffle"
)

// stageRun is a stage being run in this process.
type stageRun struct {
	*Stage
	job   *Job
	index int
	env   *Env
	ctx   context.Context
	// stop ends every worker's task, also one that is waiting for another.
	stop context.CancelCauseFunc

	waiting atomic.Int64 // bytes of output that wait for their turn
	buffers sync.Pool
	opened  sync.Map // the *partFiles that are not closed yet
}

func (j *Job) newStageRun(ctx context.Context, index int, env *Env) *stageRun {
	ctx, stop := context.WithCancelCause(ctx)
	return &stageRun{Stage: j.Stages[index], job: j, index: index, env: env, ctx: ctx, stop: stop}
}

func (r *stageRun) last() bool { return r.index == len(r.job.Stages)-1 }

func (r *stageRun) workers() int { return max(r.env.Workers, 1) }

// eachWithTask shares n items out among the workers, each with a Task of its own.
func (r *stageRun) eachWithTask(n int, do func(t *Task, item int) error) error {
	tasks := make([]*Task, min(r.workers(), n))
	for i := range tasks {
		tasks[i] = &Task{run: r, worker: i, counts: map[string]*int64{}}
	}
	defer context.AfterFunc(r.ctx, func() {
		for _, t := range tasks {
			t.Fail(context.Cause(r.ctx))
		}
	})()
	err := parallel.Each(r.ctx, len(tasks), n, func(worker, item int) error {
		err := parallel.ErrGoexit
		defer func() {
			if err != nil {
				r.stop(err)
			}
		}()
		err = parallel.Guard(func() error { return do(tasks[worker], item) })
		return err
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

// newShuffle leaves an eighth of the budget for the formats' buffers.
func (r *stageRun) newShuffle(partitions int, cuts [][]byte) *shuffle.Shuffle {
	config := shuffle.Config{
		Order: r.Shuffle.Order, Partitions: partitions,
		Memory: r.env.Memory - r.env.Memory/8, Workers: r.workers(),
		FS: r.env.Scratch.FS, NewPath: r.env.Scratch.NewPath,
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
		config.NewPartitioner = config.Order.RangePartitioner(cuts)
	default:
		config.NewPartitioner = func() func([]byte) int { return r.Shuffle.NewPartitioner(partitions) }
	}
	return shuffle.New(r.ctx, config)
}

// withShuffle has fill add records, sorts them, and has use read them.
func (r *stageRun) withShuffle(partitions int, cuts [][]byte, fill, use func(*shuffle.Shuffle) error) error {
	s := r.newShuffle(partitions, cuts)
	err := parallel.Guard(func() error {
		if err := fill(s); err != nil {
			return err
		}
		r.env.Monitor.begin("sort", 0)
		if err := s.Finish(); err != nil {
			return err
		}
		return use(s)
	})
	if closeErr := s.Close(); err == nil {
		return closeErr
	}
	return err
}

// runAll runs every task of the stage.
func (r *stageRun) runAll(plan *Plan) error {
	if r.Shuffle == nil {
		return r.mapToParts(plan.Splits)
	}
	return r.withShuffle(plan.Reducers, plan.Cuts,
		func(s *shuffle.Shuffle) error { return r.mapToShuffle(plan.Splits, s) },
		func(s *shuffle.Shuffle) error { return r.reduce(s, 0, plan.Reducers) })
}
