package shape

import (
	"slices"
	"strconv"
	"strings"
)

// Expr is a whole number that follows from earlier fields. As a condition, it
// holds unless it is 0.
type Expr struct {
	// Op is an operator as it is written, or one of the Op constants.
	Op   string
	Args []*Expr
	// Number is that of an OpNumber.
	Number int64
	// Text is that of an OpText, or the way that an OpField is written.
	Text string

	// Record is the wire struct in which an OpField starts, and Path leads from there.
	Record *Type
	Path   []int
	// Symbols are those of a field that is an enum, and IsText marks one that is a string.
	Symbols []Symbol
	IsText  bool
}

// The operands of an Expr.
const (
	OpNumber = "number"
	OpText   = "text"
	OpField  = "field"
)

// precedence is Go's. Higher binds tighter.
var precedence = map[string]int{
	"?": 1, "||": 2, "&&": 3, "==": 4, "!=": 4, "<": 4, "<=": 4, ">": 4, ">=": 4,
	"+": 5, "-": 5, "|": 5, "^": 5, "*": 6, "/": 6, "%": 6, "<<": 6, ">>": 6, ">>>": 6, "&": 6, "!": 7,
}

// String returns the expression as the schema language writes it.
func (e *Expr) String() string {
	operand := func(i, least int) string {
		if level, nested := precedence[e.Args[i].Op]; nested && level < least {
			return "(" + e.Args[i].String() + ")"
		}
		return e.Args[i].String()
	}
	switch level := precedence[e.Op]; e.Op {
	case OpNumber:
		return strconv.FormatInt(e.Number, 10)
	case OpText:
		return strconv.Quote(e.Text)
	case OpField:
		return e.Text
	case "!":
		return "!" + operand(0, level)
	case "?":
		return operand(0, level+1) + " ? " + operand(1, level+1) + " : " + operand(2, level)
	case "==", "!=", "<", "<=", ">", ">=": // readers who know C or Java expect & to bind less tightly
		return operand(0, precedence["!"]) + " " + e.Op + " " + operand(1, precedence["!"])
	default:
		return operand(0, level) + " " + e.Op + " " + operand(1, level+1)
	}
}

// maxOperators bounds the depth of an expression, and the work for each record.
const maxOperators = 2000

func (p *parser) expression() *Expr {
	at := p.token
	p.operators = 0
	return p.numeric(at, p.binary(1))
}

func (p *parser) numeric(at token, e *Expr) *Expr {
	if e.IsText && e.Symbols == nil {
		p.failf(at, "%s is text, which can only be compared with other text by == or !=", e)
	}
	return e
}

// operator returns the binary operator at hand, which the lexer yields mark by mark.
func (p *parser) operator() string {
	for n := 3; n > 0 && p.token.kind != quoted && p.token.kind != end; n-- {
		op := p.src[p.token.at:min(p.token.at+n, len(p.src))]
		if precedence[op] > 0 && op != "!" && (p.token.kind == mark || p.token.text == op) {
			return op
		}
	}
	return ""
}

func (p *parser) binary(least int) *Expr {
	at := p.token
	left := p.operand()
	for op := p.operator(); precedence[op] >= least; op = p.operator() {
		for range op {
			p.next()
		}
		if op == "?" {
			chosen := p.binary(2)
			p.expect(":")
			left = &Expr{Op: op, Args: []*Expr{left, chosen, p.binary(1)}}
		} else {
			left = &Expr{Op: op, Args: []*Expr{left, p.binary(precedence[op] + 1)}}
		}
		if op != "==" && op != "!=" || !left.Args[0].IsText || !left.Args[1].IsText {
			for _, arg := range left.Args {
				p.numeric(at, arg)
			}
		}
	}
	return left
}

func (p *parser) operand() *Expr {
	if p.operators++; p.operators > maxOperators {
		p.failf(p.token, "an expression has more than %d parts", maxOperators)
	}
	at := p.token
	switch {
	case p.accept("("):
		e := p.binary(1)
		p.expect(")")
		return e
	case p.accept("!"):
		return &Expr{Op: "!", Args: []*Expr{p.numeric(at, p.operand())}}
	case at.kind == quoted:
		return &Expr{Op: OpText, Text: p.next().text, IsText: true}
	}
	if n, err := strconv.ParseInt(at.text, 0, 64); err == nil {
		p.next()
		return &Expr{Op: OpNumber, Number: n}
	}
	return p.fieldReference()
}

// fieldReference finds the nearest earlier field of a name. Each ^ passes one by.
func (p *parser) fieldReference() *Expr {
	hidden := 0
	for p.accept("^") {
		hidden++
	}
	at := p.name("a field or a number")
	e := &Expr{Op: OpField, Text: strings.Repeat("^", hidden) + at.text}
	names := strings.Split(at.text, ".")
	for _, s := range slices.Backward(p.scopes) {
		if fieldIndex(s.wire, names[0]) < 0 || at.kind != word {
			continue
		}
		if hidden--; hidden < 0 {
			s.referred, e.Record = true, s.wire
			p.follow(at, e, names)
			return e
		}
	}
	p.failf(at, "there is no earlier field %s; put spaces around a minus sign", at)
	return e
}

func fieldIndex(t *Type, name string) int {
	return slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name })
}

func (p *parser) follow(at token, e *Expr, names []string) {
	t := e.Record
	for _, name := range names {
		i := fieldIndex(t, name)
		if i < 0 {
			p.failf(at, "there is no earlier field %s", at)
			return
		}
		e.Path = append(e.Path, i)
		t, e.Symbols = innermost(t.Fields[i].Type)
	}
	if e.IsText = t.Kind == Text || t.Kind == UTF; !e.IsText && (t.Kind < Bool || t.Kind > Char) {
		p.failf(at, "field %s is neither a whole number, a bool nor text", at)
	}
}

// innermost is Logical for a type that is not checked yet, and also finds an enum's symbols.
func innermost(t *Type) (*Type, []Symbol) {
	for range maxNesting {
		switch {
		case t.Codec == CodecEnum:
			return t.View, t.Form.Symbols
		case t.Codec == CodecRecord, t.Codec == CodecIf && t.Form.Else == nil:
			t = t.Form.Wire
		case t.Kind == Optional:
			t = t.Elem
		case t.Kind == Decoder:
			t = t.View
		}
	}
	return t, nil
}

// Apply returns the result of a binary operator, on 64 bits. Dividing by 0 gives 0.
func Apply(op string, a, b int64) int64 {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/", "%":
		if b == 0 {
			return 0
		} else if op == "/" {
			return a / b
		}
		return a % b
	case "&":
		return a & b
	case "|":
		return a | b
	case "^":
		return a ^ b
	case "<<":
		return a << (b & 63)
	case ">>":
		return a >> (b & 63)
	case ">>>":
		return int64(uint64(a) >> (b & 63))
	}
	if holds(op, a, b) {
		return 1
	}
	return 0
}

func holds(op string, a, b int64) bool {
	switch op {
	case "&&":
		return a != 0 && b != 0
	case "||":
		return a != 0 || b != 0
	case "==":
		return a == b
	case "!=":
		return a != b
	case "<":
		return a < b
	case "<=":
		return a <= b
	case ">":
		return a > b
	}
	return a >= b
}
