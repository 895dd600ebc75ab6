package serde

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/scalar"
)

// delimited is the text of LazySimpleSerDe, ColumnarSerDe and MultiDelimitSerDe.
type delimited struct {
	// separators has one for each level of nesting, from the row's own.
	separators []byte
	// long, if set, parts the columns in place of the first separator.
	long          []byte
	null          string
	escaped       bool
	escape        byte
	lastTakesRest bool
	charset       encoding.Encoding
}

func (s *SerDe) useDelimited(class string, properties map[string]string) (err error) {
	f := &delimited{null: `\N`, separators: separators(properties), lastTakesRest: isTrue(properties["serialization.last.column.takes.rest"])}
	if null, ok := properties["serialization.null.format"]; ok {
		f.null = null
	}
	if escape, ok := properties["escape.delim"]; ok {
		f.escaped, f.escape = true, propertyByte(escape, '\\')
	}
	for _, c := range s.columns {
		if 1+levels(c.Type) > len(f.separators) {
			return fmt.Errorf("column %s nests more deeply than Hive has separators for", c.Name)
		}
	}
	if class == catalog.Columnar {
		s.cell = func(d *Decoder, t *catalog.Type, cell []byte, v *column.Vector) { f.value(d, t, cell, 1, v) }
		return nil
	}
	if class != catalog.LazySimple {
		if f.long = []byte(properties["field.delim"]); len(f.long) == 0 {
			return errors.New("its SerDe needs the property field.delim")
		}
	}
	f.charset, err = charsetByName(properties["serialization.encoding"])
	if s.row = f.row; f.charset == nil && f.long == nil && !f.escaped && !f.lastTakesRest {
		s.row = f.plainRow
	}
	return err
}

func separators(properties map[string]string) []byte {
	field, ok := properties["field.delim"]
	if !ok {
		field = properties["serialization.format"]
	}
	// The second spelling is that of the releases before 3.
	item := cmp.Or(properties["collection.delim"], properties["colelction.delim"])
	all := []byte{propertyByte(field, 1), propertyByte(item, 2), propertyByte(properties["mapkey.delim"], 3)}
	for c := 4; c <= 0xff; c++ {
		if c >= 0x80 || c < ' ' && strings.IndexByte("\t\n\f\r\x1b", byte(c)) < 0 {
			all = append(all, byte(c))
		}
	}
	return all
}

// propertyByte reads a delimiter: a number, or else the low byte of the first character.
func propertyByte(property string, fallback byte) byte {
	if n, err := strconv.ParseInt(property, 10, 8); err == nil {
		return byte(n)
	}
	if r, size := utf8.DecodeRuneInString(property); size > 0 {
		return byte(r)
	}
	return fallback
}

func levels(t *catalog.Type) (n int) {
	for _, part := range t.Parts {
		n = max(n, 1+levels(part.Type))
	}
	if t.Kind == catalog.Map {
		n++
	}
	return n
}

var javaCharsets = strings.NewReplacer("iso8859_", "iso-8859-", "iso8859-", "iso-8859-", "ms932", "shift_jis", "ms936", "gbk", "ms949", "euc-kr", "ms950", "big5", "euc_", "euc-")

// charsetByName gives nil for UTF-8.
func charsetByName(name string) (encoding.Encoding, error) {
	spelling := javaCharsets.Replace(strings.ToLower(cmp.Or(name, "utf-8")))
	charset, _ := ianaindex.IANA.Encoding(spelling)
	if charset == nil {
		charset, _ = htmlindex.Get(spelling)
	}
	if charset == unicode.UTF8 {
		return nil, nil
	}
	// Hive finds a line's end before it decodes the line.
	if charset != nil {
		if end, _ := charset.NewEncoder().String("\n"); len(end) == 1 {
			return charset, nil
		}
	}
	return nil, fmt.Errorf("its serialization.encoding %s is not one that marfil reads", name)
}

// cut parts text at the first separator that is not escaped.
func (f *delimited) cut(text []byte, separator byte) (before, after []byte, found bool) {
	if !f.escaped {
		if i := bytes.IndexByte(text, separator); i >= 0 {
			return text[:i], text[i+1:], true
		}
		return text, nil, false
	}
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case separator:
			return text[:i], text[i+1:], true
		case f.escape:
			i++
		}
	}
	return text, nil, false
}

func (f *delimited) row(d *Decoder, row []byte, out []*column.Vector) error {
	if f.charset != nil {
		row = f.transcode(d, row)
	}
	more, separator, last := true, f.separators[0], len(d.columns)-1
	var cell []byte
	for i, slot := range d.slots[:d.reach] {
		switch {
		case !more: // the row was written before the column was added
			if slot >= 0 {
				out[slot].AppendNull()
			}
			continue
		case i == last && f.lastTakesRest:
			cell, row = row, nil
		case f.long != nil:
			cell, row, more = bytes.Cut(row, f.long)
		default:
			cell, row, more = f.cut(row, separator)
		}
		if slot >= 0 {
			d.slot = slot
			f.value(d, d.columns[i].Type, cell, 1, out[slot])
		}
	}
	if len(row) > 0 && d.reach > last {
		d.noteRow(Dropped, row)
	}
	return d.err
}

func (f *delimited) transcode(d *Decoder, row []byte) []byte {
	decoded, _ := f.charset.NewDecoder().Bytes(row) // what it cannot decode becomes U+FFFD
	if bytes.Contains(decoded, []byte("\ufffd")) {
		d.noteRow(Repaired, row)
	}
	return decoded
}

func (f *delimited) value(d *Decoder, t *catalog.Type, cell []byte, level int, v *column.Vector) {
	switch {
	case string(cell) == f.null:
		v.AppendNull()
	case t.Kind.IsText():
		if f.escaped && bytes.IndexByte(cell, f.escape) >= 0 {
			cell = f.unescape(d, cell)
		}
		d.putText(t, cell, v)
	case t.Kind.IsNested():
		f.nested(d, t, cell, level, v)
	case !d.parse(t, cell, v):
		d.reject(cell, v)
	}
}

func (f *delimited) unescape(d *Decoder, cell []byte) []byte {
	d.text = d.text[:0]
	for i := 0; i < len(cell); i++ {
		c := cell[i]
		if c == f.escape && i+1 < len(cell) {
			i++
			switch c = cell[i]; c {
			case 'r':
				c = '\r'
			case 'n':
				c = '\n'
			}
		}
		d.text = append(d.text, c)
	}
	return d.text
}

func (f *delimited) nested(d *Decoder, t *catalog.Type, cell []byte, level int, v *column.Vector) {
	separator, rest, more := f.separators[level], cell, len(cell) > 0
	var part []byte
	switch t.Kind {
	case catalog.Array:
		for more && d.admits(t) {
			part, rest, more = f.cut(rest, separator)
			f.value(d, t.Parts[0].Type, part, level+1, v.Children[0])
		}
		v.EndRow()
	case catalog.Map:
		for more && d.admits(t) {
			part, rest, more = f.cut(rest, separator)
			key, value, found := f.cut(part, f.separators[level+1])
			if f.value(d, t.Parts[0].Type, key, level+2, v.Children[0]); found {
				f.value(d, t.Parts[1].Type, value, level+2, v.Children[1])
			} else {
				v.Children[1].AppendNull()
			}
		}
		d.endMap(v, false, cell)
	case catalog.Struct:
		for i, field := range t.Parts {
			if i == len(t.Parts)-1 && f.lastTakesRest {
				part, rest = rest, nil
			} else {
				part, rest, more = f.cut(rest, separator)
			}
			if f.value(d, field.Type, part, level+1, v.Children[i]); !more {
				appendNulls(v.Children[i+1:])
				break
			}
		}
		if len(rest) > 0 {
			d.note(Dropped, cell)
		}
	default:
		part, rest, more = f.cut(cell, separator)
		tag, ok := scalar.ParseInt(part)
		if !ok || !more {
			d.fail("%.60q does not start with a union's tag", cell)
		}
		chosen, child := d.startUnion(t, tag, v)
		f.value(d, chosen, rest, level+1, child)
	}
}
