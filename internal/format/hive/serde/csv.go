package serde

import (
	"bytes"
	"errors"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/types/column"
)

// openCSV is the text of OpenCSVSerde, which opencsv 2.3 reads a line at a time.
type openCSV struct {
	separator, quote, escape []byte
	// special marks the bytes that those three start with.
	special [256]bool
}

func (s *SerDe) useCSV(properties map[string]string) error {
	character := func(name, fallback string) []byte {
		if _, size := utf8.DecodeRuneInString(properties[name]); size > 0 {
			return []byte(properties[name][:size])
		}
		return []byte(fallback)
	}
	f := &openCSV{separator: character("separatorChar", ","), quote: character("quoteChar", `"`), escape: character("escapeChar", `"`)}
	if string(f.escape) == `"` { // the writer's default stands for the reader's
		f.escape = []byte(`\`)
	}
	same := func(a, b []byte) bool { return a[0] != 0 && bytes.Equal(a, b) }
	if same(f.separator, f.quote) || same(f.separator, f.escape) || same(f.quote, f.escape) {
		return errors.New("its separatorChar, quoteChar and escapeChar must differ")
	}
	f.special[f.separator[0]], f.special[f.quote[0]], f.special[f.escape[0]] = true, true, true
	s.row = f.row
	return nil
}

func (f *openCSV) row(d *Decoder, line []byte, out []*column.Vector) error {
	at, more := 0, len(line) > 0
	for i, slot := range d.slots[:d.reach] {
		var field csvField
		start, present := at, more
		if more {
			field = f.field(d, line, at)
			at, more = field.next, field.more
		}
		switch d.slot = slot; {
		case slot < 0:
			if field.open {
				d.noteRow(Dropped, line[start:])
			}
		case !present:
			out[slot].AppendNull()
		case field.open:
			d.reject(line[start:], out[slot])
		default:
			if d.putText(d.columns[i].Type, d.text, out[slot]); field.lostEscape {
				d.note(Altered, line[start:at])
			}
		}
	}
	if more && at < len(line) && d.reach == len(d.columns) {
		d.noteRow(Dropped, line[at:])
	}
	return nil
}

type csvField struct {
	// next is where the next field starts, if there are more.
	next int
	more bool
	// open says that the line ends inside quotes.
	open, lostEscape bool
}

// field puts the text of the field that starts at i in d.text.
func (f *openCSV) field(d *Decoder, line []byte, i int) (field csvField) {
	d.text = d.text[:0]
	begun, blank := false, true
	add := func(text []byte) {
		blank = blank && len(bytes.TrimSpace(text)) == 0
		d.text, i = append(d.text, text...), i+len(text)
	}
	for i < len(line) {
		rest := line[i:]
		switch {
		case f.special[rest[0]] && bytes.HasPrefix(rest, f.escape):
			if i += len(f.escape); (field.open || begun) && bytes.HasPrefix(line[i:], f.quote) {
				add(f.quote)
			} else if (field.open || begun) && bytes.HasPrefix(line[i:], f.escape) {
				add(f.escape)
			} else {
				field.lostEscape = true
			}
		case f.special[rest[0]] && bytes.HasPrefix(rest, f.quote):
			embedded := f.isEmbedded(line, i)
			if i += len(f.quote); (field.open || begun) && bytes.HasPrefix(line[i:], f.quote) {
				add(f.quote)
			} else if field.open = !field.open; embedded && blank && len(d.text) > 0 {
				d.text = d.text[:0]
			} else if embedded {
				d.text, blank = append(d.text, f.quote...), false
			}
			begun = !begun
		case !field.open && bytes.HasPrefix(rest, f.separator):
			field.next, field.more = i+len(f.separator), true
			return field
		default:
			n := 1
			for n < len(rest) && !f.special[rest[n]] {
				n++
			}
			add(rest[:n])
			begun = true
		}
	}
	field.next = len(line)
	return field
}

// isEmbedded reports a quote that opencsv takes to lie inside a field: one beside
// neither a separator nor the line's end, and after its first three characters.
func (f *openCSV) isEmbedded(line []byte, i int) bool {
	before, after := line[:i], line[i+len(f.quote):]
	if len(after) == 0 || bytes.HasPrefix(after, f.separator) || bytes.HasSuffix(before, f.separator) {
		return false
	}
	return i > 6 || len(utf16.Encode(bytes.Runes(before))) > 2
}
