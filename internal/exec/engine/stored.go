package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// storedOutput writes the SequenceFiles in which a stage leaves its records for a later one.
type storedOutput struct{ task.Output }

func (storedOutput) NewWriter(_ context.Context, _ *task.Env, part task.Part) (task.RecordWriter, error) {
	file, err := part.Create(part.Name)
	if err != nil {
		return nil, err
	}
	w, err := seqfile.NewRawWriter(file, cmp.Or(part.Key.Class, "marfil.Key"), cmp.Or(part.Value.Class, "marfil.Value"), seqfile.WriterOptions{Workers: 1})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return storedWriter{w, file}, nil
}

type storedWriter struct {
	*seqfile.RawWriter
	file io.Closer
}

func (w storedWriter) Close() error { return cmp.Or(w.RawWriter.Close(), w.file.Close()) }

// openStored lifts the limit on records, which is for files that others wrote.
func openStored(ctx context.Context, env *task.Env, path string) (*seqfile.RawReader, error) {
	return seqfile.OpenRaw(ctx, path, seqfile.ReaderOptions{FS: env.FS, Workers: 1, MaxRecordSize: math.MaxInt32})
}

// Stored returns the input that reads a stage's result. The scheduler makes its splits.
func Stored[K, V any](types Types[K, V]) task.Input[K, V] {
	return storedInput[K, V]{types: types, pieces: new(sync.Pool)}
}

// Undecoded passes a task's records to a sink as an earlier stage has stored them.
type Undecoded func(t *Task, to Sink) error

// StoredAsIs is Stored for records that no step needs to see.
func StoredAsIs() Undecoded {
	view := &writable.Type[[]byte]{Decode: func(_ *writable.Arena, data []byte, v *[]byte) error {
		*v = data
		return nil
	}}
	in := Stored(Types[[]byte, []byte]{view, view})
	show := func(key, value []byte) string { return fmt.Sprintf("% x\t% x", key, value) }
	return func(t *Task, to Sink) error {
		return Pump(t, in, show, func(key, value []byte) {
			if err := to(key, value); err != nil {
				t.Fail(err)
			}
		})
	}
}

type storedInput[K, V any] struct {
	task.Input[K, V]
	types  Types[K, V]
	pieces *sync.Pool
}

func (in storedInput[K, V]) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[K, V], error) {
	file, err := openStored(ctx, env, split.Path)
	if err != nil {
		return nil, err
	}
	if err := file.SetRange(split.Start, split.Start+split.Length); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &storedReader[K, V]{storedInput: in, file: file}, nil
}

type storedReader[K, V any] struct {
	storedInput[K, V]
	file    *seqfile.RawReader
	current task.RecordReader[K, V] // the piece that Read is at
}

const storedPieceBytes = 64 << 10

// storedPiece is a run of serialised records.
type storedPiece[K, V any] struct {
	storedInput[K, V]
	data, rest []byte
	offset     int64
	arena      writable.Arena
}

func (r *storedReader[K, V]) NextPiece() (task.RecordReader[K, V], error) {
	p, ok := r.pieces.Get().(*storedPiece[K, V])
	if !ok {
		p = &storedPiece[K, V]{storedInput: r.storedInput}
	}
	data := p.data[:0]
	for len(data) < storedPieceBytes {
		key, value, err := r.file.Borrow()
		if isEOF(err) && len(data) > 0 {
			break
		} else if err != nil {
			return nil, err
		}
		if len(data) == 0 {
			p.offset = r.file.Offset()
		}
		data = appendField(appendField(data, key), value)
	}
	p.data, p.rest = data, data
	return p, nil
}

func (r *storedReader[K, V]) Read(batch []task.Record[K, V]) (n int, err error) {
	if r.current == nil {
		if r.current, err = r.NextPiece(); err != nil {
			return 0, err
		}
	}
	if n, err = r.current.Read(batch); n > 0 && isEOF(err) {
		return n, nil // the records may point into the piece
	} else if isEOF(err) {
		err, r.current = r.current.Close(), nil
	}
	return n, err
}

func (r *storedReader[K, V]) Close() error { return r.file.Close() }

func (p *storedPiece[K, V]) Read(batch []task.Record[K, V]) (int, error) {
	rest := p.rest
	for i := range batch {
		if len(rest) == 0 {
			p.rest = nil
			return i, io.EOF
		}
		var key, value []byte
		record := &batch[i]
		record.Offset = p.offset + int64(len(p.data)-len(rest))
		key, rest = cutField(rest)
		value, rest = cutField(rest)
		err := p.types.Key.Decode(&p.arena, key, &record.Key)
		if err == nil {
			err = p.types.Value.Decode(&p.arena, value, &record.Value)
		}
		if err != nil {
			return i, fmt.Errorf("decoding an earlier stage's record, whose type does not read what it writes: %w", err)
		}
	}
	p.rest = rest
	return len(batch), nil
}

func (p *storedPiece[K, V]) Close() error {
	p.pieces.Put(p)
	return nil
}
