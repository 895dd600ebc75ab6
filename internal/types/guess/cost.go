package guess

import (
	"math"
	"math/bits"
	"unicode"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/types/shape"
)

// Prices in bits. A field has one of its own and one per value, so that a column
// is not cut up for a small gain however large the sample is.
const (
	fieldBits    = 12
	perValueBits = 1
	leadBits     = 2 // per flag or count, on top of its value
	floatBonus   = 2 // per float of a believable size

	letterBits      = 5
	punctuationBits = 7
	binaryBits      = 8
	notTextBits     = 20

	// pricedBytes is how much of a record is looked at byte by byte.
	pricedBytes = 64 << 10
)

var impossible = math.Inf(1)

// prices holds the running cost of one record's bytes.
type prices struct {
	// asText is the cost of a prefix inside a string; typical is its cost under a
	// good layout, which lets layouts that have come different distances compete.
	asText, typical []int32
}

func pricesOf(record []byte) prices {
	record = record[:min(len(record), pricedBytes)]
	p := prices{make([]int32, 1, len(record)+1), make([]int32, 1, len(record)+1)}
	for at, word := 0, 0; at < len(record); {
		r, size := utf8.DecodeRune(record[at:])
		asText, typical := runeBits(r), int32(binaryBits)
		if word++; asText == notTextBits {
			word = 0
		}
		switch {
		case r == 0:
			typical = 1
		case word > 2: // random bytes seldom look like text for longer
			typical = asText
		}
		for range size {
			p.asText, p.typical = append(p.asText, p.asText[at]+asText), append(p.typical, p.typical[at]+typical)
			at++
		}
	}
	return p
}

// runeBits prices each byte of a character inside a string.
func runeBits(r rune) int32 {
	switch {
	case r == ' ' || unicode.IsLetter(r) || unicode.IsDigit(r):
		return letterBits
	case r != utf8.RuneError && (unicode.IsPrint(r) || r == '\t' || r == '\n' || r == '\r'):
		return punctuationBits
	}
	return notTextBits
}

// between sums running costs over a range of bytes.
func between(running []int32, from, to int) float64 {
	last := len(running) - 1
	unpriced := max(to, last) - max(from, last)
	return float64(running[min(to, last)]-running[min(from, last)]) + letterBits*float64(unpriced)
}

// column gathers what the price of one flat kind's values depends on.
type column struct {
	kind            shape.Kind
	n               int
	least, greatest int64
	// bySize counts integers by sign and number of bits, or floats by sign and exponent.
	bySize [256]int32
	// digits is the bits that remain once a value's size is known.
	digits float64
	// oddFloats have a size that real data rarely has.
	oddFloats int
	// The cost as text of the payloads, and their total length. A wide number's
	// payload is all but its first byte, which could be a string's length.
	asText, payload float64
}

func (c *column) add(v cell, p prices) {
	if c.n == 0 {
		c.least, c.greatest = v.value, v.value
	}
	c.n, c.least, c.greatest = c.n+1, min(c.least, v.value), max(c.greatest, v.value)
	switch c.kind {
	case shape.F32:
		c.addFloat(float64(math.Float32frombits(uint32(v.value))))
	case shape.F64:
		c.addFloat(math.Float64frombits(uint64(v.value)))
	default:
		size := bits.Len64(uint64(v.value ^ v.value>>63))
		c.bySize[size|int(v.value>>63&128)]++
		c.digits += float64(max(size-1, 0))
	}
	if payload := c.payloadOf(v); payload > 0 {
		c.asText += between(p.asText, v.end-payload, v.end)
		c.payload += float64(payload)
	}
}

func (c *column) payloadOf(v cell) int {
	switch {
	case isString(c.kind):
		return int(v.value)
	case c.kind.Width() >= 4:
		return c.kind.Width() - 1
	}
	return 0
}

func (c *column) addFloat(v float64) {
	const smallest, largest = -50, 50 // powers of two
	pattern := math.Float64bits(v)
	exponent := int(pattern>>52&0x7ff) - 1023
	if v != 0 && !math.IsNaN(v) && !math.IsInf(v, 0) && (exponent < smallest || exponent > largest) {
		c.oddFloats++
	}
	c.bySize[min(max(exponent+64, 0), 127)|int(pattern>>63<<7)]++
	c.digits += float64(52 - bits.TrailingZeros64(pattern|1<<52))
}

// bits is the cost of the column's values.
func (c *column) bits() float64 {
	n := float64(c.n)
	bySize := c.digits
	for _, count := range c.bySize {
		if count > 0 {
			bySize += float64(count)*math.Log2(n/float64(count)) + 4
		}
	}
	span := math.Log2(float64(uint64(c.greatest-c.least)) + 1)
	byRange := (n+1)*span + math.Log2(math.Abs(float64(c.least))+1)
	cost := min(bySize, byRange) + perValueBits*n
	switch c.kind {
	case shape.F32, shape.F64:
		if c.least == 0 && c.greatest == 0 || c.oddFloats > c.n/20 {
			return impossible
		}
		cost = max(cost-floatBonus*n, perValueBits*n) + notTextBits*float64(c.oddFloats)
	case shape.Bytes:
		return cost + min(c.asText, binaryBits*c.payload)
	}
	if isString(c.kind) || c.asText <= punctuationBits*c.payload {
		cost += c.asText
	}
	return cost
}
