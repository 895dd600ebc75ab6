// Package scaled converts decimals and times between vectors and the whole numbers
// that Parquet and Arrow store them as.
package scaled

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// MaxDigits is the greatest precision of a decimal.
const MaxDigits = 1000

// DecimalSize returns the fewest bytes that hold every decimal of a precision.
func DecimalSize(precision int) int {
	return int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
}

// AppendDecimal spells n divided by ten to the scale.
func AppendDecimal(dst []byte, n int64, scale int) []byte {
	const longest = 20
	if scale < 0 || scale >= longest {
		var room [longest]byte
		return appendPointed(dst, strconv.AppendInt(room[:0], n, 10), scale)
	}
	var room [longest + 2]byte
	at, rest := len(room), uint64(n)
	if n < 0 {
		rest = -rest
	}
	for digits := 0; rest > 0 || digits <= scale; digits++ {
		if digits == scale && scale > 0 {
			at--
			room[at] = '.'
		}
		at--
		room[at], rest = '0'+byte(rest%10), rest/10
	}
	if n < 0 {
		dst = append(dst, '-')
	}
	return append(dst, room[at:]...)
}

// AppendWideDecimal is AppendDecimal for a big-endian number in two's complement.
func AppendWideDecimal(dst, number []byte, scale int) []byte {
	if len(number) == 0 {
		return AppendDecimal(dst, 0, scale)
	}
	n, fits := int64(int8(number[0])), true
	for _, b := range number[1:] {
		fits = fits && n<<8>>8 == n
		n = n<<8 | int64(b)
	}
	if fits {
		return AppendDecimal(dst, n, scale)
	}
	wide := new(big.Int).SetBytes(number)
	if number[0] >= 0x80 {
		wide.Sub(wide, new(big.Int).Lsh(big.NewInt(1), uint(8*len(number))))
	}
	var room [48]byte
	return appendPointed(dst, wide.Append(room[:0], 10), scale)
}

// appendPointed puts the decimal point into a whole number's digits.
func appendPointed(dst, digits []byte, scale int) []byte {
	if scale < 0 {
		return strconv.AppendInt(append(append(dst, digits...), 'E'), int64(-scale), 10)
	}
	digits, negative := bytes.CutPrefix(digits, []byte("-"))
	if negative {
		dst = append(dst, '-')
	}
	for range scale + 1 - len(digits) {
		dst = append(dst, '0')
	}
	if dst = append(dst, digits...); scale == 0 {
		return dst
	}
	point := len(dst) - scale
	dst = append(dst, 0)
	copy(dst[point+1:], dst[point:])
	dst[point] = '.'
	return dst
}

// PutDecimal fills dst, of at least DecimalSize bytes, with a decimal times ten to
// the scale, big-endian and in two's complement. It refuses to round.
func PutDecimal(dst, decimal []byte, precision, scale int) error {
	unsigned, negative := bytes.CutPrefix(decimal, []byte("-"))
	if n, ok := shortUnscaled(unsigned, precision, scale); ok {
		if negative {
			n = -n
		}
		for i := len(dst) - 1; i >= 0; i-- {
			dst[i], n = byte(n), n>>8
		}
		return nil
	}
	var room [48]byte
	digits, ok := appendUnscaled(room[:0], unsigned, precision, scale)
	if !ok {
		return fmt.Errorf("%.60s does not fit decimal(%d,%d); give it a wider type in a schema", decimal, precision, scale)
	}
	putDigits(dst, digits, negative)
	return nil
}

var powersOfTen = func() (powers [19]int64) {
	for i, n := 0, int64(1); i < len(powers); i, n = i+1, 10*n {
		powers[i] = n
	}
	return powers
}()

// shortUnscaled handles the plainly spelled decimals that fit an int64.
func shortUnscaled(decimal []byte, precision, scale int) (n int64, ok bool) {
	fraction := 0
	for i, c := range decimal {
		switch {
		case c-'0' <= 9:
			n = 10*n + int64(c-'0')
		case c == '.':
			fraction = len(decimal) - 1 - i
		default:
			return 0, false
		}
	}
	shift, most := scale-fraction, len(powersOfTen)-1
	if shift < 0 || len(decimal)+shift > most {
		return 0, false
	}
	n *= powersOfTen[shift]
	return n, n < powersOfTen[min(precision, most)]
}

// appendUnscaled appends a decimal times ten to the scale, if that is a whole
// number of at most precision digits.
func appendUnscaled(dst, decimal []byte, precision, scale int) ([]byte, bool) {
	decimal, exponent, hasExponent := bytes.Cut(decimal, []byte("E"))
	whole, fraction, _ := bytes.Cut(decimal, []byte("."))
	shift := int64(scale - len(fraction))
	if hasExponent {
		n, _ := strconv.ParseInt(string(exponent), 10, 48)
		shift += n
	}
	var room [48]byte
	padded := bytes.TrimLeft(append(append(room[:0], whole...), fraction...), "0")
	digits := bytes.TrimRight(padded, "0")
	if shift += int64(len(padded) - len(digits)); len(digits) == 0 {
		return dst, true
	}
	if shift < 0 || int64(len(digits))+shift > int64(precision) {
		return dst, false
	}
	dst = append(dst, digits...)
	for range shift {
		dst = append(dst, '0')
	}
	return dst, true
}

// putDigits fills dst with the number that digits spell.
func putDigits(dst, digits []byte, negative bool) {
	var room [4]uint64
	words := append(room[:0], make([]uint64, (len(dst)+7)/8)...)
	for _, digit := range digits {
		carry := uint64(digit - '0')
		for i, word := range words {
			high, low := bits.Mul64(word, 10)
			words[i], carry = bits.Add64(low, carry, 0)
			carry += high
		}
	}
	var borrow uint64
	for _, word := range words {
		if negative {
			word, borrow = bits.Sub64(0, word, borrow)
		}
		var spelled [8]byte
		binary.BigEndian.PutUint64(spelled[:], word)
		n := min(8, len(dst))
		copy(dst[len(dst)-n:], spelled[8-n:])
		dst = dst[:len(dst)-n]
	}
}
