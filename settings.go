package marfil

import (
	"errors"
	"fmt"
	"iter"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// shuffleSettings apply to the Reduce, Fold or Sort that a dataset is passed to.
type shuffleSettings[K, V any] struct {
	engine.KeyRules[K]
	set      string // the last method called, for messages
	reducers int
	combine  func(K, iter.Seq[V], *Emitter[K, V]) error
}

func (d *Dataset[K, V]) with(method string, change func(*shuffleSettings[K, V])) *Dataset[K, V] {
	changed := *d
	changed.shuffle.set = method
	change(&changed.shuffle)
	return &changed
}

// Reducers fixes how many partitions, and so parts, the Reduce, Fold or Sort of
// this dataset has. Otherwise Options.Reducers decides.
func (d *Dataset[K, V]) Reducers(n int) *Dataset[K, V] {
	changed := d.with("Reducers", func(s *shuffleSettings[K, V]) { s.reducers = n })
	if n < 1 && d.err == nil {
		changed.err = fmt.Errorf("a stage needs at least one reducer, not %d: for none, pass the mapped dataset straight to Write", n)
	}
	return changed
}

// PartitionBy chooses each key's partition, from 0 to reducers-1, when this
// dataset is shuffled. By default the key's hash does, as in Hadoop.
func (d *Dataset[K, V]) PartitionBy(partition func(key K, reducers int) int) *Dataset[K, V] {
	return d.with("PartitionBy", func(s *shuffleSettings[K, V]) { s.Partition = partition })
}

// TotalOrder makes each partition a range of keys, so that the parts are in order
// when read one after another. To find the ranges, a sample of the input is mapped
// an extra time.
func (d *Dataset[K, V]) TotalOrder() *Dataset[K, V] {
	return d.with("TotalOrder", func(s *shuffleSettings[K, V]) { s.TotalOrder = true })
}

// SortBy replaces the keys' own order when this dataset is shuffled. Keys that
// compare equal are one key. It is several times slower than a key type whose
// fields are in the wanted order.
func (d *Dataset[K, V]) SortBy(compare func(a, b K) int) *Dataset[K, V] {
	return d.with("SortBy", func(s *shuffleSettings[K, V]) { s.Compare = compare })
}

// Descending reverses the order of keys when this dataset is shuffled.
func (d *Dataset[K, V]) Descending() *Dataset[K, V] {
	return d.with("Descending", func(s *shuffleSettings[K, V]) { s.Descending = true })
}

// GroupBy says which keys share a call of the reducer, for a secondary sort. The
// sort order must keep each group together, and PartitionBy or TotalOrder must
// send it to one partition.
func (d *Dataset[K, V]) GroupBy(sameGroup func(a, b K) bool) *Dataset[K, V] {
	return d.with("GroupBy", func(s *shuffleSettings[K, V]) { s.SameGroup = sameGroup })
}

// Combine shrinks this dataset before it is shuffled, by calling combiner on
// some values of a key at a time. The job's result must not depend on how often
// that happens, nor on the order of values.
func (d *Dataset[K, V]) Combine(combiner func(key K, values iter.Seq[V], out *Emitter[K, V]) error) *Dataset[K, V] {
	return d.with("Combine", func(s *shuffleSettings[K, V]) { s.combine = combiner })
}

// forValues returns settings for the same keys with values of another type.
func forValues[V2, K, V any](s shuffleSettings[K, V], step engine.Step) (shuffleSettings[K, V2], error) {
	result := shuffleSettings[K, V2]{KeyRules: s.KeyRules, set: s.set, reducers: s.reducers}
	if s.combine != nil || s.SameGroup != nil {
		return result, fmt.Errorf("%s takes neither Combine nor GroupBy", step)
	}
	return result, nil
}

// forPairs returns settings for keys that have a second part.
func forPairs[S, V2, K, V any](s shuffleSettings[K, V], step engine.Step) (shuffleSettings[engine.Pair[K, S], V2], error) {
	result := shuffleSettings[engine.Pair[K, S], V2]{set: s.set, reducers: s.reducers}
	result.Descending, result.TotalOrder = s.Descending, s.TotalOrder
	if s.Partition != nil {
		result.Partition = func(key engine.Pair[K, S], reducers int) int { return s.Partition(key.First, reducers) }
	}
	if s.combine != nil || s.SameGroup != nil || s.Compare != nil {
		return result, fmt.Errorf("%s takes none of Combine, GroupBy and SortBy", step)
	}
	return result, s.checkStatically()
}

// checkStatically refuses what it can while the job is being built.
func (s shuffleSettings[K, V]) checkStatically() error {
	if s.TotalOrder && s.Partition != nil {
		return errors.New("a stage cannot have both TotalOrder and PartitionBy")
	}
	key, err := writable.Of[K]()
	if isRaw[K]() {
		return nil
	} else if err != nil {
		return fmt.Errorf("key type: %w", err)
	}
	return s.check(key.Descriptor)
}

func (s shuffleSettings[K, V]) check(key *writable.Descriptor) error {
	// A job that says how to order and place keys needs nothing more of their type.
	if key.NotKey == nil || s.Compare != nil && (s.Partition != nil || s.TotalOrder || s.reducers == 1) {
		return nil
	}
	return fmt.Errorf("unsuitable key: %w", key.NotKey)
}

func (s shuffleSettings[K, V]) compile(env *task.Env, key *writable.Type[K], folded bool) *engine.Shuffle {
	compiled := &engine.Shuffle{Order: s.Order(key, folded || s.combine != nil), NewPartitioner: s.Partitioner(key), Reducers: s.reducers}
	if byHash := compiled.NewPartitioner; s.mayScatterGroups() {
		compiled.NewPartitioner = func(reducers int) func([]byte) int {
			if reducers > 1 {
				env.Warnf("GroupBy without PartitionBy or TotalOrder: the hash of the whole key may spread a group over the %d reducers", reducers)
			}
			return byHash(reducers)
		}
	}
	return compiled
}

// mayScatterGroups reports that nothing keeps a group's keys in one partition.
// Such a job is right with one reducer, so the mistake is easy to miss.
func (s shuffleSettings[K, V]) mayScatterGroups() bool {
	_, ownHash := any(new(K)).(interface{ Hash() int32 })
	return s.SameGroup != nil && s.Partition == nil && !s.TotalOrder && !ownHash
}
