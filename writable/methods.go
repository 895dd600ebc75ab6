package writable

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"sync"

	"github.com/marfil/marfil/internal/types/javatext"
	"github.com/marfil/marfil/internal/types/layout"
)

type (
	marshaler interface {
		MarshalWritable(*Encoder)
		UnmarshalWritable(*Decoder)
	}
	hasher   interface{ Hash() int32 }
	comparer func(a, b address) int
)

// stackDepth bounds the nesting of values that are decoded only to call a
// method. Their own limit was applied when they were written or read.
const stackDepth = 100_000

// methodCodec is a type that overrides some of its behaviour. It decodes a value
// into scratch space to call a method, and leaves the rest to the fields.
type methodCodec struct {
	typ reflect.Type
	// fields is the type's codec without its methods, or nil if it has none.
	fields codec
	// counted says that a levelCodec around this one has counted its level.
	counted bool

	// Each of these is nil unless the type has the method.
	marshaler func(address) marshaler
	hasher    func(address) hasher
	stringer  func(address) fmt.Stringer
	comparer  comparer

	scratch sync.Pool
}

type scratch struct {
	value address
	arena Arena
	buf   []byte
}

func newMethodCodec(n *layout.Node, fields codec, compare comparer) *methodCodec {
	c := &methodCodec{typ: n.Type, fields: fields, counted: n.Recursive, comparer: compare}
	c.scratch.New = func() any { return &scratch{value: addressIn(reflect.New(n.Type))} }
	if n.Methods.Encoding {
		c.marshaler = receiver[marshaler](n.Type)
	}
	if n.Methods.Hash {
		c.hasher = receiver[hasher](n.Type)
	}
	if n.Methods.String {
		c.stringer = receiver[fmt.Stringer](n.Type)
	}
	if n.Methods.Compare && compare == nil {
		c.comparer = reflectedComparer(n.Type)
	}
	return c
}

// reflectedComparer serves the Compare method of a field, whose parameter type
// no generic function knows.
func reflectedComparer(t reflect.Type) comparer {
	method, _ := reflect.PointerTo(t).MethodByName("Compare")
	return func(a, b address) int {
		return int(method.Func.Call([]reflect.Value{a.value(t).Addr(), b.value(t)})[0].Int())
	}
}

var (
	encoders = sync.Pool{New: func() any { return new(Encoder) }}
	decoders = sync.Pool{New: func() any { return new(Decoder) }}
)

// inner is the depth left to the values that a marshaler nests in its own.
func (c *methodCodec) inner(depth int) int {
	if c.counted {
		return depth
	}
	return depth - 1
}

func (c *methodCodec) encode(dst []byte, v address, depth int) ([]byte, error) {
	if c.marshaler == nil {
		return c.fields.encode(dst, v, depth)
	}
	if c.inner(depth) < 0 {
		return dst, errTooDeep
	}
	out := encoders.Get().(*Encoder)
	*out = Encoder{buf: dst, depth: c.inner(depth)}
	c.marshaler(v).MarshalWritable(out)
	dst, err := out.buf, out.err
	*out = Encoder{}
	encoders.Put(out)
	return dst, err
}

func (c *methodCodec) decode(arena *Arena, b []byte, v address, depth int) ([]byte, error) {
	if c.marshaler == nil {
		return c.fields.decode(arena, b, v, depth)
	}
	if c.inner(depth) < 0 {
		return nil, errTooDeep
	}
	v.value(c.typ).SetZero()
	in := decoders.Get().(*Decoder)
	*in = Decoder{rest: b, arena: arena, depth: c.inner(depth)}
	c.marshaler(v).UnmarshalWritable(in)
	rest, err := in.rest, in.err
	*in = Decoder{}
	decoders.Put(in)
	return rest, err
}

// load decodes a value into scratch space, which the caller puts back.
func (c *methodCodec) load(b []byte, depth int) (*scratch, []byte, error) {
	s := c.scratch.Get().(*scratch)
	rest, err := c.decode(&s.arena, b, s.value, depth)
	return s, rest, err
}

// plain returns a loaded value as its fields would serialise it, or nothing if
// they cannot.
func (c *methodCodec) plain(s *scratch) []byte {
	var err error
	if s.buf, err = c.fields.encode(s.buf[:0], s.value, stackDepth); err != nil {
		return nil
	}
	return s.buf
}

func consumed(b, rest []byte) []byte { return b[:len(b)-len(rest)] }

func (c *methodCodec) skip(b []byte, depth int) ([]byte, error) {
	if c.marshaler == nil {
		return c.fields.skip(b, depth)
	}
	s, rest, err := c.load(b, depth)
	c.scratch.Put(s)
	return rest, err
}

func (c *methodCodec) compare(a, b []byte) (order int, _, _ []byte) {
	if c.comparer == nil && c.marshaler == nil {
		return c.fields.compare(a, b)
	}
	x, restA, errA := c.load(a, stackDepth)
	y, restB, errB := c.load(b, stackDepth)
	switch {
	case errA != nil || errB != nil:
		order = bytes.Compare(a, b)
	case c.comparer != nil:
		order = cmp.Compare(c.comparer(x.value, y.value), 0)
	case c.fields != nil:
		order, _, _ = c.fields.compare(c.plain(x), c.plain(y))
	default:
		order = bytes.Compare(consumed(a, restA), consumed(b, restB))
	}
	c.scratch.Put(x)
	c.scratch.Put(y)
	return order, restA, restB
}

func (c *methodCodec) hash(b []byte) (h int32, _ []byte) {
	if c.hasher == nil && c.marshaler == nil {
		return c.fields.hash(b)
	}
	s, rest, err := c.load(b, stackDepth)
	switch {
	case err != nil:
	case c.hasher != nil:
		h = c.hasher(s.value).Hash()
	case c.fields != nil:
		h, _ = c.fields.hash(c.plain(s))
	default:
		h = hashBytes(consumed(b, rest))
	}
	c.scratch.Put(s)
	return h, rest
}

// sortKey is called only if the fields decide the order.
func (c *methodCodec) sortKey(dst, b []byte) ([]byte, []byte) {
	if c.marshaler == nil {
		return c.fields.sortKey(dst, b)
	}
	s, rest, err := c.load(b, stackDepth)
	if err == nil {
		dst, _ = c.fields.sortKey(dst, c.plain(s))
	}
	c.scratch.Put(s)
	return dst, rest
}

func (c *methodCodec) print(dst, b []byte) ([]byte, []byte) {
	if c.stringer == nil && c.marshaler == nil {
		return c.fields.print(dst, b)
	}
	s, rest, err := c.load(b, stackDepth)
	switch {
	case err != nil:
	case c.stringer != nil:
		dst = javatext.AppendRepaired(dst, readOnly(c.stringer(s.value).String()))
	case c.fields != nil:
		dst, _ = c.fields.print(dst, c.plain(s))
	default:
		dst = appendHexPairs(dst, consumed(b, rest))
	}
	c.scratch.Put(s)
	return dst, rest
}
