// Package seqclass decides whether a SequenceFile's classes suit a pair of Go
// types or another file's, and how to convert when a struct has changed.
package seqclass

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

// Converter appends data in another layout. It is nil if the bytes are the same.
type Converter = datum.Converter

// Given is what the user says about the files to be read.
type Given struct {
	Key, Value                    *shape.Schema
	MaxDepth, MaxDecompressedSize int
	// Finder may be nil.
	Finder Finder
}

// Finder works out layouts from jars and message definitions. It must be
// comparable, and may be used concurrently.
type Finder interface {
	// Payload returns the schema of the messages inside a class, or nil if none is given.
	Payload(class string) (*shape.Schema, error)
	// Class returns the schema of a class in a header, or nil to leave it as it is built in.
	Class(class string) (*shape.Schema, error)
	// Member is as datum.Class.Find.
	Member(class string) (*shape.Type, error)
}

// Side is what is known of a file's keys, or of its values. It is comparable.
type Side struct {
	// Name is "key" or "value".
	Name string
	// Class is the full name, and Stored the header's schema or "".
	Class, Stored string
	// Override is the user's schema, or nil.
	Override *shape.Schema
	Limits   datum.Limits

	finder Finder
	// carries marks the side that a payload's definition is about.
	carries bool
	// avro is the header's Avro schema, or "".
	avro string
}

// Sides joins what a header says to what is given.
func (g Given) Sides(keyClass, valueClass string, metadata map[string]string) (key, value Side) {
	limits := datum.Limits{Depth: g.MaxDepth, Size: g.MaxDecompressedSize}
	key = Side{Name: "key", Class: fullName(keyClass), Stored: metadata[datum.KeyMetadata], Override: g.Key}
	value = Side{Name: "value", Class: fullName(valueClass), Stored: metadata[datum.ValueMetadata], Override: g.Value}
	value.carries = CanCarry(value.Class) || !CanCarry(key.Class)
	key.carries = !value.carries
	for _, s := range []*Side{&key, &value} {
		if s.Limits, s.finder = limits, g.Finder; strings.HasPrefix(s.Class, "org.apache.avro.mapred.Avro") && shape.AvroView != nil {
			s.avro = metadata["avro."+s.Name+".schema"]
		}
	}
	return key, value
}

// CanCarry reports whether a class may be a length and then a message, as BytesWritable,
// Text and Elephant Bird's wrappers are.
func CanCarry(class string) bool {
	t, builtin := shape.Builtin(class)
	return !builtin && class != "" || builtin && (t.Kind == shape.Text || t.Kind == shape.Bytes && t.Len.Prefix == shape.I32)
}

// Same reports whether two names are one class, aliases included.
func Same(a, b string) bool { return a == b || fullName(a) == fullName(b) }

func fullName(class string) string {
	if d, ok := writable.ForClass(class); ok {
		return d.Class
	}
	return class
}

// Described reports whether what the user gave has a layout for the class.
func (s Side) Described() bool {
	found, _ := s.find()
	return s.overridden() || found != nil && s.avro == ""
}

func (s Side) overridden() bool {
	_, bound := s.Override.Lookup(s.Class)
	return bound || s.Override != nil && s.Override.Root() != nil
}

// find returns the schema that a payload's definition, Avro's header or a jar gives.
// A stored schema goes before a jar, which may hold a later version of the class.
func (s Side) find() (*shape.Schema, error) {
	if s.overridden() || s.Class == "" {
		return nil, nil
	}
	if s.finder != nil && s.carries && s.avro == "" {
		if found, err := s.finder.Payload(s.Class); found != nil || err != nil {
			return found, err
		}
	}
	switch {
	case s.Stored != "":
	case s.avro != "":
		t, err := shape.Avro(s.avro)
		if err != nil {
			return nil, err
		}
		return shape.New(t), nil
	case s.finder != nil:
		return s.finder.Class(s.Class)
	}
	return nil, nil
}

// HasSchema reports whether the file or the user describes the class.
func (s Side) HasSchema() bool { return s.Stored != "" || s.avro != "" || s.Described() }

// Resolve finds the class's layout.
func (s Side) Resolve() (*datum.Class, error) {
	found, err := s.find()
	if err != nil {
		return nil, s.wrap(err)
	}
	given := s.Override
	if found != nil {
		given = shape.New(found.Root(), slices.Concat(s.Override.Bindings(), found.Bindings())...)
	}
	class, err := datum.Resolve(s.Class, s.Stored, given)
	if err != nil {
		return nil, s.wrap(err)
	}
	if class.Limits = s.Limits; s.finder != nil {
		class.Find = s.finder.Member
	}
	if found != nil && !slices.Contains([]string{shape.CodecProtobuf, shape.CodecThrift, shape.CodecAvro}, class.Type.Codec) {
		class.Origin = "the jar does not fit the file: it may hold another version of " + s.Class
	}
	return class, nil
}

// ReadAs returns the way from the file's values to those of a Go type. Where
// both have a schema the fields decide, so that a type may be renamed.
func (s Side) ReadAs(want *writable.Descriptor) (Converter, error) {
	file, goType, err := s.resolveWith(want)
	if file == nil || err != nil || !goType.Known() {
		return nil, err
	}
	convert, err := datum.Convert(file, goType)
	return convert, s.wrap(err)
}

// WriteFrom is the way back, which must also lose no field.
func (s Side) WriteFrom(have *writable.Descriptor) (Converter, error) {
	file, goType, err := s.resolveWith(have)
	if file == nil || err != nil {
		return nil, err
	}
	if !goType.Known() {
		// A type that encodes itself can only be judged by its bytes.
		return func(dst, data []byte) ([]byte, error) { return append(dst, data...), file.Descriptor().Check(data) }, nil
	}
	convert, err := datum.Merge(goType, file)
	return convert, s.wrap(err)
}

// resolveWith falls back on class names if either layout is unknown. It gives no
// classes for a file without a schema.
func (s Side) resolveWith(d *writable.Descriptor) (file, goType *datum.Class, err error) {
	if !s.HasSchema() && (Same(s.Class, d.Class) || !s.hasBuiltinFields()) {
		return nil, nil, s.sameClassAs(d)
	}
	if file, err = s.Resolve(); err != nil {
		return nil, nil, err
	}
	if goType, err = datum.ForDescriptor(d); err == nil && !goType.Known() {
		err = s.sameClassAs(d)
	}
	return file, goType, err
}

// hasBuiltinFields reports whether the class is one like Nutch's CrawlDatum,
// whose fields are known without a schema.
func (s Side) hasBuiltinFields() bool {
	t, ok := shape.Builtin(s.Class)
	return ok && t.Logical().Kind == shape.Struct
}

func (s Side) sameClassAs(d *writable.Descriptor) error {
	if Same(s.Class, d.Class) {
		return nil
	}
	if _, err := s.find(); err != nil {
		return s.wrap(err)
	}
	advice := ""
	if _, builtIn := writable.ForClass(s.Class); !builtIn {
		advice = "; if the bytes agree, give the type a JavaClass method, or else supply the class's schema"
	}
	return fmt.Errorf("the %s class is %s, but the Go type %v is %s%s", s.Name, s.Class, d.GoType, d.Class, advice)
}

// MergeInto returns the way to the values of another file, which must have the
// same class and lose no field.
func (s Side) MergeInto(to Side) (Converter, error) {
	if s.Class != to.Class {
		return nil, fmt.Errorf("the %s class is %s, not %s", s.Name, s.Class, to.Class)
	}
	if s == to {
		return nil, nil
	}
	source, err := s.Resolve()
	if err != nil {
		return nil, err
	}
	target, err := to.Resolve()
	if err != nil {
		return nil, err
	}
	convert, err := datum.Merge(source, target)
	return convert, s.wrap(err)
}

func (s Side) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", s.Name, err)
}

// Stamp returns metadata with the schemas added that a reader could not find by
// the classes' names.
func Stamp(metadata map[string]string, key, value *writable.Descriptor) map[string]string {
	stamped := map[string]string{}
	maps.Copy(stamped, metadata)
	for name, d := range map[string]*writable.Descriptor{datum.KeyMetadata: key, datum.ValueMetadata: value} {
		if stored := datum.Stamp(d); stored != "" {
			stamped[name] = stored
		}
	}
	return stamped
}

// KeyStamp returns only the key's schema from metadata.
func KeyStamp(metadata map[string]string) map[string]string {
	if stored, ok := metadata[datum.KeyMetadata]; ok {
		return map[string]string{datum.KeyMetadata: stored}
	}
	return nil
}
