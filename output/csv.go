package output

import (
	"errors"
	"slices"
	"sync"

	"github.com/marfil/marfil/internal/format/csvfile"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// CSV writes a header at the start of each part, and a row for each record: the
// key's columns and then the value's. A struct has a column for each field, Null
// has none, and any other type has one, called key or value. If two columns would
// share a name, fields are called key.Field and value.Field.
//
// A nil pointer is an empty cell, a time is RFC 3339, a []byte is hex, and a
// slice, map or nested struct is JSON. A type that encodes itself is one column,
// as [Text] prints it. See also [Separator] and [FormulaSafe].
func CSV(dir string) task.Output { return lineOutput{dir: dir, newLayout: csvLayout} }

// csvSide is the key's or the value's share of a row.
type csvSide struct {
	name       string
	descriptor *writable.Descriptor
	class      *datum.Class
	columns    []datum.Column
}

func newCSVSide(name string, d *writable.Descriptor) (csvSide, error) {
	class, err := datum.ForDescriptor(d)
	side := csvSide{name: name, descriptor: d, class: class}
	if err == nil && !isNullClass(d) {
		side.columns = datum.Columns("", class.Type)
	}
	return side, err
}

func (s csvSide) appendNames(header []csvfile.Cell, qualified bool) []csvfile.Cell {
	for _, column := range s.columns {
		name := column.Name
		if column.Field < 0 {
			name = s.name
		} else if qualified {
			name = s.name + "." + name
		}
		header = append(header, csvfile.Cell{Text: name})
	}
	return header
}

func csvLayout(env *task.Env, key, value *writable.Descriptor) (lineLayout, error) {
	style, styleErr := csvfile.ReadStyle(env.Conf)
	keySide, keyErr := newCSVSide("key", key)
	valueSide, valueErr := newCSVSide("value", value)
	if err := errors.Join(styleErr, keyErr, valueErr); err != nil {
		return lineLayout{}, err
	}
	keyNames, valueNames := keySide.appendNames(nil, false), valueSide.appendNames(nil, false)
	clash := slices.ContainsFunc(keyNames, func(name csvfile.Cell) bool { return slices.Contains(valueNames, name) })
	header := valueSide.appendNames(keySide.appendNames(nil, clash), clash)
	if len(header) == 0 {
		return lineLayout{}, errors.New("CSV needs a column, but both the key and the value are Null")
	}
	rows := &sync.Pool{New: func() any { return &csvRow{key: keySide.class.NewCoder(), value: valueSide.class.NewCoder()} }}
	return lineLayout{header: style.AppendRow(nil, header), appendLine: func(dst, k, v []byte) ([]byte, error) {
		row := rows.Get().(*csvRow)
		defer rows.Put(row)
		row.cells = row.cells[:0]
		if err := errors.Join(row.add(&keySide, row.key, k), row.add(&valueSide, row.value, v)); err != nil {
			return nil, err
		}
		return style.AppendRow(dst, row.cells), nil
	}}, nil
}

// csvRow is the memory for formatting one row.
type csvRow struct {
	key, value *datum.Coder
	cells      []csvfile.Cell
	text       []byte
	arena      writable.Arena
}

func (r *csvRow) add(side *csvSide, coder *datum.Coder, data []byte) (err error) {
	if len(side.columns) == 0 {
		return nil
	}
	if !side.class.Known() {
		r.text, err = side.descriptor.AppendText(r.text[:0], data)
		r.cells = append(r.cells, csvfile.Cell{Text: r.arena.String(r.text)})
		return err
	}
	whole, err := coder.Decode(data)
	for i := 0; i < len(side.columns) && err == nil; i++ {
		column := side.columns[i]
		part := column.Of(whole)
		r.text, err = coder.AppendCell(r.text[:0], column.Type, part)
		presentButEmpty := len(r.text) == 0 && !part.Null && column.Type.Nullable()
		r.cells = append(r.cells, csvfile.Cell{Text: r.arena.String(r.text), Quoted: presentButEmpty})
	}
	return err
}
