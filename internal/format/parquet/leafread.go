package parquet

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

// plainDecoder appends the first n plain values of data to v, and returns the rest.
// Values of a fixed width are known to be there.
type plainDecoder func(v *column.Vector, data []byte, n int) (rest []byte, err error)

var convertedIntegers = map[deprecated.ConvertedType]shape.Kind{
	deprecated.Int8: shape.I8, deprecated.Int16: shape.I16,
	deprecated.Uint8: shape.U8, deprecated.Uint16: shape.U16, deprecated.Uint32: shape.U32, deprecated.Uint64: shape.U64,
}

var logicalIntegers = map[spec.IntType]shape.Kind{
	{BitWidth: 8, IsSigned: true}: shape.I8, {BitWidth: 16, IsSigned: true}: shape.I16,
	{BitWidth: 8}: shape.U8, {BitWidth: 16}: shape.U16, {BitWidth: 32}: shape.U32, {BitWidth: 64}: shape.U64,
}

// leafOf heeds a column's logical type, or the converted type of older files.
func leafOf(e *element, m *marks) (*shape.Type, plainDecoder) {
	if d, ok := e.LogicalType.Value.(*spec.DecimalType); ok {
		return decimalOf(e, int(d.Precision), int(d.Scale))
	}
	if e.converted(deprecated.Decimal) {
		return decimalOf(e, int(e.Precision.V), int(e.Scale.V))
	}
	width := plainWidth(e.SchemaElement)
	switch e.Type.V {
	case spec.Boolean:
		return shape.Of(shape.Bool), decodeBools
	case spec.Int32:
		return integerOf(e, shape.I32, decodeInt32s)
	case spec.Int64:
		return integerOf(e, shape.I64, decodeInt64s)
	case spec.Int96:
		return &shape.Type{Kind: shape.Timestamp, Unit: shape.Sqoop, Local: !m.spark}, int96Decoder(m.spark)
	case spec.Float:
		return shape.Of(shape.F32), decodeFloats
	case spec.Double:
		return shape.Of(shape.F64), decodeDoubles
	}
	kind := shape.Bytes
	switch e.LogicalType.Value.(type) {
	case *spec.StringType, *spec.EnumType, *spec.JsonType:
		kind = shape.Text
	case *spec.UUIDType:
		if width == 16 {
			return shape.Of(shape.Text), spelled(width, appendUUID)
		}
	}
	if e.converted(deprecated.UTF8, deprecated.Enum, deprecated.Json) {
		kind = shape.Text
	}
	if width == 0 {
		return shape.Of(kind), decodeByteArrays
	}
	return shape.Of(kind), spelled(width, func(dst, value []byte) ([]byte, error) { return append(dst, value...), nil })
}

func integerOf(e *element, stored shape.Kind, decode plainDecoder) (*shape.Type, plainDecoder) {
	kind, narrowed := convertedIntegers[e.ConvertedType.V]
	switch logical := e.LogicalType.Value.(type) {
	case *spec.IntType:
		kind, narrowed = logicalIntegers[*logical]
	case *spec.TimestampType:
		return timeOf(shape.Type{Kind: shape.Timestamp, Unit: unitOf(logical.Unit), Local: !logical.IsAdjustedToUTC}, decode)
	case *spec.TimeType:
		return timeOf(shape.Type{Kind: shape.Time, Unit: unitOf(logical.Unit)}, decode)
	case *spec.DateType:
		return timeOf(convertedTimes[deprecated.Date], decode)
	}
	if t, ok := convertedTimes[e.ConvertedType.V]; ok {
		return timeOf(t, decode)
	}
	if !narrowed || kind == shape.U64 && stored == shape.I32 {
		return shape.Of(stored), decode
	}
	least, greatest := kind.Range()
	return shape.Of(kind), func(v *column.Vector, data []byte, n int) ([]byte, error) {
		rest, err := decode(v, data, n)
		for i := len(v.Ints) - n; i < len(v.Ints) && kind != shape.U64; i++ {
			if kind == shape.U32 && stored == shape.I32 {
				v.Ints[i] &= math.MaxUint32
			} else if v.Ints[i] < least || v.Ints[i] > int64(greatest) {
				return nil, fmt.Errorf("damaged: %d is out of range for its type, %v", v.Ints[i], kind)
			}
		}
		return rest, err
	}
}

var convertedTimes = map[deprecated.ConvertedType]shape.Type{
	deprecated.TimestampMillis: {Kind: shape.Timestamp, Unit: shape.Millis},
	deprecated.TimestampMicros: {Kind: shape.Timestamp, Unit: shape.Micros},
	deprecated.TimeMillis:      {Kind: shape.Time, Unit: shape.Millis},
	deprecated.TimeMicros:      {Kind: shape.Time, Unit: shape.Micros},
	deprecated.Date:            {Kind: shape.Date, Unit: shape.Days},
}

func unitOf(unit spec.TimeUnit) shape.Unit {
	switch unit.Value.(type) {
	case *spec.MilliSeconds:
		return shape.Millis
	case *spec.MicroSeconds:
		return shape.Micros
	}
	return shape.Nanos
}

func timeOf(t shape.Type, decode plainDecoder) (*shape.Type, plainDecoder) {
	return &t, func(v *column.Vector, data []byte, n int) ([]byte, error) {
		rest, err := decode(v, data, n)
		scaled.SplitTicks(v, t.Unit)
		return rest, err
	}
}

func decimalOf(e *element, precision, scale int) (*shape.Type, plainDecoder) {
	t, kind := &shape.Type{Kind: shape.Decimal, Precision: precision, Scale: scale}, e.Type.V
	return t, spelled(plainWidth(e.SchemaElement), func(dst, value []byte) ([]byte, error) {
		switch {
		case scale < 0 || scale > precision || precision > scaled.MaxDigits || len(value) > scaled.MaxDigits:
			return nil, fmt.Errorf("cannot read decimal(%d,%d)", precision, scale)
		case kind == spec.Int32:
			return scaled.AppendDecimal(dst, int64(int32(le.Uint32(value))), scale), nil
		case kind == spec.Int64:
			return scaled.AppendDecimal(dst, int64(le.Uint64(value)), scale), nil
		}
		return scaled.AppendWideDecimal(dst, value, scale), nil
	})
}

func appendUUID(dst, b []byte) ([]byte, error) {
	return fmt.Appendf(dst, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]), nil
}

// spelled is the decoder of values that each become bytes. A width of 0 stands for byte arrays.
func spelled(width int, spell func(dst, value []byte) ([]byte, error)) plainDecoder {
	return func(v *column.Vector, data []byte, n int) (_ []byte, err error) {
		for range n {
			start, end := 0, width
			if width == 0 {
				if start, end = 4, arrayEnd(data, 0); end > len(data) {
					return nil, errFewer
				}
			}
			if v.Data, err = spell(v.Data, data[start:end]); err != nil {
				return nil, err
			}
			v.Offsets, data = append(v.Offsets, len(v.Data)), data[end:]
		}
		return data, nil
	}
}

// arrayEnd returns the end of the plain byte array at an offset, which in damaged
// data may lie beyond it.
func arrayEnd(data []byte, at int) int {
	if at+4 > len(data) {
		return at + 4
	}
	return at + 4 + int(le.Uint32(data[at:]))
}

func decodeByteArrays(v *column.Vector, data []byte, n int) ([]byte, error) {
	var ends []int
	v.Offsets, ends = extend(v.Offsets, n)
	room, src, to, at := v.Data[:cap(v.Data)], data[:cap(data)], len(v.Data), 0
	for i := range ends {
		end := arrayEnd(data, at)
		if end > len(data) {
			return nil, errFewer
		}
		size := end - at - 4
		if to+size+slack > len(room) {
			room = slices.Grow(room[:to], to+size+slack)
			room = room[:cap(room)]
		}
		copyShort(room, to, src, at+4, size)
		to, at = to+size, end
		ends[i] = to
	}
	v.Data = room[:to]
	return data[at:], nil
}

func decodeBools(v *column.Vector, data []byte, n int) ([]byte, error) {
	for _, b := range data[:n] {
		v.Ints = append(v.Ints, int64(b))
	}
	return data[n:], nil
}

func decodeInt32s(v *column.Vector, data []byte, n int) ([]byte, error) {
	var added []int64
	v.Ints, added = extend(v.Ints, n)
	for i := range added {
		added[i] = int64(int32(le.Uint32(data[4*i : 4*i+4])))
	}
	return data[4*n:], nil
}

func decodeInt64s(v *column.Vector, data []byte, n int) ([]byte, error) {
	var added []int64
	v.Ints, added = extend(v.Ints, n)
	for i := range added {
		added[i] = int64(le.Uint64(data[8*i : 8*i+8]))
	}
	return data[8*n:], nil
}

func decodeFloats(v *column.Vector, data []byte, n int) ([]byte, error) {
	var added []float64
	v.Floats, added = extend(v.Floats, n)
	for i := range added {
		added[i] = float64(math.Float32frombits(le.Uint32(data[4*i : 4*i+4])))
	}
	return data[4*n:], nil
}

func decodeDoubles(v *column.Vector, data []byte, n int) ([]byte, error) {
	var added []float64
	v.Floats, added = extend(v.Floats, n)
	for i := range added {
		added[i] = math.Float64frombits(le.Uint64(data[8*i : 8*i+8]))
	}
	return data[8*n:], nil
}

// int96Decoder reads the timestamp of Hive, Impala and Spark: nanoseconds of the day, then the Julian day.
func int96Decoder(spark bool) plainDecoder {
	const julianDayOf1970 = 2440588
	return func(v *column.Vector, data []byte, n int) ([]byte, error) {
		for ; n > 0; n, data = n-1, data[12:] {
			nanos, seconds := int64(le.Uint64(data)), (int64(int32(le.Uint32(data[8:])))-julianDayOf1970)*scaled.Day
			t := time.Unix(seconds, nanos)
			if spark && seconds < math.MinInt64/1_000_000 {
				// Spark's count of microseconds wraps for its last years, and wraps back here.
				t = time.UnixMicro(seconds*1e6 + nanos/1e3)
			}
			v.AppendTime(t.Unix(), int32(t.Nanosecond()))
		}
		return data, nil
	}
}
