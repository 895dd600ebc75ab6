package jsonl

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"math"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/scalar"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// Appender appends the JSON of a serialised key or value. Exact says that the
// JSON gives back the same bytes.
type Appender func(dst, data []byte) (_ []byte, exact bool, err error)

// Line writes records. A side with no Appender is left out, and the other then stands alone.
type Line [2]Appender

// Append appends a record's line.
func (l *Line) Append(dst, key, value []byte) (_ []byte, err error) {
	exact, record := [2]bool{true, true}, [2][]byte{key, value}
	both := l[format.Key] != nil && l[format.Value] != nil
	for side, appendJSON := range l {
		if both {
			dst = append(dst, [...]string{`{"key":`, `,"value":`}[side]...)
		} else if appendJSON == nil {
			continue
		}
		if dst, exact[side], err = appendJSON(dst, record[side]); err != nil {
			return dst, fmt.Errorf("%s: %w", format.SideNames[side], err)
		}
	}
	if !both {
		return append(dst, '\n'), nil
	}
	for side, data := range record {
		if !exact[side] {
			dst = append(hex.AppendEncode(append(dst, `,"`+bytesMembers[side]+`":"`...), data), '"')
		}
	}
	return append(dst, '}', '\n'), nil
}

type sink struct {
	schema      format.Schema
	columns     []format.Column
	bytesAsText bool
}

func newSink(_ context.Context, env *task.Env, schema *format.Schema) (format.Sink, error) {
	bytesAsText, err := env.Conf.Bool(format.BytesAsText.Property, false)
	s := &sink{schema: *schema, bytesAsText: bytesAsText}
	if t := schema.Classes[format.Value].Type; schema.Keyless && (isTable(t) || t.Codec == shape.CodecHive) {
		s.columns = schema.Flat()
	}
	return s, err
}

// isTable reports a struct that loses nothing as columns.
func isTable(t *shape.Type) bool {
	return t.Kind == shape.Struct && column.StorageOf(t) == column.Struct &&
		!t.Contains(func(t *shape.Type) bool { return t.Kind == shape.Decoder || t.Kind == shape.Any })
}

func (s *sink) Columns() []format.Column { return s.columns }

func (*sink) Begin(dst io.Writer) (io.WriteCloser, error) { return lines.NopCloser(dst), nil }

func (s *sink) newCoder(side int) *datum.Coder {
	coder := s.schema.Classes[side].NewCoder()
	coder.BytesAsText = s.bytesAsText
	return coder
}

func (s *sink) NewEncoder() format.Encoder {
	if s.columns != nil {
		return s.newColumnEncoder()
	}
	line := Line{format.Value: s.newCoder(format.Value).AppendReadableJSON}
	if !s.schema.Keyless {
		line[format.Key] = s.newCoder(format.Key).AppendReadableJSON
	}
	return func(dst []byte, b *format.Batch) ([]byte, error) {
		for row := range b.Len() {
			key, value := b.Row(row)
			longer, err := line.Append(dst, key, value)
			if err != nil {
				return dst, &format.RowError{Row: row, Err: err}
			}
			dst = longer
		}
		return dst, nil
	}
}

func (s *sink) newColumnEncoder() format.Encoder {
	heads, printers := make([][]byte, len(s.columns)), make([]column.Printer, len(s.columns))
	coder, before := s.newCoder(format.Value), byte('{')
	for i, c := range s.columns {
		heads[i], _ = datum.AppendJSONText(append(make([]byte, 0, 32), before), []byte(c.Name))
		heads[i], printers[i], before = append(heads[i], ':'), newPrinter(c.Type, coder), ','
	}
	return func(dst []byte, b *format.Batch) (_ []byte, err error) {
		for row := range b.Len() {
			start := len(dst)
			for i, v := range b.Columns {
				if dst = scalar.AppendShort(dst, heads[i]); v.IsNull(row) {
					dst = append(dst, "null"...)
				} else if dst, err = printers[i](dst, v, row); err != nil {
					return dst[:start], &format.RowError{Row: row, Err: fmt.Errorf("column %s: %w", s.columns[i].Name, err)}
				}
			}
			dst = append(dst, '}', '\n')
		}
		return dst, nil
	}
}

// newPrinter returns what appends the JSON of a column's rows. Most are as a cell has them.
func newPrinter(t *shape.Type, coder *datum.Coder) column.Printer {
	var value datum.Value
	asValue := func(dst []byte, v *column.Vector, row int) ([]byte, error) {
		coder.Reset()
		if err := v.Value(coder, row, &value); err != nil {
			return dst, err
		}
		return coder.AppendValueJSON(dst, t, &value)
	}
	asCell := column.NewPrinter(t, coder)
	switch kind, storage := t.Logical().Kind, column.StorageOf(t); {
	case kind == shape.Bool, kind.IsInteger(), storage == column.JSON:
		return asCell
	case storage == column.Floats:
		return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			if math.Abs(v.Floats[row]) <= math.MaxFloat64 {
				return asCell(dst, v, row)
			}
			return asValue(dst, v, row)
		}
	case kind == shape.Text, kind == shape.UTF:
		return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			if longer, ok := datum.AppendJSONText(dst, v.Bytes(row)); ok {
				return longer, nil
			}
			return asValue(dst, v, row)
		}
	case storage == column.Times, kind == shape.Decimal:
		return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			if storage == column.Times && !scalar.HasFourDigitYear(v.Ints[row]) {
				return asValue(dst, v, row)
			}
			dst, err := asCell(append(dst, '"'), v, row)
			return append(dst, '"'), err
		}
	}
	return asValue
}
