package marfil

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/jobflags"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/exec/progress"
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/task"
)

// Main makes a program of a job, and never returns. The program takes
//
//	[job flags] [its own flags] IN... OUT
//
// shows its progress and counters on stderr, cleans up after Ctrl-C or SIGTERM,
// and exits with 0 for success, 1 for failure and 2 for wrong usage, which an
// error from build counts as, unless it came from a job that [Args.Run] ran.
//
// The fields of the struct P are the program's own flags: MinCount becomes
// --min-count. The tags flag, default and help give another name, a default and
// a line of help, and required:"true" makes the flag a must. A field is a string,
// bool, number, time.Duration, []string or encoding.TextUnmarshaler.
func Main[P any](name string, build func(args Args, params P) (Job, error)) {
	// The first signal lets the job clean up; a second one ends it at once.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	// A closed stderr must not kill the job.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(Exec(ctx, name, os.Args[1:], os.Stdout, os.Stderr, build))
}

// Exec is Main for a program with several jobs, which picks one by its first
// arguments and passes on the rest. It returns the exit status.
func Exec[P any](ctx context.Context, name string, arguments []string, stdout, stderr io.Writer, build func(args Args, params P) (Job, error)) int {
	p := &program{name: name, arguments: arguments, stdout: stdout, stderr: stderr}
	params := new(P)
	p.params, p.build = params, func(args Args) (Job, error) { return build(args, *params) }
	err := p.exec(ctx)
	if err != nil && !errors.As(err, new(exit.Reported)) {
		fmt.Fprintf(stderr, "%s: %v\n", name, err)
		if exit.Status(err) == exit.Usage {
			fmt.Fprintf(stderr, "Usage: %s [flags] IN... OUT (--help lists the flags)\n", name)
		}
	}
	return exit.Status(err)
}

// program is one command line of a job.
type program struct {
	name           string
	arguments      []string
	stdout, stderr io.Writer
	params         any // points to the job's own flags
	build          func(Args) (Job, error)

	// What parse and makeJob find.
	flags   jobflags.Flags
	paths   []string
	options Options

	rounds atomic.Int64 // calls of Args.Run so far
}

func (p *program) exec(ctx context.Context) error {
	if isClusterTask() {
		return p.serveClusterTask(ctx)
	}
	if err := p.parse(); errors.Is(err, pflag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	}
	display := progress.New(p.name, p.stderr, p.flags.Quiet)
	p.options.OnWarning = display.Warn
	env, err := p.options.env()
	if err != nil {
		return exit.Usagef("%w", err)
	}
	job, err := p.makeJob(ctx, env)
	if err != nil {
		return err
	}
	stopProfile, err := startProfile(p.flags.CPUProfile, env)
	if err != nil {
		return err
	}
	defer stopProfile()
	defer runtime.KeepAlive(ballast(env.Memory))
	display.Follow(env.Monitor)
	result, err := runWith(ctx, p.name, env, p.options, func() error {
		if p.flags.Cluster != "" {
			return p.runOnCluster(ctx, job, env, display)
		}
		return runHere(ctx, job, env, p.options)
	})
	display.Stop()
	switch {
	case len(p.paths) < 2 && (errors.Is(err, task.ErrNoPaths) || errors.Is(err, engine.ErrNoFolder)):
		return p.missingPaths()
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("interrupted, and nothing was written: %w", context.Cause(ctx))
	case err != nil:
		return err
	}
	display.Summarise(result.Counters, result.Skipped)
	return nil
}

// parse reads the arguments into flags, params, paths and options.
func (p *program) parse() error {
	set := pflag.NewFlagSet(p.name, pflag.ContinueOnError)
	set.SortFlags = false
	checkRequired, err := jobflags.DefineWith(set, &p.flags, p.params)
	if err != nil {
		return err
	}
	set.Usage = func() {
		fmt.Fprintf(p.stdout, "Usage: %s [flags] IN... OUT\n\nFlags:\n%s", p.name, set.FlagUsagesWrapped(100))
	}
	if err = set.Parse(p.arguments); errors.Is(err, pflag.ErrHelp) {
		return err
	}
	if err == nil {
		err = checkRequired()
	}
	if err == nil {
		p.paths = set.Args()
		p.options, err = optionsFrom(&p.flags)
	}
	if err != nil {
		return exit.Usagef("%w", err)
	}
	if slices.Contains(p.paths, "-") {
		return exit.Usagef("a job reads files and writes a folder, not standard input or output; write ./- for a path of that name")
	}
	return nil
}

func optionsFrom(f *jobflags.Flags) (Options, error) {
	properties, err := f.Properties()
	return Options{
		Workers: f.Workers, Memory: int64(f.Memory), SplitSize: int64(f.SplitSize), TempDir: f.TempDir,
		NoFsync: f.NoSync, SkipBad: f.SkipBad, IfExists: IfExists(f.IfExists), Properties: properties, Report: f.Report,
	}, err
}

// makeJob calls the program's function.
func (p *program) makeJob(ctx context.Context, env *engine.Env) (job Job, err error) {
	args := Args{Conf: env.Conf, run: func(round Job) (Result, error) { return p.runRound(ctx, round, env) }}
	if n := len(p.paths); n > 0 {
		args.In, args.Out = p.paths[:n-1:n-1], p.paths[n-1]
	}
	err = parallel.Guard(func() (err error) {
		job, err = p.build(args)
		return err
	})
	var panicked parallel.Panic
	switch {
	case errors.As(err, &panicked) && len(args.In) == 0:
		return job, p.missingPaths()
	case errors.As(err, &panicked), errors.As(err, new(*roundError)):
		return job, err
	case err != nil:
		return job, exit.Usagef("%w", err)
	}
	return job, job.Err()
}

func (p *program) missingPaths() error {
	shown := make([]string, len(p.paths))
	for i, path := range p.paths {
		shown[i] = database.Redact(path)
	}
	return exit.Usagef("it needs at least one input and then an output, but got %q", shown)
}

// ballast returns a block that is never touched, so it takes no memory. It makes
// the collector, which would run for every 4 MB of input, run several times less often.
func ballast(budget int64) []byte { return make([]byte, min(budget/16, 64<<20)) }
