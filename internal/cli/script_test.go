package cli_test

import (
	"context"
	"errors"
	"flag"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	_ "modernc.org/sqlite"

	"github.com/marfil/marfil/internal/cli"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/storage"
)

var updateScripts = flag.Bool("update-scripts", false, "rewrite the files that a script's cmp expects")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"marfil": func() {
		app := cli.App{FS: storage.Default(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Version: "test"}
		os.Exit(app.Run(context.Background(), os.Args[1:]))
	}})
}

// TestScript runs testdata/script/*.txtar. A script has the marfil command,
// $VECTORS, $REPO, and `status N COMMAND...`, which demands an exit status.
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: *updateScripts,
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"status": demandStatus},
		Setup: func(env *testscript.Env) error {
			env.Setenv("VECTORS", testenv.Vectors(t))
			env.Setenv("REPO", testenv.Root(t))
			env.Setenv("LONGEST", strings.Repeat("n", 255))
			return nil
		},
	})
}

func demandStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N COMMAND...")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	var exited *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exited) {
		got = exited.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}
