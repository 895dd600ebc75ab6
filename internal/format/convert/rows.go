package convert

import (
	"fmt"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// rows is a table being read: CSV, Parquet, or the result of a query.
type rows interface {
	// next moves to the next row and returns its position, or gives io.EOF.
	next() (position int64, err error)
	// getter returns what reads a column of the current row as a value of type t.
	getter(column int, t *shape.Type) getter
	place(number, position int64) string
	close()
}

type getter func(coder *datum.Coder, v *datum.Value) error

// rowSource makes records of rows.
type rowSource struct {
	rows
	held  contents
	sides [2]rowSide
}

type rowSide struct {
	coder   *datum.Coder
	columns []datum.Column
	getters []getter
	value   datum.Value
	// numbered marks a key that is the row's number.
	numbered bool
	// json marks a nested value that is one column of text.
	json bool
}

// newRowSource takes over r, also when it fails.
func (s *Settings) newRowSource(r rows, t *table) (source, error) {
	binding, err := s.bind(t)
	if err != nil {
		r.close()
		return nil, nameError(t.name, err)
	}
	src := &rowSource{rows: r, held: binding.contents}
	for i, coder := range s.newCoders(src.held) {
		side, class := &src.sides[i], src.held.classes[i]
		side.coder, side.value.Null = coder, class.Type.Kind == shape.Null
		side.numbered = binding.columns[i] == nil && !side.value.Null
		for _, c := range binding.columns[i] {
			if c.Field >= 0 {
				side.value.Items = append(side.value.Items, datum.Value{})
			}
			c.Name = t.columns[c.index].Name
			if side.json = c.Field < 0 && c.Type.Logical().Kind >= shape.Struct && t.columns[c.index].Type.Logical().Kind == shape.Text; side.json {
				c.Type = &shape.Type{Kind: shape.Optional, Elem: shape.Of(shape.Text)}
			}
			side.columns, side.getters = append(side.columns, c.Column), append(side.getters, r.getter(c.index, c.Type))
		}
	}
	return src, nil
}

func (src *rowSource) contents() contents { return src.held }

func (src *rowSource) newStep() step {
	return chain(refuseMismatch(0, src.held.classes[0]), refuseMismatch(1, src.held.classes[1]))
}

func (src *rowSource) read(b *batch) error {
	for !b.full() {
		position, err := src.next()
		if err != nil {
			return err
		}
		number := b.before + int64(len(b.records))
		var ends [2]int
		for i := range src.sides {
			if b.data, err = src.sides[i].append(b.data, number); err != nil {
				return fmt.Errorf("%s: %w", src.place(number+1, position), err)
			}
			ends[i] = len(b.data)
		}
		b.records = append(b.records, record{ends[0], ends[1], position})
	}
	return nil
}

func (s *rowSide) append(dst []byte, number int64) ([]byte, error) {
	s.coder.Reset()
	if s.numbered {
		s.value.Int = number
	}
	for i, c := range s.columns {
		v := c.Of(&s.value)
		if err := s.getters[i](s.coder, v); err != nil {
			return dst, fmt.Errorf("column %s: %w", c.Name, err)
		}
		if v.Null && !c.Type.Nullable() && c.Type.Logical().Kind != shape.Any {
			return dst, fmt.Errorf("column %s: it is NULL or empty, which %s cannot be; optional(%[2]s) can", c.Name, c.Type)
		}
	}
	switch {
	case !s.json:
		return s.coder.Append(dst, &s.value)
	case s.value.Null:
		return s.coder.FromJSON(dst, []byte("null"))
	}
	return s.coder.FromJSON(dst, s.value.Bytes)
}

// coerce makes out a value of one type as one of another. Where they are not of
// a kind, it goes by way of the text that a CSV cell would hold.
func coerce(coder *datum.Coder, from, to *shape.Type, v, out *datum.Value) error {
	a, b := from.Logical(), to.Logical()
	switch {
	case v.Null, isString(a.Kind) && isString(b.Kind), a.Kind == b.Kind && a.Kind < shape.Struct:
		*out = *v
		return nil
	case a.Kind == shape.Struct && b.Kind == shape.Struct:
		return coerceStruct(coder, a, b, v, out)
	case a.Kind == b.Kind && (a.Kind == shape.List || a.Kind == shape.Map):
		*out = datum.Value{Items: make([]datum.Value, len(v.Items))}
		for i := range v.Items {
			from, to := a.Elem, b.Elem
			if a.Kind == shape.Map && i%2 == 0 {
				from, to = a.Key, b.Key
			}
			if err := coerce(coder, from, to, &v.Items[i], &out.Items[i]); err != nil {
				return err
			}
		}
		return nil
	}
	cell, err := coder.AppendCell(nil, from, v)
	if err != nil {
		return err
	}
	return coder.ParseCell(to, cell, out)
}

func coerceStruct(coder *datum.Coder, from, to *shape.Type, v, out *datum.Value) error {
	*out = datum.Value{Items: make([]datum.Value, len(to.Fields))}
	for i, f := range to.Fields {
		j := i
		if j >= len(from.Fields) || from.Fields[j].Name != f.Name {
			var err error
			if j, err = findField(from.Fields, f.Name); err != nil {
				return err
			}
		}
		if err := coerce(coder, from.Fields[j].Type, f.Type, &v.Items[j], &out.Items[i]); err != nil {
			return fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	return nil
}

func isString(k shape.Kind) bool { return k == shape.Text || k == shape.UTF || k == shape.Bytes }
