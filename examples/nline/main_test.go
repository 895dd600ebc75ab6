package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/testing/testenv"
)

func parts(t *testing.T, dir string) (texts []string) {
	names, _ := filepath.Glob(filepath.Join(dir, "part-m-*"))
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	return texts
}

func run(t *testing.T, arguments ...string) []string {
	out := filepath.Join(t.TempDir(), "out")
	var messages strings.Builder
	if status := marfil.Exec(t.Context(), "nline", append(arguments, out), &messages, &messages, build); status != 0 {
		t.Fatal(messages.String())
	}
	return parts(t, out)
}

func TestSample(t *testing.T) {
	// Parts are numbered by falling size of their split.
	want := []string{"bread + butter\n", "salt + pepper\n", "fish + chips\n", "tea\n"}
	if got := run(t, "sample.txt"); !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
	want = []string{"bread + butter + salt + pepper\n", "fish + chips + tea\n"}
	if got := run(t, "-D", "mapreduce.input.lineinputformat.linespermap=4", "sample.txt"); !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

func TestGivesHadoopsParts(t *testing.T) {
	job := testenv.Vectors(t, "jobs", "nline-join")
	got, want := run(t, filepath.Join(job, "input")), parts(t, filepath.Join(job, "expected"))
	if len(want) != 4 || !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
