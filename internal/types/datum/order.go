package datum

import (
	"bytes"
	"encoding/binary"

	"github.com/marfil/marfil/internal/types/javatext"
	"github.com/marfil/marfil/internal/types/shape"
)

// Values are ordered and hashed as package writable does it for the Go type of
// the same layout, so that a file sorts alike with and without that type.

func (c *Coder) appendSortKey(dst, data []byte) []byte {
	v, err := c.Decode(data)
	if err != nil || c.class.dynamic {
		return appendTerminated(dst, data)
	}
	return c.sortKey(dst, c.class.Type, v)
}

func (c *Coder) sortKey(dst []byte, t *shape.Type, v *Value) []byte {
	if t.Nullable() {
		if dst = append(dst, byte(boolInt(!v.Null))); v.Null {
			return dst
		}
	}
	switch t = t.Logical(); t.Kind {
	case shape.F32, shape.F64:
		bits, sign := floatBits(t.Kind, v.Float), uint64(1)<<(8*t.Kind.Width()-1)
		if bits&sign != 0 {
			return appendBits(dst, ^bits, t.Kind.Width())
		}
		return appendBits(dst, bits|sign, t.Kind.Width())
	case shape.Text, shape.Bytes:
		return appendTerminated(dst, v.Bytes)
	case shape.UTF: // Java orders strings by UTF-16 unit
		return appendTerminated(dst, c.keep(appendModified(c.arena, v.Bytes, true)))
	case shape.Timestamp, shape.Date, shape.Time:
		return binary.BigEndian.AppendUint32(intSortKey(dst, shape.I64, v.Int), uint32(v.nanos))
	case shape.Decimal:
		return decimalSortKey(dst, c.splitDecimal(v.Bytes))
	case shape.Struct:
		for i, f := range t.Fields {
			dst = c.sortKey(dst, f.Type, &v.Items[i])
		}
		return dst
	case shape.List, shape.Map:
		for i := range v.Items {
			dst = c.sortKey(append(dst, 1), itemType(t, i), &v.Items[i])
		}
		return append(dst, 0)
	}
	return intSortKey(dst, t.Kind, v.Int)
}

func appendBits(dst []byte, bits uint64, width int) []byte {
	for shift := 8 * (width - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(bits>>shift))
	}
	return dst
}

func intSortKey(dst []byte, k shape.Kind, n int64) []byte {
	least, _ := k.Range()
	width := k.Width()
	if k == shape.VInt {
		width = 4
	} else if width == 0 {
		width = 8
	}
	return appendBits(dst, uint64(n-least), width)
}

// appendTerminated ends b with a 0, and keeps that byte out of it.
func appendTerminated(dst, b []byte) []byte {
	for _, x := range b {
		if x < 2 {
			dst = append(dst, 1)
			x++
		}
		dst = append(dst, x)
	}
	return append(dst, 0)
}

// decimalSortKey orders by sign, magnitude and digits, and equal numbers by scale.
func decimalSortKey(dst []byte, d decimal) []byte {
	significant := bytes.TrimRight(d.digits, "0")
	start := len(dst)
	if dst = append(dst, 0x80); len(significant) > 0 {
		dst[start]++
		dst = append(append(intSortKey(dst, shape.I64, int64(len(d.digits))-d.scale), significant...), 0)
	}
	if d.negative {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return intSortKey(dst, shape.I32, d.scale)
}

func hashBytes(b []byte) int32 {
	h := int32(1)
	for _, x := range b {
		h = 31*h + int32(int8(x))
	}
	return h
}

func (c *Coder) hash(t *shape.Type, v *Value) (h int32) {
	if v.Null {
		return 0
	}
	switch t = t.Logical(); t.Kind {
	case shape.Bool:
		return 1 - int32(v.Int)
	case shape.F32, shape.F64:
		return int32(floatBits(t.Kind, v.Float))
	case shape.Text, shape.UTF, shape.Bytes, shape.Decimal:
		return c.hashString(t, v.Bytes)
	case shape.Timestamp, shape.Date, shape.Time:
		if h = int32(v.Int*1000 + int64(v.nanos)/1e6); hasNanosField(t.Unit) {
			h = 31*h + v.nanos
		}
	case shape.Struct, shape.List:
		h = int32(boolInt(t.Kind == shape.List))
		for i := range v.Items {
			h = 31*h + c.hash(itemType(t, i), &v.Items[i])
		}
	case shape.Map:
		for i := 0; i < len(v.Items); i += 2 {
			h += c.hash(t.Key, &v.Items[i]) ^ c.hash(t.Elem, &v.Items[i+1])
		}
	case shape.Any:
		return c.hash(v.class.typ, &v.Items[0])
	default:
		return int32(v.Int)
	}
	return h
}

func (c *Coder) hashString(t *shape.Type, b []byte) (h int32) {
	if t.Class == md5Class.name && len(b) >= 4 {
		return int32(binary.BigEndian.Uint32(b))
	}
	if t.Kind == shape.UTF {
		b = c.keep(appendModified(c.arena, b, true))
	}
	if t.Kind != shape.UTF || t.Class == utf8Class.name {
		return hashBytes(b)
	}
	for len(b) > 0 { // as Java's String
		unit, size := javatext.NextUnit(b)
		h, b = 31*h+unit, b[size:]
	}
	return h
}
