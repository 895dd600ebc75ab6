package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/cli"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/storage"
)

func TestMirrorRedoesWhatIsWrong(t *testing.T) {
	for _, to := range []string{"parquet", "jsonl"} {
		in, out := t.TempDir(), t.TempDir()
		mirror := func(want string) {
			t.Helper()
			var stderr strings.Builder
			app := cli.App{FS: storage.Default(), Stderr: &stderr}
			if app.Run(t.Context(), []string{"convert", "--per-file", "--keep-going", "--no-fsync", "--output-format", to, in, out}); !strings.Contains(stderr.String(), want) {
				t.Fatalf("%s: want %q, got\n%s", to, want, &stderr)
			}
		}
		st.Write(t, in+"/a.csv", "id,name\n1,a\n")
		st.Write(t, in+"/b.csv", "id,name\n2,b\n")
		mirror("2 converted")
		st.Must(t, os.WriteFile(in+"/a.csv", []byte("id,name\n1,changed\n"), 0o600))
		mirror("1 converted, 1 skipped")
		st.Must(t, os.Truncate(filepath.Join(out, "b."+to), 10))
		mirror("1 converted, 1 skipped")

		// Earlier versions kept no ledger.
		st.Must(t, os.Remove(out+"/_mirrored.json"))
		st.Must(t, os.Truncate(filepath.Join(out, "b."+to), 10))
		mirror("damaged or out of date")
		mirror("0 converted, 1 skipped as finished, 1 failed")
	}
}
