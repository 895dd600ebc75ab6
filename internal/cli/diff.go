package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/printed"
	"github.com/marfil/marfil/task"
)

func init() { commands = append(commands, newDiffCommand) }

type diffCommand struct {
	flags     readFlags
	app       *App
	env       *task.Env
	unordered bool
	paths     [2]string
}

func newDiffCommand(a *App) *cobra.Command {
	d := &diffCommand{app: a}
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Compare two files or job outputs by their records",
		Long: `Compare two files or job outputs by their records, and show the first
difference. The status is 0 if there is none, and otherwise 1.

Compression, sync markers, metadata and the way records are cut into parts do not
count. Text parts are compared by line; against text, a SequenceFile counts as
the lines that a job would write for its records. Files of other formats are
compared by their columns' names and values. The columns of partition folders count.`,
		Example: `  marfil diff java-output/ go-output/
  marfil diff --unordered two-reducers/ five-reducers/`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			d.paths = [2]string(args)
			d.flags.properties[property.KeepsNanoseconds] = "true"
			return a.withEnv(cmd.Context(), &d.flags, d.run)
		},
	}
	cmd.Flags().BoolVar(&d.unordered, "unordered", false, "ignore the order of records, but not how often each occurs")
	d.flags.register(cmd, format.ValuesOnly, format.BytesAsText)
	return cmd
}

func (d *diffCommand) run(ctx context.Context, env *task.Env) error {
	if d.paths[0] == stdinPath && d.paths[1] == stdinPath {
		return exit.Usagef("only one of A and B can be standard input")
	}
	d.env = env
	compare := d.compareInOrder
	if d.unordered {
		compare = d.compareUnordered
	}
	report, err := compare(ctx)
	if err != nil || report == "" {
		return err
	}
	if _, err := fmt.Fprint(d.app.Stdout, report); err != nil {
		return err
	}
	return exit.Reported(exit.Failure)
}

// diffMarks stand before what A and B hold.
var diffMarks = [2]string{"<", ">"}

func (d *diffCommand) compareInOrder(ctx context.Context) (report string, err error) {
	pair, err := d.openPair(ctx)
	if err != nil {
		return "", err
	}
	defer pair.close()
	if pair.mismatch != "" {
		return pair.mismatch, nil
	}
	a, b := pair.streams[0], pair.streams[1]
	for n := 1; ; n++ {
		moreA, moreB := a.next(ctx), b.next(ctx)
		if err := cmp.Or(a.err, b.err); err != nil || !moreA && !moreB {
			return "", err
		}
		if moreA != moreB || !bytes.Equal(a.record[0], b.record[0]) || !bytes.Equal(a.record[1], b.record[1]) || !bytes.Equal(a.partition, b.partition) {
			return d.describeDifference(ctx, n, pair.streams, [2]bool{moreA, moreB}), nil
		}
	}
}

func (d *diffCommand) describeDifference(ctx context.Context, n int, streams [2]*diffStream, has [2]bool) string {
	var shown [2]string
	for _, to := range []*format.Format{printed.Text, printed.Hex} {
		for i, s := range streams {
			if has[i] {
				shown[i] = s.show(ctx, to)
			}
		}
		if shown[0] != shown[1] {
			break
		}
	}
	same := 0
	for same < min(len(shown[0]), len(shown[1])) && shown[0][same] == shown[1][same] {
		same++
	}
	report := fmt.Sprintf("record %d differs\n", n)
	for i, s := range streams {
		if has[i] {
			report += fmt.Sprintf("%s %s\n%[1]s %[3]s\n", diffMarks[i], s.where(), excerptAround(shown[i], same))
		} else {
			report += fmt.Sprintf("%s %s: ends after %d records\n", diffMarks[i], displayName(d.paths[i]), n-1)
		}
	}
	return report
}

var invisibleEndings = strings.NewReplacer("\r", `\r`, "\n", `\n`)

// excerptAround keeps the part of a long record that is near offset at.
func excerptAround(text string, at int) string {
	const reach = 200
	start, end := max(0, at-reach), min(len(text), at+reach)
	excerpt := invisibleEndings.Replace(strings.ToValidUTF8(text[start:end], "\ufffd"))
	if start > 0 {
		excerpt = "..." + excerpt
	}
	if end < len(text) {
		excerpt += "..."
	}
	return excerpt
}
