package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// Executor runs the tasks of a job's stages.
type Executor interface {
	// Begin readies it for a job, and returns the folder for stored results in
	// env.Store. Staging has the folder that will become each output, or "". If kept
	// is set, it is that folder, and the store is set already.
	Begin(ctx context.Context, job *Job, env *Env, staging []string, kept string) (root string, err error)
	// Run runs one stage. It may set the plan's Aside.
	Run(ctx context.Context, plan *Plan) error
	// End removes what the executor has made, before the outputs are committed or dropped.
	End(ctx context.Context) error
}

// Options say what becomes of a job's outputs and stages.
type Options struct {
	commit.Options
	// ReplacePartitions replaces, in a partitioned output, only the partitions written.
	ReplacePartitions bool
	// Resume, if set, keeps finished stages for a later run with the same value.
	Resume string
}

// Run runs a prepared job, and commits its outputs or leaves nothing.
func (j *Job) Run(ctx context.Context, env *Env, executor Executor, options Options) error {
	out := &publication{job: j, env: env, options: options}
	defer func() {
		for _, leftover := range []error{out.abort(ctx), env.Scratch.Remove()} {
			if leftover != nil {
				env.Warnf("cleaning up: %v", leftover)
			}
		}
	}()
	if err := out.begin(ctx); err != nil {
		// A forgotten output path makes an input look like an existing output.
		if _, planErr := (planner{job: j, stage: j.Stages[0]}).splits(ctx, env, true); errors.Is(planErr, task.ErrNoPaths) {
			return planErr
		}
		return err
	}
	env.Files = out
	s := &scheduler{job: j, env: env, executor: executor, out: out, position: position{Results: map[int]*result{}}}
	if options.Resume != "" {
		if err := s.resume(ctx, options.Resume); err != nil {
			return err
		}
		defer s.kept.unlock()
	}
	if err := s.execute(ctx); err != nil {
		return err
	}
	env.Monitor.begin("commit", 0)
	if err := out.commit(ctx); err != nil {
		return err
	}
	s.kept.remove(ctx)
	return nil
}

// scheduler takes a job through its stages.
type scheduler struct {
	job      *Job
	env      *Env
	executor Executor
	out      *publication
	root     string
	kept     *keeper // nil unless the job can be resumed

	position
	roundBegan time.Time
}

// position is how far a job has come. It is all that a resumed run needs.
type position struct {
	// Next is the stage to run, Round the rounds that its loop has finished, and
	// Steps the number of stages run.
	Next, Round, Steps int
	Results            map[int]*result
	// Asides are the folders whose files are still to be delivered.
	Asides []string
	// RoundStart holds the counters as the round found them.
	RoundStart map[string]int64
}

// stopGrace is how long a stopped job waits for user code that ignores its
// context, before it cleans up around it.
const stopGrace = 2 * time.Second

func (s *scheduler) execute(ctx context.Context) error {
	if s.env.Cluster {
		return s.runStages(ctx) // An application must have ended before its folder goes.
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err, done := parallel.ErrGoexit, make(chan struct{})
	go func() {
		defer close(done)
		err = parallel.Guard(func() error { return s.runStages(withStop(ctx, stop)) })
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

func (s *scheduler) runStages(ctx context.Context) (err error) {
	if s.root, err = s.executor.Begin(ctx, s.job, s.env, s.out.staging(), s.kept.folder()); err != nil {
		return err
	}
	defer func() {
		if endErr := s.executor.End(context.WithoutCancel(ctx)); err == nil {
			err = endErr
		}
	}()
	s.roundBegan = time.Now()
	for s.Next < len(s.job.Stages) {
		stage := s.job.Stages[s.Next]
		if stage.Output == NoOutput || !s.out.places[stage.Output].finished {
			if err := s.runStage(ctx, stage); err != nil {
				return err
			}
		}
		if err := s.advance(ctx, stage); err != nil {
			return err
		}
	}
	return s.deliver(ctx)
}

func (s *scheduler) runStage(ctx context.Context, stage *Stage) (err error) {
	env := s.env
	s.Steps++
	plan := &Plan{Stage: s.Next, Step: s.Steps, Dir: storage.Join(s.root, fmt.Sprintf("step-%d-%s", s.Steps, env.Attempt)), Replaced: s.out.replaced()}
	if loop := s.job.loopOf(s.Next); loop != nil {
		if plan.Round = s.Round + 1; s.Next == loop.First {
			s.RoundStart, s.roundBegan = env.Counters.All(), time.Now()
		}
	}
	if stage.Output != NoOutput {
		plan.Token = s.out.places[stage.Output].token
	}
	env.Monitor.beginStage(s.job, plan)
	env.Monitor.begin("plan", 0)
	if err := (planner{s.job, stage, s.Results}).fill(ctx, plan, env); err != nil {
		return err
	}
	if s.kept != nil {
		s.kept.noteInputs(plan, stage)
		plan.Aside = storage.Join(plan.Dir, AsideName)
	}
	if err := s.executor.Run(ctx, plan); err != nil {
		return err
	}
	if plan.Aside != "" && (len(s.job.Named) > 0 || env.Skipped != nil) {
		s.Asides = append(s.Asides, plan.Aside)
	}
	if stage.Output == NoOutput {
		s.Results[s.Next], err = newResult(ctx, env.Store, plan)
	}
	return err
}

// advance moves on from a finished stage, and drops the results that nothing will read.
func (s *scheduler) advance(ctx context.Context, stage *Stage) error {
	held := slices.Collect(maps.Values(s.Results))
	loop := s.job.loopOf(s.Next)
	if s.Next++; loop != nil && s.Next > loop.Last {
		s.endRound(loop)
	}
	if s.kept != nil && s.job.writesBefore(s.Next) {
		return nil // After a failure the outputs must be written again.
	}
	maps.DeleteFunc(s.Results, func(i int, _ *result) bool { return !s.willRead(i) })
	if s.kept != nil && stage.Output == NoOutput {
		if err := s.kept.save(ctx, s.position); err != nil {
			return err
		}
	}
	live := slices.Collect(maps.Values(s.Results))
	for _, r := range held {
		if !slices.Contains(live, r) {
			if err := storage.Remove(ctx, s.env.Store, r.Dir); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *Job) writesBefore(stage int) bool {
	return slices.ContainsFunc(j.Stages[:stage], func(s *Stage) bool { return s.Output != NoOutput })
}

func (s *scheduler) willRead(result int) bool {
	from := s.Next
	if loop := s.job.loopOf(from); loop != nil && result < loop.First {
		from = loop.First
	}
	return slices.ContainsFunc(s.job.Stages[from:], func(stage *Stage) bool {
		return slices.Contains(stage.Sides, result) ||
			slices.ContainsFunc(stage.Inputs, func(in Input) bool { return in.Stored != nil && in.Stored.Stage == result })
	})
}

func (s *scheduler) endRound(loop *Loop) {
	s.Results[loop.State] = s.Results[loop.Last]
	delete(s.Results, loop.Last)
	s.Round++
	counters, line := s.env.Counters.All(), ""
	for _, name := range slices.Sorted(maps.Keys(counters)) {
		// Counters in capitals are marfil's and Hadoop's.
		if counters[name] -= s.RoundStart[name]; name != strings.ToUpper(name) {
			line += fmt.Sprintf(", %s %d", name, counters[name])
		}
	}
	s.env.Monitor.note(fmt.Sprintf("round %d took %s%s", s.Round, time.Since(s.roundBegan).Round(time.Millisecond), line))
	done := loop.Done != nil && loop.Done(counters)
	if !done && s.Round < loop.MaxRounds {
		s.Next = loop.First
		return
	}
	if !done && loop.Done != nil {
		s.env.Warnf("%s stopped at its limit of %d rounds, before it was done", loop.Step, loop.MaxRounds)
	}
	s.Round = 0
}
