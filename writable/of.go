package writable

import (
	"encoding/binary"
	"reflect"
	"sync"
)

var types sync.Map // reflect.Type to *Type[T]

// Of returns the behaviour of T, or an error that names the field or method that
// keeps T from having one. The result is shared and must not be changed.
func Of[T any]() (*Type[T], error) {
	goType := reflect.TypeFor[T]()
	if t, ok := types.Load(goType); ok {
		return t.(*Type[T]), nil
	}
	c, err := compile(goType, directComparer[T]())
	if err != nil {
		return nil, err
	}
	t, _ := types.LoadOrStore(goType, newType[T](c, DefaultMaxDepth))
	return t.(*Type[T]), nil
}

func directComparer[T any]() comparer {
	type ordered interface{ Compare(T) int }
	if _, ok := any((*T)(nil)).(ordered); !ok {
		return nil
	}
	view := receiver[ordered](reflect.TypeFor[T]())
	return func(a, b address) int { return view(a).Compare(*at[T](b)) }
}

func newType[T any](c *compiled, maxDepth int) *Type[T] {
	maxDepth = depthOrDefault(maxDepth)
	codec, decode := c.codec, c.decoder(maxDepth)
	if m, ok := codec.(*methodCodec); ok && m.marshaler == nil {
		codec = m.fields // which is all that its encode would call
	}
	t := &Type[T]{
		Descriptor: c.descriptor(maxDepth),
		Append: func(dst []byte, v *T) ([]byte, error) {
			out, err := codec.encode(dst, addressOf(v), maxDepth)
			if err != nil {
				return dst, err
			}
			return out, nil
		},
		Decode: func(arena *Arena, data []byte, v *T) error { return decode(arena, data, addressOf(v)) },
	}
	if c.nests {
		t.withMaxDepth = func(levels int) *Type[T] { return newType[T](c, levels) }
	}
	if s, ok := c.codec.(*structCodec); ok && !c.recursive && !s.allText() {
		t.Decode = func(arena *Arena, data []byte, v *T) error {
			return whole(s.decode(arena, data, addressOf(v), maxDepth))
		}
	}
	t.specialise()
	return t
}

// specialise gives the commonest types functions that make no further call.
// Anything unusual, such as bad bytes, goes to the general ones.
func (t *Type[T]) specialise() {
	general := t.Decode
	switch t.Native {
	case NativeText:
		t.Append = func(dst []byte, v *T) ([]byte, error) { return appendText(dst, *at[string](addressOf(v))) }
		t.Decode = func(arena *Arena, data []byte, v *T) error {
			if len(data) == 0 || len(data) > 128 || int(data[0]) != len(data)-1 {
				return general(arena, data, v)
			}
			*at[string](addressOf(v)) = arena.String(data[1:])
			return nil
		}
	case NativeInt:
		t.Append = func(dst []byte, v *T) ([]byte, error) {
			return binary.BigEndian.AppendUint32(dst, *at[uint32](addressOf(v))), nil
		}
		t.Decode = func(arena *Arena, data []byte, v *T) error {
			if len(data) != 4 {
				return general(arena, data, v)
			}
			*at[uint32](addressOf(v)) = binary.BigEndian.Uint32(data)
			return nil
		}
	case NativeLong:
		t.Append = func(dst []byte, v *T) ([]byte, error) {
			return binary.BigEndian.AppendUint64(dst, *at[uint64](addressOf(v))), nil
		}
		t.Decode = func(arena *Arena, data []byte, v *T) error {
			if len(data) != 8 {
				return general(arena, data, v)
			}
			*at[uint64](addressOf(v)) = binary.BigEndian.Uint64(data)
			return nil
		}
	case NativeDouble:
		t.Append = func(dst []byte, v *T) ([]byte, error) {
			return binary.BigEndian.AppendUint64(dst, float64Bits(*at[float64](addressOf(v)))), nil
		}
		t.Decode = func(arena *Arena, data []byte, v *T) error {
			if len(data) != 8 {
				return general(arena, data, v)
			}
			*at[uint64](addressOf(v)) = readDouble(data)
			return nil
		}
	}
}
