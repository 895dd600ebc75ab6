package datum

import (
	"slices"

	"github.com/marfil/marfil/internal/types/shape"
)

// The type codes of Thrift's binary protocol.
const (
	thriftStop   = 0
	thriftBool   = 2
	thriftByte   = 3
	thriftDouble = 4
	thriftI16    = 6
	thriftI32    = 8
	thriftI64    = 10
	thriftString = 11
	thriftStruct = 12
	thriftMap    = 13
	thriftSet    = 14
	thriftList   = 15
	thriftUUID   = 16
)

// compactCodes turns the compact protocol's codes into those. Its 1 is true, and its 2 false.
var compactCodes = [16]int64{
	thriftStop, thriftBool, thriftBool, thriftByte, thriftI16, thriftI32, thriftI64, thriftDouble,
	thriftString, thriftList, thriftSet, thriftMap, thriftStruct, thriftUUID, -1, -1,
}

var thriftCodes = [shape.Decoder + 1]int64{
	shape.Bool: thriftBool, shape.I8: thriftByte, shape.F64: thriftDouble, shape.I16: thriftI16, shape.I32: thriftI32,
	shape.I64: thriftI64, shape.Text: thriftString, shape.Bytes: thriftString, shape.Map: thriftMap, shape.List: thriftList,
}

// thriftCode is thriftStop for a type that Thrift lacks. A list with a u32 count is a set.
func thriftCode(t *shape.Type) int64 {
	switch {
	case t.Codec == shape.CodecThrift:
		return thriftStruct
	case t.Codec == shape.CodecEnum:
		return thriftI32
	case t.Kind == shape.List && t.Len.Prefix == shape.U32:
		return thriftSet
	case t.Kind == shape.Bytes && t.Len.Fixed == 16:
		return thriftUUID
	}
	return thriftCodes[t.Kind]
}

// thriftReader reads one of the two protocols.
type thriftReader struct {
	*Coder
	compact bool
}

// readThrift tries the other protocol if the last one to fit does not. A
// struct's first byte tells them apart, unless its first field's number is above 15.
func (c *Coder) readThrift(t *shape.Type, v *Value) {
	start, used := c.pos, c.used
	compact := c.more() && c.data[c.pos] > thriftUUID
	thriftReader{c, compact}.readStruct(t, v)
	if c.expectEnd(); c.err == nil || compact {
		return
	}
	first := c.err
	c.err, c.pos, c.used, *v = nil, start, used, Value{}
	thriftReader{c, true}.readStruct(t, v)
	if c.expectEnd(); c.err != nil {
		c.err = first
	}
}

func (r thriftReader) integer(k shape.Kind) int64 {
	if r.compact && k != shape.I8 {
		return r.inRange(k, unzigzag(r.readInt(shape.ULEB)))
	}
	return r.readInt(k)
}

// fieldHeader returns a field's type and number, and the compact protocol's own code.
func (r thriftReader) fieldHeader(last int64) (code, number, own int64) {
	b := r.readInt(shape.U8)
	switch {
	case b == thriftStop:
		return thriftStop, 0, 0
	case !r.compact:
		return b, r.readInt(shape.I16), 0
	case b&15 == 0:
		return -1, last + b>>4, 0
	case b>>4 == 0:
		return compactCodes[b], r.integer(shape.I16), b
	}
	return compactCodes[b&15], last + b>>4, b & 15
}

func (r thriftReader) readStruct(t *shape.Type, v *Value) {
	wire, fields := t.Form.Wire, r.absentFields(t, v)
	var code, number, own int64
	for i := 0; r.err == nil; {
		start := r.pos
		if code, number, own = r.fieldHeader(number); code == thriftStop {
			break
		}
		if i = r.fieldOfNumber(t, number, i, start); i < 0 {
			return
		}
		fields[i] = Value{}
		if inner := present(wire.Fields[i].Type); r.compact && code == thriftBool && inner.Kind == shape.Bool {
			fields[i].Int = boolInt(own == 1)
		} else {
			r.readValue(inner, code, &fields[i])
		}
		r.failedIn(wire.Fields[i].Name)
	}
	for i, f := range wire.Fields {
		if r.err == nil && fields[i].Null && !f.Type.Nullable() {
			r.failAt(r.pos, "is required, but missing")
			r.failedIn(f.Name)
		}
	}
}

func (r thriftReader) readValue(t *shape.Type, code int64, v *Value) {
	switch want := thriftCode(t); {
	case want == thriftStop:
		r.failf("Thrift has no form for %s", t)
	case code != want && (code != thriftSet || want != thriftList):
		r.failAt(r.pos, "has Thrift's type %d, but its definition says %d", code, want)
	case t.Codec == shape.CodecEnum:
		r.setSymbol(t, r.integer(shape.I32), v)
	case code == thriftBool:
		v.Int = boolInt(r.readInt(shape.U8) == 1)
	case code == thriftDouble && r.compact:
		r.readLittle(shape.F64, v)
	case code == thriftDouble, code == thriftUUID:
		r.read(t, v)
	case code == thriftString:
		v.Bytes = r.readSized(r.prefix())
	case code < thriftString:
		v.Int = r.integer(t.Kind)
	default:
		if ok := r.enter(); ok && code == thriftStruct {
			r.readStruct(t, v)
		} else if ok {
			r.readContainer(t, v)
		}
		r.leave()
	}
}

func (r thriftReader) prefix() shape.Kind {
	if r.compact {
		return shape.ULEB
	}
	return shape.I32
}

// containerHeader returns the count, and the codes of the items in turn.
func (r thriftReader) containerHeader(t *shape.Type) (n int, codes [2]int64) {
	if !r.compact {
		for i := range stride(t) {
			codes[i] = r.readInt(shape.U8)
		}
		return r.readCount(shape.I32), codes
	}
	if t.Kind == shape.Map {
		if n = r.readCount(shape.ULEB); n > 0 {
			b := r.readInt(shape.U8)
			codes = [2]int64{compactCodes[b>>4], compactCodes[b&15]}
		}
		return n, codes
	}
	b := r.readInt(shape.U8)
	if n, codes[0] = int(b>>4), compactCodes[b&15]; n == 15 {
		n = r.readCount(shape.ULEB)
	}
	return n, codes
}

func (r thriftReader) readContainer(t *shape.Type, v *Value) {
	n, codes := r.containerHeader(t)
	v.Items = r.items(n * stride(t))
	for i := range v.Items {
		if r.readValue(itemType(t, i), codes[i%stride(t)], &v.Items[i]); r.failedAt(i / stride(t)) {
			return
		}
	}
}

// writeThrift uses the binary protocol.
func (c *Coder) writeThrift(t *shape.Type, v *Value) {
	if !c.hasItems(t.View, v) {
		return
	}
	for i, f := range t.Form.Wire.Fields {
		if !v.Items[i].Null || !f.Type.Nullable() {
			c.writeInt(shape.U8, thriftCode(present(f.Type)))
			c.writeInt(shape.I16, t.Form.Numbers[i])
			c.writeThriftValue(present(f.Type), &v.Items[i])
		}
		if c.failedIn(f.Name) {
			return
		}
	}
	c.writeInt(shape.U8, thriftStop)
}

func (c *Coder) writeThriftValue(t *shape.Type, v *Value) {
	switch code := thriftCode(t); {
	case code == thriftStop:
		c.failf("Thrift has no form for %s", t)
	case v.Null:
		c.failf("cannot be null")
	case t.Codec == shape.CodecEnum:
		c.writeInt(shape.I32, c.symbolNumber(t, v))
	case code == thriftString:
		c.writeSized(shape.I32, v.Bytes)
	case code == thriftStruct:
		c.writeThrift(t, v)
	case slices.Contains([]int64{thriftMap, thriftSet, thriftList}, code):
		for i := range stride(t) {
			c.writeInt(shape.U8, thriftCode(itemType(t, i)))
		}
		c.writeInt(shape.I32, int64(len(v.Items)/stride(t)))
		for i := range v.Items {
			c.writeThriftValue(itemType(t, i), &v.Items[i])
		}
	default:
		c.write(t, v)
	}
}
