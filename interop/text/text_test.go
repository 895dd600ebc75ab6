// Package text_test exchanges compressed text with real Hadoop.
package text_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/testing/hadooptest"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/writable"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// copyLines runs a job that copies a file's lines, and returns its one part.
func copyLines(t *testing.T, path string, options ...output.Option) string {
	out := filepath.Join(t.TempDir(), "out")
	lines := marfil.Map(input.Text(path), func(_ int64, line string, out *marfil.Emitter[writable.Null, string]) error {
		out.Emit(writable.Null{}, line)
		return nil
	})
	job := marfil.Write(marfil.Sort(lines), output.With(output.Text(out), options...))
	_, err := marfil.Run(t.Context(), job, marfil.Options{SplitSize: 20_000, NoFsync: true})
	check(t, err)
	parts, _ := filepath.Glob(filepath.Join(out, "part-*"))
	return parts[0]
}

func TestCompressedTextGoesBothWays(t *testing.T) {
	hadoop, dir := hadooptest.New(t, "testdata/TextFiles.java"), t.TempDir()
	var text []byte // several of our pieces, and of bzip2's blocks
	for i := range 100_000 {
		text = fmt.Appendf(text, "line %d of 🐘\n", i*i)
	}
	text = append(text, bytes.Repeat([]byte("the same again\n"), 70_000)...)
	plain := filepath.Join(dir, "plain")
	check(t, os.WriteFile(plain, text, 0o600))

	extensions := []string{".deflate", ".gz", ".bz2", ".snappy", ".lz4", ".zst"}
	for _, extension := range extensions {
		codec, _ := compress.ByExtension(extension)
		check(t, os.Rename(copyLines(t, plain, output.Codec(codec.Name())), filepath.Join(dir, "go"+extension)))
	}
	hadoop.Run(t, append([]string{"TextFiles", dir}, extensions...)...)
	for _, extension := range extensions {
		for reader, path := range map[string]string{
			"Hadoop": filepath.Join(dir, "go"+extension+".txt"),
			"marfil": copyLines(t, filepath.Join(dir, "java"+extension)),
		} {
			if got, err := os.ReadFile(path); !bytes.Equal(got, text) {
				t.Errorf("%s read %d of %d bytes from the other's %s file, %v", reader, len(got), len(text), extension, err)
			}
		}
	}
}
