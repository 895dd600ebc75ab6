// Command marfil reads, writes and checks Hadoop's files, and runs MapReduce
// jobs over them, with no JVM.
package main

import (
	"os"
	"runtime/debug"

	"github.com/marfil/marfil/internal/base/interrupt"
	"github.com/marfil/marfil/internal/cli"
	"github.com/marfil/marfil/storage"
)

// version is set by the linker in a release build.
var version string

func main() {
	ctx := interrupt.Context()
	app := cli.App{
		FS:      storage.Default(),
		Stdin:   &stdin{ctx: ctx},
		Stdout:  newStdout(ctx),
		Stderr:  os.Stderr,
		Version: buildVersion(),
	}
	os.Exit(app.Run(ctx, os.Args[1:]))
}

// buildVersion falls back on what the go command learnt from the checkout.
func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
