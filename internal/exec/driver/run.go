// Package driver runs jobs for a program: with its options, progress display and
// report, on this machine or on a cluster, or as one of a cluster's tasks.
package driver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/exec/report"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/fs/scratch"
)

// Job is a description of work. A marfil.Job converts to it.
type Job struct {
	graph Graph
	err   error
}

// Graph is what a job's stages are made from.
type Graph interface {
	Compile(context.Context, *engine.Env) (*engine.Job, error)
}

// NewJob returns the job of a graph, unless building that has met err.
func NewJob(err error, graph Graph) Job { return Job{graph, err} }

// Graph returns what NewJob was given.
func (j Job) Graph() Graph { return j.graph }

// Err returns the mistake, if any, that showed while the job was being built.
func (j Job) Err() error {
	if j.graph == nil && j.err == nil {
		return errors.New("the job is empty: Write makes one")
	}
	return j.err
}

// prepare compiles the job for a process that is to run some of it.
func (j Job) prepare(ctx context.Context, env *engine.Env) (*engine.Job, error) {
	if err := j.Err(); err != nil {
		return nil, err
	}
	job, err := j.graph.Compile(ctx, env)
	if err != nil {
		return nil, err
	}
	return job, job.Prepare(ctx, env)
}

// Result is what a run has to tell, apart from its output.
type Result struct {
	Counters map[string]int64
	// Skipped means that nothing was done, as the output was finished already.
	Skipped bool
}

// Run runs a job on this machine, and prints nothing.
func Run(ctx context.Context, job Job, options Options) (Result, error) {
	env, err := options.env()
	if err != nil {
		return Result{}, err
	}
	env.Trial = engine.TrialOf(ctx)
	result, err := runWith(ctx, "", env, options, func(ctx context.Context) error { return runHere(ctx, job, env, options) })
	if err == nil && !result.Skipped {
		warnOfUnread(env)
		if panics := describePanics(result.Counters); panics != "" {
			env.Warnf("of the skipped records%s", panics)
		}
		if env.Skipped != nil && env.Skipped.Name != "" {
			env.Warnf("the output has no folder, so skipped records go to %s", env.Skipped.Name)
		}
	}
	return result, err
}

func runHere(ctx context.Context, job Job, env *engine.Env, options Options) error {
	// This comes first, since a run that was killed after its commit has this one refused.
	scratch.Sweep(env.Scratch.Parent)
	prepared, err := job.prepare(ctx, env)
	if err != nil {
		return err
	}
	return runOn(ctx, new(engine.Local), prepared, env, options)
}

func runOn(ctx context.Context, executor engine.Executor, job *engine.Job, env *engine.Env, options Options) error {
	if options.Resume != "" {
		program, err := programDigest()
		if err != nil {
			return fmt.Errorf("resuming needs to know whether the program has changed: %w", err)
		}
		options.Resume = fmt.Sprintf("%q %x %q %d %t %t", options.Resume, program, options.Properties, options.SplitSize, options.SkipDamaged, env.Cluster)
	}
	return job.Run(ctx, env, executor, options.Options)
}

var programDigest = sync.OnceValues(func() ([]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return sum.Sum(nil), errors.Join(err, file.Close())
})

// describePanics tells of skipped records that may have met a mistake in the program.
func describePanics(counters map[string]int64) (text string) {
	for _, name := range slices.Sorted(maps.Keys(counters)) {
		if place, ok := strings.CutPrefix(name, engine.SkippedPanics); ok {
			text += fmt.Sprintf(", %d made the program panic at %s", counters[name], place)
		}
	}
	return text
}

func warnOfUnread(env *engine.Env) {
	for _, name := range env.Conf.Unread() {
		env.Warnf("%s has no effect on this job", option.Spelling(name))
	}
}

// runWith surrounds a run, here or on a cluster, with what every run needs.
func runWith(ctx context.Context, name string, env *engine.Env, options Options, run func(context.Context) error) (Result, error) {
	defer collectReleases(env)()
	for _, counter := range engine.BuiltInCounters {
		env.Counters.Add(counter, 0)
	}
	if err := checkReportPath(ctx, env, options.Report); err != nil {
		return Result{}, err
	}
	err := run(taskext.WithMemo(ctx, env.Memo))
	result := Result{Counters: env.Counters.All(), Skipped: errors.Is(err, commit.ErrFinished)}
	if result.Skipped {
		return result, nil
	}
	if options.Report != "" {
		// The output stands or falls without the report.
		if reportErr := writeReport(context.WithoutCancel(ctx), name, env, options.Report, err); reportErr != nil {
			env.Warnf("%v", reportErr)
		}
	}
	return result, err
}

// collectReleases sets env.OnEnd, and returns the function that runs what it was given.
func collectReleases(env *engine.Env) (releaseAll func()) {
	var mu sync.Mutex
	var releases []func()
	env.OnEnd = func(release func()) {
		mu.Lock()
		defer mu.Unlock()
		releases = append(releases, release)
	}
	return func() {
		mu.Lock()
		defer mu.Unlock()
		for _, release := range slices.Backward(releases) {
			release()
		}
	}
}

// checkReportPath keeps a report from replacing data, as "--report IN1 IN2 OUT" would.
func checkReportPath(ctx context.Context, env *engine.Env, path string) error {
	if path == "" {
		return nil
	}
	if info, err := env.FS.Stat(ctx, path); err != nil || info.Size == 0 {
		return nil // Nothing is there to lose; writing tells of any other fault.
	}
	file, err := env.FS.Open(ctx, path)
	if err == nil {
		defer file.Close() //nolint:errcheck // only read
		if report.Recognise(file) {
			return nil
		}
	}
	return fmt.Errorf("the report will not replace %s, which is not an earlier report", path)
}

func writeReport(ctx context.Context, name string, env *engine.Env, path string, jobErr error) error {
	timings := env.Monitor.Report()
	timings.Job, timings.Workers, timings.Memory, timings.Counters = cmp.Or(name, "job"), env.Workers, env.Memory, env.Counters.All()
	if jobErr != nil {
		timings.Error = jobErr.Error()
	}
	file, err := commit.BeginFile(ctx, env.FS, path, commit.Options{IfExists: commit.Replace, NoSync: true})
	if err == nil {
		if err = timings.Write(file, path); err == nil {
			err = file.Commit(ctx)
		}
		err = cmp.Or(err, file.Abort(ctx))
	}
	if err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

// onceEach passes each distinct message on once, and one at a time.
func onceEach(warn func(string)) func(string) {
	var mu sync.Mutex
	seen := map[string]bool{}
	return func(message string) {
		mu.Lock()
		defer mu.Unlock()
		if warn != nil && !seen[message] {
			seen[message] = true
			warn(message)
		}
	}
}
