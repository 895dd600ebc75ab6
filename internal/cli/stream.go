package cli

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/marfil/marfil/internal/conf/jobflags"
	"github.com/marfil/marfil/internal/exec/streaming"
)

func init() { commands = append(commands, newStreamCommand) }

func newStreamCommand(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stream -input PATH... -output DIR [options]",
		Short: "Run a Hadoop Streaming job, with no Hadoop",
		Long: `Run a Hadoop Streaming job, with no Hadoop. It takes Streaming's options:

  -input PATH...         files, folders, globs or URIs
  -output DIR            the folder for the parts
  -mapper COMMAND        reads a split's lines, and prints KEY TAB VALUE lines
  -combiner COMMAND      shrinks sorted batches of a mapper's output
  -reducer COMMAND       reads a partition's sorted lines; or aggregate, or NONE
  -numReduceTasks N      the number of parts; 0 skips the reduce
  -files A,B  -file A    put files in each task's folder; PATH#NAME renames one
  -cmdenv NAME=VALUE     set an environment variable for the commands
  -inputformat CLASS     TextInputFormat, KeyValueTextInputFormat, NLineInputFormat,
                         SequenceFileInputFormat or SequenceFileAsTextInputFormat
  -outputformat CLASS    TextOutputFormat, SequenceFileOutputFormat or MapFileOutputFormat
  -partitioner CLASS     HashPartitioner or KeyFieldBasedPartitioner`,
		Example: `  marfil stream -input logs/ -output hits -mapper 'cut -f1' -reducer 'uniq -c'
  marfil stream -files map.py,reduce.py -input books/ -output counts -mapper map.py -reducer reduce.py`,
		// Long options with one dash are beyond cobra.
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			err := streaming.Exec(cmd.Context(), cmd.CommandPath(), args, a.Stderr)
			if errors.Is(err, pflag.ErrHelp) {
				return cmd.Help()
			}
			return err
		},
	}
	cmd.Flags().SortFlags = false
	jobflags.Define(cmd.Flags(), new(jobflags.Flags))
	return cmd
}
