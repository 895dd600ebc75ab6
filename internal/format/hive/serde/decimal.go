package serde

import (
	"bytes"
	"math/big"
	"strconv"

	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/scalar"
)

// maxExponent is the largest that Hive takes after an E.
const maxExponent = 99

func (d *Decoder) parseDecimal(t *catalog.Type, cell []byte, v *column.Vector) bool {
	text, negative := cutSign(cell)
	if point := len(text) - t.Scale - 1; t.Scale > 0 && point > 0 && point <= t.Size-t.Scale && text[point] == '.' && scalar.IsDecimal(cell) {
		v.AppendBytes(cell)
		return true
	}
	n := countDigits(text)
	d.digits, text = append(d.digits[:0], text[:n]...), text[n:]
	scale := 0
	if len(text) > 0 && text[0] == '.' {
		scale = countDigits(text[1:])
		d.digits, text = append(d.digits, text[1:1+scale]...), text[1+scale:]
	}
	if len(text) > 0 {
		exponent, err := strconv.Atoi(string(text[1:]))
		if text[0]|0x20 != 'e' || err != nil || exponent > maxExponent || exponent < -maxExponent {
			return false
		}
		scale -= exponent
	}
	exact, ok := putDecimal(t, negative, d.digits, scale, v)
	if ok && !exact {
		d.note(Altered, cell)
	}
	return ok
}

// putDecimal appends ±digits × 10^-scale with t's scale, rounded half up, unless it
// is too large for t. It may change digits.
func putDecimal(t *catalog.Type, negative bool, digits []byte, scale int, v *column.Vector) (exact, ok bool) {
	if len(digits) == 0 {
		return false, false
	}
	digits, exact = bytes.TrimLeft(digits, "0"), true
	if surplus := scale - t.Scale; surplus > 0 {
		keep := max(0, len(digits)-surplus)
		up := surplus <= len(digits) && digits[keep] >= '5'
		if exact, digits, scale = allZeros(digits[keep:]), digits[:keep], t.Scale; up {
			digits = increment(digits)
		}
	}
	if len(digits) == 0 {
		negative, scale = false, t.Scale
	}
	whole := len(digits) - scale
	if whole > t.Size-t.Scale {
		return false, false
	}
	if negative {
		v.Data = append(v.Data, '-')
	}
	for place := min(0, whole-1); place < whole+t.Scale; place++ {
		if place == whole {
			v.Data = append(v.Data, '.')
		}
		digit := byte('0')
		if place >= 0 && place < len(digits) {
			digit = digits[place]
		}
		v.Data = append(v.Data, digit)
	}
	v.EndRow()
	return exact, true
}

func increment(digits []byte) []byte {
	for i := len(digits) - 1; i >= 0; i-- {
		if digits[i]++; digits[i] <= '9' {
			return digits
		}
		digits[i] = '0'
	}
	digits = append(digits, '0')
	digits[0] = '1'
	return digits
}

// putUnscaled appends a decimal whose digits are a number in two's complement.
func (d *Decoder) putUnscaled(t *catalog.Type, number []byte, scale int, v *column.Vector) {
	write := func() {
		if len(number) <= 8 {
			n := int64(int8(number[0]))
			for _, b := range number[1:] {
				n = n<<8 | int64(b)
			}
			d.digits = strconv.AppendInt(d.digits[:0], n, 10)
			return
		}
		n := new(big.Int).SetBytes(number)
		if number[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(number))))
		}
		d.digits = n.Append(d.digits[:0], 10)
	}
	write()
	digits, negative := cutSign(d.digits)
	exact, ok := putDecimal(t, negative, digits, scale, v)
	if exact {
		return
	}
	write()
	if d.digits = strconv.AppendInt(append(d.digits, 'E'), int64(-scale), 10); ok {
		d.note(Altered, d.digits)
	} else {
		d.reject(d.digits, v)
	}
}
