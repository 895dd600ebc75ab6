package avro

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

const valueSize = int(unsafe.Sizeof(datum.Value{}))

// Decoder reads single values of one schema, with no container around them. It is for one goroutine.
type Decoder struct {
	step   *step
	cursor cursor
}

// NewDecoder takes a schema's JSON.
func NewDecoder(schema string, limits format.Limits) (*Decoder, error) {
	root, err := parseSchema(schema)
	d := &Decoder{cursor: cursor{limits: limits}}
	if err == nil {
		d.step, err = newPlanner().plan(root, root, shapeOf(root, false))
	}
	if err != nil {
		return nil, fmt.Errorf("the Avro schema: %w", err)
	}
	return d, nil
}

// Type returns the type of the values.
func (d *Decoder) Type() *shape.Type { return d.step.shape }

// Decode reads the value that data starts with, and returns its size. The value may
// point into data, and lasts until the next call.
func (d *Decoder) Decode(data []byte, value *datum.Value) (size int, err error) {
	c := d.start(data)
	c.freeLeaves()
	c.value(d.step, value)
	return c.at, c.err
}

// Append is Decode into a vector of the Type. After an error it holds a half-made row.
func (d *Decoder) Append(v *column.Vector, data []byte) (size int, err error) {
	c := d.start(data)
	c.append(d.step, v)
	return c.at, c.err
}

func (d *Decoder) start(data []byte) *cursor {
	c := &d.cursor
	c.data, c.at, c.err, c.spent, c.depth = data, 0, nil, 0, 0
	return c
}

// appendJSON adds a value that has no columns, such as one of a type that contains itself.
func (c *cursor) appendJSON(s *step, v *column.Vector) {
	if c.coder == nil {
		class := datum.ForType("", v.Type)
		class.Limits = c.limits.Values()
		c.coder = class.NewCoder()
	}
	c.freeLeaves()
	c.coder.Reset()
	var value datum.Value
	if c.value(s, &value); c.err != nil {
		return
	}
	start := len(v.Data)
	if err := v.Append(c.coder, &value); err != nil {
		c.fail(err)
	}
	c.spent += len(v.Data) - start
}

// value reads a value as a tree, and reuses the memory of the items that it had.
func (c *cursor) value(s *step, value *datum.Value) {
	*value = datum.Value{Items: value.Items[:0]}
	switch s.op {
	case opNull:
		value.Null = true
	case opBranch:
		if i := c.index(len(s.parts), "branch"); i >= 0 {
			c.value(s.parts[i], value)
		}
	case opChoice:
		if s.choice >= 0 {
			for i := range c.makeItems(s, value) {
				value.Items[i].Null = true
			}
			value.Items[0], value = datum.Value{Int: int64(s.choice)}, &value.Items[1+s.choice]
		}
		c.value(s.parts[0], value)
	case opDefault:
		c.asDefault(s, func() { c.value(s.parts[0], value) })
	case opRecord:
		c.recordValue(s, c.makeItems(s, value))
	case opArray, opMap:
		c.items(valueSize, func() {
			if s.op == opMap {
				value.Items = append(value.Items, datum.Value{Bytes: c.take(c.long())})
			}
			value.Items = slices.Grow(value.Items, 1)[:len(value.Items)+1]
			c.value(s.parts[0], &value.Items[len(value.Items)-1])
		})
	case opRefuse:
		c.fail(s.err)
	default:
		c.plainValue(s, value)
	}
}

func (c *cursor) makeItems(s *step, value *datum.Value) []datum.Value {
	n := len(s.shape.Logical().Fields)
	c.spend(n * valueSize)
	value.Items = slices.Grow(value.Items, n)[:n]
	return value.Items
}

func (c *cursor) recordValue(s *step, items []datum.Value) {
	c.enter()
	for i := 0; i < len(s.fields) && c.spend(1); i++ {
		if f := &s.fields[i]; f.step == nil {
			c.skip(f.skipped)
		} else if c.value(f.step, &items[f.child]); c.err != nil {
			c.err = inField(f.name, c.err)
		}
	}
	c.depth--
}

// plainValue goes by way of a vector, which keeps the value's bytes until freeLeaves.
func (c *cursor) plainValue(s *step, value *datum.Value) {
	leaf := c.leaves[s]
	if leaf == nil {
		if leaf = column.New(s.shape); c.leaves == nil {
			c.leaves = map[*step]*column.Vector{}
		}
		c.leaves[s] = leaf
	}
	row := leaf.Len()
	if row == 0 {
		c.used = append(c.used, leaf)
	}
	if c.append(s, leaf); c.err == nil {
		c.err = leaf.Value(nil, row, value)
	}
}

func (c *cursor) freeLeaves() {
	for _, leaf := range c.used {
		leaf.Truncate(0)
	}
	c.used = c.used[:0]
}
