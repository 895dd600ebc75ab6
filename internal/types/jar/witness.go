package jar

import (
	"path"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/types/shape"
)

// witness holds what the class's write method says. It names the values that
// readFields hides, and tells whether a count can be -1.
type witness struct {
	// fields gives the name of the field that each value was found in.
	fields map[*value]string
	writes []write
	// minusOne holds the classes whose code writes a -1.
	minusOne map[string]bool
	complete bool
}

type write struct {
	kind  shape.Kind
	field string
}

var writtenKinds = map[string]shape.Kind{
	"writeBoolean": shape.Bool, "writeByte": shape.I8, "writeShort": shape.I16, "writeChar": shape.Char, "writeInt": shape.I32,
	"writeLong": shape.I64, "writeFloat": shape.F32, "writeDouble": shape.F64, "writeUTF": shape.UTF,
	"writeVInt": shape.VInt, "writeVLong": shape.VLong, "writeString": shape.Text,
}

func (w *witness) record(m *machine, c call) *value {
	at := slices.IndexFunc(c.all(), func(v *value) bool { return !v.reachesStream() })
	if at < 0 || !strings.HasPrefix(c.name, "write") {
		return unknownOf(c.result())
	}
	v := c.all()[at]
	if v.anyOption(func(v *value) bool { return v.isNumber() && v.term.k == -1 }) {
		w.minusOne[path.Dir(slashed(m.where()))] = true
	}
	if v.anyOption(func(v *value) bool { return !v.isNumber() && v.kind != literal }) {
		w.writes = append(w.writes, write{writtenKinds[c.name], w.fieldOf(m, v)})
	}
	return unknownOf(c.result())
}

// fieldOf returns the field that v is, or was worked out from.
func (w *witness) fieldOf(m *machine, v *value) string {
	const farthest = 50
	for queue, i := []*value{v}, 0; i < len(queue) && i < farthest; i++ {
		m.spend(1)
		if name := w.fields[queue[i]]; name != "" {
			return name
		}
		for _, a := range queue[i].alts {
			queue = append(queue, a.value)
		}
		queue = append(queue, queue[i].from...)
	}
	return ""
}

// testimony follows write, the first time that it is asked for.
func (m *machine) testimony() *witness {
	if m.heard != nil {
		return m.heard
	}
	w := &witness{fields: map[*value]string{}, minusOne: map[string]bool{}}
	m.heard = w
	if method, _ := m.method(m.subject, "write", writeDesc); method != nil {
		writer := newMachine(m.session)
		writer.witness = w
		w.complete = writer.safely(func() { writer.execute(method, []*value{{class: m.subject, notNull: true}, {kind: stream}}) }) == nil
	}
	return w
}

// mayWriteMinusOne returns ifUnsure when write cannot be followed.
func (m *machine) mayWriteMinusOne(count *node, ifUnsure bool) bool {
	w := m.testimony()
	return w.minusOne[path.Dir(slashed(count.where))] || !w.complete && ifUnsure
}

// nameFromWrite names the reads that have no name, if write puts out the same things in the same order.
func (m *machine) nameFromWrite(nodes []*node) {
	var reads []*node
	eachNode(nodes, func(n *node) {
		if n.form == leaf || n.form == run {
			reads = append(reads, n)
		}
	})
	if !slices.ContainsFunc(reads, func(n *node) bool { return n.name == "" && n.role == "" && len(n.users) == 0 }) {
		return
	}
	writes := m.testimony().writes
	if len(reads) != len(writes) { // a flag is written as a constant
		reads = slices.DeleteFunc(reads, func(n *node) bool { return !n.kept && len(n.users) > 0 && n.kind.Width() == 1 })
	}
	if slices.EqualFunc(reads, writes, func(n *node, w write) bool { return w.kind == shape.Null || w.kind == n.kind }) {
		for i, n := range reads {
			if n.role == "" && len(n.users) == 0 {
				n.written = writes[i].field
			}
		}
	}
}
