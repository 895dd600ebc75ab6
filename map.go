package marfil

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"reflect"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Map calls mapper for each record, from several goroutines at once. An error
// or a panic makes the record a bad one. A writable.Raw key or value keeps the
// class of the source's key or value.
func Map[K1, V1, K2, V2 any](src task.Source[K1, V1], mapper func(key K1, value V1, out *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	return transform(unshuffled(src, "Map"), false, func(t *engine.Task, upstream produce[K1, V1], emit func(K2, V2)) error {
		out := newEmitter(t, emit)
		return upstream(t, func(key K1, value V1) {
			if t.Stopped() {
				return
			}
			if err := mapper(key, value, out); err != nil {
				t.Reject(err)
			}
		})
	})
}

// MapSplits calls mapper once for each split, with its records in order. The
// code before the loop is the task's set-up, the code after it is the clean-up,
// and local variables are its state. After a reduce, a split is a partition.
//
// Mapper may run the loop on another goroutine, if it waits for that to end.
func MapSplits[K1, V1, K2, V2 any](src task.Source[K1, V1], mapper func(records iter.Seq2[K1, V1], out *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	return transform(unshuffled(src, "MapSplits"), true, func(t *engine.Task, upstream produce[K1, V1], emit func(K2, V2)) error {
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
	})
}

// transform returns a dataset whose step runs in the same tasks as its source.
func transform[K1, V1, K2, V2 any](src *Dataset[K1, V1], whole bool, step func(*engine.Task, produce[K1, V1], func(K2, V2)) error) *Dataset[K2, V2] {
	return &Dataset[K2, V2]{err: cmp.Or(src.err, checkTypes[K2, V2]()), compile: func(c *compiler) (result flow[K2, V2], _ error) {
		from, err := src.compile(c)
		if err != nil {
			return result, err
		}
		for _, b := range from.branches {
			result.branches = append(result.branches, branch[K2, V2]{
				origin: b.origin, whole: whole || b.whole, mapped: true,
				run: func(t *engine.Task, emit func(K2, V2)) error { return step(t, b.run, emit) },
			})
		}
		result.Types, err = emittedTypes[K2, V2](c.env, from.Types)
		return result, err
	}}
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
