package jar

import (
	"slices"
	"strings"

	cf "github.com/marfil/marfil/internal/types/jar/classfile"
	"github.com/marfil/marfil/internal/types/jar/logic"
	"github.com/marfil/marfil/internal/types/shape"
)

func (m *machine) stepOnObjects(f *frame, s *state, in *cf.Instruction) {
	k := f.method.Class.Constant(in.A)
	switch in.Op {
	case cf.GetStatic:
		s.push(k.Desc, m.static(k))
	case cf.PutStatic:
		m.store(m.staticSlot(k), m.pop(s, k.Desc), func() *value { return unknownOf(k.Desc) })
	case cf.GetField:
		s.push(k.Desc, m.each(m.pop(s, "L"), func(owner *value) *value { return m.field(owner, k) }))
	case cf.PutField:
		v := m.recognise(m.pop(s, k.Desc), k.Desc)
		m.each(m.pop(s, "L"), func(owner *value) *value { return m.setField(owner, k, v) })
	case cf.InvokeDynamic:
		m.invokeDynamic(f, s, k)
	case cf.New:
		s.push("L", m.newObject(k.Text))
	case cf.NewArray:
		s.push("L", m.newArray("["+"....ZCFDBSIJ"[in.A:in.A+1], m.pop(s, "I")))
	case cf.ANewArray:
		s.push("L", m.newArray(arrayOf(k.Text), m.pop(s, "I")))
	case cf.MultiNewArray:
		s.push("L", m.newGrid(s, k.Text, in.B))
	case cf.ArrayLength:
		s.push("I", m.each(m.pop(s, "L"), m.lengthOf))
	case cf.CheckCast:
		m.cast(s.stack[len(s.stack)-1], k.Text)
	case cf.InstanceOf:
		test := func(v, _ *value) logic.Formula { return m.isInstance(v, k.Text) }
		s.push("I", m.boolean(m.holdsFor(m.pop(s, "L"), &value{}, test)))
	case cf.MonitorEnter, cf.MonitorExit:
		m.pop(s, "L")
	default:
		m.invoke(s, in.Op, k)
	}
}

func (m *machine) newObject(class string) *value {
	m.objects++
	return &value{kind: object, class: class, born: m.objects}
}

func (m *machine) cast(v *value, to string) {
	for _, a := range v.options() {
		if a.kind != unknown && a.kind != named {
			continue
		}
		if names, _ := m.ancestors(a.class); !slices.Contains(names, to) && !m.isConcrete(a.class) {
			a.class = to
		}
	}
}

var streamClasses = []string{"java/io/DataInput", "java/io/DataInputStream", "java/io/InputStream", "java/io/DataOutput", "java/io/OutputStream"}

func (m *machine) isInstance(v *value, of string) logic.Formula {
	names, complete := m.ancestors(v.class)
	switch {
	case v.kind == stream:
		return truth(slices.Contains(streamClasses, of))
	case v.kind == null:
		return logic.False
	case slices.Contains(names, of):
		return m.Not(m.identical(v, &value{kind: null}))
	case v.kind == object && (complete || m.find(of) != nil):
		return logic.False
	}
	return m.compareWith("==", m.derived(v, of), 0)
}

// fieldSlot tells a field from one of the same name in a superclass.
func (m *machine) fieldSlot(owner *value, k cf.Constant) (s slot, declared *cf.Member) {
	if declared = m.classPath.field(k.Owner, k.Text, k.Desc); declared != nil {
		return slot{owner: owner, name: declared.Class.Name + "." + k.Text}, declared
	}
	return slot{owner: owner, name: k.Text}, nil
}

func (m *machine) field(owner *value, k cf.Constant) *value {
	s, declared := m.fieldSlot(owner, k)
	switch {
	case m.heap[s] != nil:
		return m.narrow(m.heap[s])
	case owner.kind == object && declared != nil && !owner.vague:
		return m.zero(k.Desc)
	}
	v := unknownOf(k.Desc)
	m.heap[s] = v
	owner.hold(k.Text, v)
	if m.witness != nil {
		m.witness.fields[v] = k.Text
	}
	return v
}

func (m *machine) setField(owner *value, k cf.Constant, v *value) *value {
	s, _ := m.fieldSlot(owner, k)
	m.store(s, v, func() *value { return m.field(owner, k) })
	if owner.carries = owner.carries || v.reachesStream(); strings.HasPrefix(k.Text, "this$") {
		return nil
	}
	owner.hold(k.Text, v)
	keep(v)
	m.noteDeciders(owner, k.Text, v)
	m.compute(owner, k.Text, v)
	return nil
}

// noteDeciders lets a read that only chooses among constants take their field's name.
func (m *machine) noteDeciders(owner *value, name string, v *value) {
	if v.kind != choice || v.anyOption(func(v *value) bool { return v.read != nil }) {
		return
	}
	decided, outer := &value{}, m.Vars(m.guard)
	for _, variable := range m.Vars(v.alts[0].when) {
		for _, leaf := range m.leavesOfAtom(variable) {
			if leaf.read != nil && !slices.Contains(outer, variable) {
				decided.hold(labelDecides, &value{read: leaf.read})
			}
		}
	}
	owner.hold(name, decided)
}

// compute notes a field or an element whose value is worked out from reads.
func (m *machine) compute(owner *value, label string, v *value) {
	isWorkedOut := func(v *value) bool { return v.kind == integer && v.read == nil && m.readsOf(v.term) != nil }
	if !v.anyOption(isWorkedOut) {
		return
	} else if v.anyOption(func(v *value) bool { return v.kind != integer }) {
		m.each(v, func(v *value) *value { m.compute(owner, label, v); return nil })
		return
	}
	n := m.emit(&node{form: computed, length: m.termOf(v), kind: shape.I32, owner: owner, label: label})
	if v.anyOption(func(v *value) bool { return v.long }) {
		n.kind = shape.I64
	} else if n.length.op == opNarrow && n.length.direct() == nil {
		n.length = n.length.a
	}
	owner.hold(label, &value{read: n})
}

func (m *machine) staticSlot(k cf.Constant) slot {
	s, declared := m.fieldSlot(nil, k)
	if declared == nil {
		s.name = k.Owner + "." + k.Text
	}
	return s
}

func (m *machine) static(k cf.Constant) *value {
	s, declared := m.staticSlot(k), m.classPath.field(k.Owner, k.Text, k.Desc)
	if k.Text == "TYPE" && strings.HasPrefix(k.Owner, "java/lang/") {
		return classValue(primitive + k.Owner)
	} else if declared != nil && declared.Constant != 0 {
		return m.pooled(declared.Class.Constant(declared.Constant))
	} else if declared != nil && !m.isLogger(k.Desc) {
		m.initialise(declared.Class)
	}
	if m.heap[s] == nil {
		m.heap[s] = &value{class: classOf(k.Desc), notNull: declared == nil || declared.Flags&cf.Final != 0}
		if declared != nil && declared.Flags&cf.Final == 0 && m.heap[slot{name: declared.Class.Name}].isDone() {
			m.heap[s] = m.zero(k.Desc)
		}
	}
	return m.narrow(m.heap[s])
}

func (m *machine) isLogger(desc string) bool {
	return strings.HasSuffix(desc, "/Log;") || strings.HasSuffix(desc, "/Logger;")
}

func (v *value) isDone() bool { return v != nil && !v.vague }

// initialise follows a class's static initialiser, once, apart from the path at hand.
func (m *machine) initialise(c *cf.Class) {
	done, method := slot{name: c.Name}, c.Method("<clinit>", "()V")
	if m.heap[done] != nil {
		return
	}
	if m.heap[done] = (&value{}); method == nil || !method.HasCode() {
		return
	}
	outer, deadline, steps := m.mark(), m.deadline, m.steps
	m.guard, m.deadline = logic.True, 0
	_, followed := m.aside(method, nil, maxSetUp)
	m.heap[done].vague = !followed
	m.journal = m.journal[:outer.journal]
	if m.undo(outer); deadline > 0 {
		m.deadline = deadline + m.steps - steps
	}
}

func arrayOf(class string) string {
	if strings.HasPrefix(class, "[") {
		return "[" + class
	}
	return "[L" + class + ";"
}

func (m *machine) newArray(desc string, length *value) *value {
	length = m.recognise(length, "I")
	v := &value{kind: array, class: desc, term: m.termOf(length)}
	v.hold(labelLength, length)
	return v
}

// newGrid makes nested arrays, with one to stand for all those of a level.
func (m *machine) newGrid(s *state, desc string, levels int) (outer *value) {
	for level := levels - 1; level >= 0; level-- {
		inner := outer
		if outer = m.newArray(desc[level:], m.pop(s, "I")); inner != nil {
			inner.vague = true
			m.set(slot{owner: outer, name: labelElement}, inner)
			outer.hold(labelElement, inner)
		}
	}
	return outer
}

func (m *machine) lengthOf(v *value) *value {
	switch v.kind {
	case array:
		return m.integer(v.term)
	case null:
		m.assumeNot(logic.True)
		return nil
	}
	return m.integer(m.derived(v, labelLength), v)
}

func (m *machine) element(arrays, indexes *value) *value {
	return m.each(arrays, func(a *value) *value {
		return m.each(m.narrow(indexes), func(index *value) *value { return m.elementAt(a, index) })
	})
}

func (m *machine) elementAt(a, index *value) *value {
	at, desc := m.termOf(index), strings.TrimPrefix(a.class, "[")
	if v := m.heap[slot{owner: a, index: at}]; v != nil {
		return m.narrow(v)
	} else if v := m.heap[slot{owner: a, name: labelElement}]; v != nil && classOf(desc) != "" {
		return m.narrow(v)
	}
	if a.kind == array && !a.vague && (at.isNumber() || m.heap[slot{owner: a, index: m.number(0)}] == nil && classOf(desc) != "") {
		return m.zero(desc)
	}
	if a.kind == array && !a.vague && a.term.isNumber() && a.term.k <= maxAlternatives/2 {
		return m.lookUp(a, index)
	}
	v := unknownOf(desc, a)
	if a.hold(labelElement, v); classOf(desc) != "" {
		m.set(slot{owner: a, index: at}, v)
	}
	return v
}

// lookUp indexes a table of known elements with something that was read.
func (m *machine) lookUp(table, index *value) *value {
	var alts []alt
	var elements []*value
	rest := logic.True
	for i := range table.term.k {
		elements = append(elements, m.elementAt(table, m.constant(i)))
	}
	if len(elements) > 0 && m.counts(index) && !slices.ContainsFunc(elements, func(v *value) bool {
		return v.kind != object && v.kind != array || v.class != elements[0].class || v.kind == array && v.term != elements[0].term
	}) {
		return elements[0]
	}
	for i, element := range elements {
		here := m.compareValues("==", index, m.constant(int64(i)))
		alts, rest = append(alts, alt{m.And(rest, here), element}), m.Without(rest, here)
	}
	m.assumeNot(rest)
	m.showAsEnum(index, elements)
	v := m.choose(alts)
	if v.kind != choice {
		v = &value{kind: choice, alts: []alt{{logic.True, v}}}
	}
	v.from = []*value{index}
	return v
}

func (m *machine) setElement(arrays, index, v *value) {
	keep(v)
	m.each(arrays, func(a *value) *value {
		a.hold(labelElement, v)
		a.carries = a.carries || v.reachesStream()
		at, desc := m.termOf(index), strings.TrimPrefix(a.class, "[")
		m.store(slot{owner: a, index: at}, v, func() *value { return m.zero(desc) })
		if m.compute(a, labelElement, v); !at.isNumber() {
			a.vague = true
			m.store(slot{owner: a, name: labelElement}, v, func() *value { return &value{kind: null} })
		}
		return nil
	})
}
