package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/cli/jobs"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/jobflags"
	"github.com/marfil/marfil/internal/exec/driver"
)

func init() { commands = append(commands, newRunCommand) }

func newRunCommand(app *App) *cobra.Command {
	run := &cobra.Command{
		Use:     "run wordcount|sort|grep [flags] IN... OUT",
		Short:   "Run a built-in MapReduce job",
		Example: "  marfil run wordcount books/ counts",
		Args:    cobra.ArbitraryArgs,
		RunE: func(_ *cobra.Command, args []string) error {
			return exit.Usagef("the job must be wordcount, sort or grep, not %q", strings.Join(args[:min(len(args), 1)], ""))
		},
	}
	run.AddCommand(
		jobCommand(app, "wordcount", "Count the words of text files", "--reducers 4 'logs/*.gz' counts", jobs.WordCount),
		jobCommand(app, "sort", "Sort SequenceFiles, or text, by key", "--reducers 8 --total-order events/ sorted", jobs.Sort),
		jobCommand(app, "grep", "Count the matches of a regular expression, commonest first", "--pattern 'ERROR [A-Z]+' logs/ errors", jobs.Grep),
	)
	return run
}

func jobCommand[P any](app *App, name, short, example string, build func(marfil.Args, P) (marfil.Job, error)) *cobra.Command {
	cmd := &cobra.Command{
		Use:     name + " [flags] IN... OUT",
		Short:   short,
		Example: "  marfil run " + name + " " + example,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if status := marfil.Exec(driver.WithFS(cmd.Context(), app.FS), cmd.CommandPath(), withoutCommand(cmd.Flags(), app.arguments, "run", name), app.Stdout, app.Stderr, build); status != exit.OK {
				return exit.Reported(status)
			}
			return nil
		},
	}
	// Cobra has the flags for help and completion. The job reads them itself, as
	// a user's program does.
	cmd.Flags().SortFlags = false
	if _, err := jobflags.DefineWith(cmd.Flags(), new(jobflags.Flags), new(P)); err != nil {
		panic(err)
	}
	return cmd
}

// withoutCommand takes the command's words out of a command line, in which flags
// may also come before them.
func withoutCommand(flags *pflag.FlagSet, arguments []string, words ...string) (rest []string) {
	isValue := false
	for _, argument := range arguments {
		if len(words) > 0 && argument == words[0] && !isValue {
			words = words[1:]
			continue
		}
		flag := flags.Lookup(strings.TrimPrefix(argument, "--"))
		isValue = !isValue && (argument == "-D" || strings.HasPrefix(argument, "--") && flag != nil && flag.NoOptDefVal == "")
		rest = append(rest, argument)
	}
	return rest
}
