package parquet

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/deprecated"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// leaf is how a type is stored in one column.
type leaf struct {
	element spec.SchemaElement
	encode  plainEncoder
	// unsigned marks integers that are compared so.
	unsigned bool
}

// plainEncoder appends the plain values of the rows of v from start up to end. If it
// refuses one, it says which.
type plainEncoder func(s *shredder, dst []byte, v *column.Vector, start, end int) (_ []byte, row int, err error)

func plainLeaf(kind spec.Type, encode plainEncoder) leaf {
	return leaf{element: spec.SchemaElement{Type: some(kind)}, encode: encode}
}

// as adds a logical type, and its older name if it has one.
func (l leaf) as(logical spec.LogicalTypeValue, converted deprecated.ConvertedType, named bool) leaf {
	l.element.LogicalType.Value = logical
	l.element.ConvertedType.V, l.element.ConvertedType.Valid = converted, named
	return l
}

func (s *sink) leafFor(t *shape.Type, storage column.Storage) leaf {
	switch kind := t.Kind; {
	case storage == column.JSON:
		return plainLeaf(spec.ByteArray, encodeBytes).as(new(spec.JsonType), deprecated.Json, true)
	case storage > column.JSON:
		return plainLeaf(spec.ByteArray, encodeCells).as(new(spec.JsonType), deprecated.Json, true)
	case storage == column.Times:
		return timeLeaf(t, s.counter.Unit(t))
	case kind.IsInteger():
		return integerLeaf(kind)
	case kind == shape.Bool:
		return plainLeaf(spec.Boolean, encodeBools)
	case kind == shape.F32:
		return plainLeaf(spec.Float, encodeFloats)
	case kind == shape.F64:
		return plainLeaf(spec.Double, encodeDoubles)
	case kind == shape.Bytes:
		return plainLeaf(spec.ByteArray, encodeBytes)
	case kind == shape.Decimal && t.Precision > 0:
		return decimalLeaf(t.Precision, t.Scale)
	case storage == column.Bytes:
		return plainLeaf(spec.ByteArray, encodeText).as(new(spec.StringType), deprecated.UTF8, true)
	}
	return plainLeaf(spec.ByteArray, encodeCells).as(new(spec.StringType), deprecated.UTF8, true)
}

var integerNames = map[spec.IntType]deprecated.ConvertedType{
	{BitWidth: 8, IsSigned: true}: deprecated.Int8, {BitWidth: 16, IsSigned: true}: deprecated.Int16,
	{BitWidth: 8}: deprecated.Uint8, {BitWidth: 16}: deprecated.Uint16, {BitWidth: 32}: deprecated.Uint32, {BitWidth: 64}: deprecated.Uint64,
}

func integerLeaf(kind shape.Kind) leaf {
	least, greatest := kind.Range()
	logical, stored, width := spec.IntType{BitWidth: 8, IsSigned: least < 0}, spec.Int32, 4
	for greatest>>logical.BitWidth != 0 {
		logical.BitWidth *= 2
	}
	if logical.BitWidth == 64 {
		stored, width = spec.Int64, 8
	}
	l := plainLeaf(stored, func(_ *shredder, dst []byte, v *column.Vector, start, end int) ([]byte, int, error) {
		return appendInts(dst, v.Ints[start:end], width), 0, nil
	})
	if converted, ok := integerNames[logical]; ok {
		l = l.as(&logical, converted, true)
	}
	l.unsigned = least == 0
	return l
}

func appendInts(dst []byte, ints []int64, width int) []byte {
	dst, added := extend(dst, width*len(ints))
	if width == 4 {
		for i, n := range ints {
			le.PutUint32(added[4*i:4*i+4], uint32(n))
		}
		return dst
	}
	for i, n := range ints {
		le.PutUint64(added[8*i:8*i+8], uint64(n))
	}
	return dst
}

var timeUnits = map[shape.Unit]spec.TimeUnitValue{
	shape.Millis: new(spec.MilliSeconds), shape.Micros: new(spec.MicroSeconds), shape.Nanos: new(spec.NanoSeconds),
}

func timeLeaf(t *shape.Type, unit shape.Unit) leaf {
	stored, width := spec.Int64, 8
	if t.Kind == shape.Date || t.Kind == shape.Time && unit == shape.Millis {
		stored, width = spec.Int32, 4
	}
	l := plainLeaf(stored, func(s *shredder, dst []byte, v *column.Vector, start, end int) (_ []byte, _ int, err error) {
		s.counts, err = s.counter.Append(s.counts[:0], v, start, end)
		return appendInts(dst, s.counts, width), start + len(s.counts), err
	})
	var logical spec.LogicalTypeValue = new(spec.DateType)
	switch t.Kind {
	case shape.Time:
		logical = &spec.TimeType{Unit: spec.TimeUnit{Value: timeUnits[unit]}}
	case shape.Timestamp:
		logical = &spec.TimestampType{IsAdjustedToUTC: !t.Local, Unit: spec.TimeUnit{Value: timeUnits[unit]}}
	}
	for converted, old := range convertedTimes {
		if old.Kind == t.Kind && old.Unit == unit {
			return l.as(logical, converted, true)
		}
	}
	return l.as(logical, 0, false)
}

// decimalLeaf uses fixed bytes at any precision, since Hive before 4 reads no other form.
func decimalLeaf(precision, scale int) leaf {
	size := scaled.DecimalSize(precision)
	l := plainLeaf(spec.FixedLenByteArray, func(_ *shredder, dst []byte, v *column.Vector, start, end int) ([]byte, int, error) {
		dst, added := extend(dst, size*(end-start))
		for row := start; row < end; row, added = row+1, added[size:] {
			if err := scaled.PutDecimal(added[:size], v.Bytes(row), precision, scale); err != nil {
				return dst, row, err
			}
		}
		return dst, 0, nil
	})
	l.element.TypeLength, l.element.Precision, l.element.Scale = some(int32(size)), some(int32(precision)), some(int32(scale))
	return l.as(&spec.DecimalType{Precision: int32(precision), Scale: int32(scale)}, deprecated.Decimal, true)
}

func encodeBools(_ *shredder, dst []byte, v *column.Vector, start, end int) ([]byte, int, error) {
	for _, n := range v.Ints[start:end] {
		dst = append(dst, byte(oneIf(n != 0)))
	}
	return dst, 0, nil
}

func encodeFloats(_ *shredder, dst []byte, v *column.Vector, start, end int) ([]byte, int, error) {
	dst, added := extend(dst, 4*(end-start))
	for i, f := range v.Floats[start:end] {
		le.PutUint32(added[4*i:4*i+4], math.Float32bits(float32(f)))
	}
	return dst, 0, nil
}

func encodeDoubles(_ *shredder, dst []byte, v *column.Vector, start, end int) ([]byte, int, error) {
	dst, added := extend(dst, 8*(end-start))
	for i, f := range v.Floats[start:end] {
		le.PutUint64(added[8*i:8*i+8], math.Float64bits(f))
	}
	return dst, 0, nil
}

// largestValue leaves room for the rest of a page, whose size has 31 bits.
const largestValue = math.MaxInt32 - 64<<20

func encodeBytes(_ *shredder, dst []byte, v *column.Vector, start, end int) ([]byte, int, error) {
	from, to := v.Offsets[start], len(dst)
	room, src := slices.Grow(dst, v.Offsets[end]-from+4*(end-start)+slack), v.Data[:cap(v.Data)]
	room = room[:cap(room)]
	for i, next := range v.Offsets[start+1 : end+1] {
		size := next - from
		if size > largestValue {
			return dst, start + i, fmt.Errorf("a value of %d bytes is too large for Parquet", size)
		}
		le.PutUint32(room[to:], uint32(size))
		copyShort(room, to+4, src, from, size)
		from, to = next, to+4+size
	}
	return room[:to], 0, nil
}

var errNotUTF8 = errors.New("the text is not UTF-8, which Parquet demands; give it the type bytes(vint) in a schema, or convert to JSON Lines")

func encodeText(s *shredder, dst []byte, v *column.Vector, start, end int) ([]byte, int, error) {
	if row := v.BrokenText(start, end); row >= 0 {
		return dst, row, errNotUTF8
	}
	return encodeBytes(s, dst, v, start, end)
}

// encodeCells stores values as they are spelled in CSV.
func encodeCells(s *shredder, dst []byte, v *column.Vector, start, end int) (_ []byte, _ int, err error) {
	if s.printers[v.Type] == nil {
		s.printers[v.Type] = column.NewPrinter(v.Type, datum.ForType("", v.Type).NewCoder())
	}
	for row, spell := start, s.printers[v.Type]; row < end; row++ {
		at := len(dst) + 4
		if dst, err = spell(le.AppendUint32(dst, 0), v, row); err != nil {
			return dst, row, err
		}
		if le.PutUint32(dst[at-4:], uint32(len(dst)-at)); !utf8.Valid(dst[at:]) {
			return dst, row, errNotUTF8
		}
	}
	return dst, 0, nil
}
