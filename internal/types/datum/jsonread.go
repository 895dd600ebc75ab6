package datum

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/types/jsonscan"
	"github.com/marfil/marfil/internal/types/shape"
)

// FromJSON appends the serialised form of one JSON value.
func (c *Coder) FromJSON(dst, text []byte) ([]byte, error) {
	c.Reset()
	c.root, c.out = Value{}, dst
	text = c.validJSON(text)
	if digits, ok := c.hexObject(text); ok {
		data := c.parseHex(digits)
		c.out = append(c.out, data...)
		if c.readAll(c.class.Type, data, &c.root); c.err != nil && errors.Is(c.err, ErrUnknownClass) {
			c.err = nil
		}
	} else if !c.class.Known() {
		c.failf(`class %s has no schema, so its JSON form is {"$hex": ...}`, c.class.Name)
	} else if c.readJSON(c.class.Type, text, &c.root); c.err == nil {
		c.write(c.class.Type, &c.root)
	}
	return c.result(dst)
}

// ParseJSON is the inverse of AppendValueJSON. The result may point into text.
func (c *Coder) ParseJSON(t *shape.Type, text []byte, v *Value) error {
	*v = Value{}
	c.readJSON(t, c.validJSON(text), v)
	return c.finish()
}

// validJSON returns text without surrounding space. The functions below rely on
// its syntax being right.
func (c *Coder) validJSON(text []byte) []byte {
	if !jsonscan.Valid(text) && !json.Valid(text) {
		c.failf("%s is not JSON: %w", excerpt(text), json.Unmarshal(text, new(json.RawMessage)))
		return []byte("null")
	}
	if !utf8.Valid(text) || hasLoneSurrogate(text) {
		c.failf(`%s is not valid Unicode; write such a value as {"$hex": ...}`, excerpt(text))
		return []byte("null")
	}
	return bytes.TrimSpace(text)
}

var escapes = lazy.Regexp(`(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f])|\\.`)

// hasLoneSurrogate finds an escape that package json would silently replace.
func hasLoneSurrogate(text []byte) bool {
	if !bytes.Contains(text, []byte(`\ud`)) && !bytes.Contains(text, []byte(`\uD`)) {
		return false
	}
	for {
		match := escapes().FindSubmatchIndex(text)
		if match == nil || match[2] >= 0 {
			return match != nil
		}
		text = text[match[1]:]
	}
}

// cutJSON splits off the first value, and the separator after it.
func cutJSON(text []byte) (value, rest []byte) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			end, _ := jsonscan.String(text, i)
			i = end - 1
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case ',', ':':
			if depth == 0 {
				return bytes.TrimSpace(text[:i]), text[i+1:]
			}
		}
	}
	return bytes.TrimSpace(text), nil
}

// parts yields an array's elements, or an object's names and values in turn.
func parts(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		part, rest := cutJSON(text[1 : len(text)-1])
		for len(part) > 0 && yield(part) {
			part, rest = cutJSON(rest)
		}
	}
}

// members yields an object's unquoted names with their values.
func members(text []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for name, rest := cutJSON(text[1 : len(text)-1]); len(name) > 0; name, rest = cutJSON(rest) {
			var value []byte
			if value, rest = cutJSON(rest); !yield(unquote(name), value) {
				return
			}
		}
	}
}

// Members iterates over the names and values of a JSON object. It returns nil
// for any other JSON.
func Members(text []byte) (iter.Seq2[[]byte, []byte], error) {
	var c Coder
	if text = c.validJSON(text); text[0] != '{' {
		return nil, c.finish()
	}
	return members(text), nil
}

// unquote returns a string's content, and any other value as it is.
func unquote(text []byte) []byte {
	if text[0] != '"' {
		return text
	}
	if bytes.IndexByte(text, '\\') < 0 {
		return text[1 : len(text)-1]
	}
	content, _ := jsonscan.AppendUnescaped(nil, text[1:len(text)-1]) // it was checked
	return content
}

// hexObject returns the digits of {"$hex": digits}.
func (c *Coder) hexObject(text []byte) (digits []byte, ok bool) {
	if text[0] != '{' {
		return nil, false
	}
	name, rest := cutJSON(text[1 : len(text)-1])
	if len(name) == 0 || string(unquote(name)) != hexMember {
		return nil, false
	}
	digits, rest = cutJSON(rest)
	if rest != nil || digits[0] != '"' {
		c.failf("%s must be a string, and alone in its object", hexMember)
	}
	return unquote(digits), true
}

func (c *Coder) readJSON(t *shape.Type, text []byte, v *Value) {
	view := t.Logical()
	if digits, ok := c.hexObject(text); ok {
		data := c.parseHex(digits)
		c.readAll(present(t), data, v)
		return
	}
	nested := text[0] == '{' || text[0] == '['
	switch {
	case text[0] == 'n' && (view.Kind != shape.Any || t.Nullable()):
		if v.Null = true; !t.Nullable() {
			c.failf("cannot be null")
		}
	case view.Kind == shape.Any:
		c.readAnyJSON(text, v)
	case view.Kind == shape.Bytes && view.Readable && !nested:
		v.Bytes = unquote(text)
	case view.Kind < shape.Struct && !nested:
		c.parseScalar(view, unquote(text), v)
	default:
		if c.enter() {
			c.readNestedJSON(view, text, v)
		}
		c.leave()
	}
}

func (c *Coder) readNestedJSON(t *shape.Type, text []byte, v *Value) {
	switch {
	case t.Kind == shape.Struct && text[0] == '{':
		c.readStructJSON(t, text, v)
	case t.Kind == shape.List && text[0] == '[', t.Kind == shape.Map && text[0] == '{':
		c.readItemsJSON(t, text, v)
	case t.Kind == shape.Map && text[0] == '[':
		for pair := range parts(text) {
			before := len(v.Items)
			if pair[0] == '[' {
				c.readItemsJSON(t, pair, v)
			}
			if len(v.Items) != before+2 {
				c.failf("%s is not a pair of key and value", excerpt(pair))
				return
			}
		}
	default:
		c.failf("%s is not a %s", excerpt(text), t.Kind)
	}
}

func (c *Coder) readItemsJSON(t *shape.Type, text []byte, v *Value) {
	for part := range parts(text) {
		i := len(v.Items)
		if c.readJSON(itemType(t, i), part, c.push(v)); c.failedAt(i / stride(t)) {
			return
		}
	}
}

// unset marks a field that the JSON has not given yet.
const unset = -1

func (c *Coder) readStructJSON(t *shape.Type, text []byte, v *Value) {
	fields := c.fields(t, v)
	for i := range fields {
		fields[i].nanos = unset
	}
	i, known := -1, false
	var unknown [][]byte
	for name, value := range members(text) {
		if i++; i >= len(fields) || t.Fields[i].Name != string(name) {
			i = FindField(t, string(name))
		}
		switch known = known || i >= 0; {
		case i < 0:
			unknown = append(unknown, name)
			continue
		case fields[i].nanos != unset:
			c.failf("is given twice")
		default:
			v.Int, fields[i].nanos = int64(i), 0 // a oneof's choice may be null
			c.readJSON(t.Fields[i].Type, value, &fields[i])
		}
		if c.failedIn(t.Fields[i].Name) {
			return
		}
	}
	// An object that lacks a field too has more likely misspelt it.
	for i, f := range t.Fields {
		known = known && (fields[i].nanos != unset || f.Type.Nullable())
	}
	for _, name := range unknown {
		if !known || c.OnUnknownMember == nil {
			c.failf("there is no field %s; the fields are %s", excerpt(name), fieldNames(t))
			return
		}
		c.OnUnknownMember(name)
	}
	for i, f := range t.Fields {
		if fields[i].nanos != unset {
			continue
		}
		if fields[i] = (Value{Null: true}); !f.Type.Nullable() {
			c.failf("is missing")
			c.failedIn(f.Name)
			return
		}
	}
}

// FindField returns the index of the field with that name, or failing that of
// the only one that differs in no more than case and underscores, or -1.
func FindField(t *shape.Type, name string) int {
	if i := slices.IndexFunc(t.Fields, func(f shape.Field) bool { return f.Name == name }); i >= 0 {
		return i
	}
	found := -1
	for i, f := range t.Fields {
		if foldName(f.Name) != foldName(name) {
			continue
		}
		if found >= 0 {
			return -1
		}
		found = i
	}
	return found
}

func foldName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func fieldNames(t *shape.Type) string {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return strings.Join(names, ", ")
}
