package inflate

import (
	"math/bits"
	"sync"
)

const (
	longestCode = 15
	firstBits   = 10
	firstMask   = 1<<firstBits - 1
	secondSize  = 1 << (longestCode - firstBits)

	literalSymbols  = 288
	distanceSymbols = 32
	endOfBlock      = 256
)

// entry says what a code stands for. From the low end, it has a byte for the bits that
// the code and its extra bits take, four bits for the code's alone, four flags,
// and a value. The zero entry is no code.
type entry uint32

const (
	isLiteral entry = 1 << (12 + iota)
	isNumber
	isEnd
	// isLink has as its value the start of the longer codes' entries.
	isLink
)

func (e entry) size() uint { return uint(e & 63) }

func (e entry) value() int { return int(e >> 16) }

// plusExtra returns a length or a distance, given the bits from its code on.
func (e entry) plusExtra(bits uint64) int { return e.value() + int(bits&(1<<e.size()-1)>>(e>>8&15)) }

// table finds a code's entry from the next bits.
type table struct {
	first  [1 << firstBits]entry
	second []entry
}

func (t *table) follow(link entry, bits uint64) entry {
	return t.second[link.value()+int(bits>>firstBits)%secondSize]
}

// The entries of each alphabet's symbols, without their codes.
var literalEntries, distanceEntries = func() (literals [literalSymbols]entry, distances [distanceSymbols]entry) {
	for i := range endOfBlock {
		literals[i] = isLiteral | entry(i)<<16
	}
	number := func(entries []entry, value, perSize int) {
		for i := range entries {
			extra := max(0, i/perSize-1)
			entries[i], value = isNumber|entry(value<<16|extra), value+1<<extra
		}
	}
	literals[endOfBlock], literals[285] = isEnd, isNumber|longestMatch<<16
	number(literals[endOfBlock+1:285], 3, 4)
	number(distances[:30], 1, 2)
	return literals, distances
}()

var fixedTables = sync.OnceValue(func() (tables *[2]table) {
	var sizes [literalSymbols + distanceSymbols]uint8
	start := 0
	for _, part := range [][2]int{{144, 8}, {256, 9}, {280, 7}, {literalSymbols, 8}, {len(sizes), 5}} {
		for ; start < part[0]; start++ {
			sizes[start] = uint8(part[1])
		}
	}
	tables = new([2]table)
	tables[0].build(sizes[:literalSymbols], literalEntries[:])
	tables[1].build(sizes[literalSymbols:], distanceEntries[:])
	return tables
})

// build fills the table from the sizes of the symbols' codes, and reports whether
// they make a code: a complete one, or at most one code of one bit.
func (t *table) build(sizes []uint8, symbols []entry) bool {
	var counts, next [longestCode + 1]int
	for _, size := range sizes {
		counts[size]++
	}
	code := 0
	for size := 1; size <= longestCode; size++ {
		next[size], code = 2*code, 2*code+counts[size]
	}
	if used := len(sizes) - counts[0]; code != 1<<longestCode && (used > 1 || used != counts[1]) {
		return false
	}
	t.first, t.second = [1 << firstBits]entry{}, t.second[:0]
	for symbol, size := range sizes {
		if size == 0 {
			continue
		}
		code, step := int(bits.Reverse16(uint16(next[size]))>>(16-size)), 1<<size
		next[size]++
		entries := t.first[:]
		if size > firstBits {
			link := &t.first[code&firstMask]
			if *link == 0 {
				*link, t.second = isLink|entry(len(t.second))<<16, append(t.second, make([]entry, secondSize)...)
			}
			entries, code, step = t.second[link.value():][:secondSize], code>>firstBits, step>>firstBits
		}
		for e := symbols[symbol] + entry(size)<<8 + entry(size); code < len(entries); code += step {
			entries[code] = e
		}
	}
	return true
}

// readTables reads a block's two codes, whose sizes are themselves in a code.
func (d *decoder) readTables() error {
	literals, distances, stated := d.take(5)+257, d.take(5)+1, d.take(4)+4
	order := [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	var room [literalSymbols + distanceSymbols]uint8
	for _, symbol := range order[:stated] {
		room[symbol] = uint8(d.take(3))
	}
	sizes := room[:literals+distances]
	if literals > 286 || distances > 30 || !d.literals.build(room[:len(order)], literalEntries[:]) || !d.readSizes(sizes) ||
		!d.literals.build(sizes[:literals], literalEntries[:]) || !d.distances.build(sizes[literals:], distanceEntries[:]) {
		return errDamaged
	}
	return nil
}

func (d *decoder) readSizes(sizes []uint8) bool {
	for i := 0; i < len(sizes); {
		d.refill()
		e := d.literals.first[d.bits&firstMask]
		d.take(e.size())
		size, times := uint8(e.value()), 1
		switch {
		case e == 0 || size == 16 && i == 0:
			return false
		case size == 16:
			size, times = sizes[i-1], 3+d.take(2)
		case size == 17:
			size, times = 0, 3+d.take(3)
		case size == 18:
			size, times = 0, 11+d.take(7)
		}
		if i+times > len(sizes) {
			return false
		}
		for ; times > 0; i, times = i+1, times-1 {
			sizes[i] = size
		}
	}
	return true
}
