package parquetfile

import (
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// leafWriter converts a value that is not null.
type leafWriter func(b *Batch, t *shape.Type, v *datum.Value) (parquet.Value, error)

// plain is a leafWriter that cannot fail.
func plain(convert func(v *datum.Value) parquet.Value) leafWriter {
	return func(_ *Batch, _ *shape.Type, v *datum.Value) (parquet.Value, error) { return convert(v), nil }
}

func leafFor(t *shape.Type, nanoseconds bool) (parquet.Node, leafWriter) {
	switch kind := t.Kind; {
	case kind.IsInteger():
		return integerLeaf(kind)
	case kind == shape.Bool:
		return parquet.Leaf(parquet.BooleanType), plain(func(v *datum.Value) parquet.Value { return parquet.BooleanValue(v.Int != 0) })
	case kind == shape.F32:
		return parquet.Leaf(parquet.FloatType), plain(func(v *datum.Value) parquet.Value { return parquet.FloatValue(float32(v.Float)) })
	case kind == shape.F64:
		return parquet.Leaf(parquet.DoubleType), plain(func(v *datum.Value) parquet.Value { return parquet.DoubleValue(v.Float) })
	case kind == shape.Bytes:
		return parquet.Leaf(parquet.ByteArrayType), writeBytes
	case kind == shape.Date:
		return parquet.Date(), writeDate
	case kind == shape.Time:
		return timeOfDayLeaf(t.Unit)
	case kind == shape.Timestamp:
		return timestampLeaf(t, nanoseconds)
	case kind == shape.Decimal && t.Precision > 0:
		return decimalLeaf(t.Precision, t.Scale)
	}
	return parquet.String(), writeText
}

func integerLeaf(kind shape.Kind) (parquet.Node, leafWriter) {
	least, greatest := kind.Range()
	bits := 8
	for greatest>>bits != 0 {
		bits *= 2
	}
	node := parquet.Int(bits)
	if least == 0 {
		node = parquet.Uint(bits)
	}
	if bits == 64 {
		return node, plain(func(v *datum.Value) parquet.Value { return parquet.Int64Value(v.Int) })
	}
	return node, plain(func(v *datum.Value) parquet.Value { return parquet.Int32Value(int32(v.Int)) })
}

func writeBytes(b *Batch, _ *shape.Type, v *datum.Value) (parquet.Value, error) {
	return parquet.ByteArrayValue(b.keep(append(b.bytes, v.Bytes...))), nil
}

func writeText(b *Batch, t *shape.Type, v *datum.Value) (parquet.Value, error) {
	grown, err := b.coder.AppendCell(b.bytes, t, v)
	text := b.keep(grown)
	if err == nil && !utf8.Valid(text) {
		err = errors.New("the text is not UTF-8, which Parquet demands; give it the type bytes(vint) in a schema, or convert to JSON Lines")
	}
	return parquet.ByteArrayValue(text), err
}

func writeJSON(b *Batch, t *shape.Type, v *datum.Value) (parquet.Value, error) {
	grown, err := b.coder.AppendCell(b.bytes, t, v)
	return parquet.ByteArrayValue(b.keep(grown)), err
}

func writeDate(_ *Batch, _ *shape.Type, v *datum.Value) (parquet.Value, error) {
	days := v.Days()
	if days != int64(int32(days)) {
		return parquet.Value{}, fmt.Errorf("day %d is out of range for a Parquet date", days)
	}
	return parquet.Int32Value(int32(days)), nil
}

var timeUnits = map[shape.Unit]parquet.TimeUnit{shape.Millis: parquet.Millisecond, shape.Micros: parquet.Microsecond, shape.Nanos: parquet.Nanosecond}

func timeOfDayLeaf(stored shape.Unit) (parquet.Node, leafWriter) {
	const day = 24 * time.Hour
	unit := timeUnits[stored]
	return parquet.TimeAdjusted(unit, false), plain(func(v *datum.Value) parquet.Value {
		// It goes round the clock, since Sqoop counts from its own zone's midnight.
		t := v.Time()
		since := t.Sub(t.Truncate(day))
		if t.Equal(time.Unix(0, 0).Add(day)) {
			since = day
		}
		if stored == shape.Millis {
			return parquet.Int32Value(int32(since.Milliseconds()))
		}
		return parquet.Int64Value(int64(since / unit.Duration()))
	})
}

func timestampLeaf(t *shape.Type, nanoseconds bool) (parquet.Node, leafWriter) {
	stored, unit := t.Unit, parquet.Microsecond
	switch {
	case stored == shape.Millis || stored == shape.Seconds:
		unit = parquet.Millisecond
	case stored == shape.Nanos || stored != shape.Micros && nanoseconds:
		unit = parquet.Nanosecond
	}
	tick := int64(unit.Duration())
	rate := int64(time.Second) / tick
	return parquet.TimestampAdjusted(unit, !t.Local), func(b *Batch, _ *shape.Type, v *datum.Value) (parquet.Value, error) {
		t := v.Time()
		nanos := int64(t.Nanosecond())
		if nanos%tick != 0 {
			b.rounded++
		}
		// A count in the stored unit always fits again, though the product may wrap on the way.
		fits := stored == shape.Millis || stored == shape.Micros || stored == shape.Nanos
		if !fits && (v.Int >= math.MaxInt64/rate || v.Int <= math.MinInt64/rate) {
			return parquet.Value{}, fmt.Errorf("%s is out of range for a count of %v", t.Format(time.RFC3339), unit.Duration())
		}
		return parquet.Int64Value(v.Int*rate + nanos/tick), nil
	}
}
