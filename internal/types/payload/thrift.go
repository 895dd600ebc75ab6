package payload

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
)

const (
	maxIncludes  = 1000
	maxTypeDepth = 50
)

// thriftType is a type as it is written. Its name starts with that of its file, unless it is Thrift's own.
type thriftType struct {
	name string
	args []thriftType
}

type thriftField struct {
	name     string
	number   int64
	required bool
	typ      thriftType
}

// idl holds the definitions of a Thrift file, and of those that it includes.
type idl struct {
	read     func(path string) ([]byte, error)
	included map[string]bool
	structs  map[string][]thriftField
	order    []string
	enums    map[string][]shape.Symbol
	typedefs map[string]thriftType
	budget   int
	Builder
}

// Thrift returns the schema of a struct in a Thrift file.
func Thrift(ctx context.Context, fsys storage.FileSystem, file, name string) (*shape.Schema, error) {
	d := &idl{
		read: func(path string) ([]byte, error) { return ReadFile(ctx, fsys, path) }, included: map[string]bool{},
		structs: map[string][]thriftField{}, enums: map[string][]shape.Symbol{}, typedefs: map[string]thriftType{}, budget: shape.MaxText,
	}
	if err := d.include(file); err != nil {
		return nil, err
	}
	if _, own := d.structs[moduleOf(file)+"."+name]; own {
		name = moduleOf(file) + "." + name
	}
	i, err := Choose(d.order, name, "--struct")
	if err != nil {
		return nil, err
	}
	root, err := d.layout(thriftType{name: d.order[i]}, 0)
	if err != nil {
		return nil, err
	}
	return d.Schema(root)
}

func moduleOf(file string) string { return strings.TrimSuffix(storage.Base(file), path.Ext(file)) }

var thriftScalars = map[string]string{
	"bool": "bool", "byte": "i8", "i8": "i8", "i16": "i16", "i32": "i32", "i64": "i64", "double": "f64",
	"string": "text", "binary": "bytes", "uuid": "bytes(16)",
}

var thriftContainers = map[string]string{"list": "list(", "set": "list(u32,", "map": "map("}

func (d *idl) layout(t thriftType, depth int) (string, error) {
	fields, isStruct := d.structs[t.name]
	symbols, isEnum := d.enums[t.name]
	alias, isAlias := d.typedefs[t.name]
	switch d.budget -= 1 + len(symbols); {
	case depth > maxTypeDepth || d.budget < 0:
		return "", fmt.Errorf("the type %s is too large, or is defined by itself", t.name)
	case thriftScalars[t.name] != "":
		return thriftScalars[t.name], nil
	case isEnum:
		return Enum(symbols), nil
	case isAlias:
		return d.layout(alias, depth+1)
	case isStruct:
		return d.Message(t.name, func() (string, error) { return d.structLayout(fields) }), nil
	case thriftContainers[t.name] == "":
		return "", fmt.Errorf("the type %s is not defined", t.name)
	}
	args := make([]string, len(t.args))
	for i, arg := range t.args {
		var err error
		if args[i], err = d.layout(arg, depth+1); err != nil {
			return "", err
		}
	}
	return thriftContainers[t.name] + strings.Join(args, ",") + ")", nil
}

func (d *idl) structLayout(fields []thriftField) (string, error) {
	texts := make([]string, len(fields))
	for i, f := range fields {
		layout, err := d.layout(f.typ, 0)
		if err != nil {
			return "", fmt.Errorf("field %s: %w", f.name, err)
		}
		texts[i] = Field(f.name, layout, !f.required, f.number)
	}
	return "thrift{" + strings.Join(texts, ",") + "}", nil
}

// thriftToken matches blanks and comments, and then one token.
var thriftToken = lazy.Regexp(`\A(?:\s|(?:#|//).*|/\*(?s:.*?)\*/)*("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[-+]?[\w.]+(?:[-+]\d+)?|(?s:.)|\z)`)

// thriftParser keeps the first error, and after it yields only the end.
type thriftParser struct {
	*idl
	file, text string
	token      string
	after      int
	err        error
}

func (d *idl) include(file string) error {
	if d.included[file] {
		return nil
	} else if d.included[file] = true; len(d.included) > maxIncludes {
		return fmt.Errorf("it includes more than the limit of %d files", maxIncludes)
	}
	text, err := d.read(file)
	p := &thriftParser{idl: d, file: file, text: string(text), err: err}
	for p.next(); p.token != ""; {
		p.definition()
	}
	return p.err
}

func (p *thriftParser) next() (token string) {
	if token, p.token = p.token, ""; p.err == nil {
		match := thriftToken().FindStringSubmatch(p.text[p.after:])
		p.token, p.after = match[1], p.after+len(match[0])
	}
	return token
}

func (p *thriftParser) fail(expected string) {
	if p.err == nil {
		p.err = fmt.Errorf("%s, line %d: expected %s, found %q", p.file, strings.Count(p.text[:p.after], "\n")+1, expected, p.token)
	}
	p.token = ""
}

func (p *thriftParser) accept(tokens ...string) bool {
	for _, token := range tokens {
		if p.token == token {
			p.next()
			return true
		}
	}
	return false
}

func (p *thriftParser) expect(token string) {
	if !p.accept(token) {
		p.fail(strconv.Quote(token))
	}
}

var thriftName = lazy.Regexp(`\A[A-Za-z_][\w.]*\z`)

func (p *thriftParser) name() string {
	if !thriftName().MatchString(p.token) {
		p.fail("a name")
	}
	return p.next()
}

func (p *thriftParser) declared() string { return moduleOf(p.file) + "." + p.name() }

func (p *thriftParser) number() int64 {
	base := 10
	if strings.Contains(p.token, "x") {
		base = 0
	}
	n, err := strconv.ParseInt(p.token, base, 32)
	if err != nil {
		p.fail("a number")
	}
	p.next()
	return n
}

// skipValue passes over a token, or all that a bracket holds.
func (p *thriftParser) skipValue() {
	for depth := 0; ; {
		switch p.next() {
		case "{", "[", "(":
			depth++
		case "}", "]", ")":
			depth--
		case "":
			p.fail("more")
			return
		}
		if depth <= 0 {
			return
		}
	}
}

func (p *thriftParser) skipAnnotations() {
	if p.token == "(" {
		p.skipValue()
	}
}

func (p *thriftParser) definition() {
	switch {
	case p.accept("include"):
		if err := p.include(storage.Join(storage.Dir(p.file), strings.Trim(p.token, `"'`))); err != nil {
			p.err = err
		}
		p.next()
	case p.accept("namespace"):
		for p.next(); p.next() != "" && p.token == "-"; {
			p.next()
		}
	case p.accept("cpp_include", "php_namespace", "xsd_namespace"):
		p.next()
	case p.accept("typedef"):
		t := p.typ(0)
		p.typedefs[p.declared()] = t
	case p.accept("const"):
		p.typ(0)
		p.name()
		p.expect("=")
		p.skipValue()
	case p.accept("enum"):
		p.enum()
	case p.accept("struct", "union", "exception"):
		p.structure()
	case p.accept("service"):
		if p.name(); p.accept("extends") {
			p.name()
		}
		p.skipValue()
	default:
		p.fail("a definition")
	}
	p.skipAnnotations()
	p.accept(",", ";")
}

func (p *thriftParser) typ(depth int) thriftType {
	t := thriftType{name: p.name()}
	switch {
	case depth > maxTypeDepth:
		p.fail("types that nest less deeply")
	case thriftContainers[t.name] != "":
		p.expect("<")
		if t.args = append(t.args, p.typ(depth+1)); t.name == "map" {
			p.expect(",")
			t.args = append(t.args, p.typ(depth+1))
		}
		p.expect(">")
	case thriftScalars[t.name] == "" && !strings.Contains(t.name, "."):
		t.name = moduleOf(p.file) + "." + t.name
	}
	p.skipAnnotations()
	return t
}

func (p *thriftParser) enum() {
	name := p.declared()
	var symbols []shape.Symbol
	p.expect("{")
	for number := int64(0); p.token != "" && p.token != "}"; number++ {
		symbol := p.name()
		if p.accept("=") {
			number = p.number()
		}
		symbols = append(symbols, shape.Symbol{Name: symbol, Number: number})
		p.skipAnnotations()
		p.accept(",", ";")
	}
	p.expect("}")
	p.enums[name] = symbols
}

func (p *thriftParser) structure() {
	name := p.declared()
	var fields []thriftField
	p.accept("xsd_all")
	p.expect("{")
	for implied := int64(-1); p.token != "" && p.token != "}"; {
		f := thriftField{number: implied}
		if thriftName().MatchString(p.token) {
			implied--
		} else {
			f.number = p.number()
			p.expect(":")
		}
		f.required = p.accept("required")
		p.accept("optional")
		f.typ = p.typ(0)
		p.accept("&")
		if f.name = p.name(); p.accept("=") {
			p.skipValue()
		}
		fields = append(fields, f)
		p.skipAnnotations()
		p.accept(",", ";")
	}
	p.expect("}")
	p.structs[name], p.order = fields, append(p.order, name)
}
