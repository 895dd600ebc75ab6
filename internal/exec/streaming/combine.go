package streaming

import (
	"iter"
	"slices"
	"strings"
)

const (
	// batchSize is how much of a mapper's output one combiner process gets, in bytes.
	batchSize = 16 << 20
	// pairSize is what a record costs in a batch, beside its text.
	pairSize = 32
)

// mapTask runs the mapper over a split, and the combiner over sorted batches of
// its output. The combiner may be nil.
func mapTask(mapper mapFunc, combiner *script, order keyOrder) func(iter.Seq2[string, string], *emitter) error {
	if order.compare == nil {
		order.compare = strings.Compare
	}
	return func(records iter.Seq2[string, string], out *emitter) error {
		if combiner == nil {
			return mapper(out.Task, records, into(out))
		}
		b := &batch{combiner: combiner, compare: order.compare, out: out}
		if err := mapper(out.Task, records, b.add); err != nil {
			return err
		}
		return b.combine()
	}
}

type pair struct{ key, value string }

type batch struct {
	combiner *script
	compare  func(a, b string) int
	out      *emitter
	pairs    []pair
	size     int
}

func (b *batch) add(key, value string) error {
	b.pairs = append(b.pairs, pair{key, value})
	if b.size += len(key) + len(value) + pairSize; b.size < batchSize {
		return nil
	}
	return b.combine()
}

func (b *batch) combine() error {
	pairs := b.pairs
	if len(pairs) == 0 {
		return nil
	}
	b.pairs, b.size = pairs[:0], 0
	slices.SortFunc(pairs, func(x, y pair) int { return b.compare(x.key, y.key) })
	return b.combiner.run(b.out.Task, func(yield func(key, value string) bool) {
		for _, p := range pairs {
			if !yield(p.key, p.value) {
				return
			}
		}
	}, into(b.out))
}
