package datum

import (
	"bytes"
	"slices"

	"github.com/marfil/marfil/internal/types/javatext"
	"github.com/marfil/marfil/internal/types/shape"
)

// These are the forms in which bytes depend on earlier fields. Writing checks
// that the fields agree with each other, and never corrects one.

func init() {
	codecs[shape.CodecRecord] = codec{
		func(c *Coder, t *shape.Type, v *Value) { c.readRecord(t, v, nil) },
		func(c *Coder, t *shape.Type, v *Value) { c.writeRecord(t, v, nil) },
	}
	codecs[shape.CodecIf] = codec{(*Coder).readIf, (*Coder).writeIf}
	codecs[shape.CodecCounted] = codec{(*Coder).readCounted, (*Coder).writeCounted}
	codecs[shape.CodecComputed] = codec{(*Coder).readComputed, (*Coder).writeComputed}
	codecs[shape.CodecInstance] = codec{(*Coder).readInstance, (*Coder).writeInstance}
	codecs[shape.CodecRepeat] = codec{(*Coder).readRepeat, (*Coder).writeRepeat}
	codecs[shape.CodecFlagged] = codec{(*Coder).readFlagged, (*Coder).writeFlagged}
}

// openRecord is a struct that is being read or written.
type openRecord struct {
	wire   *shape.Type
	fields []Value
}

// walkRecord visits each field, and then reports whether last holds, if it is given.
func (c *Coder) walkRecord(form *shape.Form, fields []Value, visit func(*Coder, *shape.Type, *Value), last *shape.Expr) bool {
	c.records = append(c.records, openRecord{form.Wire, fields})
	refusals := form.Refusals
	for i, more := 0, c.enter(); more; i++ {
		for ; len(refusals) > 0 && refusals[0].Before == i; refusals = refusals[1:] {
			if c.eval(refusals[0].If) != 0 {
				c.failf("%s", refusals[0].Reason)
			}
		}
		if more = c.err == nil && i < len(fields); more {
			visit(c, form.Wire.Fields[i].Type, &fields[i])
			more = !c.failedIn(form.Wire.Fields[i].Name)
		}
	}
	holds := last != nil && c.err == nil && c.eval(last) != 0
	c.leave()
	c.records = c.records[:len(c.records)-1]
	return holds
}

func (c *Coder) readRecord(t *shape.Type, v *Value, last *shape.Expr) bool {
	return c.walkRecord(t.Form, c.fields(t.View, v), (*Coder).read, last)
}

func (c *Coder) writeRecord(t *shape.Type, v *Value, last *shape.Expr) bool {
	return c.hasItems(t.View, v) && c.walkRecord(t.Form, v.Items, (*Coder).write, last)
}

var absent = Value{Null: true}

// field returns the value that an OpField refers to.
func (c *Coder) field(e *shape.Expr) *Value {
	for i := len(c.records) - 1; i >= 0; i-- {
		if c.records[i].wire != e.Record {
			continue
		}
		v := &c.records[i].fields[e.Path[0]]
		for _, next := range e.Path[1:] {
			if v.Null || next >= len(v.Items) {
				return &absent
			}
			v = &v.Items[next]
		}
		if !v.Null {
			return v
		}
		break
	}
	return &absent
}

func (c *Coder) evalText(e *shape.Expr) []byte {
	if e.Op == shape.OpText {
		return []byte(e.Text)
	}
	return c.field(e).Bytes
}

// eval takes a null field for 0.
func (c *Coder) eval(e *shape.Expr) int64 {
	switch {
	case e.Op == shape.OpNumber:
		return e.Number
	case e.Op == shape.OpField && e.Symbols != nil:
		n, _ := symbolNumber(e.Symbols, c.field(e).Bytes)
		return n
	case e.Op == shape.OpField:
		return c.field(e).Int
	case e.Op == "!":
		return boolInt(c.eval(e.Args[0]) == 0)
	case e.Op == "?":
		return c.eval(e.Args[2-boolInt(c.eval(e.Args[0]) != 0)])
	case e.Args[0].IsText && e.Args[1].IsText && (e.Op == "==" || e.Op == "!="):
		return boolInt(bytes.Equal(c.evalText(e.Args[0]), c.evalText(e.Args[1])) == (e.Op == "=="))
	}
	return shape.Apply(e.Op, c.eval(e.Args[0]), c.eval(e.Args[1]))
}

func (c *Coder) branch(f *shape.Form) *shape.Type {
	if c.eval(f.Expr) != 0 {
		return f.Wire
	}
	return f.Else
}

func (c *Coder) readIf(t *shape.Type, v *Value) {
	if chosen := c.branch(t.Form); chosen != nil {
		c.read(chosen, v)
	} else {
		v.Null = true
	}
}

func (c *Coder) writeIf(t *shape.Type, v *Value) {
	if chosen := c.branch(t.Form); chosen != nil {
		c.write(chosen, v)
	} else if !v.Null {
		c.failf("must be null, as it is stored only if %s", t.Form.Expr)
	}
}

// count is a form's length. A Java loop takes a negative one for 0.
func (c *Coder) count(f *shape.Form) int {
	n := min(c.eval(f.Expr), 1<<31)
	if !isString(f.Wire.Kind) {
		n = max(n, 0)
	}
	return int(n)
}

func (c *Coder) readCounted(t *shape.Type, v *Value) {
	wire, n := t.Form.Wire, c.count(t.Form)
	if isString(wire.Kind) {
		if v.Bytes = c.take(n); wire.Kind == shape.UTF && needsTranscoding(v.Bytes) {
			v.Bytes = c.keep(javatext.AppendFromUTF(c.arena, v.Bytes))
		}
		return
	}
	if c.enter() {
		c.readElements(wire, v, c.pos, n)
	}
	c.leave()
}

func (c *Coder) writeCounted(t *shape.Type, v *Value) {
	wire, start := t.Form.Wire, len(c.out)
	c.write(wire, v)
	n := len(v.Items) / stride(wire)
	if isString(wire.Kind) {
		n = len(c.out) - start
	}
	if want := c.count(t.Form); n != want {
		c.failf("has the length %d, but %s is %d", n, t.Form.Expr, want)
	}
}

func (c *Coder) readComputed(t *shape.Type, v *Value) { v.Int = wrap(t.View.Kind, c.eval(t.Form.Expr)) }

func (c *Coder) writeComputed(t *shape.Type, v *Value) {
	if want := wrap(t.View.Kind, c.eval(t.Form.Expr)); v.Int != want {
		c.failf("is %d, but the fields that hold it say %d", v.Int, want)
	}
}

func (c *Coder) readInstance(t *shape.Type, v *Value) {
	if c.enter() {
		c.readAs(c.needClass(c.evalText(t.Form.Expr)), v)
	}
	c.leave()
}

func (c *Coder) writeInstance(t *shape.Type, v *Value) {
	class := c.needClass(c.evalText(t.Form.Expr))
	if c.hasItems(t.Logical(), v) && v.class.name != class.name {
		c.failf("is a %s, but field %s says %s", v.class.name, t.Form.Expr, class.name)
	}
	if c.err == nil {
		c.write(v.class.typ, &v.Items[0])
	}
}

func (c *Coder) readRepeat(t *shape.Type, v *Value) {
	for i, last := 0, false; !last; i++ {
		last = c.readRecord(t.Form.Wire, c.push(v), t.Form.Expr) || c.failedAt(i)
	}
}

func (c *Coder) writeRepeat(t *shape.Type, v *Value) {
	ended := 0
	for i := 0; i < len(v.Items) && ended == 0; i++ {
		if c.writeRecord(t.Form.Wire, &v.Items[i], t.Form.Expr) || c.failedAt(i) {
			ended = i + 1
		}
	}
	if ended == 0 || ended < len(v.Items) {
		c.failf("%s must hold for the last element, and for no other", t.Form.Expr)
	}
}

func (c *Coder) readFlagged(t *shape.Type, v *Value) {
	for i, more := 0, c.enter(); more && c.readBool(); i++ {
		c.read(t.Form.Wire, c.push(v))
		more = !c.failedAt(i)
	}
	c.leave()
}

func (c *Coder) writeFlagged(t *shape.Type, v *Value) {
	for i := 0; i < len(v.Items) && c.err == nil; i++ {
		c.writeBool(true)
		c.write(t.Form.Wire, &v.Items[i])
		c.failedAt(i)
	}
	c.writeBool(false)
}

// isLoose reports whether t has other bytes for the same value, which writing
// need not give back.
func isLoose(t *shape.Type) bool {
	return t.ContainsForm(func(t *shape.Type) bool {
		return slices.Contains([]string{shape.CodecGzip, shape.CodecJSON, shape.CodecProtobuf, shape.CodecThrift, shape.CodecAvro}, t.Codec)
	})
}
