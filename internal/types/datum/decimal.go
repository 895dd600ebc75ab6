package datum

import (
	"bytes"
	"math"
	"strconv"

	"github.com/marfil/marfil/internal/types/shape"
)

// A larger scale is written as an exponent, so that it cannot cost memory.
const largestPlainScale = 1000

func allDigits(b []byte) bool {
	for _, d := range b {
		if d < '0' || d > '9' {
			return false
		}
	}
	return true
}

func (c *Coder) readDecimal(v *Value) {
	scale := c.readInt(shape.I32)
	var room [20]byte
	var digits []byte
	start := c.pos
	if c.readBool() {
		digits = strconv.AppendInt(room[:0], c.readInt(shape.I64), 10)
	} else {
		digits = c.readSized(shape.VInt)
	}
	digits, negative := bytes.CutPrefix(digits, []byte("-"))
	if len(digits) == 0 || !allDigits(digits) {
		c.failAt(start, "a decimal's digits are not a number")
		return
	}
	v.Bytes = c.keep(appendDecimal(c.arena, negative, digits, scale))
}

func appendDecimal(dst []byte, negative bool, digits []byte, scale int64) []byte {
	if negative {
		dst = append(dst, '-')
	}
	switch whole := len(digits) - int(scale); {
	case scale == 0:
		return append(dst, digits...)
	case scale < 0 || scale > largestPlainScale:
		return strconv.AppendInt(append(append(dst, digits...), 'E'), -scale, 10)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	default:
		dst = append(dst, "0."...)
		for range -whole {
			dst = append(dst, '0')
		}
		return append(dst, digits...)
	}
}

// decimal is the number ±digits × 10^-scale. Zero has the one digit 0, and no sign.
type decimal struct {
	negative bool
	digits   []byte
	scale    int64
}

func (c *Coder) splitDecimal(text []byte) decimal {
	rest, negative := bytes.CutPrefix(text, []byte("-"))
	if !negative {
		rest = bytes.TrimPrefix(rest, []byte("+"))
	}
	var exponent int64
	var err error
	if e := bytes.IndexAny(rest, "eE"); e >= 0 {
		exponent, err = strconv.ParseInt(string(rest[e+1:]), 10, 40)
		rest = rest[:e]
	}
	whole, fraction, _ := bytes.Cut(rest, []byte("."))
	digits := c.keep(append(append(c.arena, whole...), fraction...))
	if err != nil || len(digits) == 0 || !allDigits(digits) {
		c.failNumber(text, shape.Decimal)
		return decimal{digits: []byte("0")}
	}
	for len(digits) > 1 && digits[0] == '0' {
		digits = digits[1:]
	}
	return decimal{negative && digits[0] != '0', digits, int64(len(fraction)) - exponent}
}

func (c *Coder) parseDecimal(text []byte, v *Value) {
	d := c.splitDecimal(text)
	v.Bytes = c.keep(appendDecimal(c.arena, d.negative, d.digits, d.scale))
}

// writeDecimal uses the i64 form when Sqoop does: strictly inside that type's range.
func (c *Coder) writeDecimal(v *Value) {
	d := c.splitDecimal(v.Bytes)
	c.writeInt(shape.I32, d.scale)
	var n int64
	small := len(d.digits) <= 19
	if small {
		var err error
		n, err = strconv.ParseInt(string(d.digits), 10, 64)
		small = err == nil && (d.negative || n < math.MaxInt64)
	}
	if d.negative {
		n = -n
	}
	if c.writeBool(small); small {
		c.writeInt(shape.I64, n)
		return
	}
	c.writeRegion(shape.VInt, func() { c.out = appendDecimal(c.out, d.negative, d.digits, 0) })
}
