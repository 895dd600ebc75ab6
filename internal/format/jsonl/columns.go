package jsonl

import (
	"unicode/utf8"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/jsonscan"
	"github.com/marfil/marfil/internal/types/shape"
)

// columnParser reads objects straight into columns. It leaves a line that is in any
// way unusual to the coder, so that the rules and the messages are the coder's.
type columnParser struct {
	t       *shape.Type
	coder   *datum.Coder
	wanted  []format.Wanted
	members *jsonscan.Members
	fields  []fieldParser
	line    int64 // counts the lines
	unknown [][]byte
	cell    [1][]byte
	text    []byte
	value   datum.Value
}

type fieldParser struct {
	// column is the place in a batch, or -1.
	column int
	plain  column.PlainParser
	seenIn int64
}

func (s *source) newColumnParser(wanted []format.Wanted) lines.Parser {
	t := s.classes[format.Value].Type
	p := &columnParser{t: t, coder: s.newCoder(format.Value), wanted: wanted, fields: make([]fieldParser, len(t.Fields))}
	p.members = jsonscan.NewMembers(func(name []byte) int {
		i := datum.FindField(t, string(name))
		if i < 0 && len(p.unknown) < mostWarnings {
			p.unknown = append(p.unknown, name)
		}
		return i
	})
	for i := range p.fields {
		p.fields[i].column = -1
	}
	for i, w := range wanted {
		p.fields[w.Index] = fieldParser{column: i, plain: column.NewPlainParser(t.Fields[w.Index].Type)}
	}
	return p.parse
}

func (p *columnParser) parse(b *format.Batch, line []byte, offset int64) error {
	if p.line++; !p.parsePlain(b, line) {
		b.DropPartial()
		p.coder.Reset()
		if err := p.coder.ParseJSON(p.t, line, &p.value); err != nil {
			return err
		}
		for i, w := range p.wanted {
			if err := b.Columns[i].Append(p.coder, &p.value.Items[w.Index]); err != nil {
				return err
			}
		}
	}
	for _, name := range p.unknown {
		if string(name) != "$hex" {
			p.coder.OnUnknownMember(name)
		}
	}
	b.Offsets, p.unknown = append(b.Offsets, offset), p.unknown[:0]
	return nil
}

func (p *columnParser) parsePlain(b *format.Batch, line []byte) bool {
	found := 0
	member, at := p.members.Next(line, 0, p.members.Start())
	for ; member != nil; member, at = p.members.Next(line, at, member) {
		f := &p.fields[member.Field]
		if f.seenIn == p.line {
			return false
		}
		if f.seenIn, found = p.line, found+1; f.column < 0 {
			at = jsonscan.Value(line, at, 0)
		} else {
			at = p.parseMember(b.Columns[f.column], f, line, at)
		}
	}
	if found == 0 || jsonscan.Space(line, at) != len(line) || !utf8.Valid(line) {
		return false
	}
	for i := 0; found < len(p.fields); i++ {
		if f := &p.fields[i]; f.seenIn != p.line {
			if found++; !p.t.Fields[i].Type.Nullable() {
				return false
			} else if f.column >= 0 {
				b.Columns[f.column].AppendNull()
			}
		}
	}
	return true
}

func (p *columnParser) parseMember(v *column.Vector, f *fieldParser, line []byte, at int) (end int) {
	p.cell[0] = nil
	switch jsonscan.At(line, at) {
	case '"':
		var escaped bool
		if end, escaped = jsonscan.String(line, at); end != jsonscan.Failed && !escaped {
			p.cell[0] = line[at+1 : end-1]
		} else if escaped {
			var ok bool
			if p.text, ok = jsonscan.AppendUnescaped(p.text[:0], line[at+1:end-1]); ok {
				p.cell[0] = p.text
			}
		}
	case 'n':
		if !v.Type.Nullable() {
			return jsonscan.Failed
		}
		v.AppendNull()
		return jsonscan.Word(line, at, "null")
	case '{', '[':
		end = jsonscan.Value(line, at, 0)
	default:
		if end = jsonscan.Value(line, at, 0); end != jsonscan.Failed {
			p.cell[0] = line[at:end]
		}
	}
	if end == jsonscan.Failed || f.plain(v, p.cell[:]) == 1 {
		return end
	}
	if p.coder.Reset(); p.coder.ParseJSON(v.Type, line[at:end], &p.value) != nil || v.Append(p.coder, &p.value) != nil {
		return jsonscan.Failed
	}
	return end
}
