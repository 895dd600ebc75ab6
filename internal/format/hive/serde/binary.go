package serde

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/writable"
)

// LazyBinarySerDe marks what is present with bits, lowest first: a struct has a byte
// of them before each eight fields, and a list or map has them all after its count.
// Text has a VInt length and a nested value an int32 one, unless it is a whole cell
// of LazyBinaryColumnarSerDe.

// emptyString is the cell of a string without bytes, as an empty cell is NULL.
const emptyString = "\xbf"

// longestUnscaled is more bytes than any decimal of Hive's takes.
const longestUnscaled = 128

// bytesLeft is what is still to be read. After a failure it is empty, and gives zeros.
type bytesLeft struct {
	rest []byte
	d    *Decoder
}

var zeros [8]byte

func (b *bytesLeft) damaged() {
	b.rest = nil
	b.d.fail("the bytes are not those of the table's type, in LazyBinary's form")
}

func (b *bytesLeft) take(n int64) (taken []byte) {
	if uint64(n) > uint64(len(b.rest)) {
		b.damaged()
		return zeros[:]
	}
	taken, b.rest = b.rest[:n], b.rest[n:]
	return taken
}

func (b *bytesLeft) vlong() int64 {
	v, n, err := writable.ReadVLong(b.rest)
	if err != nil {
		b.damaged()
		return 0
	}
	b.rest = b.rest[n:]
	return v
}

func (b *bytesLeft) uint32() uint32 { return binary.BigEndian.Uint32(b.take(4)) }

// sized takes a value that starts with its length.
func (b *bytesLeft) sized(kind catalog.Kind) []byte {
	if kind.IsNested() {
		return b.take(int64(b.uint32()))
	}
	return b.take(b.vlong())
}

func isSized(kind catalog.Kind) bool {
	return kind.IsText() || kind == catalog.Binary || kind.IsNested()
}

// timestamp reads 31 bits of seconds; perhaps the nanoseconds' digits, reversed;
// and, if that number is negative, the rest of the seconds.
func (b *bytesLeft) timestamp() (seconds int64, nanos int32) {
	first := b.uint32()
	if seconds = int64(first & math.MaxInt32); first <= math.MaxInt32 {
		return seconds, 0
	}
	reversed := b.vlong()
	if reversed < 0 {
		reversed, seconds = ^reversed, seconds|b.vlong()<<31
	}
	for range 9 {
		nanos, reversed = 10*nanos+int32(reversed%10), reversed/10
	}
	if reversed != 0 || seconds > farthest || seconds < -farthest {
		b.damaged()
	}
	return seconds, nanos
}

var fixedSizes = [catalog.Union]int64{catalog.Boolean: 1, catalog.TinyInt: 1, catalog.SmallInt: 2, catalog.Float: 4, catalog.Double: 8}

func (b *bytesLeft) skip(kind catalog.Kind) {
	switch {
	case isSized(kind):
		b.sized(kind)
	case kind == catalog.Int, kind == catalog.BigInt, kind == catalog.Date:
		b.vlong()
	case kind == catalog.Timestamp, kind == catalog.Instant:
		b.timestamp()
	case kind == catalog.Decimal:
		b.vlong()
		b.sized(kind)
	default:
		b.take(fixedSizes[kind])
	}
}

// present reads the bit of a struct's field. A struct that ends early was written
// before its last fields were added.
func (b *bytesLeft) present(field int, bits *byte) bool {
	if field%8 == 0 {
		if *bits = 0; len(b.rest) > 0 {
			*bits = b.take(1)[0]
		}
	}
	return *bits>>(field%8)&1 != 0
}

// holdsMore reports whether a value follows the last field.
func (b *bytesLeft) holdsMore() bool {
	for _, c := range b.rest {
		if c != 0 {
			return true
		}
	}
	return false
}

func (d *Decoder) binaryRow(row []byte, out []*column.Vector) error {
	b := bytesLeft{row, d}
	var bits byte
	for i, slot := range d.slots[:d.reach] {
		switch d.slot = slot; {
		case !b.present(i, &bits):
			if slot >= 0 {
				out[slot].AppendNull()
			}
		case slot >= 0:
			d.binaryValue(d.columns[i].Type, &b, out[slot])
		default:
			b.skip(d.columns[i].Type.Kind)
		}
	}
	if d.reach == len(d.columns) && b.holdsMore() {
		d.noteRow(Dropped, b.rest)
	}
	return d.err
}

func (d *Decoder) binaryCell(t *catalog.Type, cell []byte, v *column.Vector) {
	b := bytesLeft{cell, d}
	switch {
	case len(cell) == 0:
		v.AppendNull()
	case t.Kind == catalog.String && string(cell) == emptyString:
		v.EndRow()
	case isSized(t.Kind):
		d.binarySized(t, cell, v)
	case t.Kind == catalog.Double && len(cell) == 4: // the column was a float
		v.Floats = append(v.Floats, float64(math.Float32frombits(b.uint32())))
	default:
		if d.binaryValue(t, &b, v); len(b.rest) > 0 {
			b.damaged()
		}
	}
}

func (d *Decoder) binaryValue(t *catalog.Type, b *bytesLeft, v *column.Vector) {
	switch t.Kind {
	case catalog.Void:
		v.AppendNull()
	case catalog.Boolean:
		putBoolean(b.take(1)[0] != 0, v)
	case catalog.TinyInt:
		v.Ints = append(v.Ints, int64(int8(b.take(1)[0])))
	case catalog.SmallInt:
		v.Ints = append(v.Ints, int64(int16(binary.BigEndian.Uint16(b.take(2)))))
	case catalog.Int, catalog.BigInt:
		n := b.vlong()
		if v.Ints = append(v.Ints, n); !fits(t.Kind, n) { // Hive keeps the low bits
			v.Ints[len(v.Ints)-1] = int64(int32(n))
			d.note(Altered, strconv.AppendInt(d.digits[:0], n, 10))
		}
	case catalog.Float:
		v.Floats = append(v.Floats, float64(math.Float32frombits(b.uint32())))
	case catalog.Double:
		v.Floats = append(v.Floats, math.Float64frombits(binary.BigEndian.Uint64(b.take(8))))
	case catalog.Decimal:
		scale, number := b.vlong(), b.sized(t.Kind)
		if len(number) == 0 || len(number) > longestUnscaled || !fits(catalog.SmallInt, scale) {
			b.damaged()
			scale, number = 0, zeros[:]
		}
		d.putUnscaled(t, number, int(scale), v)
	case catalog.Date:
		days := b.vlong()
		if !fits(catalog.Int, days) {
			b.damaged()
		} else if d.settings.Hive.Legacy() {
			days = era.RebaseDays(days)
		}
		v.AppendTime(days*day, 0)
	case catalog.Timestamp, catalog.Instant:
		seconds, nanos := b.timestamp()
		if t.Kind == catalog.Timestamp && d.err == nil {
			seconds = d.shown(seconds)
		}
		d.putTime(seconds, nanos, v)
	default:
		d.binarySized(t, b.sized(t.Kind), v)
	}
}

// binarySized reads a value whose length is known.
func (d *Decoder) binarySized(t *catalog.Type, content []byte, v *column.Vector) {
	b := &bytesLeft{content, d}
	switch t.Kind {
	case catalog.Binary:
		v.AppendBytes(content)
	case catalog.Struct:
		var bits byte
		for i, field := range t.Parts {
			d.binaryMaybe(b.present(i, &bits), field.Type, b, v.Children[i])
		}
		if b.holdsMore() {
			d.note(Dropped, b.rest)
		}
	case catalog.Union:
		chosen, child := d.startUnion(t, int64(b.take(1)[0]), v)
		d.binaryMaybe(len(b.rest) > 0, chosen, b, child)
	case catalog.Array, catalog.Map:
		d.binaryItems(t, b, v)
	default:
		d.putText(t, content, v)
	}
}

func (d *Decoder) binaryMaybe(present bool, t *catalog.Type, b *bytesLeft, v *column.Vector) {
	if present && d.err == nil {
		d.binaryValue(t, b, v)
	} else {
		v.AppendNull()
	}
}

func (d *Decoder) binaryItems(t *catalog.Type, b *bytesLeft, v *column.Vector) {
	written, count, width := b.rest, b.vlong(), int64(len(t.Parts))
	if count < 0 || count > math.MaxInt32 {
		b.damaged()
	}
	bits := b.take((count*width + 7) / 8)
	for i := int64(0); i < count*width && d.admits(t); i++ {
		part := i & (width - 1)
		d.binaryMaybe(bits[i/8]>>(i%8)&1 != 0, t.Parts[part].Type, b, v.Children[part])
	}
	if len(b.rest) > 0 {
		b.damaged()
	}
	if t.Kind == catalog.Map {
		d.endMap(v, false, written)
	} else {
		v.EndRow()
	}
}
