package shape

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A stored schema comes from a file, so parsing it must be bounded.
const (
	// MaxText is the size of the largest schema.
	MaxText    = 1 << 20
	maxNesting = 100
	maxTypes   = 1 << 18
)

type parser struct {
	lexer
	named map[string]*Type
	// pending holds the first use of each name that is not declared yet.
	pending map[*Type]token
	depth   int
	// rows are completed at the end, when the named types in them are known.
	rows map[*Type]token
	// insideView allows the types that only built-in decoders produce.
	insideView bool
	// scopes are the structs whose fields an expression may name, outermost first.
	scopes    []*scope
	operators int
}

func newParser(text string) *parser {
	p := &parser{named: map[string]*Type{}, pending: map[*Type]token{}, rows: map[*Type]token{}}
	p.src = strings.TrimPrefix(text, "\ufeff")
	p.next()
	return p
}

func (p *parser) schema() (*Schema, error) {
	if len(p.src) > MaxText {
		return nil, fmt.Errorf("the schema is larger than the limit of %d bytes", MaxText)
	}
	s := &Schema{}
	for p.token.kind != end {
		p.statement(s)
	}
	p.finish()
	if p.err != nil {
		return nil, p.err
	}
	roots := s.types()
	if len(roots) == 0 {
		return nil, errors.New("the schema is empty: it needs fields such as name:text,age:i32, or a class declaration")
	}
	return s, check(roots)
}

func (p *parser) statement(s *Schema) {
	switch {
	case p.accept(";"):
	case p.keyword("version"):
		at := p.token
		if v := p.number("a version", 1, math.MaxInt32); v > Version {
			p.failf(at, "schema version %d needs a newer marfil; this one reads up to %d", v, Version)
		}
	case p.keyword("type"):
		p.typeDeclaration()
	case p.keyword("class"):
		p.classDeclaration(s)
	case s.root != nil:
		p.failf(p.token, "expected a declaration or the end, found %s", p.token)
	case p.atField(), p.atRefusal():
		s.root = p.fields()
	default:
		s.root = p.typ()
	}
}

// keyword accepts a word, unless it is the name of a field.
func (p *parser) keyword(text string) bool { return !p.atField() && p.accept(text) }

func (p *parser) atField() bool { return p.peek().is(":") || p.peek().is("was") }

func (p *parser) typeDeclaration() {
	name := p.name("a type name")
	t := p.reference(name)
	if _, undeclared := p.pending[t]; !undeclared || isReserved(name.text) {
		p.failf(name, "the name %s is taken", name)
		return
	}
	p.expect("=")
	at := p.token
	body := p.typ()
	if _, undeclared := p.pending[body]; undeclared {
		p.failf(at, "declare %s before giving it another name", at)
	}
	*t = *body
	t.Name = name.text
	delete(p.pending, t)
}

func (p *parser) classDeclaration(s *Schema) {
	var b Binding
	for more := true; more; more = p.accept(",") {
		class := p.name("a class name")
		if _, bound := s.Lookup(class.text); bound {
			p.failf(class, "class %s is declared twice", class.text)
		}
		b.Classes = append(b.Classes, class.text)
	}
	p.expect("=")
	b.Type = p.typ()
	s.bindings = append(s.bindings, b)
}

// reference returns a named type, to be filled in by its declaration.
func (p *parser) reference(name token) *Type {
	if p.named[name.text] == nil {
		p.named[name.text] = &Type{}
		p.pending[p.named[name.text]] = name
	}
	return p.named[name.text]
}

func (p *parser) finish() {
	first := token{at: math.MaxInt}
	for _, use := range p.pending {
		if use.at < first.at {
			first = use
		}
	}
	if len(p.pending) > 0 {
		p.failf(first, "unknown type %s%s", first, suggestion(first.text))
	}
	budget := maxTypes
	for row, at := range p.rows {
		if p.err != nil {
			return
		}
		if budget -= expandedSize(row, budget, 0); budget < 0 {
			p.failf(at, "the hive row is too large, or contains itself")
		} else if view, err := nullableInside(row, HiveLevels); err != nil {
			p.failf(at, "%v", err)
		} else {
			*row = *view
		}
	}
}

// expandedSize counts t's types with every name written out, stopping past limit.
func expandedSize(t *Type, limit, depth int) int {
	if depth > maxNesting {
		return limit + 1
	}
	n := 1
	for _, child := range t.children() {
		if n > limit {
			break
		}
		n += expandedSize(child, limit-n, depth+1)
	}
	return n
}

var otherSpellings = map[string]string{
	"string": "text", "str": "text", "varchar": "text", "int": "i32", "integer": "i32", "int32": "i32",
	"long": "i64", "bigint": "i64", "int64": "i64", "short": "i16", "smallint": "i16", "byte": "i8", "tinyint": "i8",
	"float": "f32", "float32": "f32", "double": "f64", "float64": "f64", "boolean": "bool", "binary": "bytes", "array": "list",
}

func suggestion(name string) string {
	if ours, ok := otherSpellings[strings.ToLower(name)]; ok {
		return ": write " + ours
	}
	return "; the flat types are bool i8 i16 i32 i64 f32 f64 vint vlong text utf bytes"
}

func isReserved(name string) bool {
	_, builtin := builtinByAnyName(name)
	name = strings.ToLower(name)
	return builtin || slices.Contains(kindNames[:Struct], name) ||
		slices.Contains([]string{"list", "map", "optional", "nullable", CodecHive, CodecOneOf, CodecGrid, "type", "class", "version", "was"}, name)
}

// fields reads "name: type" until something else comes.
func (p *parser) fields() *Type { return p.record(p.members(&scope{})) }

func (p *parser) members(s *scope) *scope {
	s.wire, p.scopes = &Type{Kind: Struct}, append(p.scopes, s)
	taken := map[string]bool{}
	for p.token.kind != end && !p.token.is("}") && (p.atField() || p.atRefusal()) {
		if p.atRefusal() {
			p.refusal(s)
		} else {
			p.field(s, taken)
		}
		_ = p.accept(",") || p.accept(";")
	}
	if p.token.kind == word && !slices.Contains([]string{"type", "class"}, p.token.text) {
		p.failf(p.token, "field %s needs a type, as in %s:text", p.token.text, p.token.text)
	}
	p.scopes = p.scopes[:len(p.scopes)-1]
	return s
}

func (p *parser) field(s *scope, taken map[string]bool) {
	name := p.name("a field name")
	if taken[name.text] || name.text == "$hex" {
		p.failf(name, "the field name %s is taken", name)
	}
	taken[name.text] = true
	f := Field{Name: name.text}
	for p.accept("was") {
		f.Was = append(f.Was, p.name("the field's earlier name").text)
	}
	p.expect(":")
	if f.Type = p.typ(); s.numbered {
		p.fieldNumber(s)
	}
	s.wire.Fields = append(s.wire.Fields, f)
}

// independent reads fields in braces that depend on no others.
func (p *parser) independent() *Type {
	at := p.token
	t := p.apart(p.braces)
	if t.Form != nil {
		p.failf(at, "these fields cannot depend on each other")
		return t.View
	}
	return t
}

func (p *parser) braces() *Type {
	p.expect("{")
	t := p.fields()
	p.expect("}")
	return t
}

func (p *parser) typ() *Type {
	defer func() { p.depth-- }()
	if p.depth++; p.depth > maxNesting {
		p.failf(p.token, "types nest deeper than %d", maxNesting)
	}
	t := p.unconditional()
	if len(p.scopes) > 0 && p.keyword("if") {
		return p.conditional(t)
	}
	return t
}

func (p *parser) unconditional() *Type {
	if p.token.is("{") {
		return p.braces()
	}
	name := p.name("a type")
	if t, ok := builtinByAnyName(name.text); ok && !p.token.is("(") {
		return t
	}
	keyword := strings.ToLower(name.text)
	if k := slices.Index(kindNames[:Struct], keyword); k >= 0 {
		return p.scalar(Kind(k))
	}
	if t := p.composite(keyword); t != nil {
		return t
	}
	if t := p.form(name.text); t != nil {
		return t
	}
	return p.reference(name)
}

func (p *parser) scalar(k Kind) *Type {
	t := Of(k)
	if !p.accept("(") {
		return t
	}
	var count *Expr
	switch k {
	case Text, UTF, Bytes:
		t.Len, count = p.lengthOrCount()
	case Timestamp:
		t.Unit = p.unit(Millis, Seconds, Micros, Nanos, Sqoop, SecondsNanos)
		if t.Local = p.accept(","); t.Local {
			p.expect("local")
		}
	case Time:
		t.Unit = p.unit(Millis, Micros, Nanos)
	case Date:
		t.Unit = p.unit(Millis, Days)
	case Decimal:
		t.Precision = p.number("a precision", 1, 1000)
		if p.accept(",") {
			t.Scale = p.number("a scale", 0, t.Precision)
		}
	default:
		p.failf(p.token, "%s takes no arguments", k)
	}
	p.expect(")")
	return p.counted(t, count)
}

func (p *parser) unit(allowed ...Unit) Unit {
	var names []string
	for _, u := range allowed {
		if p.accept(unitNames[u]) {
			return u
		}
		names = append(names, unitNames[u])
	}
	p.failf(p.token, "expected one of %s, found %s", strings.Join(names, ", "), p.token)
	return Millis
}

func (p *parser) length() Length {
	if p.accept("rest") {
		return Length{Rest: true}
	}
	k := slices.Index(kindNames[:], strings.ToLower(p.token.text))
	if k < 0 || !Kind(k).IsInteger() {
		return Length{Fixed: p.number("an integer type, rest, or a size", 0, math.MaxInt32)}
	}
	at := p.next()
	l := Length{Prefix: Kind(k), Nullable: p.accept("?")}
	if least, _ := l.Prefix.Range(); l.Nullable && least == 0 {
		p.failf(at, "%s cannot hold the -1 that stands for null", l.Prefix)
	}
	return l
}

// composite returns nil if keyword starts no composite type.
func (p *parser) composite(keyword string) *Type {
	switch {
	case keyword == "list":
		return p.collection(List, 1)
	case keyword == "map":
		return p.collection(Map, 2)
	case keyword == "optional" || keyword == "nullable":
		return &Type{Kind: Optional, TrueIsNull: keyword == "nullable", Elem: p.argument()}
	case keyword == CodecGrid:
		row, rows := Of(List), Of(List)
		row.Elem, rows.Elem = p.apart(p.argument), row
		return &Type{Kind: Decoder, Codec: CodecGrid, View: rows}
	case keyword == CodecOneOf:
		return p.oneOf()
	case keyword == CodecHive:
		return p.hiveRow()
	case keyword == "any" && p.insideView:
		return Of(Any)
	case keyword == "readable" && p.insideView:
		return &Type{Kind: Bytes, Len: Length{Rest: true}, Readable: true}
	}
	return nil
}

func (p *parser) argument() *Type {
	p.expect("(")
	t := p.typ()
	p.expect(")")
	return t
}

func (p *parser) collection(k Kind, types int) *Type {
	t := Of(k)
	p.expect("(")
	var count *Expr
	if p.countArguments() > types {
		t.Len, count = p.lengthOrCount()
		p.expect(",")
	}
	if k == Map {
		t.Key = p.typ()
		p.expect(",")
	}
	t.Elem = p.typ()
	p.expect(")")
	return p.counted(t, count)
}

// countArguments looks ahead to the closing parenthesis.
func (p *parser) countArguments() int {
	ahead, n := p.lexer, 1
	for depth := 0; depth >= 0 && ahead.token.kind != end; {
		switch t := ahead.next(); {
		case t.is("(") || t.is("{"):
			depth++
		case t.is(")") || t.is("}"):
			depth--
		case t.is(",") && depth == 0:
			n++
		}
	}
	return n
}

func (p *parser) oneOf() *Type {
	at := p.token
	view := p.independent()
	if len(view.Fields) == 0 || len(view.Fields) > 256 {
		p.failf(at, "oneof needs 1 to 256 choices")
	}
	for i, f := range view.Fields {
		view.Fields[i].Type = &Type{Kind: Optional, Elem: f.Type}
	}
	return &Type{Kind: Decoder, Codec: CodecOneOf, View: view}
}

func (p *parser) hiveRow() *Type {
	t := &Type{Kind: Decoder, Codec: CodecHive, Separator: 1}
	if p.accept("(") {
		var separators []byte
		for more := true; more; more = len(separators) < 3 && p.accept(",") {
			if s := p.next(); s.kind != quoted || len(s.text) != 1 {
				p.failf(s, `expected a separator of one byte in quotes, such as "\t", found %s`, s)
			} else if separators = append(separators, s.text[0]); slices.Index(separators, s.text[0]) < len(separators)-1 {
				p.failf(s, "%s is a separator already", s)
			} else {
				t.Separator, t.Inner = separators[0], string(separators[1:])
			}
		}
		p.expect(")")
	}
	at := p.token
	t.View = p.independent()
	if len(t.View.Fields) == 0 {
		p.failf(at, "a hive row needs a column")
	}
	p.rows[t.View] = at
	return t
}
