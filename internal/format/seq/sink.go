package seq

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
)

var (
	syncInterval = option.Declare(option.Option{
		Flag: "sync-interval", Property: property.SyncInterval, Parse: sizeOr("102400"),
		Help: "least `size` between the sync markers of a SequenceFile (default 100KiB)",
	})
	blockSize = option.Declare(option.Option{
		Flag: "block-size", Property: property.SeqBlockSize, Parse: sizeOr("1000000"),
		Help: "`size` of the records in a SequenceFile's compressed block (default 1000000)",
	})
	dropMetadata = option.Declare(option.Option{
		Flag: "drop-metadata", Property: "marfil.output.dropmetadata", Repeats: true,
		Help: "leave the inputs' entry `NAME` out of the header's metadata",
	})
)

// sizeOr parses a size, of which 0 stands for the default.
func sizeOr(fallback string) func(string) (string, error) {
	return func(text string) (size string, err error) {
		if size, err = option.Size(text); size == "0" {
			size = fallback
		}
		return size, err
	}
}

// WriterOptions reads the properties. Without compression it leaves the codec's
// unread, so that the job warns that they have no effect. Stamp says whether the
// schemas are to be stored.
func WriterOptions(conf *task.Conf) (options seqfile.WriterOptions, stamp bool, err error) {
	compressed, err := conf.Bool(property.Compress, false)
	if err != nil {
		return options, false, err
	}
	if layout := conf.All()[property.CompressType]; compressed || strings.EqualFold(layout, "none") {
		if options.Compression, err = seqfile.ParseCompression(conf.String(property.CompressType, "record")); err != nil {
			return options, false, fmt.Errorf("property %s: %w", property.CompressType, err)
		}
	}
	if options.Compression != seqfile.None {
		options.Codec = conf.String(property.CompressCodec, "")
	}
	if options.Compression == seqfile.Block {
		options.BlockSize, err = Positive(conf, property.SeqBlockSize)
	} else {
		options.SyncInterval, err = Positive(conf, property.SyncInterval)
	}
	options.Metadata = format.ReadMetadata(conf)
	stamp, stampErr := conf.Bool(property.StampSchema, true)
	return options, stamp, errors.Join(err, stampErr)
}

// Positive reads a property that must be positive, or gives 0 if it is not set.
func Positive(conf *task.Conf, name string) (int, error) {
	if _, ok := conf.Lookup(name); !ok {
		return 0, nil
	}
	n, err := conf.Int(name, 0)
	if err == nil && n <= 0 {
		err = fmt.Errorf("property %s: %d is not positive", name, n)
	}
	return int(n), err
}

// inherit adds to the properties the inputs' compression, where they leave that open.
func inherit(env *task.Env, schema *format.Schema) *task.Conf {
	layout, hasLayout := env.Conf.Lookup(property.CompressType)
	_, hasCodec := env.Conf.Lookup(property.CompressCodec)
	switch {
	case hasLayout:
	case schema.Compression != "" && schema.Compression != seqfile.None.String():
		layout = schema.Compression
	case hasCodec:
		layout = seqfile.Block.String()
	default:
		return env.Conf
	}
	compressed := !strings.EqualFold(layout, seqfile.None.String())
	defaults := map[string]string{property.CompressType: layout, property.Compress: fmt.Sprint(compressed)}
	if !hasCodec && compressed && schema.Codec != "" {
		if codec, err := compress.ByName(schema.Codec); err == nil && format.CheckWritable(codec) == nil {
			defaults[property.CompressCodec] = schema.Codec
		} else {
			env.Warnf("%s can only be read, so the output has the default codec; --codec chooses another", schema.Codec)
		}
	}
	return env.Conf.With(defaults)
}

type sink struct {
	schema  *format.Schema
	options seqfile.WriterOptions
	// model formats records, and writes nothing.
	model *seqfile.RawWriter
}

func newSink(_ context.Context, env *task.Env, schema *format.Schema) (format.Sink, error) {
	options, stamp, err := WriterOptions(inherit(env, schema))
	if err != nil {
		return nil, err
	}
	metadata := map[string]string{}
	maps.Copy(metadata, schema.Metadata)
	for side, name := range format.SchemaMetadata {
		if delete(metadata, name); stamp && schema.Classes[side].Stored() != "" {
			metadata[name] = schema.Classes[side].Stored()
		}
	}
	for _, name := range option.Values(env.Conf.String(dropMetadata.Property, "")) {
		delete(metadata, name)
	}
	maps.Copy(metadata, options.Metadata)
	options.Metadata, options.Workers = metadata, max(env.Workers, 1)
	s := &sink{schema: schema, options: options}
	s.model, err = s.newWriter(io.Discard)
	return s, err
}

func (s *sink) newWriter(dst io.Writer) (*seqfile.RawWriter, error) {
	return seqfile.NewRawWriter(dst, s.schema.Classes[format.Key].Name, s.schema.Classes[format.Value].Name, s.options)
}

func (*sink) Columns() []format.Column { return nil }

func (s *sink) NewEncoder() format.Encoder {
	return func(dst []byte, b *format.Batch) (_ []byte, err error) {
		for row := range b.Len() {
			key, value := b.Row(row)
			if dst, err = s.model.AppendRecord(dst, key, value); err != nil {
				return nil, &format.RowError{Row: row, Err: err}
			}
		}
		return dst, nil
	}
}

func (s *sink) Begin(dst io.Writer) (io.WriteCloser, error) {
	w, err := s.newWriter(dst)
	return batchWriter{w}, err
}

type batchWriter struct{ file *seqfile.RawWriter }

func (w batchWriter) Write(batch []byte) (int, error) { return len(batch), w.file.WriteBatch(batch) }
func (w batchWriter) Close() error                    { return w.file.Close() }
