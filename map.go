package marfil

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Map calls mapper for each record, from several goroutines at once. An error
// or a panic makes the record a bad one. A writable.Raw key or value keeps the
// class of the source's key or value.
func Map[K1, V1, K2, V2 any](src task.Source[K1, V1], mapper func(key K1, value V1, out *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	step := called("Map")
	return mapping[K1, V1, K2, V2]{step: step, run: eachRecord(step, mapper)}.of(unshuffled(src, "Map"))
}

//go:noinline
func eachRecord[K1, V1, K2, V2 any](step engine.Step, mapper func(K1, V1, *Emitter[K2, V2]) error) func(*engine.Task, produce[K1, V1], func(K2, V2)) error {
	return func(t *engine.Task, upstream produce[K1, V1], emit func(K2, V2)) error {
		out := newEmitter(t, emit)
		return upstream(t, func(key K1, value V1) {
			if t.Stopped() {
				return
			}
			if err := mapper(key, value, out); err != nil {
				t.RejectIn(step, err)
			}
		})
	}
}

// MapEach is Map for a function that turns each record into exactly one.
func MapEach[K1, V1, K2, V2 any](src task.Source[K1, V1], convert func(key K1, value V1) (K2, V2)) *Dataset[K2, V2] {
	return mapEach(unshuffled(src, "MapEach"), called("MapEach"), convert)
}

func mapEach[K1, V1, K2, V2 any](src *Dataset[K1, V1], step engine.Step, convert func(K1, V1) (K2, V2)) *Dataset[K2, V2] {
	return mapping[K1, V1, K2, V2]{step: step, run: converting(convert)}.of(src)
}

//go:noinline
func converting[K1, V1, K2, V2 any](convert func(K1, V1) (K2, V2)) func(*engine.Task, produce[K1, V1], func(K2, V2)) error {
	return func(t *engine.Task, upstream produce[K1, V1], emit func(K2, V2)) error {
		return upstream(t, func(key K1, value V1) {
			if !t.Stopped() {
				emit(convert(key, value))
			}
		})
	}
}

// converted gives a flow's records the form that a shuffle needs.
func converted[K1, V1, K2, V2 any](from flow[K1, V1], types engine.Types[K2, V2], convert func(K1, V1) (K2, V2)) flow[K2, V2] {
	return mapping[K1, V1, K2, V2]{run: converting(convert)}.after(from, types)
}

// Filter keeps the records for which keep returns true.
func Filter[K, V any](src task.Source[K, V], keep func(key K, value V) bool) *Dataset[K, V] {
	step, d := called("Filter"), unshuffled(src, "Filter")
	m := mapping[K, V, K, V]{step: step, run: func(t *engine.Task, upstream produce[K, V], emit func(K, V)) error {
		return upstream(t, func(key K, value V) {
			if !t.Stopped() && keep(key, value) {
				emit(key, value)
			}
		})
	}}
	return newDataset(step, d.err, []*node{d.node}, func(c *compiler) (flow[K, V], error) {
		from, err := d.compile(c)
		return m.after(from, from.Types), err
	})
}

// MapSplits calls mapper once for each split, with its records in order. The
// code before the loop is the task's set-up, the code after it is the clean-up,
// and local variables are its state. After a reduce, a split is a partition.
//
// Mapper may run the loop on another goroutine, if it waits for that to end.
func MapSplits[K1, V1, K2, V2 any](src task.Source[K1, V1], mapper func(records iter.Seq2[K1, V1], out *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	return mapping[K1, V1, K2, V2]{step: called("MapSplits"), whole: true, run: func(t *engine.Task, upstream produce[K1, V1], emit func(K2, V2)) error {
		var upstreamErr error
		started := false
		err := mapper(func(yield func(K1, V1) bool) {
			if started {
				t.Fail(errors.New("a split's records can be read only once"))
				return
			}
			started = true
			wanted := true
			upstreamErr = upstream(t, func(key K1, value V1) {
				if wanted && !t.Stopped() && !yield(key, value) {
					wanted = false
					t.Halt()
				}
			})
		}, newEmitter(t, emit))
		return cmp.Or(upstreamErr, err)
	}}.of(unshuffled(src, "MapSplits"))
}

// mapping is a step that runs in the same tasks as its source.
type mapping[K1, V1, K2, V2 any] struct {
	// step has no name if it is only part of another.
	step  engine.Step
	run   func(*engine.Task, produce[K1, V1], func(K2, V2)) error
	whole bool
	sides []int
}

func (m mapping[K1, V1, K2, V2]) of(src *Dataset[K1, V1]) *Dataset[K2, V2] {
	step := m.step
	if step.Name == "" && src.node != nil {
		step = src.node.step
	}
	return newDataset(step, cmp.Or(src.err, checkTypes[K2, V2]()), []*node{src.node}, func(c *compiler) (flow[K2, V2], error) {
		return m.compile(c, src)
	})
}

func (m mapping[K1, V1, K2, V2]) compile(c *compiler, src *Dataset[K1, V1]) (flow[K2, V2], error) {
	from, err := src.compile(c)
	if err != nil {
		return flow[K2, V2]{}, err
	}
	types, err := emittedTypes[K2, V2](c.env, from.Types)
	return m.after(from, types), err
}

func (m mapping[K1, V1, K2, V2]) after(from flow[K1, V1], types engine.Types[K2, V2]) flow[K2, V2] {
	result := flow[K2, V2]{Types: types}
	for _, b := range from.branches {
		r, upstream := b.route, b.run
		if m.step.Name != "" {
			if r.stage != nil && !r.followed {
				upstream = func(t *engine.Task, emit func(K1, V1)) error { return b.run(t, engine.Following(t, from.Types, emit)) }
			}
			r.steps, r.followed = append(slices.Clip(r.steps), m.step), true
		}
		r.sides, r.undecoded = slices.Concat(r.sides, m.sides), nil
		r.whole, r.stateful, r.mapped, r.unchanged = r.whole || m.whole, r.stateful || m.whole, true, false
		result.branches = append(result.branches, branch[K2, V2]{r, func(t *engine.Task, emit func(K2, V2)) error {
			given, emit := engine.WatchSwaps(t, m.step, from.Types, engine.CheckRaw(t, m.step, types, emit))
			if given == nil {
				return m.run(t, upstream, emit)
			}
			return m.run(t, func(t *engine.Task, take func(K1, V1)) error {
				return upstream(t, func(key K1, value V1) {
					given(key, value)
					take(key, value)
				})
			}, emit)
		}})
	}
	return result
}

func isRaw[T any]() bool { return reflect.TypeFor[T]() == reflect.TypeFor[writable.Raw]() }

// checkTypes refuses Go types that cannot be serialised.
func checkTypes[K, V any]() error {
	if _, err := writable.Of[K](); err != nil && !isRaw[K]() {
		return fmt.Errorf("key type: %w", err)
	}
	if _, err := writable.Of[V](); err != nil && !isRaw[V]() {
		return fmt.Errorf("value type: %w", err)
	}
	return nil
}

func emittedTypes[K2, V2, K1, V1 any](env *task.Env, from engine.Types[K1, V1]) (types engine.Types[K2, V2], err error) {
	maxDepth, err := env.Conf.Int(property.MaxDepth, 0)
	if err != nil {
		return types, err
	}
	if types.Key, err = emittedType[K2](from.Key.Descriptor, int(maxDepth)); err != nil {
		return types, err
	}
	types.Value, err = emittedType[V2](from.Value.Descriptor, int(maxDepth))
	return types, err
}

func emittedType[T any](source *writable.Descriptor, maxDepth int) (*writable.Type[T], error) {
	if isRaw[T]() {
		return any(writable.RawType(source)).(*writable.Type[T]), nil
	}
	t, err := writable.Of[T]()
	if err != nil {
		return nil, err
	}
	return t.WithMaxDepth(maxDepth), nil
}
