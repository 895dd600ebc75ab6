package shuffle

import (
	"encoding/binary"

	"github.com/marfil/marfil/internal/base/mem"
)

// ShortTextAdder returns Add for a key type whose underlying type is string,
// trimmed to the few instructions that a short key needs. It counts what it adds
// in Direct, and hands any other key to other.
//
//go:noinline
func ShortTextAdder[K, V any](t *Table[Narrow, V], other func(K, V), fail func(error)) func(K, V) {
	return func(k K, value V) {
		key := mem.AsString(&k)
		if len(key) > narrowRoom || t.bypass > 0 || !mem.CanLoadWords(key) {
			other(k, value)
			return
		}
		low, high := mem.LoadWords(key)
		t.batch[t.waiting%tableBatch] = slot[Narrow, V]{Narrow{low}, high | uint64(len(key)+1)<<56, value}
		t.Direct.Records++
		t.Direct.Bytes += int64(1 + len(key))
		if t.waiting++; t.waiting == tableBatch {
			if err := t.drain(); err != nil {
				fail(err)
			}
		}
	}
}

// PackedAdder is ShortTextAdder for a struct of the given fields, and values that hold no pointer.
//
//go:noinline
func PackedAdder[K, V any](t *Table[Wide, V], fields []mem.PackedField, other func(K, V), fail func(error)) func(K, V) {
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		return other // A slot's words are little-endian.
	}
	return func(key K, value V) {
		record := &t.batch[t.waiting%tableBatch]
		size := mem.Pack(record, &key, fields)
		if size < 0 || t.bypass > 0 {
			other(key, value)
			return
		}
		record.value = value
		t.Direct.Records++
		t.Direct.Bytes += int64(size)
		if t.waiting++; t.waiting == tableBatch {
			if err := t.drain(); err != nil {
				fail(err)
			}
		}
	}
}
