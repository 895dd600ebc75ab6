package jar

import (
	"cmp"
	"math"
	"slices"

	cf "github.com/marfil/marfil/internal/types/jar/classfile"
	"github.com/marfil/marfil/internal/types/jar/logic"
)

// typed gives the descriptor of the nth in a run of opcodes that differ only in their type.
func typed(n cf.Op) string { return "IJFDLBCS"[n : n+1] }

// step follows one instruction, and returns the paths that go on.
func (m *machine) step(f *frame, s *state) []*state {
	m.spend(1)
	in := &f.code[s.at]
	switch op := in.Op; {
	case op == cf.Nop, op == cf.Goto:
	case op <= cf.Ldc2W:
		s.push(m.constantOf(f, in))
	case op <= cf.ALoad:
		s.push(typed(op-cf.ILoad), s.locals[in.A])
	case op <= cf.SALoad:
		index := m.pop(s, "I")
		s.push(typed(op-cf.IALoad), m.element(m.pop(s, "L"), index))
	case op <= cf.AStore:
		m.storeLocal(f, s, in)
	case op <= cf.SAStore:
		v, index := m.recognise(m.pop(s, typed(op-cf.IAStore)), typed(op-cf.IAStore)), m.pop(s, "I")
		m.setElement(m.pop(s, "L"), index, v)
	case op <= cf.Swap:
		s.shuffle(op)
	case op < cf.IfEq:
		m.calculate(s, in)
	case op <= cf.IfACmpNe, op == cf.IfNull, op == cf.IfNonNull:
		return m.branch(s, in, []logic.Formula{m.condition(s, op)})
	case op == cf.Switch:
		return m.branch(s, in, m.cases(f, m.pop(s, "I"), in.Keys))
	case op == cf.Ret:
		return nil
	case op <= cf.Return:
		m.leave(f, s, op)
		return nil
	case op == cf.Throw:
		m.throw(cmp.Or(m.pop(s, "L").class, "an exception"))
		return nil
	default:
		m.stepOnObjects(f, s, in)
	}
	s.at, s.guard = in.Next[0], m.guard
	return []*state{s}
}

func (m *machine) leave(f *frame, s *state, op cf.Op) {
	result := &value{}
	if op != cf.Return {
		_, desc := cf.Signature(f.method.Desc)
		result = m.pop(s, desc)
	}
	f.results = append(f.results, alt{m.guard, result})
}

func (m *machine) constantOf(f *frame, in *cf.Instruction) (desc string, v *value) {
	switch op := in.Op; {
	case op == cf.ConstNull:
		return "L", &value{kind: null}
	case op < cf.LConst0:
		return "I", m.constant(int64(op-cf.IConstM1) - 1)
	case op < cf.FConst0:
		return "J", m.constant(int64(op - cf.LConst0))
	case op < cf.DConst0:
		return "F", &value{kind: floating, real: float64(op - cf.FConst0)}
	case op < cf.BIPush:
		return "D", &value{kind: floating, real: float64(op - cf.DConst0)}
	case op <= cf.SIPush:
		return "I", m.constant(int64(in.A))
	case op == cf.Ldc2W:
		return "J", m.pooled(f.method.Class.Constant(in.A))
	}
	return "I", m.pooled(f.method.Class.Constant(in.A))
}

func (m *machine) pooled(k cf.Constant) *value {
	switch k.Tag {
	case cf.TagInt:
		return m.constant(int64(int32(k.Bits)))
	case cf.TagLong:
		return m.constant(int64(k.Bits))
	case cf.TagFloat:
		return &value{kind: floating, real: float64(math.Float32frombits(uint32(k.Bits)))}
	case cf.TagDouble:
		return &value{kind: floating, real: math.Float64frombits(k.Bits)}
	case cf.TagString:
		return literalOf(k.Text)
	case cf.TagClass:
		return classValue(k.Text)
	}
	return &value{}
}

func literalOf(text string) *value  { return &value{kind: literal, text: text, class: stringClass} }
func classValue(name string) *value { return &value{kind: class, text: name, class: "java/lang/Class"} }

func (m *machine) storeLocal(f *frame, s *state, in *cf.Instruction) {
	desc := typed(in.Op - cf.IStore)
	v := m.pop(s, desc)
	if s.locals[in.A] = v; isWide(desc) {
		s.locals[in.A+1] = nil
	}
	if name := f.method.LocalName(in.A, in.End); name != "" && v.kind != null {
		if n := v.read; n != nil && (n.local == "" || len(m.frames) < n.localDepth) {
			n.local, n.localDepth = name, len(m.frames)
		}
		v.local = name
	}
}

// shuffle does the pops, dups and swap.
func (s *state) shuffle(op cf.Op) {
	n := len(s.stack)
	switch {
	case op <= cf.Pop2:
		s.stack = s.stack[:n-1-int(op-cf.Pop)]
	case op == cf.Swap:
		s.stack[n-1], s.stack[n-2] = s.stack[n-2], s.stack[n-1]
	default:
		copied, below := int(op-cf.Dup)/3+1, int(op-cf.Dup)%3
		s.stack = slices.Insert(s.stack, n-copied-below, slices.Clone(s.stack[n-copied:])...)
	}
}

var comparisons = [...]string{"==", "!=", "<", ">=", ">", "<="}

// condition returns when a branch is taken.
func (m *machine) condition(s *state, op cf.Op) logic.Formula {
	var b *value
	switch {
	case op >= cf.IfNull:
		b = &value{kind: null}
	case op >= cf.IfICmpEq:
		b = m.pop(s, "I")
	default:
		b = m.constant(0)
	}
	a := m.pop(s, "I")
	switch op {
	case cf.IfACmpEq, cf.IfNull:
		return m.holdsFor(a, b, m.identical)
	case cf.IfACmpNe, cf.IfNonNull:
		return m.Not(m.holdsFor(a, b, m.identical))
	}
	return m.compareValues(comparisons[(op-cf.IfEq)%6], a, b)
}

func (m *machine) compareValues(op string, a, b *value) logic.Formula {
	if m.counts(a) || m.counts(b) { // a loop's bound has to stay in one piece
		return m.compare(op, m.termOf(a), m.termOf(b))
	}
	return m.holdsFor(a, b, func(a, b *value) logic.Formula { return m.compare(op, m.termOf(a), m.termOf(b)) })
}

// counts reports whether v depends on the round of a loop.
func (m *machine) counts(v *value) bool {
	return v.kind == integer && slices.ContainsFunc(m.leavesOf(v.term), func(t *term) bool { return t.op == opIndex })
}

func (m *machine) cases(f *frame, v *value, keys []int) []logic.Formula {
	conditions := make([]logic.Formula, len(keys))
	for i, key := range keys {
		if v.kind == integer && v.term.op == opHash {
			conditions[i] = m.hashesTo(f.method.Class, v.term.a, key)
		} else {
			conditions[i] = m.compareValues("==", v, m.constant(int64(key)))
		}
	}
	return conditions
}

// hashesTo is a case of a switch on a string, which goes on to compare it with the class's own literals.
func (m *machine) hashesTo(c *cf.Class, text *term, hash int) logic.Formula {
	holds := logic.False
	m.spend(c.PoolSize() / 16)
	for i := range c.PoolSize() {
		if k := c.Constant(i); k.Tag == cf.TagString && int(stringHash(k.Text)) == hash {
			holds = m.Or(holds, m.atom(atom{op: "==", a: text, text: k.Text}))
		}
	}
	return holds
}

// branch takes each target under its condition, and the last under none of them.
func (m *machine) branch(s *state, in *cf.Instruction, conditions []logic.Formula) (next []*state) {
	rest := m.guard
	for i, at := range in.Next {
		guard := rest
		if i < len(conditions) {
			guard, rest = m.And(rest, conditions[i]), m.Without(rest, conditions[i])
		}
		if m.feasible(guard) {
			m.spend(len(s.locals) / 16)
			next = append(next, s.fork(at, guard))
		}
	}
	if len(next) == 1 {
		next[0].guard = m.guard
	}
	return next
}
