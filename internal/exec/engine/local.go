package engine

import (
	"cmp"
	"context"
	"io"

	"github.com/marfil/marfil/internal/fs/scratch"
)

// Local is the Executor for this machine.
type Local struct {
	job   *Job
	env   *Env
	spool *spool
}

// Begin keeps stored results in a quarter of the memory, and then on disk.
func (l *Local) Begin(_ context.Context, job *Job, env *Env, _ []string, kept string) (string, error) {
	scratch.Sweep(env.Scratch.Parent)
	if kept == "" {
		l.spool = newSpool(env.Scratch, env.Memory/4)
		env.Store = l.spool
	}
	own := *env
	if l.spool != nil && len(job.Stages) > len(job.Outputs) {
		own.Memory -= env.Memory / 4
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
	if l.spool == nil {
		return nil
	}
	return l.spool.Remove(ctx, spoolRoot)
}
