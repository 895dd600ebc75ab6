package gen

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/types/shape"
)

// goScalar is how Go holds, writes and reads a kind that has no length.
type goScalar struct {
	typ string
	// option is the tag option that gives typ the kind's bytes, and named the
	// type that has them without one.
	option, named string
	write, read   string
}

var goScalars = map[shape.Kind]goScalar{
	shape.Null:    {typ: "writable.Null"},
	shape.Bool:    {typ: "bool", write: "out.Bool({x})", read: "in.Bool()"},
	shape.I8:      {typ: "int8", write: "out.Int8({x})", read: "in.Int8()"},
	shape.I16:     {typ: "int16", write: "out.Int16({x})", read: "in.Int16()"},
	shape.I32:     {typ: "int32", write: "out.Int32({x})", read: "in.Int32()"},
	shape.I64:     {typ: "int64", write: "out.Int64({x})", read: "in.Int64()"},
	shape.U8:      {typ: "uint8", write: "out.Int8(int8({x}))", read: "uint8(in.Int8())"},
	shape.U16:     {typ: "uint16", write: "out.Int16(int16({x}))", read: "uint16(in.Int16())"},
	shape.Char:    {typ: "uint16", write: "out.Int16(int16({x}))", read: "uint16(in.Int16())"},
	shape.U32:     {typ: "uint32", write: "out.Int32(int32({x}))", read: "uint32(in.Int32())"},
	shape.U64:     {typ: "uint64", write: "out.Int64(int64({x}))", read: "uint64(in.Int64())"},
	shape.ULEB:    {typ: "uint64", write: "writeULEB(out, {x})", read: "readULEB(in)"},
	shape.F32:     {typ: "float32", write: "out.Float32({x})", read: "in.Float32()"},
	shape.F64:     {typ: "float64", write: "out.Float64({x})", read: "in.Float64()"},
	shape.VInt:    {"int32", "vint", "writable.VInt", "out.VInt({x})", "in.VInt()"},
	shape.VLong:   {"int64", "vint", "writable.VLong", "out.VLong({x})", "in.VLong()"},
	shape.Text:    {typ: "string", write: "out.Text({x})", read: "in.Text()"},
	shape.UTF:     {"string", "utf", "writable.UTF", "out.UTF({x})", "in.UTF()"},
	shape.Bytes:   {typ: "[]byte", write: "out.Bytes({x})", read: "in.Bytes()"},
	shape.Decimal: {typ: "Decimal"},
}

// goClasses are the built-in classes with a type of their own in package writable.
var goClasses = map[string]string{
	shape.IO + "UTF8": "writable.UTF8", shape.IO + "MD5Hash": "writable.MD5Hash",
	shape.IO + "MapWritable": "writable.Map", shape.IO + "SortedMapWritable": "writable.SortedMap",
	shape.IO + "ObjectWritable": "writable.Object", shape.IO + "ArrayPrimitiveWritable": "writable.PrimitiveArray",
}

func isTime(t *shape.Type) bool { return shape.Timestamp <= t.Kind && t.Kind <= shape.Time }

// isNative reports whether t's Go type has t's bytes, so that a struct that holds
// it needs no methods. A struct is, since it has methods if it needs them.
func isNative(t *shape.Type) bool { return isNativeBelow(t, map[*shape.Type]bool{}) }

func isNativeBelow(t *shape.Type, seen map[*shape.Type]bool) bool {
	switch {
	case t == nil || seen[t]:
		return true
	case isTime(t):
		return t.Unit == shape.Sqoop
	case t.Kind == shape.ULEB || t.TrueIsNull:
		return false
	}
	seen[t] = true
	return (hasUsualLength(t) || isFixed(t) && t.Kind != shape.Text) && isNativeBelow(t.Key, seen) && isNativeBelow(t.Elem, seen)
}

// needsConversion reports whether t has bytes that generated code cannot read.
func needsConversion(t *shape.Type) bool {
	return t.Contains(func(t *shape.Type) bool {
		switch t.Codec {
		case "":
			return t.Kind == shape.UTF && t.Len.Prefix != shape.U16
		case shape.CodecGrid:
			return !isNative(t.View)
		case shape.CodecOneOf:
			return !hasNativeFields(t.View)
		}
		return goClasses[t.Class] == "" && t.Codec != shape.CodecTypedBytes
	})
}

func hasNativeFields(t *shape.Type) bool {
	return !slices.ContainsFunc(t.Fields, func(f shape.Field) bool { return !isNative(f.Type) })
}

// spellInGo turns what no Go type stands for into something with the same bytes.
func spellInGo(t *shape.Type) {
	switch {
	case t.Codec == shape.CodecTypedBytes:
		*t = *shape.Of(shape.Bytes)
	case t.Kind == shape.Map && (!hasUsualLength(t) || !isNative(t) || !isGoMapKey(t.Key)):
		entry := &shape.Type{Kind: shape.Struct, Fields: []shape.Field{{Name: "key", Type: t.Key}, {Name: "value", Type: t.Elem}}}
		t.Kind, t.Key, t.Elem = shape.List, nil, entry
	}
}

// isGoMapKey reports whether Go can compare t's values with ==.
func isGoMapKey(t *shape.Type) bool {
	return !t.Contains(func(t *shape.Type) bool {
		return t.Kind > shape.Struct && (t.Kind != shape.List || !isFixed(t)) ||
			t.Kind == shape.Bytes && !isFixed(t) || t.Kind == shape.Decimal
	})
}

// plainView turns t into the native type that holds the same values.
func plainView(t *shape.Type) {
	switch {
	case goClasses[t.Class] != "":
	case t.Kind == shape.Decoder && t.Codec != shape.CodecTypedBytes:
		*t = *t.View
		plainView(t)
	case t.Len.Nullable:
		*t = shape.Type{Kind: shape.Optional, Elem: notNull(t)}
	case isTime(t):
		*t = shape.Type{Kind: shape.Timestamp, Unit: shape.Sqoop}
	case t.Kind == shape.ULEB:
		*t = *shape.Of(shape.U64)
	case t.Kind == shape.Decimal || t.Kind == shape.UTF:
		*t = *shape.Of(shape.Text)
	default:
		t.Len, t.TrueIsNull = shape.Of(t.Kind).Len, false
		spellInGo(t)
	}
}

// typ spells t. Where tagged, a field's tag gives a leaf its encoding.
func (g *goFile) typ(t *shape.Type, hint string, tagged bool) string {
	switch {
	case goClasses[t.Class] != "":
		return goClasses[t.Class]
	case t.Len.Nullable:
		return "*" + g.typ(notNull(t), hint, tagged)
	case isTime(t):
		return "time.Time"
	case t.Kind == shape.Bytes && isFixed(t):
		return fmt.Sprintf("[%d]byte", t.Len.Fixed)
	case t.Kind >= shape.Struct:
		return g.composite(t, hint, tagged)
	case t.Kind == shape.Decimal:
		g.helpers["Decimal"] = true
	case !tagged && goScalars[t.Kind].named != "":
		return goScalars[t.Kind].named
	}
	return goScalars[t.Kind].typ
}

func (g *goFile) composite(t *shape.Type, hint string, tagged bool) string {
	switch {
	case t.Kind == shape.Struct:
		return g.name(t, hint)
	case t.Kind == shape.Optional:
		return "*" + g.typ(t.Elem, hint, tagged)
	case t.Kind == shape.Map:
		return "map[" + g.typ(t.Key, hint+"Key", false) + "]" + g.typ(t.Elem, hint+"Item", false)
	case t.Codec == shape.CodecGrid:
		return "writable.TwoDArray[" + g.typ(t.View.Elem.Elem, hint+"Item", false) + "]"
	case t.Codec == shape.CodecOneOf:
		return "writable.Generic[" + g.choices(t.View) + "]"
	case isFixed(t):
		return fmt.Sprintf("[%d]%s", t.Len.Fixed, g.typ(t.Elem, hint+"Item", tagged))
	case t.Elem.Kind == shape.Null:
		g.err = cmp.Or(g.err, errors.New("a list of null has no Go type: describe it as its count"))
	}
	return "[]" + g.typ(t.Elem, hint+"Item", tagged)
}

// choices spells the struct of a writable.Generic, which does not look at tags.
func (g *goFile) choices(view *shape.Type) string {
	var fields strings.Builder
	taken := scope{}
	for _, f := range view.Fields {
		fmt.Fprintf(&fields, "%s %s\n", taken.claim(upperName(f.Name)), g.typ(f.Type, f.Name, false))
	}
	return "struct {\n" + fields.String() + "}"
}
