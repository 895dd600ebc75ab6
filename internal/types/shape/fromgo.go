package shape

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/types/layout"
)

// FromGo returns the layout of the bytes that package writable writes for a Go
// type. A type that encodes itself, in whole or in part, has none.
func FromGo(goType reflect.Type) (*Type, error) {
	node, err := layout.Of(goType)
	if err != nil {
		return nil, err
	}
	node.Walk(func(path string, n *layout.Node) bool {
		if _, known := hadoopClass(n); n.Methods.Encoding && !known && err == nil {
			err = fmt.Errorf("%s encodes itself with MarshalWritable, so it has no schema", path)
		}
		return !n.Methods.Encoding
	})
	if err != nil {
		return nil, err
	}
	t := fromNode(node, map[*layout.Node]*Type{})
	if t.Name != "" && !t.Contains(func(inner *Type) bool { return slices.Contains(inner.children(), t) }) {
		t.Name = ""
	}
	return t, check([]*Type{t})
}

// hadoopClass recognises the Go types of MapWritable, UTF8 and the like.
func hadoopClass(n *layout.Node) (*Type, bool) {
	switch {
	case n.Methods.Encoding:
		t, ok := Builtin(n.Class)
		return t, ok && strings.HasSuffix(n.Type.PkgPath(), "/marfil/writable")
	case n.Kind == layout.UTF8:
		return Builtin(IO + "UTF8")
	case n.Kind == layout.MD5:
		return Builtin(IO + "MD5Hash")
	}
	return nil, false
}

var goKinds = map[layout.Kind]Kind{
	layout.Null: Null, layout.Bool: Bool, layout.Float32: F32, layout.Float64: F64,
	layout.Int8: I8, layout.Int16: I16, layout.Int32: I32, layout.Int64: I64, layout.VInt: VInt, layout.VLong: VLong,
	layout.Uint8: U8, layout.Uint16: U16, layout.Uint32: U32, layout.Uint64: U64,
	layout.Text: Text, layout.UTF: UTF, layout.Bytes: Bytes, layout.Fixed: Bytes, layout.Time: Timestamp,
	layout.Struct: Struct, layout.List: List, layout.Array: List, layout.Map: Map, layout.Optional: Optional,
}

func fromNode(n *layout.Node, done map[*layout.Node]*Type) *Type {
	if n == nil || done[n] != nil {
		return done[n]
	}
	if t, ok := hadoopClass(n); ok {
		return t
	}
	t := Of(goKinds[n.Kind])
	done[n] = t
	switch n.Kind {
	case layout.Fixed, layout.Array:
		t.Len = Length{Fixed: n.Len}
	case layout.Time:
		t.Unit = Sqoop
	}
	if t.Kind >= Struct {
		t.Name, _, _ = strings.Cut(n.Type.Name(), "[")
	}
	t.Key, t.Elem = fromNode(n.Key, done), fromNode(n.Elem, done)
	for _, f := range n.Fields {
		t.Fields = append(t.Fields, Field{f.Name, fromNode(f.Node, done), f.Former})
	}
	return t
}
