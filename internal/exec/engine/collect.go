package engine

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/internal/types/layout"
	"github.com/marfil/marfil/writable"
)

// Collector takes a worker's map output into the shuffle.
type Collector[K, V any] struct {
	Emit  func(K, V)
	Flush func() error
}

// counted wraps add so that it keeps the named counters.
func counted(t *Task, records, bytes string, add Sink) Sink {
	recordCount, byteCount := t.counter(records), new(int64)
	if bytes != "" {
		byteCount = t.counter(bytes)
	}
	return func(key, value []byte) error {
		*recordCount++
		*byteCount += int64(len(key) + len(value))
		return add(key, value)
	}
}

// Collect passes each record straight to the shuffle.
func Collect[K, V any](t *Task, types Types[K, V], to *shuffle.Writer) Collector[K, V] {
	records, bytes := t.counter(MapOutputRecords), t.counter(MapOutputBytes)
	return Collector[K, V]{Emit: sampled(t, types, Serialise(t, types, func(key, value []byte) error {
		*records++
		*bytes += int64(len(key) + len(value))
		return to.Add(key, value)
	}))}
}

// CollectCombined sorts records in a buffer of their own, and passes on what
// combine emits for each group.
func CollectCombined[K, V any](t *Task, types Types[K, V], to *shuffle.Writer, combine func(g *Groups[K, V], emit func(K, V)) error) Collector[K, V] {
	emit := Serialise(t, types, counted(t, CombineOutputRecords, "", to.Add))
	front := to.NewCombiner(func(sorted *shuffle.Reader) error {
		// The combiner interrupts the mapper, whose record it has nothing to do with.
		locate, mayWriteNamed := t.locate, t.mayWriteNamed
		t.mayWriteNamed = false
		groups := NewGroups(t, types, sorted)
		err := parallel.Guard(func() error { return combine(groups, emit) })
		defer groups.Close()
		if err = cmp.Or(t.takeRejection(), err); err != nil {
			err = fmt.Errorf("combining %w", groups.blame(err))
		}
		t.locate, t.mayWriteNamed = locate, mayWriteNamed
		records, _ := sorted.Counts()
		*t.counter(CombineInputRecords) += records
		return cmp.Or(t.failure(), err, sorted.Err())
	})
	return Collector[K, V]{sampled(t, types, Serialise(t, types, counted(t, MapOutputRecords, MapOutputBytes, front.Add))), front.Flush}
}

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
		return Collector[K, V]{sampled(t, types, f.emitter()), f.flush}
	}
	f := newFolder[shuffle.Narrow](t, types, memory, to, fold)
	emit := f.emitter()
	if f.textKeys && f.valueSize >= 0 {
		emit = shuffle.ShortTextAdder(f.table, emit, t.Fail)
	}
	return Collector[K, V]{sampled(t, types, emit), f.flush}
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
	short := f.table.ShortTexts
	*f.counter(MapOutputRecords) += f.records + short.Records
	*f.counter(CombineInputRecords) += f.records + short.Records
	*f.counter(MapOutputBytes) += f.bytes + short.Bytes + short.Records*int64(1+f.valueSize)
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
		size := f.valueSize
		if size < 0 {
			v, size = f.values.copy(f.Task, v)
		}
		if f.Stopped() {
			return
		}
		f.records++
		f.bytes += int64(keySize + len(keys) + size)
		if err = f.table.Add(keys, v); err == nil && !f.flat {
			// A fold may keep all that it is given, in a form larger than the serialised one.
			err = f.table.Charge(4*size + 32)
		}
		if err != nil {
			f.Fail(err)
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
