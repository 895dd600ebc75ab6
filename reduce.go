package marfil

import (
	"cmp"
	"errors"
	"iter"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/task"
)

// Reduce calls reducer for each key, from several goroutines at once. The values
// come in input order and are streamed, so they need not fit in memory; they can
// be read once, and only during the call.
func Reduce[K, V, K2, V2 any](src task.Source[K, V], reducer func(key K, values iter.Seq[V], out *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	return shuffled(Read(src), reduction[K, V, K2, V2]{step: eachKey(reducer)})
}

func eachKey[K, V, K2, V2 any](reducer func(K, iter.Seq[V], *Emitter[K2, V2]) error) func(*engine.Groups[K, V], *Emitter[K2, V2]) error {
	return func(groups *engine.Groups[K, V], out *Emitter[K2, V2]) (err error) {
		for err == nil && groups.Next() {
			err = reducer(groups.Key, groups.Values(), out)
		}
		return err
	}
}

// ReduceGroups is Reduce for a secondary sort, where GroupBy has put different
// keys in one group: reducer gets the first key, and each value with its own.
func ReduceGroups[K, V, K2, V2 any](src task.Source[K, V], reducer func(first K, records iter.Seq2[K, V], out *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	return shuffled(Read(src), reduction[K, V, K2, V2]{step: func(groups *engine.Groups[K, V], out *Emitter[K2, V2]) (err error) {
		for err == nil && groups.Next() {
			err = reducer(groups.Key, groups.Records(), out)
		}
		return err
	}})
}

// ReducePartitions calls reducer once for each partition, an empty one too, with
// its keys in order. Like MapSplits it gives a task set-up, state and clean-up,
// at the price of one core for each partition.
func ReducePartitions[K, V, K2, V2 any](src task.Source[K, V], reducer func(keys iter.Seq2[K, iter.Seq[V]], out *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	return shuffled(Read(src), reduction[K, V, K2, V2]{whole: true, step: func(groups *engine.Groups[K, V], out *Emitter[K2, V2]) error {
		return reducer(func(yield func(K, iter.Seq[V]) bool) {
			for groups.Next() && yield(groups.Key, groups.Values()) {
			}
		}, out)
	}})
}

// Fold gives each key one value, by folding its values two at a time. Most of
// that happens as they are emitted, which makes it much faster than Reduce. So
// fold must give the same result in any order and grouping. It may change and
// return either argument.
func Fold[K, V any](src task.Source[K, V], fold func(a, b V) V) *Dataset[K, V] {
	d := Read(src)
	if d.shuffle.combine != nil {
		return &Dataset[K, V]{err: errors.New("a Fold is its own combiner: leave Combine out")}
	}
	return shuffled(d, reduction[K, V, K, V]{fold: fold, step: func(groups *engine.Groups[K, V], out *Emitter[K, V]) error {
		for groups.Next() {
			out.Emit(groups.Key, groups.Fold(fold))
		}
		return nil
	}})
}

// Sum adds two numbers, for Fold. Integers wrap around, as in Java.
func Sum[N ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64](a, b N) N {
	return a + b
}

// Sort returns the same records in order of key, and those of one key in input order.
func Sort[K, V any](src task.Source[K, V]) *Dataset[K, V] {
	return shuffled(Read(src), reduction[K, V, K, V]{unchanged: true, step: func(groups *engine.Groups[K, V], out *Emitter[K, V]) error {
		for groups.Next() {
			for key, value := range groups.Records() {
				out.Emit(key, value)
			}
		}
		return nil
	}})
}

// reduction is what follows a shuffle.
type reduction[K, V, K2, V2 any] struct {
	step func(*engine.Groups[K, V], *Emitter[K2, V2]) error
	fold func(a, b V) V
	// whole means that step must see a whole partition, and unchanged that it
	// emits just what it is given.
	whole, unchanged bool
}

func shuffled[K, V, K2, V2 any](src *Dataset[K, V], r reduction[K, V, K2, V2]) *Dataset[K2, V2] {
	settings := src.shuffle
	err := cmp.Or(src.err, checkTypes[K2, V2](), settings.checkStatically())
	return &Dataset[K2, V2]{err: err, compile: func(c *compiler) (result flow[K2, V2], _ error) {
		from, err := src.compile(c)
		if err == nil {
			err = settings.check(from.Key.Descriptor)
		}
		if err != nil {
			return result, err
		}
		from = from.stored(c)
		stage := from.mapStage()
		stage.Shuffle = settings.compile(c.env, from.Key, r.fold != nil)
		stage.Shuffle.Map = func(t *engine.Task, to *shuffle.Writer) engine.Mapper {
			return from.mapper(t, r.collector(t, from.Types, to, settings))
		}
		result.branches = []branch[K2, V2]{{
			origin: origin{stage: stage}, whole: r.whole, unchanged: r.unchanged,
			run: func(t *engine.Task, emit func(K2, V2)) error {
				return r.step(engine.NewGroups(t, from.Types, t.Sorted), newEmitter(t, emit))
			},
		}}
		if same, ok := any(from.Types).(engine.Types[K2, V2]); ok {
			result.Types = same
			return result, nil
		}
		result.Types, err = emittedTypes[K2, V2](c.env, from.Types)
		return result, err
	}}
}

func (r reduction[K, V, K2, V2]) collector(t *engine.Task, types engine.Types[K, V], to *shuffle.Writer, settings shuffleSettings[K, V]) engine.Collector[K, V] {
	switch {
	case r.fold != nil:
		return engine.CollectFolded(t, types, to, r.fold)
	case settings.combine != nil:
		return engine.CollectCombined(t, types, to, func(groups *engine.Groups[K, V], emit func(K, V)) error {
			return eachKey(settings.combine)(groups, newEmitter(t, emit))
		})
	}
	return engine.Collect(t, types, to)
}
