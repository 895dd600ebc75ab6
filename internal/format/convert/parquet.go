package convert

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/format/parquetfile"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// A Parquet file that we write names its classes, and their schemas as a
// SequenceFile does, so that it converts back without flags. One without a key
// class holds the value's fields.
var classMetadata = [2]string{"marfil.key.class", "marfil.value.class"}

type parquetSink struct {
	settings *Settings
	writer   *parquetfile.Writer
	held     contents
	columns  [2][]datum.Column
	// asJSON marks a class that Parquet has no type for.
	asJSON [2]bool
}

func (s *Settings) newParquetSink(dst io.Writer, c contents) (_ sink, err error) {
	p := &parquetSink{settings: s, held: c, columns: flatColumns(c)}
	options := parquetfile.WriterOptions{Codec: s.Codec, Nanoseconds: s.Nanoseconds, Metadata: map[string]string{}}
	if s.Compression == "none" {
		options.Codec = "none"
	}
	var fields []shape.Field
	for side, class := range c.classes {
		if !c.valuesOnly && p.columns[side] != nil {
			p.columns[side] = []datum.Column{{Name: sideNames[side], Type: class.Type, Field: -1}}
		}
		p.asJSON[side] = parquetfile.IsJSON(class.Type.Logical())
		for _, column := range p.columns[side] {
			fields = append(fields, shape.Field{Name: column.Name, Type: column.Type})
		}
		if s.NoSchema || side == 0 && c.valuesOnly {
			continue
		}
		if options.Metadata[classMetadata[side]] = class.Name; class.Stored() != "" {
			options.Metadata[schemaMetadata[side]] = class.Stored()
		}
	}
	for name, value := range s.Metadata {
		options.Metadata[name] = value
	}
	p.writer, err = parquetfile.NewWriter(dst, fields, options)
	return p, err
}

func (p *parquetSink) newEncoder() encoder {
	return &parquetEncoder{p, p.writer.NewBatch(), [2]*datum.Coder{p.held.classes[0].NewCoder(), p.held.classes[1].NewCoder()}}
}

func (p *parquetSink) finish() error {
	if n := p.writer.Rounded; n > 0 {
		p.settings.warnf("%s: %d timestamps are cut to microseconds; --nanoseconds keeps them whole", p.held.name, n)
	}
	return p.writer.Close()
}

type parquetEncoder struct {
	*parquetSink
	batch  *parquetfile.Batch
	coders [2]*datum.Coder
}

func (e *parquetEncoder) add(key, value []byte) error {
	index := 0
	for side, data := range [2][]byte{key, value} {
		if e.columns[side] == nil {
			continue
		}
		if column := e.columns[side][0]; column.Field < 0 && e.asJSON[side] {
			if err := e.batch.AddJSON(index, e.coders[side], data); err != nil {
				return sideError(side, err)
			}
			index++
			continue
		}
		whole, err := e.coders[side].Decode(data)
		if err != nil {
			return sideError(side, err)
		}
		for _, column := range e.columns[side] {
			if err := e.batch.Add(index, e.coders[side], column.Of(whole)); err != nil {
				return err
			}
			index++
		}
	}
	return nil
}

func (e *parquetEncoder) flush() error { return e.writer.Write(e.batch) }

type parquetRows struct {
	name   string
	file   io.Closer
	reader *parquetfile.Reader
	row    *datum.Value
}

func (s *Settings) openParquet(ctx context.Context, in Input) (source, error) {
	if in.Path == Stream {
		return nil, exit.Usagef("Parquet is read from its end, so it cannot come from standard input")
	}
	file, err := s.FS.Open(ctx, in.Path)
	if err != nil {
		return nil, err
	}
	r := &parquetRows{name: in.Path, file: file}
	t := &table{name: in.Path}
	limits := parquetfile.Limits{Page: s.Reading.MaxDecompressedSize, Row: s.Reading.MaxRecordSize, Depth: s.Limits.Depth}
	if r.reader, err = parquetfile.NewReader(file, in.Size, limits); err == nil {
		err = s.describeParquet(r.reader, t)
	}
	if err != nil {
		r.close()
		return nil, nameError(in.Path, err)
	}
	return s.newRowSource(r, t)
}

func (s *Settings) describeParquet(reader *parquetfile.Reader, t *table) error {
	metadata := reader.Metadata
	flat := metadata[classMetadata[0]] == "" && metadata[classMetadata[1]] != ""
	t.columns, t.neverNull, t.valuesOnly = reader.Type.Fields, reader.NeverNull, s.ValuesOnly || flat && s.Key.Name == "" && s.Key.Schema == nil
	// Flags that cut the columns another way leave the file's classes behind.
	if t.valuesOnly != flat {
		metadata = nil
	}
	var errs [2]error
	for side := range t.classes {
		t.classes[side], errs[side] = s.given(side, metadata[classMetadata[side]], metadata[schemaMetadata[side]])
	}
	return errors.Join(errs[:]...)
}

func (r *parquetRows) next() (_ int64, err error) {
	if r.row, err = r.reader.Next(); r.row == nil && err == nil {
		return 0, io.EOF
	}
	return 0, nameError(r.name, err)
}

func (r *parquetRows) getter(column int, t *shape.Type) getter {
	from := r.reader.Type.Fields[column].Type
	return func(coder *datum.Coder, v *datum.Value) error {
		if from == t {
			*v = r.row.Items[column]
			return nil
		}
		return coerce(coder, from, t, &r.row.Items[column], v)
	}
}

func (r *parquetRows) place(number, _ int64) string { return fmt.Sprintf("%s: row %d", r.name, number) }

func (r *parquetRows) close() { _ = r.file.Close() }
