package engine

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"github.com/marfil/marfil/internal/exec/shuffle"
)

var (
	errValuesSpent = errors.New("a key's values can be read only once: collect them to read them again")
	errValuesStale = errors.New("a key's values were read after their call had returned")
)

// Groups decodes sorted records, key by key.
type Groups[K, V any] struct {
	task   *Task
	types  Types[K, V]
	sorted *shuffle.Reader

	// Key is the first key of the current group.
	Key   K
	key   K
	value V

	inGroup bool
	fresh   bool // the reader stands on the group's first record, still unread
	ahead   bool // the reader stands on the next group's first record
	spent   bool
	// turn counts the groups, so that an iterator knows when it has expired.
	turn int
}

// NewGroups starts before the first group.
func NewGroups[K, V any](t *Task, types Types[K, V], sorted *shuffle.Reader) *Groups[K, V] {
	g := &Groups[K, V]{task: t, types: types, sorted: sorted}
	t.locate = func(err error) error { return fmt.Errorf("reducing %w", g.blame(err)) }
	return g
}

func (g *Groups[K, V]) blame(err error) error {
	if !g.inGroup {
		return fmt.Errorf("partition %d: %w", g.task.Number, err)
	}
	return fmt.Errorf("key %s: %w", shortened(printValue(g.types.Key, g.Key)), err)
}

// Next moves to the next group. It returns false at the end, or when the task
// is to stop.
func (g *Groups[K, V]) Next() bool {
	if g.turn++; g.task.state.Load()&g.stopOn() != 0 {
		return false
	}
	for !g.ahead {
		if g.inGroup = g.sorted.Next(); !g.inGroup {
			return false
		}
		g.ahead = g.sorted.StartsGroup()
	}
	g.inGroup, g.fresh, g.ahead, g.spent = true, true, false, false
	return g.check(g.types.Key.Decode(&g.task.Arena, g.sorted.Key(), &g.Key))
}

// Close makes the last group's iterators expire.
func (g *Groups[K, V]) Close() { g.turn++ }

// stopOn leaves out halted for a combiner, as that concerns the mapper's input.
func (g *Groups[K, V]) stopOn() uint32 {
	if g.task.Reducing {
		return failed | rejected | halted
	}
	return failed | rejected
}

func (g *Groups[K, V]) check(err error) bool {
	if err != nil {
		g.task.Fail(fmt.Errorf("decoding a shuffled record, whose type does not read what it writes: %w", err))
	}
	return err == nil
}

// step moves the reader to the group's next record.
func (g *Groups[K, V]) step() bool {
	if g.fresh {
		g.fresh = false
	} else if g.spent {
		return false
	} else if more := g.sorted.Next(); !more || g.sorted.StartsGroup() {
		g.ahead, g.spent = more, true
		return false
	}
	return true
}

// advance decodes the group's next value.
func (g *Groups[K, V]) advance() bool {
	return g.step() && g.check(g.types.Value.Decode(&g.task.Arena, g.sorted.Value(), &g.value))
}

// refuseStale panics too, as the task that it fails may have ended long ago.
func (g *Groups[K, V]) refuseStale(turn int) {
	if turn != g.turn {
		g.task.Fail(errValuesStale)
		panic(errValuesStale)
	}
}

func (g *Groups[K, V]) readable(turn int) bool {
	if g.refuseStale(turn); g.spent {
		g.task.Reject(errValuesSpent)
	}
	return !g.task.Stopped()
}

// Values iterates over the current group's values.
func (g *Groups[K, V]) Values() iter.Seq[V] {
	turn := g.turn
	return func(yield func(V) bool) {
		for ok := g.readable(turn); ok; {
			ok = g.advance() && yield(g.value)
			g.refuseStale(turn)
		}
	}
}

// Records iterates over the current group's values, each with its own key.
func (g *Groups[K, V]) Records() iter.Seq2[K, V] {
	turn := g.turn
	return func(yield func(K, V) bool) {
		for ok := g.readable(turn); ok; {
			ok = g.advance() && g.check(g.types.Key.Decode(&g.task.Arena, g.sorted.Key(), &g.key)) && yield(g.key, g.value)
			g.refuseStale(turn)
		}
	}
}

// Fold folds the current group's values.
func (g *Groups[K, V]) Fold(fold func(a, b V) V) V {
	g.advance()
	result := g.value
	for g.advance() {
		result = fold(result, g.value)
	}
	return result
}

// Copy passes sorted records on as they are.
func Copy(sorted *shuffle.Reader, to Sink) (err error) {
	for err == nil && sorted.Next() {
		err = to(sorted.Key(), sorted.Value())
	}
	return cmp.Or(err, sorted.Err())
}
