// Package datum reads and writes the values of classes that are described at
// run time, by a type from package shape. It converts them between Hadoop's
// bytes, JSON, table cells and other versions of the same class.
package datum

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/marfil/marfil/internal/conf/limit"
	"github.com/marfil/marfil/internal/types/shape"
)

// Value is one decoded value. Its type's logical kind says which fields count.
type Value struct {
	// Null is set for an absent value, and for the kind Null.
	Null  bool
	nanos int32
	// Int holds an integer (the bits of an unsigned one), a Char, or a Bool as 0 or 1.
	Int   int64
	Float float64
	// Bytes holds Bytes, Text and UTF as UTF-8, and a Decimal as digits such as
	// -12.50, or 125E3 if its scale is negative or very large.
	Bytes []byte
	// Items holds a Struct's fields, a List's elements, or a Map's keys and values in turn.
	Items []Value

	// class is the class of an Any, whose one item is the value itself.
	class *dynamicClass
}

// Time returns a Timestamp, a Date or a Time (on 1 January 1970), in UTC.
func (v *Value) Time() time.Time { return time.Unix(v.Int, int64(v.nanos)).UTC() }

// SetTime makes v a Timestamp, a Date or a Time.
func (v *Value) SetTime(t time.Time) { *v = Value{Int: t.Unix(), nanos: int32(t.Nanosecond())} }

const secondsPerDay = 24 * 60 * 60

// Days returns a Date as days since 1970. Sqoop stores the midnight of its own
// time zone, so this is the day whose midnight in UTC is nearest.
func (v *Value) Days() int64 {
	days, _ := floorDiv(v.Int+secondsPerDay/2, secondsPerDay)
	return days
}

func floorDiv(a, b int64) (quotient, remainder int64) {
	if a%b < 0 {
		return a/b - 1, a%b + b
	}
	return a / b, a % b
}

func boolInt(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// Error is a fault inside a value.
type Error struct {
	// Field is the path to the field, such as links[2].url, or "" for the value itself.
	Field string
	// Offset counts from the value's first byte. It is -1 when no bytes were being read.
	Offset int
	Err    error
}

// Error names the field, the offset and the cause.
func (e *Error) Error() string {
	var place []string
	if e.Field != "" {
		place = append(place, "field "+e.Field)
	}
	if e.Offset >= 0 {
		place = append(place, "at byte "+strconv.Itoa(e.Offset))
	}
	if place == nil {
		return e.Err.Error()
	}
	return strings.Join(place, " ") + ": " + e.Err.Error()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// ErrUnknownClass is the cause when a value names a class that has no layout.
var ErrUnknownClass = errors.New("no schema for class")

// Limits bounds the work on one value. Zero means the default.
type Limits struct {
	// Depth is how deeply values may nest: 100.
	Depth int
	// Size is how many bytes a value may decompress to: 256 MiB.
	Size int
	// Items is how many fields and elements a value may hold: one for every 64
	// bytes of Size, which is about what each costs, and at least 4,194,304.
	Items int
}

func (l Limits) withDefaults() Limits {
	if l.Depth <= 0 {
		l.Depth = limit.Depth
	}
	if l.Size <= 0 {
		l.Size = limit.DecompressedSize
	}
	if l.Items <= 0 {
		l.Items = max(l.Size/64, 4<<20)
	}
	return l
}

// Coder converts the values of one class. It is for one goroutine, and reuses
// its memory: a Value lasts until the next call that takes a whole serialised
// value or a whole JSON value, or until Reset.
type Coder struct {
	// BytesAsText shows byte strings as text where they hold it, rather than as hex.
	BytesAsText bool
	// OnUnknownMember, if set, is told of a JSON member that a struct has no field
	// for, which is then left out rather than refused.
	OnUnknownMember func(name []byte)

	class  *Class
	limits Limits

	// The first fault sticks. Reading then yields zeros, so that code need
	// check only where it loops.
	err   *Error
	depth int

	source []byte // the whole of what Decode was given
	data   []byte // being read
	pos    int
	out    []byte // being written
	spare  []byte

	root Value
	slab []Value
	used int
	// inflated counts the bytes that parts of the value decompressed to.
	inflated int
	arena    []byte
	classes  map[string]*dynamicClass
	records  []openRecord
	avro     map[*shape.Type]Avro

	timeLayout int
}

// Reset frees the memory of the values that were decoded or parsed so far.
func (c *Coder) Reset() {
	clear(c.slab)
	c.slab, c.arena, c.used, c.inflated = c.slab[:0], c.arena[:0], 0, 0
}

// finish returns the sticky fault, and makes c ready for another call.
func (c *Coder) finish() error {
	err := c.err
	c.err, c.depth, c.source, c.data, c.pos, c.out = nil, 0, nil, nil, 0, nil
	if err == nil {
		return nil
	}
	return err
}

func (c *Coder) failAt(offset int, format string, args ...any) {
	if c.err == nil {
		c.err = &Error{Offset: offset, Err: fmt.Errorf(format, args...)}
	}
}

func (c *Coder) failf(format string, args ...any) { c.failAt(-1, format, args...) }

// failedIn reports whether there is a fault, and adds the field to its path.
func (c *Coder) failedIn(field string) bool {
	if c.err == nil {
		return false
	}
	const longestPath = 100
	switch path := c.err.Field; {
	case len(path) >= longestPath:
		c.err.Field = "..." + strings.TrimPrefix(path, "...")
	case path == "" || path[0] == '[':
		c.err.Field = field + path
	default:
		c.err.Field = field + "." + path
	}
	return true
}

func (c *Coder) failedAt(index int) bool {
	return c.err != nil && c.failedIn("["+strconv.Itoa(index)+"]")
}

// enter goes one level down, unless that is too deep; leave must follow it.
func (c *Coder) enter() bool {
	if c.depth++; c.depth > c.limits.Depth {
		c.failf("values nest deeper than the limit of %d (--max-depth)", c.limits.Depth)
	}
	return c.err == nil
}

func (c *Coder) leave() { c.depth-- }

// allowance is how many items the value at hand may have. Some take no bytes, so
// without a bound by size a tiny record could cost as much as the largest.
func (c *Coder) allowance() int {
	if c.source == nil {
		return c.limits.Items
	}
	const itemsPerByte = 16
	return min(c.limits.Items, c.limits.Items/64+itemsPerByte*(len(c.source)+c.inflated))
}

// items returns n zero values, or nil after a fault.
func (c *Coder) items(n int) []Value {
	if n > c.allowance()-c.used {
		c.failf("more than the limit of %d fields and elements in a value of this size (--max-decompressed-size raises it)", c.allowance())
	}
	if c.err != nil {
		return nil
	}
	c.used += n
	const largestSlab = 1 << 14
	if n > largestSlab/2 {
		return make([]Value, n)
	}
	if n > cap(c.slab)-len(c.slab) {
		c.slab = make([]Value, 0, min(2*(cap(c.slab)+n), largestSlab))
	}
	start := len(c.slab)
	c.slab = c.slab[:start+n]
	return c.slab[start : start+n : start+n]
}

// push adds a zero item to a collection of unknown length, and returns it.
func (c *Coder) push(v *Value) *Value {
	n := len(v.Items)
	if n == cap(v.Items) {
		c.used -= n
		larger := c.items(max(n+1, min(2*n+2, c.allowance()-c.used)))
		if larger == nil {
			return new(Value)
		}
		v.Items = larger[:copy(larger, v.Items)]
	}
	v.Items = v.Items[:n+1]
	return &v.Items[n]
}

// fields gives v the items of a struct. They can be indexed even after a fault.
func (c *Coder) fields(t *shape.Type, v *Value) []Value {
	if v.Items = c.items(len(t.Fields)); c.err != nil {
		v.Items = make([]Value, len(t.Fields))
	}
	return v.Items
}

// keep takes over what was appended to c.arena, and returns that part.
func (c *Coder) keep(grown []byte) []byte {
	start := len(c.arena)
	c.arena = grown
	return grown[start:len(grown):len(grown)]
}
