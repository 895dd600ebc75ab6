package jar

import (
	"slices"

	"github.com/marfil/marfil/internal/types/jar/logic"
)

const (
	// A number takes at most so many bytes in any varint.
	maxNumberBytes = 10
	// A loop of a fixed length is spelt out up to so many rounds: fewer if it reads.
	maxQuietRounds, maxReadingRounds = 600, 100
)

// loop follows a loop from its head, and returns the paths that leave it. It
// tries one round, to see what kind of loop it is.
func (m *machine) loop(f *frame, body map[int]bool, entry *state) []*state {
	m.recogniseLocals(entry)
	before := m.mark()
	first := m.follow(f, body, entry.fork(entry.at, entry.guard))
	if first.again == nil {
		return first.exits
	}
	reads := readsIn(m.nodes[min(before.nodes, len(m.nodes)):])
	l := &summary{machine: m, frame: f, body: body, entry: entry, before: before}
	l.learn(first.again)
	switch {
	case len(reads) == 1 && m.assembles(reads[0], first.again):
		return m.unrollNumber(f, body, first)
	case len(reads) == 0 && first.decided:
		if exits, ok := m.unroll(f, body, first, maxQuietRounds); ok {
			return exits
		}
	}
	l.spotReadAhead(first.again)
	exits, ok := l.summarise()
	if ok && (!first.decided || !l.irregular || l.ahead != nil) {
		return exits
	}
	if m.undo(before); first.decided && l.ahead == nil {
		if exits, ok := m.unroll(f, body, round{again: entry.fork(entry.at, entry.guard), decided: true}, maxReadingRounds); ok {
			return exits
		}
	}
	if m.undo(before); ok {
		exits, _ = l.summarise()
		return exits
	}
	m.refusef("has a loop whose end does not follow from what it has read")
	return nil
}

// readsIn returns the nodes that take bytes.
func readsIn(nodes []*node) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return n.form == refusal || n.form == computed })
}

// unroll goes round for as long as constants say so.
func (m *machine) unroll(f *frame, body map[int]bool, r round, most int) (exits []*state, ok bool) {
	for exits = r.exits; r.again != nil; exits = append(exits, r.exits...) {
		if most--; most < 0 || !r.decided {
			return nil, false
		}
		r = m.follow(f, body, r.again)
	}
	return exits, true
}

// assembles reports whether a round shifts a byte that it read into a number.
func (m *machine) assembles(n *node, again *state) bool {
	if n.form != leaf || n.kind.Width() != 1 || !n.kind.IsInteger() || n.kept {
		return false
	}
	return slices.ContainsFunc(again.locals, func(v *value) bool {
		return v != nil && v.anyOption(func(v *value) bool {
			return v.kind == integer && v.read == nil && (v.term.op == "|" || v.term.op == "+" || v.term.op == "&" || v.term.op == "<<" || v.term.op == opRead) &&
				slices.ContainsFunc(m.leavesOf(v.term), func(t *term) bool { return t.read == n })
		}) || v != nil && v.read == n && n.used && m.mentions(again.guard, func(t *term) bool { return t.read == n }) && n.masked(m)
	})
}

// masked reports whether some condition looks at the top bit of a byte.
func (n *node) masked(m *machine) bool {
	read := m.intern(term{op: opRead, read: n})
	const topBit = 0x80
	return m.kin[m.binary("&", read, m.number(topBit))] != nil
}

func (m *machine) mentions(f logic.Formula, test func(*term) bool) bool {
	return slices.ContainsFunc(m.Vars(f), func(v logic.Var) bool { return slices.ContainsFunc(m.leavesOfAtom(v), test) })
}

// unrollNumber spells out a loop over the bytes of a number, for recognise to judge.
func (m *machine) unrollNumber(f *frame, body map[int]bool, r round) []*state {
	exits := r.exits
	m.unrolling++
	for i := 1; i < maxNumberBytes && r.again != nil; i++ {
		r = m.follow(f, body, r.again)
		exits = append(exits, r.exits...)
	}
	if m.unrolling--; r.again != nil {
		m.guard = r.again.guard
		m.refusef("makes a number of more than %d bytes", maxNumberBytes)
	}
	return exits
}
