package column

import (
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// Parser adds to v the value that a cell spells, as datum.Coder.ParseCell reads
// it. After an error, v holds a half-made row. A Parser is for one goroutine.
type Parser func(v *Vector, cell []byte) error

// NewParser returns the Parser for vectors of type t.
func NewParser(t *shape.Type, coder *datum.Coder) Parser {
	var value datum.Value
	return func(v *Vector, cell []byte) error {
		coder.Reset()
		if err := coder.ParseCell(t, cell, &value); err != nil {
			return err
		}
		return v.Append(coder, &value)
	}
}

// Printer appends a row that is not NULL, as datum.Coder.AppendCell spells it. A
// Printer is for one goroutine.
type Printer func(dst []byte, v *Vector, row int) ([]byte, error)

// NewPrinter returns the Printer for vectors of type t.
func NewPrinter(t *shape.Type, coder *datum.Coder) Printer {
	var value datum.Value
	return func(dst []byte, v *Vector, row int) ([]byte, error) {
		if v.Storage == JSON {
			return append(dst, v.Bytes(row)...), nil
		}
		coder.Reset()
		if err := v.Value(coder, row, &value); err != nil {
			return dst, err
		}
		return coder.AppendCell(dst, t, &value)
	}
}
