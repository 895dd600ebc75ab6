package catalog

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/types/shape"
)

// Kind is a variety of Hive's types.
type Kind uint8

// The kinds.
const (
	Void Kind = iota
	Boolean
	TinyInt
	SmallInt
	Int
	BigInt
	Float
	Double
	Decimal
	String
	Varchar
	Char
	Binary
	Date
	Timestamp
	Instant // timestamp with local time zone
	Array
	Map
	Struct
	Union
)

var kindNames = [...]string{"void", "boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "decimal", "string",
	"varchar", "char", "binary", "date", "timestamp", "timestamp with local time zone", "array", "map", "struct", "uniontype"}

// String returns Hive's name for the kind.
func (k Kind) String() string { return kindNames[k] }

// IsText reports string, varchar and char.
func (k Kind) IsText() bool { return String <= k && k <= Char }

// IsInteger reports the four integers.
func (k Kind) IsInteger() bool { return TinyInt <= k && k <= BigInt }

// IsNested reports the kinds that hold other types.
func (k Kind) IsNested() bool { return k >= Array }

// Type is one of Hive's types.
type Type struct {
	Kind Kind
	// Size is a decimal's precision, or the characters of a char or varchar.
	Size  int `json:",omitempty"`
	Scale int `json:",omitempty"`
	// Parts are a struct's fields or, without names, an array's element, a map's
	// key and value, or a union's alternatives.
	Parts []Column `json:",omitempty"`
}

// Nest returns a nested type whose parts have no names.
func Nest(kind Kind, parts ...*Type) *Type {
	t := &Type{Kind: kind}
	for _, part := range parts {
		t.Parts = append(t.Parts, Column{Type: part})
	}
	return t
}

// String returns the type as Hive's DDL spells it.
func (t *Type) String() string {
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Size, t.Scale)
	case t.Kind == Char, t.Kind == Varchar:
		return fmt.Sprintf("%v(%d)", t.Kind, t.Size)
	case !t.Kind.IsNested():
		return t.Kind.String()
	}
	parts := make([]string, len(t.Parts))
	for i, part := range t.Parts {
		if parts[i] = part.Type.String(); t.Kind == Struct {
			parts[i] = Quote(part.Name) + ":" + parts[i]
		}
	}
	return t.Kind.String() + "<" + strings.Join(parts, ",") + ">"
}

// Quote puts a name in backquotes, so that it may be any word.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Fields returns a struct's fields, or those of the struct that stands for a
// union: tag, then field0, field1 and so on, of which only the tag's may be set.
func (t *Type) Fields() []Column {
	if t.Kind != Union {
		return t.Parts
	}
	fields := []Column{{"tag", &Type{Kind: TinyInt}}}
	for i, part := range t.Parts {
		fields = append(fields, Column{"field" + strconv.Itoa(i), part.Type})
	}
	return fields
}

var shapeKinds = [...]shape.Kind{Void: shape.Text, Boolean: shape.Bool, TinyInt: shape.I8, SmallInt: shape.I16, Int: shape.I32,
	BigInt: shape.I64, Float: shape.F32, Double: shape.F64, Decimal: shape.Decimal, String: shape.Text, Varchar: shape.Text,
	Char: shape.Text, Binary: shape.Bytes, Date: shape.Date, Timestamp: shape.Timestamp, Instant: shape.Timestamp,
	Array: shape.List, Map: shape.Map, Struct: shape.Struct, Union: shape.Struct}

// Shape returns the type of a column that holds t's values, with timestamps in a
// unit. Everything in it may be NULL, but for a map's keys.
func (t *Type) Shape(unit shape.Unit) *shape.Type {
	s := shape.Of(shapeKinds[t.Kind])
	switch t.Kind {
	case Decimal:
		s.Precision, s.Scale = t.Size, t.Scale
	case Date:
		s.Unit = shape.Days
	case Timestamp, Instant:
		s.Unit, s.Local = unit, t.Kind == Timestamp
	case Array:
		s.Elem = t.Parts[0].Type.Shape(unit)
	case Map:
		s.Key, s.Elem = t.Parts[0].Type.Shape(unit).Elem, t.Parts[1].Type.Shape(unit)
	case Struct, Union:
		s.Fields = Shapes(t.Fields(), unit)
	}
	return &shape.Type{Kind: shape.Optional, Elem: s}
}

// Shapes is Shape for some columns.
func Shapes(columns []Column, unit shape.Unit) []shape.Field {
	fields := make([]shape.Field, len(columns))
	for i, c := range columns {
		fields[i] = shape.Field{Name: c.Name, Type: c.Type.Shape(unit)}
	}
	return fields
}

// Has reports whether t, or a type inside it, is of a kind.
func (t *Type) Has(kind Kind) bool { return t.Kind == kind || Has(t.Parts, kind) }

// Has is Type.Has for some columns.
func Has(columns []Column, kind Kind) bool {
	for _, c := range columns {
		if c.Type.Has(kind) {
			return true
		}
	}
	return false
}

// Check refuses a type that Hive would refuse, without looking inside its parts.
func (t *Type) Check() error {
	wantedParts := map[Kind]int{Array: 1, Map: 2}[t.Kind]
	switch {
	case t.Kind == Decimal && (t.Size < 1 || t.Size > 38 || t.Scale < 0 || t.Scale > t.Size),
		(t.Kind == Char || t.Kind == Varchar) && t.Size < 1:
		return fmt.Errorf("%v is out of Hive's range", t)
	case t.Kind.IsNested() && len(t.Parts) == 0, wantedParts > 0 && len(t.Parts) != wantedParts, t.Kind == Union && len(t.Parts) > 127:
		return fmt.Errorf("%v cannot have %d parts", t.Kind, len(t.Parts))
	case t.Kind == Struct:
		seen := map[string]bool{}
		for _, field := range t.Parts {
			if seen[field.Name] || field.Name == "" {
				return fmt.Errorf("the name %q is empty or repeated", field.Name)
			}
			seen[field.Name] = true
		}
	}
	return nil
}
