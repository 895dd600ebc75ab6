package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"path"
	"strings"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/fs/pin"
	"github.com/marfil/marfil/task"
)

// hold lets a record have its effects only if work does not fail.
func (t *Task) hold(work func() error) {
	if err := parallel.Guard(work); err != nil {
		t.Reject(err)
	}
	keep := !t.Stopped()
	// A combiner may run while the effects are let go, and count on its own behalf.
	t.holding = false
	t.settle(keep)
	for _, effect := range t.held {
		if keep {
			effect()
		}
	}
	t.held, t.holding = t.held[:0], true
}

// place is where the task is in its stage's records.
func (t *Task) place() place {
	if t.Reducing || t.feed == nil {
		const afterMaps = 1 << 30
		return place{afterMaps + t.Number, t.out.at.unit}
	}
	return place{t.feed.Rank, t.out.at.unit}
}

// skip goes past a bad record if the job may, and otherwise fails the task.
func (t *Task) skip(bad *task.BadRecord, culprit Step) error {
	env := t.run.env
	if err := culprit.Blame(env.Skipped.add(bad, t.run.plan.Step, t.place())); err != nil {
		t.Fail(err)
		return err
	}
	env.Counters.Add(SkippedRecords, 1)
	var panicked parallel.Panic
	if errors.As(bad.Err, &panicked) {
		env.Counters.Add(SkippedPanics+placeOf(panicked), 1)
	}
	return nil
}

// placeOf returns the first file and line of a panic's stack outside Go's own packages.
func placeOf(p parallel.Panic) string {
	lines := strings.Split(p.Stack, "\n")
	for i := 0; i+1 < len(lines); i += 2 {
		first, _, nested := strings.Cut(lines[i], "/")
		if strings.HasPrefix(first, "main.") || nested && strings.Contains(first, ".") && !strings.Contains(first, "(") || i+3 >= len(lines) {
			file, _, _ := strings.Cut(path.Base(lines[i+1]), " +0x")
			return file
		}
	}
	return "an unknown place"
}

// damaged deals with an error after which a split, or a piece of it, cannot be read on.
func (t *Task) damaged(err error) error {
	f, env := t.feed, t.run.env
	var network net.Error
	passing := errors.As(err, new(*fs.PathError)) || errors.As(err, &network) || errors.Is(err, pin.ErrChanged) || context.Cause(t.Context()) != nil
	if env.Skipped == nil || passing || t.run.Inputs[f.Input].Stored != nil {
		f.failed.Store(true)
		return err
	}
	if !env.Skipped.Damaged {
		f.failed.Store(true)
		return fmt.Errorf("%w; this is not one bad record, and it takes --skip-damaged to go on without the rest of the file", err)
	}
	env.Warnf("skipped what follows the damage: %v", err)
	env.Counters.Add(DamagedSplits, 1)
	bad := &task.BadRecord{Path: f.Path, Offset: f.Start + f.progress.Load(), Err: fmt.Errorf("what follows was not read: %w", err)}
	return env.Skipped.addDamage(bad, t.run.plan.Step, t.place())
}

// Following wraps the emit function that leads from a reduce into a map. A failure
// in there belongs to the emitted record, which can be skipped like an input's.
func Following[K, V any](t *Task, types Types[K, V], emit func(K, V)) func(K, V) {
	var key K
	var value V
	shuffle := t.run.Shuffle
	bad := func(err error) *task.BadRecord {
		return &task.BadRecord{Path: ResultOf(shuffle.Steps[0]), Content: printValue(types.Key, key) + "\t" + printValue(types.Value, value), Err: err}
	}
	blame := func(err error) error { return t.takeCulprit().Blame(bad(err)) }
	held := func() error {
		emit(key, value)
		return nil
	}
	holds := t.run.env.Skipped != nil && !shuffle.Stateful
	return func(k K, v V) {
		if t.Stopped() {
			return // The reducer's own failure cannot be skipped.
		}
		key, value, t.following = k, v, blame
		if holds {
			t.holding = true
			t.hold(held)
			t.holding = false
		} else {
			emit(k, v)
		}
		if t.following = nil; t.state.Load()&rejected != 0 {
			_ = t.skip(bad(t.takeRejection()), t.takeCulprit()) // It fails the task.
		}
	}
}

// ResultOf is what messages call the records that a step has emitted.
func ResultOf(step Step) string { return "the result of " + step.String() }

// blameFollower blames a panic in a map after a reduce on its record, and leaves
// any other error to the reduce.
func (t *Task) blameFollower(err error, otherwise func(error) error) error {
	if t.following != nil {
		return t.following(err)
	}
	return otherwise(err)
}
