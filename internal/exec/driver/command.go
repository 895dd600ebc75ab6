package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/jobflags"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/exec/progress"
	"github.com/marfil/marfil/internal/exec/yarn"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// Command is a parsed command line that runs a job. On a cluster each task runs
// the same command line, and its Command does the task's share and exits.
type Command struct {
	// Name starts each message.
	Name string
	// FS is nil for the default.
	FS storage.FileSystem
	// Stdout takes the plan that --explain prints.
	Stdout, Stderr io.Writer
	Flags          *jobflags.Flags
	// Properties add to those that Flags give.
	Properties map[string]string
	// Arguments are what the function Arguments returns in a task.
	Arguments []string
	// Discreet is for a job behind a command. It shows only warnings, and a bar on a
	// terminal. Its memory is its formats' buffers, so under a budget the collector
	// does not let their garbage double them.
	Discreet bool
}

type fsKey struct{}

// WithFS returns a context in which marfil.Exec uses fsys.
func WithFS(ctx context.Context, fsys storage.FileSystem) context.Context {
	return context.WithValue(ctx, fsKey{}, fsys)
}

// FSOf returns what WithFS was given, or nil.
func FSOf(ctx context.Context) storage.FileSystem {
	fsys, _ := ctx.Value(fsKey{}).(storage.FileSystem)
	return fsys
}

// Run runs the job that build makes. Build sees the job's own surroundings, with
// a cluster's file systems and the taskext.Memo.
func (c Command) Run(ctx context.Context, build func(context.Context, *task.Env) (Job, error)) (Result, error) {
	return c.Drive(ctx, func(*Session) (Job, error) { return NewJob(nil, lateGraph(build)), nil })
}

type lateGraph func(context.Context, *task.Env) (Job, error)

func (build lateGraph) Compile(ctx context.Context, env *engine.Env) (*engine.Job, error) {
	job, err := build(ctx, &env.Env)
	if err = cmp.Or(err, job.Err()); err != nil {
		return nil, err
	}
	return job.graph.Compile(ctx, env)
}

// Session is a Command while it runs.
type Session struct {
	Command
	ctx     context.Context
	options Options
	display *progress.Display
	// env is the last job's. Rounds share its properties and warnings.
	env *engine.Env

	task   *yarn.Task // if this process is one
	client *yarn.Client

	mu      sync.Mutex
	rounds  []round
	started int // rounds so far
}

// Drive runs the job that program returns, which may first run rounds.
func (c Command) Drive(ctx context.Context, program func(*Session) (Job, error)) (Result, error) {
	s := &Session{Command: c, ctx: ctx, task: yarn.Current()}
	s.display = s.newDisplay(c.Name)
	if err := s.configure(); err != nil {
		return Result{}, exit.Usagef("%w", err)
	}
	if s.task != nil {
		s.replay(program)
	}
	defer s.disconnect()
	defer tuneCollector(s.env.Memory, c.Discreet && c.Flags.Memory > 0)()
	stopProfile, err := startProfile(c.Flags.CPUProfile, s.display.Warn)
	if err != nil {
		return Result{}, err
	}
	defer stopProfile()
	job, err := program(s)
	if err == nil && c.Flags.Explain {
		err = s.explain(job)
	}
	if errors.Is(err, errExplained) {
		return Result{}, nil
	} else if err != nil {
		return Result{}, err
	}
	result, err := s.run(job, s.env, s.options, s.display)
	switch {
	case err != nil && ctx.Err() != nil && c.Discreet:
		return result, fmt.Errorf("interrupted: %w", context.Cause(ctx))
	case err != nil && ctx.Err() != nil:
		return result, fmt.Errorf("interrupted, and nothing was written: %w", context.Cause(ctx))
	case err != nil:
		return result, err
	}
	if !result.Skipped && c.Flags.Cluster == "" {
		warnOfUnread(s.env)
	}
	if !c.Discreet {
		s.display.Summarise(result.Counters, result.Skipped)
	}
	return result, nil
}

// Conf returns the properties.
func (s *Session) Conf() *task.Conf { return s.env.Conf }

func (s *Session) newDisplay(name string) *progress.Display {
	display := progress.New(name, s.Stderr, s.Flags.Quiet || s.Discreet && !progress.IsTerminal(s.Stderr))
	display.Terse = s.Discreet
	return display
}

func (s *Session) configure() error {
	f := s.Flags
	properties, err := f.Properties()
	if err != nil {
		return err
	}
	maps.Copy(properties, s.Properties)
	s.options = Options{
		Workers: f.Workers, Memory: int64(f.Memory), SplitSize: int64(f.SplitSize), TempDir: f.TempDir, SkipBad: f.SkipBad,
		SkipDamaged: f.SkipDamaged,
		Options:     engine.Options{Options: commit.Options{IfExists: f.IfExists, NoSync: f.NoSync}, ReplacePartitions: f.ReplacePartitions},
		Properties:  properties, Report: f.Report, FS: s.FS, OnWarning: s.display.Warn,
	}
	if f.Resume {
		s.options.Resume = fmt.Sprintf("%q %q", s.Name, f.Identity())
	}
	s.env, err = s.options.env()
	return err
}

// errExplained ends a program whose first job has been explained.
var errExplained = errors.New("--explain shows only the first job")

func (s *Session) explain(job Job) error {
	env := *s.env
	env.Cluster = s.Flags.Cluster != ""
	defer collectReleases(&env)()
	prepared, err := job.prepare(taskext.WithMemo(s.ctx, env.Memo), &env)
	if err == nil {
		_, err = io.WriteString(s.Stdout, prepared.Outline(&env).String())
	}
	return cmp.Or(err, errExplained)
}

// run runs one job, here or on the cluster.
func (s *Session) run(job Job, env *engine.Env, options Options, display *progress.Display) (Result, error) {
	env.Monitor.OnNote = display.Note
	display.Follow(env.Monitor)
	result, err := runWith(s.ctx, s.Name, env, options, func(ctx context.Context) error {
		if s.Flags.Cluster != "" {
			return s.runOnCluster(ctx, job, env, options)
		}
		return runHere(ctx, job, env, options)
	})
	display.Stop()
	if n := result.Counters[engine.SkippedRecords]; n > 0 && err == nil {
		display.Warn(fmt.Sprintf("bad records skipped: %d%s; they are saved in %s", n, describePanics(result.Counters), cmp.Or(env.Skipped.Name, engine.SkippedName)))
	}
	return result, err
}
