// Package classes gives Java classes to records whose files do not name any, from
// what the flags say or from a layout.
package classes

import (
	"cmp"
	"context"
	"fmt"

	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/schemaflags"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// Options name the key's class and the value's.
var Options = []*option.Option{
	option.Declare(option.Option{Flag: "key-class", Property: "marfil.key.class", Help: "Java `class` of the keys, such as Text or com.example.Id"}),
	option.Declare(option.Option{Flag: "value-class", Property: "marfil.value.class", Help: "Java `class` of the values"}),
}

var (
	// ownNames name the layouts that Hadoop has no class for.
	ownNames = [2]string{"marfil.Key", "marfil.Record"}
	// hadoopNames are tried for a layout that was given no class.
	hadoopNames = []string{
		"NullWritable", "BooleanWritable", "ByteWritable", "ShortWritable", "IntWritable", "LongWritable",
		"VIntWritable", "VLongWritable", "FloatWritable", "DoubleWritable", "Text", "BytesWritable",
	}
)

// Flags is what the user has said of the keys and the values.
type Flags struct {
	// Names are the full names of the classes, or empty.
	Names [2]string
	seqclass.Given
}

// Read reads the flags from the properties.
func Read(ctx context.Context, env *task.Env) (f Flags, err error) {
	for side, o := range Options {
		f.Names[side] = fullName(env.Conf.String(o.Property, ""))
	}
	f.Given, err = schemaflags.Given(ctx, env)
	return f, err
}

// fullName lets Text stand for org.apache.hadoop.io.Text.
func fullName(class string) string {
	if _, known := shape.Builtin(class); !known {
		if _, known = shape.Builtin(shape.IO + class); known {
			return shape.IO + class
		}
	}
	return class
}

func defaultName(side int, t *shape.Type) string {
	if t.Codec == shape.CodecHive {
		return shape.IO + "Text"
	}
	for _, name := range hadoopNames {
		if builtin, _ := shape.Builtin(shape.IO + name); builtin.Kind == t.Kind && builtin.Len == t.Len {
			return builtin.Class
		}
	}
	return cmp.Or(t.Class, ownNames[side])
}

// Side joins a class's name and stored schema to what the flags say of one side.
func (f Flags) Side(side int, name, stored string) seqclass.Side {
	key, value := f.Sides(name, name, map[string]string{format.SchemaMetadata[side]: stored})
	return [2]seqclass.Side{key, value}[side]
}

// Describes reports whether a flag names or lays out one side.
func (f Flags) Describes(side int) bool {
	return f.Names[side] != "" || f.Side(side, "", "").Override != nil
}

// Class returns the class that the flags describe, or nil if they say nothing. A
// file may suggest a name and a stored schema, for where they do not.
func (f Flags) Class(side int, name, stored string) (*datum.Class, error) {
	if f.Names[side] != "" && f.Names[side] != name {
		name, stored = f.Names[side], ""
	}
	if given := f.Side(side, "", "").Override; given != nil && given.Root() != nil && f.Names[side] == "" && stored == "" {
		name = defaultName(side, given.Root())
	}
	if name == "" {
		return nil, nil
	}
	return f.Resolve(side, name, stored)
}

// Resolve finds the layout of a class, which keeps its name even if that is an alias.
func (f Flags) Resolve(side int, name, stored string) (*datum.Class, error) {
	s := f.Side(side, name, stored)
	s.Class = name
	return s.Resolve()
}

// ForType returns the class of a layout that a source has worked out. The name may be empty.
func (f Flags) ForType(side int, name string, t *shape.Type) (*datum.Class, error) {
	name = cmp.Or(name, defaultName(side, t))
	if builtin, ok := shape.Builtin(name); ok {
		t = builtin
	}
	class := datum.ForType(name, t)
	class.Limits = datum.Limits{Depth: f.MaxDepth, Size: f.MaxDecompressedSize}
	if stored := class.Stored(); len(stored) > shape.MaxText {
		return nil, fmt.Errorf("the %d columns make a schema of %d bytes, over the limit of %d", len(t.Fields), len(stored), shape.MaxText)
	} else if _, err := datum.Resolve(name, stored, nil); err != nil {
		return nil, fmt.Errorf("the columns do not make a schema: %w", err)
	}
	return class, nil
}

// Null returns the class NullWritable.
func Null() *datum.Class {
	t, _ := shape.Builtin(shape.IO + "NullWritable")
	return datum.ForType(t.Class, t)
}
