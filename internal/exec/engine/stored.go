package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"sync"

	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// storedOutput writes the SequenceFiles in which a stage leaves its records for a later
// one. Each value there is a block of records, whose keys and values are fields, and its
// key is the block's checksum.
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
	return &storedWriter{blocks: w, file: file}, nil
}

// storedBlockBytes is where a block ends, however its records arrived. So a later
// stage's splits do not depend on the number of workers.
const storedBlockBytes = 32 << 10

type storedWriter struct {
	recordBatcher
	blocks *seqfile.RawWriter
	file   io.Closer
	block  []byte
}

func (w *storedWriter) WriteBatch(batch []byte) (err error) {
	for len(batch) > 0 && err == nil {
		rest := batch
		for len(rest) > 0 && len(w.block)+len(batch)-len(rest) < storedBlockBytes {
			_, rest = cutField(rest)
			_, rest = cutField(rest)
		}
		if w.block, batch = append(w.block, batch[:len(batch)-len(rest)]...), rest; len(w.block) >= storedBlockBytes {
			err = w.endBlock()
		}
	}
	return err
}

func (w *storedWriter) endBlock() error {
	block := w.block
	if w.block = block[:0]; len(block) == 0 {
		return nil
	}
	return w.blocks.Write(checksumOf(block), block)
}

func checksumOf(block []byte) []byte {
	return binary.BigEndian.AppendUint32(nil, crc32.Checksum(block, castagnoli))
}

func (w *storedWriter) Close() error { return cmp.Or(w.endBlock(), w.blocks.Close(), w.file.Close()) }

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
	in := storedInput[[]byte, []byte]{types: Types[[]byte, []byte]{view, view}, pieces: new(sync.Pool), inBlocks: true}
	show := func(_, _ []byte) string { return "a block of stored records" }
	return func(t *Task, to Sink) error {
		return Pump(t, in, show, func(_, block []byte) {
			t.inputRecords-- // It was a block that was counted.
			t.passBlock(block, to)
		})
	}
}

func (t *Task) passBlock(block []byte, to Sink) {
	for limit := cmp.Or(t.feed.limit, math.MaxInt64); len(block) > 0 && t.inputRecords < limit; t.inputRecords++ {
		var key, value []byte
		key, block = cutField(block)
		value, block = cutField(block)
		if err := to(key, value); err != nil {
			t.Fail(err)
			return
		}
	}
}

type storedInput[K, V any] struct {
	task.Input[K, V]
	types  Types[K, V]
	pieces *sync.Pool
	// inBlocks gives each block as one value.
	inBlocks bool
}

func (in storedInput[K, V]) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[K, V], error) {
	file, err := openStored(ctx, env, split.Path)
	if err != nil {
		return nil, err
	}
	if err := file.SetRange(split.Start, split.Start+split.Length); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &storedReader[K, V]{storedInput: in, path: split.Path, file: file}, nil
}

type storedReader[K, V any] struct {
	storedInput[K, V]
	path    string
	file    *seqfile.RawReader
	current task.RecordReader[K, V] // the piece that Read is at
}

// storedPiece is a block.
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
	checksum, block, err := r.file.Borrow()
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(checksum, checksumOf(block)) {
		return nil, fmt.Errorf("%s at byte %d: %w", r.path, r.file.Offset(), errDamaged)
	}
	p.data = append(p.data[:0], block...)
	p.rest, p.offset = p.data, r.file.Offset()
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
	if p.inBlocks && len(rest) > 0 {
		p.rest, batch[0].Offset = nil, p.offset
		return 1, p.types.Value.Decode(nil, rest, &batch[0].Value)
	}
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
