package crashtest

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/marfil/marfil/internal/testing/faultfs"
	st "github.com/marfil/marfil/internal/testing/storagetest"
)

var modes = []faultfs.Mode{faultfs.Once, faultfs.Persistent, faultfs.Short, faultfs.LostReply, faultfs.FullDisk, faultfs.Cancel}

// tally counts what a test has survived.
type tally struct{ faults, powerLosses atomic.Int64 }

func newTally(t *testing.T) *tally {
	counts := new(tally)
	t.Cleanup(func() { t.Logf("%d faults, %d power losses", counts.faults.Load(), counts.powerLosses.Load()) })
	return counts
}

// sweep is one scenario with one starting state.
type sweep struct {
	scenario
	place
	*tally
	flags        []string
	before, want map[string]string
}

func TestFaultSweep(t *testing.T) {
	in, counts := makeInputs(t, 1), newTally(t)
	for _, s := range scenarios {
		for _, policy := range []string{"fail", "replace"} {
			t.Run(s.name+"/"+policy, func(t *testing.T) {
				t.Parallel()
				w := &sweep{scenario: s, place: newPlace(t, in), tally: counts, flags: []string{"--if-exists", policy}}
				if policy == "replace" {
					w.before = s.old
				}
				w.learn(t)
				for i, mode := range modes {
					stride := strideOf(17, 3)
					for at := 2 * i % stride; w.try(t, faultfs.Fault{At: at, Mode: mode}); at += stride {
					}
				}
			})
		}
	}
}

// outcome is how a command ended.
type outcome struct {
	fsys    *faultfs.FS
	status  int
	message string
}

func (w *sweep) run(t *testing.T, fault faultfs.Fault, flags ...string) outcome {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	fault.Cancel = cancel
	fsys, err := faultfs.New(w.root, fault)
	st.Must(t, err)
	status, message := w.runOn(ctx, fsys, w.scenario, flags)
	if err := fsys.Close(); err != nil {
		t.Fatalf("%v at %s: %v", fault.Mode, fsys.Struck(), err)
	}
	return outcome{fsys, status, message}
}

var noFault = faultfs.Fault{At: math.MaxInt}

// learn finds the right output, and shows that success means it is on the disk.
func (w *sweep) learn(t *testing.T) {
	w.reset(t, w.before)
	o := w.run(t, noFault, w.flags...)
	if w.want, _ = w.state(t); o.status != 0 || len(w.want) == 0 {
		t.Fatalf("without a fault, the status is %d: %s", o.status, o.message)
	}
	if w.job != nil && !o.fsys.Wrote(w.temp) {
		t.Fatal("the job does not spill")
	}
	st.Must(t, o.fsys.PowerLoss(nil))
	if got, _ := w.state(t); !maps.Equal(got, w.want) {
		t.Fatalf("a power loss after success leaves %.20q", got)
	}
}

// try runs the command with one fault. It reports whether the command got that far.
func (w *sweep) try(t *testing.T, fault faultfs.Fault) bool {
	w.reset(t, w.before)
	o := w.run(t, fault, w.flags...)
	if o.fsys.Struck() == "" {
		return o.fsys.Reached()
	}
	w.faults.Add(1)
	story := fmt.Sprintf("%s fault at operation %d (%s) gave status %d, %q", fault.Mode, fault.At, o.fsys.Struck(), o.status, o.message)
	if o.status != 0 && (o.status != 1 || !blames(o.message, fault.Mode)) {
		t.Fatalf("%s, which hides the cause", story)
	}
	if fault.Mode != faultfs.Persistent {
		w.checkOrderlyEnd(t, o, story)
		return true
	}
	// From the files' point of view the process has died. Then the power may fail too.
	w.checkCrash(t, o, story)
	for i, random := range []*rand.Rand{nil, rand.New(rand.NewPCG(uint64(fault.At), 1)), rand.New(rand.NewPCG(uint64(fault.At), 2))} {
		st.Must(t, o.fsys.PowerLoss(random))
		w.powerLosses.Add(1)
		w.checkCrash(t, o, fmt.Sprintf("%s, and power loss %d", story, i))
	}
	return true
}

func blames(message string, mode faultfs.Mode) bool {
	switch mode {
	case faultfs.Cancel:
		return strings.Contains(message, "cancel") || strings.Contains(message, "interrupt")
	case faultfs.FullDisk:
		return strings.Contains(message, "space")
	}
	return strings.Contains(message, faultfs.ErrInjected.Error())
}

// checkOrderlyEnd is for a run that was able to clean up after itself.
func (w *sweep) checkOrderlyEnd(t *testing.T, o outcome, story string) {
	want := w.before
	if o.status == 0 {
		want = w.want
	}
	got, litter := w.state(t)
	if !maps.Equal(got, want) {
		t.Fatalf("%s, and left the output %.20q", story, got)
	}
	// Only a fault in the clean-up itself excuses litter.
	if op, _, _ := strings.Cut(o.fsys.Struck(), " "); litter != nil && op != "unlock" && op != "prune" && o.status != 0 {
		t.Fatalf("%s, and left %q", story, litter)
	}
	if litter != nil {
		w.checkCrash(t, o, story)
	}
}

// checkCrash is for a run that stopped dead.
func (w *sweep) checkCrash(t *testing.T, o outcome, story string) {
	got, litter := w.state(t)
	if len(got) == 0 && w.before != nil {
		// It may have stopped between its two renames. Any later run puts the old
		// output back, even one that then refuses to touch it.
		w.run(t, noFault)
		got, litter = w.state(t)
	}
	finished := maps.Equal(got, w.want)
	if !finished && (o.status == 0 || !maps.Equal(got, w.before)) {
		t.Fatalf("%s, and left the output %.20q", story, got)
	}
	if litter == nil {
		return // as if it had never run, or had run to the end
	}
	again := w.run(t, noFault, w.flags...)
	refused := finished && w.before == nil && strings.Contains(again.message, "already exists")
	if got, litter = w.state(t); again.status != 0 && !refused || !maps.Equal(got, w.want) || litter != nil {
		t.Fatalf("%s; running it again gave status %d, %q, the output %.20q and litter %q", story, again.status, again.message, got, litter)
	}
}
