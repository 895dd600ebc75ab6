// Package guess works out the layout of a class from serialised values alone.
//
// Many layouts consume the same bytes, so it looks for the one that describes
// the sample in the fewest bits: a column of real floats, small numbers or words
// is cheap under its true type and dear under any other.
package guess

import (
	"fmt"

	"github.com/marfil/marfil/internal/types/shape"
)

const (
	// searched is how many records the search looks at. The others only test its
	// result, and join it if they prove that wrong.
	searched = 300
	retries  = 4
	// manyFields is where a flat layout starts to look like an unrolled list.
	manyFields = 12
)

// Result is a layout that consumes every record exactly.
type Result struct {
	Type *shape.Type
	// Doubts say, in sentences, what the bytes leave open.
	Doubts []string
}

// Layout returns the likeliest layout of records, or false if it finds none.
func Layout(records [][]byte) (Result, bool) {
	var subset [][]byte
	n := min(len(records), searched)
	for i := range n {
		subset = append(subset, records[i*len(records)/n])
	}
	for try := 0; n > 0 && try <= retries; try++ {
		fields, ok := likeliest(subset)
		if !ok {
			break
		}
		misfits := misfits(fields, records, searched/10)
		if len(misfits) == 0 {
			return Result{structOf(fields), doubts(fields, records)}, true
		}
		subset = append(subset, misfits...)
	}
	return Result{}, false
}

// likeliest turns to lists and optional fields only when flat ones do badly.
func likeliest(records [][]byte) ([]field, bool) {
	s := newSample(records)
	best := s.search(flatFields, narrowBeam)
	if best == nil || len(best.fields()) > manyFields {
		if nested := s.search(allFields, narrowBeam); nested != nil && (best == nil || nested.bits < best.bits) {
			best = nested
		}
	}
	if best == nil {
		best = s.search(flatFields, wideBeam)
	}
	return best.fields(), best != nil
}

// misfits returns up to limit records that the fields do not consume exactly.
func misfits(fields []field, records [][]byte, limit int) (found [][]byte) {
	for _, record := range records {
		at, ok := 0, true
		for i := 0; i < len(fields) && ok; i++ {
			at, ok = fields[i].read(record, at, nil)
		}
		if !ok || at != len(record) {
			if found = append(found, record); len(found) == limit {
				break
			}
		}
	}
	return found
}

func fieldName(i int) string { return fmt.Sprint("f", i+1) }

func structOf(fields []field) *shape.Type {
	if len(fields) == 0 {
		return shape.Of(shape.Null)
	}
	t := shape.Of(shape.Struct)
	for i, f := range fields {
		t.Fields = append(t.Fields, shape.Field{Name: fieldName(i), Type: f.shape()})
	}
	return t
}
