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
type folder[W shuffle.Width, K, V any] struct {
	*Task
	table *shuffle.Table[W, V]
	// textKeys go into the table as they are, and get their length on the way out.
	textKeys bool
	keys     encoder[K]
	values   *copier[V]
	// valueSize is the serialised size of every value, or -1 if they differ.
	valueSize      int
	flat           bool // values hold no pointers
	records, bytes int64
}

// CollectFolded folds the values of equal keys before they reach a sink.
func CollectFolded[K, V any](t *Task, types Types[K, V], memory *shuffle.Writer, to Sink, fold func(a, b V) V) Collector[K, V] {
	if kind := reflect.TypeFor[K]().Kind(); kind == reflect.Struct || kind == reflect.Array {
		f := newFolder[shuffle.Wide](t, types, memory, to, fold)
		return Collector[K, V]{Emit: sampled(t, types, f.owning(f.emitter())), Flush: f.flush}
	}
	f := newFolder[shuffle.Narrow](t, types, memory, to, fold)
	emit := f.emitter()
	switch types.Key.Native {
	case writable.NativeText:
		emit = shuffle.ShortTextAdder(f.table, emit, t.Fail)
	case writable.NativeInt, writable.NativeLong:
		emit = shuffle.NumberAdder(f.table, emit, t.Fail)
	}
	return Collector[K, V]{Emit: sampled(t, types, f.owning(emit)), Flush: f.flush}
}

func newFolder[W shuffle.Width, K, V any](t *Task, types Types[K, V], memory *shuffle.Writer, to Sink, fold func(a, b V) V) *folder[W, K, V] {
	f := &folder[W, K, V]{
		Task: t, keys: newEncoder(types.Key), values: newCopier(types.Value),
		valueSize: fixedSize(types.Value), flat: mem.PointerFree(reflect.TypeFor[V]()),
		textKeys: types.Key.Native == writable.NativeText,
	}
	// A table outlives the input chunks that a string in a value would pin.
	f.values.immutable = f.flat
	f.table = shuffle.NewTable[W](memory, fold, f.passOn(types.Value, to))
	return f
}

func (f *folder[W, K, V]) flush() error {
	direct := f.table.Direct
	if f.textKeys {
		direct.Bytes += direct.Records // their lengths
	}
	records := f.records + direct.Records
	*f.counter(MapOutputRecords) += records
	*f.counter(CombineInputRecords) += records
	*f.counter(MapOutputBytes) += f.bytes + direct.Bytes + records*int64(max(f.valueSize, 0))
	return f.table.Flush()
}

// fixedSize returns the one size that a type's values have, or -1.
func fixedSize[T any](typ *writable.Type[T]) int {
	if n, err := layout.Of(reflect.TypeFor[T]()); err == nil && typ.GoType == n.Type && isFixed(n) {
		return n.MinSize()
	}
	return -1
}

// emitter returns a closure, as a method value would copy each record once more.
func (f *folder[W, K, V]) emitter() func(K, V) {
	return func(k K, v V) {
		var err error
		f.keys.value = k
		keys := f.table.KeyBuffer()
		keySize := -len(keys)
		if f.textKeys {
			text := mem.AsString(&f.keys.value)
			var length [9]byte
			keySize += len(writable.AppendVLong(length[:0], int64(len(text))))
			keys = append(keys, text...)
		} else if keys, err = f.keys.typ.Append(keys, &f.keys.value); err != nil {
			f.Reject(fmt.Errorf("emitted key: %w", err))
		}
		if f.Stopped() {
			return
		}
		f.records++
		f.bytes += int64(keySize + len(keys))
		if err = f.table.Add(keys, v); err != nil {
			f.Fail(err)
		}
	}
}

// owning gives add a copy of each value whose size is not fixed.
func (f *folder[W, K, V]) owning(add func(K, V)) func(K, V) {
	if f.valueSize >= 0 {
		return add
	}
	return func(k K, v V) {
		v, size := f.values.copy(f.Task, v)
		if f.Stopped() {
			return
		}
		f.bytes += int64(size)
		add(k, v)
		// A fold may keep all that it is given, in a form larger than the serialised one.
		if !f.flat {
			if err := f.table.Charge(4*size + 32); err != nil {
				f.Fail(err)
			}
		}
	}
}

func (f *folder[W, K, V]) passOn(valueType *writable.Type[V], to Sink) func([]byte, V) error {
	var text []byte
	values, passed := newEncoder(valueType), f.counter(CombineOutputRecords)
	return func(key []byte, v V) error {
		if f.textKeys {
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
