// Package scalar reads and writes numbers and times in their plain spellings,
// quickly. A parser says false to anything else, for slower code to look at.
package scalar

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

const zeros = 0x3030303030303030

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// areDigits reports whether all bytes of a word, from which '0' was taken, are 0 to 9.
func areDigits(word uint64) bool {
	return (word|(word+0x7676767676767676))&0x8080808080808080 == 0
}

// JoinDigits returns the number whose digits, from 0 to 9, are a word's bytes, lowest first.
func JoinDigits(word uint64) uint64 {
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

// parseDigits reads from 1 to 18 digits. It may load the bytes that follow them.
func parseDigits(text []byte) (n uint64, ok bool) {
	if uint(len(text)-1) < 8 && cap(text) >= 8 { // with no branch on the length, which cannot be predicted
		word := (binary.LittleEndian.Uint64(text[:8]) ^ zeros) << (uint(64-8*len(text)) & 63)
		return JoinDigits(word), areDigits(word)
	}
	if uint(len(text)-1) >= 18 {
		return 0, false
	}
	for ok = true; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text) ^ zeros
		n, ok = n*1e8+JoinDigits(word), ok && areDigits(word)
	}
	for _, c := range text {
		n, ok = n*10+uint64(c-'0'), ok && c-'0' <= 9
	}
	return n, ok
}

// ParseInt reads digits, which may follow a minus sign.
func ParseInt(text []byte) (int64, bool) {
	if uint(len(text)-1) < 8 && cap(text) >= 8 {
		if word := (binary.LittleEndian.Uint64(text[:8]) ^ zeros) << (uint(64-8*len(text)) & 63); areDigits(word) {
			return int64(JoinDigits(word)), true
		}
	}
	digits, negative := cutMinus(text)
	n, ok := parseDigits(digits)
	if len(digits) == 19 {
		n, ok = parseDigits(digits[:18])
		n = n*10 + uint64(digits[18]-'0')
		ok = ok && digits[18]-'0' <= 9 && n <= math.MaxInt64
	}
	if negative {
		n = -n
	}
	return int64(n), ok
}

func cutMinus(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && text[0] == '-' {
		return text[1:], true
	}
	return text, false
}

// cutPoint parts a number at its point. A short one is searched without a call.
func cutPoint(text []byte) (whole, fraction []byte, found bool) {
	at := 8
	if cap(text) >= 8 {
		word := binary.LittleEndian.Uint64(text[:8]) ^ 0x2e2e2e2e2e2e2e2e
		at = bits.TrailingZeros64((word-0x0101010101010101)&^word&0x8080808080808080) / 8
	}
	if at == 8 {
		at = bytes.IndexByte(text, '.')
	}
	if uint(at) >= uint(len(text)) {
		return text, nil, false
	}
	return text[:at], text[at+1:], true
}

// ParseFloat reads a number such as -12.5 or 1.25e-3, for a float of 32 or 64 bits.
func ParseFloat(text []byte, size int) (float64, bool) {
	unsigned, negative := cutMinus(text)
	whole, fraction, hasPoint := cutPoint(unsigned)
	n, ok := parseDigits(whole)
	if ok = ok && len(unsigned) <= 18; ok && hasPoint {
		var low uint64
		low, ok = parseDigits(fraction)
		n = n*powersOfTen[len(fraction)] + low
	}
	// The quotient of two exact floats is rounded as the decimal should be.
	var f float64
	switch {
	case ok && size == 64 && n < 1<<53:
		f = float64(int64(n)) / float64(int64(powersOfTen[len(fraction)]))
	case ok && n < 1<<24 && len(fraction) <= 10:
		f = float64(float32(n) / float32(powersOfTen[len(fraction)]))
	default:
		return parseLongFloat(text, size)
	}
	if negative {
		f = -f
	}
	return f, true
}

func parseLongFloat(text []byte, size int) (float64, bool) {
	for _, c := range text {
		if c-'0' > 9 && c != '.' && c != '-' && c != '+' && c|0x20 != 'e' {
			return 0, false
		}
	}
	f, err := strconv.ParseFloat(string(text), size)
	return f, err == nil
}

// IsDecimal reports a decimal such as -12.50 that has no other spelling with the
// same scale: it has no exponent, no needless zero in front, and is not minus zero.
func IsDecimal(text []byte) bool {
	const longest = 80
	unsigned, negative := cutMinus(text)
	whole, fraction, hasPoint := cutPoint(unsigned)
	if len(whole) == 0 || len(whole) > 1 && whole[0] == '0' || hasPoint && len(fraction) == 0 || len(text) > longest {
		return false
	}
	var greatest byte
	for _, c := range whole {
		greatest = max(greatest, c-'0')
	}
	for _, c := range fraction {
		greatest = max(greatest, c-'0')
	}
	return greatest <= 9 && (greatest > 0 || !negative)
}

// spreadDigits is the inverse of JoinDigits, for a number below 10^8.
func spreadDigits(n uint64) uint64 {
	word := n/1e4 | n%1e4<<32
	high := word * 10486 >> 20 & 0x0000007f0000007f
	word = high | (word-100*high)<<16
	high = word * 103 >> 10 & 0x000f000f000f000f
	return high | (word-10*high)<<8
}

// appendWord appends the n lowest bytes of a word.
func appendWord(dst []byte, word uint64, n int) []byte {
	dst = slices.Grow(dst, 8)
	binary.LittleEndian.PutUint64(dst[len(dst):len(dst)+8], word)
	return dst[:len(dst)+n]
}

// AppendUint appends a number's digits. It may change up to 7 bytes of dst's
// capacity beyond them, as may the other functions that append.
func AppendUint(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return appendWord(AppendUint(dst, n/1e8), spreadDigits(n%1e8)|zeros, 8)
	}
	word := spreadDigits(n)
	leading := bits.TrailingZeros64(word|1<<56) &^ 7
	return appendWord(dst, (word|zeros)>>(leading&63), 8-leading/8)
}

// AppendInt appends a number's sign and digits.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	return AppendUint(dst, uint64(n))
}

// AppendFloat appends the shortest digits of a float of 32 or 64 bits, and always
// a point or an exponent.
func AppendFloat(dst []byte, f float64, size int) []byte {
	abs := math.Abs(f)
	// No two decimals of 15 digits are the same float, so one that fits is the shortest.
	if millionths := int64(abs*1e6 + 0.5); size == 64 && abs < 1e9 && float64(millionths)/1e6 == abs {
		if math.Signbit(f) {
			dst = append(dst, '-')
		}
		fraction := spreadDigits(uint64(millionths%1e6)) >> 8 // a 0, and six digits
		return appendWord(AppendUint(dst, uint64(millionths/1e6)), fraction^zeros^('0'^'.'), (bits.Len64(fraction|1<<8)+7)/8)
	}
	switch {
	case f != f:
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs != 0 && (abs < 1e-6 || abs >= 1e16):
		return strconv.AppendFloat(dst, f, 'e', -1, size)
	}
	start := len(dst)
	if dst = strconv.AppendFloat(dst, f, 'f', -1, size); bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}
