// Package exampletest runs an example program inside its test.
package exampletest

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil"
)

// Check runs a job with the given flags and inputs, and compares its files with want.
func Check[P any](t *testing.T, build func(marfil.Args, P) (marfil.Job, error), want string, arguments ...string) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	var messages strings.Builder
	if status := marfil.Exec(t.Context(), "example", append(arguments, "--no-fsync", out), &messages, &messages, build); status != 0 {
		t.Fatal(messages.String())
	}
	if got := Listing(t, out); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// Listing returns each visible file of a folder, as a line with its name and then its content.
func Listing(t *testing.T, dir string) string {
	t.Helper()
	var listing strings.Builder
	files := os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.ContainsAny(entry.Name()[:1], "_.") {
			return err
		}
		content, err := fs.ReadFile(files, name)
		listing.WriteString(name + ":\n" + string(content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return listing.String()
}
