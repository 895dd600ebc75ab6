package orc

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/shape"
)

// kind is a type's number in a footer.
type kind uint64

const (
	kindBoolean kind = iota
	kindByte
	kindShort
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindString
	kindBinary
	kindTimestamp
	kindList
	kindMap
	kindStruct
	kindUnion
	kindDecimal
	kindDate
	kindVarchar
	kindChar
	kindInstant
	kindGeometry
	kindGeography
)

var kinds = [...]struct {
	name  string
	shape shape.Kind
}{
	{"boolean", shape.Bool}, {"tinyint", shape.I8}, {"smallint", shape.I16}, {"int", shape.I32}, {"bigint", shape.I64},
	{"float", shape.F32}, {"double", shape.F64}, {"string", shape.Text}, {"binary", shape.Bytes}, {"timestamp", shape.Timestamp},
	{"array", shape.List}, {"map", shape.Map}, {"struct", shape.Struct}, {"uniontype", shape.Struct},
	{"decimal", shape.Decimal}, {"date", shape.Date}, {"varchar", shape.Text}, {"char", shape.Text},
	{"timestamp with local time zone", shape.Timestamp}, {"geometry", shape.Bytes}, {"geography", shape.Bytes},
}

const (
	// mostColumns counts nested columns too.
	mostColumns  = 1 << 18
	mostChoices  = 256
	mostDecimals = 38
)

// node is a column of the file, at any depth.
type node struct {
	id                       int
	kind                     kind
	length, precision, scale uint64
	childIDs                 []uint64
	names                    []string
	// wallMicros marks the bigint in which Spark stores a timestamp without a zone.
	wallMicros          bool
	encrypted           bool
	nullsKnown, hasNull bool

	parent   *node
	name     string
	children []*node
}

func (m *messages) node(id int, message []byte) *node {
	n := &node{id: id}
	for f := range m.fields(message) {
		switch f.id {
		case 1:
			n.kind = kind(f.number)
		case 2:
			n.childIDs = m.repeated(n.childIDs, field{number: f.number, isBytes: f.isBytes, bytes: f.bytes[:min(len(f.bytes), 5*mostColumns)]})
		case 3:
			n.names = append(n.names, string(f.bytes))
		case 4:
			n.length = f.number
		case 5:
			n.precision = f.number
		case 6:
			n.scale = f.number
		case 7:
			name, value := m.pair(f.bytes)
			n.wallMicros = n.wallMicros || name == "spark.sql.catalyst.type" && value == "timestamp_ntz"
		}
		if max(len(n.childIDs), len(n.names)) > mostColumns {
			m.err = fmt.Errorf("type %d has more than %d fields", id, mostColumns)
		}
	}
	return n
}

// link builds the tree under n from the list of types, which is in preorder. It
// returns the number of the type that follows the tree.
func (n *node) link(types []*node, depthLeft int) (next int, err error) {
	if err := n.check(); err != nil {
		return 0, fmt.Errorf("type %d of the footer %w", n.id, err)
	}
	if depthLeft < 0 && len(n.childIDs) > 0 {
		return 0, errors.New("its types nest deeper than the limit (--max-depth)")
	}
	next = n.id + 1
	taken := map[string]bool{}
	for i, id := range n.childIDs {
		if id != uint64(next) || next >= len(types) {
			return 0, fmt.Errorf("type %d of the footer names %d as a part, which is out of order or missing", n.id, id)
		}
		child := types[next]
		if child.parent, child.name = n, n.childName(i); taken[child.name] {
			return 0, fmt.Errorf("the name of column %s is used twice", child.path())
		}
		taken[child.name] = true
		n.children = append(n.children, child)
		if next, err = child.link(types, depthLeft-1); err != nil {
			return 0, err
		}
	}
	return next, nil
}

func (n *node) check() error {
	least, most := 0, 0
	switch n.kind {
	case kindList:
		least, most = 1, 1
	case kindMap:
		least, most = 2, 2
	case kindUnion:
		least, most = 1, mostChoices
	case kindStruct:
		most = mostColumns
	}
	switch parts := len(n.childIDs); {
	case n.kind >= kind(len(kinds)):
		return fmt.Errorf("is of an unknown kind, number %d", n.kind)
	case parts < least || parts > most:
		return fmt.Errorf("is a %s with %d parts", kinds[n.kind].name, parts)
	case n.kind == kindDecimal && n.precision > 0 && (n.precision > mostDecimals || n.scale > n.precision):
		return fmt.Errorf("is a decimal(%d,%d)", n.precision, n.scale)
	}
	return nil
}

func (n *node) childName(i int) string {
	switch {
	case n.kind == kindList:
		return "element"
	case n.kind == kindMap:
		return [...]string{"key", "value"}[i]
	case n.kind == kindUnion:
		return "field" + strconv.Itoa(i)
	case i < len(n.names) && n.names[i] != "":
		return n.names[i]
	}
	return "_col" + strconv.Itoa(i)
}

// path is how a message calls the column.
func (n *node) path() string {
	if n.parent == nil || n.parent.name == "" {
		return n.name
	}
	return n.parent.path() + "." + n.name
}

// find returns the first column of the tree that matches, or nil.
func (n *node) find(match func(*node) bool) *node {
	if match(n) {
		return n
	}
	for _, child := range n.children {
		if found := child.find(match); found != nil {
			return found
		}
	}
	return nil
}

// isTransactional recognises the events that Hive stores for a transactional table.
func (n *node) isTransactional() bool {
	events := []string{"operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"}
	return n.kind == kindStruct && slices.EqualFunc(n.names, events, strings.EqualFold)
}

func optional(t *shape.Type) *shape.Type { return &shape.Type{Kind: shape.Optional, Elem: t} }

// shape returns the type of the column's values that are not NULL.
func (n *node) shape() *shape.Type {
	t := shape.Of(kinds[n.kind].shape)
	switch n.kind {
	case kindLong:
		if n.wallMicros {
			t = &shape.Type{Kind: shape.Timestamp, Unit: shape.Micros, Local: true}
		}
	case kindTimestamp, kindInstant:
		t.Unit, t.Local = shape.SecondsNanos, n.kind == kindTimestamp
	case kindDate:
		t.Unit = shape.Days
	case kindDecimal:
		if n.precision > 0 {
			t.Precision, t.Scale = int(n.precision), int(n.scale)
		}
	case kindList:
		t.Elem = optional(n.children[0].shape())
	case kindMap:
		// Few formats can hold a map with NULL keys, so only one that has them says so.
		if t.Key, t.Elem = n.children[0].shape(), optional(n.children[1].shape()); n.children[0].hasNull {
			t.Key = optional(t.Key)
		}
	case kindStruct:
		for _, child := range n.children {
			t.Fields = append(t.Fields, shape.Field{Name: child.name, Type: optional(child.shape())})
		}
	case kindUnion:
		choices := make([]*shape.Type, len(n.children))
		for i, child := range n.children {
			choices[i] = child.shape()
		}
		t = format.TaggedUnion(choices)
	}
	return t
}

// appendType appends the type as ORC's own tools spell it.
func (n *node) appendType(dst []byte) []byte {
	dst = append(dst, kinds[n.kind].name...)
	switch {
	case n.kind == kindDecimal && n.precision > 0:
		return fmt.Appendf(dst, "(%d,%d)", n.precision, n.scale)
	case n.kind == kindChar || n.kind == kindVarchar:
		return fmt.Appendf(dst, "(%d)", n.length)
	case n.kind < kindList || n.kind > kindUnion:
		return dst
	}
	dst = append(dst, '<')
	for i, child := range n.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		if n.kind == kindStruct {
			dst = append(append(dst, child.name...), ':')
		}
		dst = child.appendType(dst)
	}
	return append(dst, '>')
}
