package parquet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/marfil/marfil/internal/format/names"
	"github.com/marfil/marfil/internal/types/shape"
)

// element is an entry of the footer's schema, with the entries under it.
type element struct {
	*spec.SchemaElement
	children []*element
}

// parseElement takes an element and its descendants off the footer's flat list.
func parseElement(list *[]spec.SchemaElement, depth int) (*element, error) {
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

func (e *element) is(repetition spec.FieldRepetitionType) bool {
	return e.RepetitionType.V == repetition
}

func (e *element) converted(types ...deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && slices.Contains(types, e.ConvertedType.V)
}

// node says how to put a vector together from the file's columns.
type node struct {
	t    *shape.Type
	name string
	// levels holds for a value that is present.
	levels levels
	// repeated has the definition level of an element of each list around the node, after a 0 for the row.
	repeated []byte
	// children is nil for a leaf, which has the rest.
	children []*node
	element  *element
	index    int
	width    int
	decode   plainDecoder
	// shift, if set, corrects the times that decode gives.
	shift func() timeShift
}

// slotted returns the least definition level of an entry that has a slot in the vector, if only a NULL.
func (n *node) slotted() byte { return n.repeated[n.levels.repetition] }

// treeBuilder makes the nodes of a schema.
type treeBuilder struct {
	marks  *marks
	leaves int
}

// field makes the node of an element, heeding its repetition. At has the name and levels.
func (b *treeBuilder) field(e *element, at node) (*node, error) {
	switch {
	case at.levels.definition >= maxLevel-1:
		return nil, errors.New("the Parquet schema nests too deeply")
	case e.is(spec.Repeated):
		return b.collection(shape.List, at, b.required, e)
	case !e.is(spec.Optional):
		return b.required(e, at)
	}
	at.levels.definition++
	n, err := b.required(e, at)
	if err == nil {
		n.t = &shape.Type{Kind: shape.Optional, Elem: n.t}
	}
	return n, err
}

// required makes the node of an element that is known to be present.
func (b *treeBuilder) required(e *element, at node) (*node, error) {
	if len(e.children) == 0 {
		return b.leaf(e, at)
	}
	_, isList := e.LogicalType.Value.(*spec.ListType)
	_, isMap := e.LogicalType.Value.(*spec.MapType)
	isList = isList || e.converted(deprecated.List)
	isMap = isMap || e.converted(deprecated.Map, deprecated.MapKeyValue)
	entry := e.children[0]
	switch {
	case !isList && !isMap || len(e.children) > 1 || !entry.is(spec.Repeated):
		return b.group(e, at)
	case isMap && len(entry.children) == 2:
		return b.collection(shape.Map, at, b.field, entry.children...)
	case len(entry.children) != 1 || entry.children[0].is(spec.Repeated) || entry.Name == "array" || entry.Name == e.Name+"_tuple":
		// In the older forms of a list, the repeated entry is the element itself.
		return b.collection(shape.List, at, b.required, entry)
	}
	return b.collection(shape.List, at, b.field, entry.children[0])
}

func (b *treeBuilder) collection(kind shape.Kind, n node, build func(*element, node) (*node, error), parts ...*element) (*node, error) {
	n.t = shape.Of(kind)
	for i, part := range parts {
		child, err := build(part, node{name: n.name, levels: n.levels.inner(), repeated: append(slices.Clip(n.repeated), n.levels.definition+1)})
		if err != nil {
			return nil, err
		}
		if kind == shape.Map && i == 0 {
			// Presto calls its keys optional, though none is NULL.
			child.t = child.t.Logical()
		}
		n.t.Key, n.t.Elem, n.children = n.t.Elem, child.t, append(n.children, child)
	}
	return &n, nil
}

func (b *treeBuilder) group(e *element, n node) (*node, error) {
	n.t = shape.Of(shape.Struct)
	for _, f := range e.children {
		child, err := b.field(f, node{name: strings.TrimPrefix(n.name+"."+f.Name, "."), levels: n.levels, repeated: n.repeated})
		if err != nil {
			return nil, err
		}
		n.t.Fields, n.children = append(n.t.Fields, shape.Field{Name: f.Name, Type: child.t}), append(n.children, child)
	}
	return &n, nil
}

func (b *treeBuilder) leaf(e *element, n node) (_ *node, err error) {
	n.element, n.index, n.width = e, b.leaves, plainWidth(e.SchemaElement)
	if !e.Type.Valid || n.width <= 0 && e.Type.V != spec.ByteArray {
		return nil, fmt.Errorf("column %s has no type that Parquet defines", n.name)
	}
	if b.leaves++; b.leaves > maxColumns {
		return nil, fmt.Errorf("the Parquet file has more than %d columns", maxColumns)
	}
	n.t, n.decode = leafOf(e, b.marks)
	return &n, nil
}

// narrow returns the node for a client that wants a type, which may be nil. It
// leaves out the fields that are not wanted, and settles how times are read.
func (n *node) narrow(wanted *shape.Type, m *marks) *node {
	if wanted != nil {
		wanted = wanted.Logical()
	}
	narrowed, view := *n, *n.t.Logical()
	switch {
	case n.children == nil:
		view.Local, narrowed.shift = m.reading(n, wanted)
	case view.Kind == shape.Struct:
		view.Fields, narrowed.children = n.narrowFields(wanted, m)
	default:
		if wanted == nil || wanted.Kind != view.Kind {
			wanted = new(shape.Type)
		}
		elements := n.children[len(n.children)-1].narrow(wanted.Elem, m)
		view.Elem, narrowed.children = elements.t, []*node{elements}
		if view.Kind == shape.Map {
			keys := n.children[0].narrow(wanted.Key, m)
			view.Key, narrowed.children = keys.t, []*node{keys, elements}
		}
	}
	if view.Local != n.t.Logical().Local || !slices.EqualFunc(n.children, narrowed.children, func(a, b *node) bool { return a.t == b.t }) {
		if narrowed.t = &view; n.t.Nullable() {
			narrowed.t = &shape.Type{Kind: shape.Optional, Elem: &view}
		}
	}
	return &narrowed
}

func (n *node) narrowFields(wanted *shape.Type, m *marks) (fields []shape.Field, children []*node) {
	stored := n.t.Logical().Fields
	types, prune := make([]*shape.Type, len(stored)), false
	if wanted != nil && len(wanted.Fields) > 0 {
		known, index := make([]string, len(stored)), map[string]int{}
		for i, f := range stored {
			known[i], index[f.Name] = f.Name, i
		}
		// A field that is found in any other way than by its exact name is the client's to find.
		prune = len(index) == len(stored)
		for _, f := range wanted.Fields {
			if i, exact := index[f.Name]; exact {
				types[i] = f.Type
			} else if i, err := names.Find(known, f.Name); err == nil {
				types[i], prune = f.Type, false
			} else {
				prune = false
			}
		}
	}
	for i, f := range stored {
		if types[i] != nil || !prune {
			child := n.children[i].narrow(types[i], m)
			fields, children = append(fields, shape.Field{Name: f.Name, Type: child.t}), append(children, child)
		}
	}
	return fields, children
}

// appendLeaves lists the leaves under a node, in order.
func (n *node) appendLeaves(leaves []*node) []*node {
	if n.children == nil {
		return append(leaves, n)
	}
	for _, child := range n.children {
		leaves = child.appendLeaves(leaves)
	}
	return leaves
}
