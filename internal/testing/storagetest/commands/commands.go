// Package commands runs marfil's commands and jobs against a remote store.
package commands

import (
	"strings"
	"sync"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/output"
)

// Run chains the commands under root, so that each reads what another wrote there.
func Run(t *testing.T, root string) {
	st.Write(t, root+"/in/big.txt", strings.Repeat("to be or not to be\n", 150_000))
	st.Write(t, root+"/in/small.txt", "or\n")
	const counts = "be\t300000\nnot\t150000\nor\t150001\nto\t300000\n"
	for _, step := range []struct{ command, want string }{
		{"pack @/in @/in.seq", ""},
		{"verify @/in.seq", ""},
		{"unpack @/in.seq @/copy", ""},
		{"run wordcount --split-size 1MiB --output-format seq @/copy/*.txt @/counts", ""},
		{"cat @/counts", counts},
		{"run sort --output-format mapfile @/counts @/sorted", ""},
		{"get @/sorted/part-r-00000 or", "150001\n"},
		{"convert --codec zstd @/counts @/counts.seq", ""},
		{"convert @/counts.seq @/counts.parquet", ""},
		{"convert --if-exists replace @/counts.parquet @/counts.seq", ""},
		{"recover @/counts.seq @/saved.seq", ""},
		{"diff @/counts @/saved.seq", ""},
		{"info @/saved.seq", ""},
		{"splits @/in", ""},
		{"run wordcount --if-exists replace @/in @/counts", ""},
	} {
		stdout, stderr, status := testenv.RunMarfil(t, strings.Fields(strings.ReplaceAll(step.command, "@", root))...)
		if status != 0 || step.want != "" && stdout != step.want {
			t.Fatalf("marfil %s: status %d\n%s%s", step.command, status, stdout, stderr)
		}
	}
	st.WantTree(t, root+"/counts", map[string]string{"part-r-00000": counts, "_SUCCESS": ""})
}

// CopyJob copies lines from in to out, and calls midway when the first arrives.
func CopyJob(t *testing.T, in, out string, midway func()) error {
	midway = sync.OnceFunc(midway)
	lines := marfil.Map(input.Text(in), func(offset int64, line string, emitter *marfil.Emitter[int64, string]) error {
		midway()
		emitter.Emit(offset, line)
		return nil
	})
	_, err := marfil.Run(t.Context(), marfil.Write(lines, output.Text(out)), marfil.Options{})
	return err
}
