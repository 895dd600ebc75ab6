package marfil

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/marfil/marfil/internal/base/interrupt"
	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/jobflags"
	"github.com/marfil/marfil/internal/exec/driver"
	"github.com/marfil/marfil/internal/exec/engine"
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
	os.Exit(Exec(interrupt.Context(), name, os.Args[1:], os.Stdout, os.Stderr, build))
}

// Exec is Main for a program with several jobs, which picks one by its first
// arguments and passes on the rest. It returns the exit status.
func Exec[P any](ctx context.Context, name string, arguments []string, stdout, stderr io.Writer, build func(args Args, params P) (Job, error)) int {
	p := &program{name: name, arguments: driver.Arguments(arguments), stdout: stdout, stderr: stderr}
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

	// What parse finds.
	flags jobflags.Flags
	paths []string
}

func (p *program) exec(ctx context.Context) error {
	if err := p.parse(); errors.Is(err, pflag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	}
	command := driver.Command{Name: p.name, FS: driver.FSOf(ctx), Stdout: p.stdout, Stderr: p.stderr, Flags: &p.flags, Arguments: p.arguments}
	_, err := command.Drive(ctx, p.makeJob)
	return p.explain(err)
}

// explain sees a forgotten path behind a job's failure.
func (p *program) explain(err error) error {
	if len(p.paths) < 2 && (errors.Is(err, task.ErrNoPaths) || errors.Is(err, engine.ErrNoFolder)) {
		return p.missingPaths()
	}
	return err
}

// parse reads the arguments into flags, params and paths.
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
	if err != nil {
		return exit.Usagef("%w", err)
	}
	if p.paths = set.Args(); slices.Contains(p.paths, "-") {
		return exit.Usagef("a job reads files and writes a folder, not standard input or output; write ./- for a path of that name")
	}
	return nil
}

// makeJob calls the program's function.
func (p *program) makeJob(session *driver.Session) (driver.Job, error) {
	args := Args{Conf: session.Conf(), run: func(round Job) (Result, error) {
		result, err := session.Round(driver.Job(round))
		return Result(result), p.explain(err)
	}}
	if n := len(p.paths); n > 0 {
		args.In, args.Out = p.paths[:n-1:n-1], p.paths[n-1]
	}
	var job Job
	err := parallel.Guard(func() (err error) {
		job, err = p.build(args)
		return err
	})
	switch panicked := errors.As(err, new(parallel.Panic)); {
	case errors.As(err, new(*driver.RoundError)):
	case panicked && len(args.In) == 0:
		err = p.missingPaths()
	case err != nil && !panicked:
		err = exit.Usagef("%w", err)
	}
	return driver.Job(job), cmp.Or(err, job.Err())
}

func (p *program) missingPaths() error {
	shown := make([]string, len(p.paths))
	for i, path := range p.paths {
		shown[i] = database.Redact(path)
	}
	return exit.Usagef("it needs at least one input and then an output, but got %q", shown)
}
