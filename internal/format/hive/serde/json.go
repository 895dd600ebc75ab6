package serde

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/types/column"
)

// jsonRows is the text of Hive's and HCatalog's JsonSerDe.
type jsonRows struct {
	root *catalog.Type
	// places finds the fields of each struct by their names.
	places                    map[*catalog.Type]map[string]int
	base64, nullForEmptyLines bool
}

func (s *SerDe) useJSON(properties map[string]string) error {
	if catalog.Has(s.columns, catalog.Union) {
		return errors.New("JsonSerDe cannot read a union")
	}
	f := &jsonRows{root: &catalog.Type{Kind: catalog.Struct, Parts: s.columns}, places: map[*catalog.Type]map[string]int{}}
	f.base64 = s.settings.Hive >= era.Hive4
	if form, ok := properties["json.binary.format"]; ok {
		f.base64 = strings.EqualFold(form, "base64")
	}
	f.nullForEmptyLines = isTrue(properties["text.null.empty.line"])
	f.index(f.root)
	s.row = f.row
	return nil
}

func (f *jsonRows) index(t *catalog.Type) {
	places := map[string]int{}
	for i, part := range t.Parts {
		places["_col"+strconv.Itoa(i)] = i
		f.index(part.Type)
	}
	for i, part := range t.Parts {
		places[part.Name], f.places[t] = i, places
	}
}

func (f *jsonRows) row(d *Decoder, line []byte, out []*column.Vector) error {
	if len(skipSpace(line)) == 0 {
		if !f.nullForEmptyLines {
			return ErrNoRow
		}
		appendNulls(out)
		return nil
	}
	d.slot, d.spans = WholeRow, d.spans[:0]
	members, rest := f.members(d, f.root, line)
	if len(bytes.Trim(rest, " \t\r\n,")) > 0 && d.err == nil {
		d.note(Dropped, rest)
	}
	for slot, i := range d.wanted {
		d.slot = slot
		f.value(d, d.columns[i].Type, members[i], out[slot])
	}
	return d.err
}

// members returns the text of each of a struct's fields, or nil, and what follows the object.
func (f *jsonRows) members(d *Decoder, t *catalog.Type, text []byte) (members [][]byte, rest []byte) {
	d.spans = append(d.spans, make([][]byte, len(t.Parts))...)
	members = d.spans[len(d.spans)-len(t.Parts):]
	j := d.enter(text, '{')
	for likely := 0; ; likely++ {
		quoted, value, ok := j.next(0)
		if !ok {
			return members, j.rest
		}
		if name := d.unquote(quoted); likely >= len(t.Parts) || string(name) != t.Parts[likely].Name {
			if likely, ok = f.places[t][string(name)]; !ok {
				likely, ok = f.places[t][strings.ToLower(string(name))]
			}
		}
		if !ok && string(value) != "null" || ok && members[likely] != nil {
			d.note(Dropped, quoted)
		}
		if ok {
			members[likely] = value
		}
	}
}

func (f *jsonRows) value(d *Decoder, t *catalog.Type, text []byte, v *column.Vector) {
	switch {
	case text == nil || string(text) == "null" || d.err != nil:
		v.AppendNull()
	case t.Kind == catalog.Struct:
		depth := len(d.spans)
		members, _ := f.members(d, t, text)
		for i, field := range t.Parts {
			f.value(d, field.Type, members[i], v.Children[i])
		}
		d.spans = d.spans[:depth]
	case t.Kind == catalog.Array:
		j := d.enter(text, '[')
		for _, item, ok := j.next(0); ok && d.admits(t); _, item, ok = j.next(0) {
			f.value(d, t.Parts[0].Type, item, v.Children[0])
		}
		v.EndRow()
	case t.Kind == catalog.Map:
		j := d.enter(text, '{')
		for key, item, ok := j.next(0); ok && d.admits(t); key, item, ok = j.next(0) {
			f.value(d, t.Parts[0].Type, key, v.Children[0])
			f.value(d, t.Parts[1].Type, item, v.Children[1])
		}
		d.endMap(v, true, text)
	case !f.scalar(d, t, text, v):
		d.fail("%.60q is not a value of type %v", text, t)
		v.AppendNull()
	}
}

// scalar reports false where Hive would fail.
func (f *jsonRows) scalar(d *Decoder, t *catalog.Type, text []byte, v *column.Vector) bool {
	written := text
	switch text[0] {
	case '"':
		text = d.unquote(text)
	case '{', '[':
		var compact bytes.Buffer
		if t.Kind != catalog.String || json.Compact(&compact, text) != nil {
			return false
		}
		text = compact.Bytes()
	}
	switch {
	case t.Kind == catalog.Binary && !f.base64:
		v.AppendBytes(text)
	case d.parseAsJava(t, text, v):
	case t.Kind.IsInteger() && written[0] != '"':
		return d.truncate(t, text, v)
	case t.Kind == catalog.Decimal, t.Kind == catalog.Void, t.Kind == catalog.Timestamp && d.settings.Hive >= era.Hive4:
		d.reject(text, v)
	default:
		return false
	}
	return true
}

// truncate reads a number with a fraction or an exponent as an integer.
func (d *Decoder) truncate(t *catalog.Type, text []byte, v *column.Vector) bool {
	number, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !(math.Abs(number) < 1<<63) || !putInteger(t.Kind, int64(number), v) {
		return false
	}
	if number != math.Trunc(number) || math.Abs(number) > 1<<53 {
		d.note(Altered, text)
	}
	return true
}
