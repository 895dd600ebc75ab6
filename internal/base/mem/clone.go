package mem

import "unsafe"

// Cloner describes where a type's strings and its slices without pointers lie. It
// cuts copies of them from chunks, and is for one goroutine.
type Cloner struct {
	// Fixed is the serialised size of all but the strings and the slices' elements.
	Fixed   int
	Strings []uintptr
	Slices  []SliceField

	chunk []uint64
	used  int
}

// SliceField is a slice's offset in a value, and the sizes of one element.
type SliceField struct {
	Offset               uintptr
	InMemory, Serialised int
}

const (
	// A kept copy pins its chunk, so chunks are small.
	chunkWords = 1 << 10
	// maxShortString is the longest string whose serialised length is one byte.
	maxShortString = 127
	maxClonedSlice = 1 << 30
)

type sliceHeader struct {
	first    unsafe.Pointer
	len, cap int
}

// Detach gives *v strings and slices of its own, and returns its serialised size.
// It reports false, and leaves an equal value, for one that is unusually long.
func Detach[T any](c *Cloner, v *T) (size int, ok bool) { return c.detach(unsafe.Pointer(v)) }

func (c *Cloner) detach(v unsafe.Pointer) (size int, ok bool) {
	size = c.Fixed
	for _, offset := range c.Strings {
		s := (*string)(unsafe.Add(v, offset))
		if len(*s) > maxShortString {
			return 0, false
		}
		if size += 1 + len(*s); len(*s) > 0 {
			*s = unsafe.String((*byte)(c.copy(unsafe.Pointer(unsafe.StringData(*s)), len(*s))), len(*s))
		} else {
			*s = ""
		}
	}
	for i := range c.Slices {
		field := &c.Slices[i]
		switch s := (*sliceHeader)(unsafe.Add(v, field.Offset)); {
		case s.len > maxClonedSlice:
			return 0, false
		case s.len > 0:
			s.first, s.cap = c.copy(s.first, s.len*field.InMemory), s.len
			size += s.len * field.Serialised
		case s.first != nil:
			*s = sliceHeader{}
		}
	}
	return size, true
}

func (c *Cloner) copy(from unsafe.Pointer, size int) unsafe.Pointer {
	words := (size + 7) / 8
	var own []uint64
	switch {
	case words > chunkWords/4:
		own = make([]uint64, words)
	case words > len(c.chunk)-c.used:
		c.chunk, c.used = make([]uint64, chunkWords), 0
		fallthrough
	default:
		own, c.used = c.chunk[c.used:], c.used+words
	}
	to := unsafe.Pointer(&own[0])
	copy(unsafe.Slice((*byte)(to), size), unsafe.Slice((*byte)(from), size))
	return to
}

// Identity returns a comparable value that is the same for all copies of one
// interface value, whose own type need not be comparable.
func Identity(v any) any { return *(*[2]unsafe.Pointer)(unsafe.Pointer(&v)) }
