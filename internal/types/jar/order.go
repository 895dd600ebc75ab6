package jar

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// Doubts says where a class's compareTo or hashCode is not, or may not be, the
// field-by-field one of its layout. It tries both on sample records.
func (s *Set) Doubts(class string, layout *shape.Type) (doubts []string) {
	defer s.begin()()
	t := orderTrial{s.newSession(), slashed(class), datum.ForType("", layout), rand.New(rand.NewPCG(1, 2))}
	if t.find(t.class) == nil {
		return nil
	}
	const compareDesc = "(Ljava/lang/Object;)I"
	ordered := false
	for _, c := range []struct{ name, desc, effect string }{
		{"compareTo", compareDesc, "keys sort otherwise than in Java"}, {"hashCode", "()I", "keys go to other partitions than in Java"},
	} {
		method, outside := t.method(t.class, c.name, c.desc)
		switch {
		case method == nil && (outside != objectClass || !ordered):
			continue
		case method == nil:
			doubts = append(doubts, fmt.Sprintf("%s has no hashCode, so %s", class, c.effect))
		default:
			if agrees, known := t.agrees(call{class: t.class, name: c.name, desc: c.desc}); !known {
				doubts = append(doubts, fmt.Sprintf("%s.%s cannot be checked: unless it goes field by field, %s", class, c.name, c.effect))
			} else if !agrees {
				doubts = append(doubts, fmt.Sprintf("%s.%s does not go field by field as the Go type does, so %s", class, c.name, c.effect))
			}
		}
		ordered = true
	}
	return doubts
}

type orderTrial struct {
	*session
	class  string
	layout *datum.Class
	random *rand.Rand
}

func (t orderTrial) agrees(c call) (agrees, known bool) {
	const pairs = 60
	for range pairs {
		m := newMachine(t.session)
		var got *value
		var first, second sample
		if m.safely(func() {
			first = t.sample(m, nil)
			second = t.sample(m, first.picks[:t.random.IntN(len(first.picks)+1)])
			if c.receiver = first.object; c.name == "compareTo" {
				c.args = []*value{second.object}
			}
			got = m.narrow(m.callKnown(c))
		}) != nil || !got.isNumber() || t.layout.Descriptor().Check(first.data) != nil || t.layout.Descriptor().Check(second.data) != nil {
			return false, false
		}
		d := t.layout.Descriptor()
		if c.name == "hashCode" && got.term.k != int64(d.Hash(first.data)) ||
			c.name == "compareTo" && cmp.Compare(got.term.k, 0) != cmp.Compare(d.Compare(first.data, second.data), 0) {
			return false, true
		}
	}
	return true, true
}

// sample is a record, and the object that readFields makes of it.
type sample struct {
	picks  []int
	data   []byte
	object *value
}

// sample feeds readFields constants, the first of them as in picks.
func (t orderTrial) sample(m *machine, picks []int) (s sample) {
	m.feed = func(layout string, kind shape.Kind) *value {
		pick := t.random.IntN(3)
		if len(s.picks) < len(picks) {
			pick = picks[len(s.picks)]
		}
		v, text := m.sampleOf(kind, pick)
		schema, err := shape.Parse(layout)
		if err == nil {
			s.data, err = datum.ForType("", schema.Root()).NewCoder().FromJSON(s.data, []byte(text))
		}
		if s.picks = append(s.picks, pick); err != nil {
			panic(err)
		}
		v.read = &node{}
		return v
	}
	s.object = m.start(entry{class: t.class})
	return s
}

func (m *machine) sampleOf(kind shape.Kind, pick int) (v *value, json string) {
	switch kind {
	case shape.Bool:
		return m.constant(int64(pick % 2)), strconv.FormatBool(pick%2 == 1)
	case shape.Char:
		return m.constant(int64('a' + pick)), strconv.Quote("abc"[pick : pick+1])
	case shape.F32, shape.F64:
		x := []float64{-0.1, 1.7, 2.3}[pick]
		if kind == shape.F32 {
			x = float64(float32(x))
		}
		return &value{kind: floating, real: x}, fmt.Sprint(x)
	case shape.Text, shape.UTF:
		text := []string{"Zoe", "al", "alan"}[pick]
		return literalOf(text), strconv.Quote(text)
	}
	n := []int64{-3, 1, 100}[pick]
	if least, _ := kind.Range(); least == 0 {
		n += 3
	} else if least == math.MinInt64 && pick == 2 {
		n <<= 33
	}
	return m.constant(n), fmt.Sprint(n)
}

// useConstants compares and hashes constants, as Java's and Hadoop's classes do.
func (m *machine) useConstants(c call) (*value, bool) {
	var all []*value
	for _, v := range c.all() {
		if v = m.unwrap(v); !v.isNumber() && v.kind != floating && v.kind != literal {
			return nil, false
		}
		all = append(all, v)
	}
	switch {
	case (c.name == "compareTo" || c.name == "compare") && len(all) == 2 && all[0].kind == literal:
		return m.constant(int64(strings.Compare(all[0].text, all[1].text))), true
	case (c.name == "compareTo" || c.name == "compare") && len(all) == 2:
		return m.sign(all[0], all[1], false), true
	case len(all) != 1:
	case c.name == "signum" && all[0].isNumber():
		return m.sign(all[0], m.constant(0), true), true
	case strings.HasPrefix(c.name, "floatTo") && strings.HasSuffix(c.name, "Bits"):
		return m.constant(int64(int32(math.Float32bits(float32(all[0].real))))), true
	case strings.HasPrefix(c.name, "doubleTo") && strings.HasSuffix(c.name, "Bits"):
		return m.constant(int64(math.Float64bits(all[0].real))), true
	case c.name == "hashCode":
		return m.hashOf(simpleName(c.class), all[0])
	}
	return nil, false
}

func (m *machine) hashOf(class string, v *value) (*value, bool) {
	bits := int64(math.Float64bits(v.real))
	if v.isNumber() {
		bits = v.term.k
	}
	switch {
	case class == "String":
		bits = int64(stringHash(v.text))
	case class == "Text":
		bits = int64(stringHash("\x01" + v.text))
	case class == "Long" || class == "Double":
		bits ^= bits >> 32
	case class == "Float" || class == "FloatWritable":
		bits = int64(math.Float32bits(float32(v.real)))
	case class == "BooleanWritable":
		bits = 1 - bits
	case !strings.HasSuffix(class, "Writable") && !slices.Contains([]string{"Integer", "Short", "Byte", "Character"}, class):
		return nil, false
	}
	return m.constant(cut(bits, "I")), true
}
