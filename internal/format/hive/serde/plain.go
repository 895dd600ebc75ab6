package serde

import (
	"encoding/binary"
	"math/bits"

	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/types/column"
)

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// plainRow is row for the usual table, whose separator is one byte that nothing escapes.
func (f *delimited) plainRow(d *Decoder, row []byte, out []*column.Vector) error {
	ends, ascii := findEnds(d.ends[:0], row, f.separators[0], d.reach)
	d.ends, d.ascii = ends, ascii
	for slot, i := range d.wanted {
		v, start := out[slot], 0
		if i >= len(ends) {
			v.AppendNull()
			continue
		} else if i > 0 {
			start = ends[i-1] + 1
		}
		d.slot = slot
		switch t, cell := d.columns[i].Type, row[start:ends[i]]; {
		case string(cell) == f.null:
			v.AppendNull()
		case t.Kind == catalog.String && ascii:
			v.AppendBytes(cell)
		case t.Kind.IsNested():
			f.nested(d, t, cell, 1, v)
		case !d.parse(t, cell, v):
			d.reject(cell, v)
		}
	}
	if n := len(d.columns); d.reach == n && n > 0 && len(ends) >= n && ends[n-1]+1 < len(row) {
		d.noteRow(Dropped, row[ends[n-1]+1:])
	}
	return d.err
}

// findEnds appends where a row's cells end, until it has at least some number of them.
// It also reports whether those cells are all ASCII. It looks at eight bytes at a time.
func findEnds(ends []int, row []byte, separator byte, enough int) (_ []int, ascii bool) {
	var seen uint64
	at, pattern := 0, uint64(separator)*eachByte
	for ; at+8 <= len(row) && len(ends) < enough; at += 8 {
		word := binary.LittleEndian.Uint64(row[at:])
		seen, word = seen|word, word^pattern
		for same := ^(word&^highBits + (highBits - eachByte) | word) & highBits; same != 0; same &= same - 1 {
			ends = append(ends, at+bits.TrailingZeros64(same)/8)
		}
	}
	for ; at < len(row) && len(ends) < enough; at++ {
		if seen |= uint64(row[at]); row[at] == separator {
			ends = append(ends, at)
		}
	}
	if len(ends) < enough {
		ends = append(ends, len(row))
	}
	return ends, seen&highBits == 0
}
