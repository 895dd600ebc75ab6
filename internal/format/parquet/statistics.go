package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
)

// bounds are the least and the greatest of some values, without NaN. They are plain,
// but for a byte array's length, and nil if there are none.
type bounds struct{ least, greatest []byte }

// boundsOf finds the bounds of plain values.
func (f *field) boundsOf(values []byte) (b bounds) {
	switch kind := f.element.Type.V; {
	case len(values) == 0:
	case kind == spec.ByteArray:
		return arrayBounds(values)
	case kind == spec.Int32 || kind == spec.Int64:
		return integerBounds(values, f.width, f.unsigned)
	case kind == spec.Float || kind == spec.Double:
		return floatBounds(values, f.width)
	default:
		// Decimals are big-endian, and only their first byte has a sign.
		less := func(a, b []byte) bool { return int8(a[0]) < int8(b[0]) || a[0] == b[0] && bytes.Compare(a, b) < 0 }
		for b = (bounds{values[:f.width], values[:f.width]}); len(values) > 0; values = values[f.width:] {
			if value := values[:f.width]; less(value, b.least) {
				b.least = value
			} else if less(b.greatest, value) {
				b.greatest = value
			}
		}
	}
	return b
}

func integerBounds(values []byte, width int, unsigned bool) bounds {
	// With its top bit flipped, an unsigned number compares as a signed one.
	flip := int64(oneIf(unsigned)) * -1 << (8*width - 1)
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	for ; width == 8 && len(values) >= 8; values = values[8:] {
		n := int64(le.Uint64(values)) ^ flip
		least, greatest = min(least, n), max(greatest, n)
	}
	for ; len(values) >= 4; values = values[4:] {
		n := int64(int32(le.Uint32(values))) ^ flip
		least, greatest = min(least, n), max(greatest, n)
	}
	both := appendInts(nil, []int64{least ^ flip, greatest ^ flip}, width)
	return bounds{both[:width], both[width:]}
}

func floatBounds(values []byte, width int) bounds {
	least, greatest := math.Inf(1), math.Inf(-1)
	for ; len(values) > 0; values = values[width:] {
		x := float64(math.Float32frombits(le.Uint32(values)))
		if width == 8 {
			x = math.Float64frombits(le.Uint64(values))
		}
		if x < least {
			least = x
		}
		if x > greatest {
			greatest = x
		}
	}
	if least > greatest {
		return bounds{}
	}
	// Either zero may hide behind the other.
	if least == 0 {
		least = math.Copysign(0, -1)
	}
	if greatest == 0 {
		greatest = 0
	}
	if width == 4 {
		return bounds{le.AppendUint32(nil, math.Float32bits(float32(least))), le.AppendUint32(nil, math.Float32bits(float32(greatest)))}
	}
	return bounds{le.AppendUint64(nil, math.Float64bits(least)), le.AppendUint64(nil, math.Float64bits(greatest))}
}

// arrayBounds compares first words, and whole arrays only where those do not settle it.
func arrayBounds(values []byte) (b bounds) {
	padded := values[:len(values)+8]
	low, high := uint64(math.MaxUint64), uint64(0)
	for at := 0; at < len(values); {
		size := int(le.Uint32(padded[at:]))
		word := binary.BigEndian.Uint64(padded[at+4:]) &^ (math.MaxUint64 >> (8 * uint(size)))
		if at += 4 + size; word > low && word < high {
			continue
		}
		value := values[at-size : at]
		if b.least == nil || bytes.Compare(value, b.least) < 0 {
			b.least, low = value, word
		}
		if b.greatest == nil || bytes.Compare(value, b.greatest) > 0 {
			b.greatest, high = value, word
		}
	}
	return b
}

// widen returns the bounds of two bounds.
func (f *field) widen(a, b bounds) bounds {
	switch {
	case a.least == nil:
		return b
	case b.least == nil:
		return a
	case f.width > 0:
		return f.boundsOf(bytes.Join([][]byte{a.least, a.greatest, b.least, b.greatest}, nil))
	}
	if bytes.Compare(b.least, a.least) < 0 {
		a.least = b.least
	}
	if bytes.Compare(b.greatest, a.greatest) > 0 {
		a.greatest = b.greatest
	}
	return a
}

// longestBound is where a byte array's bounds are cut.
const longestBound = 64

func (f *field) statisticsOf(b bounds, entries, present int) thrift.Null[statistics] {
	stats := statistics{Nulls: some(int64(entries - present))}
	if present == 0 {
		return some(stats)
	}
	least, greatest := b.least, b.greatest
	if f.width == 0 {
		least, greatest = prefix(least), above(greatest)
		stats.MinExact, stats.MaxExact = some(len(b.least) <= longestBound), some(len(b.greatest) <= longestBound)
	}
	// Old readers take a count without bounds for bounds of zero.
	if greatest == nil {
		return thrift.Null[statistics]{}
	}
	stats.Min, stats.Max = some(string(least)), some(string(greatest))
	if f.element.Type.V < spec.ByteArray && !f.unsigned {
		stats.OldMin, stats.OldMax = stats.Min, stats.Max
	}
	return some(stats)
}

// prefix cuts a long value between characters.
func prefix(value []byte) []byte {
	end := min(len(value), longestBound)
	for end < len(value) && end > longestBound-utf8.UTFMax && !utf8.RuneStart(value[end]) {
		end--
	}
	return value[:end]
}

// above returns a value, or a short one that is greater and is text if it is, or nil.
func above(value []byte) []byte {
	if len(value) <= longestBound {
		return value
	}
	for short := prefix(value); len(short) > 0; {
		last, size := utf8.DecodeLastRune(short)
		short = short[:len(short)-size]
		if next := utf8.AppendRune(bytes.Clone(short), last+1); utf8.ValidRune(last+1) && bytes.Compare(next, value) > 0 {
			return next
		}
	}
	return nil
}
