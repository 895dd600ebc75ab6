package printed

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// Cells prints a row so that the same values give the same line in any format:
// name=value for each column that is not NULL, in order of name.
var Cells = &format.Format{Name: "cells", NewSink: func(_ context.Context, _ *task.Env, schema *format.Schema) (format.Sink, error) {
	columns := schema.Flat()
	for i := range columns {
		columns[i].Name = strings.ToLower(columns[i].Name)
	}
	slices.SortStableFunc(columns, func(a, b format.Column) int { return strings.Compare(a.Name, b.Name) })
	return cellSink{schema, columns}, nil
}}

type cellSink struct {
	schema  *format.Schema
	columns []format.Column
}

func (s cellSink) Columns() []format.Column                  { return s.columns }
func (cellSink) Begin(dst io.Writer) (io.WriteCloser, error) { return unclosed{dst}, nil }

func (s cellSink) NewEncoder() format.Encoder {
	var printers []column.Printer
	var labels []string
	for _, c := range s.columns {
		printers = append(printers, column.NewPrinter(c.Type, s.schema.Classes[c.Side].NewCoder()))
		labels = append(labels, string(appendWord(nil, []byte(c.Name)))+"=")
	}
	var cell []byte
	return func(dst []byte, b *format.Batch) (_ []byte, err error) {
		for row := range b.Len() {
			space := ""
			for i, v := range b.Columns {
				if v.IsNull(row) {
					continue
				}
				if cell, err = printers[i](cell[:0], v, row); err != nil {
					return nil, column.Blame("column "+s.columns[i].Name, &format.RowError{Row: row, Err: err})
				}
				if v.Type.Logical().Kind == shape.Decimal && bytes.Contains(cell, []byte(".")) && !bytes.Contains(cell, []byte("E")) {
					cell = bytes.TrimSuffix(bytes.TrimRight(cell, "0"), []byte("."))
				}
				dst, space = appendWord(append(append(dst, space...), labels[i]...), cell), " "
			}
			dst = append(dst, '\n')
		}
		return dst, nil
	}
}

// appendWord quotes text unless it is one plain word.
func appendWord(dst, text []byte) []byte {
	if len(text) == 0 || slices.ContainsFunc(text, func(b byte) bool { return b <= ' ' || b == '"' || b == '=' || b >= 0x7f }) {
		return strconv.AppendQuote(dst, string(text))
	}
	return append(dst, text...)
}
