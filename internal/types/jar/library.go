package jar

import (
	"math"
	"slices"
	"strings"
	"unicode/utf16"

	cf "github.com/marfil/marfil/internal/types/jar/classfile"
	"github.com/marfil/marfil/internal/types/jar/logic"
	"github.com/marfil/marfil/internal/types/shape"
)

const stringClass = "java/lang/String"

// outside follows a call into code that the jars lack: Java's library, mostly.
func (m *machine) outside(c call) *value {
	if len(c.args) > 0 && slices.Contains([]string{"requireNonNull", "checkNotNull", "notNull"}, c.name) {
		return c.args[0]
	}
	if c.reads() {
		return m.handOver(c)
	}
	for _, model := range []func(call) (*value, bool){m.useEnum, m.useReflection, m.useNumber, m.useText, m.useTime, m.useTable, m.useBuffer, m.useHadoop} {
		if result, known := model(c); known {
			return result
		}
	}
	return m.opaque(c)
}

// opaque takes a call to make its result of all that it is given, and to keep its arguments in its receiver.
func (m *machine) opaque(c call) *value {
	holder, labels := c.receiver, []string{labelElement}
	switch {
	case c.name == "arraycopy" && len(c.args) > 2:
		holder, labels = c.args[2], []string{labelSame}
	case strings.HasPrefix(c.name, "put") && len(c.args) == 2:
		labels = []string{labelKey, labelValue}
	case c.name == "<init>" || c.name == "append" || strings.HasSuffix(c.name, "All"):
		labels = []string{labelSame}
	}
	sizes := c.name == "<init>" && strings.HasPrefix(c.desc, "(I") && strings.HasPrefix(c.class, "java/util/") && c.class != "java/util/Date" ||
		strings.Contains(c.name, "Capacity") || strings.Contains(c.name, "ExpectedSize")
	for i, arg := range c.args {
		label := labels[min(i, len(labels)-1)]
		if sizes {
			label = labelLength
		} else if holder != nil && holder.class != "java/lang/StringBuilder" && holder.class != "java/lang/StringBuffer" || arg.read != nil && arg.read.kind == shape.Char {
			keep(arg)
			if holder != nil && (strings.HasPrefix(c.name, "add") || strings.HasPrefix(c.name, "put")) {
				m.compute(holder, label, arg)
			}
		}
		for _, a := range arg.options() {
			a.vague = a.vague || a.kind == array && len(a.class) == 2
		}
		if holder != nil && holder.kind != literal && holder.kind != class {
			for _, h := range holder.options() {
				h.hold(label, arg)
			}
		}
	}
	if c.receiver != nil && c.result() == "L"+c.class+";" && c.name == "append" {
		return c.receiver
	}
	result := unknownOf(c.result(), c.all()...)
	if sizes {
		result.from = nil
	}
	if c.receiver != nil && c.name == "get" || strings.HasPrefix(c.name, "computeIfAbsent") {
		c.receiver.hold(labelElement, result)
	}
	return result
}

func (m *machine) useEnum(c call) (*value, bool) {
	r := c.receiver
	switch {
	case r != nil && r.kind == array && c.name == "clone":
		return r, true
	case c.class != "java/lang/Enum":
	case c.name == "<init>" && len(c.args) == 2:
		m.set(slot{owner: r, name: "name"}, c.args[0])
		m.set(slot{owner: r, name: "ordinal"}, c.args[1])
		return nil, true
	case c.name == "valueOf" && len(c.args) == 2:
		return m.enumNamed(c.args[0], c.args[1]), true
	case r != nil && m.heap[slot{owner: r, name: "name"}] == nil:
	case c.name == "name" || c.name == "toString":
		return m.heap[slot{owner: r, name: "name"}], true
	case c.name == "ordinal":
		return m.heap[slot{owner: r, name: "ordinal"}], true
	}
	return nil, false
}

func (m *machine) enumValues(of *value) *value {
	if of.kind != class || of.text == "" {
		return &value{}
	}
	return m.narrow(m.call(call{class: of.text, name: "values", desc: "()" + arrayOf(of.text)}))
}

func (m *machine) enumNamed(of, name *value) *value {
	keep(name)
	values := m.enumValues(of)
	if values.kind != array || !values.term.isNumber() || values.term.k > maxAlternatives/2 {
		return &value{class: of.text, notNull: true, from: []*value{name}}
	}
	var keys, constants []*value
	for i := range values.term.k {
		constant := m.elementAt(values, m.constant(i))
		keys, constants = append(keys, m.narrow(m.heap[slot{owner: constant, name: "name"}])), append(constants, constant)
	}
	return m.match(name, keys, constants, nil)
}

// match returns the value of the key that equals v. If otherwise is nil, there must be one.
func (m *machine) match(v *value, keys, values []*value, otherwise *value) *value {
	var alts []alt
	rest := logic.True
	for i, key := range keys {
		here := m.holdsFor(v, key, m.equals)
		alts, rest = append(alts, alt{m.And(rest, here), values[i]}), m.Without(rest, here)
	}
	if otherwise == nil {
		m.assumeNot(rest)
	}
	result := m.choose(append(alts, alt{rest, otherwise}))
	return &value{kind: choice, alts: result.options(), from: []*value{v}}
}

// showAsEnum gives a read the names of the constants that it picks by their ordinal.
func (m *machine) showAsEnum(index *value, constants []*value) {
	var names, symbols []string
	for _, constant := range constants {
		name := m.heap[slot{owner: constant, name: "name"}]
		if name == nil || name.kind != literal || slices.Contains(names, shape.Quote(name.text)) {
			return
		}
		names, symbols = append(names, shape.Quote(name.text)), append(symbols, name.text)
	}
	if n := index.term.direct(); n != nil && len(names) > 0 {
		stored := strings.NewReplacer("varint(i32)", "uleb", "varint(i64)", "uleb").Replace(n.layout)
		if n.kept = true; !strings.Contains(stored, "(") && n.kind.IsInteger() && n.kind != shape.U32 {
			n.shown, n.symbols = "enum("+stored+"){"+strings.Join(names, ",")+"}", symbols
		}
	}
}

var boxes = []string{"Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double", "Number"}

func (m *machine) useNumber(c call) (*value, bool) {
	if !strings.HasPrefix(c.class, "java/lang/") || !slices.Contains(boxes, simpleName(c.class)) {
		return nil, false
	}
	params, result := cf.Signature(c.desc)
	primitive := len(params) == 1 && len(params[0]) == 1
	switch {
	case c.name == "valueOf" && primitive:
		return c.args[0], true
	case c.name == "<init>" && primitive:
		*c.receiver = *c.args[0]
		return nil, true
	case strings.HasSuffix(c.name, "Value") && c.receiver != nil:
		return c.receiver, true
	case strings.HasPrefix(c.name, "toUnsigned") && primitive && len(result) == 1:
		mask := map[string]int64{"B": math.MaxUint8, "S": math.MaxUint16, "I": math.MaxUint32}[params[0]]
		return m.arithmetic("&", "J", c.args[0], m.constant(mask)), true
	case !primitive || len(c.args) == 0 || c.args[0].read == nil || c.args[0].read.used:
	case c.name == "reverseBytes" && slices.Contains([]string{"i16", "i32", "i64"}, c.args[0].read.layout):
		c.args[0].read.layout = "little(" + c.args[0].read.layout + ")"
		return c.args[0], true
	case strings.Contains(c.name, "BitsTo"):
		n := c.args[0].read
		if bits := map[string]string{"I": "i32", "J": "i64"}[params[0]]; n.layout == bits || n.layout == "little("+bits+")" {
			n.layout, n.kind = strings.NewReplacer("i32", "f32", "i64", "f64").Replace(n.layout), shape.Null
		}
		return &value{read: n, notNull: true}, true
	}
	return nil, false
}

func stringHash(s string) (h int32) {
	for _, unit := range utf16.Encode([]rune(s)) {
		h = 31*h + int32(unit)
	}
	return h
}

// equals is Java's method of that name.
func (m *machine) equals(a, b *value) logic.Formula {
	if a, b = m.unwrap(a), m.unwrap(b); a.kind == literal {
		a, b = b, a
	}
	switch {
	case a.kind == integer && b.kind == integer:
		return m.compare("==", m.termOf(a), m.termOf(b))
	case b.kind == literal && a.class == stringClass && a.term.direct() != nil:
		return m.atom(atom{op: "==", a: a.term, text: b.text})
	case a.kind == object && m.heap[slot{owner: a, name: "ordinal"}] == nil, a.kind == choice, b.kind == choice:
		return m.unknowable()
	}
	return m.identical(a, b)
}

func (m *machine) useText(c call) (*value, bool) {
	r := c.receiver
	switch {
	case c.name == "equals" && len(c.all()) == 2 && c.class != "java/util/Arrays":
		return m.boolean(m.holdsFor(c.all()[0], c.all()[1], m.equals)), true
	case c.name == "<init>" && c.class == stringClass && strings.HasPrefix(c.desc, "([B") && !namesOtherCharset(c.args):
		text := m.asText(c.args[0])
		*r = *text
		return nil, true
	case c.name == "decode" && c.class == hadoopIO+"Text":
		return m.asText(c.args[0]), true
	case r == nil || r.class != stringClass:
	case c.name == "intern", c.name == "toString":
		return r, true
	case c.name == "isEmpty":
		return m.boolean(m.equals(r, literalOf(""))), true
	case c.name == "hashCode" && r.term.direct() != nil:
		return m.integer(m.intern(term{op: opHash, a: r.term})), true
	}
	return m.useConstants(c)
}

// namesOtherCharset spots the charsets in which text is not also UTF-8.
func namesOtherCharset(args []*value) bool {
	name := strings.ToUpper(args[len(args)-1].text)
	return name != "" && !strings.Contains(name, "ASCII") && (!strings.Contains(name, "UTF") || !strings.HasSuffix(name, "8"))
}

var timeLayouts = map[string]string{
	"java/util/Date.<init>": "timestamp", "java/util/Date.setTime": "timestamp", "java/sql/Timestamp.<init>": "timestamp",
	"java/sql/Date.<init>": "date", "java/sql/Time.<init>": "time", "java/util/Calendar.setTimeInMillis": "timestamp",
	"java/time/Instant.ofEpochMilli": "timestamp", "java/time/Instant.ofEpochSecond": "timestamp(s)",
}

// useTime only takes notes, and leaves the call to others.
func (m *machine) useTime(c call) (*value, bool) {
	if len(c.args) != 1 || c.args[0].read == nil {
		return nil, false
	}
	n := c.args[0].read
	if layout := timeLayouts[c.class+"."+c.name]; layout != "" && n.layout == "i64" {
		if n.shown = layout; c.receiver != nil {
			m.set(slot{owner: c.receiver, name: "time"}, c.args[0])
		}
	} else if millis := m.heap[slot{owner: c.receiver, name: "time"}]; c.name == "setNanos" && millis != nil && n.layout == "i32" {
		millis.read.nanos = n
	}
	return nil, false
}

// useTable follows a map that was filled with constants, as from tags to classes.
func (m *machine) useTable(c call) (*value, bool) {
	r := c.receiver
	if r == nil || r.kind != object || !strings.HasPrefix(c.class, "java/util/") || !strings.HasSuffix(c.class, "Map") {
		return nil, false
	}
	entries := slot{owner: r, name: labelValue}
	table := m.heap[entries]
	switch {
	case c.name == "<init>" && !strings.Contains(c.desc, "Map"):
		m.set(entries, m.tableOf(nil))
	case table == nil || table.kind != literal:
	case c.name == "put" && len(c.args) == 2 && (c.args[0].isNumber() || c.args[0].kind == literal) && m.guard == logic.True && len(table.from) < maxAlternatives:
		m.set(entries, m.tableOf(slices.Concat(c.args, table.from)))
	case (c.name == "get" || c.name == "containsKey") && len(c.args) == 1 && len(table.from) > 0:
		var keys, values []*value
		for pair := range slices.Chunk(table.from, 2) {
			keys, values = append(keys, pair[0]), append(values, pair[1])
		}
		found := m.narrow(m.match(c.args[0], keys, values, &value{kind: null}))
		if c.name == "get" {
			return found, true
		}
		return m.boolean(m.Not(m.holdsFor(found, &value{kind: null}, m.identical))), true
	default:
		m.set(entries, &value{})
	}
	return nil, false
}

// tableOf holds keys and values in turn. Its term tells it from any other.
func (m *machine) tableOf(entries []*value) *value {
	return &value{kind: literal, term: m.fresh(opOpaque), from: entries}
}

// useBuffer keeps track of the array behind a ByteBuffer.
func (m *machine) useBuffer(c call) (*value, bool) {
	if c.class != "java/nio/ByteBuffer" {
		return nil, false
	}
	var backing *value
	switch {
	case c.name == "allocate" && len(c.args) == 1:
		backing = m.newArray("[B", c.args[0])
	case c.name == "wrap" && len(c.args) == 1:
		backing = c.args[0]
	case c.name == "array":
		backing = m.heap[slot{owner: c.receiver, name: "array"}]
		return backing, backing != nil
	default:
		return nil, false
	}
	buffer := m.newObject(c.class)
	buffer.hold(labelSame, backing)
	m.set(slot{owner: buffer, name: "array"}, backing)
	return buffer, true
}
