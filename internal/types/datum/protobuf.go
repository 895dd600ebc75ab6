package datum

import (
	"github.com/marfil/marfil/internal/types/shape"
)

// Protobuf's wire types.
const (
	wireVarint  = 0
	wireFixed64 = 1
	wireSized   = 2
	wireFixed32 = 5
	wireNone    = -1
)

func wireType(t *shape.Type) int64 {
	switch k := t.Logical().Kind; {
	case t.Codec == shape.CodecProtobuf, t.Kind == shape.Map, t.Kind == shape.Text, t.Kind == shape.Bytes:
		return wireSized
	case t.Codec == shape.CodecEnum, t.Codec == shape.CodecZigzag, t.Kind == shape.Bool, t.Kind.IsInteger():
		return wireVarint
	case t.Codec != shape.CodecLittle && t.Kind != shape.F32 && t.Kind != shape.F64:
		return wireNone
	case k.Width() == 4:
		return wireFixed32
	}
	return wireFixed64
}

// readProto reads fields until the bytes end. A message that comes twice is merged.
func (c *Coder) readProto(t *shape.Type, v *Value) {
	wire, fields := t.Form.Wire, v.Items
	if fields == nil {
		fields = c.absentFields(t, v)
	}
	for i, more := 0, c.enter(); more && c.more(); {
		start := c.pos
		tag := c.readInt(shape.ULEB)
		if i = c.fieldOfNumber(t, int64(uint64(tag)>>3), i, start); i >= 0 {
			c.readProtoField(present(wire.Fields[i].Type), tag&7, &fields[i])
			c.failedIn(wire.Fields[i].Name)
		}
	}
	c.leave()
	for i, f := range wire.Fields {
		if fields[i].Null && !f.Type.Nullable() {
			c.protoDefault(f.Type, &fields[i])
		}
	}
}

func (c *Coder) protoDefault(t *shape.Type, v *Value) {
	switch *v = (Value{Null: t.Nullable()}); {
	case v.Null || c.err != nil:
	case t.Codec == shape.CodecEnum:
		c.setSymbol(t, 0, v)
	case t.Codec == shape.CodecProtobuf:
		c.within(nil, func() { c.readProto(t, v) })
	}
}

func (c *Coder) readProtoField(t *shape.Type, wire int64, v *Value) {
	v.Null = false
	switch {
	case t.Kind != shape.List:
		c.readProtoValue(t, wire, v)
	case wire == wireSized && wireType(t.Elem) != wireSized:
		c.sized(shape.ULEB, func() {
			for c.more() {
				c.readProtoValue(t.Elem, wireType(t.Elem), c.push(v))
			}
		})
	default:
		c.readProtoValue(t.Elem, wire, c.push(v))
		c.failedAt(len(v.Items) - 1)
	}
}

func (c *Coder) readProtoValue(t *shape.Type, wire int64, v *Value) {
	switch want := wireType(t); {
	case want == wireNone:
		c.failf("protobuf has no form for %s", t)
	case wire != want:
		c.failAt(c.pos-1, "has protobuf's wire type %d, but its definition says %d", wire, want)
	case t.Codec == shape.CodecProtobuf:
		c.sized(shape.ULEB, func() { c.readProto(t, v) })
	case t.Kind == shape.Map:
		c.sized(shape.ULEB, func() { c.readProtoEntry(t, v) })
	case wire == wireSized:
		v.Bytes = c.readSized(shape.ULEB)
	case wire != wireVarint:
		c.readLittle(t.Logical().Kind, v)
	case t.Codec == shape.CodecEnum:
		c.setSymbol(t, wrap(shape.I32, c.readInt(shape.ULEB)), v)
	case t.Codec == shape.CodecZigzag:
		c.readVarint(t, v)
	case t.Kind == shape.Bool:
		v.Int = boolInt(c.readInt(shape.ULEB) != 0)
	default:
		v.Int = c.inRange(t.Kind, c.readInt(shape.ULEB))
	}
}

func (c *Coder) readProtoEntry(t *shape.Type, v *Value) {
	entry := [2]Value{absent, absent}
	for c.more() {
		tag := c.readInt(shape.ULEB)
		if i := int(tag>>3) - 1; i == 0 || i == 1 {
			c.readProtoField(present(itemType(t, i)), tag&7, &entry[i])
		} else {
			c.failAt(c.pos-1, "a map's entry has no field %d", i+1)
		}
	}
	for i := range entry {
		if entry[i].Null {
			c.protoDefault(itemType(t, i), &entry[i])
		}
		*c.push(v) = entry[i]
	}
}

func (c *Coder) writeProto(t *shape.Type, v *Value) {
	if c.enter() && c.hasItems(t.View, v) {
		for i, f := range t.Form.Wire.Fields {
			if c.writeProtoField(f.Type, t.Form.Numbers[i], &v.Items[i]); c.failedIn(f.Name) {
				break
			}
		}
	}
	c.leave()
}

func (c *Coder) writeProtoField(t *shape.Type, number int64, v *Value) {
	inner := present(t)
	switch {
	case v.Null && !t.Nullable():
		c.failf("cannot be null")
	case v.Null:
	case inner.Kind == shape.List:
		for i := range v.Items {
			c.writeProtoField(inner.Elem, number, &v.Items[i])
		}
	case inner.Kind == shape.Map:
		for i := 0; i+1 < len(v.Items); i += 2 {
			c.writeInt(shape.ULEB, number<<3|wireSized)
			c.writeRegion(shape.ULEB, func() {
				c.writeProtoField(inner.Key, 1, &v.Items[i])
				c.writeProtoField(inner.Elem, 2, &v.Items[i+1])
			})
		}
	default:
		c.writeInt(shape.ULEB, number<<3|wireType(inner)&7)
		c.writeProtoValue(inner, v)
	}
}

func (c *Coder) writeProtoValue(t *shape.Type, v *Value) {
	switch wire := wireType(t); {
	case wire == wireNone:
		c.failf("protobuf has no form for %s", t)
	case t.Codec == shape.CodecProtobuf:
		c.writeRegion(shape.ULEB, func() { c.writeProto(t, v) })
	case wire == wireSized:
		c.writeSized(shape.ULEB, v.Bytes)
	case wire != wireVarint:
		c.writeLittle(t.Logical(), v)
	case t.Codec == shape.CodecEnum:
		c.writeInt(shape.ULEB, c.symbolNumber(t, v))
	case t.Codec == shape.CodecZigzag:
		c.writeVarint(t, v)
	default:
		c.writeInt(shape.ULEB, c.inRange(t.Kind, v.Int))
	}
}
