package layout

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"
)

var cache sync.Map // reflect.Type to *Node

// Of returns the layout of t, or an error that names the field that has none.
func Of(t reflect.Type) (*Node, error) {
	if n, ok := cache.Load(t); ok {
		return n.(*Node), nil
	}
	b := builder{nodes: map[variant]*Node{}, open: map[*Node]bool{}}
	n, err := b.node(t.String(), variant{typ: t})
	if err != nil {
		return nil, err
	}
	if err := refuseEmptyElements(n); err != nil {
		return nil, err
	}
	shared, _ := cache.LoadOrStore(t, n)
	return shared.(*Node), nil
}

// variant is a type under the encoding options of a tag, which reach through
// pointers, slices, arrays and maps but not into structs.
type variant struct {
	typ       reflect.Type
	utf, vint bool
}

func (v variant) of(t reflect.Type) variant { return variant{t, v.utf, v.vint} }

type builder struct {
	nodes map[variant]*Node
	order []variant      // the keys of nodes, oldest first
	open  map[*Node]bool // nodes whose children are being built
}

func (b *builder) node(path string, v variant) (*Node, error) {
	if v.typ.Kind() == reflect.Struct {
		v = variant{typ: v.typ}
	}
	if n := b.nodes[v]; n != nil {
		n.Recursive = n.Recursive || b.open[n]
		return n, nil
	}
	methods, err := methodsOf(v.typ)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	n := &Node{Type: v.typ, Methods: methods}
	b.nodes[v], b.order, b.open[n] = n, append(b.order, v), true
	mark := len(b.order)
	err = b.fill(path, n, v)
	delete(b.open, n)
	if err != nil && methods.Encoding {
		for _, unfinished := range b.order[mark:] {
			delete(b.nodes, unfinished)
		}
		b.order = b.order[:mark]
		*n = Node{Kind: Hidden, Type: v.typ, Methods: methods, WhyHidden: err}
	} else if err != nil {
		return nil, err
	}
	if n.Class, err = classOf(n); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return n, nil
}

var (
	timeType = reflect.TypeFor[time.Time]()

	namedKinds = map[string]Kind{"VInt": VInt, "VLong": VLong, "UTF": UTF, "UTF8": UTF8}
	plainKinds = map[reflect.Kind]Kind{
		reflect.Bool: Bool, reflect.String: Text, reflect.Float32: Float32, reflect.Float64: Float64,
		reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64, reflect.Int: Int64,
		reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64, reflect.Uint: Uint64,
	}
)

func scalarKind(v variant) (Kind, bool) {
	if kind, ok := namedKinds[writableName(v.typ)]; ok {
		return kind, true
	}
	kind, ok := plainKinds[v.typ.Kind()]
	switch {
	case v.utf && kind == Text:
		kind = UTF
	case v.vint && kind == Int32:
		kind = VInt
	case v.vint && kind == Int64:
		kind = VLong
	}
	return kind, ok
}

func (b *builder) fill(path string, n *Node, v variant) (err error) {
	t := v.typ
	if writableName(t) == "Raw" {
		return fmt.Errorf("%s: a Raw value does not know its class, so it can only pass unchanged from an input that does", path)
	}
	if kind, ok := scalarKind(v); ok {
		n.Kind = kind
		return nil
	}
	switch t.Kind() {
	case reflect.Struct:
		return b.fillStruct(path, n)
	case reflect.Slice, reflect.Array:
		return b.fillSequence(path, n, v)
	case reflect.Pointer:
		n.Kind = Optional
		n.Elem, err = b.node(path, v.of(t.Elem()))
	case reflect.Map:
		n.Kind = Map
		if n.Key, err = b.node(path+"[key]", v.of(t.Key())); err == nil {
			n.Elem, err = b.node(path+"[]", v.of(t.Elem()))
		}
	default:
		err = fmt.Errorf("%s: type %s has no serialised form", path, t)
	}
	return err
}

func (b *builder) fillSequence(path string, n *Node, v variant) error {
	elem, err := b.node(path+"[]", v.of(v.typ.Elem()))
	if err != nil {
		return err
	}
	ofBytes := elem.Kind == Uint8 && elem.Methods == Methods{}
	switch {
	case v.typ.Kind() == reflect.Slice && ofBytes:
		n.Kind = Bytes
	case v.typ.Kind() == reflect.Slice:
		n.Kind, n.Elem = List, elem
	case writableName(v.typ) == "MD5Hash":
		n.Kind, n.Len = MD5, v.typ.Len()
	case ofBytes:
		n.Kind, n.Len = Fixed, v.typ.Len()
	default:
		n.Kind, n.Len, n.Elem = Array, v.typ.Len(), elem
	}
	return nil
}

func (b *builder) fillStruct(path string, n *Node) error {
	switch {
	case n.Type.ConvertibleTo(timeType):
		n.Kind = Time
		return nil
	case n.Type.NumField() == 0:
		n.Kind = Null
		return nil
	}
	n.Kind = Struct
	owners := map[string]string{}
	for i := range n.Type.NumField() {
		source := n.Type.Field(i)
		if source.Name == "_" || source.Tag.Get("marfil") == "-" {
			continue
		}
		field, err := b.field(path+"."+source.Name, source)
		if err != nil {
			return err
		}
		if other, taken := owners[field.Name]; taken {
			return fmt.Errorf("%s: fields %s and %s are both named %q", path, other, source.Name, field.Name)
		}
		owners[field.Name] = source.Name
		n.Fields = append(n.Fields, field)
	}
	return nil
}

var errUnexported = errors.New("the field is unexported: export it, or tag it `marfil:\"-\"` to leave it out")

func (b *builder) field(path string, source reflect.StructField) (Field, error) {
	embeddedStruct := source.Anonymous && source.Type.Kind() == reflect.Struct
	if !source.IsExported() && !embeddedStruct {
		return Field{}, fmt.Errorf("%s: %w", path, errUnexported)
	}
	tag, err := parseTag(source)
	if err != nil {
		return Field{}, fmt.Errorf("%s: %w", path, err)
	}
	node, err := b.node(path, variant{source.Type, tag.utf, tag.vint})
	return Field{
		Node: node, Name: tag.name, GoName: source.Name, Former: tag.former,
		Index: source.Index[0], Offset: source.Offset,
	}, err
}

// refuseEmptyElements keeps a count from claiming work that no bytes back.
func refuseEmptyElements(root *Node) (err error) {
	root.Walk(func(path string, n *Node) bool {
		empty := (n.Kind == List || n.Kind == Map) && n.Elem.MinSize() == 0 && (n.Key == nil || n.Key.MinSize() == 0)
		if empty && err == nil {
			err = fmt.Errorf("%s: the elements of %s take no bytes: store their number instead", path, n.Type)
		}
		return true
	})
	return err
}
