package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// stored is a physical value: a number's bits, or else bytes.
type stored struct {
	bits  int64
	bytes []byte
}

// leafReader gives a stored value its meaning.
type leafReader func(r *Reader, s stored, v *datum.Value) error

var convertedIntegers = map[deprecated.ConvertedType]shape.Kind{
	deprecated.Int8: shape.I8, deprecated.Int16: shape.I16,
	deprecated.Uint8: shape.U8, deprecated.Uint16: shape.U16, deprecated.Uint32: shape.U32, deprecated.Uint64: shape.U64,
}

var logicalIntegers = map[format.IntType]shape.Kind{
	{BitWidth: 8, IsSigned: true}: shape.I8, {BitWidth: 16, IsSigned: true}: shape.I16,
	{BitWidth: 8}: shape.U8, {BitWidth: 16}: shape.U16, {BitWidth: 32}: shape.U32, {BitWidth: 64}: shape.U64,
}

// leafOf heeds a column's logical type, or the converted type of older files.
func leafOf(e *element) (*shape.Type, leafReader) {
	if d, ok := e.LogicalType.Value.(*format.DecimalType); ok {
		return decimalOf(e, int(d.Precision), int(d.Scale))
	}
	if e.converted(deprecated.Decimal) {
		return decimalOf(e, int(e.Precision.V), int(e.Scale.V))
	}
	switch e.Type.V {
	case format.Boolean:
		return shape.Of(shape.Bool), readInteger
	case format.Int32, format.Int64:
		return integerOf(e)
	case format.Int96:
		return &shape.Type{Kind: shape.Timestamp, Unit: shape.Sqoop, Local: true}, readInt96
	case format.Float:
		return shape.Of(shape.F32), func(_ *Reader, s stored, v *datum.Value) error {
			v.Float = float64(math.Float32frombits(uint32(s.bits)))
			return nil
		}
	case format.Double:
		return shape.Of(shape.F64), func(_ *Reader, s stored, v *datum.Value) error {
			v.Float = math.Float64frombits(uint64(s.bits))
			return nil
		}
	}
	switch e.LogicalType.Value.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return shape.Of(shape.Text), readBytes
	case *format.UUIDType:
		if e.TypeLength.V == 16 && e.Type.V == format.FixedLenByteArray {
			return shape.Of(shape.Text), readUUID
		}
	}
	if e.converted(deprecated.UTF8, deprecated.Enum, deprecated.Json) {
		return shape.Of(shape.Text), readBytes
	}
	return shape.Of(shape.Bytes), readBytes
}

func integerOf(e *element) (*shape.Type, leafReader) {
	kind, narrowed := convertedIntegers[e.ConvertedType.V]
	switch logical := e.LogicalType.Value.(type) {
	case *format.IntType:
		kind, narrowed = logicalIntegers[*logical]
	case *format.TimestampType:
		t, read := timestampOf(unitOf(logical.Unit))
		t.Local = !logical.IsAdjustedToUTC
		return t, read
	case *format.TimeType:
		return timeOfDayOf(unitOf(logical.Unit))
	}
	_, isDate := e.LogicalType.Value.(*format.DateType)
	switch {
	case e.converted(deprecated.TimestampMillis):
		return timestampOf(shape.Millis)
	case e.converted(deprecated.TimestampMicros):
		return timestampOf(shape.Micros)
	case e.converted(deprecated.TimeMillis):
		return timeOfDayOf(shape.Millis)
	case e.converted(deprecated.TimeMicros):
		return timeOfDayOf(shape.Micros)
	case isDate || e.converted(deprecated.Date):
		return &shape.Type{Kind: shape.Date, Unit: shape.Days}, func(_ *Reader, s stored, v *datum.Value) error {
			v.SetTime(time.Unix(s.bits*24*60*60, 0))
			return nil
		}
	case kind == shape.U32:
		return shape.Of(kind), func(_ *Reader, s stored, v *datum.Value) error {
			v.Int = int64(uint32(s.bits))
			return nil
		}
	case narrowed:
		return shape.Of(kind), readInteger
	case e.Type.V == format.Int32:
		return shape.Of(shape.I32), readInteger
	}
	return shape.Of(shape.I64), readInteger
}

func unitOf(unit format.TimeUnit) shape.Unit {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return shape.Millis
	case *format.MicroSeconds:
		return shape.Micros
	}
	return shape.Nanos
}

func instant(ticks int64, unit shape.Unit) time.Time {
	switch unit {
	case shape.Millis:
		return time.UnixMilli(ticks)
	case shape.Micros:
		return time.UnixMicro(ticks)
	}
	return time.Unix(0, ticks)
}

func timestampOf(unit shape.Unit) (*shape.Type, leafReader) {
	return &shape.Type{Kind: shape.Timestamp, Unit: unit}, func(_ *Reader, s stored, v *datum.Value) error {
		v.SetTime(instant(s.bits, unit))
		return nil
	}
}

func timeOfDayOf(unit shape.Unit) (*shape.Type, leafReader) {
	t, read := timestampOf(unit)
	t.Kind = shape.Time
	return t, read
}

func decimalOf(e *element, precision, scale int) (*shape.Type, leafReader) {
	t := &shape.Type{Kind: shape.Decimal, Precision: precision, Scale: scale}
	return t, func(r *Reader, s stored, v *datum.Value) error {
		if scale < 0 || scale > precision || precision > maxDigits || len(s.bytes) > maxDigits {
			return fmt.Errorf("cannot read decimal(%d,%d)", precision, scale)
		}
		var room [48]byte
		digits := strconv.AppendInt(room[:0], s.bits, 10)
		if e.Type.V != format.Int32 && e.Type.V != format.Int64 {
			digits = fromTwosComplement(s.bytes).Append(room[:0], 10)
		}
		v.Bytes = r.keep(appendScaled(r.bytes, digits, scale))
		return nil
	}
}

func readInteger(_ *Reader, s stored, v *datum.Value) error {
	v.Int = s.bits
	return nil
}

func readBytes(r *Reader, s stored, v *datum.Value) error {
	v.Bytes = r.keep(append(r.bytes, s.bytes...))
	return nil
}

func readUUID(r *Reader, s stored, v *datum.Value) error {
	b := s.bytes
	v.Bytes = r.keep(fmt.Appendf(r.bytes, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
	return nil
}

// readInt96 reads the timestamp of Hive, Impala and Spark: nanoseconds of the day, then the Julian day.
func readInt96(_ *Reader, s stored, v *datum.Value) error {
	const julianDayOf1970 = 2440588
	if len(s.bytes) != 12 {
		return errors.New("an INT96 is not 12 bytes")
	}
	days := int64(int32(binary.LittleEndian.Uint32(s.bytes[8:]))) - julianDayOf1970
	v.SetTime(time.Unix(days*24*60*60, int64(binary.LittleEndian.Uint64(s.bytes))))
	return nil
}
