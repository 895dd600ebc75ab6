package datum

import (
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/types/shape"
)

// codec is the code behind a Decoder type.
type codec struct {
	read, write func(c *Coder, t *shape.Type, v *Value)
}

// codecs is filled by the file of each, since their functions refer back to it.
var codecs = map[string]codec{}

func init() {
	codecs[shape.CodecMap] = codec{(*Coder).readMap, (*Coder).writeMap}
	codecs[shape.CodecObject] = codec{(*Coder).readObject, (*Coder).writeObject}
	codecs[shape.CodecPrimitiveArray] = codec{(*Coder).readPrimitiveArray, (*Coder).writePrimitiveArray}
	codecs[shape.CodecOneOf] = codec{(*Coder).readOneOf, (*Coder).writeOneOf}
	codecs[shape.CodecGrid] = codec{(*Coder).readGrid, (*Coder).writeGrid}
}

// fixedMapClasses are those that a MapWritable need not declare, from id -127 up.
var fixedMapClasses = []*dynamicClass{
	{name: shape.IO + "ArrayWritable"}, boolClass, bytesClass, floatClass, intClass, longClass, mapClass, md5Class,
	nullClass, objectClass, standard("SortedMapWritable"), textClass, {name: shape.IO + "TwoDArrayWritable"},
	standard("VIntWritable"), standard("VLongWritable"),
}

const firstFixedID = -127

// isVerbatim reports a MapWritable whose class table is not the one that its
// entries imply. Its Bytes then hold its serialised form.
func isVerbatim(v *Value) bool { return v.Bytes != nil }

type declaredClass struct {
	id   int64
	name []byte
}

func (c *Coder) readMap(_ *shape.Type, v *Value) {
	start := c.pos
	var room [8]declaredClass
	declared := room[:0]
	for range c.readLength(shape.Length{Prefix: shape.I8}) {
		declared = append(declared, declaredClass{c.readInt(shape.I8), c.readSized(shape.U16)})
	}
	v.Items = c.items(2 * c.readCount(shape.I32))
	implied, used := true, 0
	for i := 0; i < len(v.Items) && c.err == nil; i++ {
		id := c.readInt(shape.I8)
		at := slices.IndexFunc(declared, func(d declaredClass) bool { return d.id == id })
		if c.readAs(c.classOfID(id, declared, at, fixedMapClasses), &v.Items[i]); at >= 0 {
			implied = implied && id == int64(at+1) && at <= used
			used = max(used, at+1)
		}
		c.failedAt(i / 2)
	}
	if !implied || used < len(declared) {
		v.Bytes = c.data[start:c.pos]
	}
}

// classOfID returns the class declared at index at or, if that is -1, a fixed one.
func (c *Coder) classOfID(id int64, declared []declaredClass, at int, fixed []*dynamicClass) *dynamicClass {
	switch i := int(id - firstFixedID); {
	case at >= 0:
		return c.needClass(declared[at].name)
	case i < 0 || i >= len(fixed):
		c.failAt(c.pos-1, "the map does not declare class id %d", id)
		return nullClass
	case fixed[i].typ == nil:
		return c.needClass([]byte(fixed[i].name))
	default:
		return fixed[i]
	}
}

// readCount reads the number of entries that follow, each of at least a byte.
func (c *Coder) readCount(prefix shape.Kind) int {
	start := c.pos
	n := c.readLength(shape.Length{Prefix: prefix})
	if n > c.left() {
		c.failAt(start, "runs past the end: %d elements in %s", n, byteCount(c.left()))
		return 0
	}
	return n
}

func indexOfClass(classes []*dynamicClass, class *dynamicClass) int {
	return slices.IndexFunc(classes, func(other *dynamicClass) bool { return other.name == class.name })
}

// extraClasses appends the classes of a map's items that are not fixed, in order of first use.
func (c *Coder) extraClasses(extra, fixed []*dynamicClass, v *Value) []*dynamicClass {
	for i := 0; i < len(v.Items) && c.err == nil; i++ {
		switch class := v.Items[i].class; {
		case class == nil || !class.writable:
			c.failf("a MapWritable holds only Writables, and a JSON array is none")
		case indexOfClass(fixed, class) >= 0 || indexOfClass(extra, class) >= 0:
		case len(extra) == 127:
			c.failf("a MapWritable can declare only 127 classes")
		default:
			extra = append(extra, class)
		}
	}
	return extra
}

func (c *Coder) writeMap(_ *shape.Type, v *Value) {
	if isVerbatim(v) {
		c.out = append(c.out, v.Bytes...)
		return
	}
	extra := c.extraClasses(make([]*dynamicClass, 0, 8), fixedMapClasses, v)
	c.writeInt(shape.I8, int64(len(extra)))
	for i, class := range extra {
		c.writeInt(shape.I8, int64(i+1))
		c.writeName(shape.U16, class.name)
	}
	c.writeInt(shape.I32, int64(len(v.Items)/2))
	for i := 0; i < len(v.Items) && c.err == nil; i++ {
		item := &v.Items[i]
		if fixed := indexOfClass(fixedMapClasses, item.class); fixed >= 0 {
			c.writeInt(shape.I8, int64(firstFixedID+fixed))
		} else {
			c.writeInt(shape.I8, int64(indexOfClass(extra, item.class)+1))
		}
		c.write(item.class.typ, &item.Items[0])
		c.failedAt(i / 2)
	}
}

func (c *Coder) writeName(prefix shape.Kind, name string) {
	c.writeLength(shape.Length{Prefix: prefix}, len(name))
	c.out = append(c.out, name...)
}

func (c *Coder) readObject(_ *shape.Type, v *Value) {
	declared := c.readSized(shape.U16)
	class := c.findClass(declared)
	if class == nil || class.writable {
		// An enum's constant stands where a Writable's class would, and so counts as unknown.
		if class = c.needClass(c.readSized(shape.U16)); class.name != string(declared) {
			v.Bytes = declared
		}
	}
	if class == vectorClass || class == listClass || strings.HasPrefix(class.name, typedCodePrefix) {
		c.failf("%w %s", ErrUnknownClass, class.name)
	}
	c.readAs(class, v)
}

func (c *Coder) writeObject(_ *shape.Type, v *Value) {
	if v.class == vectorClass || v.class == listClass {
		c.failf(`an array in an ObjectWritable needs its Java class, as in {"$class": "[I", "value": [...]}`)
		return
	}
	if v.Bytes != nil {
		c.writeSized(shape.U16, v.Bytes)
	} else {
		c.writeName(shape.U16, v.class.name)
	}
	if v.class.writable {
		c.writeName(shape.U16, v.class.name)
	}
	c.write(v.class.typ, &v.Items[0])
}

func (c *Coder) readPrimitiveArray(_ *shape.Type, v *Value) {
	start := c.pos
	name := c.readSized(shape.U16)
	class := standardClasses[string(name)+"[]"]
	if class == nil {
		c.failAt(start, "%s is not a primitive type", excerpt(name))
		return
	}
	c.readAs(class, v)
}

func (c *Coder) writePrimitiveArray(_ *shape.Type, v *Value) {
	name, ok := strings.CutSuffix(v.class.name, "[]")
	if !ok || standardClasses[v.class.name] == nil {
		c.failf(`an ArrayPrimitiveWritable needs its type, as in {"$class": "int[]", "value": [1, 2]}`)
		return
	}
	c.writeName(shape.U16, name)
	c.write(v.class.typ, &v.Items[0])
}

// choice is the field of a oneof that is set. Int tells when that one is null too.
func choice(v *Value) int {
	for i := range v.Items {
		if !v.Items[i].Null {
			return i
		}
	}
	return int(v.Int)
}

func (c *Coder) readOneOf(t *shape.Type, v *Value) {
	fields := c.fields(t.View, v)
	if v.Int = c.readInt(shape.U8); int(v.Int) >= len(fields) {
		c.failAt(c.pos-1, "choice %d of a oneof that has %d", v.Int, len(fields))
	}
	if c.err != nil {
		return
	}
	for i := range fields {
		fields[i].Null = i != int(v.Int)
	}
	f := t.View.Fields[v.Int]
	c.read(f.Type.Elem, &fields[v.Int])
	c.failedIn(f.Name)
}

func (c *Coder) writeOneOf(t *shape.Type, v *Value) {
	i := choice(v)
	if slices.ContainsFunc(v.Items[i+1:], func(other Value) bool { return !other.Null }) {
		c.failf("a oneof can have only one of %s", fieldNames(t.View))
		return
	}
	c.writeInt(shape.U8, int64(i))
	c.write(t.View.Fields[i].Type.Elem, &v.Items[i])
	c.failedIn(t.View.Fields[i].Name)
}

// readGrid reads a TwoDArrayWritable, which gives all its row lengths first.
func (c *Coder) readGrid(t *shape.Type, v *Value) {
	v.Items = c.items(c.readCount(shape.I32))
	for i := range v.Items {
		v.Items[i].Items = c.items(c.readLength(shape.Length{Prefix: shape.I32}))
	}
	for i, row := range v.Items {
		for j := range row.Items {
			if c.read(t.View.Elem.Elem, &row.Items[j]); c.failedAt(j) {
				c.failedAt(i)
				return
			}
		}
	}
}

func (c *Coder) writeGrid(t *shape.Type, v *Value) {
	c.writeInt(shape.I32, int64(len(v.Items)))
	for _, row := range v.Items {
		c.writeInt(shape.I32, int64(len(row.Items)))
	}
	for _, row := range v.Items {
		for j := range row.Items {
			c.write(t.View.Elem.Elem, &row.Items[j])
		}
	}
}
