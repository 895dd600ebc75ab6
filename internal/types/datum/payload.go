package datum

import "github.com/marfil/marfil/internal/types/shape"

// A payload is a run of bytes in another encoding than Hadoop's.

func init() {
	codecs[shape.CodecGzip] = payload(
		func(c *Coder, t *shape.Type, v *Value) {
			if plain := c.inflate(gzipFormat, c.take(c.left())); c.err == nil {
				c.readAll(t.Form.Wire, plain, v)
			}
		},
		func(c *Coder, t *shape.Type, v *Value) {
			start := len(c.out)
			c.write(t.Form.Wire, v)
			c.out = append(c.out[:start], c.deflate(gzipFormat, c.out[start:], nil)...)
		})
	codecs[shape.CodecJSON] = payload(
		func(c *Coder, t *shape.Type, v *Value) {
			if text := c.validJSON(c.take(c.left())); c.err == nil {
				c.readJSON(t.View, text, v)
			}
		},
		func(c *Coder, t *shape.Type, v *Value) { c.writeJSON(t.View, v) })
	codecs[shape.CodecProtobuf] = payload((*Coder).readProto, (*Coder).writeProto)
	codecs[shape.CodecThrift] = payload((*Coder).readThrift, (*Coder).writeThrift)
}

// payload puts the type's length in front of what read and write handle.
func payload(read, write func(*Coder, *shape.Type, *Value)) codec {
	return codec{
		func(c *Coder, t *shape.Type, v *Value) {
			n := c.readLength(t.Len)
			if v.Null = n < 0; !v.Null {
				c.region(n, func() { read(c, t, v) })
			}
		},
		func(c *Coder, t *shape.Type, v *Value) {
			if v.Null && t.Len.Nullable {
				c.writeInt(t.Len.Prefix, -1)
			} else {
				c.writeMeasured(t.Len, func() { write(c, t, v) })
			}
		},
	}
}

// fieldOfNumber returns the index of a message's field, looking first after the last one.
func (c *Coder) fieldOfNumber(t *shape.Type, number int64, last, at int) int {
	numbers := t.Form.Numbers
	for step := range numbers {
		if i := (max(last, 0) + step) % len(numbers); numbers[i] == number {
			return i
		}
	}
	c.failAt(at, "the %s message has a field numbered %d, which its definition lacks: give the one that it was written with", t.Codec, number)
	return -1
}

// absentFields gives v the fields of a message, none of them read yet.
func (c *Coder) absentFields(t *shape.Type, v *Value) []Value {
	fields := c.fields(t.Form.Wire, v)
	for i := range fields {
		fields[i].Null = true
	}
	v.Null = false
	return fields
}
