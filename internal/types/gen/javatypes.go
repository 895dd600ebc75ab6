package gen

import (
	"cmp"
	"fmt"

	"github.com/marfil/marfil/internal/types/shape"
)

// javaForm is how Java holds a type, with expressions on the values {x} and {y}
// that do what package writable does for the Go type of the same layout.
type javaForm struct {
	typ, boxed, zero string
	write, read      string
	compare, hash    string
	print            string
}

func primitive(typ, boxed, write, read, hash string) javaForm {
	return javaForm{typ, boxed, "", write, read, boxed + ".compare({x}, {y})", hash, "String.valueOf({x})"}
}

func unsigned(write, read string) javaForm {
	f := primitive("long", "Long", write, read, "(int) (long) {x}")
	f.compare, f.print = "Long.compareUnsigned({x}, {y})", "Long.toUnsignedString({x})"
	return f
}

func object(class, zero, write, read string) javaForm {
	return javaForm{class, class, zero, write, read, "{x}.compareTo({y})", "{x}.hashCode()", "{x}.toString()"}
}

func writableObject(class string) javaForm {
	return object(class, "new "+class+"()", "{x}.write(out)", "readInto(in, new "+class+"())")
}

var javaScalars = map[shape.Kind]javaForm{
	shape.Null:  object("NullWritable", "NullWritable.get()", "{x}.write(out)", "NullWritable.get()"),
	shape.Bool:  primitive("boolean", "Boolean", "out.writeBoolean({x})", "in.readBoolean()", "({x} ? 0 : 1)"),
	shape.I8:    primitive("byte", "Byte", "out.writeByte({x})", "in.readByte()", "{x}"),
	shape.I16:   primitive("short", "Short", "out.writeShort({x})", "in.readShort()", "{x}"),
	shape.Char:  primitive("char", "Character", "out.writeChar({x})", "in.readChar()", "{x}"),
	shape.I32:   primitive("int", "Integer", "out.writeInt({x})", "in.readInt()", "{x}"),
	shape.I64:   primitive("long", "Long", "out.writeLong({x})", "in.readLong()", "(int) (long) {x}"),
	shape.VInt:  primitive("int", "Integer", "WritableUtils.writeVInt(out, {x})", "WritableUtils.readVInt(in)", "{x}"),
	shape.VLong: primitive("long", "Long", "WritableUtils.writeVLong(out, {x})", "WritableUtils.readVLong(in)", "(int) (long) {x}"),
	shape.F32:   primitive("float", "Float", "out.writeFloat({x})", "in.readFloat()", "Float.floatToIntBits({x})"),
	shape.F64:   primitive("double", "Double", "out.writeDouble({x})", "in.readDouble()", "(int) Double.doubleToLongBits({x})"),
	shape.U8:    primitive("int", "Integer", "out.writeByte((int) inRange({x}, 0, 0xff))", "in.readUnsignedByte()", "{x}"),
	shape.U16:   primitive("int", "Integer", "out.writeShort((int) inRange({x}, 0, 0xffff))", "in.readUnsignedShort()", "{x}"),
	shape.U32:   unsigned("out.writeInt((int) inRange({x}, 0, 0xffffffffL))", "Integer.toUnsignedLong(in.readInt())"),
	shape.U64:   unsigned("out.writeLong({x})", "in.readLong()"),
	shape.ULEB:  unsigned("writeULEB(out, {x})", "readULEB(in)"),
	shape.Text:  writableObject("Text"),
	shape.UTF:   object("String", `""`, "out.writeUTF({x})", "in.readUTF()"),
	shape.Decimal: {
		"BigDecimal", "BigDecimal", "BigDecimal.ZERO", "writeDecimal(out, {x})", "readDecimal(in)",
		"compareDecimals({x}, {y})", "new Text({x}.toPlainString()).hashCode()", "{x}.toPlainString()",
	},
}

// javaTimes write and read an Instant in each unit.
var javaTimes = map[shape.Unit][2]string{
	shape.Millis:       {"out.writeLong({x}.toEpochMilli())", "Instant.ofEpochMilli(in.readLong())"},
	shape.Seconds:      {"out.writeLong({x}.getEpochSecond())", "Instant.ofEpochSecond(in.readLong())"},
	shape.Micros:       {"out.writeLong(ticks({x}, 1000000))", "fromTicks(in.readLong(), 1000000)"},
	shape.Nanos:        {"out.writeLong(ticks({x}, 1000000000))", "fromTicks(in.readLong(), 1000000000)"},
	shape.Sqoop:        {"writeInstant(out, {x}.toEpochMilli(), {x})", "Instant.ofEpochSecond(Math.floorDiv(in.readLong(), 1000L), in.readInt())"},
	shape.SecondsNanos: {"writeInstant(out, {x}.getEpochSecond(), {x})", "Instant.ofEpochSecond(in.readLong(), in.readInt())"},
	shape.Days:         {"out.writeInt((int) Math.floorDiv({x}.getEpochSecond(), 86400L))", "Instant.ofEpochSecond(86400L * in.readInt())"},
}

func instant(unit shape.Unit) javaForm {
	f := object("Instant", "Instant.EPOCH", javaTimes[unit][0], javaTimes[unit][1])
	f.hash, f.print = "(int) {x}.toEpochMilli()", "printInstant({x})"
	if unit == shape.Sqoop || unit == shape.SecondsNanos {
		f.hash = "(31 * " + f.hash + " + {x}.getNano())"
	}
	return f
}

// spellInJava turns what no Java type stands for into something with the same bytes.
func spellInJava(t *shape.Type) {
	switch {
	case t.Codec == shape.CodecHive:
		*t = *shape.Of(shape.Text)
	case t.Kind == shape.Optional && (t.Elem.Kind == shape.Optional || t.Elem.Len.Nullable):
		t.Elem = wrapped(t.Elem) // one null cannot stand for two
	}
}

// form describes t. Lambdas name their parameters by depth, as Java lets none
// hide another.
func (j *javaClass) form(t *shape.Type, hint string, depth int) javaForm {
	switch {
	case t.Class == shape.IO+"UTF8" || t.Class == shape.IO+"MD5Hash" || t.Kind == shape.Decoder && t.Class != "":
		j.unordered = j.unordered || t.Kind == shape.Decoder
		return writableObject(t.Class)
	case t.Kind == shape.Decoder || t.Len.Rest || t.Kind == shape.UTF && !hasUsualLength(t):
		j.err = cmp.Or(j.err, fmt.Errorf("field %s: there is no Java code for %s", hint, t))
		return javaForm{}
	case isTime(t):
		return instant(t.Unit)
	case t.Kind == shape.Struct:
		return writableObject(j.name(t, hint))
	case t.Kind == shape.Optional:
		return j.optional(t, hint, depth)
	case !isSized(t) || hasUsualLength(t) && (t.Kind == shape.Text || t.Kind == shape.UTF):
		return javaScalars[t.Kind]
	}
	prefix, n := javaScalars[t.Len.Prefix], fmt.Sprint("n", depth)
	if !t.Len.Nullable {
		return j.sized(t, hint, depth, lengthReader(t))
	}
	f := j.sized(t, hint, depth, n)
	flag := fmt.Sprintf("present%d -> { if (!present%[1]d) %s; }", depth, fill(prefix.write, "-1", ""))
	return orNull(f, flag, fmt.Sprintf("readUnlessNull(%s, %s -> %s)", prefix.read, n, f.read), fmt.Sprint("some", depth))
}

func (j *javaClass) optional(t *shape.Type, hint string, depth int) javaForm {
	f, not := j.form(t.Elem, hint, depth+1), ""
	if t.TrueIsNull {
		not = "!"
	}
	flag := fmt.Sprintf("present%d -> out.writeBoolean(%spresent%[1]d)", depth, not)
	return orNull(f, flag, fmt.Sprintf("readOptional(%sin.readBoolean(), () -> %s)", not, f.read), fmt.Sprint("some", depth))
}

// orNull lets f's values be null, which sorts first.
func orNull(f javaForm, writeFlag, read, v string) javaForm {
	return javaForm{
		typ: f.boxed, boxed: f.boxed, read: read,
		write:   fmt.Sprintf("writeOptional({x}, %s, %s -> %s)", writeFlag, v, fill(f.write, v, "")),
		compare: fmt.Sprintf("compareOptionals({x}, {y}, %s)", f.comparator(v)),
		hash:    "({x} == null ? 0 : " + f.hash + ")",
		print:   `({x} == null ? "null" : ` + f.print + ")",
	}
}

func (f javaForm) comparator(v string) string {
	return fmt.Sprintf("(%sa, %[1]sb) -> %s", v, fill(f.compare, v+"a", v+"b"))
}

func lengthReader(t *shape.Type) string {
	if isFixed(t) {
		return fmt.Sprint(t.Len.Fixed)
	}
	return javaScalars[t.Len.Prefix].read
}

// lengthWriter is a lambda that stores a length, or checks one that is fixed.
func lengthWriter(t *shape.Type, n string) string {
	length := n
	switch prefix := t.Len.Prefix; {
	case isFixed(t):
		return fmt.Sprintf("%s -> inRange(%[1]s, %d, %[2]d)", n, t.Len.Fixed)
	case prefix == shape.I8 || prefix == shape.I16:
		length = fmt.Sprintf("(int) inRange(%s, 0, %d)", n, greatestLength(prefix))
	}
	return n + " -> " + fill(javaScalars[t.Len.Prefix].write, length, "")
}

// sized describes a type with a length, which the expression length reads.
func (j *javaClass) sized(t *shape.Type, hint string, depth int, length string) javaForm {
	writeLength := lengthWriter(t, fmt.Sprint("length", depth))
	switch v := fmt.Sprint("item", depth); t.Kind {
	case shape.List:
		return javaList(j.form(t.Elem, hint+"Item", depth+1), v, writeLength, length)
	case shape.Map:
		return javaMap(j.form(t.Key, hint+"Key", depth+1), j.form(t.Elem, hint+"Item", depth+1), v, writeLength, length)
	case shape.Text:
		return object("Text", "new Text()", "writeBytes(out, {x}.copyBytes(), "+writeLength+")", "new Text(readBytes(in, "+length+"))")
	}
	return javaForm{
		"byte[]", "byte[]", fmt.Sprintf("new byte[%d]", t.Len.Fixed), "writeBytes(out, {x}, " + writeLength + ")", "readBytes(in, " + length + ")",
		"compareBytes({x}, {y})", "WritableComparator.hashBytes({x}, {x}.length)", "new BytesWritable({x}).toString()",
	}
}

func javaList(item javaForm, v, writeLength, length string) javaForm {
	typ := "List<" + item.boxed + ">"
	return javaForm{
		typ: typ, boxed: typ, zero: "new ArrayList<>()",
		write:   fmt.Sprintf("writeList({x}, %s, %s -> %s)", writeLength, v, fill(item.write, v, "")),
		read:    fmt.Sprintf("readList(%s, () -> %s)", length, item.read),
		compare: fmt.Sprintf("compareLists({x}, {y}, %s)", item.comparator(v)),
		hash:    fmt.Sprintf("hashList({x}, %s -> %s)", v, fill(item.hash, v, "")),
		print:   fmt.Sprintf(`printList({x}, "[", "]", %s -> %s)`, v, fill(item.print, v, "")),
	}
}

// javaMap takes any Map, and goes through its entries in the order of the keys.
func javaMap(key, value javaForm, v, writeLength, length string) javaForm {
	typ, keys := "Map<"+key.boxed+", "+value.boxed+">", key.comparator(v+"key")
	entries := func(x string) string { return "entries(" + x + ", " + keys + ")" }
	onKey := func(template, a, b string) string { return fill(template, a+".getKey()", b+".getKey()") }
	onValue := func(template, a, b string) string { return fill(template, a+".getValue()", b+".getValue()") }
	return javaForm{
		typ: typ, boxed: typ, zero: "new HashMap<>()",
		write: fmt.Sprintf("writeList(%s, %s, %s -> { %s; %s; })", entries("{x}"), writeLength, v, onKey(key.write, v, ""), onValue(value.write, v, "")),
		read: fmt.Sprintf("readMap(%s, (%s %sa, %[2]s %[3]sb) -> %s, () -> %s, () -> %s)",
			length, key.boxed, v, fill(key.compare, v+"a", v+"b"), key.read, value.read),
		compare: fmt.Sprintf("compareLists(%s, %s, (%sa, %[3]sb) -> orElse(%s, () -> %s))",
			entries("{x}"), entries("{y}"), v, onKey(key.compare, v+"a", v+"b"), onValue(value.compare, v+"a", v+"b")),
		hash:  fmt.Sprintf("{x}.entrySet().stream().mapToInt(%s -> %s ^ %s).sum()", v, onKey(key.hash, v, ""), onValue(value.hash, v, "")),
		print: fmt.Sprintf(`printList(%s, "{", "}", %s -> %s + "=" + %s)`, entries("{x}"), v, onKey(key.print, v, ""), onValue(value.print, v, "")),
	}
}
