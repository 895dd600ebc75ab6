package datum

import (
	"bytes"
	"encoding/base64"

	"github.com/marfil/marfil/internal/types/javatext"
	"github.com/marfil/marfil/internal/types/scalar"
	"github.com/marfil/marfil/internal/types/shape"
)

// A Hive row is a Text with a separator between its columns. What is nested
// one level down is separated by 0x02, the next level by 0x03, and so on, unless
// the table has its own separators.

const hiveNull = `\N`

func init() {
	codecs[shape.CodecHive] = codec{
		read: func(c *Coder, t *shape.Type, v *Value) {
			row := c.readSized(shape.VInt)
			if c.err == nil {
				c.splitHive(t.View, row, t, 1, v)
			}
		},
		write: func(c *Coder, t *shape.Type, v *Value) {
			c.writeRegion(shape.VInt, func() { c.joinHive(t.View, v, t, 1) })
		},
	}
}

// offsetOf locates a part of the bytes being read, which was sliced from the
// result of take and so has its capacity end at c.pos.
func (c *Coder) offsetOf(part []byte) int { return c.pos - cap(part) }

func cutByte(text []byte, separator byte) (before, after []byte, found bool) {
	if i := bytes.IndexByte(text, separator); i >= 0 {
		return text[:i], text[i+1:], true
	}
	return text, text[len(text):], false
}

// splitHive reads a Struct, List or Map.
func (c *Coder) splitHive(t *shape.Type, text []byte, row *shape.Type, level byte, v *Value) {
	separator := row.HiveSeparator(level)
	var part []byte
	if t.Kind == shape.Struct {
		fields, more := c.fields(t, v), true
		for i, f := range t.Fields {
			// Rows written before a column was added simply end early.
			if fields[i].Null = !more; more {
				part, text, more = cutByte(text, separator)
				c.parseHive(f.Type, part, row, level+1, &fields[i])
			}
			if c.failedIn(f.Name) {
				return
			}
		}
		if more {
			c.failAt(c.offsetOf(text), "%s left over after field %s", excerpt(text), t.Fields[len(t.Fields)-1].Name)
		}
		return
	}
	for i, more := 0, len(text) > 0; more && c.err == nil; i++ {
		part, text, more = cutByte(text, separator)
		if t.Kind == shape.List {
			c.parseHive(t.Elem, part, row, level+1, c.push(v))
		} else {
			key, value, found := cutByte(part, row.HiveSeparator(level+1))
			c.parseHive(t.Key, key, row, level+2, c.push(v))
			if !found {
				value = []byte(hiveNull)
			}
			c.parseHive(t.Elem, value, row, level+2, c.push(v))
		}
		c.failedAt(i)
	}
}

func (c *Coder) parseHive(t *shape.Type, text []byte, row *shape.Type, level byte, v *Value) {
	switch view := t.Logical(); {
	case c.err != nil:
		return
	case t.Nullable() && (string(text) == hiveNull || len(text) == 0 && view.Kind < shape.Struct && !isString(view.Kind)):
		v.Null = true
	case view.Kind == shape.Bytes:
		// Hive takes a binary column that is not base64 as it stands.
		grown, err := base64.StdEncoding.AppendDecode(c.arena, text)
		if v.Bytes = text; err == nil {
			v.Bytes = c.keep(grown)
		}
	case view.Kind < shape.Struct:
		c.parseScalar(view, text, v)
	default:
		c.splitHive(view, text, row, level, v)
	}
	if c.err != nil && c.err.Offset < 0 {
		c.err.Offset = c.offsetOf(text)
	}
}

// joinHive writes a Struct, List or Map.
func (c *Coder) joinHive(t *shape.Type, v *Value, row *shape.Type, level byte) {
	inner, start := level+byte(stride(t)), len(c.out)
	for i := 0; i < len(v.Items) && c.err == nil; i++ {
		if i%stride(t) != 0 {
			c.out = append(c.out, row.HiveSeparator(level+1))
		} else if i > 0 {
			c.out = append(c.out, row.HiveSeparator(level))
		}
		if c.formatHive(itemType(t, i).Logical(), &v.Items[i], row, inner); t.Kind == shape.Struct {
			c.failedIn(t.Fields[i].Name)
		}
	}
	if written := c.out[start:]; level > 1 && len(v.Items) > 0 && (string(written) == hiveNull || len(written) == 0 && t.Kind == shape.List) {
		c.failf("Hive cannot tell this %s from an empty or null one", t.Kind)
	}
}

func (c *Coder) formatHive(t *shape.Type, v *Value, row *shape.Type, level byte) {
	start := len(c.out)
	switch {
	case v.Null:
		c.out = append(c.out, hiveNull...)
		return
	case t.Kind >= shape.Struct:
		if c.hasItems(t, v) {
			c.joinHive(t, v, row, level)
		}
		return
	case t.Kind == shape.Bytes:
		c.out = base64.StdEncoding.AppendEncode(c.out, v.Bytes)
	case t.Kind == shape.F32, t.Kind == shape.F64:
		c.out = javatext.AppendFloat(c.out, v.Float, 8*t.Kind.Width())
	case t.Kind == shape.Timestamp:
		c.out = scalar.AppendClock(append(scalar.AppendDate(c.out, v.Int), ' '), v.Int, v.nanos)
	default:
		c.out = c.appendScalar(c.out, t, v)
	}
	cell := c.out[start:]
	if string(cell) == hiveNull {
		c.failf("Hive would read the text %s as NULL", hiveNull)
	}
	for outer := byte(1); outer < level; outer++ {
		if bytes.IndexByte(cell, row.HiveSeparator(outer)) >= 0 {
			c.failf("%s contains one of the row's separators", excerpt(cell))
		}
	}
}
