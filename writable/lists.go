package writable

import (
	"cmp"
	"errors"
)

var errEmptyElement = errors.New("MarshalWritable wrote no bytes for an element of a slice or map")

// listCodec is a slice, which has a count in front, or an array, which has none.
type listCodec struct {
	elem     codec
	elemSize uintptr
	// alloc is nil for an array.
	alloc *allocator
	// minSize is the fewest bytes of a slice's element; length is an array's.
	minSize, length int
	// opening and closing surround the printed elements.
	opening, closing string
}

func (c *listCodec) count(b []byte) (int, []byte, error) {
	if c.alloc == nil {
		return c.length, b, nil
	}
	return cutCount(b, c.minSize)
}

func (c *listCodec) encode(dst []byte, v address, depth int) (_ []byte, err error) {
	n := c.length
	if c.alloc != nil {
		slice := at[sliceHeader](v)
		v, n = slice.first, slice.len
		dst, err = appendCount(dst, n)
	}
	if numbers, ok := c.elem.(*numberCodec); ok && err == nil {
		return numbers.encodeAll(dst, v, n), nil
	}
	for i := 0; i < n && err == nil; i++ {
		start := len(dst)
		dst, err = c.elem.encode(dst, v.plus(uintptr(i)*c.elemSize), depth)
		if err == nil && len(dst)-start < c.minSize {
			err = errEmptyElement
		}
	}
	return dst, err
}

func (c *listCodec) decode(arena *Arena, b []byte, v address, depth int) ([]byte, error) {
	n, b, err := c.count(b)
	if c.alloc != nil {
		slice := sliceHeader{len: n, cap: n}
		if n > 0 {
			slice.first = c.alloc.make(arena, n)
		}
		*at[sliceHeader](v) = slice
		v = slice.first
	}
	if numbers, ok := c.elem.(*numberCodec); ok && err == nil && n*numbers.size <= len(b) {
		numbers.decodeAll(b[:n*numbers.size], v)
		return b[n*numbers.size:], nil
	}
	for i := 0; i < n && err == nil; i++ {
		b, err = c.elem.decode(arena, b, v.plus(uintptr(i)*c.elemSize), depth)
	}
	return b, err
}

func (c *listCodec) skip(b []byte, depth int) ([]byte, error) {
	n, b, err := c.count(b)
	for ; n > 0 && err == nil; n-- {
		b, err = c.elem.skip(b, depth)
	}
	return b, err
}

func (c *listCodec) compare(a, b []byte) (order int, _, _ []byte) {
	m, a, _ := c.count(a)
	n, b, _ := c.count(b)
	for range min(m, n) {
		if order, a, b = c.elem.compare(a, b); order != 0 {
			return order, a, b
		}
	}
	return cmp.Compare(m, n), a, b
}

// hash is that of Java's List.
func (c *listCodec) hash(b []byte) (int32, []byte) {
	n, b, _ := c.count(b)
	h := int32(1)
	for range n {
		elem, rest := c.elem.hash(b)
		h, b = 31*h+elem, rest
	}
	return h, b
}

func (c *listCodec) sortKey(dst, b []byte) ([]byte, []byte) {
	n, b, _ := c.count(b)
	for range n {
		dst, b = c.elem.sortKey(append(dst, 1), b)
	}
	return append(dst, 0), b
}

func (c *listCodec) print(dst, b []byte) ([]byte, []byte) {
	n, b, _ := c.count(b)
	dst = append(dst, c.opening...)
	for i := range n {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst, b = c.elem.print(dst, b)
	}
	return append(dst, c.closing...), b
}

// optionalCodec is a pointer: a boolean, and if it is true the value.
type optionalCodec struct {
	elem  codec
	alloc *allocator
}

func cutPresence(b []byte) (present byte, rest []byte, err error) {
	if len(b) == 0 {
		return 0, nil, errShort
	}
	return min(b[0], 1), b[1:], nil
}

func (c *optionalCodec) encode(dst []byte, v address, depth int) ([]byte, error) {
	target := *at[address](v)
	if target.isNil() {
		return append(dst, 0), nil
	}
	return c.elem.encode(append(dst, 1), target, depth)
}

func (c *optionalCodec) decode(arena *Arena, b []byte, v address, depth int) ([]byte, error) {
	present, b, err := cutPresence(b)
	if present == 0 {
		*at[address](v) = address{}
		return b, err
	}
	target := c.alloc.make(arena, 1)
	*at[address](v) = target
	return c.elem.decode(arena, b, target, depth)
}

func (c *optionalCodec) skip(b []byte, depth int) ([]byte, error) {
	present, b, err := cutPresence(b)
	if present == 0 {
		return b, err
	}
	return c.elem.skip(b, depth)
}

func (c *optionalCodec) compare(a, b []byte) (int, []byte, []byte) {
	x, a, _ := cutPresence(a)
	y, b, _ := cutPresence(b)
	if x == 0 || y == 0 {
		return cmp.Compare(x, y), a, b
	}
	return c.elem.compare(a, b)
}

func (c *optionalCodec) hash(b []byte) (int32, []byte) {
	present, b, _ := cutPresence(b)
	if present == 0 {
		return 0, b
	}
	return c.elem.hash(b)
}

func (c *optionalCodec) sortKey(dst, b []byte) ([]byte, []byte) {
	present, b, _ := cutPresence(b)
	if dst = append(dst, present); present == 0 {
		return dst, b
	}
	return c.elem.sortKey(dst, b)
}

func (c *optionalCodec) print(dst, b []byte) ([]byte, []byte) {
	present, b, _ := cutPresence(b)
	if present == 0 {
		return append(dst, "null"...), b
	}
	return c.elem.print(dst, b)
}
