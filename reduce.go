package marfil

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/task"
)

// Reduce calls reducer for each key, from several goroutines at once. The values
// come in input order and are streamed, so they need not fit in memory; they can
// be read once, and only during the call.
func Reduce[K, V, K2, V2 any](src task.Source[K, V], reducer func(key K, values iter.Seq[V], out *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	return shuffled(Read(src), reduction[K, V, K2, V2]{step: called("Reduce"), run: inGroups(eachKey(reducer))})
}

func inGroups[K, V, K2, V2 any](read func(*engine.Groups[K, V], *Emitter[K2, V2]) error) func(*engine.Task, engine.Types[K, V], *Emitter[K2, V2]) error {
	return func(t *engine.Task, types engine.Types[K, V], out *Emitter[K2, V2]) error {
		groups := engine.NewGroups(t, types, t.Sorted)
		defer groups.Close()
		return read(groups, out)
	}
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
	return shuffled(Read(src), reduction[K, V, K2, V2]{step: called("ReduceGroups"), grouped: true, run: inGroups(func(groups *engine.Groups[K, V], out *Emitter[K2, V2]) (err error) {
		for err == nil && groups.Next() {
			err = reducer(groups.Key, groups.Records(), out)
		}
		return err
	})})
}

// ReducePartitions calls reducer once for each partition, an empty one too, with
// its keys in order. Like MapSplits it gives a task set-up, state and clean-up,
// at the price of one core for each partition.
func ReducePartitions[K, V, K2, V2 any](src task.Source[K, V], reducer func(keys iter.Seq2[K, iter.Seq[V]], out *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	return shuffled(Read(src), reduction[K, V, K2, V2]{step: called("ReducePartitions"), whole: true, run: inGroups(func(groups *engine.Groups[K, V], out *Emitter[K2, V2]) error {
		return reducer(func(yield func(K, iter.Seq[V]) bool) {
			for groups.Next() && yield(groups.Key, groups.Values()) {
			}
		}, out)
	})})
}

// Fold gives each key one value, by folding its values two at a time. Most of
// that happens as they are emitted, which makes it much faster than Reduce. So
// fold must give the same result in any order and grouping. It may change and
// return either argument.
func Fold[K, V any](src task.Source[K, V], fold func(a, b V) V) *Dataset[K, V] {
	return folded(Read(src), called("Fold"), fold)
}

func folded[K, V any](d *Dataset[K, V], step engine.Step, fold func(a, b V) V) *Dataset[K, V] {
	if d.shuffle.combine != nil {
		return &Dataset[K, V]{err: errors.New("a Fold is its own combiner: leave Combine out")}
	}
	return shuffled(d, reduction[K, V, K, V]{step: step, fold: fold, needed: step.Name != "Fold", run: inGroups(func(groups *engine.Groups[K, V], out *Emitter[K, V]) error {
		for groups.Next() {
			out.Emit(groups.Key, groups.Fold(fold))
		}
		return nil
	})})
}

// Sum adds two numbers, for Fold. Integers wrap around, as in Java.
func Sum[N ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64](a, b N) N {
	return a + b
}

// Sort returns the same records in order of key, and those of one key in input order.
func Sort[K, V any](src task.Source[K, V]) *Dataset[K, V] {
	return shuffled(Read(src), reduction[K, V, K, V]{step: called("Sort"), unchanged: true, run: inGroups(func(groups *engine.Groups[K, V], out *Emitter[K, V]) error {
		for groups.Next() {
			for key, value := range groups.Records() {
				out.Emit(key, value)
			}
		}
		return nil
	})})
}

// reduction is what follows a shuffle.
type reduction[K, V, K2, V2 any] struct {
	step engine.Step
	run  func(*engine.Task, engine.Types[K, V], *Emitter[K2, V2]) error
	fold func(a, b V) V
	join *engine.Join
	// whole means that run must see a whole partition, and unchanged that it
	// emits just what it is given.
	whole, unchanged bool
	// grouped means that run expects a GroupBy, and needed that the shuffle's input
	// is no stand-in for its result in a job with no reducers.
	grouped, needed bool
}

func shuffled[K, V, K2, V2 any](src *Dataset[K, V], r reduction[K, V, K2, V2]) *Dataset[K2, V2] {
	settings := src.shuffle
	err := cmp.Or(src.err, checkTypes[K2, V2](), settings.checkStatically())
	return newDataset(r.step, err, []*node{src.node}, func(c *compiler) (result flow[K2, V2], _ error) {
		from, err := src.compile(c)
		if err != nil {
			return result, err
		}
		if r.grouped && r.step.At != "" && settings.SameGroup == nil && settings.Compare == nil {
			c.env.Warnf("%s has no GroupBy, so each group holds one key: add one, or use ReduceSorted", r.step)
		}
		types, same := any(from.Types).(engine.Types[K2, V2])
		if !same {
			if types, err = emittedTypes[K2, V2](c.env, from.Types); err != nil {
				return result, err
			}
		}
		return r.after(c, from, settings, types)
	})
}

func (r reduction[K, V, K2, V2]) after(c *compiler, from flow[K, V], settings shuffleSettings[K, V], types engine.Types[K2, V2]) (flow[K2, V2], error) {
	if err := settings.check(from.Key.Descriptor); err != nil {
		return flow[K2, V2]{}, err
	}
	// A fold starts in the stages before it, unless their records are to be sampled or tried.
	var early folding[K, V]
	if r.fold != nil && !settings.TotalOrder && engine.TrialOf(c.ctx) == nil {
		early = func(t *engine.Task, memory *shuffle.Writer, to engine.Sink) engine.Collector[K, V] {
			return engine.CollectFolded(t, from.Types, memory, to, r.fold)
		}
	}
	foldedAlready := early != nil && !slices.ContainsFunc(from.branches, func(b branch[K, V]) bool { return b.stage == nil })
	inputs, laws := from.fromInputs(c, early), r.laws(from.Types, settings)
	stage := inputs.mapStage()
	stage.Shuffle = settings.compile(c.env, from.Key, r.fold != nil)
	stage.Shuffle.Join, stage.Shuffle.Optional = r.join, !r.needed
	stage.Shuffle.Map = func(t *engine.Task, to *shuffle.Writer) engine.Mapper {
		if foldedAlready {
			return inputs.mapper(t, engine.Collect(t, from.Types, to))
		}
		collector := r.collector(t, from.Types, to, settings)
		collector.Emit = laws.Watch(t, collector.Emit)
		return inputs.mapper(t, collector)
	}
	return flow[K2, V2]{types, []branch[K2, V2]{{
		route{stage: stage, steps: []engine.Step{r.step}, whole: r.whole, unchanged: r.unchanged},
		func(t *engine.Task, emit func(K2, V2)) error {
			return r.run(t, from.Types, newEmitter(t, engine.CheckRaw(t, r.step, types, emit)))
		},
	}}}, nil
}

func (r reduction[K, V, K2, V2]) collector(t *engine.Task, types engine.Types[K, V], to *shuffle.Writer, settings shuffleSettings[K, V]) engine.Collector[K, V] {
	switch {
	case r.fold != nil:
		return engine.CollectFolded(t, types, to, to.Add, r.fold)
	case settings.combine != nil:
		return engine.CollectCombined(t, types, to, func(groups *engine.Groups[K, V], emit func(K, V)) error {
			return eachKey(settings.combine)(groups, newEmitter(t, emit))
		})
	}
	return engine.Collect(t, types, to)
}

// laws returns what marfiltest checks of the fold or combiner.
func (r reduction[K, V, K2, V2]) laws(types engine.Types[K, V], settings shuffleSettings[K, V]) *engine.Laws[K, V] {
	laws := &engine.Laws[K, V]{Step: r.step, Types: types}
	switch {
	case r.fold != nil:
		laws.Combine = func(_ *engine.Task, _ K, values []V, emit func(V)) error {
			for _, value := range values[1:] {
				values[0] = r.fold(values[0], value)
			}
			emit(values[0])
			return nil
		}
	case settings.combine != nil:
		laws.Step.Name = "the combiner of " + r.step.Name
		laws.Combine = func(t *engine.Task, key K, values []V, emit func(V)) error {
			return settings.combine(key, slices.Values(values), newEmitter(t, func(_ K, value V) { emit(value) }))
		}
	}
	return laws
}
