package avro

import (
	"errors"
	"fmt"
	"strings"

	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
)

var errShort = errors.New("it runs past the end of the data")

// slotSize is what a value takes in a vector, besides its bytes.
const slotSize = 8

// cursor reads Avro's binary encoding. The first fault sticks, and reading then gives zeros.
type cursor struct {
	data []byte
	at   int
	err  error

	limits format.Limits
	clocks clocks
	// spent is the memory that the record at hand takes, and depth how deep in it the cursor is.
	spent, depth int

	// These serve values that have no columns.
	coder  *datum.Coder
	leaves map[*step]*column.Vector
	used   []*column.Vector
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.at = len(c.data)
}

func inField(name string, err error) error {
	const longestPath = 100
	inner, ok := errors.AsType[*datum.Error](err)
	switch {
	case !ok:
		return &datum.Error{Field: name, Offset: -1, Err: err}
	case len(inner.Field) < longestPath:
		name += "." + inner.Field
	default:
		name = "..." + strings.TrimPrefix(inner.Field, "...")
	}
	return &datum.Error{Field: name, Offset: -1, Err: inner.Err}
}

// spend counts memory against the limit, and reports whether all is well.
func (c *cursor) spend(bytes int) bool {
	if c.spent += bytes; c.spent > c.limits.Record {
		c.failSize()
	}
	return c.err == nil
}

func (c *cursor) failSize() {
	c.fail(fmt.Errorf("the record is larger than the limit of %v (--max-record-size)", bytesize.Size(c.limits.Record)))
}

// enter goes one level down. The caller lowers depth again.
func (c *cursor) enter() {
	if c.depth++; c.depth > c.limits.Depth {
		c.fail(fmt.Errorf("values nest deeper than the limit of %d (--max-depth)", c.limits.Depth))
	}
}

func (c *cursor) long() int64 {
	var n uint64
	data, at := c.data, c.at
	for shift := uint(0); uint(at) < uint(len(data)); shift += 7 {
		b := data[at]
		if at++; shift == 63 && b > 1 {
			c.fail(errors.New("a number has more than 64 bits"))
			return 0
		}
		if n |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			c.at = at
			return int64(n>>1) ^ -int64(n&1)
		}
	}
	c.fail(errShort)
	return 0
}

func (c *cursor) int() int64 {
	n := c.long()
	if n != int64(int32(n)) {
		c.fail(fmt.Errorf("%d does not fit an int", n))
	}
	return n
}

// index reads which of some branches or symbols follows, or gives -1.
func (c *cursor) index(count int, what string) int {
	if at := c.at; at < len(c.data) && c.data[at]&0x81 == 0 && int(c.data[at]>>1) < count {
		c.at++
		return int(c.data[at] >> 1)
	}
	n := c.long()
	if n < 0 || n >= int64(count) {
		c.fail(fmt.Errorf("it names %s number %d, of %d", what, n, count))
	}
	if c.err != nil {
		return -1
	}
	return int(n)
}

// take returns the next bytes, or nil after a fault.
func (c *cursor) take(n int64) []byte {
	if uint64(n) > uint64(len(c.data)-c.at) {
		c.failLength(n)
		return nil
	}
	c.at += int(n)
	return c.data[c.at-int(n) : c.at]
}

func (c *cursor) failLength(n int64) {
	c.fail(fmt.Errorf("it needs %d bytes, and %d are left", n, len(c.data)-c.at))
}

// bytes reads a string, a bytes or a fixed.
func (c *cursor) bytes(written *node) []byte {
	if written.kind == kindFixed {
		return c.take(int64(written.Size))
	}
	return c.take(c.long())
}

// items visits the elements of an array or a map, each of which takes some memory.
func (c *cursor) items(size int, visit func()) {
	c.enter()
	for count := c.long(); count != 0 && c.err == nil; count = c.long() {
		if count < 0 {
			count = -count
			c.long() // their size in bytes
		}
		if count < 0 || count > int64(c.limits.Record/size) {
			c.failSize()
		}
		for c.spend(int(count) * size); count > 0 && c.err == nil; count-- {
			visit()
		}
	}
	c.depth--
}

// skip passes over a value.
func (c *cursor) skip(n *node) {
	switch n.kind {
	case kindBoolean:
		c.take(1)
	case kindInt, kindLong, kindEnum:
		c.long()
	case kindFloat:
		c.take(4)
	case kindDouble:
		c.take(8)
	case kindBytes, kindString, kindFixed:
		c.bytes(n)
	case kindUnion:
		if i := c.index(len(n.parts), "branch"); i >= 0 {
			c.skip(n.parts[i])
		}
	case kindRecord:
		c.enter()
		for i := 0; i < len(n.parts) && c.spend(1); i++ {
			c.skip(n.parts[i])
		}
		c.depth--
	case kindArray, kindMap:
		c.items(1, func() {
			if n.kind == kindMap {
				c.take(c.long())
			}
			c.skip(n.parts[0])
		})
	}
}
