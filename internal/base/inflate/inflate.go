// Package inflate decompresses raw DEFLATE data that is wholly in memory.
package inflate

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"
)

var (
	// ErrTooLarge reports data that holds more than the caller's limit.
	ErrTooLarge = errors.New("the data decompresses to more than the limit")
	errDamaged  = errors.New("the DEFLATE data is damaged")
)

const (
	longestMatch = 258
	// slack is the room that one step may write to: a match, and the rest of its last words.
	slack = longestMatch + 32
)

// decoder has all its input and output at hand, so it needs no window, and loads
// bits a word at a time.
type decoder struct {
	src []byte
	// at is the next byte to load. It runs past the end, where zeros are loaded.
	at int
	// The low count bits of bits are unread.
	bits  uint64
	count uint

	// out holds the content from start on, which may not go past most.
	out         []byte
	start, most int

	literals, distances table
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Append appends the content of the stream that src starts with, which may be at
// most limit bytes. It may write to all of dst's capacity. After an error the result is dst.
func Append(dst, src []byte, limit int) ([]byte, error) {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	d.src, d.at, d.bits, d.count = src, 0, 0, 0
	d.out, d.start, d.most = dst, len(dst), len(dst)+min(limit, 1032*len(src)) // no byte gives more
	err := d.blocks()
	if d.overran() {
		err = io.ErrUnexpectedEOF
	}
	if err == nil {
		dst = d.out
	}
	d.src, d.out = nil, nil
	return dst, err
}

func (d *decoder) overran() bool { return d.at-int(d.count/8) > len(d.src) }

func (d *decoder) blocks() (err error) {
	for last := false; !last && err == nil && !d.overran(); {
		last = d.take(1) == 1
		switch d.take(2) {
		case 0:
			err = d.storedBlock()
		case 1:
			fixed := fixedTables()
			err = d.codedBlock(&fixed[0], &fixed[1])
		case 2:
			if err = d.readTables(); err == nil {
				err = d.codedBlock(&d.literals, &d.distances)
			}
		default:
			err = errDamaged
		}
		if err == nil && len(d.out) > d.most {
			err = ErrTooLarge
		}
	}
	return err
}

// word returns the eight bytes at an offset, with zeros past the end.
func word(src []byte, at int) uint64 {
	if at+8 <= len(src) {
		return binary.LittleEndian.Uint64(src[at:])
	}
	var rest [8]byte
	copy(rest[:], src[min(at, len(src)):])
	return binary.LittleEndian.Uint64(rest[:])
}

// refill loads at least 56 bits.
func (d *decoder) refill() {
	d.bits |= word(d.src, d.at) << d.count
	d.at += int(63-d.count) / 8
	d.count |= 56
}

func (d *decoder) take(n uint) int {
	if d.count < n {
		d.refill()
	}
	value := d.bits & (1<<n - 1)
	d.bits, d.count = d.bits>>n, d.count-n
	return int(value)
}

func (d *decoder) storedBlock() error {
	d.take(d.count % 8)
	size, check := d.take(16), d.take(16)
	d.at, d.bits, d.count = d.at-int(d.count/8), 0, 0
	if size != check^0xffff {
		return errDamaged
	} else if d.at+size > len(d.src) {
		return io.ErrUnexpectedEOF
	}
	d.out, d.at = append(d.out, d.src[d.at:d.at+size]...), d.at+size
	return nil
}

func (d *decoder) codedBlock(literals, distances *table) error {
	for !d.overran() {
		if len(d.out) > d.most {
			return ErrTooLarge
		}
		if cap(d.out)-len(d.out) <= slack {
			guess := max(len(d.out)-d.start, 4*(len(d.src)-d.at), 1<<10)
			d.out = slices.Grow(d.out, min(guess, d.most-len(d.out))+slack+1)
		}
		if done, err := d.symbols(literals, distances); done || err != nil {
			return err
		}
	}
	return io.ErrUnexpectedEOF
}

// symbols decodes until the block, the input or the room for output ends. All its
// state is in local variables, for speed.
func (d *decoder) symbols(literals, distances *table) (done bool, err error) {
	src, at, bits, count := d.src, d.at, d.bits, d.count
	out, n := d.out[:cap(d.out)], len(d.out)
	for stop := min(len(out)-slack, d.most+1); n < stop; {
		if at+8 <= len(src) {
			bits |= binary.LittleEndian.Uint64(src[at:at+8:at+8]) << (count & 63)
		} else if bits |= word(src, at) << (count & 63); at > len(src)+8 {
			break
		}
		at += int(63-count) >> 3
		count |= 56

		e := literals.first[bits&firstMask]
		if e&isLiteral != 0 { // 56 bits hold at least these four
			out[n], n, bits, count = byte(e.value()), n+1, bits>>e.size(), count-e.size()
			if e = literals.first[bits&firstMask]; e&isLiteral == 0 {
				continue
			}
			out[n], n, bits, count = byte(e.value()), n+1, bits>>e.size(), count-e.size()
			if e = literals.first[bits&firstMask]; e&isLiteral == 0 {
				continue
			}
			out[n], n, bits, count = byte(e.value()), n+1, bits>>e.size(), count-e.size()
			if e = literals.first[bits&firstMask]; e&isLiteral == 0 {
				continue
			}
			out[n], n, bits, count = byte(e.value()), n+1, bits>>e.size(), count-e.size()
			continue
		}
		if e&isLink != 0 {
			e = literals.follow(e, bits)
		}
		length := e.plusExtra(bits)
		bits, count = bits>>e.size(), count-e.size()
		if e&isNumber == 0 {
			if e&isLiteral != 0 {
				out[n], n = byte(e.value()), n+1
				continue
			} else if done = e&isEnd != 0; !done {
				err = errDamaged
			}
			break
		}

		if e = distances.first[bits&firstMask]; e&isLink != 0 {
			e = distances.follow(e, bits)
		}
		from, end := n-e.plusExtra(bits), n+length
		bits, count = bits>>e.size(), count-e.size()
		switch {
		case e&isNumber == 0 || from < d.start:
			err, stop = errDamaged, 0
		case n-from >= 16:
			for ; n < end; n, from = n+16, from+16 {
				*(*[16]byte)(out[n : n+16 : n+16]) = [16]byte(out[from : from+16 : from+16])
			}
		default:
			repeat(out, from, n, end)
		}
		n = end
	}
	d.at, d.bits, d.count, d.out = at, bits, count, out[:n]
	return done, err
}

// repeat copies a match that may overlap its source. Each word that is stored is
// right as far as the distance goes, and the next overwrites the rest.
func repeat(out []byte, from, n, end int) {
	step := min(n-from, 8)
	if step == 1 {
		for pattern := uint64(out[from]) * 0x0101010101010101; n < end; n += 8 {
			binary.LittleEndian.PutUint64(out[n:], pattern)
		}
	}
	for ; n < end; n, from = n+step, from+step {
		binary.LittleEndian.PutUint64(out[n:], binary.LittleEndian.Uint64(out[from:]))
	}
}
