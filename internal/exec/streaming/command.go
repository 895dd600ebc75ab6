package streaming

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/jobflags"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// RefusedFlags are the job flags that a Streaming job cannot honour: its
// commands run here, and no one record is to blame when they fail.
var RefusedFlags = []string{"cluster", "skip-bad"}

// Exec runs the job that a Streaming command line describes. It returns
// pflag.ErrHelp if that asks for help.
func Exec(ctx context.Context, name string, args []string, stdout, stderr io.Writer) (err error) {
	o, flags, flagArgs, err := parseCommandLine(args)
	if errors.Is(err, pflag.ErrHelp) {
		return err
	} else if err != nil {
		return exit.Usagef("%w", err)
	}
	properties, err := flags.Properties()
	if err != nil {
		return exit.Usagef("%w", err)
	}
	b := &builder{options: o, conf: task.NewConf(properties), log: &scriptLog{w: stderr}}
	if flags.Quiet {
		b.log.w = io.Discard
	}
	defer func() { err = errors.Join(err, b.files.remove()) }()
	if err := b.files.fetch(ctx, storage.Default(), o.files, flags.TempDir); err != nil {
		return err
	}
	job, err := b.job()
	if err != nil {
		return exit.Usagef("%w", err)
	}
	status := marfil.Exec(ctx, name, slices.Concat(flagArgs, []string{"--"}, o.inputs, []string{o.output}), stdout, stderr,
		func(args marfil.Args, _ struct{}) (marfil.Job, error) {
			markUsed(args.Conf, b.conf)
			return job, nil
		})
	if status != exit.OK {
		return exit.Reported(status)
	}
	return nil
}

// parseCommandLine also returns the job flags, in a form that marfil.Exec reads.
func parseCommandLine(args []string) (o *options, flags *jobflags.Flags, flagArgs []string, err error) {
	set, flags := pflag.NewFlagSet("", pflag.ContinueOnError), new(jobflags.Flags)
	set.SetOutput(io.Discard)
	jobflags.Define(set, flags)
	o, err = parseOptions(args, func(args []string) (int, error) {
		name, _, hasValue := strings.Cut(args[0][2:], "=")
		flag, used := set.Lookup(name), 1
		if flag == nil || slices.Contains(RefusedFlags, name) {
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
		return nil, nil, nil, err
	}
	for name, value := range o.properties {
		flagArgs = append(flagArgs, "-D", name+"="+value)
	}
	return o, flags, flagArgs, set.Parse(flagArgs)
}

var hadoopProperty = regexp.MustCompile(`^(mapreduce|mapred|stream|yarn|hadoop|dfs|fs|io|marfil)\.`)

// markUsed keeps the job from warning of the properties that were read into ours,
// and of the user's own, which are meant for the commands' environment.
func markUsed(jobs, ours *task.Conf) {
	unread := ours.Unread()
	for name := range ours.All() {
		if !hadoopProperty.MatchString(name) || !slices.Contains(unread, name) {
			jobs.Lookup(name)
		}
	}
}
