package era

import (
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/types/shape"
)

// Localise returns a column's own type, with wall-clock readings in the place of the
// instants for which the wanted type has them. Fields are matched by name, or else
// by place. Wanted may be nil.
func Localise(own, wanted *shape.Type) *shape.Type {
	isWall := func(t *shape.Type) bool { return t.Kind == shape.Timestamp && t.Local }
	if wanted == nil || wanted == own || !wanted.Contains(isWall) || own.Recursive() {
		return own
	}
	return localiser{}.localise(own, wanted)
}

// localiser remembers its results, as a named type may be used many times.
type localiser map[[2]*shape.Type]*shape.Type

func (l localiser) localise(own, wanted *shape.Type) *shape.Type {
	if own == nil || wanted == nil {
		return own
	}
	if known, ok := l[[2]*shape.Type{own, wanted}]; ok {
		return known
	}
	t, want := *own, wanted.Logical()
	switch own.Kind {
	case shape.Timestamp:
		t.Local = t.Local || want.Local
	case shape.Optional:
		t.Elem = l.localise(t.Elem, want)
	case shape.Decoder:
		t.View = l.localise(t.View, want)
	default:
		t.Key, t.Elem, t.Fields = l.localise(t.Key, want.Key), l.localise(t.Elem, want.Elem), slices.Clone(t.Fields)
		for i, f := range t.Fields {
			t.Fields[i].Type = l.localise(f.Type, match(want.Fields, f.Name, i))
		}
	}
	l[[2]*shape.Type{own, wanted}] = &t
	return &t
}

func match(fields []shape.Field, name string, place int) *shape.Type {
	if place >= len(fields) || fields[place].Name != name {
		if i := slices.IndexFunc(fields, func(f shape.Field) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
			place = i
		}
	}
	if place >= len(fields) {
		return nil
	}
	return fields[place].Type
}
