package csvfile

import (
	"errors"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/writable"
)

// Record collects the cells of a serialised key and value. It is for one goroutine.
type Record struct {
	Cells []Cell
	// Unknown is the first fault of a value that holds a class with no schema,
	// and so became {"$hex": ...}.
	Unknown error

	text  []byte
	arena writable.Arena
}

// Add appends the cells of one serialised value.
func (r *Record) Add(coder *datum.Coder, columns []datum.Column, data []byte) error {
	if len(columns) == 0 {
		return nil
	}
	whole, err := coder.Decode(data)
	if err != nil && columns[0].Field < 0 && errors.Is(err, datum.ErrUnknownClass) {
		if r.Unknown == nil {
			r.Unknown = err
		}
		r.text, err = coder.AppendJSON(r.text[:0], data)
		r.Cells = append(r.Cells, Cell{Text: r.arena.String(r.text)})
		return err
	}
	for i := 0; i < len(columns) && err == nil; i++ {
		v := columns[i].Of(whole)
		r.text, err = coder.AppendCell(r.text[:0], columns[i].Type, v)
		// Quotes tell empty text from null.
		r.Cells = append(r.Cells, Cell{Text: r.arena.String(r.text), Quoted: len(r.text) == 0 && !v.Null})
	}
	return err
}
