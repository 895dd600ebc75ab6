package shuffle

import "github.com/marfil/marfil/internal/base/mem"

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
		t.Direct.Bytes += int64(len(key))
		if t.waiting++; t.waiting == tableBatch {
			if err := t.drain(); err != nil {
				fail(err)
			}
		}
	}
}
