// Package parquetfile reads and writes Parquet files as rows of package datum.
package parquetfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

const (
	// rowGroupBytes bounds a row group before compression, and so the writer's memory.
	rowGroupBytes = 64 << 20
	// maxColumns bounds what a schema's named types may expand to.
	maxColumns = 10_000
)

// WriterOptions are a Writer's settings.
type WriterOptions struct {
	// Codec is none, snappy, gzip, zstd or lz4. The default is snappy.
	Codec string
	// Nanoseconds stores timestamps that may have them in nanoseconds, which
	// fewer programs read, rather than in microseconds.
	Nanoseconds bool
	Metadata    map[string]string
}

// Writer writes a file, a Batch at a time.
type Writer struct {
	// Rounded counts the timestamps that lost their nanoseconds.
	Rounded int64

	file    *parquet.Writer //nolint:staticcheck // The columns are known only at run time.
	options WriterOptions
	fields  []*shredder
	columns int
	// unflushed is the size of the open row group.
	unflushed int
}

var writingCodecs = map[string]compress.Codec{
	"none": &parquet.Uncompressed, "snappy": &parquet.Snappy, "gzip": &parquet.Gzip, "zstd": &parquet.Zstd, "lz4": &parquet.Lz4Raw,
}

// CheckCodec refuses a name that WriterOptions.Codec does not take.
func CheckCodec(name string) error {
	if writingCodecs[cmp.Or(name, "snappy")] == nil {
		return fmt.Errorf("the codecs of Parquet are snappy, gzip, zstd and lz4, not %s", name)
	}
	return nil
}

// NewWriter starts a file with the given columns.
func NewWriter(dst io.Writer, columns []shape.Field, options WriterOptions) (*Writer, error) {
	if err := CheckCodec(options.Codec); err != nil {
		return nil, err
	}
	w := &Writer{options: options}
	root, fields := w.group(columns, levels{})
	if w.fields = fields; w.columns > maxColumns {
		return nil, fmt.Errorf("the schema makes more than %d Parquet columns", maxColumns)
	}
	// Version 1 pages of plain values are what every reader takes, old Hive and Impala too.
	settings := []parquet.WriterOption{
		parquet.NewSchema("record", root), parquet.Compression(writingCodecs[cmp.Or(options.Codec, "snappy")]),
		parquet.DataPageVersion(1), parquet.DefaultEncoding(&parquet.Plain), parquet.DataPageStatistics(false),
	}
	for name, value := range options.Metadata {
		settings = append(settings, parquet.KeyValueMetadata(name, value))
	}
	w.file = parquet.NewWriter(dst, settings...)
	return w, nil
}

// Write adds a batch's rows, and empties it.
func (w *Writer) Write(b *Batch) error {
	for i, column := range w.file.ColumnWriters() {
		if _, err := column.WriteRowValues(b.columns[i]); err != nil {
			return err
		}
		w.unflushed += 8 * len(b.columns[i])
		b.columns[i] = b.columns[i][:0]
	}
	w.Rounded += b.rounded
	w.unflushed += len(b.bytes)
	b.bytes, b.rounded = b.bytes[:0], 0
	if w.unflushed < rowGroupBytes {
		return nil
	}
	w.unflushed = 0
	return w.file.Flush()
}

// Close writes the footer. It does not close the destination.
func (w *Writer) Close() error { return w.file.Close() }

// levels are Parquet's count of the optional and repeated fields on a path.
type levels struct{ definition, repetition int }

// shredder spreads the values of one type over its leaf columns.
type shredder struct {
	name     string
	t        *shape.Type
	optional bool
	// levels holds for a value that is present, and for the elements of a collection.
	levels, inner levels
	// first and end span its columns.
	first, end int
	children   []*shredder
	leaf       leafWriter
}

func (w *Writer) group(fields []shape.Field, at levels) (orderedGroup, []*shredder) {
	group := orderedGroup{Group: parquet.Group{}}
	var children []*shredder
	for _, f := range fields {
		node, child := w.node(f.Name, f.Type, at)
		group.Group[f.Name] = node
		group.fields = append(group.fields, parquet.Group{f.Name: node}.Fields()[0])
		children = append(children, child)
	}
	return group, children
}

func (w *Writer) node(name string, t *shape.Type, at levels) (node parquet.Node, s *shredder) {
	s = &shredder{name: name, t: t, optional: t.Nullable() || t.Logical().Kind == shape.Any, first: w.columns}
	if s.optional {
		at.definition++
	}
	s.levels, s.inner = at, levels{at.definition + 1, at.repetition + 1}
	switch view := t.Logical(); {
	case w.columns > maxColumns || IsJSON(view) || s.inner.definition >= parquet.MaxDefinitionLevel/2:
		node, s.leaf = parquet.JSON(), writeJSON
		w.columns++
	case view.Kind == shape.Struct:
		node, s.children = w.group(view.Fields, at)
	case view.Kind == shape.List:
		element, child := w.node("", view.Elem, s.inner)
		node, s.children = parquet.List(element), []*shredder{child}
	case view.Kind == shape.Map:
		key, keys := w.node("", view.Key, s.inner)
		value, values := w.node("", view.Elem, s.inner)
		node, s.children = parquet.Map(key, value), []*shredder{keys, values}
	default:
		node, s.leaf = leafFor(view, w.options.Nanoseconds)
		w.columns++
	}
	if s.end = w.columns; s.optional {
		node = parquet.Optional(node)
	}
	return node, s
}

// IsJSON is true of the types that Parquet cannot state.
func IsJSON(t *shape.Type) bool {
	switch t.Kind {
	case shape.Struct:
		return len(t.Fields) == 0 || t.Recursive()
	case shape.List:
		return t.Recursive()
	case shape.Map:
		return t.Recursive() || t.Key.Nullable() || t.Key.Logical().Kind == shape.Any
	}
	return t.Kind == shape.Any
}

// orderedGroup keeps its fields in order, where parquet.Group sorts them.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// GoType is not used, since rows are written as column values.
func (g orderedGroup) GoType() reflect.Type { return reflect.TypeFor[map[string]any]() }

// Batch holds rows on their way to a Writer. Different batches may be filled concurrently.
type Batch struct {
	fields  []*shredder
	columns [][]parquet.Value
	// bytes backs the strings among the values.
	bytes   []byte
	rounded int64
	coder   *datum.Coder
}

// NewBatch returns an empty batch.
func (w *Writer) NewBatch() *Batch {
	return &Batch{fields: w.fields, columns: make([][]parquet.Value, w.columns)}
}

// Add appends the value that coder has just decoded to a column. A row is a
// value for each column.
func (b *Batch) Add(column int, coder *datum.Coder, v *datum.Value) error {
	b.coder = coder
	err := b.shred(b.fields[column], v, 0)
	if err == nil {
		return nil
	}
	var failed *fieldError
	if errors.As(err, &failed) {
		slices.Reverse(failed.path)
		return fmt.Errorf("column %s: %w", strings.Join(failed.path, "."), failed.error)
	}
	return err
}

// AddJSON is Add for the serialised value of a class whose type IsJSON. Where JSON
// has no form for the value, as for one that holds an unknown class, it is {"$hex": ...}.
func (b *Batch) AddJSON(column int, coder *datum.Coder, data []byte) error {
	s := b.fields[column]
	grown, err := coder.AppendJSON(b.bytes, data)
	if text := b.keep(grown); string(text) == "null" && s.optional {
		b.absent(s, 0, 0)
	} else {
		b.columns[s.first] = append(b.columns[s.first], parquet.ByteArrayValue(text).Level(0, s.levels.definition, s.first))
	}
	return err
}

// fieldError collects the path to a failed value, from the inside out.
type fieldError struct {
	error
	path []string
}

func (s *shredder) blame(err error) error {
	failed := &fieldError{error: err}
	if errors.As(err, &failed); s.name != "" {
		failed.path = append(failed.path, s.name)
	}
	return failed
}

func (b *Batch) shred(s *shredder, v *datum.Value, repetition int) error {
	switch {
	case v.Null && s.optional:
		b.absent(s, repetition, s.levels.definition-1)
	case s.leaf != nil:
		value, err := s.leaf(b, s.t, v)
		if err != nil {
			return s.blame(err)
		}
		b.columns[s.first] = append(b.columns[s.first], value.Level(repetition, s.levels.definition, s.first))
	case len(v.Items) == 0:
		b.absent(s, repetition, s.levels.definition)
	default:
		// A struct has an item for each child; a collection takes its children in turn.
		for i := range v.Items {
			if i == len(s.children) {
				repetition = s.inner.repetition
			}
			if err := b.shred(s.children[i%len(s.children)], &v.Items[i], repetition); err != nil {
				return s.blame(err)
			}
		}
	}
	return nil
}

func (b *Batch) absent(s *shredder, repetition, definition int) {
	for i := s.first; i < s.end; i++ {
		b.columns[i] = append(b.columns[i], parquet.NullValue().Level(repetition, definition, i))
	}
}

// keep takes over what was appended to b.bytes, and returns that part.
func (b *Batch) keep(grown []byte) []byte {
	start := len(b.bytes)
	b.bytes = grown
	return grown[start:]
}
