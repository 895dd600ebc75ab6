package gen

import (
	"cmp"
	"fmt"
	"go/format"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/types/shape"
)

type goFile struct {
	structs
	body strings.Builder
	// exact is shared, so that classes that share a part declare it once.
	exact *rewriter
	// helpers are the names in goHelpers that the code calls.
	helpers map[string]bool
	// locals counts the variables that a method has declared.
	locals int
	err    error
}

// Go returns a file of package pkg with a type for each class, and the aliases
// Key and Value for the classes with those roles.
func Go(pkg string, classes []Class) ([]byte, error) {
	g := &goFile{exact: newRewriter(spellInGo), helpers: map[string]bool{}}
	g.scope = scopeWithout("Key", "Value", "KeySchema", "ValueSchema", "Decimal")
	declared := map[string]string{}
	classes, dynamic := withMapMembers(classes)
	var registered []string
	for _, c := range classes {
		if err := c.check(); err != nil {
			return nil, err
		}
		// Both sides can be Text, and yet one of them a Hive row.
		identity := c.Name + " " + c.Type.String()
		if declared[identity] == "" {
			declared[identity] = g.class(c)
		}
		if name := declared[identity]; c.Role != "" && c.Role != name {
			g.printf("// %s is the type of the %ss.\ntype %[1]s = %[3]s\n\n", c.Role, strings.ToLower(c.Role), name)
		}
		if dynamic && c.Role == "" && !needsConversion(c.Type) && !strings.HasPrefix(c.Name, shape.IO) && !slices.Contains(registered, declared[identity]) {
			registered = append(registered, declared[identity])
		}
		g.declareQueued()
	}
	g.register(registered)
	if g.err != nil {
		return nil, g.err
	}
	return g.source(pkg)
}

// withMapMembers reports whether a value can name the classes that it holds, as
// a MapWritable does, and adds those that Nutch puts in its maps.
func withMapMembers(classes []Class) (all []Class, dynamic bool) {
	const status = "org.apache.nutch.protocol.ProtocolStatus"
	all = slices.Clone(classes)
	for _, c := range classes {
		if !c.Type.Contains(func(t *shape.Type) bool { return t.Kind == shape.Any }) {
			continue
		}
		if dynamic = true; strings.HasPrefix(c.Name, "org.apache.nutch.") {
			t, _ := shape.Builtin(status)
			all = append(all, Class{Name: status, Type: t.View}) // the view is also its layout
		}
	}
	return all, dynamic
}

func (g *goFile) register(types []string) {
	if len(types) == 0 {
		return
	}
	g.printf("// These classes may turn up inside a MapWritable or an ObjectWritable.\nfunc init() {\n")
	for _, name := range types {
		g.printf("if err := writable.Register[%s](); err != nil {\npanic(err)\n}\n", name)
	}
	g.printf("}\n\n")
}

func (g *goFile) printf(format string, args ...any) { fmt.Fprintf(&g.body, format, args...) }

// class declares what a class needs and returns its Go type.
func (g *goFile) class(c Class) string {
	if needsConversion(c.Type) {
		return g.view(c)
	}
	// The class's own type is a copy, since another class may have the same layout.
	t := g.exact.rewrite(new(*c.Type))
	if c.Type.Recursive() {
		t = newRewriter(spellInGo).rewrite(c.Type)
	}
	if isOwnGoType(c, t) {
		return g.typ(t, c.Role, false)
	}
	name := g.rootName(c)
	switch {
	case t.Kind == shape.Struct:
		g.declareRoot(t, name, "is the Java class "+c.Name)
	case isNative(t) && keepsFormWhenNamed(t):
		g.printf("// %s is the Java class %s.\ntype %[1]s %[3]s\n\n", name, c.Name, g.typ(t, name+"Item", false))
	default:
		g.declareRoot(wrapped(t), name, "is the Java class "+c.Name)
	}
	g.printf("// JavaClass names the class in file headers.\nfunc (%s) JavaClass() string { return %q }\n\n", name, c.Name)
	return name
}

func (g *goFile) rootName(c Class) string {
	_, simple := c.split()
	if name := upperName(simple); name != c.Role && !strings.HasPrefix(c.Name, shape.IO) {
		return g.scope.claim(name)
	}
	if c.Role == "" {
		return g.scope.claim("Row")
	}
	return c.Role
}

// isOwnGoType reports whether t's Go type has c's class without being told.
func isOwnGoType(c Class, t *shape.Type) bool {
	builtin, _ := shape.Builtin(c.Name)
	hadoops := builtin != nil && strings.HasPrefix(builtin.Class, shape.IO) && builtin.Kind == t.Kind
	return isNative(t) && t.Kind != shape.Struct && (hadoops || strings.HasPrefix(c.Name, "marfil.io."))
}

// keepsFormWhenNamed is false for the Go types that lose their encoding, or can
// have no methods, in a declaration such as "type T writable.VInt".
func keepsFormWhenNamed(t *shape.Type) bool {
	switch t.Kind {
	case shape.UTF, shape.VInt, shape.VLong, shape.Optional, shape.Decoder, shape.Decimal:
		return false
	}
	return true
}

// view declares plain types for a class whose bytes only marfil's own decoders
// understand. Readers convert to them, matching fields by name.
func (g *goFile) view(c Class) string {
	t, name := newRewriter(plainView).rewrite(c.Type), g.rootName(c)
	if t.Kind != shape.Struct {
		g.printf("// %s holds what is read from the Java class %s.\ntype %[1]s = %[3]s\n\n", name, c.Name, g.typ(t, name+"Item", false))
	} else {
		g.declareRoot(t, name, "holds what is read from the Java class "+c.Name+".\n// It has other bytes, so it is written as a class of its own")
	}
	if builtin, _ := shape.Builtin(c.Name); builtin != c.Type {
		g.printf("// %sSchema is the layout of the stored bytes, for input.%sSchema.\nconst %[1]sSchema = %[3]s\n\n",
			cmp.Or(c.Role, name), cmp.Or(c.Role, "Value"), goString(c.Type.String()))
	}
	return name
}

func goString(s string) string {
	if strconv.CanBackquote(s) {
		return "`" + s + "`"
	}
	return strconv.Quote(s)
}

func (g *goFile) declareRoot(t *shape.Type, name, about string) {
	g.add(t, name)
	g.declare(g.next(), about)
}

func (g *goFile) declareQueued() {
	for t := g.next(); t != nil; t = g.next() {
		g.declare(t, "is a part of another type")
	}
}

func (g *goFile) declare(t *shape.Type, about string) {
	g.printf("// %s %s.\ntype %[1]s struct {\n", g.names[t], about)
	names := g.fields(t)
	g.printf("}\n\n")
	if !hasNativeFields(t) {
		g.methods(t, names)
	}
}

// fields prints a struct's fields and returns their Go names.
func (g *goFile) fields(t *shape.Type) (names []string) {
	taken := scopeWithout("JavaClass", "MarshalWritable", "UnmarshalWritable")
	for _, f := range t.Fields {
		name := taken.claim(upperName(f.Name))
		names = append(names, name)
		g.printf("%s %s %s\n", name, g.typ(f.Type, f.Name, true), g.tag(f, name))
	}
	return names
}

func (g *goFile) tag(f shape.Field, goName string) string {
	parts := []string{f.Name}
	switch f.Name {
	case goName:
		parts[0] = ""
	case "-", "utf", "vint":
		parts = append(parts, "")
	}
	for _, name := range append([]string{f.Name}, f.Was...) {
		if strings.Contains(name, ",") || strings.HasPrefix(name, "was=") || name != strings.TrimSpace(name) {
			g.err = cmp.Or(g.err, fmt.Errorf("a struct tag cannot hold the field name %q: rename it in the schema", name))
		}
	}
	for _, old := range f.Was {
		parts = append(parts, "was="+old)
	}
	leaf := f.Type
	for leaf.Kind == shape.Optional || leaf.Kind == shape.List {
		leaf = leaf.Elem
	}
	if option := goScalars[leaf.Kind].option; option != "" && goClasses[leaf.Class] == "" {
		parts = append(parts, option)
	}
	if text := strings.Join(parts, ","); text != "" {
		return goString("marfil:" + strconv.Quote(text))
	}
	return ""
}

var goImports = []struct {
	path string
	use  *regexp.Regexp
}{
	{"fmt", regexp.MustCompile(`\bfmt\.Errorf\(`)},
	{"math/big", regexp.MustCompile(`\*big\.Int\b`)},
	{"time", regexp.MustCompile(`[ *\]\[]time\.Time\b`)},
	{"github.com/marfil/marfil/writable", regexp.MustCompile(`[ *\]\[]writable\.[A-Z]`)},
}

// goProse matches comments and literals, where a package's name is not a use of it.
var goProse = lazy.Regexp("//.*|`[^`]*`|" + `"(\\.|[^"\\])*"`)

func (g *goFile) source(pkg string) ([]byte, error) {
	for _, helper := range goHelpers {
		if g.helpers[helper.name] {
			g.printf("%s\n", helper.source)
		}
	}
	code, imports := goProse().ReplaceAllString(g.body.String(), ""), ""
	for _, i := range goImports {
		if !i.use.MatchString(code) {
			continue
		}
		if imports != "" && strings.Contains(i.path, ".") {
			imports += "\n"
		}
		imports += strconv.Quote(i.path) + "\n"
	}
	if imports != "" {
		imports = "import (\n" + imports + ")\n\n"
	}
	return format.Source([]byte("// Written by marfil gen.\n\npackage " + pkg + "\n\n" + imports + g.body.String()))
}
