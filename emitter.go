package marfil

import (
	"context"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/task"
)

// Emitter takes the records that a function produces. It is valid until that
// function returns, and for one goroutine at a time.
type Emitter[K, V any] struct {
	// Task is the task that the function runs in.
	*Task
	emit func(K, V)
}

func newEmitter[K, V any](t *engine.Task, emit func(K, V)) *Emitter[K, V] {
	return &Emitter[K, V]{&Task{t}, emit}
}

// Emit adds a record to the output. It makes a copy, so the caller may reuse
// what key and value refer to. If that fails, the job ends with the cause.
func (e *Emitter[K, V]) Emit(key K, value V) { e.emit(key, value) }

// Task is the work on one split or partition, as a function sees it.
type Task struct{ inner *engine.Task }

// Context ends when the job is cancelled or has failed elsewhere.
func (t *Task) Context() context.Context { return t.inner.Context() }

// Split returns the piece of input being mapped. It is empty in a reduce.
func (t *Task) Split() task.Split { return t.inner.Split }

// Number returns the number in the name of the task's part: the partition in a
// reduce, and the split's place by falling size in a map.
func (t *Task) Number() int { return t.inner.Number }

// Count adds n to the named counter.
func (t *Task) Count(name string, n int64) { t.inner.Count(name, n) }

// Reject marks the current record as bad, which is what a plain function does by
// returning an error. A function of MapSplits calls it and goes on with its loop:
// the job then skips the record if it may, and otherwise ends the loop and fails.
func (t *Task) Reject(err error) { t.inner.Reject(err) }
