package format

import (
	"math"
	"strconv"

	"github.com/marfil/marfil/internal/types/shape"
)

// TaggedUnion returns the column for a value of one of several types: a struct of
// tag, which counts from 0, and of field0, field1 and so on. Only the tag's field may be present.
func TaggedUnion(choices []*shape.Type) *shape.Type {
	t := &shape.Type{Kind: shape.Struct, Fields: []shape.Field{{Name: "tag", Type: shape.Of(shape.I8)}}}
	if len(choices)-1 > math.MaxInt8 {
		t.Fields[0].Type = shape.Of(shape.I32)
	}
	for i, choice := range choices {
		if !choice.Nullable() {
			choice = &shape.Type{Kind: shape.Optional, Elem: choice}
		}
		t.Fields = append(t.Fields, shape.Field{Name: "field" + strconv.Itoa(i), Type: choice})
	}
	return t
}
