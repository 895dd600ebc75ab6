package jar

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	cf "github.com/marfil/marfil/internal/types/jar/classfile"
	"github.com/marfil/marfil/internal/types/jar/logic"
)

const (
	readFieldsDesc = "(Ljava/io/DataInput;)V"
	writeDesc      = "(Ljava/io/DataOutput;)V"
)

// call is a call of a method, with its arguments.
type call struct {
	class, name, desc string
	// receiver is nil for a static method.
	receiver *value
	args     []*value
	// exact is set if the receiver's class has no say in which code runs.
	exact bool
}

func (c call) all() []*value {
	if c.receiver == nil {
		return c.args
	}
	return append([]*value{c.receiver}, c.args...)
}

func (c call) result() string {
	_, result := cf.Signature(c.desc)
	return result
}

func (c call) reads() bool { return slices.ContainsFunc(c.all(), (*value).reachesStream) }

func (m *machine) popArguments(s *state, desc string) []*value {
	params, _ := cf.Signature(desc)
	args := make([]*value, len(params))
	for i, param := range slices.Backward(params) {
		args[i] = m.recognise(m.pop(s, param), param)
	}
	return args
}

func (m *machine) invoke(s *state, op cf.Op, k cf.Constant) {
	c := call{class: k.Owner, name: k.Text, desc: k.Desc, args: m.popArguments(s, k.Desc), exact: op == cf.InvokeSpecial}
	if op != cf.InvokeStatic {
		c.receiver = m.pop(s, "L")
	}
	s.push(c.result(), m.call(c))
}

func (m *machine) invokeDynamic(f *frame, s *state, k cf.Constant) {
	_, result := cf.Signature(k.Desc)
	v := unknownOf(result, m.popArguments(s, k.Desc)...)
	c := f.method.Class
	if bootstrap := c.Bootstraps[k.Index]; len(bootstrap) > 2 && strings.HasSuffix(c.Constant(bootstrap[0]).Owner, "/LambdaMetafactory") {
		v.kind, v.text, v.target = lambda, k.Text, c.Constant(bootstrap[2])
		v.carries = slices.ContainsFunc(v.from, (*value).reachesStream)
	}
	v.notNull = true
	s.push(result, v)
}

// The kinds of method handles.
const (
	handleStatic  = 6
	handleSpecial = 7
	handleNew     = 8
)

func (m *machine) callLambda(f *value, args []*value) *value {
	c := call{class: f.target.Owner, name: f.target.Text, desc: f.target.Desc, args: slices.Concat(f.from, args), exact: f.target.Index >= handleSpecial && f.target.Index <= handleNew}
	switch f.target.Index {
	case handleStatic:
	case handleNew:
		c.receiver = m.newObject(c.class)
		m.call(c)
		return c.receiver
	default:
		c.receiver, c.args = c.args[0], c.args[1:]
	}
	return m.call(c)
}

func (m *machine) call(c call) *value {
	if c.receiver == nil {
		return m.dispatch(c)
	}
	return m.each(m.receivers(c), func(receiver *value) *value {
		c.receiver = receiver
		return m.dispatch(c)
	})
}

// receivers leaves out null, on which Java would fail. Objects of one class, among
// which something other than the data chooses, are taken for one.
func (m *machine) receivers(c call) *value {
	v := c.receiver
	if v.kind != choice {
		return v
	}
	var alts []alt
	for _, a := range v.alts {
		twin := slices.IndexFunc(alts, func(b alt) bool {
			return a.class == b.class && c.reads() && (a.kind == unknown || b.kind == unknown || m.isUnknowable(a.when))
		})
		switch {
		case a.kind == null:
			m.assumeNot(a.when)
		case twin < 0:
			alts = append(alts, a)
		default:
			if alts[twin].when = m.Or(alts[twin].when, a.when); alts[twin].kind == unknown {
				alts[twin].value, a.value = a.value, alts[twin].value
			}
			a.hold(labelSame, alts[twin].value)
		}
	}
	if len(alts) == 1 {
		return alts[0].value
	}
	return &value{kind: choice, alts: alts, from: v.from}
}

// isUnknowable reports whether, on the path at hand, f depends on more than the data.
func (m *machine) isUnknowable(f logic.Formula) bool {
	_, exact := m.Express(f, m.And(m.guard, m.care()), func(v logic.Var) bool {
		return slices.ContainsFunc(m.leavesOfAtom(v), func(t *term) bool { return t.read == nil })
	})
	return !exact
}

func (m *machine) dispatch(c call) *value {
	r := c.receiver
	switch {
	case r == nil || c.exact:
	case r.kind == stream:
		return m.onStream(c)
	case r.kind == lambda && r.text == c.name:
		return m.callLambda(r, c.args)
	case r.kind == named && c.reads():
		return m.readInstance(c)
	case r.kind == object:
		c.class = r.class
	case r.kind == unknown || r.kind == null:
		return m.callUnknown(c)
	default:
		return m.outside(c)
	}
	return m.callKnown(c)
}

// callUnknown takes an object that was made elsewhere to be of the class that it is declared as.
func (m *machine) callUnknown(c call) *value {
	if c.receiver.kind == null {
		c.receiver = &value{}
	}
	r := c.receiver
	if m.isConcrete(r.class) || m.find(c.class) == nil && m.find(r.class) != nil {
		c.class = r.class
	}
	if !m.isConcrete(c.class) {
		if c.reads() && m.witness == nil && (m.find(c.class) != nil || strings.HasPrefix(c.class, hadoopIO+"Writable")) {
			return m.refusef("calls %s on a %s whose class is not fixed by the code or named in the data", c.name, dotted(cmp.Or(r.class, c.class)))
		}
		return m.outside(c)
	}
	if c.reads() && m.witness == nil && r.born == 0 {
		c.receiver = m.construct(c.class)
		r.hold(labelSame, c.receiver)
		m.set(slot{owner: r, name: labelSame}, c.receiver)
	} else if made := m.heap[slot{owner: r, name: labelSame}]; made != nil {
		c.receiver = made
	}
	return m.callKnown(c)
}

// construct makes an object as Hadoop does: by the constructor without arguments.
func (m *machine) construct(class string) *value {
	v := m.newObject(class)
	method, _ := m.method(class, "<init>", "()V")
	if v.vague = true; method == nil {
		return v
	}
	v.vague = false
	before := m.mark()
	if _, followed := m.aside(method, []*value{v}, maxSetUp); !followed || m.guard == logic.False {
		m.undo(before)
		v.vague = true
	}
	if setConf, _ := m.method(class, "setConf", "(L"+configurationClass+";)V"); setConf != nil {
		before = m.mark()
		if m.aside(setConf, []*value{v, {class: configurationClass, notNull: true}}, maxAside); m.guard == logic.False {
			m.undo(before)
		}
	}
	return v
}

func (m *machine) callKnown(c call) *value {
	method, outside := m.method(c.class, c.name, c.desc)
	switch {
	case method == nil || (c.receiver == nil) != (method.Flags&cf.Static != 0):
		c.class = cmp.Or(outside, c.class)
	case c.reads():
		return m.callReader(c, method)
	case !m.fillsCollection(c):
		budget := maxAside
		if c.name == "<init>" {
			budget = maxSetUp / 4
		}
		if result, followed := m.aside(method, c.all(), budget); followed {
			return result
		}
		m.blur(c.receiver)
	default:
		m.blur(c.receiver)
	}
	return m.outside(c)
}

// fillsCollection spots the adding to a list or map of a library, whose insides would only give poor names.
func (m *machine) fillsCollection(c call) bool {
	if c.receiver == nil || c.name != "put" && c.name != "add" {
		return false
	}
	names, _ := m.ancestors(c.class)
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "java/util/") })
}

// blur forgets the numbers in an object, after a call that was not followed.
func (m *machine) blur(v *value) {
	if v == nil {
		return
	}
	v.vague = true
	names, _ := m.ancestors(v.class)
	for _, name := range names {
		if c := m.find(name); c != nil {
			for _, f := range c.Fields {
				if s := (slot{owner: v, name: name + "." + f.Name}); f.Flags&(cf.Static|cf.Final) == 0 && m.heap[s] != nil && m.heap[s].isNumber() {
					m.set(s, &value{})
				}
			}
		}
	}
}

// aside follows a call that reads nothing, or leaves all as it was if that takes too long.
func (m *machine) aside(method *cf.Member, args []*value, budget int) (result *value, followed bool) {
	const deepest = 2
	if m.activeCalls(method) >= deepest || len(m.frames) >= maxCallDepth-deepest || m.tiresome[method] {
		return nil, false
	}
	before, outer, start := m.mark(), m.deadline, m.steps
	if m.deadline = m.steps + budget; outer > 0 {
		m.deadline = min(m.deadline, outer)
	}
	defer func() {
		m.deadline = outer
		if fault := recover(); fault != nil {
			if err, _ := fault.(error); !errors.Is(err, errOverdraw) {
				panic(fault)
			}
			m.tiresome[method] = m.steps > start+budget
			m.undo(before)
		}
	}()
	oldest := m.serial
	result = m.execute(method, args)
	// What it may have thrown for, beside the data, is of no further use.
	if m.alive != before.alive {
		m.alive = m.Exists(m.alive, func(v logic.Var) bool {
			return slices.ContainsFunc(m.leavesOfAtom(v), func(t *term) bool { return t.read == nil && t.k > oldest })
		})
	}
	return result, true
}

func (m *machine) activeCalls(method *cf.Member) (n int) {
	for _, f := range m.frames {
		if f.method == method {
			n++
		}
	}
	return n
}
