package arrow

import (
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// sink is the layout of the files or streams of one schema.
type sink struct {
	env     *task.Env
	isFile  bool
	counter scaled.Counter
	columns []format.Column
	fields  []*field
	// count is the number of fields at all levels.
	count   int
	schema  *arrow.Schema
	options []ipc.Option
}

// field is a type as it is stored in an array.
type field struct {
	arrow.Field
	// path is for messages, and index is its place among all fields.
	path  string
	index int
	// width is the size of a value in a block, and cut says that it has offsets instead.
	width int
	cut   bool
	// spelled marks a type that is stored as the text of its cells.
	spelled  bool
	children []*field
}

func newSink(env *task.Env, schema *format.Schema, isFile bool) (format.Sink, error) {
	codec, codecErr := format.ReadCodecName(env.Conf, "none")
	counter, counterErr := scaled.NewCounter(env)
	metadata, metadataErr := schema.TableMetadata(env.Conf)
	if err := errors.Join(codecErr, counterErr, metadataErr); err != nil {
		return nil, err
	}
	s := &sink{env: env, isFile: isFile, counter: counter, columns: schema.Nested()}
	var fields []arrow.Field
	for i, c := range s.columns {
		s.fields = append(s.fields, s.newField(c.Name, c.Name, c.Type, 0))
		fields = append(fields, s.fields[i].Field)
	}
	if s.count > maxFields/2 {
		return nil, fmt.Errorf("the schema makes more than %d Arrow fields", maxFields/2)
	}
	s.schema = arrow.NewSchema(fields, new(arrow.MetadataFrom(metadata)))
	s.options = []ipc.Option{ipc.WithSchema(s.schema), ipc.WithCompressConcurrency(max(env.Workers, 1))}
	switch codec {
	case "none":
	case "lz4":
		s.options = append(s.options, ipc.WithLZ4())
	case "zstd":
		s.options = append(s.options, ipc.WithZstd())
	default:
		return nil, exit.Usagef("the codecs of Arrow are lz4 and zstd, not %s", codec)
	}
	return s, nil
}

func (s *sink) newField(name, path string, t *shape.Type, depth int) *field {
	f := &field{Field: arrow.Field{Name: name, Nullable: column.Nullable(t)}, path: path, index: s.count}
	add := func(name, path string, t *shape.Type, levels int) arrow.Field {
		f.children = append(f.children, s.newField(name, path, t, depth+levels))
		return f.children[len(f.children)-1].Field
	}
	s.count++
	switch view, storage := t.Logical(), column.StorageOf(t); {
	case storage < column.Struct || depth+2 > maxDepth || s.count > maxFields:
		f.Type = s.leafType(view, storage)
		f.spelled = f.Type == arrow.BinaryTypes.String && storage != column.Bytes && storage != column.JSON
		if fixed, ok := f.Type.(arrow.FixedWidthDataType); ok {
			f.width = max(fixed.BitWidth()/8, 1)
		}
		f.cut = arrow.IsBinaryLike(f.Type.ID())
	case storage == column.Struct:
		var fields []arrow.Field
		for _, child := range view.Fields {
			fields = append(fields, add(child.Name, path+"."+child.Name, child.Type, 1))
		}
		f.Type = arrow.StructOf(fields...)
	case storage == column.List:
		f.Type, f.cut = arrow.ListOfField(add("item", path, view.Elem, 1)), true
	default:
		f.Type, f.cut = arrow.MapOfFields(add("key", path, view.Key, 2), add("value", path, view.Elem, 2)), true
	}
	return f
}

var plainTypes = map[shape.Kind]arrow.DataType{
	shape.Null: arrow.Null, shape.Bool: arrow.FixedWidthTypes.Boolean, shape.Bytes: arrow.BinaryTypes.Binary,
	shape.I8: arrow.PrimitiveTypes.Int8, shape.I16: arrow.PrimitiveTypes.Int16, shape.I32: arrow.PrimitiveTypes.Int32, shape.I64: arrow.PrimitiveTypes.Int64,
	shape.U8: arrow.PrimitiveTypes.Uint8, shape.U16: arrow.PrimitiveTypes.Uint16, shape.U32: arrow.PrimitiveTypes.Uint32, shape.U64: arrow.PrimitiveTypes.Uint64,
	shape.VInt: arrow.PrimitiveTypes.Int32, shape.VLong: arrow.PrimitiveTypes.Int64, shape.ULEB: arrow.PrimitiveTypes.Uint64,
	shape.F32: arrow.PrimitiveTypes.Float32, shape.F64: arrow.PrimitiveTypes.Float64, shape.Date: arrow.FixedWidthTypes.Date32,
}

var arrowUnits = map[shape.Unit]arrow.TimeUnit{shape.Millis: arrow.Millisecond, shape.Micros: arrow.Microsecond, shape.Nanos: arrow.Nanosecond}

func (s *sink) leafType(t *shape.Type, storage column.Storage) arrow.DataType {
	const digitsOf128, digitsOf256 = 38, 76
	switch unit := arrowUnits[s.counter.Unit(t)]; {
	case plainTypes[t.Kind] != nil:
		return plainTypes[t.Kind]
	case t.Kind == shape.Timestamp && t.Local:
		return &arrow.TimestampType{Unit: unit}
	case t.Kind == shape.Timestamp:
		return &arrow.TimestampType{Unit: unit, TimeZone: "UTC"}
	case storage == column.Times && unit == arrow.Millisecond:
		return &arrow.Time32Type{Unit: unit}
	case storage == column.Times:
		return &arrow.Time64Type{Unit: unit}
	case t.Kind != shape.Decimal || t.Precision == 0 || t.Precision > digitsOf256:
		return arrow.BinaryTypes.String
	case t.Precision > digitsOf128:
		return &arrow.Decimal256Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	}
	return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
}

func (s *sink) Columns() []format.Column { return s.columns }

func (s *sink) NewEncoder() format.Encoder {
	return (&encoder{fields: s.fields, counter: s.counter, printers: map[*field]column.Printer{}}).encode
}

func (s *sink) Begin(dst io.Writer) (io.WriteCloser, error) { return newWriter(s, dst) }
