package engine

import (
	"fmt"
	"reflect"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/internal/types/layout"
	"github.com/marfil/marfil/writable"
)

// folder folds a worker's records in a table.
type folder[K, V any] struct {
	*Task
	types Types[K, V]
	add   func(K, V)
	table interface {
		Charge(bytes int) error
		Flush() error
	}
	// added returns how many records the table has been given, and their keys' serialised size.
	added func() (records, keyBytes int64)
	// valueBytes is the size of the values, unless all have the same.
	valueBytes int64
}

// CollectFolded folds the values of equal keys before they reach a sink.
func CollectFolded[K, V any](t *Task, types Types[K, V], memory *shuffle.Writer, to Sink, fold func(a, b V) V) Collector[K, V] {
	f := &folder[K, V]{Task: t, types: types}
	switch kind, pass := reflect.TypeFor[K]().Kind(), f.passOn(to); {
	case kind == reflect.Struct || kind == reflect.Array:
		useTable(f, shuffle.NewTable[shuffle.Wide](memory, fold, pass))
	case types.Key.Native == writable.NativeInt || types.Key.Native == writable.NativeLong:
		table, add := shuffle.NewNumberTable[K](memory, fold, pass, t.Fail)
		f.table, f.add = table, add
		f.added = func() (int64, int64) { return table.Records, table.Records * int64(mem.SizeOf[K]()) }
	default:
		table := shuffle.NewTable[shuffle.Narrow](memory, fold, pass)
		if useTable(f, table); f.textKeys() {
			f.add = shuffle.ShortTextAdder(table, f.add, t.Fail)
		}
	}
	emit, valueSize := f.add, fixedSize(types.Value)
	if valueSize < 0 {
		emit = f.owning()
	}
	return Collector[K, V]{Emit: sampled(t, types, emit), Flush: func() error {
		err := f.table.Flush()
		records, keyBytes := f.added()
		*f.counter(MapOutputRecords) += records
		*f.counter(CombineInputRecords) += records
		*f.counter(MapOutputBytes) += keyBytes + f.valueBytes + records*int64(max(valueSize, 0))
		return err
	}}
}

// textKeys go into the table as they are, and get their length on the way out.
func (f *folder[K, V]) textKeys() bool { return f.types.Key.Native == writable.NativeText }

// fixedSize returns the one size that a type's values have, or -1.
func fixedSize[T any](typ *writable.Type[T]) int {
	if n, err := layout.Of(reflect.TypeFor[T]()); err == nil && typ.GoType == n.Type && isFixed(n) {
		return n.MinSize()
	}
	return -1
}

// useTable has a folder serialise its keys into a table.
//
//go:noinline
func useTable[W shuffle.Width, K, V any](f *folder[K, V], table *shuffle.Table[W, V]) {
	var held struct {
		key            K
		records, bytes int64
	}
	t, text, appendKey := f.Task, f.textKeys(), f.types.Key.Append
	f.table, f.added = table, func() (int64, int64) {
		// A short text's length takes one byte.
		return held.records + table.Direct.Records, held.bytes + table.Direct.Bytes + table.Direct.Records
	}
	f.add = func(k K, v V) {
		var err error
		held.key = k
		keys := table.KeyBuffer()
		keySize := -len(keys)
		if text {
			var length [9]byte
			keySize += len(writable.AppendVLong(length[:0], int64(len(mem.AsString(&held.key)))))
			keys = append(keys, mem.AsString(&held.key)...)
		} else if keys, err = appendKey(keys, &held.key); err != nil {
			t.Reject(fmt.Errorf("emitted key: %w", err))
		}
		if t.Stopped() {
			return
		}
		held.records++
		held.bytes += int64(keySize + len(keys))
		if err = table.Add(keys, v); err != nil {
			t.Fail(err)
		}
	}
}

// owning gives the table a copy of each value.
//
//go:noinline
func (f *folder[K, V]) owning() func(K, V) {
	values, flat := newCopier(f.types.Value), mem.PointerFree(reflect.TypeFor[V]())
	// A table outlives the input chunks that a string in a value would pin.
	values.immutable = flat
	// A fold may keep all that it is given, in a form larger than the serialised one.
	owed := 0
	return func(k K, v V) {
		v, size := values.copy(f.Task, v)
		if f.Stopped() {
			return
		}
		if f.add(k, v); f.Stopped() {
			return
		}
		f.valueBytes += int64(size)
		if owed += 4*size + 32; owed >= 1<<10 && !flat {
			if err := f.table.Charge(owed); err != nil {
				f.Fail(err)
			}
			owed = 0
		}
	}
}

//go:noinline
func (f *folder[K, V]) passOn(to Sink) func([]byte, V) error {
	var text []byte
	values, passed, textKeys := newEncoder(f.types.Value), f.counter(CombineOutputRecords), f.textKeys()
	return func(key []byte, v V) error {
		if textKeys {
			text = append(writable.AppendVLong(text[:0], int64(len(key))), key...)
			key = text
		}
		value, err := values.encode(v)
		if err != nil {
			return fmt.Errorf("folded value: %w", err)
		}
		*passed++
		return to(key, value)
	}
}
