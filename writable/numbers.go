package writable

import (
	"cmp"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/marfil/marfil/internal/types/javatext"
)

// The one NaN that Java writes.
const (
	javaNaN32 = 0x7fc00000
	javaNaN64 = 0x7ff8000000000000
)

func float32Bits(v float32) uint32 {
	if v != v {
		return javaNaN32
	}
	return math.Float32bits(v)
}

func float64Bits(v float64) uint64 {
	if v != v {
		return javaNaN64
	}
	return math.Float64bits(v)
}

// readDouble returns the bits of the double that b starts with.
func readDouble(b []byte) uint64 {
	return float64Bits(math.Float64frombits(binary.BigEndian.Uint64(b)))
}

func signBit(size int) uint64 { return 1 << (8*size - 1) }

func load(v address, size int) uint64 {
	switch size {
	case 8:
		return *at[uint64](v)
	case 4:
		return uint64(*at[uint32](v))
	case 2:
		return uint64(*at[uint16](v))
	}
	return uint64(*at[uint8](v))
}

func store(v address, size int, bits uint64) {
	switch size {
	case 8:
		*at[uint64](v) = bits
	case 4:
		*at[uint32](v) = uint32(bits)
	case 2:
		*at[uint16](v) = uint16(bits)
	default:
		*at[uint8](v) = uint8(bits)
	}
}

func appendBigEndian(dst []byte, size int, bits uint64) []byte {
	switch size {
	case 8:
		return binary.BigEndian.AppendUint64(dst, bits)
	case 4:
		return binary.BigEndian.AppendUint32(dst, uint32(bits))
	case 2:
		return binary.BigEndian.AppendUint16(dst, uint16(bits))
	}
	return append(dst, byte(bits))
}

func readBigEndian(b []byte, size int) (bits uint64, rest []byte, err error) {
	switch {
	case len(b) < size:
		return 0, nil, errShort
	case size == 8:
		return binary.BigEndian.Uint64(b), b[8:], nil
	case size == 4:
		return uint64(binary.BigEndian.Uint32(b)), b[4:], nil
	case size == 2:
		return uint64(binary.BigEndian.Uint16(b)), b[2:], nil
	}
	return uint64(b[0]), b[1:], nil
}

type numberForm int

const (
	signed numberForm = iota
	unsigned
	float
	boolean
)

// numberCodec is a boolean or a number that takes as many bytes as in memory.
type numberCodec struct {
	form numberForm
	size int
}

// canonical maps the bit patterns that Java reads as one value to one pattern.
func (c *numberCodec) canonical(bits uint64) uint64 {
	if c.form < float {
		return bits
	}
	return c.normalise(bits)
}

// normalise is apart, so that canonical is inlined.
//
//go:noinline
func (c *numberCodec) normalise(bits uint64) uint64 {
	switch {
	case c.form == boolean:
		return min(bits, 1)
	case c.size == 4:
		return uint64(float32Bits(math.Float32frombits(uint32(bits))))
	}
	return float64Bits(math.Float64frombits(bits))
}

func (c *numberCodec) read(b []byte) (uint64, []byte, error) {
	bits, rest, err := readBigEndian(b, c.size)
	return c.canonical(bits), rest, err
}

// rank reads a number whose unsigned order is the value's order.
func (c *numberCodec) rank(b []byte) (uint64, []byte) {
	bits, rest, _ := c.read(b)
	sign := signBit(c.size)
	switch {
	case c.form == float && bits&sign != 0:
		bits ^= sign<<1 - 1
	case c.form == float || c.form == signed:
		bits ^= sign
	}
	return bits, rest
}

func (c *numberCodec) signExtend(bits uint64) int64 {
	shift := 64 - 8*c.size
	return int64(bits<<shift) >> shift
}

func (c *numberCodec) encode(dst []byte, v address, _ int) ([]byte, error) {
	return appendBigEndian(dst, c.size, c.canonical(load(v, c.size))), nil
}

func (c *numberCodec) decode(_ *Arena, b []byte, v address, _ int) ([]byte, error) {
	bits, rest, err := c.read(b)
	store(v, c.size, bits)
	return rest, err
}

// encodeAll is encode for n adjacent numbers.
func (c *numberCodec) encodeAll(dst []byte, v address, n int) []byte {
	for i := range uintptr(n) {
		switch c.size {
		case 4:
			dst = binary.BigEndian.AppendUint32(dst, uint32(c.canonical(uint64(*at[uint32](v.plus(4 * i))))))
		case 8:
			dst = binary.BigEndian.AppendUint64(dst, c.canonical(*at[uint64](v.plus(8 * i))))
		default:
			dst, _ = c.encode(dst, v.plus(i*uintptr(c.size)), 0)
		}
	}
	return dst
}

// decodeAll is decode for all the numbers in b.
func (c *numberCodec) decodeAll(b []byte, v address) {
	for i := 0; i < len(b); i += c.size {
		switch to := v.plus(uintptr(i)); c.size {
		case 4:
			*at[uint32](to) = uint32(c.canonical(uint64(binary.BigEndian.Uint32(b[i:]))))
		case 8:
			*at[uint64](to) = c.canonical(binary.BigEndian.Uint64(b[i:]))
		default:
			_, _ = c.decode(nil, b[i:], to, 0)
		}
	}
}

func (c *numberCodec) skip(b []byte, _ int) ([]byte, error) {
	if len(b) < c.size {
		return nil, errShort
	}
	return b[c.size:], nil
}

func (c *numberCodec) compare(a, b []byte) (int, []byte, []byte) {
	x, a := c.rank(a)
	y, b := c.rank(b)
	return cmp.Compare(x, y), a, b
}

func (c *numberCodec) hash(b []byte) (int32, []byte) {
	bits, rest, _ := c.read(b)
	switch c.form {
	case boolean:
		return int32(1 - bits), rest
	case signed:
		return int32(c.signExtend(bits)), rest
	}
	return int32(bits), rest
}

func (c *numberCodec) sortKey(dst, b []byte) ([]byte, []byte) {
	rank, rest := c.rank(b)
	return appendBigEndian(dst, c.size, rank), rest
}

func (c *numberCodec) print(dst, b []byte) ([]byte, []byte) {
	bits, rest, _ := c.read(b)
	switch {
	case c.form == signed:
		return strconv.AppendInt(dst, c.signExtend(bits), 10), rest
	case c.form == unsigned:
		return strconv.AppendUint(dst, bits, 10), rest
	case c.form == boolean:
		return strconv.AppendBool(dst, bits != 0), rest
	case c.size == 4:
		return javatext.AppendFloat(dst, float64(math.Float32frombits(uint32(bits))), 32), rest
	}
	return javatext.AppendFloat(dst, math.Float64frombits(bits), 64), rest
}
