package jar_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// style is one way to hold, write and read a value in Java. In its statements, @ is the variable.
type style struct{ typ, fill, write, read string }

func (s style) on(code, variable string) string { return strings.ReplaceAll(code, "@", variable) }

const (
	anyInt  = "@ = (int) Check.number();"
	anyLong = "@ = Check.number();"
	anyWord = "@ = Check.word();"
)

var scalars = []style{
	{"int", anyInt, "out.writeInt(@);", "@ = in.readInt();"},
	{"int", anyInt, "WritableUtils.writeVInt(out, @);", "@ = WritableUtils.readVInt(in);"},
	{"int", anyInt, "out.writeLong(@);", "@ = (int) in.readLong();"},
	{"int", anyInt, "Check.writeVarint(out, @ & 0xffffffffL);", "@ = Check.readVarInt(in);"},
	{"int", anyInt, "out.writeInt(Integer.reverseBytes(@));", "@ = in.readUnsignedByte() | in.readUnsignedByte() << 8 | in.readUnsignedByte() << 16 | in.readByte() << 24;"},
	{"int", "@ = Check.RANDOM.nextInt(65536);", "out.writeShort(@);", "@ = in.readShort() & 0xffff;"},
	{"int", anyInt, "out.writeInt(@ - 77);", "@ = in.readInt() + 77;"},
	{"long", anyLong, "out.writeLong(@);", "@ = in.readLong();"},
	{"long", anyLong, "out.writeLong(@ ^ Long.MIN_VALUE);", "@ = in.readLong() ^ Long.MIN_VALUE;"},
	{"long", anyLong, "Check.writeVarint(out, @);", "@ = Check.readVarLong(in);"},
	{"long", anyLong, "Check.writeVarint(out, @ << 1 ^ @ >> 63);", "@ = Check.unzigzag(Check.readVarLong(in));"},
	{"long", anyLong, "new VLongWritable(@).write(out);", "{ VLongWritable w = new VLongWritable(); w.readFields(in); @ = w.get(); }"},
	{"short", "@ = (short) Check.number();", "out.writeShort(@);", "@ = in.readShort();"},
	{"boolean", "@ = Check.RANDOM.nextBoolean();", "out.writeBoolean(@);", "@ = in.readBoolean();"},
	{"double", "@ = Check.RANDOM.nextGaussian();", "out.writeDouble(@);", "@ = in.readDouble();"},
	{"float", "@ = Check.RANDOM.nextInt(999) / 8f;", "out.writeInt(Float.floatToIntBits(@));", "@ = Float.intBitsToFloat(in.readInt());"},
	{"String", anyWord, "out.writeUTF(@);", "@ = in.readUTF();"},
	{"String", anyWord, "Text.writeString(out, @);", "@ = Text.readString(in).intern();"},
	{"String", anyWord, "WritableUtils.writeString(out, @);", "@ = WritableUtils.readString(in);"},
	{"String", anyWord, "WritableUtils.writeCompressedString(out, @);", "@ = WritableUtils.readCompressedString(in);"},
	{
		"String", anyWord, `{ byte[] b = @.getBytes("UTF-8"); out.writeShort(b.length); out.write(b); }`,
		`{ byte[] b = new byte[in.readShort()]; in.readFully(b); @ = new String(b, "UTF-8"); }`,
	},
	{"Text", "@ = new Text(Check.word());", "@.write(out);", "@ = new Text(); @.readFields(in);"},
	{"IntWritable", "@ = new IntWritable(Check.RANDOM.nextInt());", "@.write(out);", "@ = new IntWritable(in.readInt());"},
	{"byte[]", "@ = new byte[Check.RANDOM.nextInt(4)]; Check.RANDOM.nextBytes(@);", "out.writeInt(@.length); out.write(@);", "@ = new byte[in.readInt()]; in.readFully(@, 0, @.length);"},
	{"Check.Colour", "@ = Check.Colour.values()[Check.RANDOM.nextInt(3)];", "out.writeInt(@.ordinal());", "@ = Check.Colour.values()[in.readInt()];"},
	{"Check.Colour", "@ = Check.Colour.values()[Check.RANDOM.nextInt(3)];", "out.writeUTF(@.name());", "@ = Check.Colour.valueOf(in.readUTF());"},
}

var (
	boxed  = map[string]string{"int": "Integer", "long": "Long", "short": "Short", "boolean": "Boolean", "double": "Double", "float": "Float"}
	counts = [][2]string{
		{"out.writeInt(%s);", "in.readInt()"}, {"WritableUtils.writeVInt(out, %s);", "WritableUtils.readVInt(in)"},
		{"out.writeByte(%s);", "in.readByte()"}, {"Check.writeVarint(out, %s);", "Check.readVarInt(in)"},
	}
	// loops go round N times.
	loops = []string{
		"for (int I = 0; I < N; I++) { %s }", "for (int I = N; I > 0; I--) { %s }", "while (N-- > 0) { %s }",
		"for (int I = 1; I <= N; ++I) { %s }", "if (N > 0) do { %s } while (--N != 0);", "for (long I = 0; I != 2 * N; I += 2) { %s }",
	}
)

// generator writes random Writable classes.
type generator struct {
	*rand.Rand
	source  strings.Builder
	classes []string
	serial  int
}

func pick[T any](g *generator, all ...T) T { return all[g.IntN(len(all))] }

func (g *generator) name(stem string) string {
	g.serial++
	return fmt.Sprint(stem, g.serial)
}

func box(typ string) string {
	if boxed[typ] != "" {
		return boxed[typ]
	}
	return typ
}

func (g *generator) style(depth int) style {
	if depth == 0 {
		return pick(g, scalars...)
	}
	return pick(g, g.style, g.style, g.nested, g.nullable, g.list, g.array, g.table)(depth - 1)
}

func (g *generator) nested(depth int) style {
	class := g.class(depth)
	return style{class, "@ = new " + class + "(); @.fill();", "@.write(out);", pick(g, "@ = new "+class+"(); @.readFields(in);", "@ = "+class+".read(in);")}
}

// local makes a style read into a variable of its own first, and then use that.
func (g *generator) local(s style, code, use string) string {
	v := g.name("v")
	return s.typ + " " + v + "; " + s.on(code, v) + " " + fmt.Sprintf(use, v)
}

func (g *generator) nullable(depth int) style {
	s := g.style(depth)
	sense := pick(g, [2]string{"@ != null", "in.readBoolean()"}, [2]string{"@ == null", "!in.readBoolean()"})
	v := g.name("v")
	return style{
		box(s.typ), "if (Check.RANDOM.nextBoolean()) { " + g.local(s, s.fill, "@ = %s;") + " } else @ = null;",
		"out.writeBoolean(" + sense[0] + "); if (@ != null) { " + s.typ + " " + v + " = @; " + s.on(s.write, v) + " }",
		"if (" + sense[1] + ") { " + g.local(s, s.read, "@ = %s;") + " } else @ = null;",
	}
}

// repeat returns the statements that write a size, and that read one and go round so often.
func (g *generator) repeat(size, body string) (write, read string) {
	count, n := pick(g, counts...), g.name("n")
	loop := strings.NewReplacer("I", g.name("i"), "N", n).Replace(pick(g, loops...))
	return fmt.Sprintf(count[0], size), "int " + n + " = " + count[1] + "; " + fmt.Sprintf(loop, body)
}

func (g *generator) sometimes(body string) string {
	return fmt.Sprintf("for (int %s = Check.RANDOM.nextInt(4); %[1]s > 0; %[1]s--) { %s }", g.name("i"), body)
}

func (g *generator) list(depth int) style {
	s, item, create := g.style(depth), g.name("e"), "@ = new ArrayList<>(); "
	add := g.local(s, s.read, "@.add(%s);")
	size, read := g.repeat("@.size()", add)
	write := size + " for (" + s.typ + " " + item + " : @) { " + s.on(s.write, item) + " }"
	if g.IntN(4) == 0 {
		write = "for (" + s.typ + " " + item + " : @) { out.writeBoolean(true); " + s.on(s.write, item) + " } out.writeBoolean(false);"
		more := g.name("more")
		read = pick(g, "while (in.readBoolean()) { "+add+" }", fmt.Sprintf("for (boolean %s = in.readBoolean(); %[1]s; %[1]s = in.readBoolean()) { %s }", more, add))
	}
	return style{"List<" + box(s.typ) + ">", create + g.sometimes(g.local(s, s.fill, "@.add(%s);")), write, create + read}
}

func (g *generator) array(int) style {
	s, i, count := pick(g, g.style, g.nested)(0), g.name("i"), pick(g, counts...)
	each := func(code string) string {
		return fmt.Sprintf(" for (int %s = 0; %[1]s < @.length; %[1]s++) { %s }", i, s.on(code, "@["+i+"]"))
	}
	create := func(size string) string {
		base, inner, _ := strings.Cut(s.typ, "[")
		return "@ = new " + base + "[" + size + "]" + strings.Replace(inner, "]", "[]", 1) + ";"
	}
	return style{s.typ + "[]", create("Check.RANDOM.nextInt(4)") + each(s.fill), fmt.Sprintf(count[0], "@.length") + each(s.write), create(count[1]) + each(s.read)}
}

func (g *generator) table(depth int) style {
	s, key, create := g.style(depth), g.name("k"), "@ = new "+pick(g, "HashMap", "TreeMap")+"<>(); "
	size, read := g.repeat("@.size()", "String "+key+" = in.readUTF(); "+g.local(s, s.read, "@.put("+key+", %s);"))
	return style{
		"Map<String, " + box(s.typ) + ">", create + g.sometimes(g.local(s, s.fill, "@.put(Check.word(), %s);")),
		fmt.Sprintf("%s for (String %s : @.keySet()) { out.writeUTF(%[2]s); %s }", size, key, g.local(s, "@ = \x00.get("+key+");"+s.write, "%.0s")), create + read,
	}.restore()
}

// restore puts back the @ that was hidden from an inner style.
func (s style) restore() style {
	s.write = strings.ReplaceAll(s.write, "\x00", "@")
	return s
}

// class adds a class, whose fields may be inherited, set by helpers, or there only from some version on.
func (g *generator) class(depth int) string {
	name, parent := g.name("Class"), "implements Check.Filled"
	var members, fill, write, read string
	if depth > 0 && g.IntN(4) == 0 {
		parent, fill, write, read = "extends "+g.class(depth-1), "super.fill();", "super.write(out);", "super.readFields(in);"
	}
	version := g.name("version")
	versioned := g.IntN(3) == 0
	if versioned {
		members, fill = "int "+version+";\n", fill+version+" = Check.RANDOM.nextInt(3);"
		write, read = write+"out.writeByte("+version+");", read+"int v = in.readByte(); if (v > 2) throw new IOException();"
	}
	for range 1 + g.IntN(4) {
		s, field := g.style(depth), g.name("field")
		if g.IntN(8) == 0 {
			s = g.countApart()
		}
		members += "public " + s.typ + " " + field + ";\n"
		reading, writing := "{ "+s.on(s.read, field)+" }", "{ "+s.on(s.write, field)+" }"
		switch g.IntN(4) {
		case 0:
			members += fmt.Sprintf("void set%s(%s value) { %[1]s = value; }\n", field, s.typ)
			reading = "{ " + g.local(s, s.read, "set"+field+"(%s);") + " }"
		case 1:
			members += "private void load" + field + "(DataInput in) throws IOException " + reading + "\n"
			reading = "load" + field + "(in);"
		}
		if test := pick(g, "", "%s >= 1", "(%s & 1) == 0"); versioned && test != "" && boxed[s.typ] == "" {
			reading, writing = fmt.Sprintf("if ("+test+") %s", "v", reading), fmt.Sprintf("if ("+test+") %s", version, writing)
		}
		fill, write, read = fill+"{ "+s.on(s.fill, field)+" }\n", write+writing+"\n", read+reading+"\n"
	}
	fmt.Fprintf(&g.source, `class %s %s {
%spublic void fill() { %s }
public void write(DataOutput out) throws IOException { %s }
public void readFields(DataInput in) throws IOException { %s }
static %[1]s read(DataInput in) throws IOException { %[1]s made = new %[1]s(); made.readFields(in); return made; }
}
`, name, parent, members, fill, write, read)
	g.classes = append(g.classes, name)
	return name
}

// countApart is a list whose count is shifted and stands a field away, which therefore shows as a field too.
func (g *generator) countApart() style {
	s, item, n := g.style(0), g.name("e"), g.name("n")
	loop := strings.NewReplacer("I", g.name("i"), "N", n).Replace(pick(g, loops...))
	return style{
		"List<" + box(s.typ) + ">", "@ = new ArrayList<>(); " + g.sometimes(g.local(s, s.fill, "@.add(%s);")),
		"out.writeInt(@.size() + 1); out.writeChar('-'); for (" + s.typ + " " + item + " : @) { " + s.on(s.write, item) + " }",
		"int " + n + " = in.readInt() - 1; in.readChar(); @ = new LinkedList<>(); " + fmt.Sprintf(loop, g.local(s, s.read, "@.add(%s);")),
	}
}
