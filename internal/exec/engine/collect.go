package engine

import (
	"cmp"
	"fmt"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/exec/shuffle"
)

// Collector takes a worker's map output into the shuffle.
type Collector[K, V any] struct {
	Emit  func(K, V)
	Flush func() error
	// Sink, if set, takes serialised records as Emit takes others.
	Sink Sink
}

// mapOutput wraps add so that it counts what a map emits, and shows a report its keys.
//
//go:noinline
func (t *Task) mapOutput(add Sink) Sink {
	records, bytes, heavy := t.counter(MapOutputRecords), t.counter(MapOutputBytes), t.heavy
	return func(key, value []byte) error {
		*records++
		*bytes += int64(len(key) + len(value))
		if heavy != nil && heavy.due() {
			heavy.add(key)
		}
		return add(key, value)
	}
}

// Collect passes each record straight to the shuffle.
func Collect[K, V any](t *Task, types Types[K, V], to *shuffle.Writer) Collector[K, V] {
	add := t.mapOutput(to.Add)
	return Collector[K, V]{Emit: Serialise(t, types, add), Sink: add}
}

// CollectCombined sorts records in a buffer of their own, and passes on what
// combine emits for each group.
func CollectCombined[K, V any](t *Task, types Types[K, V], to *shuffle.Writer, combine func(g *Groups[K, V], emit func(K, V)) error) Collector[K, V] {
	combined := t.counter(CombineOutputRecords)
	emit := Serialise(t, types, func(key, value []byte) error {
		*combined++
		return to.Add(key, value)
	})
	front := to.NewCombiner(func(sorted *shuffle.Reader) error {
		// The combiner interrupts the mapper, whose record it has nothing to do with.
		locate, mayWriteNamed := t.locate, t.mayWriteNamed
		t.mayWriteNamed = false
		groups := NewGroups(t, types, sorted)
		err := parallel.Guard(func() error { return combine(groups, emit) })
		defer groups.Close()
		if err = cmp.Or(t.takeRejection(), err); err != nil {
			err = fmt.Errorf("combining %w", groups.blame(err))
		}
		t.locate, t.mayWriteNamed = locate, mayWriteNamed
		records, _ := sorted.Counts()
		*t.counter(CombineInputRecords) += records
		return cmp.Or(t.failure(), err, sorted.Err())
	})
	return Collector[K, V]{Emit: Serialise(t, types, t.mapOutput(front.Add)), Flush: front.Flush}
}
