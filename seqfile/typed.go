package seqfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

// side is the key or the value of a typed reader or writer.
type side[T any] struct {
	*writable.Type[T]
	// convert goes between the file's layout and the type's, if they differ.
	convert        seqclass.Converter
	slot           T // lends an address, so that no value escapes to the heap
	buf, converted []byte
}

// pair is both sides.
type pair[K, V any] struct {
	key   side[K]
	value side[V]
}

func pairOf[K, V any]() (p pair[K, V], err error) {
	if p.key.Type, err = writable.Of[K](); err != nil {
		return p, err
	}
	p.value.Type, err = writable.Of[V]()
	return p, err
}

func (s *side[T]) adapt(data []byte) (_ []byte, err error) {
	if s.convert == nil {
		return data, nil
	}
	s.converted, err = s.convert(s.converted[:0], data)
	return s.converted, err
}

func (s *side[T]) decode(arena *writable.Arena, data []byte) (v T, err error) {
	if data, err = s.adapt(data); err == nil {
		err = s.Decode(arena, data, &s.slot)
	}
	v, s.slot = s.slot, v
	return v, err
}

func (s *side[T]) serialise(v T) (_ []byte, err error) {
	s.slot = v
	s.buf, err = s.Append(s.buf[:0], &s.slot)
	return s.buf, err
}

func (p *pair[K, V]) encode(key K, value V) (k, v []byte, err error) {
	if k, err = p.key.serialise(key); err == nil {
		k, err = p.key.adapt(k)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("key: %w", err)
	}
	if v, err = p.value.serialise(value); err == nil {
		v, err = p.value.adapt(v)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("value: %w", err)
	}
	return k, v, nil
}

// stamp adds the types' schemas to the metadata.
func (p *pair[K, V]) stamp(options WriterOptions) WriterOptions {
	if !options.NoSchema {
		options.Metadata = seqclass.Stamp(options.Metadata, p.key.Descriptor, p.value.Descriptor)
	}
	return options
}

// Reader reads records as Go values, which are safe to keep. A struct may have
// changed since the file was written, if the file has a schema or the options
// supply one: fields are then matched by name.
//
// The embedded RawReader reports and moves the position.
type Reader[K, V any] struct {
	*RawReader
	types  pair[K, V]
	arena  writable.Arena
	failed error
}

// NewReader is NewRawReader for a file whose classes must suit K and V.
func NewReader[K, V any](src io.Reader, options ReaderOptions) (*Reader[K, V], error) {
	return typedReader[K, V](NewRawReader(src, options))
}

// Open is OpenRaw for a file whose classes must suit K and V.
func Open[K, V any](ctx context.Context, path string, options ReaderOptions) (*Reader[K, V], error) {
	return typedReader[K, V](OpenRaw(ctx, path, options))
}

func typedReader[K, V any](raw *RawReader, err error) (*Reader[K, V], error) {
	if err != nil {
		return nil, err
	}
	types, err := pairOf[K, V]()
	key, value := raw.header.sides(raw.options)
	if err == nil {
		types.key.convert, err = key.ReadAs(types.key.Descriptor)
	}
	if err == nil {
		types.value.convert, err = value.ReadAs(types.value.Descriptor)
	}
	if err != nil {
		_ = raw.Close()
		return nil, named(raw.options.Name, err)
	}
	types.key.Type = types.key.WithMaxDepth(raw.options.MaxDepth)
	types.value.Type = types.value.WithMaxDepth(raw.options.MaxDepth)
	return &Reader[K, V]{RawReader: raw, types: types}, nil
}

func (h *Header) sides(options ReaderOptions) (key, value seqclass.Side) {
	given := seqclass.Given{
		Key: (*shape.Schema)(options.KeySchema), Value: (*shape.Schema)(options.ValueSchema),
		MaxDepth: options.MaxDepth, MaxDecompressedSize: options.MaxDecompressedSize,
	}
	return given.Sides(h.KeyClass, h.ValueClass, h.Metadata)
}

// Read returns the next record, or [io.EOF]. After a record that does not
// decode, it goes on with the next.
func (r *Reader[K, V]) Read() (key K, value V, err error) {
	k, v, err := r.Borrow()
	if r.failed = nil; err != nil {
		return key, value, err
	}
	key, value, r.failed = r.decode(k, v)
	return key, value, r.failed
}

func (r *Reader[K, V]) decode(k, v []byte) (key K, value V, err error) {
	if key, err = r.types.key.decode(&r.arena, k); err != nil {
		return key, value, r.errorAt(r.offset, corruptf("key: %w", err))
	}
	if value, err = r.types.value.decode(&r.arena, v); err != nil {
		return key, value, r.errorAt(r.offset, corruptf("value: %w", err))
	}
	return key, value, nil
}

// All iterates over the remaining records, up to any error. Check Err afterwards.
func (r *Reader[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for {
			key, value, err := r.Read()
			if err != nil || !yield(key, value) {
				return
			}
		}
	}
}

// Err returns the last read's error, or nil if that was the end of the file.
func (r *Reader[K, V]) Err() error { return cmp.Or(r.RawReader.Err(), r.failed) }

// Writer writes Go values as records. The schema of a struct type goes into the
// header's metadata, which Hadoop ignores.
//
// The embedded RawWriter syncs, flushes and closes the file.
type Writer[K, V any] struct {
	*RawWriter
	types pair[K, V]
}

// NewWriter is NewRawWriter for the classes of K and V.
func NewWriter[K, V any](dst io.Writer, options WriterOptions) (*Writer[K, V], error) {
	types, err := pairOf[K, V]()
	if err != nil {
		return nil, err
	}
	return types.writer(NewRawWriter(dst, types.key.Class, types.value.Class, types.stamp(options)))
}

// Create is CreateRaw for the classes of K and V.
func Create[K, V any](ctx context.Context, path string, options WriterOptions) (*Writer[K, V], error) {
	types, err := pairOf[K, V]()
	if err != nil {
		return nil, err
	}
	return types.writer(CreateRaw(ctx, path, types.key.Class, types.value.Class, types.stamp(options)))
}

// Append is AppendRaw for K and V. If the file's schema differs from theirs,
// records are converted to the file's, unless that would lose something.
func Append[K, V any](ctx context.Context, path string, options WriterOptions) (*Writer[K, V], error) {
	types, err := pairOf[K, V]()
	if err != nil {
		return nil, err
	}
	raw, err := appendFile(ctx, path, options, func(h Header, end tail) error {
		key, value := h.sides(ReaderOptions{})
		err := types.key.joinFile(key, end.key)
		return cmp.Or(err, types.value.joinFile(value, end.value))
	})
	if errors.Is(err, errNoFile) {
		return Create[K, V](ctx, path, options)
	}
	return types.writer(raw, err)
}

// joinFile prepares to write into an existing file. Where that has no schema to
// compare, its last record is the only evidence of the layout.
func (s *side[T]) joinFile(file seqclass.Side, last []byte) (err error) {
	if s.convert, err = file.WriteFrom(s.Descriptor); err != nil || file.HasSchema() || last == nil {
		return err
	}
	if err := s.Check(last); err != nil {
		return fmt.Errorf("it has no schema, and its last %s does not decode as %v: %w", file.Name, s.GoType, err)
	}
	return nil
}

func (p *pair[K, V]) writer(raw *RawWriter, err error) (*Writer[K, V], error) {
	if err != nil {
		return nil, err
	}
	return &Writer[K, V]{RawWriter: raw, types: *p}, nil
}

// Write adds a record.
func (w *Writer[K, V]) Write(key K, value V) error {
	k, v, err := w.types.encode(key, value)
	if err != nil {
		return err
	}
	return w.RawWriter.Write(k, v)
}
