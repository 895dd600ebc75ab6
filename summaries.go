package marfil

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Aggregate gives each key one accumulator, of a type of its own. Add takes a value
// into an accumulator, which starts as zero, and merge joins two. Fold describes
// what merge must be like, and Aggregate is about as fast.
func Aggregate[K, V, A any](src task.Source[K, V], add func(total A, value V) A, merge func(a, b A) A) *Dataset[K, A] {
	step := called("Aggregate")
	return aggregated(Read(src), step, func(key K, value V) (K, A) { return key, add(*new(A), value) }, merge)
}

func aggregated[K, V, A any](src *Dataset[K, V], step engine.Step, single func(K, V) (K, A), merge func(a, b A) A) *Dataset[K, A] {
	singles := mapEach(src, step, single)
	settings, err := forValues[A](src.shuffle, step)
	singles.shuffle, singles.err = settings, cmp.Or(singles.err, err)
	return folded(singles, step, merge)
}

// Top keeps each key's n greatest values by compare, the greatest first. Among
// equal ones it chooses by their bytes, so that every run keeps the same.
func Top[K, V any](src task.Source[K, V], n int, compare func(a, b V) int) *Dataset[K, V] {
	step := called("Top")
	typ, err := writable.Of[V]()
	if n < 1 {
		err = fmt.Errorf("it must keep at least one value, not %d", n)
	}
	if err != nil {
		return &Dataset[K, V]{err: step.Blame(err)}
	}
	before := func(a, b V) int {
		if order := compare(b, a); order != 0 {
			return order
		}
		return compareEncoded(typ, a, b)
	}
	best := aggregated(Read(src), step, func(key K, value V) (K, []V) { return key, []V{value} }, func(a, b []V) []V {
		for _, value := range b {
			if len(a) == n && before(value, a[n-1]) >= 0 {
				break
			}
			at, _ := slices.BinarySearchFunc(a, value, before)
			a = slices.Insert(a[:min(len(a), n-1)], at, value)
		}
		return a
	})
	return mapping[K, []V, K, V]{run: eachRecord(step, func(key K, values []V, out *Emitter[K, V]) error {
		for _, value := range values {
			out.Emit(key, value)
		}
		return nil
	})}.of(best)
}

func compareEncoded[V any](typ *writable.Type[V], a, b V) int {
	// Both were encoded when they were emitted.
	x, _ := typ.Append(make([]byte, 0, 128), &a)
	y, _ := typ.Append(x[len(x):], &b)
	return bytes.Compare(x, y)
}

// Distinct returns each different record once, in order of key and then of value.
func Distinct[K, V any](src task.Source[K, V]) *Dataset[K, V] {
	type pair = engine.Pair[K, V]
	step, d := called("Distinct"), Read(src)
	settings, err := forPairs[V, writable.Null](d.shuffle, step)
	return newDataset(step, cmp.Or(d.err, err), []*node{d.node}, func(c *compiler) (flow[K, V], error) {
		from, err := d.compile(c)
		null, nullErr := writable.Of[writable.Null]()
		if err := cmp.Or(err, nullErr); err != nil {
			return from, err
		}
		types := engine.Types[pair, writable.Null]{Key: engine.PairType(from.Key, from.Value), Value: null}
		pairs := converted(from, types, func(key K, value V) (pair, writable.Null) { return pair{First: key, Second: value}, writable.Null{} })
		return reduction[pair, writable.Null, K, V]{
			step: step, needed: true, fold: func(a, _ writable.Null) writable.Null { return a },
			run: inGroups(func(groups *engine.Groups[pair, writable.Null], out *Emitter[K, V]) error {
				for groups.Next() {
					out.Emit(groups.Key.First, groups.Key.Second)
				}
				return nil
			}),
		}.after(c, pairs, settings, from.Types)
	})
}

// ReduceSorted is Reduce with each key's values in the order of what by gives for
// them, and otherwise in input order: a secondary sort. Descending reverses the
// order of both keys and values.
func ReduceSorted[K, V, S, K2, V2 any](src task.Source[K, V], by func(value V) S, reducer func(key K, values iter.Seq[V], out *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	type pair = engine.Pair[K, S]
	step, d := called("ReduceSorted"), Read(src)
	settings, settingsErr := forPairs[S, V](d.shuffle, step)
	order, orderErr := writable.Of[S]()
	err := cmp.Or(d.err, settingsErr, step.Blame(orderErr), checkTypes[K2, V2]())
	return newDataset(step, err, []*node{d.node}, func(c *compiler) (result flow[K2, V2], _ error) {
		from, err := d.compile(c)
		if err != nil {
			return result, err
		}
		emitted, err := emittedTypes[K2, V2](c.env, from.Types)
		if err != nil {
			return result, err
		}
		types, settings := engine.Types[pair, V]{Key: engine.PairType(from.Key, order), Value: from.Value}, settings
		settings.NewSameGroup = engine.SameFirst(from.Key.Descriptor)
		pairs := converted(from, types, func(key K, value V) (pair, V) { return pair{First: key, Second: by(value)}, value })
		return reduction[pair, V, K2, V2]{step: step, needed: true, run: inGroups(eachKey(func(key pair, values iter.Seq[V], out *Emitter[K2, V2]) error {
			return reducer(key.First, values, out)
		}))}.after(c, pairs, settings, emitted)
	})
}
