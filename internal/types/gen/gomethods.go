package gen

import (
	"fmt"
	"strings"

	"github.com/marfil/marfil/internal/types/shape"
)

// methods prints the encoding methods of a struct with a field that needs them.
func (g *goFile) methods(t *shape.Type, fieldNames []string) {
	g.locals = 0
	g.printf("// MarshalWritable is the class's write.\nfunc (v *%s) MarshalWritable(out *writable.Encoder) {\n", g.names[t])
	for i, f := range t.Fields {
		g.write("v."+fieldNames[i], f.Type)
	}
	g.locals = 0
	g.printf("}\n\n// UnmarshalWritable is the class's readFields.\nfunc (v *%s) UnmarshalWritable(in *writable.Decoder) {\n", g.names[t])
	for i, f := range t.Fields {
		g.read("v."+fieldNames[i], f.Type)
	}
	g.printf("}\n\n")
}

func (g *goFile) local(stem string) string {
	g.locals++
	return fmt.Sprint(stem, g.locals)
}

// call fills a template, and notes the helpers that it uses.
func (g *goFile) call(template, x string) string {
	for _, helper := range goHelpers {
		g.helpers[helper.name] = g.helpers[helper.name] || strings.Contains(template, helper.name+"(")
	}
	return fill(template, x, "")
}

// operand makes x safe to index or to call a method on.
func operand(x string) string {
	if strings.HasPrefix(x, "*") {
		return "(" + x + ")"
	}
	return x
}

func addressOf(x string) string {
	if pointer, ok := strings.CutPrefix(x, "*"); ok {
		return pointer
	}
	return "&" + x
}

// goTimes write and read a time.Time in each unit but Sqoop's, which is native.
var goTimes = map[shape.Unit][2]string{
	shape.Millis:       {"out.Int64({x}.UnixMilli())", "time.UnixMilli(in.Int64()).UTC()"},
	shape.Seconds:      {"out.Int64({x}.Unix())", "time.Unix(in.Int64(), 0).UTC()"},
	shape.Micros:       {"out.Int64({x}.UnixMicro())", "time.UnixMicro(in.Int64()).UTC()"},
	shape.Nanos:        {"out.Int64({x}.UnixNano())", "time.Unix(0, in.Int64()).UTC()"},
	shape.SecondsNanos: {"out.Int64({x}.Unix())\nout.Int32(int32({x}.Nanosecond()))", "time.Unix(in.Int64(), int64(in.Int32())).UTC()"},
	shape.Days:         {"out.Int32(int32({x}.Truncate(24*time.Hour).Unix() / 86400))", "time.Unix(86400*int64(in.Int32()), 0).UTC()"},
}

// isWhole reports whether Encoder.Value and Decoder.Value can take all of t. They
// see no tags, so pointers and slices, which tags reach through, are spelt out.
func isWhole(t *shape.Type) bool {
	direct := goScalars[t.Kind].write != "" && goClasses[t.Class] == "" && !isFixed(t)
	return isNative(t) && !direct && t.Kind != shape.Optional && t.Kind != shape.List
}

func (g *goFile) write(x string, t *shape.Type) {
	switch {
	case isWhole(t):
		g.printf("out.Value(%s)\n", addressOf(x))
	case t.Len.Nullable:
		g.printf("if %s == nil {\n%s\n} else {\n", x, g.call(goScalars[t.Len.Prefix].write, "-1"))
		g.write("*"+x, notNull(t))
		g.printf("}\n")
	case isTime(t):
		g.printf("%s\n", g.call(goTimes[t.Unit][0], operand(x)))
	case t.Kind == shape.Optional:
		g.printf("if out.Bool(%s %s nil); %[1]s != nil {\n", x, map[bool]string{true: "==", false: "!="}[t.TrueIsNull])
		g.write("*"+x, t.Elem)
		g.printf("}\n")
	case t.Kind == shape.List:
		g.writeLength(x, t)
		i := g.local("i")
		g.printf("for %s := range %s {\n", i, x)
		g.write(operand(x)+"["+i+"]", t.Elem)
		g.printf("}\n")
	case hasUsualLength(t):
		g.printf("%s\n", g.call(goScalars[t.Kind].write, x))
	default:
		if g.writeLength(x, t); t.Kind == shape.Text {
			x = "[]byte(" + x + ")"
		}
		g.printf("out.Fixed(%s)\n", x)
	}
}

func (g *goFile) writeLength(x string, t *shape.Type) {
	length, prefix := "len("+x+")", goScalars[t.Len.Prefix]
	if greatest := greatestLength(t.Len.Prefix); greatest > 0 {
		g.printf("%s\n", g.call(fmt.Sprintf("checkLength(out, {x}, 0, %d)", greatest), length))
	}
	switch {
	case t.Len.Prefix == shape.I32:
		g.printf("out.Count(%s)\n", length)
	case t.Len.Prefix != shape.Null:
		g.printf("%s\n", g.call(prefix.write, prefix.typ+"("+length+")"))
	case isFixed(t) && t.Kind == shape.Text:
		g.printf("%s\n", g.call(fmt.Sprintf("checkLength(out, {x}, %d, %[1]d)", t.Len.Fixed), length))
	}
}

func (g *goFile) read(x string, t *shape.Type) {
	switch {
	case isWhole(t):
		g.printf("in.Value(%s)\n", addressOf(x))
	case t.Len.Nullable:
		n := g.local("n")
		g.printf("if %s := %s; %[1]s != -1 {\n%[3]s = new(%[4]s)\n", n, g.readLength(t), x, g.typ(notNull(t), "", true))
		g.readSized("*"+x, t, n)
		g.printf("}\n")
	case isTime(t):
		g.printf("%s = %s\n", x, goTimes[t.Unit][1])
	case t.Kind == shape.Optional:
		g.printf("if %sin.Bool() {\n%s = new(%s)\n", map[bool]string{true: "!"}[t.TrueIsNull], x, g.typ(t.Elem, "", true))
		g.read("*"+x, t.Elem)
		g.printf("}\n")
	case hasUsualLength(t) && t.Kind != shape.List:
		g.printf("%s = %s\n", x, g.call(goScalars[t.Kind].read, ""))
	default:
		g.readSized(x, t, g.readLength(t))
	}
}

func (g *goFile) readLength(t *shape.Type) string {
	switch {
	case t.Len.Rest:
		return "in.Len()"
	case isFixed(t):
		return fmt.Sprint(t.Len.Fixed)
	}
	return "int(" + g.call(goScalars[t.Len.Prefix].read, "") + ")"
}

func (g *goFile) readSized(x string, t *shape.Type, length string) {
	switch {
	case t.Kind == shape.Text:
		g.printf("%s = string(in.Fixed(%s))\n", x, length)
		return
	case t.Kind == shape.Bytes:
		g.printf("%s = in.Fixed(%s)\n", x, length)
		return
	case isFixed(t):
		i := g.local("i")
		g.printf("for %s := range %s {\n", i, x)
		g.read(operand(x)+"["+i+"]", t.Elem)
		g.printf("}\n")
		return
	case t.Len.Rest:
		g.printf("for in.Len() > 0 {\n")
	default:
		g.printf("for %s := %s; %[1]s > 0 && in.Err() == nil; %[1]s-- {\n", g.local("n"), g.call("checkCount(in, {x})", length))
	}
	item := g.local("item")
	g.printf("var %s %s\n", item, g.typ(t.Elem, "", true))
	g.read(item, t.Elem)
	g.printf("%s = append(%[1]s, %s)\n}\n", x, item)
}
