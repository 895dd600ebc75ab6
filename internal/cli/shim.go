package cli

import (
	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/exec/yarn"
	"github.com/marfil/marfil/internal/fs/commit"
)

func init() { commands = append(commands, newShimCommand) }

func newShimCommand(app *App) *cobra.Command {
	var options commit.Options
	cmd := &cobra.Command{
		Use:   "shim FILE",
		Short: "Build the jar that --cluster yarn needs, for a machine with no Java compiler",
		Long: "With --cluster yarn, a job compiles a small Java shim with the hadoop command. Where Hadoop's Java\n" +
			"has no compiler, build the jar on another machine and pass it with -D marfil.yarn.shim=FILE.",
		Example: "  marfil shim marfil-shim.jar",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			file, err := commit.BeginFile(ctx, app.FS, args[0], options)
			if err != nil {
				return app.unlessFinished(err, args[0])
			}
			defer func() { _ = file.Abort(ctx) }()
			jar, err := yarn.BuildShim(ctx)
			if err != nil {
				return err
			}
			if _, err := file.Write(jar); err != nil {
				return err
			}
			return file.Commit(ctx)
		},
	}
	registerCommitFlags(cmd, &options, "FILE")
	return cmd
}
