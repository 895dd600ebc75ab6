// Package logic computes with Boolean formulas, as binary decision diagrams.
package logic

import (
	"cmp"
	"errors"
	"maps"
	"slices"
)

// Formula belongs to a Table. Two are equal exactly when they mean the same.
type Formula int32

// The constant formulas.
const (
	False Formula = iota
	True
)

// Var is a variable, above 0. Related ones should be near each other.
type Var int64

// Literal is a variable or its negation.
type Literal struct {
	Var   Var
	Holds bool
}

// Cover is an or of ands. True is one and of nothing.
type Cover [][]Literal

// ErrTooLarge is what a Table panics with when it has done MaxWork steps.
var ErrTooLarge = errors.New("its conditions are too involved")

// MaxWork bounds a Table's time and memory.
const MaxWork = 1 << 22

// A larger cover is of no use to a reader.
const maxCover, maxLiterals = 200, 500

type node struct {
	v         Var
	low, high Formula
}

// Table holds formulas.
type Table struct {
	nodes []node
	// unique finds a node by its hash, with linear probing. results forgets an entry when another needs its place.
	unique  []Formula
	results []result
	work    int
}

// result is an outcome of If or, with an h of -1, of Meet.
type result struct {
	f, g, h, outcome Formula
}

// New returns an empty Table.
func New() *Table {
	t := &Table{nodes: make([]node, 2)}
	t.resize(1 << 6)
	return t
}

func (t *Table) resize(size int) {
	t.unique, t.results = make([]Formula, size), make([]result, 2*size)
	for f, n := range t.nodes[2:] {
		*t.place(n) = Formula(f + 2)
	}
}

func hash(a int64, b, c Formula) int {
	const odd = 0x9e3779b97f4a7c15
	return int(((uint64(a)*odd+uint64(b))*odd + uint64(c)) * odd >> 33)
}

// place returns the entry of unique that holds n, or where it would go.
func (t *Table) place(n node) *Formula {
	for i := hash(int64(n.v), n.low, n.high); ; i++ {
		if f := &t.unique[i&(len(t.unique)-1)]; *f == False || t.nodes[*f] == n {
			return f
		}
	}
}

func (t *Table) remembered(f, g, h Formula) (entry *result, ok bool) {
	entry = &t.results[hash(int64(f), g, h)&(len(t.results)-1)]
	return entry, entry.f == f && entry.g == g && entry.h == h
}

func (t *Table) remember(f, g, h, outcome Formula) Formula {
	entry, _ := t.remembered(f, g, h)
	*entry = result{f, g, h, outcome}
	return outcome
}

// Work returns the number of steps so far.
func (t *Table) Work() int { return t.work }

func (t *Table) spend() {
	if t.work++; t.work > MaxWork {
		panic(ErrTooLarge)
	}
}

func (t *Table) node(v Var, low, high Formula) Formula {
	if low == high {
		return low
	}
	if 2*len(t.nodes) > len(t.unique) {
		t.resize(2 * len(t.unique))
	}
	n := node{v, low, high}
	f := t.place(n)
	if *f == False {
		*f, t.nodes = Formula(len(t.nodes)), append(t.nodes, n)
	}
	return *f
}

// split returns f for v false and for v true. No variable of f may be above v.
func (t *Table) split(f Formula, v Var) (low, high Formula) {
	if n := t.nodes[f]; n.v == v {
		return n.low, n.high
	}
	return f, f
}

// Of returns the formula of one variable.
func (t *Table) Of(v Var) Formula { return t.node(v, False, True) }

// Is returns the formula of a literal.
func (t *Table) Is(l Literal) Formula {
	if l.Holds {
		return t.Of(l.Var)
	}
	return t.node(l.Var, True, False)
}

// If is g where f holds, and h elsewhere.
func (t *Table) If(f, g, h Formula) Formula {
	switch {
	case f == True || g == h:
		return g
	case f == False:
		return h
	case g == True && h == False:
		return f
	}
	if known, ok := t.remembered(f, g, h); ok {
		return known.outcome
	}
	t.spend()
	v := max(t.nodes[f].v, t.nodes[g].v, t.nodes[h].v)
	f0, f1 := t.split(f, v)
	g0, g1 := t.split(g, v)
	h0, h1 := t.split(h, v)
	return t.remember(f, g, h, t.node(v, t.If(f0, g0, h0), t.If(f1, g1, h1)))
}

// Not is the negation.
func (t *Table) Not(f Formula) Formula { return t.If(f, False, True) }

// And is the conjunction.
func (t *Table) And(f, g Formula) Formula { return t.If(f, g, False) }

// Or is the disjunction.
func (t *Table) Or(f, g Formula) Formula { return t.If(f, True, g) }

// Without is f and not g.
func (t *Table) Without(f, g Formula) Formula { return t.If(g, False, f) }

// Meet reports whether f and g can both hold.
func (t *Table) Meet(f, g Formula) bool {
	if f <= True || g <= True || f == g {
		return f != False && g != False
	}
	if known, ok := t.remembered(f, g, -1); ok {
		return known.outcome == True
	}
	t.spend()
	v := max(t.nodes[f].v, t.nodes[g].v)
	f0, f1 := t.split(f, v)
	g0, g1 := t.split(g, v)
	outcome := False
	if t.Meet(f0, g0) || t.Meet(f1, g1) {
		outcome = True
	}
	return t.remember(f, g, -1, outcome) == True
}

// fold computes a result from those of each node's two sides, once for a node.
func fold[R any](t *Table, f Formula, ends [2]R, join func(v Var, low, high R) R) R {
	done := map[Formula]R{False: ends[0], True: ends[1]}
	var visit func(Formula) R
	visit = func(f Formula) R {
		r, ok := done[f]
		if !ok {
			t.spend()
			n := t.nodes[f]
			r = join(n.v, visit(n.low), visit(n.high))
			done[f] = r
		}
		return r
	}
	return visit(f)
}

// Vars returns the variables that f depends on, in order.
func (t *Table) Vars(f Formula) []Var {
	found := map[Var]bool{}
	fold(t, f, [2]bool{}, func(v Var, _, _ bool) bool { found[v] = true; return true })
	return slices.Sorted(maps.Keys(found))
}

// Exists is what holds if f does for some values of the hidden variables.
func (t *Table) Exists(f Formula, hidden func(Var) bool) Formula {
	return fold(t, f, [2]Formula{False, True}, func(v Var, low, high Formula) Formula {
		if hidden(v) {
			return t.Or(low, high)
		}
		return t.node(v, low, high)
	})
}

// Possible reports whether f can hold, given the variables whose values are known.
func (t *Table) Possible(f Formula, value func(Var) (holds, known bool)) bool {
	failed := map[Formula]bool{False: true}
	var try func(Formula) bool
	try = func(f Formula) bool {
		if f == True || failed[f] {
			return f == True
		}
		t.spend()
		n := t.nodes[f]
		holds, known := value(n.v)
		failed[f] = (known && !holds || !try(n.high)) && (known && holds || !try(n.low))
		return !failed[f]
	}
	return try(f)
}

// Express returns a short cover that agrees with f wherever care holds, and has no
// hidden variable. If there is none, exact is false and the cover holds wherever f might.
func (t *Table) Express(f, care Formula, hidden func(Var) bool) (cover Cover, exact bool) {
	if !t.Meet(t.Not(f), care) {
		return Cover{nil}, true
	}
	on, off := t.Exists(t.And(f, care), hidden), t.Exists(t.Without(care, f), hidden)
	exact = !t.Meet(on, off)
	const mostWithoutSearch = 4
	if cover, _ = t.between(on, t.Or(on, t.Not(off))); exact && len(cover) > mostWithoutSearch {
		if and, ok := t.oneAnd(on, off); ok {
			cover = Cover{and}
		}
	}
	if len(cover) > maxCover || len(slices.Concat(cover...)) > maxLiterals {
		return Cover{nil}, false
	}
	return cover, exact
}

// oneAnd returns a single and that holds for all of on and none of off, if there is one.
func (t *Table) oneAnd(on, off Formula) (and []Literal, ok bool) {
	var implied []Literal
	for _, holds := range []bool{true, false} {
		for _, v := range t.Vars(on) {
			if !t.Meet(on, t.Is(Literal{v, !holds})) {
				implied = append(implied, Literal{v, holds})
			}
		}
	}
	for _, l := range implied {
		if rest := t.And(off, t.Is(l)); rest != off {
			and, off = append(and, l), rest
		}
	}
	slices.SortFunc(and, func(a, b Literal) int { return cmp.Compare(a.Var, b.Var) })
	return and, off == False
}

// between is Minato and Morreale's irredundant cover of lower, within upper.
// It stops early with one that is too large.
func (t *Table) between(lower, upper Formula) (Cover, Formula) {
	if lower == False {
		return nil, False
	} else if upper == True {
		return Cover{nil}, True
	}
	t.spend()
	v := max(t.nodes[lower].v, t.nodes[upper].v)
	l0, l1 := t.split(lower, v)
	u0, u1 := t.split(upper, v)
	c0, f0 := t.between(t.Without(l0, u1), u0)
	if len(c0) > maxCover {
		return c0, True
	}
	c1, f1 := t.between(t.Without(l1, u0), u1)
	if len(c1) > maxCover {
		return c1, True
	}
	cover, both := t.between(t.Or(t.Without(l0, f0), t.Without(l1, f1)), t.And(u0, u1))
	for side, part := range []Cover{c0, c1} {
		for _, and := range part {
			cover = append(cover, append(and, Literal{v, side == 1}))
		}
	}
	return cover, t.node(v, t.Or(f0, both), t.Or(f1, both))
}

// Always reports whether the cover is True.
func (c Cover) Always() bool { return len(c) == 1 && len(c[0]) == 0 }

// Only returns the literal of a cover that has just one.
func (c Cover) Only() (Literal, bool) {
	if len(c) == 1 && len(c[0]) == 1 {
		return c[0][0], true
	}
	return Literal{}, false
}
