package jar

import (
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/types/jar/logic"
	"github.com/marfil/marfil/internal/types/shape"
)

// fold joins neighbours into the types that version 1 of the language has: a
// count and its list, a flag and its field, a tag and its choices.
func (m *machine) fold(nodes []*node) []*node {
	for _, n := range nodes {
		if n.body != nil {
			n.body = m.fold(n.body)
		}
	}
	for _, join := range []func(first, second *node) bool{m.foldNanos, m.foldCount, m.foldFlag} {
		for i := len(nodes) - 2; i >= 0; i-- {
			if first, second := nodes[i], nodes[i+1]; first.form == leaf && second.form != refusal && join(first, second) {
				second.serial, second.guard, second.alive = first.serial, first.guard, first.alive
				m.replaceCond(second, first.cond)
				m.replaceCond(first, nil)
				nodes = slices.Delete(nodes, i, i+1)
			}
		}
	}
	nodes = m.mergeBranches(m.foldUnion(nodes))
	settleNames(nodes)
	return nodes
}

func (m *machine) replaceCond(n *node, cond logic.Cover) {
	for _, read := range m.refersTo(n) {
		delete(read.users, n)
	}
	n.cond = cond
	m.noteUsers(n)
}

// servesOnly reports whether first is there for the sake of second alone. It returns
// what second's presence adds to first's, in terms of first.
func (m *machine) servesOnly(first, second *node) (extra logic.Cover, ok bool) {
	care := m.careAt(second)
	if len(first.users) != 1 || !first.users[second] || first.wrapper != "" || m.Meet(m.Without(second.guard, first.guard), care) {
		return nil, false
	}
	return m.Express(second.guard, m.And(care, first.guard), func(v logic.Var) bool {
		return slices.ContainsFunc(m.leavesOfAtom(v), func(t *term) bool { return t.read != first })
	})
}

func (m *machine) foldNanos(millis, nanos *node) bool {
	if millis.nanos != nanos || millis.guard != nanos.guard || len(millis.users)+len(nanos.users) > 0 {
		return false
	}
	nanos.member, nanos.shown, nanos.kind = millis.member, "timestamp(sqoop)", shape.Null
	return true
}

func (m *machine) foldCount(count, n *node) bool {
	prefix := count.layout
	if strings.HasPrefix(prefix, "varint") {
		prefix = "uleb"
	}
	if n.form != run && n.form != counted || n.length.direct() != count || !count.kind.IsInteger() || strings.Contains(prefix, "(") {
		return false
	}
	extra, ok := m.servesOnly(count, n)
	present := func(length int64) bool {
		r := m.newTrial()
		r.values[count] = length
		return r.possible(m.formula(extra))
	}
	if !ok || !m.holdsForAllLengths(extra, count) {
		return false
	}
	if least, _ := count.kind.Range(); least < 0 {
		// Only write can tell whether a list that is read "if (n > 0)" is ever null.
		skipped := !present(-1) || n.form == counted
		if null := !present(-1) && present(0) || skipped && m.mayWriteMinusOne(count, !present(-1)); null && prefix != "uleb" {
			prefix += "?"
		}
	}
	n.prefix, n.length = prefix, nil
	return true
}

func (m *machine) holdsForAllLengths(cover logic.Cover, count *node) bool {
	length := m.intern(term{op: opRead, read: count})
	return !m.Meet(m.Without(m.compare(">", length, m.number(0)), m.formula(cover)), m.facts)
}

func (m *machine) foldFlag(flag, n *node) bool {
	if flag.layout != "bool" || n.form == computed || slices.Contains(m.readsOf(n.length), flag) {
		return false
	}
	extra, ok := m.servesOnly(flag, n)
	l, single := extra.Only()
	if !ok || !single || m.atoms[l.Var].a.read != flag {
		return false
	}
	wrapper := "optional("
	if l.Holds { // the atom says that the flag is 0
		wrapper = "nullable("
	}
	n.wrapper = wrapper + n.wrapper
	return true
}

// foldUnion makes a oneof of a GenericWritable's tag and choices.
func (m *machine) foldUnion(nodes []*node) []*node {
	at := slices.IndexFunc(nodes, func(n *node) bool { return n.union })
	if at < 0 {
		return nodes
	}
	tag, rest := nodes[at], nodes[at+1:]
	var choices []*node
	for i, n := range rest {
		if n.thrown {
			continue
		}
		here := m.And(tag.guard, m.compare("==", m.intern(term{op: opRead, read: tag}), m.number(int64(len(choices)))))
		if n.form == refusal || m.Meet(m.If(here, m.Not(n.guard), n.guard), m.careAt(n)) {
			if n.form == refusal || tag.users[n] {
				return nodes
			}
			rest = rest[:i]
			break
		}
		choices = append(choices, n)
	}
	if len(choices) == 0 {
		return nodes
	}
	settleNames(choices)
	tag.body, tag.users, tag.name = choices, nil, ""
	return slices.Delete(nodes, at+1, at+1+len(rest))
}

// mergeBranches makes one field of those that different branches read into the same place.
func (m *machine) mergeBranches(nodes []*node) (merged []*node) {
	layouts := map[*node]string{}
	layout := func(n *node) string {
		if layouts[n] == "" {
			layouts[n] = (&printer{machine: m, byIdentity: true}).layout(n)
		}
		return layouts[n]
	}
	for _, n := range nodes {
		for i, earlier := range slices.Backward(merged) {
			if n.form == refusal || earlier.cond.Always() {
				break
			} else if earlier.form == refusal || earlier.wish() != n.wish() || n.owner != nil && earlier.owner != nil && n.owner.class != earlier.owner.class {
				continue
			}
			alike := earlier.otherwise == nil && layout(earlier) == layout(n)
			if alike || shareValues(layout(earlier), layout(n)) {
				merged = m.bringTogether(merged, i, n, alike)
				break
			}
		}
		if n.twin == nil {
			merged = append(merged, n)
		}
	}
	return merged
}

// bringTogether merges n into nodes[i], if one of them can pass all the nodes between.
func (m *machine) bringTogether(nodes []*node, i int, n *node, alike bool) []*node {
	earlier, care := nodes[i], m.careAt(nodes[i])
	passes := func(n *node, others ...*node) bool {
		return !slices.ContainsFunc(others, func(other *node) bool { return n.users[other] || m.Meet(m.And(other.guard, n.guard), care) })
	}
	if !passes(n, earlier) || passes(n, nodes[i+1:]...) && m.merge(earlier, n, alike) || !passes(earlier, nodes[i+1:]...) {
		return nodes
	}
	earlier.serial = n.serial
	m.merge(earlier, n, alike)
	return append(slices.Delete(nodes, i, i+1), earlier)
}

// merge moves n up into earlier, if all that it refers to has been read by then.
func (m *machine) merge(earlier, n *node, alike bool) bool {
	late := func(read *node) bool { return read.resolved().serial >= earlier.serial }
	outside := false
	eachNode([]*node{n}, func(inner *node) {
		outside = outside || slices.ContainsFunc(m.refersTo(inner), func(read *node) bool { return late(read) && read.serial < n.serial })
	})
	if outside {
		return false
	}
	known := slices.Concat(m.refersTo(earlier), m.refersTo(n))
	for _, other := range earlier.otherwise {
		known = append(known, m.refersTo(other)...)
	}
	either, exact := m.Express(m.Or(earlier.guard, n.guard), m.careAt(earlier), func(v logic.Var) bool {
		return slices.ContainsFunc(m.leavesOfAtom(v), func(t *term) bool { return !slices.Contains(known, t.read) })
	})
	switch {
	case !exact:
		return false
	case alike:
		m.replaceCond(earlier, either)
	default:
		if earlier.otherwise = append(earlier.otherwise, n); either.Always() {
			m.replaceCond(n, either)
		}
	}
	n.twin, earlier.guard = earlier, m.Or(earlier.guard, n.guard)
	for user := range n.users {
		if earlier.users == nil {
			earlier.users = map[*node]bool{}
		}
		earlier.users[user] = true
	}
	return true
}

// shareValues reports whether an else can join two layouts. An enum's numbers would not survive it.
func shareValues(a, b string) bool {
	_, err := shape.Parse("c: bool, v: " + a + " if c else " + b)
	return err == nil && !strings.Contains(a+b, "enum(")
}

func (n *node) resolved() *node {
	for n.twin != nil {
		n = n.twin
	}
	return n
}
