// Package schema describes the bytes of a Java class, so that its records can
// be read without it.
//
// A flat class is a list of fields, such as
//
//	name:text,age:i32
//
// and a longer text may nest, name its types and bind them to classes:
//
//	type Link = {url: text, anchor: optional(text)}
//	class com.example.Page, com.example.old.Page = {
//		title: text
//		links: list(Link)
//	}
//
// Give a Schema to package seqfile to read a file that Java wrote into a Go
// struct, whose fields are then matched by name. Files that marfil writes carry
// their own. The manual's page on schemas defines the language.
package schema

import (
	"fmt"
	"reflect"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

// Schema is the layout of one class, or of several that it names. It does not
// change, and may be shared.
type Schema shape.Schema

// Parse reads a flat schema, a schema file, or the schema stored in a header.
func Parse(text string) (*Schema, error) {
	s, err := shape.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	return (*Schema)(s), nil
}

// Of returns the layout of the bytes that package writable writes for T. It
// fails if T, or a part of it, encodes itself with a MarshalWritable method.
func Of[T any]() (*Schema, error) {
	t, err := shape.FromGo(reflect.TypeFor[T]())
	if err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	return (*Schema)(shape.New(t)), nil
}

// String returns one line that Parse turns into the same schema.
func (s *Schema) String() string { return (*shape.Schema)(s).String() }

// Descriptor returns the behaviour of a class, for use with [writable.RawType].
// The layout is the one bound to the class, or else the schema's unbound one, or
// else that of a built-in class.
//
// A schema knows bytes, not methods: values are ordered, hashed and printed
// field by field, as a Go struct is, which the Java class may not do.
func (s *Schema) Descriptor(class string) (*writable.Descriptor, error) {
	k, err := datum.Resolve(class, "", (*shape.Schema)(s))
	if err != nil {
		return nil, err
	}
	if !k.Known() {
		return nil, fmt.Errorf("schema: no layout for class %s", class)
	}
	return k.Descriptor(), nil
}
