package jar

import (
	"errors"
	"fmt"
	"slices"

	"github.com/marfil/marfil/internal/types/jar/classfile"
	"github.com/marfil/marfil/internal/types/jar/logic"
	"github.com/marfil/marfil/internal/types/shape"
)

// The machine follows all paths through a method at once. Each has a guard: the
// condition on the data under which Java takes it. Paths join again where the
// code does, so every read is met once, in order, with the guard of its path.

// The work is counted in instructions.
const (
	maxSteps        = 1_000_000 // for a class
	maxSessionSteps = 2_000_000 // with the types that it names
	maxSetUp        = 60_000    // for a constructor or a static initialiser
	maxAside        = 3_000     // for another call that reads nothing
	maxCallDepth    = 60
	maxNodes        = 20_000
)

var (
	errTooLong  = errors.New("it is too long to follow")
	errOverdraw = errors.New("a call that reads nothing takes too long")
)

type nodeForm uint8

const (
	leaf     nodeForm = iota // layout
	run                      // length bytes, of the kind Bytes, Text or UTF
	group                    // body, which fills owner
	counted                  // body, length times
	repeated                 // body, for as long as again holds
	computed                 // no bytes: length is the value that goes into a field
	instance                 // a Writable of the class that length names
	refusal                  // Java throws, or cannot be followed
)

// node is a part of a record's bytes.
type node struct {
	form nodeForm
	// layout is a type in the schema language, and kind that of its values, if an expression can use them.
	layout string
	kind   shape.Kind
	length *term
	body   []*node
	owner  *value
	// guard says when it is there, given that alive holds; inside says the same of its body.
	guard, alive, inside logic.Formula
	// again says when a repeated node goes on, given that aliveAfter holds.
	again, aliveAfter logic.Formula
	// where is the method that reads it, and reason why a refusal is one.
	where, reason string
	serial        int

	// shown is a layout with the same bytes, that shows the value as Java uses it.
	shown string
	// symbols are the names of its values, if it is an enum.
	symbols []string
	// nanos is the number that completes a timestamp.
	nanos *node
	// label is the name of a field of one of Hadoop's classes, or of a computed one.
	label string
	// local is the name of the outermost variable that has held it.
	local      string
	localDepth int
	// thrown marks a refusal that is Java's own, and union the tag of a GenericWritable.
	thrown, union bool
	// kept is set once it is stored as it is, and used once anything is made of it.
	kept, used bool
	// worked is set once it has gone through arithmetic.
	worked bool

	member
}

type slot struct {
	owner *value
	name  string
	index *term
}

type machine struct {
	algebra
	*session
	// guard is that of the path at hand. alive excludes the paths that have ended in a refusal.
	guard, alive logic.Formula
	nodes        []*node
	emitted      int
	heap         map[slot]*value
	properties   map[slot]*term
	// journal lets a trial be undone.
	journal []change
	frames  []*frame
	// steps counts the work, and deadline is where a call that reads nothing is given up.
	steps, deadline int
	charged         int
	objects         int
	unrolling       int
	// subject is the class whose method is followed, and root its object.
	subject string
	root    *value
	// recognised remembers the terms that have become a single read.
	recognised map[*term]*value
	// witness is set when write is being followed, and heard holds what another machine found there.
	witness, heard *witness
	// feed, if set, supplies constants in the place of reads.
	feed func(layout string, kind shape.Kind) *value
}

type change struct {
	slot slot
	old  *value
}

func newMachine(s *session) *machine {
	return &machine{
		algebra: newAlgebra(), session: s, guard: logic.True, alive: logic.True,
		heap: map[slot]*value{}, properties: map[slot]*term{}, recognised: map[*term]*value{},
	}
}

func (m *machine) spend(steps int) {
	// A condition of which nothing is known is the costliest thing to carry along.
	const guessCost = 60
	if done := m.Work()/8 + guessCost*m.guesses; done > m.charged {
		steps, m.charged = steps+done-m.charged, done
	}
	m.steps, m.work = m.steps+steps, m.work+steps
	if m.steps > maxSteps || m.work > m.allowed {
		panic(errTooLong)
	} else if m.deadline > 0 && m.steps > m.deadline {
		panic(errOverdraw)
	}
}

func (m *machine) care() logic.Formula { return m.And(m.alive, m.facts) }

func (m *machine) feasible(f logic.Formula) bool { return m.Meet(f, m.care()) }

// where names the innermost method.
func (m *machine) where() string {
	if len(m.frames) == 0 {
		return "readFields"
	}
	method := m.frames[len(m.frames)-1].method
	return dotted(method.Class.Name) + "." + method.Name
}

func (m *machine) emit(n *node) *node {
	if m.emitted++; m.emitted > maxNodes {
		panic(errTooLong)
	}
	n.guard, n.alive, n.where, n.serial = m.guard, m.alive, m.where(), m.emitted
	m.nodes = append(m.nodes, n)
	return n
}

// end closes the path at hand with a refusal.
func (m *machine) end(n *node) *value {
	m.emit(n)
	m.alive, m.guard = m.Without(m.alive, m.guard), logic.False
	return nil
}

func (m *machine) refusef(format string, args ...any) *value {
	return m.end(&node{form: refusal, reason: m.where() + " " + fmt.Sprintf(format, args...)})
}

func (m *machine) throw(class string) *value {
	reason := fmt.Sprintf("%s throws %s for these bytes, so another version of the class may have written them", m.where(), simpleName(class))
	return m.end(&node{form: refusal, thrown: true, reason: reason})
}

// assume notes that no record meets a condition, since Java would fail on it.
func (m *machine) assumeNot(f logic.Formula) { m.alive = m.Without(m.alive, m.And(m.guard, f)) }

// mark is a moment to come back to.
type mark struct {
	guard, alive             logic.Formula
	nodes, journal, frames   int
	objects, unrolling, said int
}

func (m *machine) mark() mark {
	at := mark{m.guard, m.alive, len(m.nodes), len(m.journal), len(m.frames), m.objects, m.unrolling, 0}
	if m.witness != nil {
		at.said = len(m.witness.writes)
	}
	return at
}

func (m *machine) undo(to mark) {
	for _, c := range slices.Backward(m.journal[to.journal:]) {
		m.heap[c.slot] = c.old
	}
	m.guard, m.alive, m.unrolling = to.guard, to.alive, to.unrolling
	m.nodes, m.journal, m.frames = m.nodes[:min(to.nodes, len(m.nodes))], m.journal[:to.journal], m.frames[:to.frames]
	if m.witness != nil {
		m.witness.writes = m.witness.writes[:to.said]
	}
}

func (m *machine) set(s slot, v *value) {
	m.journal = append(m.journal, change{s, m.heap[s]})
	m.heap[s] = v
}

// store changes a slot on the path at hand. old gives its value if it has none yet.
func (m *machine) store(s slot, v *value, old func() *value) {
	if others := m.Not(m.guard); m.feasible(others) {
		before := m.heap[s]
		if before == nil {
			before = old()
		}
		v = m.choose([]alt{{m.guard, v}, {others, before}})
	}
	m.set(s, v)
}

// state is a path at an instruction. A long or a double takes two places, of which the second is nil.
type state struct {
	at            int
	guard         logic.Formula
	locals, stack []*value
}

func (s *state) fork(at int, guard logic.Formula) *state {
	return &state{at, guard, slices.Clone(s.locals), slices.Clone(s.stack)}
}

func isWide(desc string) bool { return desc == "J" || desc == "D" }

func (s *state) push(desc string, v *value) {
	if v == nil {
		v = &value{}
	}
	if desc != "V" {
		s.stack = append(s.stack, v)
	}
	if isWide(desc) {
		s.stack = append(s.stack, nil)
	}
}

func (m *machine) pop(s *state, desc string) *value {
	n := len(s.stack) - 1
	if isWide(desc) {
		n--
	}
	v := s.stack[n]
	s.stack = s.stack[:n]
	return m.narrow(v)
}

// join returns the path that is either of two at one instruction. a may be nil.
func (m *machine) join(a, b *state) *state {
	if a == nil {
		return b
	}
	m.spend(len(a.locals) / 16)
	for _, places := range [][2][]*value{{a.locals, b.locals}, {a.stack, b.stack}} {
		for i, mine := range places[0] {
			if theirs := places[1][i]; mine == nil || theirs == nil {
				places[0][i] = nil
			} else if !same(mine, theirs) {
				places[0][i] = m.choose([]alt{{a.guard, mine}, {b.guard, theirs}})
			}
		}
	}
	a.guard = m.Or(a.guard, b.guard)
	return a
}

// frame is a call in progress.
type frame struct {
	*flow
	method   *classfile.Member
	receiver *value
	// objects is how many had been made before the call.
	objects int
	results []alt
}

// round is the outcome of following a loop's body once.
type round struct {
	again *state
	exits []*state
	// decided is set if constants alone kept a path inside the loop.
	decided bool
}

// follow advances paths in the order of the code, until they leave the loop whose
// head start is at. With no loop, it follows them to the method's end.
func (m *machine) follow(f *frame, body map[int]bool, start *state) (r round) {
	head, waiting := start.at, map[int]*state{}
	reach := func(s *state) {
		switch {
		case !m.feasible(s.guard):
		case body != nil && s.at == head:
			r.again = m.join(r.again, s)
		case body != nil && !body[s.at] && !f.doomed[s.at]:
			r.exits = append(r.exits, s)
		default:
			waiting[s.at] = m.join(waiting[s.at], s)
		}
	}
	for s := start; s != nil; s = f.earliest(waiting) {
		m.guard = s.guard
		at, guard := s.at, s.guard
		var next []*state
		if inner := f.loops[at]; inner != nil && (body == nil || at != head) {
			next = m.loop(f, inner, s)
		} else {
			next = m.step(f, s)
		}
		if len(next) == 1 && next[0].guard == guard && body[next[0].at] && f.leaves(at, body) {
			r.decided = true
		}
		for _, s := range next {
			reach(s)
		}
	}
	return r
}

// execute follows a method with the given arguments, the receiver first.
func (m *machine) execute(method *classfile.Member, args []*value) *value {
	if len(m.frames) >= maxCallDepth {
		panic(errTooLong)
	}
	f := &frame{flow: m.flowOf(method), method: method, objects: m.objects}
	params, _ := classfile.Signature(method.Desc)
	if method.Flags&classfile.Static == 0 {
		f.receiver, params = args[0], append([]string{"L"}, params...)
	}
	s := &state{guard: m.guard}
	for i, desc := range params {
		s.push(desc, args[i])
	}
	m.spend(method.MaxLocals / 16)
	s.locals, s.stack = append(s.stack, make([]*value, max(0, method.MaxLocals-len(s.stack)))...), nil
	entry := m.guard
	m.frames = append(m.frames, f)
	m.follow(f, nil, s)
	m.frames = m.frames[:len(m.frames)-1]
	if m.guard = entry; len(f.results) == 0 {
		m.assumeNot(logic.True)
		m.guard = logic.False
	}
	if len(f.results) == 1 {
		return f.results[0].value
	}
	return m.choose(f.results)
}
