package jar

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

// A number that the code puts together from single bytes is recognised by what the
// code does: its term is tried on the bytes that each known encoding gives for
// some samples.

type encoding struct {
	layout string
	kind   shape.Kind
	encode func(n int64) []byte
}

func fixedWidth(k shape.Kind, little bool) encoding {
	e := encoding{k.String(), k, func(n int64) []byte {
		b := binary.BigEndian.AppendUint64(nil, uint64(n))[8-k.Width():]
		if little {
			slices.Reverse(b)
		}
		return b
	}}
	if little {
		e.layout = "little(" + e.layout + ")"
	}
	return e
}

func zigzag(n int64) int64 { return n<<1 ^ n>>63 }

func hadoopVarint(n int64) []byte { return writable.AppendVLong(nil, n) }

var encodings = []encoding{
	{"varint(i64)", shape.I64, func(n int64) []byte { return binary.AppendUvarint(nil, uint64(n)) }},
	{"varint(i32)", shape.I32, func(n int64) []byte { return binary.AppendUvarint(nil, uint64(uint32(n))) }},
	{"zigzag(i64)", shape.I64, func(n int64) []byte { return binary.AppendVarint(nil, n) }},
	{"zigzag(i32)", shape.I32, func(n int64) []byte { return binary.AppendVarint(nil, n) }},
	{"vlong", shape.VLong, hadoopVarint},
	{"vint", shape.VInt, hadoopVarint},
	fixedWidth(shape.I64, false), fixedWidth(shape.I32, false), fixedWidth(shape.I16, false), fixedWidth(shape.U16, false),
	fixedWidth(shape.I64, true), fixedWidth(shape.I32, true), fixedWidth(shape.I16, true), fixedWidth(shape.U16, true),
}

// samples returns numbers of every size that a kind holds.
func samples(k shape.Kind) []int64 {
	least, greatest := k.Range()
	all := []int64{300, 0, 1, 127, 128, int64(greatest), least}
	for n := int64(0x1d2c3b4a59687796); n > 0; n >>= 7 {
		all = append(all, n, -n)
	}
	return slices.DeleteFunc(all, func(n int64) bool { return n < least || n > int64(greatest) })
}

func (m *machine) recogniseLocals(s *state) {
	for i, v := range s.locals {
		if v != nil && v.kind == choice {
			s.locals[i] = m.recognise(m.narrow(v), "I")
		}
	}
}

// recognise puts one read in the place of the last few, if v is the number that they encode.
func (m *machine) recognise(v *value, desc string) *value {
	if m.unrolling > 0 || !strings.Contains("IJS", desc) || len(m.nodes) == 0 ||
		v.anyOption(func(v *value) bool { return v.kind != integer }) ||
		!v.anyOption(func(v *value) bool { return v.read == nil && !v.isNumber() }) {
		return v
	}
	t := m.termOf(v)
	if known := m.recognised[t]; known != nil {
		return known
	}
	parts, start := m.partsOf(t)
	if len(parts) == 1 && strings.HasPrefix(parts[0].layout, "varint") {
		return m.recogniseZigzag(v, parts[0], desc)
	}
	if len(parts) < 2 || slices.ContainsFunc(parts, func(n *node) bool { return n.kind.Width() != 1 }) ||
		m.feasible(m.Without(parts[0].guard, m.guard)) { // another path needs the first byte as it is
		return v
	}
	for _, e := range encodings {
		if _, greatest := e.kind.Range(); desc != "J" && greatest > math.MaxInt32 || !m.decodes(t, desc, parts, e) {
			continue
		}
		guard := m.guard
		m.nodes, m.guard = m.nodes[:start], parts[0].guard
		result := m.read(e.layout, e.kind)
		result.read.alive, result.read.local, m.guard = parts[0].alive, v.local, guard
		m.recognised[t] = result
		return result
	}
	return v
}

// partsOf returns the last nodes, from the first plain number that t is made of, and where they start.
func (m *machine) partsOf(t *term) (parts []*node, start int) {
	const longest = 4 * maxNumberBytes
	start = len(m.nodes)
	for i := start - 1; i >= max(0, len(m.nodes)-longest); i-- {
		if n := m.nodes[i]; n.form != refusal && (n.form != leaf || n.kept || !n.kind.IsInteger()) {
			break
		} else if n.form == leaf && m.isMadeOf(t, n) {
			start = i
		}
	}
	return readsIn(m.nodes[start:]), start
}

// isMadeOf looks at t's arithmetic, and not at the conditions in it.
func (m *machine) isMadeOf(t *term, n *node) bool {
	if t.op == opIf {
		return m.isMadeOf(t.a, n) || m.isMadeOf(t.b, n)
	}
	return slices.ContainsFunc(m.leavesOf(t), func(leaf *term) bool { return leaf.read == n })
}

func cut(n int64, desc string) int64 {
	if desc == "J" {
		return n
	}
	return int64(int32(n))
}

func (m *machine) decodes(t *term, desc string, parts []*node, e encoding) bool {
	tried := 0
	for _, want := range samples(e.kind) {
		r, data := m.newTrial(), e.encode(want)
		for _, n := range parts {
			if !r.possible(n.guard) {
				continue
			} else if len(data) == 0 {
				return false
			}
			if r.values[n] = int64(data[0]); n.kind == shape.I8 {
				r.values[n] = int64(int8(data[0]))
			}
			data = data[1:]
		}
		if want < 0 && !r.possible(m.And(m.guard, m.alive)) {
			continue // it takes only lengths
		}
		if got, ok := r.eval(t); !ok || cut(got, desc) != want || len(data) > 0 {
			return false
		}
		tried++
	}
	return tried > 0
}

func (m *machine) recogniseZigzag(v *value, n *node, desc string) *value {
	if m.kin[m.intern(term{op: opRead, read: n})] != nil || n != m.nodes[len(m.nodes)-1] {
		return v
	}
	t := m.termOf(v)
	for _, want := range samples(n.kind) {
		r := m.newTrial()
		if r.values[n] = zigzag(want); n.kind == shape.I32 {
			r.values[n] = cut(r.values[n], "I")
		}
		if got, ok := r.eval(t); !ok || cut(got, desc) != want {
			return v
		}
	}
	// A new node, so that whatever else was made of the old one cannot be misread.
	m.nodes = m.nodes[:len(m.nodes)-1]
	result := m.read("zigzag("+n.kind.String()+")", n.kind)
	result.read.guard, result.read.local, m.recognised[t] = n.guard, n.local, result
	return result
}
