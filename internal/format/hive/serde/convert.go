package serde

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// Rules say how a file format's columns become a table's.
type Rules struct {
	// ByPosition pairs the fields of structs in order, whatever their names.
	ByPosition bool
	// ShortFloats makes a float the double that is spelled the same, as ORC's reader does.
	ShortFloats bool
}

// Conversion makes a column of a file into one of its table, whose type may have
// changed since. It may be shared.
type Conversion struct {
	rules Rules
	from  *shape.Type
	to    *catalog.Type
	// parts convert what is nested. For a struct's field that the file lacks there is none.
	parts []*Conversion
	// sources has the file's field for each of a struct's, and unused the others.
	sources, unused []int
	// unpacked is set where the file's column is held as JSON, as a map with NULL keys is.
	unpacked *shape.Type
}

// NewConverter returns a Decoder for Convert and Parse.
func NewConverter(settings Settings) *Decoder { return (&SerDe{settings: settings}).NewDecoder() }

// Pair returns for each of a table's columns the place of the file's field, or -1.
// Fields pair by name in any letter case, unless all are called as in _col0.
func Pair(fields []shape.Field, columns []catalog.Column, byPosition bool) (sources, unused []int) {
	places, unnamed := map[string]int{}, true
	for i, f := range slices.Backward(fields) {
		places[strings.ToLower(f.Name)] = i
		_, err := strconv.Atoi(strings.TrimPrefix(f.Name, "_col"))
		unnamed = unnamed && err == nil && strings.HasPrefix(f.Name, "_col")
	}
	used := make([]bool, len(fields))
	for i, c := range columns {
		source, found := places[c.Name]
		if byPosition || unnamed {
			source, found = i, i < len(fields)
		}
		if found {
			used[source] = true
		} else {
			source = -1
		}
		sources = append(sources, source)
	}
	for i := range fields {
		if !used[i] {
			unused = append(unused, i)
		}
	}
	return sources, unused
}

var nestedKinds = map[catalog.Kind]shape.Kind{catalog.Array: shape.List, catalog.Map: shape.Map, catalog.Struct: shape.Struct, catalog.Union: shape.Struct}

// NewConversion refuses types of which Hive cannot read one as the other.
func NewConversion(from *shape.Type, to *catalog.Type, rules Rules) (*Conversion, error) {
	c := &Conversion{rules: rules, from: from.Logical(), to: to}
	if column.StorageOf(from) == column.JSON && c.from.Kind == shape.Map && !from.Recursive() {
		required := *c.from
		required.Key = required.Key.Logical()
		c.from, c.unpacked = &required, &required
	}
	var fromParts []*shape.Type
	switch {
	case c.from.Kind == shape.Null || to.Kind == catalog.Void, !to.Kind.IsNested() && converts(c.from.Kind, to.Kind):
		return c, nil
	case !to.Kind.IsNested() || nestedKinds[to.Kind] != c.from.Kind || column.StorageOf(c.from) == column.JSON:
		return nil, fmt.Errorf("the file's %.200s cannot be read as %.200s", c.from, to)
	case to.Kind == catalog.Array:
		fromParts = []*shape.Type{c.from.Elem}
	case to.Kind == catalog.Map:
		fromParts = []*shape.Type{c.from.Key, c.from.Elem}
	default:
		c.sources, c.unused = Pair(c.from.Fields, to.Fields(), rules.ByPosition || to.Kind == catalog.Union)
		fromParts = make([]*shape.Type, len(c.sources))
		for i, source := range c.sources {
			if source >= 0 {
				fromParts[i] = c.from.Fields[source].Type
			}
		}
	}
	c.parts = make([]*Conversion, len(fromParts))
	for i, part := range to.Fields() {
		var err error
		if fromParts[i] != nil {
			if c.parts[i], err = NewConversion(fromParts[i], part.Type, rules); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// Convert moves the rows of from, which it spoils, to the empty vector of the wanted column at slot.
func (d *Decoder) Convert(c *Conversion, slot int, from, to *column.Vector) error {
	d.slot, d.err = slot, nil
	d.convert(c, from, to)
	return d.err
}

// FillWithNulls appends n NULLs.
func FillWithNulls(v *column.Vector, n int) {
	for range n {
		v.AppendNull()
	}
}

func (d *Decoder) convert(c *Conversion, from, to *column.Vector) {
	if c.unpacked != nil {
		from = d.unpack(from, c.unpacked)
	}
	switch {
	case c.from.Kind == shape.Null || c.to.Kind == catalog.Void:
		FillWithNulls(to, from.Len())
	case !c.to.Kind.IsNested():
		d.convertScalars(c, from, to)
	case c.to.Kind == catalog.Array, c.to.Kind == catalog.Map:
		d.convertItems(c, from, to)
	default:
		rows := from.Len()
		for _, i := range c.unused {
			for d.At = 0; d.At < rows; d.At++ {
				if !from.IsNull(d.At) && !from.Children[i].IsNull(d.At) {
					d.note(Dropped, []byte(c.from.Fields[i].Name))
				}
			}
		}
		for i, part := range c.parts {
			if part == nil {
				FillWithNulls(to.Children[i], rows)
			} else {
				d.convert(part, from.Children[c.sources[i]], to.Children[i])
			}
		}
		to.Nulls = append(to.Nulls, from.Nulls...)
	}
}

func (d *Decoder) unpack(packed *column.Vector, t *shape.Type) *column.Vector {
	v := column.New(t)
	var coder datum.Coder
	var value datum.Value
	for row := range packed.Len() {
		coder.Reset()
		err := packed.Value(&coder, row, &value)
		if err == nil {
			err = v.Append(&coder, &value)
		}
		if err != nil {
			d.err = err
			v.Truncate(row)
			v.AppendNull()
		}
	}
	return v
}

func (d *Decoder) convertItems(c *Conversion, from, to *column.Vector) {
	earlier, offsets := d.Events, from.Offsets
	d.Events = nil
	for i, part := range c.parts {
		d.convert(part, from.Children[i], to.Children[i])
	}
	inner := d.Events
	d.Events = earlier
	for _, e := range inner { // they count items, not rows
		d.At = sort.SearchInts(offsets, e.Row+1) - 1
		d.note(e.Change, e.Sample)
	}
	to.Nulls = append(to.Nulls, from.Nulls...)
	sound := true
	for row := 1; c.to.Kind == catalog.Map && row < len(offsets) && sound; row++ {
		sound = soundKeys(to.Children[0], offsets[row-1], offsets[row])
	}
	if sound {
		to.Offsets = append(to.Offsets, offsets[1:]...)
		return
	}
	entries := to.Children
	to.Children = []*column.Vector{column.New(entries[0].Type), column.New(entries[1].Type)}
	for d.At = 0; d.At+1 < len(offsets); d.At++ {
		for i, child := range to.Children {
			child.AppendRows(entries[i], offsets[d.At], offsets[d.At+1])
		}
		d.endMap(to, true, []byte("a NULL or repeated key"))
	}
}
