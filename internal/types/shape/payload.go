package shape

import (
	"errors"
	"math"
	"slices"
)

// payload reads a type whose bytes, after their length, are in another encoding.
// Unless that is stated, JSON is in a Text and a message in a BytesWritable.
func (p *parser) payload(codec string) *Type {
	var form Form
	length := Length{Prefix: I32}
	switch {
	case codec == CodecJSON && p.token.is("{"):
		length, form.Wire = Length{Prefix: VInt}, p.braces()
	case codec == CodecGzip || codec == CodecJSON:
		p.expect("(")
		length = p.length()
		p.expect(",")
		form.Wire = p.typ()
		p.expect(")")
	default:
		if p.accept("(") {
			length = p.length()
			p.expect(")")
		}
		form = p.message()
	}
	t := formed(codec, p.view(form.Wire), form)
	t.Len = length
	return t
}

func (p *parser) message() Form {
	at := p.token
	p.expect("{")
	s := p.members(&scope{numbered: true})
	if p.expect("}"); s.referred || s.refusals != nil {
		p.failf(at, "the fields of a message cannot depend on each other")
	}
	return Form{Wire: s.wire, Numbers: s.numbers}
}

func (p *parser) fieldNumber(s *scope) {
	p.expect("=")
	at := p.token
	n := int64(p.number("a field's number", math.MinInt16, 1<<29-1))
	if slices.Contains(s.numbers, n) {
		p.failf(at, "the field number %d is taken", n)
	}
	s.numbers = append(s.numbers, n)
}

// AvroView returns the type of an Avro schema's values. It is set by the package
// that reads Avro, if the program links that.
var AvroView func(schema string) (*Type, error)

// Avro returns the type of single Avro values.
func Avro(schema string) (*Type, error) {
	if AvroView == nil {
		return nil, errors.New("this program cannot read Avro: import marfil's package avro")
	}
	view, err := AvroView(schema)
	if err != nil {
		return nil, err
	}
	return formed(CodecAvro, view, Form{Text: schema}), nil
}

func (p *parser) avro() *Type {
	p.expect("(")
	at := p.name("an Avro schema in quotes")
	t, err := Avro(at.text)
	if p.expect(")"); err != nil {
		p.failf(at, "%v", err)
		return Of(Null)
	}
	return t
}
