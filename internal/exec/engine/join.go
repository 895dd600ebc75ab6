package engine

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/writable"
)

// Join describes a stage whose values are Eithers. The right side's inputs come
// first, and so do its values among those of a key.
type Join struct {
	// RightInputs is how many of the stage's inputs are the right side's.
	RightInputs int
	// KeepLeft and KeepRight say whose records count without a partner too.
	KeepLeft, KeepRight bool
}

// valueList holds one key's serialised values, in memory and then on disk.
type valueList struct {
	run     *stageRun
	limit   int
	held    []byte
	spilled []extent
	spill   spillFile
}

func (t *Task) newValueList() *valueList {
	r := t.run
	return &valueList{run: r, limit: int(min(r.env.Memory/int64(32*r.workers()), 16<<20))}
}

func (l *valueList) empty() bool { return len(l.held) == 0 && len(l.spilled) == 0 }

func (l *valueList) add(value []byte) error {
	if l.held = appendField(l.held, value); len(l.held) < l.limit {
		return nil
	}
	at, err := l.spill.add(l.run, l.held)
	l.held, l.spilled = l.held[:0], append(l.spilled, at)
	return err
}

// each calls use for every value, until it returns false. No more can be added.
func (l *valueList) each(use func(value []byte) bool) error {
	pass := func(values []byte) error {
		for len(values) > 0 {
			var value []byte
			if value, values = cutField(values); !use(value) {
				return errEnough
			}
		}
		return nil
	}
	var err error
	if len(l.spilled) > 0 {
		if err = l.spill.seal(); err == nil {
			err = l.spill.read(l.run, l.spilled, pass)
		}
	}
	if err == nil {
		err = pass(l.held)
	}
	if err == nil || errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (l *valueList) reset() error {
	l.held, l.spilled = l.held[:0], l.spilled[:0]
	return l.spill.remove(l.run)
}

// pairSink takes a key with a serialised value of each side, or nil for none. It
// returns false to stop.
type pairSink func(key, left, right []byte) bool

// Joined calls join for each pair of the task's records that have the same key. A
// missing side is nil, and the pointers are valid during the call.
func Joined[K, L, R any](t *Task, keys *writable.Type[K], lefts *writable.Type[L], rights *writable.Type[R], join func(K, *L, *R) error) error {
	var (
		key     K
		left    L
		right   R
		current []byte
	)
	blame := func(err error) error {
		return fmt.Errorf("joining key %s: %w", shortened(printBytes(keys.Descriptor, current)), err)
	}
	pair := func(keyData, leftData, rightData []byte) bool {
		current = keyData
		var l *L
		var r *R
		err := keys.Decode(&t.Arena, keyData, &key)
		if leftData != nil && err == nil {
			l, err = &left, lefts.Decode(&t.Arena, leftData, &left)
		}
		if rightData != nil && err == nil {
			r, err = &right, rights.Decode(&t.Arena, rightData, &right)
		}
		if err == nil {
			err = join(key, l, r)
		}
		if err == nil && t.state.Load() == 0 {
			return true
		}
		if err = cmp.Or(t.takeRejection(), err); err != nil {
			t.Fail(t.run.Shuffle.Steps[0].Blame(blame(err)))
		}
		return false
	}
	// A hash join runs inside the other side's map, whose record is not to blame for a panic.
	guard := func(work func() error) error {
		err := parallel.Guard(work)
		if errors.As(err, new(parallel.Panic)) {
			err = t.blameFollower(err, func(err error) error { return t.run.Shuffle.Steps[0].Blame(blame(err)) })
			t.Fail(err)
		}
		return err
	}
	if t.probe != nil {
		return t.probe(pair, guard)
	}
	return guard(func() error { return t.joinSorted(pair) })
}

// joinSorted holds each key's right values, and streams the left ones past them.
func (t *Task) joinSorted(pair pairSink) (err error) {
	rules, sorted, rights := t.run.Shuffle.Join, t.Sorted, t.newValueList()
	defer func() { err = cmp.Or(err, rights.reset()) }()
	var key, left []byte
	more := true
	withLeft := func(right []byte) bool {
		more = pair(key, left, right)
		return more
	}
	for ahead := sorted.Next(); ahead && more && err == nil; {
		key, left = append(key[:0], sorted.Key()...), nil
		for first := true; ahead && more && err == nil && (first || !sorted.StartsGroup()); ahead, first = sorted.Next(), false {
			switch value := sorted.Value(); {
			case value[0] == rightSide:
				err = rights.add(value[1:])
			case !rights.empty():
				left = value[1:]
				err = rights.each(withLeft)
			case rules.KeepLeft:
				more = pair(key, value[1:], nil)
			}
		}
		if left == nil && rules.KeepRight && more && err == nil {
			err = rights.each(withLeft)
		}
		err = cmp.Or(err, rights.reset())
	}
	return err
}

// CoGrouped calls reducer for each key, with the values of each side.
func CoGrouped[K, L, R any](t *Task, types Types[K, Either[L, R]], lefts *writable.Type[L], rights *writable.Type[R], reducer func(K, iter.Seq[L], iter.Seq[R]) error) (err error) {
	g := NewGroups(t, types, t.Sorted)
	defer g.Close()
	lists := [2]*valueList{rightSide: t.newValueList(), leftSide: t.newValueList()}
	reset := func() error { return cmp.Or(lists[0].reset(), lists[1].reset()) }
	defer func() { err = cmp.Or(err, reset()) }()
	for err == nil && g.Next() {
		for err == nil && g.step() {
			value := t.Sorted.Value()
			err = lists[value[0]].add(value[1:])
		}
		if err == nil && t.Sorted.Err() == nil {
			err = reducer(g.Key, listed(g, lists[leftSide], lefts), listed(g, lists[rightSide], rights))
		}
		err = cmp.Or(err, reset())
	}
	return err
}

func listed[K, V, T any](g *Groups[K, V], list *valueList, typ *writable.Type[T]) iter.Seq[T] {
	turn := g.turn
	return func(yield func(T) bool) {
		g.refuseStale(turn)
		var value T
		err := list.each(func(data []byte) bool {
			return !g.task.Stopped() && g.check(typ.Decode(&g.task.Arena, data, &value)) && yield(value)
		})
		if err != nil {
			g.task.Fail(err)
		}
	}
}
