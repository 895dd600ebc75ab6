package serde

import (
	"bytes"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/javatext"
	"github.com/marfil/marfil/internal/types/scalar"
	"github.com/marfil/marfil/internal/types/shape"
)

func isFloat(kind shape.Kind) bool { return kind == shape.F32 || kind == shape.F64 }

func isString(kind shape.Kind) bool {
	return kind == shape.Text || kind == shape.UTF || kind == shape.Bytes
}

func converts(from shape.Kind, to catalog.Kind) bool {
	isNumber := from.IsInteger() || isFloat(from) || from == shape.Decimal || from == shape.Bool
	isTime := from == shape.Date || from == shape.Timestamp
	switch {
	case to.IsText():
		return isNumber || isTime || isString(from)
	case to == catalog.Binary:
		return isString(from)
	case to == catalog.Boolean:
		return from == shape.Bool || from.IsInteger()
	case to >= catalog.Date:
		return isTime || from == shape.Text || from == shape.I32 && to == catalog.Date
	}
	return isNumber || from == shape.Text
}

func (d *Decoder) convertScalars(c *Conversion, from, to *column.Vector) {
	if d.isAsWanted(c, from) {
		from.Type, to.Type = to.Type, from.Type
		*from, *to = *to, *from
		return
	}
	rows := from.Len()
	for d.At = 0; d.At < rows; d.At++ {
		switch {
		case from.IsNull(d.At):
			to.AppendNull()
		case from.Storage == column.Bytes && c.to.Kind.IsText() && c.from.Kind != shape.Decimal:
			d.putText(c.to, from.Bytes(d.At), to)
		case to.Storage == column.Times && from.Storage != column.Bytes:
			d.convertTime(c, from, to)
		case c.to.Kind == catalog.Boolean:
			putBoolean(from.Ints[d.At] != 0, to)
		case from.Storage == column.Floats && c.to.Kind == catalog.Float:
			narrow := float64(float32(from.Floats[d.At]))
			if to.Floats = append(to.Floats, narrow); narrow != from.Floats[d.At] && !math.IsNaN(narrow) {
				d.note(Altered, d.spell(c, from))
			}
		default:
			d.convertByText(c, d.spell(c, from), to)
		}
	}
}

// isAsWanted reports whether all of a vector's values stay as they are.
func (d *Decoder) isAsWanted(c *Conversion, v *column.Vector) bool {
	from := c.from.Kind
	switch to := c.to.Kind; to {
	case catalog.Boolean:
		return from == shape.Bool
	case catalog.TinyInt, catalog.SmallInt, catalog.Int, catalog.BigInt:
		return from.IsInteger() && all(v.Ints, func(n int64) bool { return fits(to, n) && (n >= 0 || from != shape.U64) })
	case catalog.Float:
		return from == shape.F32
	case catalog.Double:
		return from == shape.F64 || from == shape.F32 && !c.rules.ShortFloats
	case catalog.String:
		return isString(from) && utf8.Valid(v.Data) && all(v.Offsets, func(i int) bool { return i == len(v.Data) || utf8.RuneStart(v.Data[i]) })
	case catalog.Binary:
		return true
	case catalog.Date:
		return from == shape.Date
	case catalog.Timestamp, catalog.Instant:
		return from == shape.Timestamp && (c.from.Local || to == catalog.Instant) &&
			(d.settings.Nanoseconds || all(v.Nanos, func(n int32) bool { return n%1000 == 0 }))
	}
	return false
}

func all[T any](values []T, holds func(T) bool) bool {
	for _, v := range values {
		if !holds(v) {
			return false
		}
	}
	return true
}

func (d *Decoder) timeAt(c *Conversion, from *column.Vector) (seconds int64, nanos int32) {
	switch seconds = from.Ints[d.At]; {
	case from.Storage == column.Ints:
		return seconds * day, 0
	case c.from.Kind == shape.Timestamp && !c.from.Local && c.to.Kind != catalog.Instant:
		seconds += d.clock.Offset(seconds)
	}
	return seconds, from.Nanos[d.At]
}

func (d *Decoder) convertTime(c *Conversion, from, to *column.Vector) {
	seconds, nanos := d.timeAt(c, from)
	if clock := (seconds%day + day) % day; c.to.Kind == catalog.Date && (clock != 0 || nanos != 0) {
		d.note(Altered, appendTimestamp(d.digits[:0], seconds, nanos))
		seconds, nanos = seconds-clock, 0
	}
	d.putTime(seconds, nanos, to)
}

// spell returns the text that Hive casts the value to.
func (d *Decoder) spell(c *Conversion, from *column.Vector) []byte {
	text := d.line[:0]
	switch kind := c.from.Kind; {
	case kind == shape.Decimal && c.to.Kind.IsText() && bytes.IndexByte(from.Bytes(d.At), '.') >= 0:
		return bytes.TrimSuffix(bytes.TrimRight(from.Bytes(d.At), "0"), []byte("."))
	case from.Storage == column.Bytes:
		return from.Bytes(d.At)
	case kind == shape.Bool && c.to.Kind.IsText():
		text = append(text, []string{"FALSE", "TRUE"}[from.Ints[d.At]&1]...)
	case kind == shape.U64:
		text = strconv.AppendUint(text, uint64(from.Ints[d.At]), 10)
	case from.Storage == column.Ints:
		text = strconv.AppendInt(text, from.Ints[d.At], 10)
	case isFloat(kind) && c.to.Kind.IsInteger():
		text = strconv.AppendFloat(text, from.Floats[d.At], 'f', -1, 64)
	case isFloat(kind):
		text = javatext.AppendFloat(text, from.Floats[d.At], 8*kind.Width())
	case kind == shape.Date:
		text = scalar.AppendDate(text, from.Ints[d.At])
	default:
		seconds, nanos := d.timeAt(c, from)
		if text = appendTimestamp(text, seconds, nanos); nanos != 0 {
			text = bytes.TrimRight(text, "0")
		}
	}
	d.line = text
	return text
}

func (d *Decoder) convertByText(c *Conversion, text []byte, to *column.Vector) {
	if d.Parse(c.to, text, to); !c.from.Kind.IsInteger() || to.Storage != column.Floats {
		return
	}
	if d.digits = strconv.AppendFloat(d.digits[:0], to.Floats[d.At], 'f', 0, 64); !bytes.Equal(d.digits, text) {
		d.note(Altered, text)
	}
}
