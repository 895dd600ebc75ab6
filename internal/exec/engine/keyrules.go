package engine

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"reflect"

	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/writable"
)

// KeyRules are a stage's departures from its key type's own order and hash.
type KeyRules[K any] struct {
	Compare    func(a, b K) int
	Descending bool
	SameGroup  func(a, b K) bool
	Partition  func(key K, reducers int) int
	TotalOrder bool
	// NewSameGroup is SameGroup for serialised keys.
	NewSameGroup func() func(a, b []byte) bool
}

// keyDecoder decodes keys for a user's function, on one goroutine.
type keyDecoder[K any] struct {
	typ   *writable.Type[K]
	arena writable.Arena
	data  []byte // what key was decoded from
	key   K
	valid bool
}

// decode skips the work when it is given the same key again, as one side of each
// comparison in a merge is. It panics where the sort has no way to take an error.
func (d *keyDecoder[K]) decode(data []byte) K {
	if !d.valid || !bytes.Equal(data, d.data) {
		if err := d.typ.Decode(&d.arena, data, &d.key); err != nil {
			panic(fmt.Errorf("decoding a shuffled key, whose type does not read what it writes: %w", err))
		}
		d.data, d.valid = append(d.data[:0], data...), true
	}
	return d.key
}

func onDecoded[K, R any](typ *writable.Type[K], relate func(a, b K) R) func() func(a, b []byte) R {
	return func() func(a, b []byte) R {
		left, right := keyDecoder[K]{typ: typ}, keyDecoder[K]{typ: typ}
		return func(a, b []byte) R { return relate(left.decode(a), right.decode(b)) }
	}
}

// Order returns how the stage sorts and groups. Unranked means that records lose
// their place in the input, to a fold or a combiner.
func (r KeyRules[K]) Order(key *writable.Type[K], unranked bool) (order shuffle.Order) {
	if order.NewSameGroup = r.NewSameGroup; r.SameGroup != nil {
		order.NewSameGroup = onDecoded(key, r.SameGroup)
	}
	appendSortKey := shortSortKey(key.Descriptor)
	switch {
	case r.Compare != nil || appendSortKey == nil:
		r.orderByComparing(&order, key, unranked)
	case r.Descending:
		order.AppendSortKey = func(dst, data []byte) []byte {
			start := len(dst)
			dst = appendSortKey(dst, data)
			for i := start; i < len(dst); i++ {
				dst[i] = ^dst[i]
			}
			return dst
		}
	case key.Native == writable.NativeText || key.GoType == reflect.TypeFor[string]():
		order.Text = true
	case key.Native == writable.NativeLong && order.NewSameGroup == nil:
		order.AppendSortKey, order.AppendKey = appendSortKey, appendLongKey
	default:
		order.AppendSortKey = appendSortKey
	}
	return order
}

// shortSortKey is a type's AppendSortKey, or one that gives fewer bytes.
func shortSortKey(d *writable.Descriptor) func(dst, data []byte) []byte {
	if d.Native == writable.NativeLong {
		return appendLongSortKey
	}
	return d.AppendSortKey
}

// appendLongSortKey appends a byte for a long's sign and size, and then only the
// bytes that count. Most longs then fit the prefix that a shuffle sorts by.
func appendLongSortKey(dst, data []byte) []byte {
	if len(data) != 8 {
		return dst
	}
	n := int64(binary.BigEndian.Uint64(data))
	sign := n >> 63
	size := (bits.Len64(uint64(n^sign)) + 7) / 8
	first, rest := (0x80+byte(size))^byte(sign), uint64(n)<<(64-8*size)
	// The shuffle at once reads a word back, which would wait if it were written in parts.
	return append(binary.BigEndian.AppendUint64(dst, uint64(first)<<56|rest>>8), byte(rest))[:len(dst)+1+size]
}

// appendLongKey undoes appendLongSortKey.
func appendLongKey(dst, sortKey []byte) []byte {
	n := ^int64(int8(sortKey[0])) >> 63
	for _, b := range sortKey[1:] {
		n = n<<8 | int64(b)
	}
	return binary.BigEndian.AppendUint64(dst, uint64(n))
}

func (r KeyRules[K]) orderByComparing(order *shuffle.Order, key *writable.Type[K], unranked bool) {
	newCompare := func() func(a, b []byte) int { return key.Compare }
	if r.Compare != nil {
		newCompare = onDecoded(key, r.Compare)
	}
	order.NewCompare = func() func(a, b []byte) int {
		compare := newCompare()
		return func(a, b []byte) int {
			sign := cmp.Compare(compare(a, b), 0)
			if r.Descending {
				sign = -sign
			}
			// Of equal keys that are spelt differently, the first names the group.
			// Without ranks, only their bytes can make that the same on every run.
			if sign == 0 && unranked {
				return bytes.Compare(a, b)
			}
			return sign
		}
	}
	if unranked && order.NewSameGroup == nil {
		order.NewSameGroup = func() func(a, b []byte) bool {
			compare := newCompare()
			return func(a, b []byte) bool { return compare(a, b) == 0 }
		}
	}
}

// Partitioner returns a Shuffle.NewPartitioner.
//
//go:noinline
func (r KeyRules[K]) Partitioner(key *writable.Type[K]) func(reducers int) func([]byte) int {
	if r.TotalOrder {
		return nil
	}
	return func(reducers int) func([]byte) int {
		if r.Partition != nil {
			keys := keyDecoder[K]{typ: key}
			return func(data []byte) int { return r.Partition(keys.decode(data), reducers) }
		}
		hash, n := key.Hash, uint32(reducers)
		return func(data []byte) int { return int(uint32(hash(data)&math.MaxInt32) % n) }
	}
}
