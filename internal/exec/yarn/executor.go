package yarn

import (
	"context"
	"errors"
	"slices"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/storage"
)

// jobRun is the engine.Executor that runs each stage as an application.
type jobRun struct {
	*Client
	noSync bool
	job    *engine.Job
	env    *engine.Env
	// staging has the folder that becomes each output. The tasks that write one commit to that.
	staging []string
	// spare stands in for the staging folder of a job that has none.
	spare *commit.Dir
}

// NewExecutor returns the executor for one job, whose Env must have the client's FS.
func (c *Client) NewExecutor(noSync bool) engine.Executor { return &jobRun{Client: c, noSync: noSync} }

// Explain adds to a job's error what Hadoop's client has said.
func (c *Client) Explain(err error) error { return c.jvm.explain(err) }

func (r *jobRun) Begin(ctx context.Context, job *engine.Job, env *engine.Env, staging []string, kept string) (_ string, err error) {
	r.job, r.env, r.staging, env.Store = job, env, staging, env.FS
	if kept != "" {
		return kept, nil
	}
	if i := slices.IndexFunc(staging, func(dir string) bool { return dir != "" }); i >= 0 {
		return storage.Join(staging[i], privateDir), nil
	}
	// Never committed, this folder is removed like any failed output.
	if r.spare, err = commit.BeginDir(ctx, env.FS, "marfil-job", commit.Options{IfExists: commit.Replace}); err != nil {
		return "", err
	}
	return r.spare.Staging(), nil
}

func (r *jobRun) Run(ctx context.Context, plan *engine.Plan) error {
	stage := r.job.Stages[plan.Stage]
	if stage.Here {
		return r.job.RunMap(ctx, plan, r.env, nil)
	}
	app := &application{jobRun: r, plan: plan, home: plan.Dir, private: plan.Dir}
	if stage.Output != engine.NoOutput && r.staging[stage.Output] != "" {
		app.home = r.staging[stage.Output]
		app.private = storage.Join(app.home, privateDir, storage.Base(plan.Dir))
	}
	plan.Aside = storage.Join(app.private, engine.AsideName)
	if len(plan.Splits) == 0 && plan.Reducers == 0 {
		return nil
	}
	return app.run(ctx)
}

func (r *jobRun) End(ctx context.Context) (err error) {
	if r.spare != nil {
		_ = r.spare.Abort(ctx) // the next run clears what stays
	}
	for _, dir := range r.staging {
		if dir != "" {
			err = errors.Join(err, storage.Remove(ctx, r.env.FS, storage.Join(dir, privateDir)))
		}
	}
	return err
}
