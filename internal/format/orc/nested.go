package orc

import (
	"fmt"

	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

func (d *decoder) nested(t *shape.Type) (valueReader, error) {
	parts := make([]*decoder, len(d.node.children))
	for i, child := range d.node.children {
		var err error
		if parts[i], err = d.newDecoder(child, d.node.partType(t, i)); err != nil {
			return nil, err
		}
	}
	switch {
	case d.node.kind == kindUnion:
		return d.unions(parts), nil
	case d.node.kind == kindStruct:
		return structs(parts), nil
	case column.StorageOf(t) == column.JSON:
		return d.mapsAsJSON(t, d.collections(parts)), nil
	}
	return d.collections(parts), nil
}

func structs(fields []*decoder) valueReader {
	return func(v *column.Vector, s span) error {
		for i, field := range fields {
			if err := field.read(v.Children[i], s.rows, s.nulls); err != nil {
				return err
			}
		}
		for row := 0; row < s.rows && len(fields) == 0; row++ {
			if s.nulls == nil || !s.nulls[row] {
				v.Data = append(v.Data, "{}"...)
			}
			v.EndRow()
		}
		return nil
	}
}

func (d *decoder) collections(parts []*decoder) valueReader {
	lengths := d.stripe.integers(d.node, lengthStream, false)
	return func(v *column.Vector, s span) error {
		total, err := d.readLengths(lengths, v, s)
		for i := 0; i < len(parts) && err == nil; i++ {
			err = parts[i].read(v.Children[i], total, nil)
		}
		return err
	}
}

// mapsAsJSON reads maps whose keys may be NULL, which have no columns.
func (d *decoder) mapsAsJSON(t *shape.Type, read valueReader) valueReader {
	maps := &column.Vector{
		Type: t, Storage: column.Map, Offsets: []int{0},
		Children: []*column.Vector{column.New(d.node.partType(t, 0)), column.New(d.node.partType(t, 1))},
	}
	class := datum.ForType("", t)
	class.Limits = d.limits.Values()
	coder := class.NewCoder()
	var value datum.Value
	return func(v *column.Vector, s span) error {
		maps.Truncate(0)
		err := read(maps, s)
		for row := 0; row < s.rows && err == nil; row++ {
			if s.nulls != nil && s.nulls[row] {
				v.EndRow()
				continue
			}
			coder.Reset()
			if err = maps.Value(coder, row, &value); err == nil {
				err = v.Append(coder, &value)
			}
		}
		return err
	}
}

func (d *decoder) unions(choices []*decoder) valueReader {
	stored := d.stripe.numbers(d.node, dataStream, (*numbers).byteRun, false)
	var absent []bool
	return func(v *column.Vector, s span) error {
		tags := extend(&v.Children[0].Ints, s.rows)
		stored.read(tags[:s.values])
		for i := range tags[:s.values] {
			if tags[i] &= 0xff; tags[i] >= int64(len(choices)) {
				stored.fail(fmt.Errorf("a tag is %d, and the union has %d types", tags[i], len(choices)))
			}
		}
		spread(tags, s.values, s.nulls, 0)
		absent = resize(absent, s.rows)
		err := stored.check()
		for i := 0; i < len(choices) && err == nil; i++ {
			for row, tag := range tags {
				absent[row] = tag != int64(i) || s.nulls != nil && s.nulls[row]
			}
			err = choices[i].read(v.Children[1+i], s.rows, absent)
		}
		return err
	}
}
