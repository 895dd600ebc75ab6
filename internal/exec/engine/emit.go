package engine

import (
	"fmt"
	"reflect"
	"strconv"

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
	return encoder[T]{typ: typ, raw: isRaw[T](), buffer: make([]byte, 0, 128)}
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

// shortened quotes the start of a printed key or record.
func shortened(text string) string {
	const shown = 200
	return strconv.Quote(text[:min(len(text), shown)])
}

func printBytes(d *writable.Descriptor, data []byte) string {
	if d.AppendText == nil {
		return fmt.Sprintf("% x", data)
	}
	text, err := d.AppendText(nil, data)
	if err != nil {
		return fmt.Sprintf("% x", data)
	}
	return string(text)
}
