package parquet

import (
	"bytes"
	"hash/maphash"
	"math"
	"math/bits"

	spec "github.com/parquet-go/parquet-go/format"
)

// A dictionary is given up when it outgrows dictionaryBytes, or when it has
// manyEntries and heads for more than a third of the values.
const (
	manyEntries     = 1 << 15
	dictionaryBytes = 8 << 20
)

// interner numbers the distinct values of a chunk, in the order in which they come.
type interner struct {
	// slots is a table with open addressing, at most half full.
	slots []slot
	shift uint
	// distinct has the values, and ends the end of each.
	distinct run
	ends     []int
	// total is the number of values.
	total int
}

// slot has a value's key, which for up to seven bytes or a number is the value itself.
type slot struct {
	key uint64
	// number is the index plus one.
	number uint32
}

var (
	seed     = maphash.MakeSeed()
	slotPool pool[slot]
)

// buildDictionary returns the distinct ones of n plain values, and the index of
// each value, or no indexes if plain values would be smaller.
func buildDictionary(f *field, values []byte, n int) (distinct run, indexes []uint32) {
	if f.element.Type.V == spec.Boolean || n < 2 {
		return run{}, nil
	}
	t := interner{slots: make([]slot, 16), shift: 64 - 4, ends: []int{0}, total: n}
	defer func() { slotPool.put(t.slots) }()
	indexes = indexPool.get(n)
	// Keys are loaded as whole words.
	padded, fits := values[:len(values)+slack], false
	if 0 < f.width && f.width <= 8 {
		fits = t.internNumbers(indexes, padded, f.width)
	} else {
		fits = t.internStrings(indexes, padded, f.width)
	}
	if !fits || len(t.distinct.values)+n*bits.Len(uint(t.distinct.count))/8 >= len(values) {
		t.distinct.release()
		indexPool.put(indexes)
		return run{}, nil
	}
	return t.distinct, indexes
}

func (t *interner) home(key uint64) int {
	const golden = 0x9e3779b97f4a7c15
	return int((key ^ key>>32) * golden >> (t.shift & 63))
}

func (t *interner) internNumbers(indexes []uint32, values []byte, width int) bool {
	mask := ^uint64(0) >> (64 - 8*width)
	for i := range indexes {
		key := le.Uint64(values[i*width:]) & mask
		at := t.home(key)
		for t.slots[at].key != key && t.slots[at].number != 0 {
			at = (at + 1) & (len(t.slots) - 1)
		}
		if indexes[i] = t.slots[at].number - 1; t.slots[at].number == 0 {
			if indexes[i] = uint32(t.distinct.count); !t.add(at, key, values[i*width:][:width], i) {
				return false
			}
		}
	}
	return true
}

func (t *interner) internStrings(indexes []uint32, values []byte, width int) bool {
	const hashed = 1 << 63
	end := 0
	for i := range indexes {
		begin, start := end, end
		if end += width; width == 0 {
			start, end = begin+4, begin+4+int(le.Uint32(values[begin:]))
		}
		var key uint64
		if size := uint(end - start); size < 8 {
			key = le.Uint64(values[start:])&(1<<(8*size&63)-1) | uint64(size)<<56
		} else {
			key = maphash.Bytes(seed, values[start:end]) | hashed
		}
		at := t.home(key)
		for ; t.slots[at].number != 0; at = (at + 1) & (len(t.slots) - 1) {
			if s := t.slots[at]; s.key == key && (key < hashed || bytes.Equal(values[begin:end], t.distinct.values[t.ends[s.number-1]:t.ends[s.number]])) {
				break
			}
		}
		if indexes[i] = t.slots[at].number - 1; t.slots[at].number == 0 {
			if indexes[i] = uint32(t.distinct.count); !t.add(at, key, values[begin:end], i) {
				return false
			}
		}
	}
	return true
}

// add puts a new value, which comes after seen others, into a free slot, or gives up.
func (t *interner) add(at int, key uint64, value []byte, seen int) bool {
	d := &t.distinct
	if d.count >= t.total/2 || len(d.values)+len(value) > dictionaryBytes || d.count%manyEntries == 0 && d.count > 0 && !t.promising(seen) {
		return false
	}
	d.count, d.values = d.count+1, bytePool.add(d.values, value)
	t.slots[at], t.ends = slot{key, uint32(d.count)}, append(t.ends, len(d.values))
	// A small table is kept sparser, since a collision costs a mispredicted branch.
	if sparse := 2 + 6*oneIf(d.count < 1<<10); sparse*d.count > len(t.slots) {
		t.grow()
	}
	return true
}

// promising reports whether the entries are no more than so many draws from a third of the total would give.
func (t *interner) promising(seen int) bool {
	kinds := float64(t.total) / 3
	return t.distinct.count <= seen/3 || float64(t.distinct.count) <= -kinds*math.Expm1(-float64(seen)/kinds)
}

func (t *interner) grow() {
	old := t.slots
	defer slotPool.put(old)
	t.slots, t.shift = slotPool.get(4*len(old)), t.shift-2
	clear(t.slots)
	for _, s := range old {
		if s.number != 0 {
			at := t.home(s.key)
			for t.slots[at].number != 0 {
				at = (at + 1) & (len(t.slots) - 1)
			}
			t.slots[at] = s
		}
	}
}
