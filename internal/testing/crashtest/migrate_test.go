package crashtest

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/marfil/marfil/internal/cli"
	"github.com/marfil/marfil/internal/testing/faultfs"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
)

// migration is a source that has changed since it was first moved. Unlike other
// outputs, a copy may be left half done, so what counts is that a rerun finishes it.
type migration struct {
	place
	// before is the copy of the earlier source, or nil.
	before map[string]string
	want   []string
}

// newMigration has a file that changes and one that vanishes, which share an output, and a late one.
func newMigration(t *testing.T, records int, again bool) *migration {
	m := &migration{place: newPlace(t, t.TempDir())}
	put := func(name, prefix string) {
		path := filepath.Join(m.in, name)
		st.Must(t, os.RemoveAll(path))
		w, err := seqfile.Create[string, string](t.Context(), path, seqfile.WriterOptions{})
		fill(t, w, err, records, func(i int) string { return fmt.Sprint(prefix, i) })
		m.want = slices.DeleteFunc(m.want, func(key string) bool { return key[0] == prefix[0] })
		for i := range records {
			m.want = append(m.want, fmt.Sprint(prefix, i))
		}
	}
	put("t/day=1/a", "a")
	put("t/day=1/b", "b")
	if again {
		m.finish(t, "the first run")
		m.before = st.Tree(t, m.root)
		put("t/day=1/a", "another")
		st.Must(t, os.Remove(filepath.Join(m.in, "t/day=1/b")))
	}
	put("t/day=2/c", "c")
	return m
}

func (m *migration) command(flags ...string) []string {
	return m.args(scenario{command: "migrate --quiet --skip-bad 5 --workers 2 --temp-dir $TMP $IN $OUT"}, flags...)
}

func marfilOn(ctx context.Context, fsys storage.FileSystem, stdout io.Writer, args ...string) (int, string) {
	var stderr strings.Builder
	app := cli.App{FS: fsys, Stdout: stdout, Stderr: &stderr}
	return app.Run(ctx, args), stderr.String()
}

// holdsEachRowOnce reads the copy without its manifest.
func (m *migration) holdsEachRowOnce(t *testing.T, story string) {
	var printed strings.Builder
	status, message := marfilOn(t.Context(), storage.Default(), &printed, "cat", "--columns", "key", filepath.Join(m.root, "out", "t"))
	got := slices.Sorted(strings.FieldsSeq(printed.String()))
	if want := slices.Sorted(slices.Values(m.want)); status != 0 || !slices.Equal(got, want) {
		t.Fatalf("%s; the copy has %d rows, %.200s, want %d: %s", story, len(got), fmt.Sprint(got), len(want), message)
	}
}

// finish runs the migration again, which must leave a whole copy and nothing else.
func (m *migration) finish(t *testing.T, story string) {
	for _, flag := range []string{"--no-fsync", "--check"} {
		if status, message := marfilOn(t.Context(), storage.Default(), io.Discard, m.command(flag)...); status != 0 {
			t.Fatalf("%s; then migrate %s gave status %d, %q", story, flag, status, message)
		}
	}
	m.holdsEachRowOnce(t, story)
	output, litter := m.state(t)
	const reports = 8
	maps.DeleteFunc(output, func(name, _ string) bool { return strings.HasSuffix(name, ".parquet") })
	if len(output) != reports || litter != nil {
		t.Fatalf("%s; the next run left %q and %q", story, slices.Sorted(maps.Keys(output)), litter)
	}
}

func TestMigrationFaultSweep(t *testing.T) {
	counts := newTally(t)
	for _, again := range []bool{false, true} {
		for i, mode := range modes {
			t.Run(fmt.Sprint(mode, "/again=", again), func(t *testing.T) {
				t.Parallel()
				m, stride := newMigration(t, 3, again), strideOf(61, 13)
				for at := 5 * i % stride; m.try(t, faultfs.Fault{At: at, Mode: mode}, counts); at += stride {
				}
			})
		}
	}
}

// try runs the migration with one fault. It reports whether it got that far.
func (m *migration) try(t *testing.T, fault faultfs.Fault, counts *tally) bool {
	m.reset(t, m.before)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	fault.Cancel = cancel
	fsys, err := faultfs.New(m.root, fault)
	st.Must(t, err)
	status, message := marfilOn(ctx, fsys, io.Discard, m.command()...)
	story := fmt.Sprintf("%s fault at operation %d (%s) gave status %d, %q", fault.Mode, fault.At, fsys.Struck(), status, message)
	if err := fsys.Close(); err != nil || status != 0 && (status != 1 || !blames(message, fault.Mode)) {
		t.Fatalf("%s, which hides the cause or leaves a file open: %v", story, err)
	}
	counts.faults.Add(1)
	if fault.Mode == faultfs.Persistent || !fsys.Reached() {
		st.Must(t, fsys.PowerLoss([]*rand.Rand{nil, rand.New(rand.NewPCG(uint64(fault.At), 1))}[fault.At%2]))
		counts.powerLosses.Add(1)
		story += ", and the power failed"
	}
	if status == 0 {
		m.holdsEachRowOnce(t, story)
	}
	m.finish(t, story)
	return fsys.Reached()
}

func TestKilledMigration(t *testing.T) {
	m := newMigration(t, 2000, true)
	began := time.Now()
	st.Must(t, start(t, "marfil", m.command()...).Wait())
	runTime := time.Since(began)
	for range rounds() {
		m.reset(t, m.before)
		delays := []time.Duration{rand.N(runTime), rand.N(runTime)}
		for _, delay := range delays {
			start(t, "marfil", m.command()...).killAfter(delay)
		}
		m.finish(t, fmt.Sprint("kills after ", delays))
	}
}

func TestRacingMigrations(t *testing.T) {
	m := newMigration(t, 2000, true)
	for range max(rounds()/4, 1) {
		m.reset(t, m.before)
		racers, winners := []*process{start(t, "marfil", m.command()...), start(t, "marfil", m.command()...), start(t, "marfil", m.command()...)}, 0
		for _, racer := range racers {
			if racer.Wait() == nil {
				winners++
			} else if !strings.Contains(racer.stderr.String(), "another run is at work") {
				t.Errorf("a loser says %s", &racer.stderr)
			}
		}
		m.holdsEachRowOnce(t, fmt.Sprint(winners, " racers have succeeded"))
	}
}
