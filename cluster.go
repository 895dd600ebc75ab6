package marfil

import (
	"context"
	"os"
	"runtime"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/exec/progress"
	"github.com/marfil/marfil/internal/exec/yarn"
)

// A cluster task starts with no arguments, because a node shows command lines to
// everyone. It gets them here, in time for a main that picks its job by them.
func init() {
	if t := yarn.Current(); t != nil {
		os.Args = t.Command.Process
	}
}

func isClusterTask() bool { return yarn.Current() != nil }

// serveClusterTask rebuilds the job, runs this process's share of it, and exits.
func (p *program) serveClusterTask(ctx context.Context) error {
	t := yarn.Current()
	t.Serve(func() error {
		p.arguments = t.Command.Arguments
		if err := p.parse(); err != nil {
			return err
		}
		env, err := p.options.env()
		if err != nil {
			return err
		}
		// A signal means that YARN is taking the container away, not that the task has failed.
		ctx = context.WithoutCancel(ctx)
		t.Adapt(ctx, env)
		defer collectReleases(env)()
		defer runtime.KeepAlive(ballast(env.Memory))
		job, err := p.makeJob(ctx, env)
		if err != nil {
			return err
		}
		prepared, err := job.prepare(ctx, env, engine.SpoolRoot)
		if err != nil {
			return err
		}
		return t.Run(ctx, prepared, env)
	})
	return nil
}

func (p *program) runOnCluster(ctx context.Context, job Job, local *engine.Env, display *progress.Display) error {
	client, err := yarn.Connect(ctx, yarn.Settings{
		Command: yarn.Command{Name: p.name, Process: os.Args, Arguments: p.arguments},
		Conf:    local.Conf, Memory: p.options.Memory, Workers: p.options.Workers, TempDir: p.options.TempDir,
		Note: display.Note,
	})
	if err != nil {
		return err
	}
	defer client.Close()
	env := *local // The report is still written to a local file.
	env.FS = client.FS()
	prepared, err := job.prepare(ctx, &env, engine.SpoolRoot)
	if err != nil {
		return err
	}
	return client.Run(ctx, prepared, &env, p.options.commit())
}
