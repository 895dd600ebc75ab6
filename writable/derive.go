package writable

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"sync"

	"github.com/marfil/marfil/internal/types/layout"
)

// compiled is what is derived from a Go type once.
type compiled struct {
	node  *layout.Node
	codec codec
	// recursive types must have their depth checked before most codec methods.
	recursive bool
	// nests says that the limit on depth can matter.
	nests bool
}

func compile(t reflect.Type, compare comparer) (*compiled, error) {
	n, err := layout.Of(t)
	if err != nil {
		return nil, err
	}
	c := compiler{done: map[*layout.Node]codec{}}
	if n.Methods.Compare {
		c.comparers = map[reflect.Type]comparer{t: compare}
	}
	recursive := isRecursive(n)
	return &compiled{n, c.compile(n), recursive, recursive || n.HasOwnEncoding()}, nil
}

var compiledTypes sync.Map // reflect.Type to *compiled

// compiledFor is compile for types that turn up at run time.
func compiledFor(t reflect.Type) (*compiled, error) {
	if c, ok := compiledTypes.Load(t); ok {
		return c.(*compiled), nil
	}
	c, err := compile(t, nil)
	if err == nil {
		compiledTypes.Store(t, c)
	}
	return c, err
}

func depthOrDefault(levels int) int {
	if levels <= 0 {
		return DefaultMaxDepth
	}
	return min(levels, stackDepth)
}

// decoder returns the function that decodes a whole record.
func (c *compiled) decoder(maxDepth int) func(*Arena, []byte, address) error {
	if s, ok := c.codec.(*structCodec); ok && s.allText() {
		return s.decodeAllText
	}
	return func(arena *Arena, data []byte, v address) error {
		// Unchecked, each level could claim memory for the same bytes.
		if c.recursive {
			if err := whole(c.codec.skip(data, maxDepth)); err != nil {
				return err
			}
		}
		return whole(c.codec.decode(arena, data, v, maxDepth))
	}
}

func (c *compiled) descriptor(maxDepth int) *Descriptor {
	n, codec, decode := c.node, c.codec, c.decoder(maxDepth)
	check := func(data []byte) error { return whole(codec.skip(data, maxDepth)) }
	d := &Descriptor{
		Class: n.Class, GoType: n.Type, NotKey: whyNotKey(n), Native: nativeOf(n), Check: check,
		AppendString: func(dst, data []byte) ([]byte, error) {
			if err := check(data); err != nil {
				return dst, err
			}
			dst, _ = codec.print(dst, data)
			return dst, nil
		},
		DecodeAny: func(data []byte, target any) error {
			p := reflect.ValueOf(target)
			if p.Kind() != reflect.Pointer || p.IsNil() || p.Type().Elem() != n.Type {
				return fmt.Errorf("cannot decode %s into %T", n.Type, target)
			}
			return decode(nil, data, addressIn(p))
		},
	}
	d.AppendText = d.AppendString
	if n.Kind == layout.Text && !n.Methods.Encoding && !n.Methods.String {
		d.AppendText = appendPayload
	}
	c.addKeyFunctions(d)
	if c.nests {
		d.withMaxDepth = func(levels int) *Descriptor { return c.descriptor(depthOrDefault(levels)) }
	}
	return d
}

func (c *compiled) addKeyFunctions(d *Descriptor) {
	codec, recursive, check := c.codec, c.recursive, d.Check
	d.Compare = func(a, b []byte) int {
		if recursive && (check(a) != nil || check(b) != nil) {
			return bytes.Compare(a, b)
		}
		order, _, _ := codec.compare(a, b)
		return order
	}
	d.Hash = func(data []byte) int32 {
		if recursive && check(data) != nil {
			return 0
		}
		h, _ := codec.hash(data)
		return h
	}
	if c.node.Any(func(n *layout.Node) bool { return n.Methods.Compare || n.Kind == layout.Hidden }) {
		return
	}
	d.AppendSortKey = func(dst, data []byte) []byte {
		if recursive && check(data) != nil {
			return dst
		}
		dst, _ = codec.sortKey(dst, data)
		return dst
	}
	d.specialiseKeys()
}

// specialiseKeys gives ints and longs functions that make no further call.
//
//go:noinline
func (d *Descriptor) specialiseKeys() {
	size := map[Native]int{NativeInt: 4, NativeLong: 8}[d.Native]
	if size == 0 {
		return
	}
	d.Hash = func(data []byte) int32 {
		if len(data) < size {
			return 0
		}
		return int32(binary.BigEndian.Uint32(data[size-4:]))
	}
	d.AppendSortKey = func(dst, data []byte) []byte {
		switch {
		case len(data) < size:
			return dst
		case size == 4:
			return binary.BigEndian.AppendUint32(dst, binary.BigEndian.Uint32(data)^1<<31)
		}
		return binary.BigEndian.AppendUint64(dst, binary.BigEndian.Uint64(data)^1<<63)
	}
}

// whyNotKey finds a part of the type that lacks an order or a hash.
func whyNotKey(root *layout.Node) (err error) {
	lacks := func(what, method string, has func(layout.Methods) bool) {
		root.Walk(func(path string, n *layout.Node) bool {
			if err == nil && n.Kind == layout.Hidden && !has(n.Methods) {
				err = fmt.Errorf("%s has no %s: %s has no %s method, and its fields cannot stand in for one (%w)",
					path, what, n.Type, method, n.WhyHidden)
			}
			return !has(n.Methods)
		})
	}
	lacks("order", "Compare", func(m layout.Methods) bool { return m.Compare })
	lacks("hash", "Hash", func(m layout.Methods) bool { return m.Hash })
	return err
}
