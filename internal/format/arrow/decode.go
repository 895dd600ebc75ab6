package arrow

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

// decoder appends to v the rows of an array from start up to end. It may panic on damage.
type decoder func(v *column.Vector, data arrow.ArrayData, start, end int, left *budget) error

// budget is the bytes that may still be decoded.
type budget int

var errBudget = errors.New("over the budget")

func (b *budget) spend(bytes int) error {
	if bytes < 0 {
		return errors.New("damaged: a size is negative")
	}
	if *b -= budget(bytes); *b < 0 {
		return errBudget
	}
	return nil
}

func buffer(data arrow.ArrayData, i int) []byte {
	if b := data.Buffers()[i]; b != nil {
		return slices.Clip(b.Bytes())
	}
	return nil
}

// integer returns a signed number of a buffer.
func integer(b []byte, width, i int) int {
	switch width {
	case 1:
		return int(int8(b[i]))
	case 2:
		return int(int16(le.Uint16(b[2*i:])))
	case 4:
		return int(int32(le.Uint32(b[4*i:])))
	}
	return int(le.Uint64(b[8*i:]))
}

func widthOf(t arrow.DataType) int { return t.Layout().Buffers[1].ByteWidth }

func describeFields(fields []arrow.Field, depth int) (described []shape.Field, decoders []decoder, err error) {
	for _, f := range fields {
		t, decode, err := describe(f, depth-1)
		if err != nil {
			return nil, nil, err
		}
		described, decoders = append(described, shape.Field{Name: f.Name, Type: t}), append(decoders, decode)
	}
	return described, decoders, nil
}

// describe returns a field's type and its decoder, which heeds NULLs.
func describe(f arrow.Field, depth int) (t *shape.Type, decode decoder, err error) {
	if depth < 0 {
		return nil, nil, errors.New("the Arrow schema nests deeper than the limit (--max-depth)")
	}
	if extension, ok := f.Type.(arrow.ExtensionType); ok {
		f.Type = extension.StorageType()
	}
	if t, decode, err = describeValues(f, depth); err != nil {
		return nil, nil, err
	}
	if f.Nullable && !t.Nullable() {
		t = &shape.Type{Kind: shape.Optional, Elem: t}
	}
	return t, withNulls(decode, t.Nullable()), nil
}

// withNulls decodes only the runs of rows that are present, since the others' slots may hold anything.
func withNulls(present decoder, nullable bool) decoder {
	return func(v *column.Vector, data arrow.ArrayData, start, end int, left *budget) error {
		if start < 0 || end < start || end > data.Len() {
			return errors.New("damaged: it points outside an array")
		}
		if err := left.spend(8 * min(end-start, 1<<40)); err != nil || start == end {
			return err
		}
		if len(data.Buffers()) == 0 || data.Buffers()[0] == nil {
			return present(v, data, start, end, left)
		}
		for valid := buffer(data, 0); start < end; start++ {
			first := start
			for start < end && bitutil.BitIsSet(valid, start) {
				start++
			}
			if first < start {
				if err := present(v, data, first, start, left); err != nil || start == end {
					return err
				}
			}
			if !nullable {
				return errors.New("it is NULL, which its field does not allow")
			}
			if err := appendNull(v, left); err != nil {
				return err
			}
		}
		return nil
	}
}

func appendNull(v *column.Vector, left *budget) error {
	v.AppendNull()
	return left.spend(nestedSlots(v))
}

// nestedSlots returns the bytes that a NULL takes in the fields of a struct.
func nestedSlots(v *column.Vector) (size int) {
	for i := 0; v.Storage == column.Struct && i < len(v.Children); i++ {
		size += 8 + nestedSlots(v.Children[i])
	}
	return size
}

func describeValues(f arrow.Field, depth int) (*shape.Type, decoder, error) {
	switch t := f.Type.(type) {
	case *arrow.DictionaryType:
		f.Type = t.ValueType
		values, decode, err := describe(f, depth)
		return values, dictionaryDecoder(t.IndexType, decode), err
	case *arrow.RunEndEncodedType:
		f.Type = t.Encoded()
		values, decode, err := describe(f, depth)
		return values, runDecoder(widthOf(t.RunEnds()), decode), err
	case *arrow.StructType:
		fields, decoders, err := describeFields(t.Fields(), depth)
		return &shape.Type{Kind: shape.Struct, Fields: fields}, structDecoder(decoders), err
	case *arrow.MapType:
		key := t.KeyField()
		key.Nullable = false
		parts, decoders, err := describeFields([]arrow.Field{key, t.ItemField()}, depth)
		if err != nil || parts[0].Type.Nullable() {
			return nil, nil, errors.Join(err, fmt.Errorf("cannot read the map %s", f.Name))
		}
		m := shape.Of(shape.Map)
		m.Key, m.Elem = parts[0].Type, parts[1].Type
		return m, listDecoder(t, structDecoder(decoders)), nil
	case arrow.ListLikeType:
		elements, decode, err := describe(t.ElemField(), depth-1)
		list := shape.Of(shape.List)
		list.Elem = elements
		return list, listDecoder(t, func(v *column.Vector, data arrow.ArrayData, start, end int, left *budget) error {
			return decode(v.Children[0], data, start, end, left)
		}), err
	case arrow.UnionType:
		return describeUnion(t, depth)
	}
	if t, decode := describeLeaf(f); t != nil {
		return t, decode, nil
	}
	return nil, nil, fmt.Errorf("column %s: cannot read the Arrow type %v", f.Name, f.Type)
}

func dictionaryDecoder(indexType arrow.DataType, decode decoder) decoder {
	width, mask := widthOf(indexType), -1
	if arrow.IsUnsignedInteger(indexType.ID()) {
		mask = 1<<(8*width) - 1
	}
	return func(v *column.Vector, data arrow.ArrayData, start, end int, left *budget) (err error) {
		indexes, entries := buffer(data, 1), data.Dictionary()
		for row := start; row < end && err == nil; row++ {
			index := integer(indexes, width, row) & mask
			err = decode(v, entries, index, index+1, left)
		}
		return err
	}
}

func runDecoder(width int, decode decoder) decoder {
	return func(v *column.Vector, data arrow.ArrayData, start, end int, left *budget) (err error) {
		ends := buffer(data.Children()[0], 1)
		run := sort.Search(data.Children()[0].Len(), func(i int) bool { return integer(ends, width, i) > start })
		for row := start; row < end && err == nil; row++ {
			if integer(ends, width, run) <= row {
				run++
			}
			err = decode(v, data.Children()[1], run, run+1, left)
		}
		return err
	}
}

func structDecoder(fields []decoder) decoder {
	return func(v *column.Vector, data arrow.ArrayData, start, end int, left *budget) (err error) {
		for i := 0; i < len(fields) && err == nil; i++ {
			err = fields[i](v.Children[i], data.Children()[i], start, end, left)
		}
		for row := start; row < end && len(fields) == 0; row++ {
			v.AppendBytes([]byte("{}"))
		}
		return err
	}
}

// listDecoder takes a decoder that fills the children of the list's vector.
func listDecoder(t arrow.ListLikeType, elements decoder) decoder {
	span := func(data arrow.ArrayData, row int) (from, to int) {
		size := int(t.(*arrow.FixedSizeListType).Len())
		return row * size, (row + 1) * size
	}
	if id := t.ID(); id != arrow.FIXED_SIZE_LIST {
		width := widthOf(t)
		span = func(data arrow.ArrayData, row int) (from, to int) {
			if from = integer(buffer(data, 1), width, row); id == arrow.LIST_VIEW || id == arrow.LARGE_LIST_VIEW {
				return from, from + integer(buffer(data, 2), width, row)
			}
			return from, integer(buffer(data, 1), width, row+1)
		}
	}
	return func(v *column.Vector, data arrow.ArrayData, start, end int, left *budget) error {
		// Neighbouring rows' elements are decoded together.
		first, last := 0, 0
		for row := start; row < end; row++ {
			from, to := span(data, row)
			if to < from {
				return errors.New("damaged: a list's length is negative")
			}
			if from != last {
				if err := elements(v, data.Children()[0], first, last, left); err != nil {
					return err
				}
				first = from
			}
			last, v.Offsets = to, append(v.Offsets, v.Offsets[len(v.Offsets)-1]+to-from)
		}
		return elements(v, data.Children()[0], first, last, left)
	}
}

// describeUnion gives a struct of a tag and a field for each member, as Hive's unions have.
func describeUnion(t arrow.UnionType, depth int) (*shape.Type, decoder, error) {
	members := slices.Clone(t.Fields())
	for i := range members {
		members[i].Name, members[i].Nullable = fmt.Sprint("field", i), true
	}
	fields, decoders, err := describeFields(members, depth)
	union := &shape.Type{Kind: shape.Struct, Fields: append([]shape.Field{{Name: "tag", Type: shape.Of(shape.I8)}}, fields...)}
	return union, func(v *column.Vector, data arrow.ArrayData, start, end int, left *budget) (err error) {
		for row := start; row < end && err == nil; row++ {
			tag, at := t.ChildIDs()[buffer(data, 1)[row]], row
			if t.Mode() == arrow.DenseMode {
				at = integer(buffer(data, 2), 4, row)
			}
			v.Children[0].Ints = append(v.Children[0].Ints, int64(tag))
			err = errors.Join(left.spend(nestedSlots(v)), decoders[tag](v.Children[1+tag], data.Children()[tag], at, at+1, left))
			for i, other := range v.Children[1:] {
				if i != tag {
					other.AppendNull()
				}
			}
		}
		return err
	}, err
}
