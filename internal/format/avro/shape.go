package avro

import (
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/shape"
)

var shapeKinds = [...]shape.Kind{
	shape.Null, shape.Bool, shape.I32, shape.I64, shape.F32, shape.F64, shape.Bytes, shape.Text, shape.Bytes, shape.Text,
	shape.Struct, shape.List, shape.Map,
}

var durationFields = []shape.Field{
	{Name: "months", Type: shape.Of(shape.U32)}, {Name: "days", Type: shape.Of(shape.U32)}, {Name: "milliseconds", Type: shape.Of(shape.U32)},
}

// shaper gives Avro's types in the schema language.
type shaper struct {
	// wall makes every timestamp a wall-clock reading.
	wall    bool
	records map[*node]*shape.Type
}

func shapeOf(n *node, wall bool) *shape.Type { return shaper{wall, map[*node]*shape.Type{}}.of(n) }

func optional(t *shape.Type) *shape.Type { return &shape.Type{Kind: shape.Optional, Elem: t} }

func (s shaper) of(n *node) *shape.Type {
	switch {
	case n.logical != "":
		return s.logical(n)
	case n.kind == kindUnion:
		return s.union(n)
	case s.records[n] != nil:
		return s.records[n]
	}
	t := shape.Of(shapeKinds[n.kind])
	switch n.kind {
	case kindRecord:
		if s.records[n] = t; n.reused {
			t.Name = lastName(n.Name)
		}
		for i, part := range n.parts {
			t.Fields = append(t.Fields, shape.Field{Name: n.Fields[i].Name, Type: s.of(part)})
		}
	case kindArray:
		t.Elem = s.of(n.parts[0])
	case kindMap:
		t.Key, t.Elem = shape.Of(shape.Text), s.of(n.parts[0])
	}
	return t
}

func (s shaper) logical(n *node) *shape.Type {
	switch n.logical {
	case decimalType:
		return &shape.Type{Kind: shape.Decimal, Precision: n.Precision, Scale: n.Scale}
	case bigDecimalType:
		return shape.Of(shape.Decimal)
	case uuidType:
		return shape.Of(shape.Text)
	case durationType:
		return &shape.Type{Kind: shape.Struct, Fields: durationFields}
	}
	t := timeTypes[n.logical].Type
	t.Local = t.Local || s.wall && t.Kind == shape.Timestamp
	return &t
}

// union counts only the branches that are not null, as Hive does.
func (s shaper) union(n *node) (t *shape.Type) {
	choices := n.choices()
	switch len(choices) {
	case 0:
		return shape.Of(shape.Null)
	case 1:
		t = s.of(choices[0])
	default:
		types := make([]*shape.Type, len(choices))
		for i, choice := range choices {
			types[i] = s.of(choice)
		}
		t = format.TaggedUnion(types)
	}
	if len(choices) < len(n.parts) {
		return optional(t)
	}
	return t
}
