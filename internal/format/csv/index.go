package csv

import (
	"bytes"
	"math/bits"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/format/lines"
)

// stride is how many times 64 bytes are marked at once.
const stride = 64

// marker finds the separators and line ends that are outside quotes, for as long
// as the text is regular: quotes only around whole cells, and a CR only before an LF.
type marker struct {
	syntax
	rest  []byte // its capacity reaches 64 bytes further
	marks [stride]mem.Marks
	// These are about the last byte: all ones inside quotes, and else 1 or 0.
	inQuotes, mayOpen, closed, cr uint64
	// escapes is set once a cell has a doubled quote or a line break.
	escapes uint64
	// irregular says that the marks end before the text does.
	irregular bool
}

// The places in mem.Marks of what a marker gives.
const (
	cellEnds = iota
	rowEnds
)

func (m *marker) start(s syntax, text []byte) {
	size := len(text)
	if s.backslash {
		if at := bytes.IndexByte(text, '\\'); at >= 0 {
			text = text[:at]
		}
	}
	if len(s.separator) > 1 {
		text = nil
	}
	m.syntax, m.rest, m.irregular = s, text, len(text) < size
	m.inQuotes, m.mayOpen, m.closed, m.cr, m.escapes = 0, 1, 0, 0, 0
}

// next marks the next bytes. It returns none at the end of the regular text.
func (m *marker) next() []mem.Marks {
	size := min(len(m.rest), 64*stride)
	marks := m.marks[:(size+63)/64]
	mem.Mark(marks, m.rest[:64*len(marks)], [4]byte{m.separator[0], '\n', '"', '\r'})
	if m.rest = m.rest[size:]; size%64 != 0 {
		for i := range marks[0] {
			marks[size/64][i] &= 1<<(size%64) - 1
		}
	}
	for i := range marks {
		mark := &marks[i]
		ends, lf, quotes, cr := mark[0]|mark[1], mark[1], mark[2], mark[3]
		if quotes|cr|m.inQuotes|m.closed|m.cr == 0 {
			mark[cellEnds], m.mayOpen = ends, ends>>63
			continue
		}
		if m.literal {
			quotes = 0
		}
		inside := runningParity(quotes) ^ m.inQuotes
		opens, closes := quotes&inside, quotes&^inside
		afterClose := closes<<1 | m.closed
		faults := opens&^(ends<<1|m.mayOpen|afterClose) | afterClose&^(ends|quotes|cr) | (cr<<1|m.cr)&^lf
		before := faults&-faults - 1
		m.escapes |= opens&afterClose | lf&inside
		m.inQuotes, m.mayOpen, m.closed, m.cr = uint64(int64(inside)>>63), ends>>63, closes>>63, cr>>63
		if mark[cellEnds], mark[rowEnds] = ends&^inside&before, lf&^inside&before; faults != 0 {
			m.rest, m.irregular = nil, true
			return marks[:i+1]
		}
	}
	return marks
}

// runningParity sets each bit that has an odd number of ones at or below it.
func runningParity(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}

// cut is a lines.Cutter.
func (s syntax) cut(text []byte) (end int) {
	text = text[:lines.CutLines(text)]
	if s.literal || bytes.IndexByte(text, '"') < 0 {
		return len(text)
	}
	var m marker
	for end < len(text) {
		size := m.regularRows(s, text[end:])
		if !m.irregular && text[len(text)-1] == '\n' {
			return end + size
		}
		for stuck := size == 0; stuck && size < irregularStretch; {
			_, row := s.cutRow(text[end+size:])
			if size += row; row == 0 {
				return end + size
			}
		}
		end += size
	}
	return end
}

// regularRows returns the size of the regular rows at the start of text.
func (m *marker) regularRows(s syntax, text []byte) (size int) {
	m.start(s, text)
	for at, marks := 0, m.next(); len(marks) > 0; at, marks = at+64*stride, m.next() {
		for i := len(marks) - 1; i >= 0; i-- {
			if ends := marks[i][rowEnds]; ends != 0 {
				size = at + 64*i + bits.Len64(ends)
				break
			}
		}
	}
	return size
}

// index holds the places of the cells of some rows.
type index struct {
	// starts has the start of each cell, which is one past the end of the one before.
	starts []uint32
	// rows has the index in starts of each row's first cell, and of what follows the last row.
	rows []uint32
	// escapes says that some cells need more than their quotes taken off.
	escapes bool
}

// build indexes the regular rows at the start of text.
func (x *index) build(m *marker, s syntax, text []byte) {
	if cap(x.starts) < len(text)+72 {
		x.starts = make([]uint32, len(text)+72)
	}
	starts, rows, n, at := x.starts[:cap(x.starts)], append(x.rows[:0], 0), 1, uint32(1)
	starts[0] = 0
	m.start(s, text)
	for marks := m.next(); len(marks) > 0; marks = m.next() {
		for i := range marks {
			ends := marks[i][cellEnds]
			for lf := marks[i][rowEnds]; lf != 0; lf &= lf - 1 {
				rows = append(rows, uint32(n+bits.OnesCount64(ends&(lf^(lf-1)))-1))
			}
			count := bits.OnesCount64(ends)
			for to := n; ends != 0; to += 8 {
				ends = takeEight((*[8]uint32)(starts[to:]), ends, at)
			}
			n, at = n+count, at+64
		}
	}
	x.starts, x.rows, x.escapes = starts[:n], rows, m.escapes != 0
}

// takeEight stores the places of the eight lowest bits, whether or not there are
// so many, and returns the rest.
func takeEight(to *[8]uint32, x uint64, base uint32) uint64 {
	const top = 1 << 63 // spares the test for zero
	to[0], x = base+uint32(bits.TrailingZeros64(x|top)), x&(x-1)
	to[1], x = base+uint32(bits.TrailingZeros64(x|top)), x&(x-1)
	to[2], x = base+uint32(bits.TrailingZeros64(x|top)), x&(x-1)
	to[3], x = base+uint32(bits.TrailingZeros64(x|top)), x&(x-1)
	to[4], x = base+uint32(bits.TrailingZeros64(x|top)), x&(x-1)
	to[5], x = base+uint32(bits.TrailingZeros64(x|top)), x&(x-1)
	to[6], x = base+uint32(bits.TrailingZeros64(x|top)), x&(x-1)
	to[7], x = base+uint32(bits.TrailingZeros64(x|top)), x&(x-1)
	return x
}
