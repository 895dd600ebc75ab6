package records

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Output returns a job's output in a format. Its columns are the key's fields and
// then the value's; if two would share a name, they are key.x and value.x. The
// parts of a binary format get its extension.
func Output(f *format.Format, dir string) task.Output { return &output{f, dir} }

type output struct {
	format *format.Format
	dir    string
}

func (o *output) Dir() string { return o.dir }

func (o *output) plan(ctx context.Context, env *task.Env, key, value *writable.Descriptor) (r *Route, codec *compress.Codec, err error) {
	u := &Union{To: o.format}
	for side, d := range [2]*writable.Descriptor{key, value} {
		if u.Classes[side], err = datum.ForDescriptor(d); err != nil {
			return nil, nil, err
		}
	}
	u.Keyless = u.Classes[format.Key].Type.Kind == shape.Null
	if r, err = NewRoute(ctx, env, u, Request{Flat: true}); err == nil && o.format.Text {
		codec, _, err = format.ReadCodec(env.Conf)
	}
	return r, codec, err
}

func (o *output) Check(ctx context.Context, env *task.Env, key, value *writable.Descriptor) error {
	if o.dir == "" {
		return errors.New("the output folder's name is empty")
	}
	_, _, err := o.plan(ctx, env, key, value)
	return err
}

func (o *output) NewWriter(ctx context.Context, env *task.Env, part task.Part) (task.RecordWriter, error) {
	r, codec, err := o.plan(ctx, env, part.Key, part.Value)
	if err != nil {
		return nil, err
	}
	name := part.Name
	if !o.format.Text {
		name += o.format.Extensions[0]
	} else if codec != nil {
		name += codec.Extension()
	}
	file, err := part.Create(name)
	if err != nil {
		return nil, err
	}
	out, err := Begin(r.Sink, file, codec, env.Workers)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &partWriter{out: closing{out, file}, encoders: sync.Pool{New: func() any { return &rowEncoder{encode: r.NewRowEncoder(env)} }}}, nil
}

// NewRowEncoder returns an Encoder of rows that have the classes of the route's Union.
func (r *Route) NewRowEncoder(env *task.Env) format.Encoder {
	bytesAsText, _ := env.Conf.Bool(format.BytesAsText.Property, false) // the sink has checked it
	c := newCarrier(r, bytesAsText)
	return func(dst []byte, b *format.Batch) ([]byte, error) {
		out, err := c.carry(b, 0, 0)
		if err != nil {
			return nil, err
		}
		return c.encode(dst, out)
	}
}

type rowEncoder struct {
	encode format.Encoder
	batch  format.Batch
}

// Begin starts a file, compressed whole unless codec is nil. Closing the result leaves dst open.
func Begin(sink format.Sink, dst io.Writer, codec *compress.Codec, workers int) (io.WriteCloser, error) {
	if codec == nil {
		return sink.Begin(dst)
	}
	compressor, err := codec.NewParallelWriter(dst, workers)
	if err != nil {
		return nil, err
	}
	out, err := sink.Begin(compressor)
	if err != nil {
		return nil, errors.Join(err, compressor.Close())
	}
	return closing{out, compressor}, nil
}

// closing is a writer that also closes what it writes to.
type closing struct {
	io.WriteCloser
	under io.Closer
}

func (c closing) Close() error { return cmp.Or(c.WriteCloser.Close(), c.under.Close()) }

// partWriter is a task.BatchWriter and a taskext.Finisher.
type partWriter struct {
	out      io.WriteCloser
	encoders sync.Pool
	// pending holds the records of Write, and finished is its buffer.
	pending, finished []byte
}

// AppendFramed appends a record with its lengths, for CutFramed.
func AppendFramed(batch, key, value []byte) []byte {
	batch = append(binary.AppendUvarint(batch, uint64(len(key))), key...)
	return append(binary.AppendUvarint(batch, uint64(len(value))), value...)
}

// CutFramed returns the first record of what AppendFramed has made, and the rest.
func CutFramed(batch []byte) (key, value, rest []byte) {
	var sides [2][]byte
	for i := range sides {
		size, n := binary.Uvarint(batch)
		sides[i], batch = batch[n:n+int(size)], batch[n+int(size):]
	}
	return sides[0], sides[1], batch
}

func (w *partWriter) AppendRecord(batch, key, value []byte) ([]byte, error) {
	return AppendFramed(batch, key, value), nil
}

func (w *partWriter) FinishBatch(dst, batch []byte) (_ []byte, err error) {
	c := w.encoders.Get().(*rowEncoder)
	defer w.encoders.Put(c)
	for len(batch) > 0 {
		for c.batch.Reset(); len(batch) > 0 && c.batch.Len() < format.BatchRecords; {
			var key, value []byte
			key, value, batch = CutFramed(batch)
			c.batch.AddRow(key, value, 0)
		}
		if dst, err = c.encode(dst, &c.batch); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func (w *partWriter) WriteFinished(finished []byte) (err error) {
	if err = w.flush(); err == nil && len(finished) > 0 {
		_, err = w.out.Write(finished)
	}
	return err
}

func (w *partWriter) Write(key, value []byte) error {
	if w.pending = AppendFramed(w.pending, key, value); len(w.pending) < format.BatchBytes {
		return nil
	}
	return w.flush()
}

func (w *partWriter) WriteBatch(batch []byte) error {
	w.pending = append(w.pending, batch...)
	return w.flush()
}

func (w *partWriter) flush() (err error) {
	if len(w.pending) == 0 {
		return nil
	}
	w.finished, err = w.FinishBatch(w.finished[:0], w.pending)
	if w.pending = w.pending[:0]; err == nil {
		_, err = w.out.Write(w.finished)
	}
	return err
}

func (w *partWriter) Close() error { return cmp.Or(w.flush(), w.out.Close()) }
