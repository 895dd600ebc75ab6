package output

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"sync/atomic"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Compression sets the layout of [Seq] and [MapFile]. With [Codec] alone it is
// seqfile.Record, as in Hadoop.
func Compression(layout seqfile.Compression) Option {
	return Option{map[string]string{
		property.Compress: strconv.FormatBool(layout != seqfile.None), property.CompressType: layout.String(),
	}}
}

// SyncInterval sets the least number of bytes between a SequenceFile's sync entries.
func SyncInterval(size int) Option { return Property(property.SyncInterval, strconv.Itoa(size)) }

// BlockSize sets how many bytes of records a SequenceFile's compressed block takes.
func BlockSize(size int) Option { return Property(property.SeqBlockSize, strconv.Itoa(size)) }

// Metadata adds an entry to each SequenceFile's header.
func Metadata(name, value string) Option { return Property(property.MetadataPrefix+name, value) }

// NoSchema keeps the schemas of struct types out of each SequenceFile's header.
func NoSchema() Option { return Property(property.StampSchema, "false") }

// Seq writes SequenceFiles, as SequenceFileOutputFormat does: uncompressed, unless
// told otherwise. The schema of a struct type goes into the header's metadata,
// which Hadoop ignores.
func Seq(dir string) task.Output { return &seqOutput{dir: dir} }

type seqOutput struct {
	dir  string
	open atomic.Int64
}

func (o *seqOutput) Dir() string { return o.dir }

func (o *seqOutput) Check(_ context.Context, env *task.Env, key, value *writable.Descriptor) error {
	options, err := seqOptions(env.Conf, key, value)
	if err == nil {
		_, err = seqfile.NewRawWriter(io.Discard, key.Class, value.Class, options)
	}
	return err
}

func (o *seqOutput) NewWriter(_ context.Context, env *task.Env, part task.Part) (task.RecordWriter, error) {
	options, err := seqOptions(env.Conf, part.Key, part.Value)
	if err != nil {
		return nil, err
	}
	file, err := part.Create(part.Name)
	if err != nil {
		return nil, err
	}
	options.Workers = o.share(env)
	w, err := seqfile.NewRawWriter(file, part.Key.Class, part.Value.Class, options)
	if err != nil {
		return nil, o.finish(err, file)
	}
	return &seqWriter{w, func(err error) error { return o.finish(err, file) }}, nil
}

// share counts a part as open, and returns how many blocks it may compress at
// once. Giving every part all the cores would square the memory.
func (o *seqOutput) share(env *task.Env) int {
	open := int(o.open.Add(1))
	if env.Workers <= 1 {
		return 1
	}
	return max(2, env.Workers/open)
}

// finish closes a part's files, and returns the first failure.
func (o *seqOutput) finish(err error, files ...io.Closer) error {
	o.open.Add(-1)
	for _, file := range files {
		err = cmp.Or(err, file.Close())
	}
	return err
}

// seqWriter is a task.BatchWriter.
type seqWriter struct {
	*seqfile.RawWriter
	finish func(error) error
}

func (w *seqWriter) Close() error { return w.finish(w.RawWriter.Close()) }

func seqOptions(conf *task.Conf, key, value *writable.Descriptor) (seqfile.WriterOptions, error) {
	options, stamp, err := seq.WriterOptions(conf)
	if stamp {
		options.Metadata = seqclass.Stamp(options.Metadata, key, value)
	}
	return options, err
}
