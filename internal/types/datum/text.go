package datum

import (
	"encoding/hex"
	"strconv"

	"github.com/marfil/marfil/internal/types/javatext"
	"github.com/marfil/marfil/internal/types/shape"
)

// AppendText appends a serialised value as hadoop fs -text shows it. A class
// with a schema prints as the Go type of the same layout does.
func (c *Coder) AppendText(dst, data []byte) ([]byte, error) {
	if c.BytesAsText && (c.class.dynamic || c.class.Type.Kind == shape.Bytes || !c.class.isBuiltin()) || c.class.Type.Class == "" && c.class.Known() {
		return c.appendDecodedText(dst, data)
	}
	return c.class.Descriptor().AppendString(dst, data)
}

func (c *Coder) appendDecodedText(dst, data []byte) ([]byte, error) {
	v, err := c.Decode(data)
	if err != nil {
		return dst, err
	}
	c.out = dst
	c.writeText(c.class.Type, v)
	return c.result(dst)
}

func (c *Coder) writeText(t *shape.Type, v *Value) {
	view := t.Logical()
	switch t = present(t); {
	case t.Kind == shape.Null:
		c.out = append(c.out, "(null)"...)
	case v.Null:
		c.out = append(c.out, "null"...)
	case t.Codec == shape.CodecVector:
		c.writeVectorText(t.View, v.Items)
	case t.Codec == shape.CodecOneOf:
		c.writeText(view.Fields[choice(v)].Type, &v.Items[choice(v)])
	case t.Kind == shape.Decoder && t.Class != "" && view.Kind == shape.Struct:
		// HBase and Nutch print many lines, or leave the data out.
		c.writeJSON(t, v)
	case view.Kind == shape.Any:
		c.writeText(v.class.typ, &v.Items[0])
	case view.Kind == shape.Struct:
		c.writeItemsText(view, v, "", " ", "")
	case view.Kind == shape.List:
		c.writeItemsText(view, v, "[", ", ", "]")
	case view.Kind == shape.Map:
		c.writeItemsText(view, v, "{", ", ", "}")
	default:
		c.out = c.appendScalarText(c.out, view, v)
	}
}

func (c *Coder) writeItemsText(t *shape.Type, v *Value, opening, between, closing string) {
	c.out = append(c.out, opening...)
	for i := range v.Items {
		if i%stride(t) != 0 {
			c.out = append(c.out, '=')
		} else if i > 0 {
			c.out = append(c.out, between...)
		}
		c.writeText(itemType(t, i), &v.Items[i])
	}
	c.out = append(c.out, closing...)
}

func (c *Coder) appendScalarText(dst []byte, t *shape.Type, v *Value) []byte {
	switch {
	case t.Kind == shape.Text || t.Kind == shape.UTF:
		return javatext.AppendRepaired(dst, v.Bytes)
	case t.Kind == shape.F32 || t.Kind == shape.F64:
		return javatext.AppendFloat(dst, v.Float, 8*t.Kind.Width())
	case t.Kind == shape.Bytes && !c.BytesAsText && t.Class != md5Class.name:
		return AppendHexPairs(dst, v.Bytes)
	}
	return c.appendScalar(dst, t, v)
}

// AppendHexPairs appends bytes as BytesWritable prints them: 01 ff.
func AppendHexPairs(dst, b []byte) []byte {
	for i := range b {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = hex.AppendEncode(dst, b[i:i+1])
	}
	return dst
}

// writeVectorText prints as Mahout does: name:{index:value,...}, without the zeros.
func (c *Coder) writeVectorText(t *shape.Type, f []Value) {
	if !f[vectorName].Null {
		c.writeText(t.Fields[vectorName].Type, &f[vectorName])
		c.out = append(c.out, ':')
	}
	c.out = append(c.out, '{')
	for i, number := range f[vectorValues].Items {
		index := int64(i)
		if !f[vectorIndices].Null {
			index = f[vectorIndices].Items[i].Int
		}
		if number.Float != 0 {
			c.out = append(strconv.AppendInt(c.out, index, 10), ':')
			c.out = append(javatext.AppendFloat(c.out, number.Float, 64), ',')
		}
	}
	c.closeJSON('}')
}
