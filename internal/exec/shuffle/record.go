// Package shuffle sorts a stage's records by partition and key within a memory
// budget.
//
// Each worker appends serialised records to pages through a Writer. While they
// fit, only 16-byte entries (key prefix, position) are sorted, in one array and
// on all cores. Past the budget each Writer spills sorted runs, which are merged
// once. Either way a partition is read as slices that hold whole keys, so that
// one partition can keep all cores busy. Equal keys stay in the order of their
// Rank, and then in the order in which they were added.
//
// In a page, a record is
//
//	uvarint cut | uvarint head length | uvarint value length | head | value
//
// The head holds the key and the bytes to sort by. A Text key is the whole head
// and sorts by head[cut:]; any other sorts by head[:cut], and is head[cut:] unless
// Order.AppendKey gives it back.
package shuffle

import (
	"bytes"
	"cmp"
	"encoding/binary"
)

// Order says how keys sort and group. It has one of Text, AppendSortKey and NewCompare.
type Order struct {
	// Text means that keys are Text values, which sort by their payload.
	Text bool
	// AppendSortKey appends bytes that sort as the key does.
	AppendSortKey func(dst, key []byte) []byte
	// AppendKey, if set, undoes an AppendSortKey that gave any bytes, and the key
	// is then not stored. It does not go with NewSameGroup.
	AppendKey func(dst, sortKey []byte) []byte
	// NewCompare returns a comparison of keys for the use of one goroutine.
	NewCompare func() func(a, b []byte) int
	// NewSameGroup, if set, likewise returns a test of whether two keys belong
	// to one group. By default those that compare equal do.
	NewSameGroup func() func(a, b []byte) bool
}

// Rank is a place in the input: a split, and a batch of records within it.
type Rank struct{ Split, Batch uint32 }

func (r Rank) packed() uint64 { return uint64(r.Split)<<32 | uint64(r.Batch) }

// head is a record's key together with the bytes that it sorts by.
type head struct {
	bytes []byte
	cut   int
}

func (h head) key(text bool) []byte {
	if text {
		return h.bytes
	}
	return h.bytes[h.cut:]
}

func (h head) sortKey(text bool) []byte {
	if text {
		return h.bytes[h.cut:]
	}
	return h.bytes[:h.cut]
}

const (
	shortHeaderSize = 3
	maxHeaderSize   = 3 * binary.MaxVarintLen64
)

func appendHeader(dst []byte, cut, headSize, valueSize int) []byte {
	dst = binary.AppendUvarint(dst, uint64(cut))
	dst = binary.AppendUvarint(dst, uint64(headSize))
	return binary.AppendUvarint(dst, uint64(valueSize))
}

// extents locates a record's parts: the head is b[start:middle] and the value
// b[middle:end]. End is 0 if b does not begin with a whole record.
func extents(b []byte) (cut, start, middle, end int) {
	if len(b) >= 3 && b[0]|b[1]|b[2] < 0x80 {
		middle = 3 + int(b[1])
		if end = middle + int(b[2]); end <= len(b) && b[0] <= b[1] {
			return int(b[0]), 3, middle, end
		}
		return 0, 0, 0, 0
	}
	var sizes [3]int
	for i := range sizes {
		size, n := binary.Uvarint(b[start:])
		if n <= 0 || size > uint64(len(b)) {
			return 0, 0, 0, 0
		}
		sizes[i], start = int(size), start+n
	}
	middle = start + sizes[1]
	if end = middle + sizes[2]; end > len(b) || sizes[0] > sizes[1] {
		return 0, 0, 0, 0
	}
	return sizes[0], start, middle, end
}

func headOf(record []byte) head {
	cut, start, middle, _ := extents(record)
	return head{record[start:middle], cut}
}

// prefixBytes is how much of a sort key one prefix holds.
const prefixBytes = 7

// prefixOf packs a sort key's first bytes above its length, which is capped at
// prefixBytes+1. Equal prefixes with a lower length therefore mean equal keys.
func prefixOf(sortKey []byte) uint64 {
	if len(sortKey) > prefixBytes {
		return binary.BigEndian.Uint64(sortKey)&^0xff | (prefixBytes + 1)
	}
	var word uint64
	if cap(sortKey) >= 8 {
		word = binary.BigEndian.Uint64(sortKey[:8]) &^ (^uint64(0) >> (8 * uint(len(sortKey)) & 63))
	} else {
		for i, b := range sortKey {
			word |= uint64(b) << (56 - 8*i)
		}
	}
	return word | uint64(len(sortKey))
}

func keyContinues(prefix uint64) bool { return byte(prefix) > prefixBytes }

// comparer applies an Order on one goroutine.
type comparer struct {
	text        bool
	compareKeys func(a, b []byte) int
	sameKeys    func(a, b []byte) bool
}

func (o *Order) newComparer() comparer {
	c := comparer{text: o.Text}
	if o.NewCompare != nil {
		c.compareKeys = o.NewCompare()
	}
	if o.NewSameGroup != nil {
		c.sameKeys = o.NewSameGroup()
	}
	return c
}

func (c *comparer) compare(a, b head) int {
	if c.compareKeys != nil {
		return cmp.Compare(c.compareKeys(a.key(c.text), b.key(c.text)), 0)
	}
	return bytes.Compare(a.sortKey(c.text), b.sortKey(c.text))
}

func (c *comparer) sameGroup(a, b head) bool {
	switch {
	case c.sameKeys != nil:
		return c.sameKeys(a.key(c.text), b.key(c.text))
	case c.compareKeys != nil:
		return c.compareKeys(a.key(c.text), b.key(c.text)) == 0
	}
	return bytes.Equal(a.sortKey(c.text), b.sortKey(c.text))
}

// before reports whether a's group comes before b's.
func (c *comparer) before(a, b head) bool { return c.compare(a, b) < 0 && !c.sameGroup(a, b) }
