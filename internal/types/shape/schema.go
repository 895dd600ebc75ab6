package shape

import (
	"errors"
	"fmt"
	"slices"
)

// Version is the newest version of the language.
const Version = 2

// Schema is a parsed text: a layout for the class at hand, layouts for named
// classes, or both.
type Schema struct {
	root     *Type
	bindings []Binding
}

// Binding gives a layout to a class, and to its other names.
type Binding struct {
	Classes []string
	Type    *Type
}

// New returns a schema of a root type, which may be nil, and bindings.
func New(root *Type, bindings ...Binding) *Schema { return &Schema{root, bindings} }

// Parse reads a flat schema, a schema file or a stored schema.
func Parse(text string) (*Schema, error) { return newParser(text).schema() }

// Root returns the layout that is bound to no class name, or nil.
func (s *Schema) Root() *Type { return s.root }

// Bindings returns the class declarations in order. s may be nil.
func (s *Schema) Bindings() []Binding {
	if s == nil {
		return nil
	}
	return s.bindings
}

// Lookup returns the layout bound to a class. s may be nil.
func (s *Schema) Lookup(class string) (*Type, bool) {
	for _, b := range s.Bindings() {
		if slices.Contains(b.Classes, class) {
			return b.Type, true
		}
	}
	return nil, false
}

// check refuses the types that no bytes can satisfy.
func check(roots []*Type) error {
	var err error
	seen, open := map[*Type]bool{}, map[*Type]bool{}
	for _, root := range roots {
		root.walk(seen, func(t *Type) {
			switch {
			case err != nil:
			case t.Kind >= Optional && cyclic(t, optionalElem, map[*Type]bool{}),
				cyclic(t, requiredChildren, open):
				err = errors.New("a type contains itself with no way to end: put it in a list, or in an optional field")
			case t.Codec == CodecHive:
				err = checkHiveRow(t.View)
			}
		})
	}
	return err
}

func optionalElem(t *Type) []*Type {
	if t.Kind == Optional {
		return []*Type{t.Elem}
	} else if t.Form != nil {
		return []*Type{t.View}
	}
	return nil
}

func requiredChildren(t *Type) []*Type {
	if t.Kind == Struct || t.Len.Fixed > 0 || t.Form != nil && !t.Len.Nullable {
		return t.children()
	}
	return nil
}

// HiveLevels is how many separators Hive has for nesting: 0x01 to 0x08.
const HiveLevels = 8

func checkHiveRow(row *Type) error {
	if row.Recursive() {
		return errors.New("a hive row cannot contain itself")
	}
	for _, f := range row.Fields {
		if f.Type.Contains(func(t *Type) bool { return t.Kind == Decoder || t.Kind == Null }) {
			return fmt.Errorf("field %s: Hive has no text form for %s", f.Name, f.Type.Elem)
		}
	}
	return nil
}

// nullableInside returns a copy of t in which every field and element may be
// null, as in Hive.
func nullableInside(t *Type, levels int) (*Type, error) {
	if t.Kind == Timestamp && t.Unit == Millis && !t.Local { // Hive's is a wall-clock reading of nine digits
		return &Type{Kind: Timestamp, Unit: SecondsNanos, Local: true}, nil
	}
	if len(t.children()) == 0 || t.Kind == Decoder {
		return t, nil
	}
	if t.Kind == Optional {
		return nil, errors.New("every column of a hive row may be null already: leave out optional and nullable")
	}
	if levels--; t.Kind == Map {
		levels--
	}
	if levels < 0 {
		return nil, fmt.Errorf("a hive row has only %d levels of separators", HiveLevels)
	}
	var err error
	optional := func(t *Type) *Type {
		if err == nil {
			t, err = nullableInside(t, levels)
		}
		return &Type{Kind: Optional, Elem: t}
	}
	c := *t
	c.Name, c.Class, c.Fields = "", "", slices.Clone(t.Fields)
	for i := range c.Fields {
		c.Fields[i].Type = optional(c.Fields[i].Type)
	}
	if c.Elem != nil {
		c.Elem = optional(c.Elem)
	}
	if c.Key != nil && len(c.Key.children()) > 0 {
		return nil, errors.New("a map in a hive row needs a plain key")
	}
	return &c, err
}
