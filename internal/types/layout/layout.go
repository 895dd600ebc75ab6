// Package layout reflects a Go type into the tree of fields that decides its
// serialised form. Packages writable and schema, and the CSV and SQL formats,
// all work from this one tree, so they agree on names, tags and refusals.
package layout

import "reflect"

// Kind is a serialised form. Numbers are big-endian.
type Kind int

// The kinds, with their Go types and bytes.
const (
	Null     Kind = iota // a struct without fields: nothing
	Bool                 // one byte
	Int8                 // 1 byte
	Int16                // 2 bytes
	Int32                // 4 bytes
	Int64                // int64 and int: 8 bytes
	Uint8                // 1 byte
	Uint16               // 2 bytes
	Uint32               // 4 bytes
	Uint64               // uint64 and uint: 8 bytes
	VInt                 // writable.VInt, or an int32 tagged vint
	VLong                // writable.VLong, or an int64 or int tagged vint
	Float32              // 4 bytes
	Float64              // 8 bytes
	Text                 // string: vint length, bytes
	UTF                  // writable.UTF, or a string tagged utf: Java's writeUTF
	UTF8                 // writable.UTF8: the legacy class, like UTF but for NUL
	Bytes                // []byte: i32 length, bytes
	Fixed                // [Len]byte: the bytes
	MD5                  // writable.MD5Hash: 16 bytes
	Time                 // time.Time: i64 milliseconds, i32 nanoseconds of the second
	Struct               // Fields in order
	List                 // slice: i32 count, Elem each
	Array                // Len times Elem
	Map                  // i32 count, then Key and Elem each, in key order
	Optional             // pointer: a bool, and if it is true Elem
	Hidden               // a type with its own encoding whose fields cannot be followed
)

// Node describes one type. Nodes are shared and must not be changed. The nodes
// of a recursive type form a cycle.
type Node struct {
	Kind Kind
	Type reflect.Type
	// Class is the Java class name of the type when it is a key or a value.
	Class string

	Fields    []Field // of a Struct, without the skipped ones
	Key, Elem *Node
	Len       int

	// Methods are the overrides that the type declares. With Methods.Encoding,
	// Kind describes the Go value but not its bytes.
	Methods Methods
	// Recursive marks a node at which a cycle closes. Every cycle has one.
	Recursive bool
	// WhyHidden says what stands in the way of following a Hidden type's fields.
	WhyHidden error
}

// Field is a serialised field of a struct.
type Field struct {
	*Node
	// Name is the name in the tag, or else GoName.
	Name   string
	GoName string
	// Former lists the names that the field had in older files.
	Former []string
	// Index is the field's number for package reflect.
	Index  int
	Offset uintptr
}

// Walk calls visit once for n and for each node that n leads to, parents first.
// The path names the node, as in "Order.Lines[].Price". Walk passes over a
// node's children when visit returns false.
func (n *Node) Walk(visit func(path string, n *Node) bool) {
	seen := map[*Node]bool{}
	var walk func(path string, n *Node)
	walk = func(path string, n *Node) {
		if n == nil || seen[n] {
			return
		}
		seen[n] = true
		if !visit(path, n) {
			return
		}
		for _, f := range n.Fields {
			walk(path+"."+f.GoName, f.Node)
		}
		walk(path+"[key]", n.Key)
		if n.Kind != Optional {
			path += "[]"
		}
		walk(path, n.Elem)
	}
	walk(n.Type.String(), n)
}

// Any reports whether match holds for n or for a node that n leads to.
func (n *Node) Any(match func(*Node) bool) bool {
	found := false
	n.Walk(func(_ string, n *Node) bool {
		found = found || match(n)
		return !found
	})
	return found
}

// HasOwnEncoding reports whether methods write n or any part of it, so that the
// tree does not describe the bytes.
func (n *Node) HasOwnEncoding() bool {
	return n.Any(func(n *Node) bool { return n.Methods.Encoding })
}

// MinSize is the fewest bytes that a value takes. A type with its own encoding
// counts as one byte.
func (n *Node) MinSize() int {
	if n.Methods.Encoding {
		return 1
	}
	switch n.Kind {
	case Null:
		return 0
	case Int16, Uint16, UTF, UTF8:
		return 2
	case Int32, Uint32, Float32, Bytes, List, Map:
		return 4
	case Int64, Uint64, Float64:
		return 8
	case Time:
		return 12
	case Fixed, MD5:
		return n.Len
	case Array:
		return n.Len * n.Elem.MinSize()
	case Struct:
		size := 0
		for _, f := range n.Fields {
			size += f.MinSize()
		}
		return size
	}
	return 1
}

const writablePackage = "github.com/marfil/marfil/writable"

// writableName is the name of t if package writable, which this package cannot
// import, declares it.
func writableName(t reflect.Type) string {
	if t.PkgPath() != writablePackage {
		return ""
	}
	return t.Name()
}
