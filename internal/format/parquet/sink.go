package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// sink is the layout of the files of one schema.
type sink struct {
	env     *task.Env
	codec   spec.CompressionCodec
	counter scaled.Counter
	columns []format.Column
	fields  []*field
	leaves  []*field
	// footer lacks only the row groups.
	footer footer
}

// field spreads the vectors of one type over its leaves.
type field struct {
	t *shape.Type
	// name is for messages, and path for the footer.
	name     string
	path     []string
	optional bool
	// levels holds for a value that is present.
	levels levels
	// children is nil for a leaf, which has the rest.
	children []*field
	leaf
	width int
}

func newSink(_ context.Context, env *task.Env, schema *format.Schema) (format.Sink, error) {
	codec, codecErr := chooseCodec(env.Conf)
	counter, counterErr := scaled.NewCounter(env)
	metadata, metadataErr := schema.TableMetadata(env.Conf)
	if err := errors.Join(codecErr, counterErr, metadataErr); err != nil {
		return nil, err
	}
	s := &sink{env: env, codec: codec, counter: counter, columns: schema.Nested()}
	// The Java library before 1.10 misreads our strings' statistics, unless it finds no version here.
	s.footer = footer{Version: 1, CreatedBy: "marfil", Schema: []spec.SchemaElement{{Name: "record", NumChildren: some(int32(len(s.columns)))}}}
	for _, c := range s.columns {
		s.fields = append(s.fields, s.addField(field{t: c.Type, name: c.Name}, c.Name))
	}
	if len(s.leaves) > maxColumns {
		return nil, fmt.Errorf("the schema makes more than %d Parquet columns", maxColumns)
	}
	if slices.ContainsFunc(s.leaves, func(f *field) bool { return f.t.Logical().Kind == shape.Date }) {
		// Without it, Hive 4 takes early dates for Julian ones.
		metadata["writer.date.proleptic"] = "true"
	}
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		s.footer.Metadata = append(s.footer.Metadata, keyValue{key, some(metadata[key])})
	}
	return s, nil
}

// addField completes a field that has its type and name and its parent's path and
// levels, and adds its elements to the schema.
func (s *sink) addField(f field, name string) *field {
	e := spec.SchemaElement{Name: name, RepetitionType: some(spec.Required)}
	if f.path, f.optional = append(slices.Clip(f.path), name), column.Nullable(f.t); f.optional {
		f.levels.definition++
		e.RepetitionType.V = spec.Optional
	}
	view, storage := f.t.Logical(), column.StorageOf(f.t)
	switch {
	case len(s.leaves) > maxColumns:
	case storage < column.Struct || f.levels.definition >= maxLevel/2-1:
		f.leaf = s.leafFor(view, storage)
		f.element.Name, f.element.RepetitionType = name, e.RepetitionType
		f.width = plainWidth(&f.element)
		s.leaves, s.footer.Schema = append(s.leaves, &f), append(s.footer.Schema, f.element)
		s.footer.Orders = append(s.footer.Orders, spec.ColumnOrder{Value: new(spec.TypeDefinedOrder)})
	case storage == column.Struct:
		e.NumChildren = some(int32(len(view.Fields)))
		s.footer.Schema = append(s.footer.Schema, e)
		for _, child := range view.Fields {
			f.children = append(f.children, s.addField(field{t: child.Type, name: f.name + "." + child.Name, path: f.path, levels: f.levels}, child.Name))
		}
	case storage == column.List:
		e.LogicalType.Value, e.ConvertedType = new(spec.ListType), some(deprecated.List)
		s.addCollection(&f, e, "list", shape.Field{Name: "element", Type: view.Elem})
	default:
		e.LogicalType.Value, e.ConvertedType = new(spec.MapType), some(deprecated.Map)
		s.addCollection(&f, e, "key_value", shape.Field{Name: "key", Type: view.Key}, shape.Field{Name: "value", Type: view.Elem})
	}
	return &f
}

func (s *sink) addCollection(f *field, e spec.SchemaElement, entry string, parts ...shape.Field) {
	e.NumChildren = some(int32(1))
	s.footer.Schema = append(s.footer.Schema, e,
		spec.SchemaElement{Name: entry, RepetitionType: some(spec.Repeated), NumChildren: some(int32(len(parts)))})
	path := append(slices.Clip(f.path), entry)
	for _, part := range parts {
		f.children = append(f.children, s.addField(field{t: part.Type, name: f.name, path: path, levels: f.levels.inner()}, part.Name))
	}
}

func (s *sink) Columns() []format.Column { return s.columns }

func (s *sink) NewEncoder() format.Encoder {
	return (&shredder{fields: s.fields, counter: s.counter}).encode
}

func (s *sink) Begin(dst io.Writer) (io.WriteCloser, error) {
	w := newWriter(s, dst)
	w.put([]byte(magic))
	return w, nil
}
