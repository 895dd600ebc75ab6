package avro

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"

	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

// append adds a value to a vector. After a fault the vector holds a half-made row.
func (c *cursor) append(s *step, v *column.Vector) {
	if s.op == opBranch {
		i := c.index(len(s.parts), "branch")
		if i < 0 {
			return
		}
		s = s.parts[i]
	}
	if s.op == opChoice && s.choice < 0 {
		s = s.parts[0]
	}
	switch s.op {
	case opNull:
		v.AppendNull()
		c.spent += slotSize * s.weight
	case opBoolean:
		c.appendBoolean(v)
	case opInt:
		v.Ints = append(v.Ints, c.int())
	case opLong:
		v.Ints = append(v.Ints, c.long())
	case opNumberAsFloat:
		c.appendNumberAsFloat(v)
	case opFloat:
		if b := c.take(4); len(b) == 4 {
			v.Floats = append(v.Floats, float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
		}
	case opDouble:
		if b := c.take(8); len(b) == 8 {
			v.Floats = append(v.Floats, math.Float64frombits(binary.LittleEndian.Uint64(b)))
		}
	case opBytes:
		b := c.bytes(s.written)
		v.AppendBytes(b)
		c.spent += len(b)
	case opEnum:
		c.appendSymbol(s, v)
	case opDecimal:
		c.appendDecimal(v, c.bytes(s.written), s.meaning.Scale)
	case opBigDecimal:
		c.within(c.bytes(s.written), func() { c.appendDecimal(v, c.take(c.long()), int(c.int())) })
	case opUUID:
		c.appendUUID(v)
	case opDuration:
		for i, b := 0, c.take(12); i < len(b); i += 4 {
			v.Children[i/4].Ints = append(v.Children[i/4].Ints, int64(binary.LittleEndian.Uint32(b[i:])))
		}
	case opTime:
		v.AppendTime(c.time(&s.timing))
	case opDefault:
		c.asDefault(s, func() { c.append(s.parts[0], v) })
	case opRefuse:
		c.fail(s.err)
	default:
		c.appendNested(s, v)
	}
}

func (c *cursor) appendNested(s *step, v *column.Vector) {
	switch {
	case v.Storage == column.JSON:
		c.appendJSON(s, v)
	case s.op == opRecord:
		c.appendFields(s, v.Children)
	case s.op == opChoice:
		c.spent += slotSize * s.weight
		v.Children[0].Ints = append(v.Children[0].Ints, int64(s.choice))
		for i, child := range v.Children[1:] {
			if i == s.choice {
				c.append(s.parts[0], child)
			} else {
				child.AppendNull()
			}
		}
	default:
		c.items(slotSize, func() {
			if s.op == opMap {
				v.Children[0].AppendBytes(c.take(c.long()))
			}
			c.append(s.parts[0], v.Children[len(v.Children)-1])
			c.spend(0)
		})
		v.EndRow()
	}
}

func (c *cursor) appendFields(s *step, children []*column.Vector) {
	if c.enter(); !c.spend(slotSize * len(s.fields)) {
		return
	}
	for i := range s.fields {
		f := &s.fields[i]
		if f.step == nil {
			c.skip(f.skipped)
		} else {
			c.append(f.step, children[f.child])
		}
		if c.err != nil {
			c.err = inField(f.name, c.err)
			return
		}
	}
	c.depth--
}

// within reads other bytes for a while.
func (c *cursor) within(other []byte, read func()) {
	data, at := c.data, c.at
	c.data, c.at = other, 0
	read()
	c.data, c.at = data, at
}

// asDefault reads a step's default, which owes nothing to the writer's zone or calendar.
func (c *cursor) asDefault(s *step, read func()) {
	julian := c.clocks.julian
	c.clocks.julian = false
	c.within(s.constant, read)
	c.clocks.julian = julian
}

func (c *cursor) appendBoolean(v *column.Vector) {
	for _, b := range c.take(1) {
		if v.Ints = append(v.Ints, int64(b)); b > 1 {
			c.fail(fmt.Errorf("the byte %d is not a boolean", b))
		}
	}
}

func (c *cursor) appendNumberAsFloat(v *column.Vector) {
	if n := c.long(); v.Type.Logical().Kind == shape.F32 {
		v.Floats = append(v.Floats, float64(float32(n)))
	} else {
		v.Floats = append(v.Floats, float64(n))
	}
}

func (c *cursor) appendSymbol(s *step, v *column.Vector) {
	switch i := c.index(len(s.symbols), "symbol"); {
	case i < 0:
	case s.symbols[i] == nil:
		c.fail(fmt.Errorf("the schema has neither the symbol %s nor a default", s.written.Symbols[i]))
	default:
		v.AppendBytes(s.symbols[i])
		c.spent += len(s.symbols[i])
	}
}

// appendDecimal takes the unscaled number in two's complement, high byte first.
func (c *cursor) appendDecimal(v *column.Vector, unscaled []byte, scale int) {
	start := len(v.Data)
	switch t := v.Type.Logical(); {
	case len(unscaled) > scaled.MaxDigits/2 || scale < -scaled.MaxDigits || scale > scaled.MaxDigits:
		c.fail(fmt.Errorf("a decimal has more than %d digits", scaled.MaxDigits))
	case len(unscaled) == 0:
		c.fail(errors.New("a decimal has no bytes"))
	case t.Precision == 0 || scale < 0:
		v.Data = scaled.AppendWideDecimal(v.Data, unscaled, scale)
	default:
		v.Data = scaled.Pad(scaled.AppendWideDecimal(v.Data, unscaled, scale), scale, t.Scale)
	}
	v.EndRow()
	c.spent += len(v.Data) - start
}

func (c *cursor) appendUUID(v *column.Vector) {
	if b := c.take(16); b != nil {
		for _, part := range [...][]byte{b[:4], b[4:6], b[6:8], b[8:10]} {
			v.Data = append(hex.AppendEncode(v.Data, part), '-')
		}
		v.Data = hex.AppendEncode(v.Data, b[10:])
		v.EndRow()
	}
}
