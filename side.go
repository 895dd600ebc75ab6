package marfil

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Side is a value made from a small input or dataset, which every task can read:
// the table of a map-side join, say. It is built once in each process that asks
// for it, and is outside the memory budget.
type Side[T any] struct {
	// get is set for a side of an input, and node for one of a dataset.
	get  func(*engine.Task) (T, error)
	node *node
	err  error
}

// sideReader is a compiled Side.
type sideReader[T any] struct {
	get    func(*engine.Task) (T, error)
	stages []int
}

// NewSide returns the value that build makes of an input's records.
func NewSide[K, V, T any](in task.Input[K, V], build func(records iter.Seq2[K, V]) (T, error)) *Side[T] {
	s := new(Side[T])
	s.get = func(t *engine.Task) (T, error) { return engine.SideOfInput(t, s, in, build) }
	s.node = &node{compile: func(*compiler) (any, error) { return sideReader[T]{get: s.get}, nil }}
	return s
}

// SideOf returns the value that build makes of a dataset's records, for MapWith.
func SideOf[K, V, T any](src task.Source[K, V], build func(records iter.Seq2[K, V]) (T, error)) *Side[T] {
	d := unshuffled(src, "SideOf")
	n, err := newNode(called("SideOf"), d.node)
	n.compile = func(c *compiler) (any, error) {
		f, err := d.compile(c)
		if err != nil {
			return nil, err
		}
		stage := f.stored(c)
		return sideReader[T]{func(t *engine.Task) (T, error) { return engine.SideOfStage(t, n, stage, f.Types, build) }, []int{stage}}, nil
	}
	return &Side[T]{node: n, err: cmp.Or(d.err, err)}
}

// stored returns a stage that has stored just the flow's records.
func (f flow[K, V]) stored(c *compiler) int {
	if b := f.branches[0]; len(f.branches) == 1 && b.stage == nil && b.input.Stored != nil && !b.mapped {
		return b.input.Stored.Stage
	}
	return c.store(f.lastStage(c))
}

// AsMap is a build function for NewSide and SideOf. It refuses a key that comes twice.
func AsMap[K comparable, V any](records iter.Seq2[K, V]) (map[K]V, error) {
	m := map[K]V{}
	for key, value := range records {
		if _, twice := m[key]; twice {
			return nil, fmt.Errorf("the key %v comes twice", key)
		}
		m[key] = value
	}
	return m, nil
}

// Total folds all of a source's values, whatever their keys, into one side value.
// Without any, that is zero. Fold describes what fold must be like.
func Total[K, V any](src task.Source[K, V], fold func(a, b V) V) *Side[V] {
	step := called("Total")
	values := mapEach(unshuffled(src, "Total"), engine.Step{}, func(_ K, value V) (writable.Null, V) { return writable.Null{}, value })
	return SideOf(folded(values.Reducers(1), step, fold), func(records iter.Seq2[writable.Null, V]) (total V, _ error) {
		for _, total = range records {
		}
		return total, nil
	})
}

// Get returns the value of a NewSide, for a function whose Emitter has the task t.
// Tasks share it, so they must not change it. An error ends the job.
func (s *Side[T]) Get(t *Task) (T, error) {
	if s.get == nil {
		err := errors.New("a side value of a dataset must be computed first: pass it to MapWith")
		t.inner.Fail(err)
		return *new(T), err
	}
	return s.get(t.inner)
}

// MapWith is Map for a mapper that reads a side value, which it must not change.
func MapWith[K1, V1, T, K2, V2 any](src task.Source[K1, V1], side *Side[T], mapper func(key K1, value V1, side T, out *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	step, d := called("MapWith"), unshuffled(src, "MapWith")
	return newDataset(step, cmp.Or(d.err, side.err, checkTypes[K2, V2]()), []*node{d.node, side.node}, func(c *compiler) (result flow[K2, V2], _ error) {
		compiled, err := c.compiled(side.node)
		if err != nil {
			return result, err
		}
		reader := compiled.(sideReader[T])
		return mapping[K1, V1, K2, V2]{step: step, sides: reader.stages, run: func(t *engine.Task, upstream produce[K1, V1], emit func(K2, V2)) error {
			value, err := reader.get(t)
			if err != nil {
				return err
			}
			return eachRecord(step, func(k K1, v V1, out *Emitter[K2, V2]) error { return mapper(k, v, value, out) })(t, upstream, emit)
		}}.compile(c, d)
	})
}
