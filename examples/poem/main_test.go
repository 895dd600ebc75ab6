package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
)

func content(t *testing.T, elem ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(elem...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTour(t *testing.T) {
	dir := t.TempDir()
	var stdout bytes.Buffer
	if err := tour(t.Context(), "sample.txt", dir, &stdout); err != nil {
		t.Fatal(err)
	}
	if want := content(t, "testdata", "stdout.txt"); stdout.String() != want {
		t.Errorf("printed\n%s\nwant\n%s", &stdout, want)
	}
	if content(t, dir, "poem.seq") != content(t, "poem.seq") {
		t.Error("the file differs from poem.seq, which the manual walks through")
	}
	for name, want := range map[string]string{
		"typed":  "1\tIt was six men of Indostan\n2\t",
		"text":   "1\tIt was six men of Indostan\n2\t",
		"binary": "00 00 00 01\t1a 49 74 20 77",
	} {
		if got := content(t, dir, name, "part-m-00000"); !strings.HasPrefix(got, want) || strings.Count(got, "\n") != 12 {
			t.Errorf("the %s job wrote %q", name, got)
		}
	}
}

func TestIdentityJobsMatchHadoop(t *testing.T) {
	for name, format := range map[string]func(string) task.Output{"identity-map-text": output.Text, "identity-map-seq": output.Seq} {
		dir := filepath.Join(t.TempDir(), "out")
		records := input.Seq[int32, string](testenv.Vectors(t, "jobs", name, "input"))
		if _, err := marfil.Run(t.Context(), marfil.Write(records, format(dir)), marfil.Options{}); err != nil {
			t.Fatal(err)
		}
		got, want := content(t, dir, "part-m-00000"), content(t, testenv.Vectors(t, "jobs", name, "expected", "part-m-00000"))
		if withoutMarker(got) != withoutMarker(want) {
			t.Errorf("%s differs from Hadoop's", name)
		}
	}
}

func withoutMarker(file string) string {
	h, err := seqfile.ReadHeader(strings.NewReader(file), seqfile.ReaderOptions{})
	if err != nil {
		return file
	}
	return strings.ReplaceAll(file, string(h.Marker), "")
}
