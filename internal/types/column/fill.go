package column

import (
	"fmt"
	"reflect"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/layout"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Filler makes Go structs of columns. It may be shared.
type Filler[T any] struct {
	// Fields are the struct's, with the types that their columns must have.
	Fields []shape.Field

	// steps has one for each field, or is nil unless all are plain.
	steps []fillStep
	class *datum.Class
	typ   *writable.Type[T]
}

// NewFiller compiles the Filler of a struct type.
func NewFiller[T any]() (*Filler[T], error) {
	node, err := layout.Of(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	t, err := shape.FromGo(node.Type)
	if err != nil {
		return nil, err
	}
	if node.Kind != layout.Struct || StorageOf(t) != Struct {
		return nil, fmt.Errorf("a table is read into a struct with exported fields that does not contain itself, which %v is not", node.Type)
	}
	f := &Filler[T]{Fields: t.Fields, class: datum.ForType("", t)}
	for _, field := range node.Fields {
		step := compileFill(field.Node, field.Offset)
		if step == nil {
			f.steps = nil
			break
		}
		f.steps = append(f.steps, step)
	}
	f.typ, err = writable.Of[T]()
	return f, err
}

// Fill sets the value of each record from the rows that begin at start. Columns
// has a vector for each field. The values are safe to keep.
func (f *Filler[T]) Fill(records []task.Record[int64, T], columns []*Vector, start int) error {
	if len(records) == 0 {
		return nil
	}
	if f.steps != nil {
		clear(records)
		for i, step := range f.steps {
			step(valuesOf(records), columns[i], start)
		}
		return nil
	}
	whole, encode := &Vector{Type: f.class.Type, Storage: Struct, Children: columns}, NewEncoder(f.class, f.class.NewCoder())
	var arena writable.Arena
	var data []byte
	for i := range records {
		var err error
		if data, err = encode(data[:0], whole, start+i); err == nil {
			err = f.typ.Decode(&arena, data, &records[i].Value)
		}
		if err != nil {
			return &RowError{start + i, err}
		}
	}
	return nil
}
