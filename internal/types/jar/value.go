package jar

import (
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/types/jar/classfile"
	"github.com/marfil/marfil/internal/types/jar/logic"
)

type valueKind uint8

const (
	unknown  valueKind = iota // at most its declared class is known
	integer                   // term, boxed or not
	floating                  // the constant real
	null
	literal // the string text
	object  // made by new, of exactly its class
	array   // its length is term
	class   // the Class called text, or the one that the read term names
	named   // an instance of the class that the read term names
	lambda  // target, with from as its first arguments
	stream  // the DataInput being read, or the DataOutput being written
	choice  // one of alts
)

// value is what is known of a Java value. Values also form a graph of what ends
// up where, from which the fields get their names.
type value struct {
	kind valueKind
	term *term
	real float64
	// long marks the result of arithmetic on 64 bits.
	long    bool
	text    string
	class   string
	alts    []alt
	target  classfile.Constant
	notNull bool

	// read is the node whose bytes the value is.
	read *node
	// from holds the values that this one was worked out from, and holds those that were put in it.
	from  []*value
	holds []edge
	// local is the name of a variable that has held it.
	local string
	// born orders objects by age.
	born int
	// vague marks an object or array that code which was not followed may have changed.
	vague bool
	// carries marks an object that holds the stream.
	carries bool
	// apart marks an object of one of many classes, each of which becomes a named type.
	apart bool
}

type alt struct {
	when logic.Formula
	*value
}

type edge struct {
	// label is a field's name, or one of those below.
	label string
	to    *value
}

const (
	labelSame    = ""
	labelElement = "<element>"
	labelKey     = "<key>"
	labelValue   = "<value>"
	labelLength  = "<length>"
	labelDecides = "<decides>"
)

func (v *value) hold(label string, held *value) {
	if e := (edge{label, held}); v.kind != null && !slices.Contains(v.holds[max(0, len(v.holds)-8):], e) {
		v.holds = append(v.holds, e)
	}
}

func (v *value) isNumber() bool { return v.kind == integer && v.term.isNumber() }

// options returns the alternatives of a choice, and any other value as its only one.
func (v *value) options() []alt {
	if v.kind == choice {
		return v.alts
	}
	return []alt{{logic.True, v}}
}

func (v *value) anyOption(test func(*value) bool) bool {
	return slices.ContainsFunc(v.options(), func(a alt) bool { return test(a.value) })
}

func (v *value) reachesStream() bool {
	return v.anyOption(func(v *value) bool { return v.kind == stream || v.carries })
}

func same(a, b *value) bool {
	if a == b || a == nil || b == nil || a.kind != b.kind {
		return a == b
	}
	return a.kind == null || a.kind == integer && a.term == b.term || (a.kind == literal || a.kind == class) && a.text == b.text && a.term == b.term
}

func (m *machine) integer(t *term, from ...*value) *value {
	return &value{kind: integer, term: t, from: from}
}
func (m *machine) constant(k int64) *value { return m.integer(m.number(k)) }

func (m *machine) boolean(holds logic.Formula) *value {
	return m.choose([]alt{{holds, m.constant(1)}, {m.Not(holds), m.constant(0)}})
}

// classOf turns a descriptor into the name of a class or an array, or "".
func classOf(desc string) string {
	if name, ok := strings.CutPrefix(desc, "L"); ok {
		return strings.TrimSuffix(name, ";")
	} else if strings.HasPrefix(desc, "[") {
		return desc
	}
	return ""
}

func unknownOf(desc string, from ...*value) *value { return &value{class: classOf(desc), from: from} }

func (m *machine) zero(desc string) *value {
	switch {
	case classOf(desc) != "":
		return &value{kind: null}
	case desc == "F" || desc == "D":
		return &value{kind: floating}
	}
	return m.constant(0)
}

// termOf returns a number as one term.
func (m *machine) termOf(v *value) *term {
	if v.kind == choice {
		t := m.termOf(v.alts[len(v.alts)-1].value)
		for _, a := range slices.Backward(v.alts[:len(v.alts)-1]) {
			t = m.intern(term{op: opIf, when: a.when, a: m.termOf(a.value), b: t})
		}
		return t
	}
	if v.term == nil {
		v.term = m.fresh(opOpaque)
	}
	if v.term.read != nil {
		v.term.read.used = true
	}
	return v.term
}

const maxAlternatives = 600

// choose returns the value that is each alternative when its condition holds.
// The conditions exclude each other.
func (m *machine) choose(alts []alt) *value {
	var flat []alt
	for _, outer := range alts {
		if outer.value == nil {
			continue
		}
		m.spend(len(outer.alts))
		for _, inner := range outer.options() {
			when := m.And(outer.when, inner.when)
			if !m.feasible(when) {
				continue
			}
			if i := slices.IndexFunc(flat, func(a alt) bool { return same(a.value, inner.value) }); i >= 0 {
				flat[i].when = m.Or(flat[i].when, when)
			} else {
				flat = append(flat, alt{when, inner.value})
			}
		}
	}
	switch {
	case len(flat) == 0:
		return &value{}
	case len(flat) == 1:
		return flat[0].value
	}
	v := &value{kind: choice, alts: flat}
	for _, a := range alts {
		if a.value != nil && a.kind == choice {
			v.from = append(v.from, a.from...)
		}
	}
	if v.from = v.from[:min(len(v.from), 8)]; len(flat) > maxAlternatives {
		return &value{from: []*value{v}}
	}
	return v
}

// narrow drops the alternatives that cannot hold on the path at hand.
func (m *machine) narrow(v *value) *value {
	if v == nil {
		return &value{}
	} else if v.kind != choice {
		return v
	}
	m.spend(len(v.alts) / 8)
	alts := slices.DeleteFunc(slices.Clone(v.alts), func(a alt) bool { return !m.feasible(m.And(m.guard, a.when)) })
	switch len(alts) {
	case len(v.alts), 0:
		return v
	case 1:
		return alts[0].value
	}
	return &value{kind: choice, alts: alts, from: v.from}
}

// each does something on a path of its own for each alternative, and joins the results.
func (m *machine) each(v *value, do func(*value) *value) *value {
	if v.kind != choice {
		return do(v)
	}
	entry, survivors := m.guard, logic.False
	var results []alt
	for _, a := range v.alts {
		if m.guard = m.And(entry, a.when); m.feasible(m.guard) {
			m.spend(1)
			results = append(results, alt{a.when, do(a.value)})
			survivors = m.Or(survivors, m.guard)
		}
	}
	if m.guard = entry; survivors == logic.False {
		m.guard = logic.False
	}
	result := m.choose(results)
	if result.kind == choice {
		result.from = append(result.from, v.from...)
	}
	return result
}

// holdsFor returns the condition under which a test holds for two values.
func (m *machine) holdsFor(a, b *value, test func(a, b *value) logic.Formula) logic.Formula {
	holds := logic.False
	m.spend(len(a.alts) * len(b.alts))
	for _, x := range a.options() {
		for _, y := range b.options() {
			if both := m.And(x.when, y.when); both != logic.False {
				holds = m.Or(holds, m.And(both, test(x.value, y.value)))
			}
		}
	}
	return holds
}

// identical is Java's == on references.
func (m *machine) identical(a, b *value) logic.Formula {
	if a.kind == null {
		a, b = b, a
	}
	switch {
	case same(a, b):
		return logic.True
	case b.kind == null && a.kind == unknown && !a.notNull:
		return m.compareWith("==", m.derived(a, "null"), 0)
	case b.kind != null && (a.kind == unknown || b.kind == unknown || a.kind == class && a.term != b.term):
		return m.unknowable()
	}
	return logic.False
}

// derived returns the same opaque number each time that it is asked for a property of v.
func (m *machine) derived(v *value, property string) *term {
	key := slot{owner: v, name: property}
	if m.properties[key] == nil {
		m.properties[key] = m.fresh(opOpaque)
	}
	return m.properties[key]
}

// keep notes that a value is data of the object, and more than a length or a tag.
func keep(v *value) {
	for _, a := range v.options() {
		if a.read != nil {
			a.read.kept, a.read.used = true, true
		}
	}
}
