package jar

import (
	"cmp"
	"math"
	"slices"

	cf "github.com/marfil/marfil/internal/types/jar/classfile"
	"github.com/marfil/marfil/internal/types/shape"
)

// conversions are the types from and to which the opcodes from I2L on convert.
var conversions = [...]string{"IJ", "IF", "ID", "JI", "JF", "JD", "FI", "FJ", "FD", "DI", "DJ", "DF", "IB", "IC", "IS"}

func (m *machine) calculate(s *state, in *cf.Instruction) {
	binary := func(op, desc, second string) {
		b := m.pop(s, second)
		s.push(desc, m.arithmetic(op, desc, m.pop(s, desc), b))
	}
	switch op := in.Op; {
	case op < cf.INeg:
		desc := typed((op - cf.IAdd) % 4)
		binary([]string{"+", "-", "*", "/", "%"}[(op-cf.IAdd)/4], desc, desc)
	case op < cf.IShl:
		desc := typed(op - cf.INeg)
		s.push(desc, m.arithmetic("-", desc, m.zero(desc), m.pop(s, desc)))
	case op < cf.IAnd:
		binary([]string{"<<", ">>", ">>>"}[(op-cf.IShl)/2], typed((op-cf.IShl)%2), "I")
	case op < cf.IInc:
		desc := typed((op - cf.IAnd) % 2)
		binary([]string{"&", "|", "^"}[(op-cf.IAnd)/2], desc, desc)
	case op == cf.IInc:
		s.locals[in.A] = m.arithmetic("+", "I", m.narrow(s.locals[in.A]), m.constant(int64(in.B)))
	case op <= cf.I2S:
		from, to := conversions[op-cf.I2L][:1], conversions[op-cf.I2L][1:]
		s.push(to, m.each(m.pop(s, from), func(v *value) *value { return m.convert(v, from, to) }))
	default:
		desc := "F"
		if op == cf.LCmp || op >= cf.DCmpL {
			desc = "J"
		}
		b := m.pop(s, desc)
		s.push("I", m.sign(m.pop(s, desc), b, op == cf.LCmp))
	}
}

// sign is -1, 0 or 1, as a is below, at or above b.
func (m *machine) sign(a, b *value, whole bool) *value {
	switch {
	case a.isNumber() && b.isNumber():
		return m.constant(int64(cmp.Compare(a.term.k, b.term.k)))
	case a.kind == floating && b.kind == floating:
		return m.constant(int64(cmp.Compare(a.real, b.real)))
	case whole:
		return m.integer(m.intern(term{op: opCompare, a: m.termOf(a), b: m.termOf(b)}), a, b)
	}
	return &value{}
}

func isReal(desc string) bool { return desc == "F" || desc == "D" }

func (m *machine) arithmetic(op, desc string, a, b *value) *value {
	const largestProduct = 400
	for _, operand := range slices.Concat(a.options(), b.options()) {
		if operand.read != nil && (op != "&" || !b.isNumber()) {
			operand.read.worked = true
		}
	}
	if isReal(desc) && op == "-" && a.kind == floating && b.kind == floating {
		return &value{kind: floating, real: a.real - b.real}
	} else if isReal(desc) || len(a.options())*len(b.options()) > largestProduct && a.kind == b.kind {
		return &value{from: []*value{a, b}}
	}
	return m.each(a, func(a *value) *value {
		return m.each(m.narrow(b), func(b *value) *value {
			if op == "&" && b.isNumber() {
				if unsigned := m.unsigned(a, b.term.k); unsigned != nil {
					return unsigned
				}
			}
			return &value{kind: integer, long: desc == "J", term: m.operate(op, desc == "J", m.termOf(a), m.termOf(b)), from: []*value{a, b}}
		})
	})
}

// operate leaves an int's overflow in the term, until it could reach the low bits.
func (m *machine) operate(op string, long bool, a, b *term) *term {
	if long {
		return m.binary(op, a, b)
	}
	if op == "<<" || op == ">>" || op == ">>>" {
		b = m.binary("&", b, m.number(31))
	}
	switch op {
	case ">>>":
		a = m.binary("&", a, m.number(math.MaxUint32))
	case ">>", "/", "%":
		a = m.exact(a)
	}
	t := m.binary(op, a, b)
	if t.isNumber() {
		return m.number(int64(int32(t.k)))
	}
	return t
}

// exact cuts an int to 32 bits if a shift may have taken it further.
func (m *machine) exact(t *term) *term {
	if t.shifts(8) {
		return m.signed(t, 32)
	}
	return t
}

func (t *term) shifts(depth int) bool {
	return t != nil && t.op != ">>" && t.op != opNarrow && (t.op == "<<" || depth > 0 && (t.a.shifts(depth-1) || t.b.shifts(depth-1)))
}

var unsignedKinds = map[shape.Kind]shape.Kind{shape.I8: shape.U8, shape.I16: shape.U16, shape.I32: shape.U32}

// unsigned turns a read into an unsigned one, if the first thing done to it is to mask its sign away.
func (m *machine) unsigned(v *value, mask int64) *value {
	n := v.read
	if n == nil || n.used || v.kind != integer || n.layout != n.kind.String() || unsignedKinds[n.kind] == shape.Null {
		return nil
	}
	bits := int64(8 * n.kind.Width())
	if mask != 1<<bits-1 {
		return nil
	}
	n.kind = unsignedKinds[n.kind]
	n.layout = n.kind.String()
	result := &value{kind: integer, term: v.term, read: n}
	v.term, v.read, v.from = m.signed(v.term, bits), nil, []*value{result}
	return result
}

func (m *machine) convert(v *value, from, to string) *value {
	switch {
	case isReal(from) && isReal(to):
		return v
	case isReal(from) && v.kind == floating:
		return m.constant(int64(v.real))
	case isReal(to) && v.isNumber():
		return &value{kind: floating, real: float64(v.term.k)}
	case isReal(from) || isReal(to):
		return &value{from: []*value{v}, read: v.read}
	case v.kind != integer:
		return v
	}
	t := v.term
	switch to {
	case "J":
		t = m.exact(t)
	case "I":
		if t = m.signed(t, 32); t != v.term && !t.isNumber() {
			t = m.intern(term{op: opNarrow, a: v.term})
		}
	case "C":
		if least, greatest := t.bounds(); least < 0 || greatest > math.MaxUint16 {
			t = m.binary("&", t, m.number(math.MaxUint16))
		}
	case "B":
		t = m.signed(t, 8)
	default:
		t = m.signed(t, 16)
	}
	if t == v.term {
		return v
	}
	result := m.integer(t, v)
	result.long = to == "J"
	if to != "I" && v.read != nil && !v.read.used { // it was widened to be written
		result.read = v.read
	}
	return result
}
