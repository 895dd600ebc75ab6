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

// Join calls join for each pair of a left and a right record with the same key,
// from several goroutines at once. Pairs come in order of key, then of left input,
// then of right input. Either side may be the larger, and neither a side nor the
// values of one key need fit in memory. One side may carry a shuffle's settings.
func Join[K, L, R, K2, V2 any](left task.Source[K, L], right task.Source[K, R], join func(key K, left L, right R, out *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	return pairwise(called("Join"), left, right, engine.Join{}, func(key K, l *L, r *R, out *Emitter[K2, V2]) error {
		return join(key, *l, *r, out)
	})
}

// LeftJoin is Join, and also calls join with a nil right for each left record
// that has no partner.
func LeftJoin[K, L, R, K2, V2 any](left task.Source[K, L], right task.Source[K, R], join func(key K, left L, right *R, out *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	return pairwise(called("LeftJoin"), left, right, engine.Join{KeepLeft: true}, func(key K, l *L, r *R, out *Emitter[K2, V2]) error {
		return join(key, *l, keepable(r), out)
	})
}

// FullJoin is Join, and also calls join for each record of either side that has no
// partner, with nil for the other.
func FullJoin[K, L, R, K2, V2 any](left task.Source[K, L], right task.Source[K, R], join func(key K, left *L, right *R, out *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	return pairwise(called("FullJoin"), left, right, engine.Join{KeepLeft: true, KeepRight: true}, func(key K, l *L, r *R, out *Emitter[K2, V2]) error {
		return join(key, keepable(l), keepable(r), out)
	})
}

func keepable[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

// CoGroup calls reducer for each key of either source, with its values from both,
// in input order. They need not fit in memory, and can be read in any order and
// any number of times during the call.
func CoGroup[K, L, R, K2, V2 any](left task.Source[K, L], right task.Source[K, R], reducer func(key K, left iter.Seq[L], right iter.Seq[R], out *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	return twoSided(called("CoGroup"), Read(left), Read(right), nil, func(t *engine.Task, types sideTypes[K, L, R], out *Emitter[K2, V2]) error {
		return engine.CoGrouped(t, types.Types, types.left, types.right, func(key K, l iter.Seq[L], r iter.Seq[R]) error {
			return reducer(key, l, r, out)
		})
	})
}

func pairwise[K, L, R, K2, V2 any](step engine.Step, left task.Source[K, L], right task.Source[K, R], rules engine.Join, join func(K, *L, *R, *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	return twoSided(step, Read(left), Read(right), &rules, func(t *engine.Task, types sideTypes[K, L, R], out *Emitter[K2, V2]) error {
		return engine.Joined(t, types.Key, types.left, types.right, func(key K, l *L, r *R) error { return join(key, l, r, out) })
	})
}

type sideTypes[K, L, R any] struct {
	engine.Types[K, engine.Either[L, R]]
	left  *writable.Type[L]
	right *writable.Type[R]
}

// twoSided shuffles two sources together, the right one first.
func twoSided[K, L, R, K2, V2 any](step engine.Step, left *Dataset[K, L], right *Dataset[K, R], rules *engine.Join, reduce func(*engine.Task, sideTypes[K, L, R], *Emitter[K2, V2]) error) *Dataset[K2, V2] {
	type either = engine.Either[L, R]
	settings, settingsErr := forValues[either](left.shuffle, step)
	if left.shuffle.set == "" {
		settings, settingsErr = forValues[either](right.shuffle, step)
	} else if right.shuffle.set != "" {
		settingsErr = errors.New("give a shuffle's settings to one side of a join only")
	}
	err := cmp.Or(left.err, right.err, settingsErr, checkTypes[K2, V2](), settings.checkStatically())
	return newDataset(step, err, []*node{left.node, right.node}, func(c *compiler) (result flow[K2, V2], _ error) {
		lefts, leftErr := left.compile(c)
		rights, rightErr := right.compile(c)
		if err := cmp.Or(leftErr, rightErr); err != nil {
			return result, err
		}
		if !sameClass(lefts.Key.Descriptor, rights.Key.Descriptor) {
			return result, step.Blame(fmt.Errorf("the keys of the two sides differ in their class or schema: %s and %s", lefts.Key.Class, rights.Key.Class))
		}
		types := sideTypes[K, L, R]{engine.Types[K, either]{Key: lefts.Key, Value: engine.EitherType(lefts.Value, rights.Value)}, lefts.Value, rights.Value}
		// Stored before they are wrapped, the sides' sizes tell which is the smaller.
		both := onSide(rights.fromInputs(c, nil), types.Types, false, func(k K, r R) (K, either) { return k, either{Right: r} })
		both.branches = append(both.branches, onSide(lefts.fromInputs(c, nil), types.Types, true, func(k K, l L) (K, either) { return k, either{IsLeft: true, Left: l} }).branches...)
		r := reduction[K, either, K2, V2]{step: step, needed: true, run: func(t *engine.Task, _ engine.Types[K, either], out *Emitter[K2, V2]) error {
			return reduce(t, types, out)
		}}
		if rules != nil {
			r.join = &engine.Join{RightInputs: len(rights.branches), KeepLeft: rules.KeepLeft, KeepRight: rules.KeepRight}
		}
		emitted, err := emittedTypes[K2, V2](c.env, lefts.Types)
		if err != nil {
			return result, err
		}
		return r.after(c, both, settings, emitted)
	})
}

// onSide makes the values of a flow those of a join's shuffle.
func onSide[K, V, E any](from flow[K, V], types engine.Types[K, E], left bool, wrap func(K, V) (K, E)) flow[K, E] {
	result := converted(from, types, wrap)
	for i, b := range from.branches {
		result.branches[i].undecoded = b.undecoded.OnSide(left)
	}
	return result
}
