package datum

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

// The names under which a file's header holds the schemas of its classes.
const (
	KeyMetadata   = "marfil.key.schema"
	ValueMetadata = "marfil.value.schema"
)

// Class is a Java class with what is known of its bytes. It may be shared.
type Class struct {
	// Name is the class's name as the header gives it.
	Name string
	// Type is the layout, which for an unknown class is bytes(rest).
	Type *shape.Type
	// Limits may be set before the class is first used.
	Limits Limits

	// Origin, if set, says where the layout came from, for when bytes do not fit it.
	Origin string
	// Find, if set, gives the layout of a class that a value names and that has no
	// binding. It returns nil if it knows none, and may be called concurrently.
	Find func(class string) (*shape.Type, error)

	// bindings give layouts to the classes that a value names for itself.
	bindings *shape.Schema
	// dynamic is set if a value can do that.
	dynamic bool
	// loose is set if writing a value need not give the bytes that it was read from.
	loose bool

	once       sync.Once
	descriptor *writable.Descriptor
	coders     sync.Pool
}

var unknownType = &shape.Type{Kind: shape.Bytes, Len: shape.Length{Rest: true}}

// Resolve finds a class's layout: in override, which may be nil, or else in the
// stored schema from a header, which may be empty, or else among the built-in classes.
func Resolve(class, stored string, override *shape.Schema) (*Class, error) {
	if t := layoutIn(override, class); t != nil {
		return newClass(class, t, override), nil
	}
	if stored != "" {
		s, err := parseStored(stored)
		if err != nil {
			return nil, fmt.Errorf("the stored schema of %s: %w", class, err)
		}
		all := slices.Concat(override.Bindings(), s.Bindings())
		return newClass(class, s.Root(), shape.New(nil, all...)), nil
	}
	if t, ok := shape.Builtin(class); ok {
		return newClass(class, t, override), nil
	}
	return newClass(class, unknownType, nil), nil
}

func layoutIn(s *shape.Schema, class string) *shape.Type {
	t, ok := s.Lookup(class)
	if !ok && s != nil {
		return s.Root()
	}
	return t
}

func parseStored(text string) (*shape.Schema, error) {
	s, err := shape.Parse(text)
	if err == nil && (s.Root() == nil || !strings.HasPrefix(text, "version ")) {
		return nil, fmt.Errorf("%s lacks a version or a layout", excerpt([]byte(text)))
	}
	return s, err
}

// ForType returns the class of a given name and layout.
func ForType(class string, t *shape.Type) *Class { return newClass(class, t, nil) }

func newClass(name string, t *shape.Type, bindings *shape.Schema) *Class {
	k := &Class{Name: name, Type: t, loose: isLoose(t)}
	if k.dynamic = t.Contains(func(t *shape.Type) bool { return t.Kind == shape.Any }); k.dynamic {
		k.bindings = bindings
	}
	return k
}

// Known reports whether the class has a layout.
func (k *Class) Known() bool { return k.Type != unknownType }

// isBuiltin reports whether the class's name alone gives its layout.
func (k *Class) isBuiltin() bool {
	t, _ := shape.Builtin(k.Name)
	return t == k.Type
}

// Stored returns the schema to put into a header, or "" if there is none or the
// class's name says it all.
func (k *Class) Stored() string {
	if !k.Known() || k.isBuiltin() && len(k.bindings.Bindings()) == 0 {
		return ""
	}
	var bindings []shape.Binding
	for _, b := range k.bindings.Bindings() {
		for _, class := range b.Classes {
			// A later binding of the same class is hidden by the first.
			if _, bound := shape.New(nil, bindings...).Lookup(class); !bound {
				bindings = append(bindings, shape.Binding{Classes: []string{class}, Type: b.Type})
			}
		}
	}
	return shape.New(k.Type, bindings...).Stored()
}

// AssumesOrder reports whether the descriptor orders and hashes field by field,
// which the Java class may not do.
func (k *Class) AssumesOrder() bool {
	_, native := writable.ForClass(k.Name)
	return k.Known() && !native && (!k.isBuiltin() || k.Type.Kind != shape.Bytes)
}

// NewCoder returns a Coder for the values of the class.
func (k *Class) NewCoder() *Coder { return &Coder{class: k, limits: k.Limits.withDefaults()} }

// borrowCoder is for functions that may be called concurrently.
func (k *Class) borrowCoder() *Coder {
	if c, ok := k.coders.Get().(*Coder); ok {
		return c
	}
	return k.NewCoder()
}
