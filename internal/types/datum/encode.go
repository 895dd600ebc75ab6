package datum

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

// Append appends the serialised form of v, a value of the class.
func (c *Coder) Append(dst []byte, v *Value) ([]byte, error) {
	c.out = dst
	c.write(c.class.Type, v)
	return c.result(dst)
}

// result ends a call that appended to dst through c.out.
func (c *Coder) result(dst []byte) ([]byte, error) {
	out := c.out
	if err := c.finish(); err != nil {
		return dst, err
	}
	return out, nil
}

func isUnsigned64(k shape.Kind) bool { return k == shape.U64 || k == shape.ULEB }

func byteCount(n int) string {
	if n == 1 {
		return "1 byte"
	}
	return strconv.Itoa(n) + " bytes"
}

func (c *Coder) writeInt(k shape.Kind, n int64) {
	switch c.inRange(k, n); k {
	case shape.VInt, shape.VLong:
		c.out = writable.AppendVLong(c.out, n)
	case shape.ULEB:
		c.out = binary.AppendUvarint(c.out, uint64(n))
	default:
		for shift := 8 * (k.Width() - 1); shift >= 0; shift -= 8 {
			c.out = append(c.out, byte(n>>shift))
		}
	}
}

func (c *Coder) writeBool(b bool) { c.out = append(c.out, byte(boolInt(b))) }

// floatBits gives every NaN the one form that Java writes.
func floatBits(k shape.Kind, f float64) uint64 {
	switch {
	case k == shape.F32 && f != f:
		return 0x7fc00000
	case k == shape.F32:
		return uint64(math.Float32bits(float32(f)))
	case f != f:
		return 0x7ff8000000000000
	}
	return math.Float64bits(f)
}

func (c *Coder) writeFloat(k shape.Kind, f float64) {
	if k == shape.F64 {
		c.writeInt(shape.U64, int64(floatBits(k, f)))
		return
	}
	if math.IsInf(float64(float32(f)), 0) && !math.IsInf(f, 0) {
		c.failf("%g is out of range for f32", f)
	}
	c.writeInt(shape.U32, int64(floatBits(k, f)))
}

func (c *Coder) writeLength(l shape.Length, n int) {
	switch _, greatest := l.Prefix.Range(); {
	case l.Rest:
	case l.Prefix == shape.Null && n != l.Fixed:
		c.failf("the length must be %d, not %d", l.Fixed, n)
	case l.Prefix == shape.Null:
	case uint64(n) > greatest:
		c.failf("the length %d does not fit its %s prefix", n, l.Prefix)
	default:
		c.writeInt(l.Prefix, int64(n))
	}
}

func (c *Coder) writeSized(prefix shape.Kind, b []byte) {
	c.writeLength(shape.Length{Prefix: prefix}, len(b))
	c.out = append(c.out, b...)
}

func (c *Coder) writeRegion(prefix shape.Kind, write func()) {
	c.writeMeasured(shape.Length{Prefix: prefix}, write)
}

// writeMeasured puts the length of what write appends in front of it.
func (c *Coder) writeMeasured(l shape.Length, write func()) {
	start := len(c.out)
	write()
	end := len(c.out)
	c.writeLength(l, end-start)
	var prefix [binary.MaxVarintLen64]byte
	n := copy(prefix[:], c.out[end:])
	c.out = slices.Insert(c.out[:end], start, prefix[:n]...)
}

func (c *Coder) write(t *shape.Type, v *Value) {
	switch {
	case t.Kind == shape.Null:
	case t.Kind == shape.Optional:
		if c.writeBool(v.Null == t.TrueIsNull); !v.Null {
			c.write(t.Elem, v)
		}
	case t.Form != nil && (!v.Null || t.Nullable()):
		codecs[t.Codec].write(c, t, v)
	case v.Null && t.Len.Nullable:
		c.writeInt(t.Len.Prefix, -1)
	case v.Null:
		c.failf("cannot be null")
	default:
		c.writePresent(t, v)
	}
}

func (c *Coder) writePresent(t *shape.Type, v *Value) {
	switch t.Kind {
	case shape.Bool:
		c.writeBool(v.Int != 0)
	case shape.F32, shape.F64:
		c.writeFloat(t.Kind, v.Float)
	case shape.Text, shape.Bytes:
		c.writeLength(t.Len, len(v.Bytes))
		c.out = append(c.out, v.Bytes...)
	case shape.UTF:
		c.writeMeasured(t.Len, func() { c.out = appendModified(c.out, v.Bytes, t.Class == shape.IO+"UTF8") })
	case shape.Timestamp, shape.Date, shape.Time:
		c.writeTime(t.Unit, v)
	case shape.Decimal:
		c.writeDecimal(v)
	case shape.Struct, shape.List, shape.Map, shape.Decoder:
		if c.enter() && c.hasItems(t.Logical(), v) {
			c.writeComposite(t, v)
		}
		c.leave()
	default:
		c.writeInt(t.Kind, v.Int)
	}
}

// hasItems checks the number of items in a value that a caller may have built.
func (c *Coder) hasItems(t *shape.Type, v *Value) bool {
	switch {
	case t.Kind == shape.Struct && len(v.Items) != len(t.Fields):
		c.failf("has %d fields, not %d", len(v.Items), len(t.Fields))
	case len(v.Items)%stride(t) != 0:
		c.failf("a map's last key has no value")
	case t.Kind == shape.Any && v.class == nil:
		c.failf("the value has no class")
	}
	return c.err == nil
}

func (c *Coder) writeComposite(t *shape.Type, v *Value) {
	switch t.Kind {
	case shape.Struct:
		c.writeFields(t, v.Items, 0, len(t.Fields))
	case shape.Decoder:
		codecs[t.Codec].write(c, t, v)
	default:
		c.writeLength(t.Len, len(v.Items)/stride(t))
		for i := 0; i < len(v.Items) && c.err == nil; i++ {
			c.write(itemType(t, i), &v.Items[i])
			c.failedAt(i / stride(t))
		}
	}
}

// writeFields writes the fields of t from index from up to index to.
func (c *Coder) writeFields(t *shape.Type, fields []Value, from, to int) {
	for i := from; i < to && c.err == nil; i++ {
		c.write(t.Fields[i].Type, &fields[i])
		c.failedIn(t.Fields[i].Name)
	}
}
