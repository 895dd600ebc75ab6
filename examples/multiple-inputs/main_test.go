package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/testing/testenv"
)

func run(t *testing.T, args ...string) (out string) {
	t.Helper()
	out = filepath.Join(t.TempDir(), "out")
	var stderr strings.Builder
	if status := marfil.Exec(t.Context(), "multiple-inputs", append(args, out), io.Discard, &stderr, build); status != 0 {
		t.Fatalf("exit status %d: %s", status, &stderr)
	}
	return out
}

func part(t *testing.T, dir, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSample(t *testing.T) {
	if got, want := part(t, run(t, "sample.txt", "sample.seq"), "part-r-00000"), "apple\t16\nfig\t5\npear\t3\nplum\t4\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMatchesHadoop(t *testing.T) {
	job := testenv.Vectors(t, "jobs", "multiple-inputs")
	out := run(t, "--reducers", "2", filepath.Join(job, "input", "amounts.txt"), filepath.Join(job, "input", "amounts.seq"))
	for _, name := range []string{"part-r-00000", "part-r-00001"} {
		if got, want := part(t, out, name), part(t, filepath.Join(job, "expected"), name); got != want {
			t.Errorf("%s is %q, Hadoop's %q", name, got, want)
		}
	}
}
