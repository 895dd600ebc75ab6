package output

import (
	"context"
	"errors"
	"io"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// lineOutput is a format that writes each record as a line of text.
type lineOutput struct {
	dir       string
	newLayout func(env *task.Env, key, value *writable.Descriptor) (lineLayout, error)
}

type lineLayout struct {
	// appendLine may be called concurrently.
	appendLine func(dst, key, value []byte) ([]byte, error)
}

func (o lineOutput) Dir() string { return o.dir }

func (o lineOutput) Check(_ context.Context, env *task.Env, key, value *writable.Descriptor) error {
	_, layoutErr := o.newLayout(env, key, value)
	_, _, codecErr := format.ReadCodec(env.Conf)
	if o.dir == "" {
		return errors.New("the output folder's name is empty")
	}
	return errors.Join(layoutErr, codecErr)
}

func (o lineOutput) NewWriter(_ context.Context, env *task.Env, part task.Part) (task.RecordWriter, error) {
	layout, layoutErr := o.newLayout(env, part.Key, part.Value)
	codec, _, codecErr := format.ReadCodec(env.Conf)
	if err := errors.Join(layoutErr, codecErr); err != nil {
		return nil, err
	}
	name := part.Name
	if codec != nil {
		name += codec.Extension()
	}
	file, err := part.Create(name)
	if err != nil {
		return nil, err
	}
	w := &lineWriter{appendLine: layout.appendLine, file: file, out: file}
	if codec != nil {
		if w.compressor, err = codec.NewParallelWriter(file, env.Workers); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		w.out = w.compressor
	}
	return w, nil
}

// flushSize is the least that is handed to the file at a time.
const flushSize = 64 << 10

type lineWriter struct {
	appendLine       func(dst, key, value []byte) ([]byte, error)
	file, compressor io.WriteCloser
	out              io.Writer
	pending          []byte
	err              error
}

func (w *lineWriter) AppendRecord(batch, key, value []byte) ([]byte, error) {
	longer, err := w.appendLine(batch, key, value)
	if err != nil {
		return batch, err
	}
	return longer, nil
}

func (w *lineWriter) Write(key, value []byte) (err error) {
	if w.pending, err = w.AppendRecord(w.pending, key, value); err != nil {
		return err
	}
	if len(w.pending) >= flushSize {
		w.flush()
	}
	return w.err
}

func (w *lineWriter) WriteBatch(batch []byte) error {
	if len(w.pending)+len(batch) < flushSize {
		w.pending = append(w.pending, batch...)
		return w.err
	}
	w.flush()
	w.emit(batch)
	return w.err
}

func (w *lineWriter) flush() {
	w.emit(w.pending)
	w.pending = w.pending[:0]
}

func (w *lineWriter) emit(text []byte) {
	if w.err == nil && len(text) > 0 {
		_, w.err = w.out.Write(text)
	}
}

func (w *lineWriter) Close() error {
	w.flush()
	for _, closer := range []io.Closer{w.compressor, w.file} {
		if closer == nil {
			continue
		}
		if err := closer.Close(); w.err == nil {
			w.err = err
		}
	}
	return w.err
}
