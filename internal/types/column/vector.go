// Package column holds values as typed vectors: the form of a batch that tables
// are read and written in. A vector is laid out as Arrow's are, with a slot for
// each row, offsets into shared data, and a child for what is nested. Its slots
// hold just what a datum.Value does, so nothing is lost between the two forms.
package column

import (
	"time"

	"github.com/marfil/marfil/internal/types/shape"
)

// Storage says which of a Vector's buffers hold a type's values.
type Storage uint8

// The storages.
const (
	// Ints holds an integer (the bits of an unsigned one), a Char, a Bool as 0 or
	// 1, and a zero for each value of the kind Null.
	Ints Storage = iota
	// Floats holds F32 and F64.
	Floats
	// Times is Ints, for seconds since 1970, with Nanos. A Date is its midnight
	// in UTC, a Time is on the first day, and a wall-clock reading counts as if in UTC.
	Times
	// Bytes is Data cut at Offsets: Bytes, Text and UTF, and a Decimal as digits
	// such as -12.50 or 125E3. Text may be broken UTF-8.
	Bytes
	// JSON is as Bytes, and holds the JSON of what has no columns: a value of any
	// class, a type that contains itself, an empty struct, a map whose keys may be null.
	JSON
	// Struct has a child for each field, with a slot for each row, null ones too.
	Struct
	// List has one child, cut at Offsets.
	List
	// Map has a child of keys and one of values, both cut at Offsets.
	Map
)

// maxExpansion bounds the vectors that named types may multiply to.
const maxExpansion = 1 << 20

// StorageOf returns how the values of t are held.
func StorageOf(t *shape.Type) Storage {
	switch t = t.Logical(); t.Kind {
	case shape.F32, shape.F64:
		return Floats
	case shape.Timestamp, shape.Date, shape.Time:
		return Times
	case shape.Text, shape.UTF, shape.Bytes, shape.Decimal:
		return Bytes
	case shape.Any:
		return JSON
	case shape.Struct, shape.List, shape.Map:
		return nestedStorage(t)
	}
	return Ints
}

func nestedStorage(t *shape.Type) Storage {
	switch {
	case expansion(t, map[*shape.Type]int{}) >= maxExpansion,
		t.Kind == shape.Struct && len(t.Fields) == 0,
		t.Kind == shape.Map && Nullable(t.Key):
		return JSON
	case t.Kind == shape.Struct:
		return Struct
	case t.Kind == shape.List:
		return List
	}
	return Map
}

// expansion counts the vectors of t, up to maxExpansion, which a cycle reaches.
func expansion(t *shape.Type, known map[*shape.Type]int) int {
	t = t.Logical()
	children := childTypes(t)
	if n, ok := known[t]; ok || len(children) == 0 {
		return max(n, 1)
	}
	known[t] = maxExpansion
	n := 1
	for _, child := range children {
		n = min(n+expansion(child, known), maxExpansion)
	}
	known[t] = n
	return n
}

func childTypes(t *shape.Type) (types []*shape.Type) {
	switch t.Kind {
	case shape.List:
		return []*shape.Type{t.Elem}
	case shape.Map:
		return []*shape.Type{t.Key, t.Elem}
	}
	for _, f := range t.Fields {
		types = append(types, f.Type)
	}
	return types
}

// Nullable reports whether a column of type t may hold NULL.
func Nullable(t *shape.Type) bool { return t.Nullable() || t.Logical().Kind == shape.Any }

// Vector is a column's values. Code may append to the buffers directly. A null
// row has a slot like any other, which is zero or empty.
type Vector struct {
	Type    *shape.Type
	Storage Storage
	// Nulls marks the rows that are NULL. It may end early: the rest are present.
	Nulls  []bool
	Ints   []int64
	Nanos  []int32
	Floats []float64
	// Offsets starts with 0, and has the end of each row.
	Offsets  []int
	Data     []byte
	Children []*Vector
}

// New returns an empty vector.
func New(t *shape.Type) *Vector {
	v := &Vector{Type: t, Storage: StorageOf(t)}
	if v.hasOffsets() {
		v.Offsets = []int{0}
	}
	if v.Storage >= Struct {
		for _, child := range childTypes(t.Logical()) {
			v.Children = append(v.Children, New(child))
		}
	}
	return v
}

// NewFields returns an empty vector with a child for each field of a struct, also
// of one that would be held as JSON.
func NewFields(t *shape.Type) *Vector {
	v := &Vector{Type: t, Storage: Struct}
	for _, child := range childTypes(t.Logical()) {
		v.Children = append(v.Children, New(child))
	}
	return v
}

func (v *Vector) hasOffsets() bool { return v.Storage >= Bytes && v.Storage != Struct }

// Len returns the number of rows.
func (v *Vector) Len() int {
	switch v.Storage {
	case Ints, Times:
		return len(v.Ints)
	case Floats:
		return len(v.Floats)
	case Struct:
		return v.Children[0].Len()
	}
	return len(v.Offsets) - 1
}

// Size returns about how many bytes the rows take.
func (v *Vector) Size() int {
	size := len(v.Data) + 8*(len(v.Ints)+len(v.Floats)+len(v.Offsets)) + 4*len(v.Nanos)
	for _, child := range v.Children {
		size += child.Size()
	}
	return size
}

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool { return row < len(v.Nulls) && v.Nulls[row] }

// Bytes returns a row of the storage Bytes or JSON.
func (v *Vector) Bytes(row int) []byte { return v.Data[v.Offsets[row]:v.Offsets[row+1]] }

// Time returns a row of the storage Times, in UTC.
func (v *Vector) Time(row int) time.Time { return time.Unix(v.Ints[row], int64(v.Nanos[row])).UTC() }

// AppendBytes adds a row of the storage Bytes or JSON.
func (v *Vector) AppendBytes(b []byte) {
	v.Data = append(v.Data, b...)
	v.Offsets = append(v.Offsets, len(v.Data))
}

// AppendTime adds a row of the storage Times.
func (v *Vector) AppendTime(seconds int64, nanos int32) {
	v.Ints, v.Nanos = append(v.Ints, seconds), append(v.Nanos, nanos)
}

// EndRow makes a row of what was appended to Data, or to a List's or Map's children.
func (v *Vector) EndRow() {
	if v.Storage >= List {
		v.Offsets = append(v.Offsets, v.Children[0].Len())
	} else {
		v.Offsets = append(v.Offsets, len(v.Data))
	}
}

// SetNull marks a row, whose slot is added apart, as NULL.
func (v *Vector) SetNull(row int) {
	if missing := row + 1 - len(v.Nulls); missing > 0 {
		v.Nulls = append(v.Nulls, make([]bool, missing)...)
	}
	v.Nulls[row] = true
}

// AppendNull adds a NULL. The fields of a struct become NULL with it, whatever their types.
func (v *Vector) AppendNull() {
	v.SetNull(v.Len())
	switch v.Storage {
	case Ints:
		v.Ints = append(v.Ints, 0)
	case Floats:
		v.Floats = append(v.Floats, 0)
	case Times:
		v.AppendTime(0, 0)
	case Struct:
		for _, child := range v.Children {
			child.AppendNull()
		}
	default:
		v.EndRow()
	}
}

// Truncate keeps the first n rows, and drops any half-made one.
func (v *Vector) Truncate(n int) {
	v.Nulls, v.Ints, v.Nanos, v.Floats = first(v.Nulls, n), first(v.Ints, n), first(v.Nanos, n), first(v.Floats, n)
	if v.hasOffsets() {
		v.Offsets = first(v.Offsets, n+1)
		n = v.Offsets[len(v.Offsets)-1]
		v.Data = first(v.Data, n)
	}
	for _, child := range v.Children {
		child.Truncate(n)
	}
}

func first[T any](s []T, n int) []T { return s[:min(n, len(s))] }

// AppendRows adds the rows from start up to end of a vector with the same storages.
func (v *Vector) AppendRows(from *Vector, start, end int) {
	if start < len(from.Nulls) {
		v.Nulls = append(append(v.Nulls, make([]bool, v.Len()-len(v.Nulls))...), first(from.Nulls, end)[start:]...)
	}
	switch v.Storage {
	case Floats:
		v.Floats = append(v.Floats, from.Floats[start:end]...)
	case Times:
		v.Nanos = append(v.Nanos, from.Nanos[start:end]...)
		fallthrough
	case Ints:
		v.Ints = append(v.Ints, from.Ints[start:end]...)
	}
	if v.hasOffsets() {
		shift := v.Offsets[len(v.Offsets)-1] - from.Offsets[start]
		for _, offset := range from.Offsets[start+1 : end+1] {
			v.Offsets = append(v.Offsets, offset+shift)
		}
		if start, end = from.Offsets[start], from.Offsets[end]; v.Storage < Struct {
			v.Data = append(v.Data, from.Data[start:end]...)
		}
	}
	for i, child := range v.Children {
		child.AppendRows(from.Children[i], start, end)
	}
}
