package crashtest

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/testing/faultfs"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/storage"
)

// runGraph runs a job that keeps its stages, has a loop, replaces some partitions
// of one output and the whole of another.
func runGraph(ctx context.Context, fsys storage.FileSystem, p place) error {
	type counts = marfil.Dataset[string, int64]
	ones := marfil.MapEach(input.Text(p.in+"/words/plain.txt"), func(_ int64, line string) (string, int64) { return line[len(line)-1:], 1 })
	doubled := marfil.Loop(marfil.Fold(ones, marfil.Sum), 2, func(state *counts) *counts { return marfil.Fold(marfil.Union(state, state), marfil.Sum) }, nil)
	odd := func(digit string, _ int64) string { return fmt.Sprint(digit[0] % 2) }
	_, err := marfil.Run(ctx, marfil.All(
		marfil.Write(doubled, marfil.Partitioned(output.Text(p.root+"/out/digits"), "odd", odd)),
		marfil.Write(marfil.Top(doubled, 1, func(_, _ int64) int { return 0 }), output.Text(p.root+"/out/top")),
	), marfil.Options{FS: fsys, Workers: 2, TempDir: p.temp, ReplacePartitions: true, Resume: "graph"})
	return err
}

var oldGraph = map[string]string{
	"out/digits/_SUCCESS": "", "out/digits/odd=0/stale": "old", "out/digits/odd=1/part-r-00000": "old", "out/digits/odd=2/kept": "old",
	"out/top/_SUCCESS": "", "out/top/stale": "old",
}

// folder returns the visible files that lie directly in dir.
func folder(files map[string]string, dir string) map[string]string {
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(name, _ string) bool { return path.Dir(name) != dir })
	return files
}

// checkGraph holds a run that has ended in any way to its promises, and then has another finish the work.
func checkGraph(t *testing.T, p place, want map[string]string, succeeded bool, story string) {
	got, _ := p.state(t)
	olds, news := 0, 0
	for _, dir := range []string{"out/digits/odd=0", "out/digits/odd=1", "out/top"} {
		switch files := folder(got, dir); {
		case maps.Equal(files, folder(want, dir)):
			news++
		case succeeded || len(files) > 0 && !maps.Equal(files, folder(oldGraph, dir)):
			t.Fatalf("%s, and left %.20q", story, got)
		case dir != "out/top" && len(files) > 0:
			olds++
		}
		if _, marked := got["out/digits/_SUCCESS"]; dir == "out/digits/odd=1" && marked && olds != 2 && news != 2 {
			t.Fatalf("%s, and left a mixture marked as finished: %.20q", story, got)
		}
	}
	if got["out/digits/odd=2/kept"] != "old" {
		t.Fatalf("%s, and lost a partition that it did not write", story)
	}
	err := runGraph(t.Context(), nil, p)
	if got, litter := p.state(t); err != nil || !maps.Equal(got, want) || litter != nil {
		t.Fatalf("%s; running it again gave %v, the output %.20q and litter %q", story, err, got, litter)
	}
}

func learnGraph(t *testing.T, p place) map[string]string {
	p.reset(t, oldGraph)
	st.Must(t, runGraph(t.Context(), nil, p))
	want, _ := p.state(t)
	if len(want) != 6 || !strings.HasPrefix(want["out/digits/odd=1/part-r-00000"], "1\t") {
		t.Fatalf("without a fault, the output is %.20q", want)
	}
	return want
}

func TestGraphFaultSweep(t *testing.T) {
	in := makeInputs(t, 1)
	for i, mode := range modes {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			p, stride := newPlace(t, in), strideOf(41, 11)
			want := learnGraph(t, p)
			for at, reached := i%stride, true; reached; at += stride {
				p.reset(t, oldGraph)
				ctx, cancel := context.WithCancel(t.Context())
				fsys, err := faultfs.New(p.root, faultfs.Fault{At: at, Mode: mode, Cancel: cancel})
				st.Must(t, err)
				err = runGraph(ctx, fsys, p)
				cancel()
				st.Must(t, fsys.Close())
				story := fmt.Sprintf("%s fault at operation %d (%s) gave %v", mode, at, fsys.Struck(), err)
				if err != nil && !blames(err.Error(), mode) {
					t.Fatalf("%s, which hides the cause", story)
				}
				if reached = fsys.Struck() != "" || fsys.Reached(); mode == faultfs.Persistent {
					st.Must(t, fsys.PowerLoss(rand.New(rand.NewPCG(uint64(at), 3))))
				}
				checkGraph(t, p, want, err == nil, story)
			}
		})
	}
}

func TestKilledGraph(t *testing.T) {
	p := newPlace(t, makeInputs(t, 1))
	want, began := learnGraph(t, p), time.Now()
	st.Must(t, start(t, "graph", p.in, p.root, p.temp).Wait())
	runTime := time.Since(began)
	for range rounds() {
		p.reset(t, oldGraph)
		delay := rand.N(runTime)
		killed := start(t, "graph", p.in, p.root, p.temp).killAfter(delay)
		checkGraph(t, p, want, !killed, fmt.Sprint("a kill after ", delay))
	}
}
