package streaming

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/jobflags"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/exec/driver"
	"github.com/marfil/marfil/internal/exec/yarn"
	"github.com/marfil/marfil/task"
)

// Exec runs the job that a Streaming command line describes. It returns
// pflag.ErrHelp if that asks for help.
func Exec(ctx context.Context, name string, args []string, stderr io.Writer) (err error) {
	args = slices.Clone(driver.Arguments(args))
	o, flags, err := parseCommandLine(args, nil)
	if err == nil && yarn.Current() == nil { // a task gets its arguments expanded
		written := withOldNames(o.properties)
		o, flags, err = parseCommandLine(args, func(value string) string { return property.Expand(value, written) })
	}
	if errors.Is(err, pflag.ErrHelp) {
		return err
	} else if err != nil {
		return exit.Usagef("%w", err)
	}
	b := &builder{options: o, flags: flags, log: &scriptLog{w: stderr}}
	if flags.Quiet {
		b.log.w = io.Discard
	}
	defer func() { err = errors.Join(err, b.files.remove()) }()
	properties, err := b.files.prepare(o, flags)
	if err != nil {
		return err
	}
	command := driver.Command{Name: name, Stderr: stderr, Flags: flags, Properties: properties, Arguments: args}
	_, err = command.Run(ctx, b.build)
	return err
}

func (b *builder) build(ctx context.Context, env *task.Env) (driver.Job, error) {
	b.env, b.conf = env, env.Conf
	if err := b.files.fetch(ctx, env.FS, b.options.files); err != nil {
		return driver.Job{}, err
	}
	job, err := b.job(ctx)
	if err != nil {
		return driver.Job{}, exit.Usagef("%w", err)
	}
	for name := range b.conf.All() {
		// The user's own are meant for the commands' environment, and so have an effect.
		if !hadoopProperty().MatchString(name) {
			b.conf.Lookup(name)
		}
	}
	return driver.Job(job), nil
}

var hadoopProperty = lazy.Regexp(`^(mapreduce|mapred|stream|yarn|hadoop|dfs|fs|io|marfil)\.`)

// parseCommandLine reads Streaming's options and the job flags. See parseOptions for expand.
func parseCommandLine(args []string, expand func(string) string) (*options, *jobflags.Flags, error) {
	set, flags := pflag.NewFlagSet("", pflag.ContinueOnError), new(jobflags.Flags)
	set.SetOutput(io.Discard)
	jobflags.Define(set, flags)
	var flagArgs []string
	o, err := parseOptions(args, expand, func(args []string) (int, error) {
		name, _, hasValue := strings.Cut(args[0][2:], "=")
		flag, used := set.Lookup(name), 1
		if flag == nil {
			return 0, fmt.Errorf("option --%s is not supported", name)
		}
		if !hasValue && flag.NoOptDefVal == "" {
			used = 2
		}
		if used > len(args) {
			return 0, fmt.Errorf("option --%s needs a value", name)
		}
		flagArgs = append(flagArgs, args[:used]...)
		return used, nil
	})
	if err != nil {
		return nil, nil, err
	}
	for name, value := range o.properties {
		flagArgs = append(flagArgs, "-D", name+"="+value)
	}
	return o, flags, set.Parse(flagArgs)
}
