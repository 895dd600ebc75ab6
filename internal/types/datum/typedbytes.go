package datum

import (
	"slices"
	"strconv"

	"github.com/marfil/marfil/internal/types/shape"
)

// The type codes of Hadoop Streaming's typed bytes.
const (
	typedString = 7
	typedVector = 8
	typedList   = 9
	typedMap    = 10
	// Codes from 50 to 200 belong to applications, and are followed by plain bytes.
	firstApplicationCode = 50
	lastApplicationCode  = 200
	typedListEnd         = 255

	typedCodePrefix = "code "
)

var typedClasses = [256]*dynamicClass{
	bytesClass, byteClass, boolClass, intClass, longClass, floatClass, doubleClass, textClass, vectorClass, listClass, mapClass,
}

func init() {
	for code := firstApplicationCode; code <= lastApplicationCode; code++ {
		typedClasses[code] = plain(typedCodePrefix+strconv.Itoa(code), shape.Of(shape.Bytes))
	}
	codecs[shape.CodecTypedBytes] = codec{
		read: func(c *Coder, _ *shape.Type, v *Value) {
			c.sized(shape.I32, func() { c.readTyped(v) })
		},
		write: func(c *Coder, _ *shape.Type, v *Value) {
			c.writeRegion(shape.I32, func() { c.writeTyped(v) })
		},
	}
}

func (c *Coder) readTyped(v *Value) {
	defer c.leave()
	code := c.readInt(shape.U8)
	if typedClasses[code] == nil {
		c.failAt(c.pos-1, "%d is not a type code of typed bytes", code)
	}
	if !c.enter() {
		return
	}
	switch inner := c.box(typedClasses[code], v); code {
	case typedString:
		inner.Bytes = c.readSized(shape.I32)
	case typedVector, typedMap:
		inner.Items = c.items(c.readCount(shape.I32) * stride(v.class.typ.Logical()))
		for i := 0; i < len(inner.Items) && c.err == nil; i++ {
			c.readTyped(&inner.Items[i])
		}
	case typedList:
		for c.more() && c.data[c.pos] != typedListEnd {
			c.readTyped(c.push(inner))
		}
		c.take(1)
	default:
		c.read(v.class.typ, inner)
	}
}

func (c *Coder) writeTyped(v *Value) {
	defer c.leave()
	code := slices.Index(typedClasses[:], v.class)
	if code < 0 {
		c.failf("typed bytes have no form for %s", v.class.name)
	}
	if !c.enter() {
		return
	}
	c.writeInt(shape.U8, int64(code))
	switch inner := &v.Items[0]; code {
	case typedString:
		c.writeSized(shape.I32, inner.Bytes)
	case typedVector, typedList, typedMap:
		if code != typedList {
			c.writeInt(shape.I32, int64(len(inner.Items)/stride(v.class.typ.Logical())))
		}
		for i := range inner.Items {
			c.writeTyped(&inner.Items[i])
		}
		if code == typedList {
			c.writeInt(shape.U8, typedListEnd)
		}
	default:
		c.write(v.class.typ, inner)
	}
}
