package jar

import (
	"math"
	"slices"

	"github.com/marfil/marfil/internal/types/jar/logic"
	"github.com/marfil/marfil/internal/types/shape"
)

// term is a whole number, in terms of what was read. Equal terms are one pointer.
type term struct {
	// op is a binary operator of the schema language, or one of those below.
	op   string
	a, b *term
	k    int64
	read *node
	when logic.Formula
}

const (
	opNumber  = "number"  // k
	opRead    = "read"    // what read holds, which may also be text
	opOpaque  = "opaque"  // the kth number of which nothing is known
	opIndex   = "index"   // how many rounds a loop has done
	opIf      = "if"      // a if when holds, and otherwise b
	opNarrow  = "narrow"  // the int in the low half of a
	opCompare = "compare" // the sign of a - b
	opHash    = "hash"    // the hashCode of the text a
)

// atom is a comparison: a == b, a < b, or, without b, that a is the text.
type atom struct {
	op   string
	a, b *term
	text string
}

// algebra makes terms and conditions.
type algebra struct {
	*logic.Table
	terms map[term]*term
	vars  map[atom]logic.Var
	atoms map[logic.Var]atom
	// kin holds the atoms about each term, which get neighbouring variables.
	kin map[*term][]logic.Var
	// facts is what the atoms about one term imply of each other.
	facts  logic.Formula
	leaves map[*term][]*term
	serial int64
	// guesses counts the atoms about opaque numbers.
	guesses int
}

func newAlgebra() algebra {
	return algebra{
		Table: logic.New(), terms: map[term]*term{}, vars: map[atom]logic.Var{}, atoms: map[logic.Var]atom{},
		kin: map[*term][]logic.Var{}, facts: logic.True, leaves: map[*term][]*term{},
	}
}

func (g *algebra) intern(t term) *term {
	if g.terms[t] == nil {
		g.terms[t] = &t
	}
	return g.terms[t]
}

func (g *algebra) number(k int64) *term { return g.intern(term{op: opNumber, k: k}) }

func (g *algebra) fresh(op string) *term {
	g.serial++
	return g.intern(term{op: op, k: g.serial})
}

func (t *term) isNumber() bool  { return t.op == opNumber }
func (t *term) is(k int64) bool { return t.op == opNumber && t.k == k }

// direct returns the read that t merely passes on, or nil.
func (t *term) direct() *node {
	if t != nil && t.op == opNarrow {
		t = t.a
	}
	if t == nil {
		return nil
	}
	return t.read
}

func (g *algebra) binary(op string, a, b *term) *term {
	switch {
	case a.isNumber() && b.isNumber():
		return g.number(shape.Apply(op, a.k, b.k))
	case op == "-" && b.isNumber():
		return g.binary("+", a, g.number(-b.k))
	case op == "-" && a == b:
		return g.number(0)
	case op == "-" && b.op == "-" && b.a == a:
		return b.b
	case op == "-" && a.op == "+" && a.a == b:
		return a.b
	case a.isNumber() && slices.Contains([]string{"+", "*", "&", "|", "^"}, op):
		return g.binary(op, b, a)
	case b.is(0) && (op == "*" || op == "&"):
		return b
	case b.is(0) && op != "/" && op != "%", b.is(1) && (op == "*" || op == "/"):
		return a
	case op == "/" && b.isNumber() && a.op == "*" && a.b == b:
		return a.a
	case op == "+" && b.isNumber() && a.op == "+" && a.b.isNumber():
		return g.binary("+", a.a, g.number(a.b.k+b.k))
	}
	return g.intern(term{op: op, a: a, b: b})
}

// signed cuts t to so many bits.
func (g *algebra) signed(t *term, bits int64) *term {
	if least, greatest := t.bounds(); least >= -1<<(bits-1) && greatest < 1<<(bits-1) {
		return t
	}
	return g.binary(">>", g.binary("<<", t, g.number(64-bits)), g.number(64-bits))
}

func (t *term) bounds() (least, greatest int64) {
	switch {
	case t.op == opNumber:
		return t.k, t.k
	case t.op == opRead && t.read.kind == shape.Bool:
		return 0, 1
	case t.op == opRead && t.read.kind == shape.Char:
		return 0, math.MaxUint16
	case t.op == opRead && t.read.kind.IsInteger():
		least, most := t.read.kind.Range()
		return least, int64(min(most, math.MaxInt64))
	case t.op == "&" && t.b.isNumber() && t.b.k >= 0:
		return 0, t.b.k
	case t.op == opNarrow:
		return math.MinInt32, math.MaxInt32
	case t.op == opIndex:
		return 0, math.MaxInt32
	}
	return math.MinInt64, math.MaxInt64
}

// leavesOf returns the reads, indexes and opaque numbers that t depends on.
func (g *algebra) leavesOf(t *term) []*term {
	if t == nil || t.op == opNumber {
		return nil
	} else if t.a == nil {
		return []*term{t}
	}
	leaves, ok := g.leaves[t]
	if ok {
		return leaves
	}
	all := slices.Concat(g.leavesOf(t.a), g.leavesOf(t.b))
	for _, v := range g.Vars(t.when) {
		all = append(all, g.leavesOfAtom(v)...)
	}
	for _, leaf := range all {
		if !slices.Contains(leaves, leaf) {
			leaves = append(leaves, leaf)
		}
	}
	g.leaves[t] = leaves
	return leaves
}

func (g *algebra) leavesOfAtom(v logic.Var) []*term {
	return slices.Concat(g.leavesOf(g.atoms[v].a), g.leavesOf(g.atoms[v].b))
}

func truth(holds bool) logic.Formula {
	if holds {
		return logic.True
	}
	return logic.False
}

// compare returns the condition a op b.
func (g *algebra) compare(op string, a, b *term) logic.Formula {
	switch {
	case a.op == opCompare && b.is(0):
		return g.compare(op, a.a, a.b)
	case op == "!=":
		return g.Not(g.compare("==", a, b))
	case op == ">=":
		return g.Not(g.compare("<", a, b))
	case op == ">":
		return g.compare("<", b, a)
	case op == "<=":
		return g.Not(g.compare("<", b, a))
	case a == b:
		return truth(op == "==")
	case b.isNumber():
		return g.compareWith(op, a, b.k)
	case a.isNumber() && op == "==":
		return g.compareWith(op, b, a.k)
	case a.isNumber():
		return g.And(truth(a.k < math.MaxInt64), g.Not(g.compareWith(op, b, a.k+1)))
	}
	return g.atom(atom{op: op, a: a, b: b})
}

func (g *algebra) compareWith(op string, t *term, k int64) logic.Formula {
	least, greatest := t.bounds()
	switch {
	case t.op == "+" && t.b.isNumber() && t.b.k == int64(int16(t.b.k)) && k == int64(int32(k)):
		return g.compareWith(op, t.a, k-t.b.k)
	case t.op == opNarrow && t.a.op == opRead:
		return g.compareWith(op, t.a, k)
	case op == "<" && (k <= least || k > greatest):
		return truth(k > greatest)
	case op == "==" && (k < least || k > greatest || least == greatest):
		return truth(k == least)
	case op == "<" && k == least+1:
		return g.compareWith("==", t, least)
	case op == "==" && k == 1 && least == 0 && greatest == 1:
		return g.Not(g.compareWith(op, t, 0))
	}
	return g.atom(atom{op: op, a: t, b: g.number(k)})
}

// maxKin bounds the atoms about one term.
const maxKin = 1 << 10

func (g *algebra) atom(a atom) logic.Formula {
	if v, ok := g.vars[a]; ok {
		return g.Of(v)
	}
	if slices.ContainsFunc(g.leavesOf(a.a), func(t *term) bool { return t.op == opOpaque }) {
		g.guesses++
	}
	kin := g.kin[a.a]
	v := logic.Var(len(g.kin)+1) * maxKin
	if len(kin) >= maxKin {
		panic(logic.ErrTooLarge)
	} else if len(kin) > 0 {
		v = kin[len(kin)-1] + 1
	}
	g.vars[a], g.atoms[v], g.kin[a.a] = v, a, append(kin, v)
	ifTrue, ifFalse := logic.True, logic.True
	for _, other := range kin {
		switch b := g.atoms[other]; {
		case a.b != nil && !a.b.isNumber(), b.b != nil && !b.b.isNumber(), (a.b == nil) != (b.b == nil):
		case a.op == "==" && (b.op == "==" || a.b.k >= b.b.k), a.op == "<" && b.op == "==" && b.b.k >= a.b.k:
			ifTrue = g.Without(ifTrue, g.Of(other))
		case b.op == "<" && a.b.k < b.b.k:
			ifTrue = g.And(ifTrue, g.Of(other))
		default:
			ifFalse = g.Without(ifFalse, g.Of(other))
		}
	}
	g.facts = g.And(g.facts, g.If(g.Of(v), ifTrue, ifFalse))
	return g.Of(v)
}

// unknowable returns a new condition of which nothing is known.
func (g *algebra) unknowable() logic.Formula { return g.compareWith("==", g.fresh(opOpaque), 0) }

// trial evaluates terms for given values of some reads.
type trial struct {
	*algebra
	values map[*node]int64
	done   map[*term]int64
}

func (g *algebra) newTrial() trial { return trial{g, map[*node]int64{}, map[*term]int64{}} }

func (r trial) eval(t *term) (int64, bool) {
	if t.op == opNumber {
		return t.k, true
	} else if t.a == nil {
		n, ok := r.values[t.read]
		return n, ok
	} else if n, ok := r.done[t]; ok {
		return n, true
	} else if t.op == opIf && r.possible(t.when) {
		return r.eval(t.a)
	} else if t.op == opIf {
		return r.eval(t.b)
	}
	a, ok := r.eval(t.a)
	if t.op == opNarrow || !ok || t.op == opHash || t.op == opCompare {
		return int64(int32(a)), ok && t.op == opNarrow
	}
	b, ok := r.eval(t.b)
	if ok {
		r.done[t] = shape.Apply(t.op, a, b)
	}
	return r.done[t], ok
}

// possible reports whether f can hold with those values.
func (r trial) possible(f logic.Formula) bool {
	return r.Possible(f, func(v logic.Var) (holds, known bool) {
		atom := r.atoms[v]
		if atom.b == nil {
			return false, false
		}
		a, knownA := r.eval(atom.a)
		b, knownB := r.eval(atom.b)
		return shape.Apply(atom.op, a, b) != 0, knownA && knownB
	})
}
