package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/fs/commit"
)

// registerCommitFlags adds the flags of a command whose output is called name.
func registerCommitFlags(cmd *cobra.Command, options *commit.Options, name string) {
	cmd.Flags().Var(&options.IfExists, "if-exists", "what to do if "+name+" exists")
	cmd.Flags().BoolVar(&options.NoSync, "no-fsync", false, "do not wait for "+name+" to reach the disk")
}

// unlessFinished turns the outcome of --if-exists skip into success.
func (a *App) unlessFinished(err error, out string) error {
	if errors.Is(err, commit.ErrFinished) {
		fmt.Fprintf(a.Stderr, "%s is already there\n", out)
		return nil
	}
	return err
}
