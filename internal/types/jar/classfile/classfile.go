// Package classfile parses Java class files. It trusts nothing in them.
package classfile

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/types/javatext"
)

// Flags are the access flags of a class or a member.
type Flags uint16

// The flags that matter here.
const (
	Private   Flags = 0x0002
	Static    Flags = 0x0008
	Final     Flags = 0x0010
	Bridge    Flags = 0x0040
	Interface Flags = 0x0200
	Abstract  Flags = 0x0400
	Enum      Flags = 0x4000
)

// Class is a parsed file. Names have slashes, as in java/lang/Object.
type Class struct {
	Name, Super     string
	Interfaces      []string
	Flags           Flags
	Fields, Methods []*Member
	// Bootstraps hold, for each invokedynamic, a method handle and then its arguments.
	Bootstraps [][]int

	pool []entry
}

// Member is a field or a method.
type Member struct {
	Class      *Class
	Name, Desc string
	Flags      Flags
	// Constant is the pool's index of a static field's value, or 0.
	Constant  int
	MaxLocals int

	code   []byte
	locals []local
}

type local struct {
	start, end, slot int
	name             string
}

// The tags of constants.
const (
	tagUTF           = 1
	TagInt           = 3
	TagFloat         = 4
	TagLong          = 5
	TagDouble        = 6
	TagClass         = 7
	TagString        = 8
	tagField         = 9
	tagMethod        = 10
	tagInterface     = 11
	tagNameAndType   = 12
	TagHandle        = 15
	tagMethodType    = 16
	tagDynamic       = 17
	tagInvokeDynamic = 18
	tagModule        = 19
	tagPackage       = 20
)

type entry struct {
	tag  byte
	a, b int
	bits uint64
	text string
}

// Constant is an entry of the pool, with its references followed.
type Constant struct {
	Tag byte
	// Bits are those of a number.
	Bits uint64
	// Text is a string, or the name of a class or a member.
	Text string
	// Owner and Desc are a member's class and descriptor.
	Owner, Desc string
	// Index is a handle's kind, or an invokedynamic's bootstrap.
	Index int
}

func (c *Class) entry(i int) entry {
	if i < 0 || i >= len(c.pool) {
		return entry{}
	}
	return c.pool[i]
}

func (c *Class) text(i int) string { return c.entry(i).text }

func (c *Class) className(i int) string { return c.text(c.entry(i).a) }

// PoolSize is one more than the last index that Constant takes.
func (c *Class) PoolSize() int { return len(c.pool) }

// Constant returns entry i, which has no Tag if there is none.
func (c *Class) Constant(i int) Constant {
	e := c.entry(i)
	k := Constant{Tag: e.tag, Bits: e.bits}
	if e.tag == TagHandle {
		k.Index, e = e.a, c.entry(e.b)
	}
	switch e.tag {
	case TagClass, TagString:
		k.Text = c.text(e.a)
	case tagField, tagMethod, tagInterface:
		k.Owner, k.Text, k.Desc = c.className(e.a), c.text(c.entry(e.b).a), c.text(c.entry(e.b).b)
	case tagDynamic, tagInvokeDynamic:
		k.Index, k.Text, k.Desc = e.a, c.text(c.entry(e.b).a), c.text(c.entry(e.b).b)
	}
	return k
}

// Method returns the method that c itself declares, or nil.
func (c *Class) Method(name, desc string) *Member { return find(c.Methods, name, desc) }

// Field returns the field that c itself declares, or nil.
func (c *Class) Field(name, desc string) *Member { return find(c.Fields, name, desc) }

func find(members []*Member, name, desc string) *Member {
	for _, m := range members {
		if m.Name == name && m.Desc == desc {
			return m
		}
	}
	return nil
}

// HasCode is false for an abstract or native method.
func (m *Member) HasCode() bool { return len(m.code) > 0 }

// LocalName returns a variable's name at an offset, if the compiler kept it.
func (m *Member) LocalName(slot, offset int) string {
	for _, l := range m.locals {
		if l.slot == slot && l.start <= offset && offset <= l.end {
			return l.name
		}
	}
	return ""
}

// reader yields zeros once it has run short.
type reader struct {
	data  []byte
	short bool
}

func (r *reader) take(n int) []byte {
	if n < 0 || n > len(r.data) {
		r.data, r.short = nil, true
		return nil
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *reader) bits(size int) (n uint64) {
	for _, b := range r.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (r *reader) u1() int { return int(r.bits(1)) }
func (r *reader) u2() int { return int(r.bits(2)) }
func (r *reader) i4() int { return int(int32(r.bits(4))) }

// each calls read for each entry of a table.
func (r *reader) each(read func()) {
	for n := r.u2(); n > 0 && !r.short; n-- {
		read()
	}
}

// Parse reads a class file of any version.
func Parse(data []byte) (*Class, error) {
	r, c := &reader{data: data}, &Class{}
	if r.bits(4) != 0xcafebabe {
		return nil, errors.New("it is not a class file")
	}
	r.take(4)
	if err := c.readPool(r); err != nil {
		return nil, err
	}
	c.Flags, c.Name, c.Super = Flags(r.u2()), c.className(r.u2()), c.className(r.u2())
	r.each(func() { c.Interfaces = append(c.Interfaces, c.className(r.u2())) })
	r.each(func() { c.Fields = append(c.Fields, c.readMember(r)) })
	r.each(func() { c.Methods = append(c.Methods, c.readMember(r)) })
	c.readAttributes(r, nil)
	if r.short || c.Name == "" {
		return nil, errors.New("the class file is cut short or damaged")
	}
	return c, nil
}

func (c *Class) readPool(r *reader) error {
	c.pool = make([]entry, min(r.u2(), len(r.data)))
	for i := 1; i < len(c.pool) && !r.short; i++ {
		e := &c.pool[i]
		switch e.tag = byte(r.u1()); e.tag {
		case tagUTF:
			if e.text = string(r.take(r.u2())); !utf8.ValidString(e.text) {
				e.text = string(javatext.AppendFromUTF(nil, []byte(e.text)))
			}
		case TagInt, TagFloat:
			e.bits = r.bits(4)
		case TagLong, TagDouble:
			e.bits = r.bits(8)
			i++
		case TagClass, TagString, tagMethodType, tagModule, tagPackage:
			e.a = r.u2()
		case tagField, tagMethod, tagInterface, tagNameAndType, tagDynamic, tagInvokeDynamic:
			e.a, e.b = r.u2(), r.u2()
		case TagHandle:
			e.a, e.b = r.u1(), r.u2()
		default:
			if !r.short {
				return fmt.Errorf("constant %d of the class file has the unknown tag %d", i, e.tag)
			}
		}
	}
	return nil
}

func (c *Class) readMember(r *reader) *Member {
	m := &Member{Class: c, Flags: Flags(r.u2()), Name: c.text(r.u2()), Desc: c.text(r.u2())}
	c.readAttributes(r, m)
	return m
}

// readAttributes reads those of a member or, if m is nil, of the class.
func (c *Class) readAttributes(outer *reader, m *Member) {
	outer.each(func() {
		name := c.text(outer.u2())
		r := &reader{data: outer.take(outer.i4())}
		switch {
		case m == nil && name == "BootstrapMethods":
			r.each(func() {
				bootstrap := []int{r.u2()}
				r.each(func() { bootstrap = append(bootstrap, r.u2()) })
				c.Bootstraps = append(c.Bootstraps, bootstrap)
			})
		case m == nil:
		case name == "ConstantValue":
			m.Constant = r.u2()
		case name == "Code" && m.code == nil:
			r.u2()
			m.MaxLocals, m.code = r.u2(), append([]byte{}, r.take(r.i4())...)
			r.take(8 * r.u2())
			c.readAttributes(r, m)
		case name == "LocalVariableTable":
			r.each(func() {
				start, length, name, _, slot := r.u2(), r.u2(), c.text(r.u2()), r.u2(), r.u2()
				m.locals = append(m.locals, local{start, start + length, slot, name})
			})
		}
		outer.short = outer.short || r.short
	})
}

// Signature splits a method's descriptor into those of its parameters and its result.
func Signature(desc string) (params []string, result string) {
	for start, i := 1, 1; i < len(desc); i++ {
		switch desc[i] {
		case ')':
			return params, desc[i+1:]
		case '[':
			continue
		case 'L':
			for i < len(desc)-1 && desc[i] != ';' {
				i++
			}
		}
		params, start = append(params, desc[start:i+1]), i+1
	}
	return params, "V"
}
