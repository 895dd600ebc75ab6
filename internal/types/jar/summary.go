package jar

import (
	"maps"
	"slices"

	"github.com/marfil/marfil/internal/types/jar/logic"
)

// place is a local variable or a slot of the heap.
type place struct {
	local int
	slot  slot
}

// drift is how a place changes in a round: by step or, if that is nil, in some other way.
type drift struct {
	step  *term
	class string
}

// summary follows one round that stands for all of them.
type summary struct {
	*machine
	frame  *frame
	body   map[int]bool
	entry  *state
	before mark
	drifts map[place]drift
	order  []place
	// start holds the values that the drifting places have at the start of the round.
	start map[place]*value
	index *term
	// ahead is the read before the loop that each round repeats at its end, into the variable aheadIn.
	ahead   *node
	aheadIn int
	// irregular is set if the rounds differ in what they read.
	irregular bool
}

// learn compares the end of a round with its start, and reports whether it found a new drift.
func (l *summary) learn(again *state) (changed bool) {
	if l.drifts == nil {
		l.drifts = map[place]drift{}
	}
	l.guard = again.guard
	note := func(p place, old, now *value) {
		if l.start[p] != nil {
			old = l.start[p]
		}
		old, now = l.narrow(old), l.narrow(now)
		d, known := l.drifts[p]
		step := l.stepBetween(old, now)
		switch {
		case known && (d.step == nil || d.step == step):
			old.hold(labelSame, now)
			return
		case !known && (same(old, now) || old.kind == choice && slices.Equal(old.alts, now.alts)):
			return
		case known:
			step = nil
		default:
			l.order = append(l.order, p)
		}
		l.drifts[p], changed = drift{step, classAmong(now, old)}, true
	}
	for i, old := range l.entry.locals {
		if old != nil && again.locals[i] != nil {
			note(place{local: i}, old, again.locals[i])
		}
	}
	seen := map[slot]bool{}
	for _, c := range l.journal[l.before.journal:] {
		if owner := c.slot.owner; !seen[c.slot] && c.slot.index == nil && c.slot.name != labelElement && c.slot.name != labelSame && (owner == nil || owner.born <= l.before.objects) {
			seen[c.slot] = true
			if c.old == nil && l.heap[c.slot].anyOption(func(v *value) bool { return v.kind == integer }) && !owner.isVague() {
				c.old = l.constant(0)
			}
			note(place{local: -1, slot: c.slot}, c.old, l.heap[c.slot])
		}
	}
	return changed
}

func (v *value) isVague() bool { return v == nil || v.vague || v.kind != object }

func classAmong(values ...*value) string {
	for _, v := range values {
		for _, a := range v.options() {
			if a.class != "" {
				return a.class
			}
		}
	}
	return ""
}

// stepBetween returns the constant by which a number has grown, or nil.
func (l *summary) stepBetween(old, now *value) *term {
	if old.kind == choice && now.kind == choice {
		old, now = old.alts[0].value, now.alts[0].value
	}
	if old.term == nil || old.kind != integer && old.kind != unknown || now.kind != integer {
		return nil
	}
	split := func(t *term) (*term, int64) {
		if t.isNumber() {
			return nil, t.k
		} else if t.op == "+" && t.b.isNumber() {
			return t.a, t.b.k
		}
		return t, 0
	}
	base, from := split(old.term)
	if again, to := split(now.term); again == base && to != from {
		return l.number(to - from)
	}
	return nil
}

// spotReadAhead finds the loop that reads a marker before it starts, and again after
// each round. That is a loop whose rounds start with the marker.
func (l *summary) spotReadAhead(again *state) {
	if l.before.nodes == 0 || len(l.nodes) <= l.before.nodes {
		return
	}
	first, last := l.nodes[l.before.nodes-1], l.nodes[len(l.nodes)-1]
	for i, v := range l.entry.locals {
		if v != nil && v.read == first && l.narrow(again.locals[i]).read == last && first.form == leaf && first.layout == last.layout && first.guard == l.entry.guard {
			l.ahead, l.aheadIn = first, i
			l.before.nodes--
			return
		}
	}
}

// widen returns the state at the start of any round.
func (l *summary) widen() *state {
	s := l.entry.fork(l.entry.at, l.entry.guard)
	l.start, l.index = map[place]*value{}, l.fresh(opIndex)
	for _, p := range l.order {
		old := l.heap[p.slot]
		if p.local >= 0 {
			old = s.locals[p.local]
		} else if old == nil {
			old = l.constant(0)
		}
		v := &value{class: l.drifts[p].class}
		if v.hold(labelSame, old); l.drifts[p].step != nil {
			v = l.integer(l.binary("+", l.binary("*", l.index, l.drifts[p].step), l.termOf(l.narrow(old))))
		}
		if l.start[p] = v; p.local >= 0 {
			s.locals[p.local] = v
		} else {
			l.set(p.slot, v)
		}
	}
	if l.ahead != nil {
		s.locals[l.aheadIn] = l.read(l.ahead.layout, l.ahead.kind)
		s.locals[l.aheadIn].read.local = l.ahead.local
	}
	return s
}

func (l *summary) summarise() (exits []*state, ok bool) {
	const attempts = 4
	for range attempts {
		l.undo(l.before)
		r := l.follow(l.frame, l.body, l.widen())
		if r.again != nil && l.learn(r.again) {
			continue
		}
		if l.ahead != nil {
			l.nodes = l.nodes[:len(l.nodes)-1]
		}
		body := slices.Clone(l.nodes[min(l.before.nodes, len(l.nodes)):])
		n := &node{body: body}
		if cause := firstRefusal(body); len(readsIn(body)) == 0 && (cause == nil || cause.thrown) {
			n = nil
		} else if r.again == nil || !l.describe(n, r.again.guard) {
			return nil, false
		}
		l.nodes, l.guard, l.alive = l.nodes[:l.before.nodes], l.entry.guard, l.before.alive
		if n != nil {
			l.emit(n).serial = body[0].serial
		}
		return l.leaveBy(r.exits), true
	}
	return nil, false
}

// leaveBy gives the exits guards that do not depend on any one round.
func (l *summary) leaveBy(exits []*state) (joined []*state) {
	places := map[int]*state{}
	for _, s := range exits {
		places[s.at] = l.join(places[s.at], s)
	}
	rest := l.entry.guard
	for i, at := range slices.Sorted(maps.Keys(places)) {
		s := places[at]
		if s.guard = rest; i < len(places)-1 {
			s.guard = l.And(rest, l.unknowable())
		}
		joined, rest = append(joined, s), l.Without(rest, s.guard)
	}
	return joined
}

// describe finds what makes the loop go round again: a count, or something in the round.
func (l *summary) describe(n *node, again logic.Formula) bool {
	isIndex := func(t *term) bool { return t == l.index }
	care := l.And(l.entry.guard, l.care())
	cover, _ := l.Express(again, care, func(logic.Var) bool { return false })
	n.form, n.inside, n.again, n.aliveAfter = repeated, l.entry.guard, again, l.alive
	if stay, ok := cover.Only(); ok && slices.ContainsFunc(l.leavesOfAtom(stay.Var), isIndex) {
		if n.form, n.length = counted, l.rounds(stay); n.length == nil {
			return false
		}
		if l.Meet(l.Without(readsIn(append(n.body, &node{}))[0].guard, again), care) { // the test comes last
			n.length = l.binary("+", n.length, l.number(1))
		} else {
			n.inside = l.And(n.inside, l.Is(stay))
		}
	} else if first := n.body[0].serial; cover.Always() || slices.ContainsFunc(slices.Concat(cover...), func(part logic.Literal) bool {
		return slices.ContainsFunc(l.leavesOfAtom(part.Var), func(t *term) bool { return t.read == nil })
	}) || !l.mentions(again, func(t *term) bool { return t.read != nil && t.read.serial >= first }) {
		return false
	}
	eachNode(n.body, func(inner *node) {
		_, exact := l.Express(inner.guard, l.And(n.inside, l.And(inner.alive, l.facts)), func(v logic.Var) bool {
			return slices.ContainsFunc(l.leavesOfAtom(v), isIndex)
		})
		varies := !exact || slices.ContainsFunc(l.leavesOf(inner.length), func(t *term) bool { return t.op == opOpaque || t == l.index })
		l.irregular = l.irregular || inner.form == refusal && !inner.thrown || varies && inner.form != refusal && inner.form != computed
	})
	return true
}

// rounds returns for how many rounds, from the first on, a comparison holds.
func (l *summary) rounds(stay logic.Literal) *term {
	test := l.atoms[stay.Var]
	if test.b == nil {
		return nil
	}
	slopeA, a := l.line(test.a)
	slopeB, b := l.line(test.b)
	if a == nil || b == nil {
		return nil
	}
	slope, gap := slopeA-slopeB, l.binary("-", b, a)
	if slope < 0 {
		gap = l.binary("-", a, b)
	}
	stride := max(slope, -slope)
	switch {
	case test.op == "==" && !stay.Holds && stride > 0:
	case test.op == "<" && stay.Holds && slope > 0:
		gap = l.binary("+", gap, l.number(stride-1))
	case test.op == "<" && !stay.Holds && slope < 0:
		gap = l.binary("+", gap, l.number(stride))
	default:
		return nil
	}
	return l.binary("/", gap, l.number(stride))
}

// line takes t for slope*index + start. start is nil if it is no such thing.
func (l *summary) line(t *term) (slope int64, start *term) {
	switch {
	case t == l.index:
		return 1, l.number(0)
	case !slices.Contains(l.leavesOf(t), l.index):
		return 0, t
	case t.op == opNarrow:
		return l.line(t.a)
	case t.op != "+" && t.op != "-" && (t.op != "*" || !t.b.isNumber()):
		return 0, nil
	}
	slopeA, a := l.line(t.a)
	slopeB, b := l.line(t.b)
	if a == nil || b == nil {
		return 0, nil
	}
	return map[string]int64{"+": slopeA + slopeB, "-": slopeA - slopeB, "*": slopeA * t.b.k}[t.op], l.binary(t.op, a, b)
}
