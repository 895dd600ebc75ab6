package arrow

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

// integerKinds has what is read as a plain integer. A duration is a count of its unit.
var integerKinds = map[arrow.Type]shape.Kind{
	arrow.INT8: shape.I8, arrow.INT16: shape.I16, arrow.INT32: shape.I32, arrow.INT64: shape.I64,
	arrow.UINT8: shape.U8, arrow.UINT16: shape.U16, arrow.UINT32: shape.U32, arrow.UINT64: shape.U64,
	arrow.DURATION: shape.I64, arrow.INTERVAL_MONTHS: shape.I32,
}

var units = [...]shape.Unit{
	arrow.Second: shape.Seconds, arrow.Millisecond: shape.Millis, arrow.Microsecond: shape.Micros, arrow.Nanosecond: shape.Nanos,
}

// describeLeaf returns nil for a type that it does not know.
func describeLeaf(f arrow.Field) (*shape.Type, decoder) {
	if kind, ok := integerKinds[f.Type.ID()]; ok {
		return shape.Of(kind), fixed(kind.Width(), func(v *column.Vector, values []byte) { v.Ints = appendInts(v.Ints, values, kind) })
	}
	switch t := f.Type.(type) {
	case *arrow.NullType:
		return shape.Of(shape.Null), decodeNulls
	case *arrow.BooleanType:
		return shape.Of(shape.Bool), decodeBools
	case *arrow.Float16Type, *arrow.Float32Type:
		return shape.Of(shape.F32), floatDecoder(widthOf(t))
	case *arrow.Float64Type:
		return shape.Of(shape.F64), floatDecoder(8)
	case *arrow.Date32Type:
		return describeTime(shape.Type{Kind: shape.Date, Unit: shape.Days}, shape.I32)
	case *arrow.Date64Type:
		return describeTime(shape.Type{Kind: shape.Date, Unit: shape.Millis}, shape.I64)
	case *arrow.Time32Type:
		return describeTime(shape.Type{Kind: shape.Time, Unit: units[t.Unit]}, shape.I32)
	case *arrow.Time64Type:
		return describeTime(shape.Type{Kind: shape.Time, Unit: units[t.Unit]}, shape.I64)
	case *arrow.TimestampType:
		return describeTime(shape.Type{Kind: shape.Timestamp, Unit: units[t.Unit], Local: t.TimeZone == ""}, shape.I64)
	case *arrow.DayTimeIntervalType:
		return describeInterval([]string{"days", "milliseconds"}, shape.I32, shape.I32)
	case *arrow.MonthDayNanoIntervalType:
		return describeInterval([]string{"months", "days", "nanoseconds"}, shape.I32, shape.I32, shape.I64)
	case arrow.DecimalType:
		return describeDecimal(int(t.GetPrecision()), int(t.GetScale()), widthOf(t))
	case *arrow.FixedSizeBinaryType:
		if name, _ := f.Metadata.GetValue(ipc.ExtensionTypeKeyName); name == "arrow.uuid" && t.ByteWidth == 16 {
			return shape.Of(shape.Text), spelled(16, func(dst, b []byte) []byte {
				return fmt.Appendf(dst, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
			})
		}
		return shape.Of(shape.Bytes), spelled(t.ByteWidth, func(dst, value []byte) []byte { return append(dst, value...) })
	case arrow.BinaryDataType:
		described := shape.Of(shape.Bytes)
		if t.IsUtf8() {
			described = shape.Of(shape.Text)
		}
		if _, ok := t.(arrow.BinaryViewDataType); ok {
			return described, decodeViews
		}
		return described, stringDecoder(widthOf(t))
	}
	return nil, nil
}

// fixed is the decoder of values of one width, which add takes all together.
func fixed(width int, add func(v *column.Vector, values []byte)) decoder {
	return func(v *column.Vector, data arrow.ArrayData, start, end int, _ *budget) error {
		add(v, buffer(data, 1)[start*width:end*width])
		return nil
	}
}

// spelled is the decoder of values of one width that each become bytes.
func spelled(width int, spell func(dst, value []byte) []byte) decoder {
	return func(v *column.Vector, data arrow.ArrayData, start, end int, left *budget) (err error) {
		for row, values := start, buffer(data, 1); row < end && err == nil; row++ {
			before := len(v.Data)
			v.Data = spell(v.Data, values[row*width:(row+1)*width])
			v.EndRow()
			err = left.spend(len(v.Data) - before)
		}
		return err
	}
}

func appendInts(dst []int64, values []byte, kind shape.Kind) []int64 {
	width, mask := kind.Width(), int64(-1)
	if least, greatest := kind.Range(); least == 0 {
		mask = int64(greatest)
	}
	dst, added := extend(dst, len(values)/width)
	for i := range added {
		added[i] = int64(integer(values, width, i)) & mask
	}
	return dst
}

func decodeNulls(v *column.Vector, _ arrow.ArrayData, start, end int, _ *budget) error {
	for range end - start {
		v.AppendNull()
	}
	return nil
}

func decodeBools(v *column.Vector, data arrow.ArrayData, start, end int, _ *budget) error {
	for row, bits := start, buffer(data, 1); row < end; row++ {
		v.Ints = append(v.Ints, int64(bits[row>>3]>>(row&7)&1))
	}
	return nil
}

func floatDecoder(width int) decoder {
	return fixed(width, func(v *column.Vector, values []byte) {
		for ; len(values) > 0; values = values[width:] {
			switch width {
			case 8:
				v.Floats = append(v.Floats, math.Float64frombits(le.Uint64(values)))
			case 4:
				v.Floats = append(v.Floats, float64(math.Float32frombits(le.Uint32(values))))
			default:
				v.Floats = append(v.Floats, halfFloat(le.Uint16(values)))
			}
		}
	})
}

// halfFloat also reads the numbers nearest zero, which the library gets wrong.
func halfFloat(bits uint16) float64 {
	const exponent, fraction = 0x7c00, 0x3ff
	if bits&exponent == 0 {
		return math.Copysign(math.Ldexp(float64(bits&fraction), -24), float64(int16(bits)))
	}
	return float64(float16.FromBits(bits).Float32())
}

func describeTime(t shape.Type, stored shape.Kind) (*shape.Type, decoder) {
	unit := t.Unit
	if t.Kind == shape.Time && unit == shape.Seconds {
		t.Unit = shape.Millis
	}
	return &t, fixed(stored.Width(), func(v *column.Vector, values []byte) {
		v.Ints = appendInts(v.Ints, values, stored)
		scaled.SplitTicks(v, unit)
	})
}

func describeInterval(names []string, kinds ...shape.Kind) (*shape.Type, decoder) {
	t, width := shape.Of(shape.Struct), 0
	for i, kind := range kinds {
		t.Fields, width = append(t.Fields, shape.Field{Name: names[i], Type: shape.Of(kind)}), width+kind.Width()
	}
	return t, fixed(width, func(v *column.Vector, values []byte) {
		for i := 0; len(values) > 0; i = (i + 1) % len(kinds) {
			v.Children[i].Ints, values = appendInts(v.Children[i].Ints, values[:kinds[i].Width()], kinds[i]), values[kinds[i].Width():]
		}
	})
}

func describeDecimal(precision, scale, width int) (*shape.Type, decoder) {
	t := shape.Of(shape.Decimal)
	if max(scale, precision) > scaled.MaxDigits {
		return nil, nil
	} else if 0 <= scale && scale <= precision {
		t.Precision, t.Scale = precision, scale
	}
	return t, spelled(width, func(dst, value []byte) []byte {
		var room [32]byte
		number := append(room[:0], value...)
		slices.Reverse(number)
		return scaled.AppendWideDecimal(dst, number, scale)
	})
}

func stringDecoder(width int) decoder {
	return func(v *column.Vector, data arrow.ArrayData, start, end int, left *budget) error {
		offsets := buffer(data, 1)
		from := integer(offsets, width, start)
		text := buffer(data, 2)[from:integer(offsets, width, end)]
		if err := left.spend(len(text)); err != nil {
			return err
		}
		for row, shift := start+1, len(v.Data)-from; row <= end; row++ {
			to := integer(offsets, width, row)
			if to < from {
				return errors.New("damaged: a string's length is negative")
			}
			v.Offsets, from = append(v.Offsets, to+shift), to
		}
		v.Data = append(v.Data, text...)
		return nil
	}
}

// decodeViews reads strings that are a length and either their bytes or their place.
func decodeViews(v *column.Vector, data arrow.ArrayData, start, end int, left *budget) error {
	const viewSize, inline = 16, 12
	for view := range slices.Chunk(buffer(data, 1)[start*viewSize:end*viewSize], viewSize) {
		size, text := integer(view, 4, 0), view[4:]
		if size > inline {
			text = buffer(data, 2+int(le.Uint32(view[8:])))[integer(view, 4, 3):]
		}
		if err := left.spend(size); err != nil {
			return err
		}
		v.AppendBytes(text[:size])
	}
	return nil
}
