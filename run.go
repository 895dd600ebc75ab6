package marfil

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/exec/report"
	"github.com/marfil/marfil/internal/fs/commit"
)

// Result is what a run has to tell, apart from its output.
type Result struct {
	// Counters holds the built-in counters, such as MAP_INPUT_RECORDS, and the job's own.
	Counters map[string]int64
	// Skipped means that nothing was done, as the output was finished already.
	Skipped bool
}

// Run runs a job on this machine. When it returns, the output is whole, or it is
// as it was before. Run prints nothing and changes no global state, and several
// may be under way at once.
func Run(ctx context.Context, job Job, options Options) (Result, error) {
	env, err := options.env()
	if err != nil {
		return Result{}, err
	}
	return runWith(ctx, "", env, options, func() error { return runHere(ctx, job, env, options) })
}

func execute(ctx context.Context, job Job, env *engine.Env, options Options) error {
	prepared, err := job.prepare(ctx, env, engine.SpoolRoot)
	if err != nil {
		return err
	}
	return prepared.Run(ctx, env, options.commit())
}

func runHere(ctx context.Context, job Job, env *engine.Env, options Options) error {
	err := execute(ctx, job, env, options)
	if err == nil {
		for _, name := range env.Conf.Unread() {
			env.Warnf("%s has no effect on this job", option.Spelling(name))
		}
	}
	return err
}

// runWith surrounds a run, here or on a cluster, with what every run needs.
func runWith(ctx context.Context, name string, env *engine.Env, options Options, run func() error) (Result, error) {
	defer collectReleases(env)()
	for _, counter := range engine.BuiltInCounters {
		env.Counters.Add(counter, 0)
	}
	if err := checkReportPath(ctx, env, options.Report); err != nil {
		return Result{}, err
	}
	err := run()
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
