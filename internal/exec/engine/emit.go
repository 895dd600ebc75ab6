package engine

import (
	"fmt"
	"reflect"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/writable"
)

// Types describes a stream of records.
type Types[K, V any] struct {
	Key   *writable.Type[K]
	Value *writable.Type[V]
}

// encoder serialises values into a buffer that it reuses.
type encoder[T any] struct {
	typ    *writable.Type[T]
	raw    bool
	value  T // holds the argument, which would otherwise be allocated
	buffer []byte
}

func newEncoder[T any](typ *writable.Type[T]) encoder[T] {
	return encoder[T]{typ: typ, raw: reflect.TypeFor[T]() == reflect.TypeFor[writable.Raw](), buffer: make([]byte, 0, 128)}
}

func (e *encoder[T]) encode(value T) ([]byte, error) {
	if e.raw {
		return mem.Bytes(mem.AsString(&value)), nil
	}
	e.value = value
	data, err := e.typ.Append(e.buffer[:0], &e.value)
	if cap(data) > cap(e.buffer) {
		e.buffer = data
	}
	return data, err
}

// Serialise returns an emit function that writes to a sink.
func Serialise[K, V any](t *Task, types Types[K, V], to Sink) func(K, V) {
	keys, values := newEncoder(types.Key), newEncoder(types.Value)
	return func(k K, v V) {
		if t.Stopped() {
			return
		}
		key, err := keys.encode(k)
		if err != nil {
			t.Reject(fmt.Errorf("emitted key: %w", err))
			return
		}
		value, err := values.encode(v)
		if err != nil {
			t.Reject(fmt.Errorf("emitted value: %w", err))
			return
		}
		if err := to(key, value); err != nil {
			t.Fail(err)
		}
	}
}

// copier makes copies that share nothing with the original.
type copier[T any] struct {
	encoder[T]
	immutable bool
}

func newCopier[T any](typ *writable.Type[T]) *copier[T] {
	return &copier[T]{newEncoder(typ), mem.Immutable(reflect.TypeFor[T]())}
}

// copy also returns the value's serialised size, and so proves that it has one.
func (c *copier[T]) copy(t *Task, value T) (T, int) {
	data, err := c.encode(value)
	if err == nil && !c.immutable {
		var zero T
		c.value = zero
		err = c.typ.Decode(nil, data, &c.value)
		value = c.value
	}
	if err != nil {
		t.Reject(fmt.Errorf("emitted record: %w", err))
	}
	return value, len(data)
}

// Holding wraps a mapper's emit function so that a skipped record emits nothing.
func Holding[K, V any](t *Task, types Types[K, V], emit func(K, V)) func(K, V) {
	if t.run.env.Skipped == nil {
		return emit
	}
	type record struct {
		key   K
		value V
	}
	var held []record
	keys, values := newCopier(types.Key), newCopier(types.Value)
	t.settle = func(keep bool) {
		for i := 0; keep && i < len(held); i++ {
			emit(held[i].key, held[i].value)
		}
		held = held[:0]
	}
	return func(k K, v V) {
		if !t.holding {
			emit(k, v)
			return
		}
		k, _ = keys.copy(t, k)
		v, _ = values.copy(t, v)
		held = append(held, record{k, v})
	}
}

// Show returns a function that prints a record for a message.
func Show[K, V any](types Types[K, V]) func(K, V) string {
	return func(k K, v V) string {
		// The key of a line is its offset, which the message gives anyway.
		if _, isOffset := any(k).(int64); isOffset && reflect.TypeFor[V]().Kind() == reflect.String {
			return printValue(types.Value, v)
		}
		return printValue(types.Key, k) + "\t" + printValue(types.Value, v)
	}
}

func printValue[T any](typ *writable.Type[T], value T) string {
	data, err := typ.Append(nil, &value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return printBytes(typ.Descriptor, data)
}

func printBytes(d *writable.Descriptor, data []byte) string {
	text, err := d.AppendText(nil, data)
	if err != nil {
		return fmt.Sprintf("% x", data)
	}
	return string(text)
}
