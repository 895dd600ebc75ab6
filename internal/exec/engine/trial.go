package engine

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"
)

// Trial makes a run a unit test. It takes the records of named outputs that have
// no folder, and has folds and combiners checked.
type Trial struct {
	mu    sync.Mutex
	named map[string][]TrialRecord
}

// TrialRecord is a serialised record of a named output.
type TrialRecord struct {
	Key, Value []byte
	step       int
	at         place
}

type trialKey struct{}

// WithTrial returns a context whose run is a trial.
func WithTrial(ctx context.Context, t *Trial) context.Context {
	return context.WithValue(ctx, trialKey{}, t)
}

// TrialOf returns what WithTrial was given, or nil.
func TrialOf(ctx context.Context) *Trial {
	t, _ := ctx.Value(trialKey{}).(*Trial)
	return t
}

// Named returns the records of each named output in input order, after the run.
func (t *Trial) Named() map[string][]TrialRecord {
	for _, records := range t.named {
		slices.SortStableFunc(records, func(a, b TrialRecord) int { return cmp.Or(a.step-b.step, a.at.compare(b.at)) })
	}
	return t.named
}

func (t *Task) tryNamed(name string, key, value []byte) error {
	record, trial := TrialRecord{bytes.Clone(key), bytes.Clone(value), t.run.plan.Step, t.place()}, t.Trial()
	add := func() {
		trial.mu.Lock()
		defer trial.mu.Unlock()
		if trial.named == nil {
			trial.named = map[string][]TrialRecord{}
		}
		trial.named[name] = append(trial.named[name], record)
	}
	if t.holding {
		t.held = append(t.held, add)
	} else {
		add()
	}
	return nil
}

// Aside returns a task like t whose counts and failures have no effect.
func (t *Task) Aside() *Task {
	return &Task{run: t.run, worker: t.worker, counts: map[string]*int64{}, sampling: true}
}
