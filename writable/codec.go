package writable

import (
	"reflect"
	"strings"

	"github.com/marfil/marfil/internal/types/layout"
)

// codec is the behaviour of one type. Each method that takes serialised bytes
// works on the value that they start with, and returns the bytes after it.
//
// depth is how many more levels the value may nest. The methods without it give
// some answer for malformed bytes, but rely on a caller to have checked the
// depth of a recursive type.
type codec interface {
	encode(dst []byte, v address, depth int) ([]byte, error)
	decode(arena *Arena, b []byte, v address, depth int) (rest []byte, err error)
	skip(b []byte, depth int) (rest []byte, err error)
	// compare's rests are meaningful only when the order is 0.
	compare(a, b []byte) (order int, restA, restB []byte)
	hash(b []byte) (h int32, rest []byte)
	sortKey(dst, b []byte) (key, rest []byte)
	print(dst, b []byte) (text, rest []byte)
}

// compiler turns a layout into codecs.
type compiler struct {
	done map[*layout.Node]codec
	// comparers holds, where generics could supply it, a way to call a type's
	// Compare method without reflection.
	comparers map[reflect.Type]comparer
}

func (c *compiler) compile(n *layout.Node) codec {
	if known := c.done[n]; known != nil {
		return known
	}
	if !n.Recursive {
		c.done[n] = c.withMethods(n)
		return c.done[n]
	}
	level := new(levelCodec)
	c.done[n] = level
	level.codec = c.withMethods(n)
	return level
}

func (c *compiler) withMethods(n *layout.Node) codec {
	if !overrides(n) {
		return c.byKind(n)
	}
	return newMethodCodec(n, c.byKind(n), c.comparers[n.Type])
}

func overrides(n *layout.Node) bool {
	return n.Methods.Encoding || n.Methods.Compare || n.Methods.Hash || n.Methods.String
}

// byKind returns the codec that n would have without its methods.
func (c *compiler) byKind(n *layout.Node) codec {
	switch n.Kind {
	case layout.Struct:
		return c.structOf(n)
	case layout.List, layout.Array:
		return c.listOf(n)
	case layout.Map:
		return newMapCodec(n.Type, c.compile(n.Key), c.compile(n.Elem), n.Key.MinSize()+n.Elem.MinSize())
	case layout.Optional:
		return &optionalCodec{c.compile(n.Elem), newAllocator(n.Elem.Type, isRecursive(n.Elem))}
	}
	return scalarCodec(n)
}

// scalarCodec returns nil for a Hidden type.
func scalarCodec(n *layout.Node) codec {
	size := int(n.Type.Size())
	switch n.Kind {
	case layout.Null:
		return nullCodec{}
	case layout.Bool:
		return &numberCodec{boolean, size}
	case layout.Int8, layout.Int16, layout.Int32, layout.Int64:
		return &numberCodec{signed, size}
	case layout.Uint8, layout.Uint16, layout.Uint32, layout.Uint64:
		return &numberCodec{unsigned, size}
	case layout.Float32, layout.Float64:
		return &numberCodec{float, size}
	case layout.VInt, layout.VLong:
		return vintCodec{size}
	case layout.Text:
		return textCodec{}
	case layout.UTF:
		return utfCodec{}
	case layout.UTF8:
		return legacyCodec{}
	case layout.Bytes:
		return bytesCodec{}
	case layout.Fixed:
		return fixedCodec{size}
	case layout.MD5:
		return md5Codec{fixedCodec{size}}
	case layout.Time:
		return newTimeCodec()
	}
	return nil
}

// An int is written as it lies in memory, so refuse to build where it is not a long.
const _ = uint(1<<64 - 1)

func (c *compiler) structOf(n *layout.Node) codec {
	s := new(structCodec)
	if len(n.Fields) < n.Type.NumField() {
		s.toZero = n.Type
	}
	for _, f := range n.Fields {
		s.add(fieldCodec{codec: c.compile(f.Node), name: f.GoName, offset: f.Offset, native: nativeOf(f.Node)})
	}
	return s
}

func (c *compiler) listOf(n *layout.Node) codec {
	list := &listCodec{elem: c.compile(n.Elem), elemSize: n.Elem.Type.Size(), length: n.Len, opening: "[", closing: "]"}
	if n.Kind == layout.List {
		list.alloc, list.minSize = newAllocator(n.Elem.Type, isRecursive(n.Elem)), n.Elem.MinSize()
	}
	if n.Type.PkgPath() == reflect.TypeFor[Null]().PkgPath() && strings.HasPrefix(n.Type.Name(), "Array[") {
		list.opening, list.closing = "ArrayWritable [valueClass=class "+n.Elem.Class+", values=[", "]]"
	}
	return list
}

var natives = map[layout.Kind]Native{
	layout.Null: NativeNull, layout.Text: NativeText, layout.Bytes: NativeBytes,
	layout.Int32: NativeInt, layout.Int64: NativeLong, layout.Float64: NativeDouble,
}

func nativeOf(n *layout.Node) Native {
	if overrides(n) {
		return NotNative
	}
	return natives[n.Kind]
}

func isRecursive(n *layout.Node) bool {
	return n.Any(func(n *layout.Node) bool { return n.Recursive })
}

// levelCodec counts one level of a recursive type.
type levelCodec struct{ codec }

func (c *levelCodec) encode(dst []byte, v address, depth int) ([]byte, error) {
	if depth <= 0 {
		return dst, errTooDeep
	}
	return c.codec.encode(dst, v, depth-1)
}

func (c *levelCodec) decode(arena *Arena, b []byte, v address, depth int) ([]byte, error) {
	if depth <= 0 {
		return nil, errTooDeep
	}
	return c.codec.decode(arena, b, v, depth-1)
}

func (c *levelCodec) skip(b []byte, depth int) ([]byte, error) {
	if depth <= 0 {
		return nil, errTooDeep
	}
	return c.codec.skip(b, depth-1)
}
