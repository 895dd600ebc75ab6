package convert

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

var (
	schemaMetadata = [2]string{datum.KeyMetadata, datum.ValueMetadata}
	// ownClasses name the layouts that Hadoop has no class for.
	ownClasses = [2]string{"marfil.Key", "marfil.Record"}
	// hadoopClasses are tried for a layout that was given no class.
	hadoopClasses = []string{
		"NullWritable", "BooleanWritable", "ByteWritable", "ShortWritable", "IntWritable", "LongWritable",
		"VIntWritable", "VLongWritable", "FloatWritable", "DoubleWritable", "Text", "BytesWritable",
	}
)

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
	for _, name := range hadoopClasses {
		if builtin, _ := shape.Builtin(shape.IO + name); builtin.Kind == t.Kind && builtin.Len == t.Len {
			return builtin.Class
		}
	}
	return cmp.Or(t.Class, ownClasses[side])
}

// given returns the class that the flags describe, or nil if they say nothing. A
// file may suggest a name and a stored schema, for where they do not.
func (s *Settings) given(side int, name, stored string) (*datum.Class, error) {
	flags := [2]Class{s.Key, s.Value}[side]
	if flags.Name != "" && fullName(flags.Name) != name {
		name, stored = fullName(flags.Name), ""
	}
	if flags.Schema != nil && flags.Schema.Root() != nil && flags.Name == "" && stored == "" {
		name = defaultName(side, flags.Schema.Root())
	}
	if name == "" {
		return nil, nil
	}
	class, err := datum.Resolve(name, stored, flags.Schema)
	if err == nil {
		class.Limits = s.Limits
	}
	return class, err
}

// classFor returns the class of a layout that a source has worked out.
func (s *Settings) classFor(side int, name string, t *shape.Type) (*datum.Class, error) {
	name = cmp.Or(name, defaultName(side, t))
	if builtin, ok := shape.Builtin(name); ok {
		t = builtin
	}
	class := datum.ForType(name, t)
	class.Limits = s.Limits
	if _, err := datum.Resolve(name, class.Stored(), nil); err != nil {
		return nil, fmt.Errorf("the columns do not make a schema: %w", err)
	}
	return class, nil
}

// refuseMismatch keeps a schema from writing bytes that Hadoop's own class cannot read.
func refuseMismatch(side int, class *datum.Class) step {
	native, ok := writable.ForClass(class.Name)
	if !ok || class.Stored() == "" {
		return nil
	}
	return func(_ int64, key, value []byte) ([]byte, []byte, error) {
		if err := native.Check([2][]byte{key, value}[side]); err != nil {
			return nil, nil, exit.Usagef("--%s-schema does not make a value of %s: %w", sideNames[side], class.Name, err)
		}
		return key, value, nil
	}
}

// chain runs steps in turn. Any may be nil.
func chain(steps ...step) step {
	return func(number int64, key, value []byte) (_, _ []byte, err error) {
		for _, change := range steps {
			if change != nil && err == nil {
				key, value, err = change(number, key, value)
			}
		}
		return key, value, err
	}
}

// converter returns what makes one class's values another's, or nil if they are the same bytes.
func converter(side int, from, to contents) (datum.Converter, error) {
	a, b, what := from.classes[side], to.classes[side], sideNames[side]
	_, builtin := shape.Builtin(a.Name)
	switch {
	case !seqclass.Same(a.Name, b.Name):
		return nil, fmt.Errorf("cannot merge: the %s class is %s in %s, but %s in %s", what, b.Name, to.name, a.Name, from.name)
	case a.Known() != b.Known() && !builtin:
		if !a.Known() {
			from, to = to, from
		}
		return nil, fmt.Errorf("cannot merge: %s has a schema for %s, but %s has none to compare it with; "+
			"stamp one in first, with marfil convert --%s-schema", from.name, a.Name, to.name, what)
	}
	convert, err := datum.Merge(a, b)
	if err != nil {
		return nil, fmt.Errorf("cannot merge the %ss of %s with those of %s: %w", what, from.name, to.name, err)
	}
	return convert, nil
}

func convertersFor(from, to contents) (converters [2]datum.Converter, err error) {
	for side := range converters {
		if converters[side], err = converter(side, from, to); err != nil {
			break
		}
	}
	return converters, err
}

func convertStep(converters [2]datum.Converter) step {
	if converters[0] == nil && converters[1] == nil {
		return nil
	}
	var buffers [2][]byte
	return func(_ int64, key, value []byte) (_, _ []byte, err error) {
		sides := [2][]byte{key, value}
		for side, convert := range converters {
			if convert == nil {
				continue
			}
			if buffers[side], err = convert(buffers[side][:0], sides[side]); err != nil {
				return nil, nil, sideError(side, err)
			}
			sides[side] = buffers[side]
		}
		return sides[0], sides[1], nil
	}
}

func sideError(side int, err error) error { return nameError(sideNames[side], err) }

// unite returns contents that can hold the records of both.
func (s *Settings) unite(all, next contents) (contents, error) {
	for side := range all.classes {
		_, err := converter(side, next, all)
		if err == nil {
			continue
		}
		if _, backwards := converter(side, all, next); backwards != nil {
			return all, err
		}
		all.classes[side], all.name = next.classes[side], next.name
	}
	all.valuesOnly = all.valuesOnly && next.valuesOnly
	metadata := maps.Clone(next.header.Metadata)
	for name, kept := range all.header.Metadata {
		_, set := s.Metadata[name]
		if other, ok := metadata[name]; ok && other != kept && !set && !strings.HasPrefix(name, "marfil.") {
			s.warnf("the inputs disagree on the metadata %q; keeping the first, %.60q", name, kept)
		}
		if metadata == nil {
			metadata = map[string]string{}
		}
		metadata[name] = kept
	}
	all.header.Metadata = metadata
	return all, nil
}

func (s *Settings) newCoders(c contents) [2]*datum.Coder {
	coders := [2]*datum.Coder{c.classes[0].NewCoder(), c.classes[1].NewCoder()}
	coders[0].BytesAsText, coders[1].BytesAsText = s.BytesAsText, s.BytesAsText
	return coders
}

// hasKeys reports whether a table of the records gets key columns.
func (c contents) hasKeys() bool { return !c.valuesOnly && c.classes[0].Type.Kind != shape.Null }

// flatColumns gives each field of a struct a column. NullWritable has none,
// unless nothing else has one.
func flatColumns(c contents) (columns [2][]datum.Column) {
	if c.hasKeys() {
		if columns[0] = datum.Columns("", c.classes[0].Type); columns[0][0].Field < 0 {
			columns[0][0].Name = "key"
		}
	}
	if !c.hasKeys() || c.classes[1].Type.Kind != shape.Null {
		columns[1] = datum.Columns("", c.classes[1].Type)
	}
	return columns
}
