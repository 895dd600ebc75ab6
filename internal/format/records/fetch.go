package records

import (
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// origin is where one column of a table comes from.
type origin struct {
	name string
	// to is the type that the client wants.
	to *shape.Type
	// slot is the place among the wanted columns, unless folder is set.
	slot   int
	folder *format.PartitionValue
}

// wants lists the columns to read, each once.
type wants struct {
	list  []format.Wanted
	slots map[int]int
}

// add returns the origin of a column of the file or, past those, of its folders.
func (w *wants) add(h *format.Header, folders []format.PartitionValue, index int, to *shape.Type) origin {
	if index >= len(h.Columns) {
		folder := &folders[index-len(h.Columns)]
		return origin{name: folder.Name, to: to, folder: folder}
	}
	slot, ok := w.slots[index]
	if w.slots == nil {
		w.slots = map[int]int{}
	}
	if !ok {
		slot, w.slots[index] = len(w.list), len(w.list)
		if w.list = append(w.list, format.Wanted{Index: index, Type: to}); h.Columns[index].Type.Logical().Kind == shape.Text && column.StorageOf(to) == column.JSON {
			w.list[slot].Type = optionalText // it may be {"$hex": ...} of what no schema describes
		}
	}
	return origin{name: h.Columns[index].Name, to: to, slot: slot}
}

// fetcher gives a column of each batch in the wanted type. It is for one goroutine.
type fetcher func(b *format.Batch) (*column.Vector, error)

var optionalText = &shape.Type{Kind: shape.Optional, Elem: shape.Of(shape.Text)}

func (o origin) newFetcher(coder *datum.Coder) fetcher {
	if o.folder != nil {
		return o.newConstant(coder)
	}
	var from *shape.Type
	var cast column.Cast
	return func(b *format.Batch) (v *column.Vector, err error) {
		if v = b.Columns[o.slot]; v.Type != from {
			if cast, err = column.NewCast(v.Type, o.to, coder); err != nil {
				return nil, column.Blame("column "+o.name, err)
			}
			from = v.Type
		}
		v, err = cast(v)
		return v, column.Blame("column "+o.name, err)
	}
}

// newConstant repeats the value in a folder's name.
func (o origin) newConstant(coder *datum.Coder) fetcher {
	text, out := column.New(optionalText), column.New(o.to)
	if o.folder.Null {
		text.AppendNull()
	} else {
		text.AppendBytes([]byte(o.folder.Text))
	}
	var one *column.Vector
	cast, err := column.NewCast(optionalText, o.to, coder)
	if err == nil {
		one, err = cast(text)
	}
	return func(b *format.Batch) (*column.Vector, error) {
		if err != nil {
			return nil, column.Blame("the folder of column "+o.name, err)
		}
		for out.Truncate(b.Len()); out.Len() < b.Len(); {
			out.AppendRows(one, 0, 1)
		}
		return out, nil
	}
}
