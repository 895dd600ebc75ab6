package engine

import (
	"fmt"
	"reflect"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/internal/types/layout"
	"github.com/marfil/marfil/writable"
)

// foldTable is either of the shuffle's tables.
type foldTable interface {
	Charge(bytes int) error
	Flush() error
	Overflowed() bool
	Shrink()
	SetPicky(picky bool)
	Skips() bool
}

// folder folds a worker's records in a table.
type folder[K, V any] struct {
	*Task
	types Types[K, V]
	table foldTable
	add   func(K, V)
	// added returns how many records the table has been given, and their keys' serialised size.
	added func() (records, keyBytes int64)
	// records and bytes are the rest of what was emitted, but for values of a fixed size.
	records, bytes int64
	// emptySize is the size of a value that refers to nothing, and owed what the table has yet to be charged.
	emptySize, owed int
	flat            bool // values hold no pointers

	to     Sink
	passed *int64
	// settingAside means that what leaves the table goes to the overflow.
	settingAside bool
	// block gathers the records that are set aside, or that skip the table.
	block []byte
	// ending means that what the table passes on is not folded again.
	ending bool
}

// CollectFolded folds the values of equal keys before they reach a sink.
func CollectFolded[K, V any](t *Task, types Types[K, V], memory *shuffle.Writer, to Sink, fold func(a, b V) V) Collector[K, V] {
	f := &folder[K, V]{Task: t, types: types, flat: mem.PointerFree(reflect.TypeFor[V]()), to: to, passed: t.counter(CombineOutputRecords)}
	switch kind, pass := reflect.TypeFor[K]().Kind(), f.serialising(); {
	case kind == reflect.Struct || kind == reflect.Array:
		table := shuffle.NewTable[shuffle.Wide](memory, fold, pass)
		useTable(f, table)
		if fields := packedFields(types.Key); fields != nil && f.flat {
			f.add = shuffle.PackedAdder(table, fields, f.add, t.Fail)
		}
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
	emit := f.add
	if fixedSize(types.Value) < 0 {
		emit = f.owning()
	}
	return Collector[K, V]{Emit: sampled(t, types, emit), Flush: f.flush}
}

func (f *folder[K, V]) flush() error {
	f.followOverflow()
	f.ending = !f.settingAside && !f.overflow.taken.Load()
	err := f.table.Flush()
	if err == nil {
		err = f.passBlock()
	}
	records, keyBytes := f.added()
	*f.counter(MapOutputRecords) += f.records + records
	*f.counter(CombineInputRecords) += f.records + records
	*f.counter(MapOutputBytes) += f.bytes + keyBytes + records*int64(max(fixedSize(f.types.Value), 0))
	if err != nil || f.ending {
		return err
	}
	return f.foldOverflow()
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

// packedFields returns nil unless a type is a struct of plain strings, ints and longs.
func packedFields[T any](typ *writable.Type[T]) (fields []mem.PackedField) {
	root, err := layout.Of(reflect.TypeFor[T]())
	if err != nil || typ.GoType != root.Type || root.Kind != layout.Struct || root.Methods.Encoding {
		return nil
	}
	for _, f := range root.Fields {
		size, ok := map[layout.Kind]int{layout.Text: 0, layout.Int32: 4, layout.Int64: 8}[f.Kind]
		if !ok || f.Methods.Encoding || size > 0 && int(f.Type.Size()) != size {
			return nil
		}
		fields = append(fields, mem.PackedField{Offset: f.Offset, Size: size})
	}
	return fields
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
		return held.records + table.Direct.Records, held.bytes + table.Direct.Bytes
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
	values := newCopier(f.types.Value)
	// A table outlives the input chunks that a string in a value would pin.
	if values.immutable = f.flat; values.flat != nil {
		f.emptySize = values.flat.Fixed + len(values.flat.Strings)
	}
	skip := f.skipping()
	return func(k K, v V) {
		if f.table.Skips() {
			skip(k, v)
			return
		}
		v, size := values.copy(f.Task, v)
		if !f.Stopped() {
			f.add(k, v)
		}
		if !f.Stopped() {
			f.bytes += int64(size)
			f.charge(size)
		}
	}
}

// charge allows for a fold that keeps all that it is given, in a form larger than the serialised one.
func (f *folder[K, V]) charge(size int) {
	if f.flat {
		return
	}
	if f.owed += size; size > f.emptySize {
		f.owed += 3*size + 32
	}
	if f.owed >= 1<<10 {
		if err := f.table.Charge(f.owed); err != nil {
			f.Fail(err)
		}
		f.owed = 0
	}
}
