package datum

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/marfil/marfil/internal/types/javatext"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

// Decode reads the one value that data holds. The result may point into data.
func (c *Coder) Decode(data []byte) (*Value, error) {
	c.Reset()
	c.root, c.source = Value{}, data
	if data == nil {
		c.source = []byte{}
	}
	c.readAll(c.class.Type, data, &c.root)
	if c.err != nil && c.err.Offset >= 0 && c.class.Origin != "" {
		c.err.Err = fmt.Errorf("%w; %s", c.err.Err, c.class.Origin)
	}
	return &c.root, c.finish()
}

// readAll reads a value that must use up data, wherever reading had got to.
func (c *Coder) readAll(t *shape.Type, data []byte, v *Value) {
	c.within(data, func() {
		c.read(t, v)
		if c.more() && len(t.Fields) > 0 {
			c.failAt(c.pos, "%s left over after field %s", byteCount(c.left()), t.Fields[len(t.Fields)-1].Name)
		}
	})
}

// within runs read on other bytes, which it must use up.
func (c *Coder) within(data []byte, read func()) {
	outer, pos := c.data, c.pos
	c.data, c.pos = data, 0
	read()
	c.expectEnd()
	c.data, c.pos = outer, pos
}

// region runs read on the next n bytes, which it must use up.
func (c *Coder) region(n int, read func()) {
	outer := c.data
	if c.take(n); c.err != nil {
		return
	}
	c.data, c.pos = outer[:c.pos], c.pos-n
	read()
	c.expectEnd()
	c.data = outer
}

// sized is region for bytes that follow their length.
func (c *Coder) sized(prefix shape.Kind, read func()) {
	c.region(c.readLength(shape.Length{Prefix: prefix}), read)
}

func (c *Coder) expectEnd() {
	if c.more() {
		c.failAt(c.pos, "%s left over", byteCount(c.left()))
	}
}

func (c *Coder) left() int  { return len(c.data) - c.pos }
func (c *Coder) more() bool { return c.err == nil && c.left() > 0 }

// take returns the next n bytes, or nil after a fault.
func (c *Coder) take(n int) []byte {
	if n < 0 {
		c.failAt(c.pos, "the length %d is negative", n)
	} else if n > c.left() {
		c.failAt(c.pos, "runs past the end: needs %s, has %d", byteCount(n), c.left())
	}
	if c.err != nil {
		return nil
	}
	c.pos += n
	return c.data[c.pos-n : c.pos : c.pos]
}

func (c *Coder) readInt(k shape.Kind) int64 {
	switch k {
	case shape.VInt, shape.VLong:
		v, n, err := writable.ReadVLong(c.data[c.pos:])
		if err != nil {
			c.failAt(c.pos, "runs past the end: a %s is cut short", k)
		} else if k == shape.VInt && v != int64(int32(v)) {
			c.failAt(c.pos, "%d is too large for a vint", v)
		}
		return c.advance(n, v)
	case shape.ULEB:
		v, n := binary.Uvarint(c.data[c.pos:])
		if n <= 0 {
			c.failAt(c.pos, "a uleb is cut short or too long")
		}
		return c.advance(n, int64(v))
	}
	var bits uint64
	for _, b := range c.take(k.Width()) {
		bits = bits<<8 | uint64(b)
	}
	switch k {
	case shape.I8:
		return int64(int8(bits))
	case shape.I16:
		return int64(int16(bits))
	case shape.I32:
		return int64(int32(bits))
	}
	return int64(bits)
}

func (c *Coder) advance(n int, v int64) int64 {
	if c.err != nil {
		return 0
	}
	c.pos += n
	return v
}

func (c *Coder) readBool() bool { return c.readInt(shape.U8) != 0 }

func (c *Coder) readFloat(k shape.Kind) float64 {
	if k == shape.F32 {
		return float64(math.Float32frombits(uint32(c.readInt(k))))
	}
	return math.Float64frombits(uint64(c.readInt(k)))
}

// readLength returns -1 for null, and 0 after a fault.
func (c *Coder) readLength(l shape.Length) int {
	switch {
	case l.Rest:
		return c.left()
	case l.Prefix == shape.Null:
		return l.Fixed
	}
	start := c.pos
	n := c.readInt(l.Prefix)
	if n < 0 && (n != -1 || !l.Nullable) || n > math.MaxInt32 {
		c.failAt(start, "%d is not a valid length", n)
		return 0
	}
	return int(n)
}

// readSized returns the bytes after a length of the given kind.
func (c *Coder) readSized(prefix shape.Kind) []byte {
	return c.take(c.readLength(shape.Length{Prefix: prefix}))
}

// read fills v, which must be zero.
func (c *Coder) read(t *shape.Type, v *Value) {
	switch t.Kind {
	case shape.Null:
		v.Null = true
	case shape.Bool:
		v.Int = boolInt(c.readBool())
	case shape.F32, shape.F64:
		v.Float = c.readFloat(t.Kind)
	case shape.Text, shape.UTF, shape.Bytes:
		c.readString(t, v)
	case shape.Timestamp, shape.Date, shape.Time:
		c.readTime(t.Unit, v)
	case shape.Decimal:
		c.readDecimal(v)
	case shape.Optional:
		if v.Null = c.readBool() == t.TrueIsNull; !v.Null && c.err == nil {
			c.read(t.Elem, v)
		}
	case shape.Struct, shape.List, shape.Map, shape.Decoder:
		if t.Form != nil && t.Codec != shape.CodecGzip { // what it holds counts as a level
			codecs[t.Codec].read(c, t, v)
			return
		}
		if c.enter() {
			c.readComposite(t, v)
		}
		c.leave()
	default:
		v.Int = c.readInt(t.Kind)
	}
}

func (c *Coder) readString(t *shape.Type, v *Value) {
	n := c.readLength(t.Len)
	if v.Null = n < 0; v.Null {
		return
	}
	if v.Bytes = c.take(n); t.Kind == shape.UTF && needsTranscoding(v.Bytes) {
		v.Bytes = c.keep(javatext.AppendFromUTF(c.arena, v.Bytes))
	}
}

func (c *Coder) readComposite(t *shape.Type, v *Value) {
	switch t.Kind {
	case shape.Struct:
		c.readFields(t, c.fields(t, v), 0, len(t.Fields))
	case shape.Decoder:
		codecs[t.Codec].read(c, t, v)
	default:
		c.readCollection(t, v)
	}
}

// readFields reads the fields of t from index from up to index to.
func (c *Coder) readFields(t *shape.Type, fields []Value, from, to int) {
	for i := from; i < to && c.err == nil; i++ {
		c.read(t.Fields[i].Type, &fields[i])
		c.failedIn(t.Fields[i].Name)
	}
}

func (c *Coder) readCollection(t *shape.Type, v *Value) {
	if t.Len.Rest {
		for i := 0; c.more() || c.err == nil && i%stride(t) != 0; i++ {
			c.read(itemType(t, i), c.push(v))
			c.failedAt(i / stride(t))
		}
		return
	}
	start := c.pos
	n := c.readLength(t.Len)
	if v.Null = n < 0; v.Null {
		return
	}
	c.readElements(t, v, start, n)
}

// readElements reads the n entries of a List or Map whose count was at start.
func (c *Coder) readElements(t *shape.Type, v *Value, start, n int) {
	if n > c.left() && takesBytes(t.Elem) {
		c.failAt(start, "runs past the end: %d elements in %s", n, byteCount(c.left()))
	}
	v.Items = c.items(n * stride(t))
	for i := range v.Items {
		if c.read(itemType(t, i), &v.Items[i]); c.failedAt(i / stride(t)) {
			return
		}
	}
}

// stride is how many items make one entry of a List or Map.
func stride(t *shape.Type) int {
	if t.Kind == shape.Map {
		return 2
	}
	return 1
}

// itemType is the type of item i of a Struct, List or Map.
func itemType(t *shape.Type, i int) *shape.Type {
	switch {
	case t.Kind == shape.Struct:
		return t.Fields[i].Type
	case t.Kind == shape.Map && i%2 == 0:
		return t.Key
	}
	return t.Elem
}

// takesBytes reports whether every value of t is sure to be at least one byte.
func takesBytes(t *shape.Type) bool {
	switch t.Kind {
	case shape.Null:
		return false
	case shape.Struct:
		return len(t.Fields) > 0 && takesBytes(t.Fields[0].Type)
	case shape.Text, shape.UTF, shape.Bytes, shape.List, shape.Map:
		return t.Len.Prefix != shape.Null
	}
	return t.Form == nil
}
