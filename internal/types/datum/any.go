package datum

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/types/shape"
)

// dynamicClass is a class that a value names for itself, inside a MapWritable,
// an ObjectWritable or typed bytes.
type dynamicClass struct {
	name string
	typ  *shape.Type
	// writable is false for Java's own types and for those of typed bytes.
	writable bool
}

// standardClasses holds the classes that no schema can redefine.
var standardClasses = map[string]*dynamicClass{}

func standard(name string) *dynamicClass {
	t, _ := shape.Builtin(shape.IO + name)
	class := &dynamicClass{shape.IO + name, t, true}
	standardClasses[name], standardClasses[class.name] = class, class
	return class
}

func plain(name string, t *shape.Type) *dynamicClass {
	standardClasses[name] = &dynamicClass{name: name, typ: t}
	return standardClasses[name]
}

func listOf(elem *shape.Type) *shape.Type {
	t := shape.Of(shape.List)
	t.Elem = elem
	return t
}

var (
	nullClass   = standard("NullWritable")
	boolClass   = standard("BooleanWritable")
	byteClass   = standard("ByteWritable")
	intClass    = standard("IntWritable")
	longClass   = standard("LongWritable")
	floatClass  = standard("FloatWritable")
	doubleClass = standard("DoubleWritable")
	textClass   = standard("Text")
	bytesClass  = standard("BytesWritable")
	md5Class    = standard("MD5Hash")
	utf8Class   = standard("UTF8")
	mapClass    = standard("MapWritable")
	objectClass = standard("ObjectWritable")

	vectorClass = plain("vector", listOf(shape.Of(shape.Any)))
	listClass   = plain("list", listOf(shape.Of(shape.Any)))
)

func init() {
	for name, k := range map[string]shape.Kind{
		"boolean": shape.Bool, "byte": shape.I8, "char": shape.Char, "short": shape.I16,
		"int": shape.I32, "long": shape.I64, "float": shape.F32, "double": shape.F64,
	} {
		plain(name, shape.Of(k))
		plain(name+"[]", listOf(shape.Of(k)))
	}
	plain("void", shape.Of(shape.Null))
	plain("java.lang.String", utf8Class.typ)
	const nullInstance = shape.IO + "ObjectWritable$NullInstance"
	standardClasses[nullInstance] = &dynamicClass{nullInstance, utf8Class.typ, true}
}

// findClass returns nil for a class that has no layout.
func (c *Coder) findClass(name []byte) *dynamicClass {
	if class := standardClasses[string(name)]; class != nil {
		return class
	}
	if class := c.classes[string(name)]; class != nil {
		return class
	}
	class := &dynamicClass{name: string(name), writable: true}
	if strings.HasPrefix(class.name, "[") {
		return &dynamicClass{name: class.name, typ: listOf(objectClass.typ)}
	}
	var ok bool
	if class.typ, ok = c.class.bindings.Lookup(class.name); !ok && c.class.Find != nil {
		var err error
		if class.typ, err = c.class.Find(class.name); err != nil {
			c.failf("%w", err)
		}
		ok = class.typ != nil
	}
	if !ok {
		if class.typ, ok = shape.Builtin(class.name); !ok {
			class.typ, ok = shape.Builtin(shape.IO + class.name)
		}
		if !ok {
			return nil
		}
		class.name = class.typ.Class
	}
	if c.classes == nil {
		c.classes = map[string]*dynamicClass{}
	}
	c.classes[string(name)] = class
	return class
}

// needClass is findClass, for which an unknown class is a fault.
func (c *Coder) needClass(name []byte) *dynamicClass {
	if class := c.findClass(name); class != nil {
		return class
	}
	c.failf("%w %s", ErrUnknownClass, excerpt(name))
	return nullClass
}

// box makes v an Any of the class, and returns the place for the value itself.
func (c *Coder) box(class *dynamicClass, v *Value) *Value {
	if v.class, v.Items = class, c.items(1); c.err != nil {
		v.Items = make([]Value, 1)
	}
	return &v.Items[0]
}

// readAs reads a Writable whose class is known by now.
func (c *Coder) readAs(class *dynamicClass, v *Value) {
	if inner := c.box(class, v); c.err == nil {
		c.read(class.typ, inner)
	}
}

// isImplied reports whether the JSON of an Any's value tells its class.
func (c *Coder) isImplied(v *Value) bool {
	inner := &v.Items[0]
	if v.Bytes != nil || c.needsHex(v.class.typ.Logical(), inner) {
		return false
	}
	switch v.class {
	case nullClass, boolClass, intClass, textClass, vectorClass:
		return true
	case longClass:
		return inner.Int != int64(int32(inner.Int))
	case doubleClass:
		return !math.IsNaN(inner.Float) && !math.IsInf(inner.Float, 0)
	case mapClass:
		return isObject(mapClass.typ.View, inner)
	}
	return false
}

// writeAnyJSON names the class unless it is implied. An Any's Bytes hold the
// class that an ObjectWritable declares, if that is another one.
func (c *Coder) writeAnyJSON(v *Value) {
	if c.isImplied(v) {
		c.writeJSON(v.class.typ, &v.Items[0])
		return
	}
	name := v.class.name
	if v.class.typ.Class == name {
		name = strings.TrimPrefix(name, shape.IO)
	}
	c.out = appendJSONString(append(c.out, `{"$class":`...), strings.ToValidUTF8(name, "?"))
	if v.Bytes != nil {
		c.out = appendJSONString(append(c.out, `,"$declared":`...), bytes.ToValidUTF8(v.Bytes, []byte("?")))
	}
	c.out = append(c.out, `,"value":`...)
	c.writeJSON(v.class.typ, &v.Items[0])
	c.out = append(c.out, '}')
}

func impliedClass(text []byte) *dynamicClass {
	switch text[0] {
	case 'n':
		return nullClass
	case 't', 'f':
		return boolClass
	case '"':
		return textClass
	case '[':
		return vectorClass
	case '{':
		return mapClass
	}
	if bytes.ContainsAny(text, ".eE") {
		return doubleClass
	}
	if _, err := strconv.ParseInt(string(text), 10, 32); err == nil {
		return intClass
	}
	return longClass
}

func (c *Coder) readAnyJSON(text []byte, v *Value) {
	class := impliedClass(text)
	if class == mapClass {
		var name, value, declared []byte
		others := 0
		for member, content := range members(text) {
			switch string(member) {
			case "$class":
				name = content
			case "$declared":
				declared = unquote(content)
			case "value":
				value = content
			default:
				others++
			}
		}
		if name != nil && (value == nil || others > 0) {
			c.failf(`an object with "$class" needs "value" and nothing else`)
		} else if name != nil {
			class, text, v.Bytes = c.needClass(unquote(name)), value, declared
		}
	}
	if inner := c.box(class, v); c.err == nil {
		c.readJSON(class.typ, text, inner)
	}
}
