package shuffle

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// maxDigitBits keeps a pass's counters and write positions in the first-level cache.
	maxDigitBits = 11
	// insertionLimit is the size up to which counting costs more than it saves.
	insertionLimit = 20
)

// digit picks the leading bits in which prefixes differ. It has two fields, to
// pass over the bits that all characters of a text have in common.
type digit struct {
	highShift, lowShift uint8
	highMask, lowMask   uint64
}

func chooseDigit(varying uint64, width int) digit {
	if varying == 0 || width <= 0 {
		return digit{}
	}
	top := bits.Len64(varying)
	byteStart := (top - 1) &^ 7
	bottom := max(byteStart+bits.TrailingZeros64(varying>>byteStart), top-width)
	lowTop := bits.Len64(varying & (1<<bottom - 1))
	lowWidth := min(width-(top-bottom), lowTop)
	return digit{
		highShift: uint8(bottom - lowWidth), highMask: (1<<(top-bottom) - 1) << lowWidth,
		lowShift: uint8(lowTop - lowWidth), lowMask: 1<<lowWidth - 1,
	}
}

func (d digit) of(prefix uint64) uint64 {
	return prefix>>(d.highShift&63)&d.highMask | prefix>>(d.lowShift&63)&d.lowMask
}

func (d digit) bits() uint64 { return d.highMask<<d.highShift | d.lowMask<<d.lowShift }

func (d digit) width() int { return bits.Len64(d.highMask | d.lowMask) }

func varyingBits(entries []entry, reference uint64) (varying uint64) {
	for i := range entries {
		varying |= entries[i].prefix ^ reference
	}
	return varying
}

// radixSorter is one worker's stable most-significant-digit sort.
type radixSorter struct {
	table   *pageTable
	text    bool
	scratch []entry
	counts  []uint32 // a stack, with one frame per level of recursion
}

// sort orders entries whose sort keys agree up to depth, where their prefixes
// begin. It loops on the largest bucket, which bounds the recursion.
func (r *radixSorter) sort(entries []entry, depth int) {
	for len(entries) > 1 {
		if len(entries) <= insertionLimit {
			r.sortFew(entries, depth)
			return
		}
		if varying := varyingBits(entries, entries[0].prefix); varying != 0 {
			entries = r.sortAllButLargest(entries, depth, varying)
		} else if keyContinues(entries[0].prefix) {
			depth = r.deepen(entries, depth)
		} else {
			return
		}
	}
}

func (r *radixSorter) sortAllButLargest(entries []entry, depth int, varying uint64) (largest []entry) {
	width, frame, scratch := min(bits.Len(uint(len(entries))), maxDigitBits), len(r.counts), r.scratch[:len(entries)]
	r.counts = slices.Grow(r.counts, 1<<width)
	d := chooseDigit(varying, width)
	ends := r.counts[frame : frame+1<<d.width()]
	// Two digits that settle the order go lower first, which leaves no small buckets to sort.
	rest := varying &^ d.bits()
	if lower := chooseDigit(rest, width); rest != 0 && rest&^lower.bits() == 0 && !keyContinues(entries[0].prefix|varying) {
		scatter(scratch, entries, lower, r.counts[frame:frame+1<<lower.width()])
		scatter(entries, scratch, d, ends)
		return nil
	}
	scatter(scratch, entries, d, ends)
	copy(entries, scratch)
	r.counts = r.counts[:frame+len(ends)]
	// If the digit takes all that varies, each bucket will read its records at once.
	start, fetched := uint32(0), len(entries)
	if rest == 0 && keyContinues(entries[0].prefix) {
		fetched = 0
	}
	for _, end := range ends {
		for fetched = max(fetched, int(start)); fetched < min(int(start)+2*prefetchBatch, len(entries)); fetched += prefetchBatch {
			r.table.prefetch(entries[fetched:], reach(depth+prefixBytes))
		}
		if end-start > 1 {
			bucket := entries[start:end]
			if len(bucket) > len(largest) {
				bucket, largest = largest, bucket
			}
			r.sort(bucket, depth)
		}
		start = end
	}
	r.counts = r.counts[:frame]
	return largest
}

// scatter copies entries to dst in order of a digit, and leaves each bucket's end in ends.
func scatter(dst, entries []entry, d digit, ends []uint32) {
	clear(ends)
	for i := range entries {
		ends[d.of(entries[i].prefix)]++
	}
	position := uint32(0)
	for i, count := range ends {
		ends[i], position = position, position+count
	}
	for _, e := range entries {
		next := &ends[d.of(e.prefix)]
		dst[*next] = e
		*next++
	}
}

func (r *radixSorter) sortFew(entries []entry, depth int) {
	tied := false
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].prefix > e.prefix; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
		tied = tied || j > 0 && entries[j-1].prefix == e.prefix
	}
	for start := 0; tied && start < len(entries); {
		end := start + 1
		for end < len(entries) && entries[end].prefix == entries[start].prefix {
			end++
		}
		if ties := entries[start:end]; len(ties) > 1 && keyContinues(ties[0].prefix) {
			r.sortFew(ties, r.deepen(ties, depth))
		}
		start = end
	}
}

// deepen gives entries with equal prefixes the next bytes in which they may differ.
func (r *radixSorter) deepen(entries []entry, depth int) int {
	depth += prefixBytes
	r.table.prefetch(entries, reach(depth))
	depth += r.commonLength(entries, r.sortKey(entries[0])[depth:], depth)
	r.loadPrefixes(entries, depth)
	return depth
}

// reach is how far into a record the prefix at depth ends.
func reach(depth int) int { return shortHeaderSize + depth + prefixBytes + 1 }

func (r *radixSorter) sortKey(e entry) []byte { return headOf(r.table.record(e)).sortKey(r.text) }

// commonLength returns how many bytes of common all sort keys have at depth. It
// gives up, with 0, when skipping them would save less than finding them costs.
func (r *radixSorter) commonLength(entries []entry, common []byte, depth int) int {
	for i, e := range entries {
		if len(common) < prefixBytes {
			return 0
		}
		if i%prefetchBatch == 0 && i+prefetchBatch < len(entries) {
			r.table.prefetch(entries[i+prefetchBatch:], reach(depth+len(common)))
		}
		common = common[:mismatch(common, r.sortKey(e)[depth:])]
	}
	return len(common)
}

func (r *radixSorter) loadPrefixes(entries []entry, depth int) {
	for i := range entries {
		if i%prefetchBatch == 0 && i+prefetchBatch < len(entries) {
			r.table.prefetch(entries[i+prefetchBatch:], reach(depth))
		}
		entries[i].prefix = prefixOf(r.sortKey(entries[i])[depth:])
	}
}

// mismatch returns the length of the common start of a and b.
func mismatch(a, b []byte) (i int) {
	n := min(len(a), len(b))
	for ; i+8 <= n; i += 8 {
		if differing := binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:]); differing != 0 {
			return i + bits.TrailingZeros64(differing)/8
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}
