package engine

import (
	"cmp"
	"context"
	"io"
	"sync/atomic"

	"github.com/marfil/marfil/internal/base/mem"
)

// Local is the Executor for this machine.
type Local struct {
	job   *Job
	env   *Env
	spool *spool

	stopRecycling func()
}

// Begin sets a quarter of the memory aside for what passes between stages: stored
// results, which then continue on disk, and freed blocks.
func (l *Local) Begin(_ context.Context, job *Job, env *Env, _ []string, kept string) (string, error) {
	aside, spare := env.Memory/4, min(env.Memory/16, 1<<30)
	if kept == "" {
		l.spool = newSpool(env.Scratch, aside-spare)
		env.Store = l.spool
	}
	own := *env
	if own.lastSlots = new(atomic.Int64); l.spool != nil && len(job.Stages) > len(job.Outputs) {
		own.Memory -= aside
		l.stopRecycling = mem.Recycle(spare)
	}
	l.job, l.env = job, &own
	return cmp.Or(kept, spoolRoot), nil
}

// Run runs every task of a stage.
func (l *Local) Run(ctx context.Context, plan *Plan) (err error) {
	if skipped := l.env.Skipped; skipped != nil && plan.Aside != "" {
		final := skipped.Create
		skipped.Create = func() (io.WriteCloser, error) { return l.env.Store.Create(ctx, SkippedPath(plan, false, 0)) }
		defer func() {
			err = cmp.Or(err, skipped.Close())
			skipped.Create = final
		}()
	}
	r := l.job.newStageRun(ctx, plan, l.env)
	defer r.release()
	return r.runAll()
}

// End frees the stored results.
func (l *Local) End(ctx context.Context) error {
	if l.stopRecycling != nil {
		l.stopRecycling()
		l.stopRecycling = nil
	}
	if l.spool == nil {
		return nil
	}
	return l.spool.Remove(ctx, spoolRoot)
}
