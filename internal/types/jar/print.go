package jar

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/types/jar/logic"
	"github.com/marfil/marfil/internal/types/shape"
)

// printer writes nodes in the schema language.
type printer struct {
	*machine
	// open holds the structs being written, each with its members so far.
	open []openStruct
	// byIdentity is for comparing layouts, when the names around them are not settled.
	byIdentity bool
}

type openStruct struct {
	of      *node
	members []*node
}

// isBare reports whether a body is written as its one member, without a struct around it.
func (n *node) isBare() bool {
	if len(n.body) != 1 || n.body[0].form == refusal || n.form == repeated && !n.flagged || n.union {
		return false
	}
	only := n.body[0]
	if n.form == group {
		return only.cond.Always() && (only.label == only.fullName && only.form != computed || only.rank >= costIncidental || only.fullName == "")
	}
	return (only.cond.Always() || only.otherwise != nil) && (only.kept || !only.worked)
}

func (p *printer) body(n *node) string {
	if n.isBare() {
		return p.member(n.body[0])
	}
	return p.members(n, nil)
}

// members writes a struct, and then what after returns, which may still refer to its members.
func (p *printer) members(n *node, after func() string) string {
	p.open = append(p.open, openStruct{of: n})
	texts := make([]string, len(n.body))
	for i, member := range n.body {
		switch {
		case member.form == refusal:
			texts[i] = fmt.Sprintf("refuse %q if %s", member.reason, p.cover(member.cond))
			continue
		case n.union:
			texts[i] = shape.Quote(member.name) + ":" + p.layout(member)
		default:
			texts[i] = shape.Quote(member.name) + ":" + p.member(member)
		}
		top := &p.open[len(p.open)-1]
		top.members = append(top.members, member)
	}
	text := "{" + strings.Join(texts, ",") + "}"
	if after != nil {
		text += after()
	}
	p.open = p.open[:len(p.open)-1]
	return text
}

func (p *printer) member(n *node) string {
	text := p.layout(n)
	if !n.cond.Always() {
		text += " if " + p.cover(n.cond)
	}
	for _, other := range n.otherwise {
		text += " else " + p.member(other)
	}
	return text
}

func (p *printer) layout(n *node) string {
	text := n.wrapper + p.unwrapped(n) + strings.Repeat(")", strings.Count(n.wrapper, "("))
	p.spend(1 + len(text)/64)
	return text
}

func (p *printer) unwrapped(n *node) string {
	switch {
	case n.union && n.body != nil:
		return "oneof" + p.members(n, nil)
	case n.form == leaf && n.shown != "" && (len(n.users) == 0 || strings.HasPrefix(n.shown, "enum")):
		return n.shown
	case n.form == run:
		return n.kind.String() + "(" + p.length(n) + ")"
	case n.form == group:
		return p.body(n)
	case n.form == computed:
		return fmt.Sprintf("computed(%s,%s)", n.kind, p.term(n.length))
	case n.form == instance:
		return "instance(" + p.term(n.length) + ")"
	case n.form == counted:
		return p.collection(n)
	case n.flagged:
		return "flagged(" + p.body(n) + ")"
	case n.form == repeated:
		return "repeat" + p.members(n, func() string { return " until " + p.cover(n.until) })
	}
	return n.layout
}

func (p *printer) length(n *node) string {
	switch {
	case n.prefix != "":
		return n.prefix
	case n.length.isNumber():
		return strconv.FormatInt(max(n.length.k, 0), 10)
	}
	return "=" + p.term(n.length)
}

func (p *printer) collection(n *node) string {
	if n.layout == "grid" {
		return "grid(" + p.body(n) + ")"
	}
	length, first := p.length(n), n.body[0]
	if len(n.body) == 2 && first.role == labelKey && n.body[1].role == labelValue && first.cond.Always() && n.body[1].cond.Always() && !isReferredTo(first, n.body[1]) {
		return fmt.Sprintf("map(%s,%s,%s)", length, p.member(first), p.member(n.body[1]))
	}
	element := p.body(n)
	if element == "i8" {
		return "bytes(" + length + ")"
	}
	return "list(" + length + "," + element + ")"
}

// isReferredTo reports whether something in a later node refers to something in n.
func isReferredTo(n, later *node) (found bool) {
	eachNode([]*node{n}, func(read *node) {
		for user := range read.users {
			found = found || user.serial >= later.serial
		}
	})
	return found
}

func (p *printer) cover(cover logic.Cover) string {
	ors := make([]string, len(cover))
	for i, literals := range cover {
		var ands []string
		for _, l := range literals {
			ands = append(ands, p.literal(l))
		}
		ors[i] = cmp.Or(strings.Join(ands, " && "), "1")
	}
	return cmp.Or(strings.Join(ors, " || "), "0")
}

func (p *printer) literal(l logic.Literal) string {
	a := p.atoms[l.Var]
	op := a.op
	if !l.Holds {
		op = map[string]string{"==": "!=", "<": ">="}[op]
	}
	switch read := a.a.read; {
	case a.b == nil:
		return p.term(a.a) + op + strconv.Quote(a.text)
	case read != nil && a.op == "==" && a.b.isNumber() && uint64(a.b.k) < uint64(len(read.symbols)):
		return p.term(a.a) + op + strconv.Quote(read.symbols[a.b.k])
	case read != nil && read.kind == shape.Bool && a.b.is(0) && l.Holds:
		return "!" + p.term(a.a)
	case read != nil && read.kind == shape.Bool && a.b.is(0):
		return p.term(a.a)
	}
	return p.term(a.a) + " " + op + " " + p.term(a.b)
}

func (p *printer) term(t *term) string {
	p.spend(1)
	switch t.op {
	case opNumber:
		return strconv.FormatInt(t.k, 10)
	case opRead:
		return p.reference(t.read)
	case opNarrow:
		if t.a.op == opRead {
			return p.term(t.a)
		}
		return "(" + p.term(t.a) + " << 32 >> 32)"
	case opIf:
		own := p.Vars(t.when)
		cover, exact := p.Express(t.when, p.facts, func(v logic.Var) bool { return !slices.Contains(own, v) })
		if !exact {
			panic(logic.ErrTooLarge)
		}
		return fmt.Sprintf("(%s ? %s : %s)", p.cover(cover), p.term(t.a), p.term(t.b))
	}
	if t.op == "+" && t.b.isNumber() && t.b.k < 0 {
		return fmt.Sprintf("(%s - %d)", p.term(t.a), -t.b.k)
	}
	return "(" + p.term(t.a) + " " + t.op + " " + p.term(t.b) + ")"
}

// reference spells the way to a read from the nearest struct around both it and its user.
func (p *printer) reference(read *node) string {
	var path []string
	for n := read.resolved(); n != nil; n = n.parent.resolvedOrNil() {
		at := slices.IndexFunc(p.open, func(s openStruct) bool { return s.of == n.parent })
		if at < 0 && (n.parent == nil || n.parent.isBare()) {
			continue
		}
		if path = slices.Insert(path, 0, n.name); at < 0 {
			continue
		}
		hidden := 0
		for _, s := range p.open[at+1:] {
			if slices.ContainsFunc(s.members, func(other *node) bool { return other.name == n.name }) {
				hidden++
			}
		}
		return strings.Repeat("^", hidden) + strings.Join(path, ".")
	}
	if !p.byIdentity {
		panic(fmt.Errorf("%s depends on a value that a schema cannot refer to there", read.where))
	}
	return "outer" + strconv.Itoa(read.resolved().serial)
}

func (n *node) resolvedOrNil() *node {
	if n == nil {
		return nil
	}
	return n.resolved()
}
