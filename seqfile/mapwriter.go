package seqfile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/writable"
)

// A MapFile is a folder of two SequenceFiles with these names.
const (
	// MapData holds the records, in ascending order of key.
	MapData = "data"
	// MapIndex holds some of the keys, each with its position in the data.
	MapIndex = "index"
)

const longClass = "org.apache.hadoop.io.LongWritable"

// RawMapWriter writes a MapFile from serialised records.
type RawMapWriter struct {
	data  *RawWriter
	index indexWriter
}

// NewRawMapWriter starts a MapFile's two files. The key's order is enforced,
// unless its class has none that we know.
func NewRawMapWriter(data, index io.Writer, key *writable.Descriptor, valueClass string, options WriterOptions) (*RawMapWriter, error) {
	records, err := NewRawWriter(data, key.Class, valueClass, options)
	if err != nil {
		return nil, err
	}
	w := &RawMapWriter{data: records}
	return w, w.index.start(index, records.header, key, options)
}

// Write adds a record. It refuses a key that sorts before the last.
func (w *RawMapWriter) Write(key, value []byte) error {
	if err := cmp.Or(w.data.err, w.index.out.err, checkSize(len(key)+len(value))); err != nil {
		return err
	}
	due, err := w.index.next(key)
	if err != nil {
		return err
	}
	if due && w.data.header.Compression != Block {
		w.index.mark()
		w.index.add(key, w.data.Position())
	} else if due && len(w.data.blocks.current().placed) == 0 {
		// Waiting for the block's offset would leave the other cores idle.
		w.index.mark()
		key, b := bytes.Clone(key), w.data.blocks.current()
		b.placed = append(b.placed, func(offset int64) { w.index.add(key, offset) })
	}
	return w.data.Write(key, value)
}

// Close finishes both files, and closes them if the writer opened them.
func (w *RawMapWriter) Close() error {
	err := w.data.Close()
	return cmp.Or(err, w.index.out.Close())
}

// indexWriter checks the order of keys, and picks some for the index.
type indexWriter struct {
	out      *RawWriter
	key      *writable.Descriptor
	last     []byte
	interval int64
	seen     int64
	dueAt    int64
}

func (x *indexWriter) start(dst io.Writer, data Header, key *writable.Descriptor, options WriterOptions) (err error) {
	x.key, x.interval = key, int64(options.withDefaults().IndexInterval)
	x.out, err = NewRawWriter(dst, data.KeyClass, longClass, WriterOptions{
		Compression: Block, Metadata: seqclass.KeyStamp(data.Metadata), Marker: options.Marker, Workers: 1,
	})
	return err
}

// next counts a key, and reports whether an entry is due.
func (x *indexWriter) next(key []byte) (due bool, err error) {
	if x.key.NotKey == nil {
		if x.seen > 0 && x.key.Compare(x.last, key) > 0 {
			return false, outOfOrder(x.key, x.last, key)
		}
		x.last = append(x.last[:0], key...)
	}
	x.seen++
	return x.seen > x.dueAt, nil
}

// mark notes that the last key gets an entry.
func (x *indexWriter) mark() { x.dueAt = x.seen - 1 + x.interval }

func (x *indexWriter) add(key []byte, position int64) {
	_ = x.out.Write(key, binary.BigEndian.AppendUint64(nil, uint64(position))) // Close repeats it
}

func outOfOrder(class *writable.Descriptor, before, after []byte) error {
	show := func(key []byte) string {
		text, err := class.AppendString(nil, key)
		if err != nil {
			text = fmt.Appendf(nil, "%x", key)
		}
		return excerpt(text)
	}
	return corruptf("a MapFile's keys must ascend, but %s follows %s", show(after), show(before))
}

// MapWriter writes a MapFile from Go values.
type MapWriter[K, V any] struct {
	raw   *RawMapWriter
	types pair[K, V]
}

// CreateMap makes a new MapFile in the folder dir. The options' compression is
// the data's; the index always has blocks.
func CreateMap[K, V any](ctx context.Context, dir string, options WriterOptions) (*MapWriter[K, V], error) {
	types, err := pairOf[K, V]()
	if err != nil {
		return nil, err
	}
	if types.key.NotKey != nil {
		return nil, fmt.Errorf("%s: a MapFile's keys need an order: %w", dir, types.key.NotKey)
	}
	raw, err := NewRawMapWriter(nil, nil, types.key.Descriptor, types.value.Class, types.stamp(options))
	if err != nil {
		return nil, named(dir, err)
	}
	fsys := orDefaultFS(options.FS)
	data, err := createFile(ctx, fsys, storage.Join(dir, MapData))
	if err != nil {
		return nil, err
	}
	index, err := createFile(ctx, fsys, storage.Join(dir, MapIndex))
	if err != nil {
		return nil, errors.Join(err, data.Close(), storage.Remove(ctx, fsys, storage.Join(dir, MapData)))
	}
	raw.data.dst, raw.data.file = data, data
	raw.index.out.dst, raw.index.out.file = index, index
	return &MapWriter[K, V]{raw: raw, types: types}, nil
}

// Write adds a record. It refuses a key that sorts before the last.
func (w *MapWriter[K, V]) Write(key K, value V) error {
	k, v, err := w.types.encode(key, value)
	if err != nil {
		return err
	}
	return w.raw.Write(k, v)
}

// Close finishes, syncs and closes both files.
func (w *MapWriter[K, V]) Close() error { return w.raw.Close() }

// RebuildIndex replaces a MapFile's index, which may be missing or damaged, with
// one made from its data. It works for any key class. Of the options it uses FS
// and IndexInterval.
func RebuildIndex(ctx context.Context, dir string, options WriterOptions) error {
	fsys := orDefaultFS(options.FS)
	data, err := OpenRaw(ctx, storage.Join(dir, MapData), ReaderOptions{FS: fsys})
	if err != nil {
		return err
	}
	var index bytes.Buffer
	if err := cmp.Or(buildIndex(&index, data, options), data.Close()); err != nil {
		return err
	}
	path := storage.Join(dir, MapIndex)
	if err := storage.Remove(ctx, fsys, path); err != nil {
		return err
	}
	file, err := createFile(ctx, fsys, path)
	if err != nil {
		return err
	}
	_, err = index.WriteTo(file)
	return closeFile(file, err)
}

func buildIndex(dst io.Writer, data *RawReader, options WriterOptions) error {
	class, ok := writable.ForClass(data.header.KeyClass)
	if !ok {
		class = writable.Opaque(data.header.KeyClass)
	}
	var index indexWriter
	if err := index.start(dst, data.header, class, options); err != nil {
		return err
	}
	for indexed := int64(-1); ; {
		position := data.Position()
		key, _, err := data.Borrow()
		if err != nil {
			return cmp.Or(data.Err(), index.out.Close())
		}
		if data.header.Compression == Block {
			position = data.offset
		}
		due, err := index.next(key)
		if err != nil {
			return data.errorAt(data.offset, err)
		}
		if due && position != indexed {
			index.mark()
			index.add(key, position)
			indexed = position
		}
	}
}
