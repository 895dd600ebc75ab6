package format

import (
	"slices"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// The sides of a record, as indexes.
const (
	Key = iota
	Value
)

// SideNames are what messages and columns call the sides.
var SideNames = [2]string{"key", "value"}

// A table that we write names its classes, and their schemas as a SequenceFile
// does, so that it converts back without flags. One without a key class holds
// the value's fields.
var (
	ClassMetadata  = [2]string{"marfil.key.class", "marfil.value.class"}
	SchemaMetadata = [2]string{datum.KeyMetadata, datum.ValueMetadata}
)

// Schema describes the records that a client reads or writes.
type Schema struct {
	// Classes are the key's and the value's.
	Classes [2]*datum.Class
	// Keyless leaves the keys out of a table, and makes the value's fields its columns.
	Keyless bool
	// Metadata, Compression and Codec are those of the inputs, if they have the
	// output's format.
	Metadata           map[string]string
	Compression, Codec string
}

// Column is a key, a value, or a field of one, as a column of a table.
type Column struct {
	datum.Column
	Side int
}

// HasKeys reports whether a table of the records gets key columns.
func (s *Schema) HasKeys() bool { return !s.Keyless && s.Classes[Key].Type.Kind != shape.Null }

func (s *Schema) side(side int, prefix string) (columns []Column) {
	for _, c := range datum.Columns(prefix, s.Classes[side].Type) {
		if c.Field < 0 {
			c.Name = SideNames[side]
		}
		columns = append(columns, Column{c, side})
	}
	return columns
}

// Flat gives each field of a struct a column of its name. NullWritable has none,
// unless nothing else has one.
func (s *Schema) Flat() (columns []Column) {
	if s.HasKeys() {
		columns = s.side(Key, "")
	}
	if !s.HasKeys() || s.Classes[Value].Type.Kind != shape.Null {
		columns = append(columns, s.side(Value, "")...)
	}
	return columns
}

// Dotted is Flat for records without keys. Others have columns such as key and value.name.
func (s *Schema) Dotted() []Column {
	if s.Keyless {
		return s.Flat()
	}
	return slices.Concat(s.side(Key, SideNames[Key]), s.side(Value, SideNames[Value]))
}

// Nested is Flat for records without keys. Others have the columns key and value.
func (s *Schema) Nested() (columns []Column) {
	if s.Keyless {
		return s.Flat()
	}
	for _, c := range s.Flat() {
		if len(columns) == 0 || columns[len(columns)-1].Side != c.Side {
			columns = append(columns, Column{datum.Column{Name: SideNames[c.Side], Type: s.Classes[c.Side].Type, Field: -1}, c.Side})
		}
	}
	return columns
}

// Stamp returns the metadata that names the classes in a table of Nested columns.
func (s *Schema) Stamp() map[string]string {
	metadata := map[string]string{}
	for side, class := range s.Classes {
		if side == Key && s.Keyless {
			continue
		}
		if metadata[ClassMetadata[side]] = class.Name; class.Stored() != "" {
			metadata[SchemaMetadata[side]] = class.Stored()
		}
	}
	return metadata
}
