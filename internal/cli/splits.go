package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/jobflags"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/task"
)

func init() { commands = append(commands, newSplitsCommand) }

type splitsCommand struct {
	*App
	json  bool
	flags jobflags.Flags
}

// countedSplit is one row of the output.
type countedSplit struct {
	Path    string `json:"path"`
	Start   int64  `json:"start"`
	Length  int64  `json:"length"`
	Records int64  `json:"records"`

	bad           int64
	firstBad, err error
}

func newSplitsCommand(a *App) *cobra.Command {
	c := &splitsCommand{App: a}
	cmd := &cobra.Command{
		Use:   "splits [job flags] PATH...",
		Short: "Show how a job would cut its input",
		Long: `List the splits that a job with the same flags would read, and count the records
of each. Flags that have nothing to do with the input are accepted and ignored.`,
		Example: "  marfil splits --split-size 64MiB logs/\n  marfil splits --json --input-format seq events/",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(cmd *cobra.Command, paths []string) error { return c.run(cmd.Context(), paths) },
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&c.json, "json", false, "print a JSON array")
	jobflags.Define(cmd.Flags(), &c.flags)
	return cmd
}

func (c *splitsCommand) run(ctx context.Context, paths []string) error {
	env, err := c.env()
	if err != nil {
		return exit.Usagef("%w", err)
	}
	var counted []countedSplit
	if format := env.Conf.String(property.InputFormat, ""); strings.HasPrefix(format, "seq") {
		counted, err = countSplits(ctx, env, input.SeqBinary(paths...)) // needs no knowledge of the classes
	} else {
		counted, err = countSplits(ctx, env, input.Lines(format, paths...))
	}
	if err != nil {
		return err
	}
	for _, name := range env.Conf.Unread() {
		if spelling := option.Spelling(name); !strings.HasPrefix(spelling, "--") && name != property.Compress {
			c.warnf("%s has no effect on the splits", spelling)
		}
	}
	slices.SortStableFunc(counted, func(a, b countedSplit) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Start, b.Start))
	})
	if err := c.print(counted); err != nil {
		return err
	}
	return c.verdict(counted)
}

func (c *splitsCommand) env() (*task.Env, error) {
	if c.flags.Workers < 0 {
		return nil, errors.New("--workers cannot be negative")
	}
	properties, err := c.flags.Properties()
	var mu sync.Mutex
	return &task.Env{
		FS: c.FS, Conf: task.NewConf(properties), SplitSize: int64(c.flags.SplitSize),
		Workers: cmp.Or(c.flags.Workers, runtime.GOMAXPROCS(0)),
		OnWarning: func(message string) {
			mu.Lock()
			defer mu.Unlock()
			c.warnf("%s", message)
		},
	}, err
}

func countSplits[K, V any](ctx context.Context, env *task.Env, in task.Input[K, V]) ([]countedSplit, error) {
	splits, err := in.Splits(ctx, env)
	if err != nil {
		return nil, err
	}
	counted := make([]countedSplit, len(splits))
	var group errgroup.Group
	group.SetLimit(env.Workers)
	for i := 0; i < len(splits) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			counted[i] = countSplit(ctx, env, in, splits[i])
			return nil
		})
	}
	return counted, errors.Join(group.Wait(), ctx.Err())
}

func countSplit[K, V any](ctx context.Context, env *task.Env, in task.Input[K, V], split task.Split) countedSplit {
	counted := countedSplit{Path: split.Path, Start: split.Start, Length: split.Length}
	reader, err := in.Open(ctx, env, split)
	if counted.err = err; err != nil {
		return counted
	}
	for batch := make([]task.Record[K, V], 64); err == nil; err = cmp.Or(err, ctx.Err()) {
		var n int
		n, err = reader.Read(batch)
		if counted.Records += int64(n); errors.As(err, new(*task.BadRecord)) {
			counted.bad, counted.firstBad, err = counted.bad+1, cmp.Or(counted.firstBad, err), nil
		}
	}
	if counted.err = reader.Close(); err != io.EOF { //nolint:errorlint // a wrapped EOF is a cut file
		counted.err = err
	}
	return counted
}

func (c *splitsCommand) print(counted []countedSplit) error {
	out := bufio.NewWriter(c.Stdout)
	if c.json {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return errors.Join(encoder.Encode(counted), out.Flush())
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "START\tLENGTH\tRECORDS\t  PATH\n")
	var total countedSplit
	for _, split := range counted {
		fmt.Fprintf(table, "%d\t%d\t%d\t  %s\n", split.Start, split.Length, split.Records, split.Path)
		total.Length, total.Records = total.Length+split.Length, total.Records+split.Records
	}
	if len(counted) > 1 {
		fmt.Fprintf(table, "\t%d\t%d\t  in %d splits\n", total.Length, total.Records, len(counted))
	}
	return errors.Join(table.Flush(), out.Flush())
}

// verdict fails where a job with the same flags would.
func (c *splitsCommand) verdict(counted []countedSplit) error {
	var bad int64
	var firstBad error
	for _, split := range counted {
		if split.err != nil {
			return split.err
		}
		bad, firstBad = bad+split.bad, cmp.Or(firstBad, split.firstBad)
	}
	if bad == 0 {
		return nil
	}
	err := fmt.Errorf("%d bad record(s) are not counted; the first: %w", bad, firstBad)
	if bad > c.flags.SkipBad {
		return err
	}
	c.warnf("%v", err)
	return nil
}
