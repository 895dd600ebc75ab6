package cli_test

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/cli"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
)

func TestUnpackRefusesBadNames(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"../escaped", "a/../../escaped", filepath.Join(root, "escaped"), "", ".", "good", "./good", "good/below", "nul\x00"} {
		in := filepath.Join(t.TempDir(), "in.seq")
		w, err := seqfile.Create[string, string](t.Context(), in, seqfile.WriterOptions{})
		st.Must(t, err)
		st.Must(t, w.Write("good", "1"))
		st.Must(t, w.Write(name, "2"))
		st.Must(t, w.Close())

		var stderr strings.Builder
		app := cli.App{FS: storage.Default(), Stdout: io.Discard, Stderr: &stderr}
		status := app.Run(t.Context(), []string{"unpack", "--no-fsync", in, filepath.Join(root, "out")})
		if status != 1 || !strings.Contains(stderr.String(), "in.seq: record ") {
			t.Errorf("%q: status %d, %s", name, status, &stderr)
		}
		st.WantTree(t, root, nil)
	}
}
