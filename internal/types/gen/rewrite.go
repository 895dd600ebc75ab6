package gen

import (
	"slices"

	"github.com/marfil/marfil/internal/types/shape"
)

// rewriter copies a type, changing each node so that a language can spell it.
type rewriter struct {
	// change edits the copy of a node, before its children are rewritten.
	change func(t *shape.Type)
	done   map[*shape.Type]*shape.Type
}

func newRewriter(change func(*shape.Type)) *rewriter {
	return &rewriter{change, map[*shape.Type]*shape.Type{}}
}

func (r *rewriter) rewrite(t *shape.Type) *shape.Type {
	if t == nil || r.done[t] != nil {
		return r.done[t]
	}
	result := new(*t)
	r.done[t] = result
	r.change(result)
	result.Key, result.Elem, result.Fields = r.rewrite(result.Key), r.rewrite(result.Elem), slices.Clone(result.Fields)
	for i := range result.Fields {
		result.Fields[i].Type = r.rewrite(result.Fields[i].Type)
	}
	if result.Codec == shape.CodecGrid || result.Codec == shape.CodecOneOf {
		result.View = r.rewrite(result.View)
	}
	// Only a struct gets a name to refer to itself by, and a named type can be
	// large enough to matter if it is spelt out at each use.
	if t.Name != "" && result.Kind != shape.Struct && isUnwieldy(t) {
		*result = *wrapped(new(*result))
		result.Name = t.Name
	}
	return result
}

// isUnwieldy reports whether t holds itself, or very many types, outside any struct.
func isUnwieldy(t *shape.Type) bool {
	budget := 50
	var spend func(t *shape.Type)
	spend = func(t *shape.Type) {
		if t != nil && t.Kind != shape.Struct && budget > 0 {
			budget--
			spend(t.Key)
			spend(t.Elem)
			if t.Codec == shape.CodecGrid {
				spend(t.View)
			}
		}
	}
	spend(t)
	return budget == 0
}

// wrapped is a struct of one field, which has that field's bytes, order, hash and text.
func wrapped(t *shape.Type) *shape.Type {
	return &shape.Type{Kind: shape.Struct, Fields: []shape.Field{{Name: "value", Type: t}}}
}

func isSized(t *shape.Type) bool { return shape.Of(t.Kind).Len != shape.Length{} }

func isFixed(t *shape.Type) bool { return isSized(t) && t.Len.Prefix == shape.Null && !t.Len.Rest }

func hasUsualLength(t *shape.Type) bool { return t.Len == shape.Of(t.Kind).Len }

// notNull is t without the null that a length of -1 stands for.
func notNull(t *shape.Type) *shape.Type {
	plain := *t
	plain.Len.Nullable = false
	return &plain
}

// greatestLength is the most that a length prefix can say, or 0 if Java's int
// is the only limit.
func greatestLength(prefix shape.Kind) uint64 {
	if width := prefix.Width(); width == 0 || width >= 4 {
		return 0
	}
	_, greatest := prefix.Range()
	return greatest
}
