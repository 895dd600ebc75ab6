package parquet

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
)

var le = binary.LittleEndian

// slack is the capacity beyond their ends that lets buffers be read and written in whole words.
const slack = 32

// pool recycles buffers, which saves clearing and faulting in their memory. Its
// classes of size are a quarter of a power of two apart.
type pool[T any] [4 * 64]sync.Pool

var (
	bytePool  pool[byte]
	indexPool pool[uint32]
)

// sizeClass returns the least class that holds n, and its size.
func sizeClass(n int) (class, size int) {
	shift := max(bits.Len(uint(n-1)), 3) - 3
	steps := (n-1)>>shift + 1
	return 4*shift + steps, steps << shift
}

// get returns n elements of any content, with slack.
func (p *pool[T]) get(n int) []T {
	class, size := sizeClass(n + slack)
	if kept, ok := p[class].Get().(*[]T); ok {
		return (*kept)[:n]
	}
	return make([]T, n, size)
}

func (p *pool[T]) put(buffer []T) {
	if class, size := sizeClass(max(cap(buffer), 1)); size == cap(buffer) {
		p[class].Put(&buffer)
	}
}

// add is append for a buffer that nothing else refers to.
func (p *pool[T]) add(buffer, more []T) []T {
	if n := len(buffer) + len(more); len(more) > 0 && n+slack > cap(buffer) {
		larger := append(p.get(max(n, 2*len(buffer)))[:0], buffer...)
		p.put(buffer)
		buffer = larger
	}
	return append(buffer, more...)
}

// extend lengthens s by n elements of any content, and also returns those.
func extend[T any](s []T, n int) (all, added []T) {
	all = slices.Grow(s, n)[:len(s)+n]
	return all, all[len(s):]
}

func fill[T any](s []T, value T) {
	const few = 16
	for i := range min(few, len(s)) {
		s[i] = value
	}
	for done := few; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

func countLevel(levels []byte, level byte) int { return bytes.Count(levels, []byte{level}) }

// copyShort copies n bytes from src[from:] to dst[to:]. Both are slices to their
// capacity, and dst has slack. Most strings are short, and a call costs more than they do.
func copyShort(dst []byte, to int, src []byte, from, n int) {
	if n <= slack && from+slack <= len(src) {
		d, s := (*[slack]byte)(dst[to:]), (*[slack]byte)(src[from:])
		*(*[16]byte)(d[:]), *(*[16]byte)(d[16:]) = [16]byte(s[:]), [16]byte(s[16:])
	} else {
		copy(dst[to:], src[from:from+n])
	}
}
