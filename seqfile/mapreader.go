package seqfile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"sort"

	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/writable"
)

// MapReader looks keys up in a MapFile. It keeps the index in memory.
type MapReader[K, V any] struct {
	data  *Reader[K, V]
	index []indexEntry
	// previous is the last record that a search passed.
	previous struct{ key, value, adapted []byte }
}

type indexEntry struct {
	key      []byte
	position int64
}

// OpenMap opens the MapFile in the folder dir. It refuses an index that is not
// in the order of K.
func OpenMap[K, V any](ctx context.Context, dir string, options ReaderOptions) (*MapReader[K, V], error) {
	data, err := Open[K, V](ctx, storage.Join(dir, MapData), forLookUps(options))
	if err != nil {
		return nil, err
	}
	return withIndex(ctx, dir, data)
}

// OpenRawMap is OpenMap for serialised records, whose keys have the given order.
func OpenRawMap(ctx context.Context, dir string, key *writable.Descriptor, options ReaderOptions) (*MapReader[writable.Raw, writable.Raw], error) {
	raw, err := OpenRaw(ctx, storage.Join(dir, MapData), forLookUps(options))
	if err != nil {
		return nil, err
	}
	data := &Reader[writable.Raw, writable.Raw]{RawReader: raw}
	data.types.key.Type = writable.RawType(key)
	data.types.value.Type = writable.RawType(writable.Opaque(raw.header.ValueClass))
	return withIndex(ctx, dir, data)
}

func forLookUps(options ReaderOptions) ReaderOptions {
	options.Name, options.Workers = "", 1
	return options
}

func withIndex[K, V any](ctx context.Context, dir string, data *Reader[K, V]) (*MapReader[K, V], error) {
	m := &MapReader[K, V]{data: data}
	if err := m.loadIndex(ctx, dir); err != nil {
		_ = data.Close()
		return nil, err
	}
	return m, nil
}

func (m *MapReader[K, V]) loadIndex(ctx context.Context, dir string) error {
	class := &m.data.types.key
	if class.NotKey != nil {
		return fmt.Errorf("%s: the order of its keys is not known: %w", dir, class.NotKey)
	}
	r, err := OpenRaw(ctx, storage.Join(dir, MapIndex), forLookUps(m.data.options))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; 'marfil recover' rebuilds a MapFile's index", err)
	}
	if err != nil {
		return err
	}
	defer r.Close() //nolint:errcheck // only read
	if h := r.header; !seqclass.Same(h.KeyClass, m.data.header.KeyClass) || !seqclass.Same(h.ValueClass, longClass) {
		return r.errorAt(0, corruptf("an index holds %s and LongWritable, not %s and %s", m.data.header.KeyClass, h.KeyClass, h.ValueClass))
	}
	var arena writable.Arena
	for {
		key, value, err := r.Borrow()
		if err != nil {
			return r.Err()
		}
		if key, err = class.comparable(key); err != nil || len(value) != 8 {
			return r.errorAt(r.offset, corruptf("malformed index entry: %w", cmp.Or(err, errors.New("the position is not 8 bytes"))))
		}
		if n := len(m.index); n > 0 && class.Compare(m.index[n-1].key, key) > 0 {
			return r.errorAt(r.offset, fmt.Errorf("the index is not in the order of its key class as we know it: %w", outOfOrder(class.Descriptor, m.index[n-1].key, key)))
		}
		m.index = append(m.index, indexEntry{arena.Bytes(key), int64(binary.BigEndian.Uint64(value))})
	}
}

// comparable returns a stored key in the form that Compare takes.
func (s *side[T]) comparable(key []byte) ([]byte, error) {
	key, err := s.adapt(key)
	if err != nil {
		return nil, err
	}
	return key, s.Check(key)
}

// Header returns the header of the data file.
func (m *MapReader[K, V]) Header() Header { return m.data.header }

// Close closes the data file.
func (m *MapReader[K, V]) Close() error { return m.data.Close() }

// Get returns the value of the first record with the given key.
func (m *MapReader[K, V]) Get(key K) (value V, found bool, err error) {
	_, value, found, err = m.search(key, exactly)
	return value, found, err
}

// AtOrAfter returns the first record whose key is not less than the given one.
func (m *MapReader[K, V]) AtOrAfter(key K) (nearest K, value V, found bool, err error) {
	return m.search(key, orAfter)
}

// AtOrBefore returns the first record with the given key, or else the last one
// before it.
func (m *MapReader[K, V]) AtOrBefore(key K) (nearest K, value V, found bool, err error) {
	return m.search(key, orBefore)
}

// Next returns the record after the one that Get or AtOrAfter found, or [io.EOF].
// It reads a key's other values, or a range of keys.
func (m *MapReader[K, V]) Next() (K, V, error) { return m.data.Read() }

type match int

const (
	exactly match = iota
	orAfter
	orBefore
)

func (m *MapReader[K, V]) search(wanted K, how match) (key K, value V, found bool, err error) {
	target, err := m.data.types.key.serialise(wanted)
	if err != nil {
		return key, value, false, err
	}
	k, v, found, err := m.scan(target, how)
	if !found || err != nil {
		return key, value, false, err
	}
	key, value, err = m.data.decode(k, v)
	return key, value, err == nil, err
}

// scan reads on from the last index entry before target, since equal keys may
// come before an equal entry.
func (m *MapReader[K, V]) scan(target []byte, how match) (key, value []byte, found bool, err error) {
	class, r := &m.data.types.key, m.data.RawReader
	entry := indexEntry{position: r.header.Length}
	i := sort.Search(len(m.index), func(i int) bool { return class.Compare(m.index[i].key, target) >= 0 })
	if i > 0 {
		entry = m.index[i-1]
	}
	if err := r.jump(entry.position); err != nil {
		return nil, nil, false, err
	}
	previous, passed := &m.previous, false
	for {
		key, value, err = r.Borrow()
		if unlessEOF(err) != nil {
			return nil, nil, false, err
		}
		order := 1
		var adapted []byte
		if err == nil {
			if adapted, err = class.comparable(key); err != nil {
				return nil, nil, false, r.errorAt(r.offset, corruptf("key: %w", err))
			}
			if passed && class.Compare(previous.adapted, adapted) > 0 {
				return nil, nil, false, r.errorAt(r.offset, outOfOrder(class.Descriptor, previous.adapted, adapted))
			}
			order = class.Compare(adapted, target)
		}
		switch {
		case !passed && i > 0 && !leadsToEntry(r, class.Descriptor, adapted, err == nil, entry.key):
			return nil, nil, false, r.errorAt(entry.position, corruptf("the index does not match the data; 'marfil recover' rebuilds it"))
		case order == 0 || order > 0 && how == orAfter:
			return key, value, err == nil, nil
		case order > 0:
			return previous.key, previous.value, passed && how == orBefore, nil
		}
		passed, previous.adapted = true, append(previous.adapted[:0], adapted...)
		if how == orBefore {
			previous.key, previous.value = append(previous.key[:0], key...), append(previous.value[:0], value...)
		}
	}
}

// leadsToEntry checks the first key at an index entry's position. In a block the
// entry's own key may come later.
func leadsToEntry(r *RawReader, class *writable.Descriptor, first []byte, exists bool, entry []byte) bool {
	if r.header.Compression == Block {
		return exists && class.Compare(first, entry) <= 0
	}
	return exists && bytes.Equal(first, entry)
}
