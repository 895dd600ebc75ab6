package datum

import (
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/marfil/marfil/internal/types/shape"
)

func init() {
	codecs[shape.CodecEnum] = codec{
		func(c *Coder, t *shape.Type, v *Value) { c.setSymbol(t, c.readInt(t.Form.Wire.Kind), v) },
		func(c *Coder, t *shape.Type, v *Value) { c.writeInt(t.Form.Wire.Kind, c.symbolNumber(t, v)) },
	}
	codecs[shape.CodecOffset] = codec{
		func(c *Coder, t *shape.Type, v *Value) {
			v.Int = wrap(t.View.Kind, c.readInt(t.View.Kind)+t.Form.Offset)
		},
		func(c *Coder, t *shape.Type, v *Value) {
			c.writeInt(t.View.Kind, wrap(t.View.Kind, c.inRange(t.View.Kind, v.Int)-t.Form.Offset))
		},
	}
	codecs[shape.CodecVarint] = codec{(*Coder).readVarint, (*Coder).writeVarint}
	codecs[shape.CodecZigzag] = codecs[shape.CodecVarint]
	codecs[shape.CodecLittle] = codec{
		func(c *Coder, t *shape.Type, v *Value) { c.readLittle(t.View.Kind, v) },
		func(c *Coder, t *shape.Type, v *Value) { c.writeLittle(t.View, v) },
	}
}

// wrap cuts n to a signed kind's bits, as Java's arithmetic does.
func wrap(k shape.Kind, n int64) int64 {
	least, greatest := k.Range()
	if least == 0 {
		return n
	}
	spare := bits.LeadingZeros64(greatest) - 1
	return n << spare >> spare
}

func (c *Coder) inRange(k shape.Kind, n int64) int64 {
	if least, greatest := k.Range(); !isUnsigned64(k) && (n < least || n > int64(greatest)) {
		c.failf("%d is out of range for %s", n, k)
	}
	return n
}

func unzigzag(n int64) int64 { return int64(uint64(n)>>1) ^ -(n & 1) }
func zigzag(n int64) int64   { return n<<1 ^ n>>63 }

func (c *Coder) readVarint(t *shape.Type, v *Value) {
	start := c.pos
	if v.Int = c.readInt(shape.ULEB); t.View.Kind == shape.I32 && uint64(v.Int) > math.MaxUint32 {
		c.failAt(start, "%d is too large for 32 bits", uint64(v.Int))
	}
	if t.Codec == shape.CodecZigzag {
		v.Int = unzigzag(v.Int)
	}
	v.Int = wrap(t.View.Kind, v.Int)
}

func (c *Coder) writeVarint(t *shape.Type, v *Value) {
	n := c.inRange(t.View.Kind, v.Int)
	if t.Codec == shape.CodecZigzag {
		n = zigzag(n)
	}
	if t.View.Kind == shape.I32 {
		n &= math.MaxUint32
	}
	c.writeInt(shape.ULEB, n)
}

func (c *Coder) readLittle(k shape.Kind, v *Value) {
	var n uint64
	for i, b := range c.take(k.Width()) {
		n |= uint64(b) << (8 * i)
	}
	switch k {
	case shape.F32:
		v.Float = float64(math.Float32frombits(uint32(n)))
	case shape.F64:
		v.Float = math.Float64frombits(n)
	default:
		v.Int = wrap(k, int64(n))
	}
}

func (c *Coder) writeLittle(t *shape.Type, v *Value) {
	start := len(c.out)
	c.write(t, v)
	slices.Reverse(c.out[start:])
}

// setSymbol shows a number that has no name as its digits.
func (c *Coder) setSymbol(t *shape.Type, n int64, v *Value) {
	symbols := t.Form.Symbols
	i := int(n)
	if n < 0 || n >= int64(len(symbols)) || symbols[n].Number != n {
		i = slices.IndexFunc(symbols, func(s shape.Symbol) bool { return s.Number == n })
	}
	if i < 0 {
		v.Bytes = c.keep(strconv.AppendInt(c.arena, n, 10))
	} else {
		v.Bytes = c.keep(append(c.arena, symbols[i].Name...))
	}
}

func symbolNumber(symbols []shape.Symbol, name []byte) (int64, bool) {
	for _, s := range symbols {
		if s.Name == string(name) {
			return s.Number, true
		}
	}
	n, err := strconv.ParseInt(string(name), 10, 64)
	return n, err == nil
}

func (c *Coder) symbolNumber(t *shape.Type, v *Value) int64 {
	n, ok := symbolNumber(t.Form.Symbols, v.Bytes)
	if !ok {
		c.failf("%s is not one of the enum's constants", excerpt(v.Bytes))
	}
	return n
}
