package shape

import (
	"slices"
	"strconv"
	"strings"
)

// The codecs that came with version 2. Each is a Decoder with a Form.
const (
	CodecRecord   = "record"   // a struct whose fields are referred to, or that refuses some values
	CodecIf       = "if"       // Wire if Expr holds, and otherwise Else or nothing
	CodecCounted  = "counted"  // a string, list or map whose length is Expr
	CodecComputed = "computed" // no bytes: the value is Expr
	CodecInstance = "instance" // a Writable of the class that the field Expr names
	CodecRepeat   = "repeat"   // records, up to the first for which Expr holds
	CodecFlagged  = "flagged"  // a list with true before each element, and false after the last
	CodecEnum     = "enum"
	CodecOffset   = "offset"
	CodecVarint   = "varint"
	CodecZigzag   = "zigzag"
	CodecLittle   = "little"
	CodecGzip     = "gzip"
	CodecJSON     = "json"
	CodecProtobuf = "protobuf"
	CodecThrift   = "thrift"
	CodecAvro     = "avro"
)

// Form says how a Decoder's bytes make the values of its View. A View never
// depends on the fields around it, so only package datum need know of forms.
type Form struct {
	// Wire is the type of the bytes. Its values are laid out as the View's are.
	Wire, Else *Type
	Expr       *Expr
	Refusals   []Refusal
	Symbols    []Symbol
	// Offset is added to the stored number.
	Offset int64
	// Numbers identify the fields of a protobuf or Thrift message.
	Numbers []int64
	// Text is an Avro schema.
	Text string
}

// Refusal fails the values for which a condition holds.
type Refusal struct {
	// Before is the index of the field that follows it.
	Before int
	Reason string
	If     *Expr
}

// Symbol is a constant of an enum.
type Symbol struct {
	Name   string
	Number int64
}

// scope is a struct that is being parsed.
type scope struct {
	wire     *Type
	referred bool
	refusals []Refusal
	numbers  []int64
	numbered bool
}

func formed(codec string, view *Type, form Form) *Type {
	return &Type{Kind: Decoder, Codec: codec, View: view, Form: &form}
}

// view returns the type with t's values and no forms, apart from those in named types.
func (p *parser) view(t *Type) *Type {
	if _, undeclared := p.pending[t]; t == nil || undeclared || t.Name != "" || t.Class != "" {
		return t
	}
	switch {
	case t.Form != nil && t.Len.Nullable:
		return &Type{Kind: Optional, Elem: t.View}
	case t.Form != nil:
		return t.View
	case t.Kind == Decoder:
		return t
	}
	c := *t
	c.Key, c.Elem, c.Fields = p.view(t.Key), p.view(t.Elem), slices.Clone(t.Fields)
	for i := range c.Fields {
		c.Fields[i].Type = p.view(c.Fields[i].Type)
	}
	if c.Len.Rest {
		c.Len = Of(c.Kind).Len
	}
	return &c
}

// apart parses a type that cannot refer to the fields around it.
func (p *parser) apart(parse func() *Type) *Type {
	outer := p.scopes
	p.scopes = nil
	defer func() { p.scopes = outer }()
	return parse()
}

func (p *parser) record(s *scope) *Type {
	if !s.referred && s.refusals == nil {
		return s.wire
	}
	return formed(CodecRecord, p.view(s.wire), Form{Wire: s.wire, Refusals: s.refusals})
}

func (p *parser) atRefusal() bool { return p.token.is("refuse") && p.peek().kind == quoted }

func (p *parser) refusal(s *scope) {
	p.next()
	r := Refusal{Before: len(s.wire.Fields), Reason: p.next().text}
	p.expect("if")
	r.If = p.expression()
	s.refusals = append(s.refusals, r)
}

// conditional reads what follows "T if".
func (p *parser) conditional(t *Type) *Type {
	form := Form{Wire: t, Expr: p.expression()}
	at := p.token
	if !p.keyword("else") {
		if view := p.view(t); view.Kind == Optional {
			return formed(CodecIf, view, form)
		}
		return formed(CodecIf, &Type{Kind: Optional, Elem: p.view(t)}, form)
	}
	form.Else = p.typ()
	view := p.common(p.view(t), p.view(form.Else))
	if view == nil {
		p.failf(at, "the two sides of else must have the same kind of values; otherwise give each a field")
		view = Of(Null)
	}
	return formed(CodecIf, view, form)
}

// common returns a type that holds the values of two views, or nil.
func (p *parser) common(a, b *Type) *Type {
	_, laterA := p.pending[a]
	_, laterB := p.pending[b]
	both := func(kinds ...Kind) bool { return slices.Contains(kinds, a.Kind) && slices.Contains(kinds, b.Kind) }
	switch {
	case a == b:
		return a
	case laterA || laterB || a.Name != "" || b.Name != "":
		return nil
	case a.Kind == Optional || b.Kind == Optional || a.Len.Nullable || b.Len.Nullable:
		if elem := p.common(notNull(a), notNull(b)); elem != nil {
			return &Type{Kind: Optional, Elem: elem}
		}
		return nil
	case both(Bool), both(Char), both(F32), both(Bytes):
		return Of(a.Kind)
	case both(I8, U8, I16, U16, I32, VInt):
		return Of(I32)
	case both(I8, U8, I16, U16, I32, VInt, U32, I64, VLong):
		return Of(I64)
	case both(F32, F64):
		return Of(F64)
	case both(Text, UTF):
		return Of(Text)
	case both(Struct), both(List), both(Map):
		return p.commonParts(a, b)
	case a.Kind < Struct && a.String() == b.String():
		return a
	}
	return nil
}

func (p *parser) commonParts(a, b *Type) *Type {
	t, ok := Of(a.Kind), slices.EqualFunc(a.Fields, b.Fields, func(f, g Field) bool { return f.Name == g.Name })
	join := func(a, b *Type) (both *Type) {
		if a != nil {
			both = p.common(a, b)
			ok = both != nil && ok
		}
		return both
	}
	t.Key, t.Elem = join(a.Key, b.Key), join(a.Elem, b.Elem)
	for i := 0; ok && i < len(a.Fields); i++ {
		t.Fields = append(t.Fields, Field{Name: a.Fields[i].Name, Type: join(a.Fields[i].Type, b.Fields[i].Type)})
	}
	if !ok {
		return nil
	}
	return t
}

func notNull(t *Type) *Type {
	if t.Kind == Optional {
		return t.Elem
	} else if !t.Len.Nullable {
		return t
	}
	c := *t
	c.Len.Nullable = false
	return &c
}

// counted gives t the length of an expression, if there is one.
func (p *parser) counted(t *Type, count *Expr) *Type {
	if count == nil {
		return t
	}
	return formed(CodecCounted, p.view(t), Form{Wire: t, Expr: count})
}

// lengthOrCount also takes "= expression".
func (p *parser) lengthOrCount() (Length, *Expr) {
	if p.accept("=") {
		return Length{Rest: true}, p.expression()
	}
	return p.length(), nil
}

// form returns nil if keyword starts none. Version 1 lets a type have such a name.
func (p *parser) form(keyword string) *Type {
	if p.named[keyword] != nil || !p.token.is("(") && !p.token.is("{") {
		return nil
	}
	switch keyword {
	case CodecVarint, CodecZigzag, CodecLittle, CodecOffset, CodecComputed:
		return p.numberForm(keyword)
	case CodecEnum:
		return p.enum()
	case CodecInstance:
		p.expect("(")
		at, name := p.token, p.fieldReference()
		if p.expect(")"); !name.IsText {
			p.failf(at, "field %s is not text, so it cannot name a class", at)
		}
		return formed(keyword, builtins[IO+"ObjectWritable"], Form{Expr: name})
	case CodecFlagged:
		elem := p.argument()
		return formed(keyword, listOf(p.view(elem)), Form{Wire: elem})
	case CodecRepeat:
		return p.repeat()
	case CodecAvro:
		return p.avro()
	case CodecGzip, CodecJSON, CodecProtobuf, CodecThrift:
		return p.apart(func() *Type { return p.payload(keyword) })
	}
	return nil
}

func listOf(elem *Type) *Type { return &Type{Kind: List, Len: Length{Prefix: I32}, Elem: elem} }

var formKinds = map[string][]Kind{
	CodecVarint: {I32, I64}, CodecZigzag: {I32, I64}, CodecComputed: {I32, I64},
	CodecLittle: {I16, U16, I32, U32, I64, U64, F32, F64},
	CodecOffset: {I8, I16, I32, I64, VInt, VLong},
	CodecEnum:   {I8, U8, I16, U16, I32, I64, VInt, VLong, ULEB},
}

func (p *parser) kindFor(codec string) *Type {
	var names []string
	for _, k := range formKinds[codec] {
		if p.accept(k.String()) {
			return Of(k)
		}
		names = append(names, k.String())
	}
	p.failf(p.token, "%s takes one of %s, not %s", codec, strings.Join(names, ", "), p.token)
	return Of(I32)
}

func (p *parser) numberForm(codec string) *Type {
	p.expect("(")
	form := Form{Wire: p.kindFor(codec)}
	switch codec {
	case CodecOffset:
		p.expect(",")
		form.Offset = p.integer("an offset")
	case CodecComputed:
		p.expect(",")
		form.Expr = p.expression()
	}
	p.expect(")")
	return formed(codec, form.Wire, form)
}

func (p *parser) integer(what string) int64 {
	t := p.next()
	n, err := strconv.ParseInt(t.text, 10, 64)
	if err != nil {
		p.failf(t, "expected %s, found %s", what, t)
	}
	return n
}

func (p *parser) enum() *Type {
	p.expect("(")
	form := Form{Wire: p.kindFor(CodecEnum), Symbols: []Symbol{}}
	p.expect(")")
	p.expect("{")
	taken := map[string]bool{}
	for number := int64(0); p.token.kind != end && !p.token.is("}"); number++ {
		name := p.name("a constant's name")
		if _, err := strconv.ParseInt(name.text, 10, 64); err == nil || taken[name.text] {
			p.failf(name, "the constant's name %s is taken, or is a number", name)
		}
		if p.accept("=") {
			number = p.integer("a number")
		}
		form.Symbols, taken[name.text] = append(form.Symbols, Symbol{name.text, number}), true
		p.accept(",")
	}
	p.expect("}")
	return formed(CodecEnum, Of(Text), form)
}

func (p *parser) repeat() *Type {
	p.expect("{")
	s := p.members(&scope{})
	p.expect("}")
	p.expect("until")
	p.scopes = append(p.scopes, s)
	until := p.expression()
	p.scopes, s.referred = p.scopes[:len(p.scopes)-1], true
	elem := p.record(s)
	return formed(CodecRepeat, listOf(elem.View), Form{Wire: elem, Expr: until})
}
