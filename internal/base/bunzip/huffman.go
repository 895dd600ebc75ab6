package bunzip

import (
	"encoding/binary"
	"errors"
)

// bitReader reads bits, the highest of each byte first. Past the end it reads zeros.
type bitReader struct {
	data []byte
	next int    // the index of the first byte that is not yet counted in held
	word uint64 // the next bits, at its top
	held uint
}

// refill makes sure of 56 bits.
func (r *bitReader) refill() {
	if r.next+8 <= len(r.data) {
		r.word |= binary.BigEndian.Uint64(r.data[r.next:]) >> (r.held & 63)
		r.next += int(63-r.held) >> 3
		r.held |= 56
		return
	}
	for ; r.held < 56; r.held, r.next = r.held+8, r.next+1 {
		if r.next < len(r.data) {
			r.word |= uint64(r.data[r.next]) << (56 - r.held)
		}
	}
}

// read returns up to 56 bits.
func (r *bitReader) read(count uint) int {
	if r.held < count {
		r.refill()
	}
	bits := r.word >> (64 - count)
	r.word, r.held = r.word<<count, r.held-count
	return int(bits)
}

func (r *bitReader) position() int64 { return 8*int64(r.next) - int64(r.held) }

const (
	maxCodeLength = 20
	maxSymbols    = 258
	// quickBits is the length up to which one look-up decodes a symbol.
	quickBits = 10
)

// code is a canonical Huffman code.
type code struct {
	// quick maps the next bits to symbol<<5 | length, or to 0 for a longer code.
	quick [1 << quickBits]uint16
	// The codes of each length count up from first to before end, and stand for
	// the symbols in sorted from index on.
	first, end, index [maxCodeLength + 1]uint32
	sorted            [maxSymbols]uint16
}

var errCode = errors.New("a Huffman code is not valid")

// read reads the lengths of the symbols' codes, each as steps from the one before.
func (c *code) read(r *bitReader, symbols int) error {
	var lengths [maxSymbols]uint8
	var counts [maxCodeLength + 1]uint32
	length := r.read(5)
	for symbol := range symbols {
		for length >= 1 && length <= maxCodeLength && r.read(1) == 1 {
			length += 1 - 2*r.read(1)
		}
		if length < 1 || length > maxCodeLength {
			return errCode
		}
		lengths[symbol] = uint8(length)
		counts[length]++
	}
	var next, index uint32
	for length := 1; length <= maxCodeLength; length++ {
		c.first[length], c.end[length], c.index[length] = next, next, index
		if next += counts[length]; next > 1<<length {
			return errCode
		}
		next, index = next<<1, index+counts[length]
	}
	clear(c.quick[:])
	for symbol, length := range lengths[:symbols] {
		c.add(uint16(symbol), length)
	}
	return nil
}

func (c *code) add(symbol uint16, length uint8) {
	bits := c.end[length]
	c.end[length]++
	c.sorted[c.index[length]+bits-c.first[length]] = symbol
	if length <= quickBits {
		entries := c.quick[bits<<(quickBits-length) : (bits+1)<<(quickBits-length)]
		for i := range entries {
			entries[i] = symbol<<5 | uint16(length)
		}
	}
}

// lookUpLong is quick for the longer codes. It returns 0 if word starts with none.
func (c *code) lookUpLong(word uint64) uint16 {
	for length := quickBits + 1; length <= maxCodeLength; length++ {
		if bits := uint32(word >> (64 - length)); bits < c.end[length] {
			return c.sorted[c.index[length]+bits-c.first[length]]<<5 | uint16(length)
		}
	}
	return 0
}
