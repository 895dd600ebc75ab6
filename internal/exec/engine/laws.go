package engine

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"

	"github.com/marfil/marfil/internal/base/parallel"
)

const (
	triedKeys   = 256
	triedValues = 6
)

// Laws checks, in a trial, that a fold or combiner gives the same result however
// its values are ordered and grouped. It tries the first values of the first keys.
type Laws[K, V any] struct {
	Step  Step
	Types Types[K, V]
	// Combine turns some values of a key into fewer.
	Combine func(t *Task, key K, values []V, emit func(V)) error

	mu     sync.Mutex
	values map[string][][]byte
}

// Watch wraps the emit function that feeds the fold or combiner.
func (l *Laws[K, V]) Watch(t *Task, emit func(K, V)) func(K, V) {
	if t.Trial() == nil || l.Combine == nil {
		return emit
	}
	keys, values := newEncoder(l.Types.Key), newEncoder(l.Types.Value)
	return func(k K, v V) {
		key, keyErr := keys.encode(k)
		value, valueErr := values.encode(v)
		if keyErr == nil && valueErr == nil {
			if err := l.try(t, k, l.add(key, value)); err != nil {
				t.Fail(l.Step.Blame(fmt.Errorf("key %s: %w", shortened(printBytes(l.Types.Key.Descriptor, key)), err)))
			}
		}
		emit(k, v)
	}
}

// add returns the key's values so far, or nil if it has had its share of trials.
func (l *Laws[K, V]) add(key, value []byte) [][]byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.values == nil {
		l.values = map[string][][]byte{}
	}
	known := l.values[string(key)]
	if len(known) == triedValues || known == nil && len(l.values) == triedKeys {
		return nil
	}
	known = append(known, bytes.Clone(value))
	l.values[string(key)] = known
	return known
}

func (l *Laws[K, V]) try(t *Task, key K, values [][]byte) (verdict error) {
	if len(values) == 0 {
		return nil
	}
	// It takes a few values to tell groupings apart, and a unit test may have but one.
	for len(values) < 4 {
		values = slices.Concat(values, values)
	}
	reversed := slices.Clone(values)
	slices.Reverse(reversed)
	combine := func(groups ...[][]byte) [][]byte { return l.combine(t.Aside(), key, slices.Concat(groups...)) }
	// A function may refuse a repeated value. The real run tells of any other failure.
	_ = parallel.Guard(func() error {
		want := combine(values)
		if got := combine(combine(values[:1]), combine(values[1:])); !l.same(got, want) {
			verdict = l.explain("grouping", values, want, got)
		} else if got := combine(reversed); !l.same(got, want) {
			verdict = l.explain("order", values, want, got)
		}
		return nil
	})
	return verdict
}

// combine gives the function fresh values each time, as it may change them.
func (l *Laws[K, V]) combine(t *Task, key K, values [][]byte) (results [][]byte) {
	if len(values) == 0 {
		return nil
	}
	err := l.Combine(t, key, l.decode(values), func(value V) {
		data, err := l.Types.Value.Append(nil, &value)
		if err != nil {
			panic(err)
		}
		results = append(results, data)
	})
	if err != nil {
		panic(err)
	}
	return results
}

func (l *Laws[K, V]) decode(data [][]byte) []V {
	values := make([]V, len(data))
	for i := range data {
		if err := l.Types.Value.Decode(nil, data[i], &values[i]); err != nil {
			panic(err)
		}
	}
	return values
}

func (l *Laws[K, V]) same(a, b [][]byte) bool {
	x, y := l.decode(slices.SortedFunc(slices.Values(a), bytes.Compare)), l.decode(slices.SortedFunc(slices.Values(b), bytes.Compare))
	return nearlyEqual(reflect.ValueOf(x), reflect.ValueOf(y))
}

func (l *Laws[K, V]) explain(what string, values, want, got [][]byte) error {
	return fmt.Errorf("the result depends on the %s of the values, which varies on real data: %v give %v one way and %v another",
		what, l.decode(values), l.decode(want), l.decode(got))
}

// nearlyEqual is reflect.DeepEqual but for the last digits of floats.
func nearlyEqual(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return a.IsValid() == b.IsValid() && !a.IsValid()
	}
	all := func(n int, part func(reflect.Value, int) reflect.Value) bool {
		for i := range n {
			if !nearlyEqual(part(a, i), part(b, i)) {
				return false
			}
		}
		return true
	}
	switch a.Kind() {
	case reflect.Float32, reflect.Float64:
		x, y, tolerance := a.Float(), b.Float(), 1e-9
		if a.Kind() == reflect.Float32 {
			tolerance = 1e-4
		}
		return x == y || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= tolerance*max(1, min(math.Abs(x), math.Abs(y)))
	case reflect.Struct:
		return all(a.NumField(), reflect.Value.Field)
	case reflect.Slice, reflect.Array:
		return a.Len() == b.Len() && all(a.Len(), reflect.Value.Index)
	case reflect.Pointer, reflect.Interface:
		return nearlyEqual(a.Elem(), b.Elem())
	case reflect.Map:
		keys := a.MapKeys()
		return a.Len() == b.Len() && all(len(keys), func(m reflect.Value, i int) reflect.Value { return m.MapIndex(keys[i]) })
	}
	return !a.Comparable() || a.Equal(b)
}
