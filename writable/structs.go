package writable

import (
	"encoding/binary"
	"reflect"

	"github.com/marfil/marfil/internal/base/mem"
)

// structCodec is a struct: its fields in order.
type structCodec struct {
	fields []fieldCodec
	// steps are the fields, with those of nested structs in their place, which
	// is all that encode, decode and skip need.
	steps []fieldCodec
	// toZero is the struct's type if it has skipped fields, which decode clears.
	toZero reflect.Type
}

type fieldCodec struct {
	codec
	name   string
	offset uintptr
	// native spares the commonest fields a call through the interface.
	native Native
	// slice does the same for an empty one.
	slice bool
}

func (c *structCodec) add(f fieldCodec) {
	list, ok := f.codec.(*listCodec)
	f.slice = ok && list.alloc != nil
	c.fields = append(c.fields, f)
	nested, ok := f.codec.(*structCodec)
	if !ok || nested.toZero != nil {
		c.steps = append(c.steps, f)
		return
	}
	for _, step := range nested.steps {
		step.name, step.offset = f.name+"."+step.name, f.offset+step.offset
		c.steps = append(c.steps, step)
	}
}

func (c *structCodec) encode(dst []byte, v address, depth int) (_ []byte, err error) {
	for i := range c.steps {
		step := &c.steps[i]
		field := v.plus(step.offset)
		switch {
		case step.native == NativeText && len(*at[string](field)) <= 127:
			s := *at[string](field)
			if end := len(dst); len(s) < 16 && cap(dst)-end > 16 && mem.CanLoadWords(s) {
				room := (*[17]byte)(dst[end : end+17])
				low, high := mem.LoadWords(s)
				room[0] = byte(len(s))
				binary.LittleEndian.PutUint64(room[1:], low)
				binary.LittleEndian.PutUint64(room[9:], high)
				dst = dst[:end+1+len(s)]
			} else {
				dst = append(append(dst, byte(len(s))), s...)
			}
		case step.native == NativeInt:
			dst = binary.BigEndian.AppendUint32(dst, *at[uint32](field))
		case step.native == NativeLong:
			dst = binary.BigEndian.AppendUint64(dst, *at[uint64](field))
		case step.native == NativeDouble:
			dst = binary.BigEndian.AppendUint64(dst, float64Bits(*at[float64](field)))
		case step.slice && at[sliceHeader](field).len == 0:
			dst = binary.BigEndian.AppendUint32(dst, 0)
		default:
			if dst, err = step.encode(dst, field, depth); err != nil {
				return dst, inField(step.name, err)
			}
		}
	}
	return dst, nil
}

func (c *structCodec) decode(arena *Arena, b []byte, v address, depth int) (_ []byte, err error) {
	if c.toZero != nil {
		v.value(c.toZero).SetZero()
	}
	for i := range c.steps {
		step := &c.steps[i]
		field := v.plus(step.offset)
		switch {
		case step.native == NativeInt && len(b) >= 4:
			*at[uint32](field), b = binary.BigEndian.Uint32(b), b[4:]
		case step.native == NativeLong && len(b) >= 8:
			*at[uint64](field), b = binary.BigEndian.Uint64(b), b[8:]
		case step.native == NativeDouble && len(b) >= 8:
			*at[uint64](field), b = readDouble(b), b[8:]
		case step.native == NativeText && len(b) > 0 && b[0] == 0:
			*at[string](field), b = "", b[1:]
		case step.slice && len(b) >= 4 && binary.BigEndian.Uint32(b) == 0:
			*at[sliceHeader](field), b = sliceHeader{}, b[4:]
		default:
			if b, err = step.decode(arena, b, field, depth); err != nil {
				return nil, inField(step.name, err)
			}
		}
	}
	return b, nil
}

// allText reports whether the struct holds plain strings and nothing else.
func (c *structCodec) allText() bool {
	for _, step := range c.steps {
		if step.native != NativeText {
			return false
		}
	}
	return c.toZero == nil
}

// decodeAllText is decode for a whole record of an allText struct, whose
// strings can be parts of one copy.
func (c *structCodec) decodeAllText(arena *Arena, data []byte, v address) error {
	b := arena.Bytes(data)
	for i := range c.steps {
		payload, rest, err := cutText(b)
		if err != nil {
			return inField(c.steps[i].name, err)
		}
		*at[string](v.plus(c.steps[i].offset)), b = frozen(payload), rest
	}
	return whole(b, nil)
}

func (c *structCodec) skip(b []byte, depth int) (_ []byte, err error) {
	for i := range c.steps {
		if b, err = c.steps[i].skip(b, depth); err != nil {
			return nil, inField(c.steps[i].name, err)
		}
	}
	return b, nil
}

func (c *structCodec) compare(a, b []byte) (order int, _, _ []byte) {
	for i := 0; i < len(c.fields) && order == 0; i++ {
		order, a, b = c.fields[i].compare(a, b)
	}
	return order, a, b
}

func (c *structCodec) hash(b []byte) (h int32, _ []byte) {
	for i := range c.fields {
		field, rest := c.fields[i].hash(b)
		h, b = 31*h+field, rest
	}
	return h, b
}

func (c *structCodec) sortKey(dst, b []byte) ([]byte, []byte) {
	for i := range c.fields {
		dst, b = c.fields[i].sortKey(dst, b)
	}
	return dst, b
}

func (c *structCodec) print(dst, b []byte) ([]byte, []byte) {
	for i := range c.fields {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst, b = c.fields[i].print(dst, b)
	}
	return dst, b
}
