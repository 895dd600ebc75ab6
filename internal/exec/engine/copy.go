package engine

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/types/layout"
	"github.com/marfil/marfil/writable"
)

// copier makes copies that share nothing with the original.
type copier[T any] struct {
	encoder[T]
	immutable bool
	// flat copies without encoding, where the type allows.
	flat  *mem.Cloner
	arena writable.Arena
}

func newCopier[T any](typ *writable.Type[T]) *copier[T] {
	c := &copier[T]{encoder: newEncoder(typ), immutable: mem.Immutable(reflect.TypeFor[T]())}
	if typ.GoType == reflect.TypeFor[T]() {
		c.flat = clonerOf(typ.GoType)
	}
	return c
}

// copy also returns the value's serialised size, and so proves that it has one.
func (c *copier[T]) copy(t *Task, value T) (T, int) {
	if c.flat != nil {
		c.value = value
		if size, ok := mem.Detach(c.flat, &c.value); ok {
			return c.value, size
		}
	}
	data, err := c.encode(value)
	if err == nil && !c.immutable {
		var zero T
		c.value = zero
		err = c.typ.Decode(&c.arena, data, &c.value)
		value = c.value
	}
	if err != nil {
		t.Reject(fmt.Errorf("emitted record: %w", err))
	}
	return value, len(data)
}

// clonerOf returns nil unless a type is made of numbers, strings and slices of
// numbers, so that a copy is what encoding and decoding it would give.
func clonerOf(t reflect.Type) *mem.Cloner {
	root, err := layout.Of(t)
	c := new(mem.Cloner)
	if err != nil || !addToCloner(c, root, 0) {
		return nil
	}
	return c
}

func addToCloner(c *mem.Cloner, n *layout.Node, offset uintptr) bool {
	switch {
	case isFixed(n):
		c.Fixed += n.MinSize()
	case n.Methods.Encoding:
		return false
	case n.Kind == layout.Text:
		c.Strings = append(c.Strings, offset)
	case n.Kind == layout.List && isFixed(n.Elem) && n.Elem.Type.Size() > 0:
		c.Fixed += n.MinSize()
		c.Slices = append(c.Slices, mem.SliceField{Offset: offset, InMemory: int(n.Elem.Type.Size()), Serialised: n.Elem.MinSize()})
	case n.Kind == layout.Struct && len(n.Fields) == n.Type.NumField():
		return !slices.ContainsFunc(n.Fields, func(f layout.Field) bool { return !addToCloner(c, f.Node, offset+f.Offset) })
	default:
		return false
	}
	return true
}

// isFixed reports a type whose values are all of one size, and hold no pointer.
func isFixed(root *layout.Node) bool {
	return !root.Any(func(n *layout.Node) bool {
		switch n.Kind {
		case layout.Struct:
			return n.Methods.Encoding || len(n.Fields) != n.Type.NumField()
		case layout.Null, layout.Bool, layout.Int8, layout.Int16, layout.Int32, layout.Int64, layout.Uint8, layout.Uint16, layout.Uint32, layout.Uint64,
			layout.Float32, layout.Float64, layout.Fixed, layout.MD5, layout.Array:
			return n.Methods.Encoding
		}
		return true
	})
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
		if t.Stopped() {
			return
		} else if !t.holding {
			emit(k, v)
			return
		}
		k, _ = keys.copy(t, k)
		v, _ = values.copy(t, v)
		held = append(held, record{k, v})
	}
}
