package engine

import (
	"fmt"
	"reflect"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/writable"
)

func isRaw[T any]() bool { return reflect.TypeFor[T]() == reflect.TypeFor[writable.Raw]() }

// CheckRaw wraps the emit function of a user's step, which could otherwise write
// a writable.Raw under a class that it does not have.
func CheckRaw[K, V any](t *Task, step Step, types Types[K, V], emit func(K, V)) func(K, V) {
	keys, values := rawChecker[K](types.Key.Descriptor), rawChecker[V](types.Value.Descriptor)
	if step.At == "" || keys == nil && values == nil {
		return emit
	}
	var key K
	var value V
	fits := func(side string, d *writable.Descriptor, err error) bool {
		if err != nil {
			t.RejectIn(step, fmt.Errorf("the emitted %s is no %s, which is the class that a writable.Raw %s keeps: %w", side, d.Class, side, err))
		}
		return err == nil
	}
	return func(k K, v V) {
		key, value = k, v
		if (keys == nil || fits("key", types.Key.Descriptor, keys(&key))) && (values == nil || fits("value", types.Value.Descriptor, values(&value))) {
			emit(k, v)
		}
	}
}

func rawChecker[T any](d *writable.Descriptor) func(*T) error {
	// A MapWritable, say, may hold classes that we do not know, and can still be carried.
	if !isRaw[T]() || d.Check == nil || d.NotKey != nil && d.Schema == "" {
		return nil
	}
	return func(raw *T) error { return d.Check(mem.Bytes(mem.AsString(raw))) }
}

// WatchSwaps returns two wrappers, for what a user's map is given and what it emits.
// They catch a raw key passed on as a value or the reverse, whose bytes may fit the
// other class.
func WatchSwaps[K1, V1, K2, V2 any](t *Task, step Step, from Types[K1, V1], emit func(K2, V2)) (given func(K1, V1), checked func(K2, V2)) {
	canSwap := isRaw[K2]() && isRaw[V1]() || isRaw[V2]() && isRaw[K1]()
	if step.At == "" || from.Key.Class == from.Value.Class || !canSwap {
		return nil, emit
	}
	var key, value any
	same := func(given, emitted any) bool {
		a, _ := given.(writable.Raw)
		b, _ := emitted.(writable.Raw)
		return len(a) > 0 && len(a) == len(b) && &mem.Bytes(string(a))[0] == &mem.Bytes(string(b))[0]
	}
	return func(k K1, v V1) { key, value = k, v }, func(k K2, v V2) {
		if same(value, k) || same(key, v) {
			t.RejectIn(step, fmt.Errorf("a writable.Raw cannot change sides, as the key stays a %s and the value a %s: read the input with its types", from.Key.Class, from.Value.Class))
			return
		}
		emit(k, v)
	}
}
