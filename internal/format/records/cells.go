package records

import (
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// Cells is Typed for a job that takes any table: a value is a row's cells as text,
// with tabs between them. NULL is empty.
func Cells(f *format.Format, paths []string) task.Input[int64, string] {
	return &typedInput[string]{format: f, paths: paths, fill: joinCells, fields: func(columns []shape.Field) []shape.Field { return columns }}
}

func joinCells(records []task.Record[int64, string], columns []*column.Vector, start int) (err error) {
	printers := make([]column.Printer, len(columns))
	for i, v := range columns {
		printers[i] = plainPrinter(v)
	}
	var line []byte
	for n := range records {
		line = line[:0]
		for i, v := range columns {
			if !v.IsNull(start + n) {
				if line, err = printers[i](line, v, start+n); err != nil {
					return &format.RowError{Row: start + n, Err: err}
				}
			}
			line = append(line, '\t')
		}
		records[n].Value = string(line[:max(0, len(line)-1)])
	}
	return nil
}
