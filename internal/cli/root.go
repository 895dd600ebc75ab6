// Package cli is the marfil command line. Each command has a file of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/storage"
)

// App is the world that the commands run in, so that tests can replace it.
type App struct {
	FS     storage.FileSystem
	Stdin  io.Reader
	Stdout io.Writer
	Stderr io.Writer
	// Version is what --version prints.
	Version string

	arguments []string
}

// commands is filled by each command's file.
var commands []func(*App) *cobra.Command

// Run runs one command line and returns its exit status.
func (a *App) Run(ctx context.Context, args []string) int {
	a.arguments = args
	root := a.rootCommand()
	root.SetArgs(args)
	parsed := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		parsed = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !parsed {
		err = exit.Usagef("%w", err)
	}
	if err == nil || errors.As(err, new(exit.Reported)) {
		return exit.Status(err)
	}
	fmt.Fprintf(a.Stderr, "%s: %v\n", cmd.CommandPath(), err)
	if exit.Status(err) == exit.Usage {
		fmt.Fprintf(a.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	return exit.Status(err)
}

func (a *App) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "marfil",
		Short:         "Hadoop's data formats and MapReduce, with no JVM",
		Example:       "  marfil cat part-r-00000\n  marfil run wordcount books/ counts",
		Version:       a.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	return root
}

// warnf prints a line on stderr that does not change the exit status.
func (a *App) warnf(format string, args ...any) {
	fmt.Fprintf(a.Stderr, "marfil: warning: "+format+"\n", args...)
}
