package jar

import (
	"fmt"
	"math"
	"slices"

	"github.com/marfil/marfil/internal/types/jar/logic"
	"github.com/marfil/marfil/internal/types/shape"
)

// member is what a node becomes in the schema.
type member struct {
	// name is the field that it ends up in, fullName all the fields on the way, and
	// written the field that write takes it from. The lowest rank has first claim to a name.
	name, fullName, written string
	rank                    int
	// role is the label that leads to it from a loop's collection.
	role string

	parent *node
	// cond says when it is there, and until when a repeated node ends.
	cond, until logic.Cover
	// users are the nodes whose conditions or lengths refer to it.
	users map[*node]bool
	// twin is the node of another branch that has taken its place.
	twin *node

	// prefix is a length's type, and wrapper the optional or nullable, that it has taken in.
	prefix, wrapper string
	// otherwise holds the twins that have other layouts.
	otherwise []*node
	flagged   bool
}

// settleComputed drops the computed fields that add nothing to the reads, and
// turns those that only shift a read into an offset.
func (m *machine) settleComputed(nodes []*node) {
	var all []*node
	isLength, results := map[*node]bool{}, map[*node]int{}
	eachNode(nodes, func(n *node) {
		if n.form == computed {
			all = slices.DeleteFunc(all, func(old *node) bool {
				return old.owner == n.owner && old.label == n.label && isField(n.label) && !m.Meet(old.guard, m.Not(n.guard))
			})
			all = append(all, n)
			return
		}
		for _, read := range m.readsOf(n.length) {
			isLength[read] = true
		}
	})
	for _, n := range all {
		for _, read := range m.readsOf(n.length) {
			results[read]++
		}
	}
	for _, n := range all {
		reads := m.readsOf(n.length)
		n.kept = slices.ContainsFunc(reads, func(read *node) bool { return !read.kept && !isLength[read] && m.isMadeOf(n.length, read) })
		if n.kept && len(reads) == 1 && results[reads[0]] == 1 && m.absorb(reads[0], n.length) {
			n.kept = false
		}
	}
}

// absorb makes a read show t, if t only narrows or shifts it.
func (m *machine) absorb(read *node, t *term) bool {
	if t.direct() == read {
		read.kept = true
		return true
	}
	least, _ := read.kind.Range()
	if t.b == nil || !t.b.isNumber() || t.a.direct() != read || m.kin[t.a] != nil || t.op != "+" && (t.op != "^" || t.b.k != least) ||
		!slices.Contains([]string{"i32", "i64", "vint", "vlong"}, read.layout) {
		return false
	}
	read.shown, read.kept = fmt.Sprintf("offset(%s,%d)", read.layout, t.b.k), true
	return true
}

func (m *machine) readsOf(t *term) (reads []*node) {
	for _, leaf := range m.leavesOf(t) {
		if leaf.read != nil {
			reads = append(reads, leaf.read)
		}
	}
	return reads
}

func prune(nodes []*node, unwanted func(*node) bool) []*node {
	nodes = slices.DeleteFunc(nodes, unwanted)
	for _, n := range nodes {
		if n.body != nil {
			n.body = prune(n.body, unwanted)
		}
	}
	return nodes
}

// resolver states guards and lengths in terms of the reads that a schema can refer to.
type resolver struct {
	*machine
	visible map[*node]bool
	// sound excludes what the resolver itself has had to refuse.
	sound logic.Formula
}

func (r *resolver) hides(v logic.Var) bool {
	return !r.canSay(r.atoms[v].a) || !r.canSay(r.atoms[v].b)
}

func (r *resolver) canSay(t *term) bool {
	const largest = 400
	return !slices.ContainsFunc(r.leavesOf(t), func(leaf *term) bool { return !r.visible[leaf.read] }) && r.size(t, largest) < largest
}

// size counts the parts of a term as it would be written, up to a limit.
func (r *resolver) size(t *term, limit int) int {
	switch {
	case t == nil:
		return 0
	case t.op == opCompare || t.op == opHash || limit <= 0:
		return math.MaxInt16
	}
	n := 1 + 3*len(r.Vars(t.when))
	n += r.size(t.a, limit-n)
	return n + r.size(t.b, limit-n)
}

// simplify takes the conditions in a term down to what is open where care holds.
func (r *resolver) simplify(t *term, care logic.Formula) *term {
	r.spend(1)
	switch {
	case t == nil || t.a == nil:
		return t
	case t.op == opNarrow:
		return r.intern(term{op: t.op, a: r.simplify(t.a, care)})
	case t.op == opIf && r.agree(t.a, t.b, r.Without(care, t.when)):
		return r.simplify(t.a, care)
	case t.op == opIf && r.agree(t.a, t.b, r.And(care, t.when)):
		return r.simplify(t.b, care)
	case t.op == opIf:
		cover, exact := r.Express(t.when, care, r.hides)
		when := r.formula(cover)
		if !exact {
			return t
		} else if when == logic.True {
			return r.simplify(t.a, care)
		} else if when == logic.False {
			return r.simplify(t.b, care)
		}
		return r.intern(term{op: opIf, when: when, a: r.simplify(t.a, r.And(care, when)), b: r.simplify(t.b, r.Without(care, when))})
	case t.op == opHash || t.op == opCompare:
		return t
	}
	return r.binary(t.op, r.simplify(t.a, care), r.simplify(t.b, care))
}

// agree reports whether the code has found two terms equal wherever f holds, as
// before it uses a buffer again.
func (r *resolver) agree(a, b *term, f logic.Formula) bool {
	v, ok := r.vars[atom{op: "==", a: a, b: b}]
	if !ok {
		v, ok = r.vars[atom{op: "==", a: b, b: a}]
	}
	return ok && r.Meet(f, r.Of(v)) && !r.Meet(f, r.Not(r.Of(v)))
}

func (m *machine) formula(cover logic.Cover) logic.Formula {
	f := logic.False
	for _, literals := range cover {
		all := logic.True
		for _, l := range literals {
			all = m.And(all, m.Is(l))
		}
		f = m.Or(f, all)
	}
	return f
}

// careAt is what is known when a node's turn comes.
func (m *machine) careAt(n *node) logic.Formula {
	care := m.And(n.alive, m.facts)
	if n.parent != nil {
		care = m.And(care, n.parent.inside)
	}
	return care
}

// block returns the nodes that remain or, if no record gets through them, the cause.
func (r *resolver) block(nodes []*node, parent *node) (kept []*node, doom *node) {
	r.hoistChecks(nodes, parent)
	for _, n := range nodes {
		n.parent, n.alive = parent, r.And(n.alive, r.sound)
		if !r.resolve(n) {
			continue
		}
		if kept = append(kept, n); n.form == refusal && n.cond.Always() {
			return nil, firstRefusal(kept)
		}
	}
	return kept, nil
}

// hoistChecks moves each throw up to the last read that it depends on. The fields
// between then need no condition for the records that it refuses.
func (r *resolver) hoistChecks(nodes []*node, parent *node) {
	for at, n := range nodes {
		if !n.thrown {
			continue
		}
		last := 0
		n.parent = parent
		cover, _ := r.Express(n.guard, r.careAt(n), func(logic.Var) bool { return false })
		for _, read := range r.refersTo(&node{member: member{cond: cover}}) {
			last = max(last, read.serial)
		}
		to := at
		for to > 0 && nodes[to-1].serial > last && nodes[to-1].form != refusal {
			to--
		}
		if to == at || nodes[to].alive != n.alive {
			continue
		}
		copy(nodes[to+1:], nodes[to:at])
		nodes[to] = n
		eachNode(nodes[to+1:at+1], func(passed *node) { passed.alive = r.Without(passed.alive, n.guard) })
	}
}

// resolve reports whether n stays, which may be as a refusal.
func (r *resolver) resolve(n *node) bool {
	care := r.careAt(n)
	if !r.Meet(n.guard, care) {
		return false
	}
	var exact bool
	n.cond, exact = r.Express(n.guard, care, r.hides)
	if n.length = r.simplify(n.length, r.And(care, n.guard)); exact && n.form == counted && n.length != nil && n.length.direct() == nil {
		r.includeEmpty(n)
	}
	switch {
	case n.form == refusal: // if it turns on something else than the data, the bytes left over will tell
		return exact
	case n.form == computed:
		return exact && r.canSay(n.length)
	case !exact:
		return r.refuse(n, n.where+" reads or not, depending on something other than the bytes before")
	case !r.canSay(n.length):
		return r.refuse(n, n.where+" reads with a length or a class that does not follow from the bytes before")
	case n.body != nil:
		return r.resolveBody(n)
	}
	r.visible[n] = n.kind != shape.Null
	return n.length == nil || !n.length.is(0)
}

// includeEmpty drops the test by which the code passes over an empty list, so that this is not null.
func (r *resolver) includeEmpty(n *node) {
	some := r.compare(">", n.length, r.number(0))
	if care := r.careAt(n); !r.Meet(r.Without(n.guard, some), care) {
		n.cond, _ = r.Express(n.guard, r.And(care, some), r.hides)
		n.guard = r.And(r.formula(n.cond), n.parent.inside)
	}
}

func (r *resolver) refuse(n *node, reason string) bool {
	n.form, n.reason, n.body, n.length = refusal, reason, nil, nil
	n.cond, _ = r.Express(n.guard, r.careAt(n), r.hides)
	r.sound = r.Without(r.sound, r.And(r.formula(n.cond), n.parent.insideOrAll()))
	return len(n.cond) > 0
}

func (n *node) insideOrAll() logic.Formula {
	if n == nil {
		return logic.True
	}
	return n.inside
}

func (r *resolver) resolveBody(n *node) bool {
	if n.form == repeated {
		r.spotFlag(n)
	}
	sound := r.sound
	body, doom := r.block(n.body, n)
	exact := true
	if n.form == repeated && !n.flagged && doom == nil {
		n.until, exact = r.Express(r.Not(n.again), r.And(r.And(n.inside, n.aliveAfter), r.And(r.facts, r.sound)), r.hides)
	}
	if n.form != group || doom != nil {
		r.sound = sound
		eachNode(n.body, func(inner *node) { delete(r.visible, inner) })
	}
	switch n.body = body; {
	case doom != nil:
		if n.length != nil {
			n.guard = r.And(n.guard, r.compare(">", n.length, r.number(0)))
		}
		return r.refuse(n, doom.reason)
	case !exact:
		return r.refuse(n, n.where+" has a loop whose end does not follow from what it has read")
	}
	return len(readsIn(body)) > 0 || firstRefusal(body) != nil && n.form == group
}

// spotFlag finds the loop that goes on while it reads true.
func (r *resolver) spotFlag(n *node) {
	flag := n.body[0]
	if flag.layout != "bool" || len(readsIn(n.body)) < 2 {
		return
	}
	more := r.compare("!=", r.intern(term{op: opRead, read: flag}), r.number(0))
	care := r.And(r.And(n.inside, n.aliveAfter), r.facts)
	if r.Meet(r.If(more, r.Not(n.again), n.again), care) ||
		slices.ContainsFunc(n.body[1:], func(other *node) bool { return r.Meet(r.Without(other.guard, more), care) }) {
		return
	}
	n.flagged, n.body, n.inside = true, n.body[1:], r.And(n.inside, more)
}

// refersTo returns the reads that a node's conditions and length name.
func (m *machine) refersTo(n *node) []*node {
	reads := m.readsOf(n.length)
	for _, l := range slices.Concat(slices.Concat(n.cond, n.until)...) {
		reads = append(append(reads, m.readsOf(m.atoms[l.Var].a)...), m.readsOf(m.atoms[l.Var].b)...)
	}
	return reads
}

func (m *machine) noteUsers(n *node) {
	for _, read := range m.refersTo(n) {
		if read.users == nil {
			read.users = map[*node]bool{}
		}
		read.users[n] = true
	}
}

// isIdleCheck spots a throw that guards a length or the range of a value. Those
// that stay guard the layout: a version, a magic number or a tag.
func (m *machine) isIdleCheck(n *node) bool {
	if !n.thrown {
		return false
	}
	pins := false
	if l, ok := n.cond.Only(); ok && !l.Holds && m.atoms[l.Var].op == "==" {
		pins = true
	}
	reads := m.refersTo(n)
	if len(reads) == 0 {
		return false
	}
	read := slices.MaxFunc(reads, func(a, b *node) int { return a.serial - b.serial })
	for user := range read.users {
		if user.form != instance && slices.Contains(m.readsOf(user.length), read) {
			return true
		}
	}
	return read.kept && !pins && len(read.users) == 0
}
