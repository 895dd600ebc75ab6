package parquetfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/marfil/marfil/internal/types/shape"
)

// element is an entry of the footer's schema, with the entries under it.
type element struct {
	*format.SchemaElement
	children []*element
}

// parseElement takes an element and its descendants off the footer's flat list.
func parseElement(list *[]format.SchemaElement, depth int) (*element, error) {
	if len(*list) == 0 {
		return nil, errors.New("damaged Parquet footer: the schema ends early")
	}
	if depth < 0 {
		return nil, errors.New("the Parquet schema nests deeper than the limit (--max-depth)")
	}
	e := &element{SchemaElement: &(*list)[0]}
	*list = (*list)[1:]
	for range e.NumChildren.V {
		child, err := parseElement(list, depth-1)
		if err != nil {
			return nil, err
		}
		e.children = append(e.children, child)
	}
	return e, nil
}

func (e *element) is(repetition format.FieldRepetitionType) bool {
	return e.RepetitionType.V == repetition
}

func (e *element) converted(types ...deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && slices.Contains(types, e.ConvertedType.V)
}

// node says how to put a value together from its columns.
type node struct {
	t *shape.Type
	// levels holds for a value that is present.
	levels levels
	// repeated marks a list or a map, whose children are read in turn until it ends.
	repeated bool
	children []*node
	columns  []*column
	leaf     leafReader
}

// field makes the node of an element, heeding its repetition.
func (r *Reader) field(e *element, at levels) (*node, error) {
	switch {
	case at.definition >= parquet.MaxDefinitionLevel:
		return nil, errors.New("the Parquet schema nests too deeply")
	case e.is(format.Repeated):
		return r.collection(shape.List, at, r.required, e)
	case !e.is(format.Optional):
		return r.required(e, at)
	}
	at.definition++
	n, err := r.required(e, at)
	if err == nil {
		n.t = &shape.Type{Kind: shape.Optional, Elem: n.t}
	}
	return n, err
}

// required makes the node of an element that is known to be present.
func (r *Reader) required(e *element, at levels) (*node, error) {
	if len(e.children) == 0 {
		return r.leafNode(e, at)
	}
	_, isList := e.LogicalType.Value.(*format.ListType)
	_, isMap := e.LogicalType.Value.(*format.MapType)
	isList = isList || e.converted(deprecated.List)
	isMap = isMap || e.converted(deprecated.Map, deprecated.MapKeyValue)
	entry := e.children[0]
	switch {
	case !isList && !isMap || len(e.children) > 1 || !entry.is(format.Repeated):
		return r.structNode(e, at)
	case isMap && len(entry.children) == 2:
		return r.collection(shape.Map, at, r.field, entry.children...)
	case len(entry.children) != 1 || entry.children[0].is(format.Repeated) || entry.Name == "array" || entry.Name == e.Name+"_tuple":
		// In the older forms of a list, the repeated entry is the element itself.
		return r.collection(shape.List, at, r.required, entry)
	}
	return r.collection(shape.List, at, r.field, entry.children[0])
}

func (r *Reader) collection(kind shape.Kind, at levels, build func(*element, levels) (*node, error), parts ...*element) (*node, error) {
	n := &node{t: shape.Of(kind), levels: at, repeated: true}
	for _, part := range parts {
		child, err := build(part, levels{at.definition + 1, at.repetition + 1})
		if err != nil {
			return nil, err
		}
		n.t.Key, n.t.Elem = n.t.Elem, child.t
		n.adopt(child)
	}
	return n, nil
}

func (n *node) adopt(child *node) {
	n.children, n.columns = append(n.children, child), append(n.columns, child.columns...)
}

func (r *Reader) structNode(e *element, at levels) (*node, error) {
	if len(e.children) == 0 {
		return nil, errors.New("the Parquet file has no columns")
	}
	n := &node{t: shape.Of(shape.Struct), levels: at}
	for _, f := range e.children {
		child, err := r.field(f, at)
		if err != nil {
			return nil, err
		}
		for _, c := range child.columns {
			c.name = strings.TrimSuffix(f.Name+"."+c.name, ".")
		}
		n.t.Fields = append(n.t.Fields, shape.Field{Name: f.Name, Type: child.t})
		n.adopt(child)
	}
	return n, nil
}

func (r *Reader) leafNode(e *element, at levels) (*node, error) {
	physical, known := physicalTypes[e.Type.V]
	if e.Type.V == format.FixedLenByteArray && e.TypeLength.V > 0 {
		physical, known = parquet.FixedLenByteArrayType(int(e.TypeLength.V)), true
	}
	if !e.Type.Valid || !known {
		return nil, fmt.Errorf("column %s has no type that Parquet defines", e.Name)
	}
	if len(r.columns) == maxColumns {
		return nil, fmt.Errorf("the Parquet file has more than %d columns", maxColumns)
	}
	c := &column{reader: r, index: len(r.columns), physical: physical, levels: at}
	r.columns = append(r.columns, c)
	t, leaf := leafOf(e)
	return &node{t: t, levels: at, columns: []*column{c}, leaf: leaf}, nil
}

var physicalTypes = map[format.Type]parquet.Type{
	format.Boolean: parquet.BooleanType, format.Int32: parquet.Int32Type, format.Int64: parquet.Int64Type, format.Int96: parquet.Int96Type,
	format.Float: parquet.FloatType, format.Double: parquet.DoubleType, format.ByteArray: parquet.ByteArrayType,
}
