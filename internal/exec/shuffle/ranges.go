package shuffle

import (
	"slices"
	"sort"
)

// headFor builds a key's head, in buffer if it needs one.
func (o *Order) headFor(buffer, key []byte) head {
	switch {
	case o.Text:
		return head{append(buffer[:0], key...), textPrefixSize(key)}
	case o.AppendSortKey != nil:
		buffer = o.AppendSortKey(buffer[:0], key)
		return head{append(buffer, key...), len(buffer)}
	}
	return head{append(buffer[:0], key...), 0}
}

func (o *Order) headsFor(keys [][]byte) []head {
	heads := make([]head, len(keys))
	for i, key := range keys {
		heads[i] = o.headFor(nil, key)
	}
	return heads
}

// Cuts picks the keys that divide a sample into even, ordered partitions.
func (o *Order) Cuts(sample [][]byte, partitions int) (cuts [][]byte) {
	heads, order := o.headsFor(sample), o.newComparer()
	slices.SortStableFunc(heads, order.compare)
	for i := 1; i < partitions && len(heads) > 0; i++ {
		cuts = append(cuts, heads[i*len(heads)/partitions].key(o.Text))
	}
	return cuts
}

// RangePartitioner returns a Config.NewPartitioner that starts a partition at
// the group of each cut.
func (o *Order) RangePartitioner(cuts [][]byte) func() func(key []byte) int {
	bounds := o.headsFor(cuts)
	return func() func([]byte) int {
		var current head
		order := o.newComparer()
		return func(key []byte) int {
			current = o.headFor(current.bytes, key)
			return sort.Search(len(bounds), func(i int) bool { return order.before(current, bounds[i]) })
		}
	}
}
