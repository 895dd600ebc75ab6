package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/fs/scratch"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// stopGrace is how long a stopped job waits for user code that ignores its
// context, before it cleans up around it.
const stopGrace = 2 * time.Second

// StageDir returns the folder under root where a stage stores its result.
func StageDir(root string, stage int) string {
	return storage.Join(root, fmt.Sprintf("stage-%d", stage+1))
}

// Run runs a prepared job on this machine, and commits its output or leaves
// nothing. Its stages must store their results under SpoolRoot.
func (j *Job) Run(ctx context.Context, env *Env, options commit.Options) error {
	scratch.Sweep(env.Scratch.Parent)
	return j.Publish(ctx, env, options, func(string) error { return j.superviseStages(ctx, env) })
}

// Publish sets the output up, has fill run the stages, and then commits the
// output or leaves nothing. Fill is told the folder that will become the output,
// if there is one, for the sake of other processes.
func (j *Job) Publish(ctx context.Context, env *Env, options commit.Options, fill func(staging string) error) error {
	out := &publication{env: env}
	defer func() {
		abortErr, removeErr := out.abort(ctx), env.Scratch.Remove()
		for _, leftover := range []error{abortErr, removeErr} {
			if leftover != nil {
				env.Warnf("cleaning up: %v", leftover)
			}
		}
	}()
	if err := out.begin(ctx, j.Stages[len(j.Stages)-1], options); err != nil {
		// A forgotten output path makes an input look like an existing output.
		if _, planErr := j.Stages[0].splits(ctx, env, true); errors.Is(planErr, task.ErrNoPaths) {
			return planErr
		}
		return err
	}
	staging := ""
	if out.dir != nil {
		staging = out.dir.Staging()
	}
	if err := fill(staging); err != nil {
		return err
	}
	env.Monitor.begin("commit", 0)
	return out.commit(ctx)
}

func (j *Job) superviseStages(ctx context.Context, env *Env) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err, done := parallel.ErrGoexit, make(chan struct{})
	go func() {
		defer close(done)
		err = parallel.Guard(func() error { return j.runStages(ctx, stop, *env) })
	}()
	select {
	case <-done:
		if ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(stopGrace):
		}
	}
	return context.Cause(ctx)
}

func (j *Job) runStages(ctx context.Context, stop context.CancelCauseFunc, env Env) error {
	spoolMemory := env.Memory / 4
	stored := newSpool(env.Scratch, spoolMemory)
	defer stored.free(SpoolRoot)
	if len(j.Stages) > 1 {
		env.Memory -= spoolMemory
	}
	env.StageFS = stored
	env.CreateStored = func(stage int, name string) (io.WriteCloser, error) {
		return stored.Create(ctx, storage.Join(StageDir(SpoolRoot, stage), name))
	}
	for i, stage := range j.Stages {
		env.Monitor.beginStage(i, len(j.Stages))
		env.Monitor.begin("plan", 0)
		plan, err := j.Plan(ctx, i, &env)
		if err != nil {
			return err
		}
		run := &stageRun{Stage: stage, job: j, index: i, env: &env, ctx: ctx, stop: stop}
		if err := run.runAll(plan); err != nil {
			return err
		}
		for _, input := range stage.Inputs {
			if input.Stored != "" {
				stored.free(input.Stored)
			}
		}
	}
	return nil
}
