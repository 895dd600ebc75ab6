package datum

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/types/scalar"
	"github.com/marfil/marfil/internal/types/shape"
)

const hexMember = "$hex"

// AppendJSON appends the JSON form of a serialised value. FromJSON turns that
// into the same bytes: a value that has no other such form is {"$hex": ...}.
// A payload or compressed part comes back as the same value, perhaps in other bytes.
func (c *Coder) AppendJSON(dst, data []byte) ([]byte, error) {
	out, exact, err := c.AppendReadableJSON(dst, data)
	if err == nil && !exact {
		return appendHexObject(dst, data), nil
	}
	return out, err
}

// AppendReadableJSON is AppendJSON, except that it shows the columns of a Hive row
// however they are spelled. Exact says that FromJSON gives the same bytes.
func (c *Coder) AppendReadableJSON(dst, data []byte) (out []byte, exact bool, err error) {
	if !c.class.Known() {
		return appendHexObject(dst, data), true, nil
	}
	v, err := c.Decode(data)
	if errors.Is(err, ErrUnknownClass) || err == nil && c.needsHex(c.class.Type.Logical(), v) {
		return appendHexObject(dst, data), true, nil
	} else if err != nil {
		return dst, false, err
	}
	out, err = c.AppendValueJSON(dst, c.class.Type, v)
	readable := err == nil && c.class.Type.Codec == shape.CodecHive
	switch {
	case err != nil:
	case c.class.loose:
		return out, true, nil
	case c.class.dynamic: // classes are implied by the JSON, so go all the way back
		c.spare, err = c.FromJSON(c.spare[:0], out[len(dst):])
	case c.class.Type.Kind == shape.Text && len(v.Bytes) < 128 && len(data) == len(v.Bytes)+1:
		return out, true, nil
	default:
		c.spare, err = c.Append(c.spare[:0], v)
	}
	if exact = err == nil && bytes.Equal(c.spare, data); !exact && !readable {
		return appendHexObject(dst, data), true, nil
	}
	return out, exact, nil
}

// AppendValueJSON appends the JSON form of a decoded value, or of a part of one.
func (c *Coder) AppendValueJSON(dst []byte, t *shape.Type, v *Value) ([]byte, error) {
	c.out = dst
	c.writeJSON(t, v)
	return c.result(dst)
}

func appendHexObject(dst, data []byte) []byte {
	return append(hex.AppendEncode(append(dst, `{"$hex":"`...), data), `"}`...)
}

func (c *Coder) showsText(t *shape.Type) bool { return t.Readable || c.BytesAsText }

// needsHex reports whether JSON has no plain form for v, of the logical type t.
func (c *Coder) needsHex(t *shape.Type, v *Value) bool {
	switch t.Kind {
	case shape.Text, shape.UTF:
		return !utf8.Valid(v.Bytes)
	case shape.Bytes:
		return c.showsText(t) && !isPrintable(v.Bytes)
	case shape.Char:
		return utf16.IsSurrogate(rune(v.Int))
	case shape.Timestamp, shape.Date, shape.Time:
		return !scalar.HasFourDigitYear(v.Int)
	case shape.Map:
		return isVerbatim(v)
	}
	return false
}

// present strips what only says whether there is a value.
func present(t *shape.Type) *shape.Type {
	for t.Kind == shape.Optional {
		t = t.Elem
	}
	return t
}

func (c *Coder) writeJSON(t *shape.Type, v *Value) {
	view := t.Logical()
	switch {
	case v.Null || view.Kind == shape.Null:
		c.out = append(c.out, "null"...)
	case c.needsHex(view, v):
		start := len(c.out)
		c.write(present(t), v)
		c.out = appendHexObject(c.out[:start], c.keep(append(c.arena, c.out[start:]...)))
	case view.Kind == shape.Text, view.Kind == shape.UTF, view.Kind == shape.Bytes && c.showsText(view):
		c.out = appendJSONString(c.out, v.Bytes)
	case view.Kind == shape.Char:
		var room [utf8.UTFMax]byte
		c.out = appendJSONString(c.out, utf8.AppendRune(room[:0], rune(v.Int)))
	case view.Kind <= shape.F64 && !math.IsNaN(v.Float) && !math.IsInf(v.Float, 0):
		c.out = c.appendScalar(c.out, view, v)
	case view.Kind < shape.Struct:
		c.out = append(c.appendScalar(append(c.out, '"'), view, v), '"')
	case c.hasItems(view, v):
		c.writeNestedJSON(view, v, present(t).Codec == shape.CodecOneOf)
	}
}

func (c *Coder) writeNestedJSON(t *shape.Type, v *Value, oneOf bool) {
	switch {
	case t.Kind == shape.Any:
		c.writeAnyJSON(v)
	case t.Kind == shape.Struct:
		c.out = append(c.out, '{')
		for i, f := range t.Fields {
			if !oneOf || i == choice(v) {
				c.out = append(appendJSONString(c.out, f.Name), ':')
				c.writeJSON(f.Type, &v.Items[i])
				c.out = append(c.out, ',')
			}
		}
		c.closeJSON('}')
	case t.Kind == shape.List:
		c.out = append(c.out, '[')
		for i := range v.Items {
			c.writeJSON(t.Elem, &v.Items[i])
			c.out = append(c.out, ',')
		}
		c.closeJSON(']')
	case isObject(t, v):
		c.writeEntries(t, v, "{", "", ":", ",")
		c.closeJSON('}')
	default:
		c.writeEntries(t, v, "[", "[", ",", "],")
		c.closeJSON(']')
	}
}

func (c *Coder) writeEntries(t *shape.Type, v *Value, open, before, between, after string) {
	c.out = append(c.out, open...)
	for i := 0; i < len(v.Items); i += 2 {
		c.out = append(c.out, before...)
		c.writeJSON(t.Key, &v.Items[i])
		c.out = append(c.out, between...)
		c.writeJSON(t.Elem, &v.Items[i+1])
		c.out = append(c.out, after...)
	}
}

// closeJSON ends an array or object whose every member is followed by a comma.
func (c *Coder) closeJSON(bracket byte) {
	c.out = append(bytes.TrimSuffix(c.out, []byte(",")), bracket)
}

// isObject reports whether a map's keys can be the names in a JSON object. Other
// tools keep only one of two equal names, and names with a $ are ours.
func isObject(t *shape.Type, v *Value) bool {
	kind := t.Key.Logical().Kind
	if kind != shape.Text && kind != shape.UTF && kind != shape.Any {
		return false
	}
	const smallMap = 32
	var small [smallMap][]byte
	var large map[string]bool
	if len(v.Items) > 2*smallMap {
		large = make(map[string]bool, len(v.Items)/2)
	}
	for i := range len(v.Items) / 2 {
		key := &v.Items[2*i]
		if kind == shape.Any && key.class != textClass {
			return false
		} else if kind == shape.Any {
			key = &key.Items[0]
		}
		if key.Null || !utf8.Valid(key.Bytes) || bytes.HasPrefix(key.Bytes, []byte("$")) || large[string(key.Bytes)] {
			return false
		}
		if large != nil {
			large[string(key.Bytes)] = true
			continue
		}
		for _, earlier := range small[:i] {
			if bytes.Equal(earlier, key.Bytes) {
				return false
			}
		}
		small[i] = key.Bytes
	}
	return true
}

// AppendJSONText appends text as a JSON string, and reports whether it is UTF-8, as it must be.
func AppendJSONText(dst, text []byte) ([]byte, bool) {
	return appendJSONString(dst, text), utf8.Valid(text)
}

// appendJSONString quotes text that is valid UTF-8.
func appendJSONString[S string | []byte](dst []byte, s S) []byte {
	dst = append(dst, '"')
	start := 0
	for i := range len(s) {
		b := s[i]
		if b >= ' ' && b != '"' && b != '\\' {
			continue
		}
		dst, start = append(dst, s[start:i]...), i+1
		switch b {
		case '"', '\\':
			dst = append(dst, '\\', b)
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		case '\t':
			dst = append(dst, `\t`...)
		default:
			dst = hex.AppendEncode(append(dst, `\u00`...), []byte{b})
		}
	}
	return append(append(dst, s[start:]...), '"')
}
