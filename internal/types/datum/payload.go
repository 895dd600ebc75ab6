package datum

import (
	"bytes"

	"github.com/marfil/marfil/internal/types/shape"
)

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
	codecs[shape.CodecAvro] = codec{(*Coder).readAvro, (*Coder).writeAvro}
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

// Avro reads and writes the values of one Avro schema. It is for one goroutine.
type Avro interface {
	// Decode reads the value that data starts with, which lasts until the next call.
	Decode(data []byte, v *Value) (size int, err error)
	Encode(dst []byte, v *Value) ([]byte, error)
}

// NewAvro is set together with shape.AvroView.
var NewAvro func(schema string, limits Limits) (Avro, error)

// avroOf returns nil after a fault.
func (c *Coder) avroOf(t *shape.Type) Avro {
	if c.avro == nil {
		c.avro = map[*shape.Type]Avro{}
	}
	if c.avro[t] == nil {
		avro, err := NewAvro(t.Form.Text, c.limits)
		if err != nil {
			c.failf("%w", err)
			return nil
		}
		c.avro[t] = avro
	}
	return c.avro[t]
}

func (c *Coder) readAvro(t *shape.Type, v *Value) {
	avro := c.avroOf(t)
	if c.err != nil {
		return
	}
	size, err := avro.Decode(c.data[c.pos:], v)
	if err != nil {
		c.failAt(c.pos+size, "%w", err)
	} else if c.pos += size; t != c.class.Type {
		c.detach(v) // the record may hold another
	}
}

func (c *Coder) detach(v *Value) {
	items := v.Items
	v.Bytes, v.Items = bytes.Clone(v.Bytes), c.items(len(items))
	for i := range copy(v.Items, items) {
		c.detach(&v.Items[i])
	}
}

func (c *Coder) writeAvro(t *shape.Type, v *Value) {
	avro := c.avroOf(t)
	if c.err != nil {
		return
	}
	out, err := avro.Encode(c.out, v)
	if err != nil {
		c.failf("%w", err)
		return
	}
	c.out = out
}
