package jar

import (
	"slices"

	cf "github.com/marfil/marfil/internal/types/jar/classfile"
	"github.com/marfil/marfil/internal/types/jar/logic"
)

// callReader follows a call that is given the stream.
func (m *machine) callReader(c call, method *cf.Member) *value {
	if m.recurs(c, method) || m.isShared(c, method) || c.receiver != nil && c.receiver.apart && c.name == "readFields" {
		return m.readRecursion(c, method)
	}
	before, deadline := m.mark(), m.deadline
	m.deadline = 0
	result := m.execute(method, c.all())
	m.deadline = deadline
	if m.isShared(c, method) {
		m.undo(before)
		return m.readRecursion(c, method)
	} else if m.guard == logic.False {
		return m.refuseWhole(before)
	}
	result = m.recognise(result, c.result())
	switch r := c.receiver; {
	case r != nil && c.result() == "V" && !r.carries && !m.isActive(r):
		m.gather(before, r)
	case result.kind == object && result.born > before.objects && m.find(result.class) != nil:
		m.gather(before, result)
	}
	return result
}

// isShared reports whether a call reads the same as any other of a method that is costly to spell out.
func (m *machine) isShared(c call, method *cf.Member) bool {
	return m.shared[method] && c.receiver == nil && len(m.frames) > 0 && !slices.ContainsFunc(c.args, func(v *value) bool {
		return v.kind != stream && v.kind != null && v.kind != unknown && v.class != configurationClass && v.class != m.subject || v.read != nil
	})
}

// refuseWhole puts one refusal in the place of all that a call read, when no path got through it.
func (m *machine) refuseWhole(before mark) *value {
	n := &node{form: refusal, reason: m.where() + " never returns"}
	if cause := firstRefusal(m.nodes[min(before.nodes, len(m.nodes)):]); cause != nil {
		n.reason, n.thrown = cause.reason, cause.thrown
	}
	m.undo(before)
	return m.end(n)
}

// firstRefusal prefers what could not be followed to what Java throws.
func firstRefusal(nodes []*node) (found *node) {
	eachNode(nodes, func(n *node) {
		if n.form == refusal && (found == nil || found.thrown && !n.thrown) {
			found = n
		}
	})
	return found
}

func eachNode(nodes []*node, visit func(*node)) {
	for _, n := range nodes {
		visit(n)
		eachNode(n.body, visit)
	}
}

func (m *machine) isActive(v *value) bool {
	return v == m.root || slices.ContainsFunc(m.frames, func(f *frame) bool { return f.receiver == v })
}

// gather makes a group of what has been read since a mark.
func (m *machine) gather(since mark, owner *value) {
	body := slices.Clone(m.nodes[min(since.nodes, len(m.nodes)):])
	if len(body) == 0 || len(body) == 1 && body[0].form == group && body[0].owner == owner {
		return
	}
	m.nodes = m.nodes[:since.nodes]
	n := m.emit(&node{form: group, body: body, owner: owner, inside: since.guard})
	n.guard, n.alive, n.serial = since.guard, since.alive, body[0].serial
}

// recurs reports whether a call repeats one in progress. Objects that were there
// before that one began are finitely many, so they can be followed.
func (m *machine) recurs(c call, method *cf.Member) bool {
	// A named type cannot be told a tag that its caller has read, so wait for the call that reads one itself.
	if slices.ContainsFunc(c.args, func(v *value) bool { return v.kind == integer && !v.isNumber() }) && m.activeCalls(method) < 2 {
		return false
	}
	return slices.ContainsFunc(m.frames, func(f *frame) bool {
		r := c.receiver
		return f.method == method && (r == nil || r == f.receiver || r.class == f.receiver.class && (r.born == 0 || r.born > f.objects))
	})
}

func (m *machine) readRecursion(c call, method *cf.Member) *value {
	result := unknownOf(c.result())
	if m.witness != nil {
		return result
	}
	key := entry{method: method}
	if c.receiver != nil {
		key.class = c.class
	}
	n := m.emit(&node{layout: m.declare(key), owner: c.receiver})
	if result.read = n; c.receiver != nil && c.result() == "V" {
		c.receiver.hold(labelSame, result)
	}
	return result
}
