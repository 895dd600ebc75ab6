package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// The reasons why the loop over records must look up from its work.
const (
	failed   = 1 << iota // the task is over
	rejected             // the current record is bad
	halted               // no more records are wanted
)

// Task is one worker's view of the split or slice that it is working on. A
// function with state may take its records on another goroutine than it emits on.
type Task struct {
	run    *stageRun
	worker int

	// Split is the input of a map task.
	Split task.Split
	// Number is the map task's number, or the partition.
	Number int
	// Reducing tells a reduce task from a map task.
	Reducing bool
	// Sorted is the input of a reduce task.
	Sorted *shuffle.Reader
	// Arena holds the strings that the task decodes.
	Arena writable.Arena

	state     atomic.Uint32
	mu        sync.Mutex
	err       error
	rejection error
	culprit   Step // that rejected the record, if known
	// locate wraps an error with the record that is being worked on.
	locate func(error) error

	feed         *feed
	movingTo     *feed // the next, if it is chosen already
	batch        any   // the input's buffer, kept from split to split
	writer       *shuffle.Writer
	sampling     bool
	inputRecords int64
	inputBytes   int64
	out          share
	heavy        *heavyKeys
	spills       []*spillFile // that a failure must not leave behind
	overflow     *overflow
	leftOverflow bool
	// probe stands in for Sorted in a hash join.
	probe func(pair pairSink, guard func(func() error) error) error
	// following, if set, blames an error on the record that a reduce has just emitted.
	following func(error) error

	// holding is set while a record's effects wait to see if it is skipped.
	holding bool
	held    []func()
	settle  func(keep bool)

	counts map[string]*int64
	named  map[*Named]any // func(K, V)
	// mayWriteNamed is false in a combiner, which belongs to no one split.
	mayWriteNamed bool

	_ [128]byte // keeps the workers' tasks out of each other's cache lines
}

// Context ends when the job is cancelled or fails.
func (t *Task) Context() context.Context { return t.run.ctx }

// Stopped reports whether more work on the current record would be in vain.
func (t *Task) Stopped() bool { return t.state.Load()&(failed|rejected) != 0 }

// Fail ends the task with an error that skipping a record would not cure.
func (t *Task) Fail(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.err == nil {
		t.err = err
	}
	t.state.Or(failed)
}

// Reject marks the current record as bad.
func (t *Task) Reject(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.rejection == nil {
		t.rejection = err
	}
	t.state.Or(rejected)
}

// RejectIn is Reject for an error that a step has returned.
func (t *Task) RejectIn(step Step, err error) {
	t.mu.Lock()
	if t.rejection == nil {
		t.culprit = step
	}
	t.mu.Unlock()
	t.Reject(err)
}

// takeCulprit returns the step that is to blame. Failing that, it is the only one
// that the record has been through.
func (t *Task) takeCulprit() Step {
	t.mu.Lock()
	defer t.mu.Unlock()
	step := t.culprit
	if t.culprit = (Step{}); step.Name == "" && t.feed != nil && !t.Reducing {
		if steps := t.run.Inputs[t.feed.Input].Steps; len(steps) == 1 {
			return steps[0]
		}
	}
	return step
}

// Halt says that the rest of the task's records are not wanted.
func (t *Task) Halt() { t.state.Or(halted) }

// Blame adds the place of the current record, if there is one, to err.
func (t *Task) Blame(err error) error {
	if err == nil || t.locate == nil || errors.As(err, new(*task.BadRecord)) {
		return err
	}
	return t.locate(err)
}

func (t *Task) failure() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.err
}

func (t *Task) takeRejection() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	err := t.rejection
	t.rejection = nil
	t.state.And(^uint32(rejected))
	return err
}

// guard runs user code, and returns the first thing that went wrong in it.
func (t *Task) guard(work func() error) error {
	t.state.And(^uint32(halted))
	t.locate = nil
	err := parallel.Guard(work)
	if failure := t.failure(); failure != nil {
		return failure
	}
	if rejection := t.takeRejection(); rejection != nil {
		err = rejection
	}
	if t.following != nil {
		return err
	}
	return t.Blame(err)
}

// Count adds to a counter, unless the current record is skipped.
func (t *Task) Count(name string, n int64) {
	total := t.counter(name)
	if t.holding {
		t.held = append(t.held, func() { *total += n })
	} else {
		*total += n
	}
}

func (t *Task) counter(name string) *int64 {
	total := t.counts[name]
	if total == nil {
		total = new(int64)
		t.counts[name] = total
	}
	return total
}

// Conf returns the job's properties.
func (t *Task) Conf() *task.Conf { return t.run.env.Conf }

// Trial returns what a unit test has set, or nil.
func (t *Task) Trial() *Trial { return t.run.env.Trial }

// Warnf tells the user of something that does not stop the job.
func (t *Task) Warnf(format string, args ...any) { t.run.env.Warnf(format, args...) }
