package bunzip

import (
	"io"
	"slices"
)

// The 48-bit numbers that start a block and end a stream. They may begin at any
// bit, and may also occur inside a block by chance.
const (
	blockMagic = 0x314159265359
	endMagic   = 0x177245385090
	magicBits  = 48
	crcBits    = 32
)

// couldBeSecond holds the bytes that can follow the one in which a magic begins.
var couldBeSecond = func() (table [256]bool) {
	for shift := range 8 {
		table[byte(uint64(blockMagic)>>(32+shift))] = true
		table[byte(uint64(endMagic)>>(32+shift))] = true
	}
	return table
}()

// window is a stretch of the file that slides forward. Positions are in bits
// from the file's start.
type window struct {
	src   io.Reader
	data  []byte
	start int64 // of data
	err   error // from src
}

const readSize = 64 << 10

func (w *window) end() int64 { return w.start + 8*int64(len(w.data)) }

// reach reads until the window extends to the position, and reports whether it does.
func (w *window) reach(position int64) bool {
	for w.end() < position && w.err == nil {
		w.data = slices.Grow(w.data, readSize)
		var n int
		n, w.err = w.src.Read(w.data[len(w.data) : len(w.data)+readSize])
		w.data = w.data[:len(w.data)+n]
	}
	return w.end() >= position
}

// shortage explains why reach failed.
func (w *window) shortage() error {
	if w.err == io.EOF {
		return errCutShort
	}
	return w.err
}

// forget drops the bytes before the position.
func (w *window) forget(position int64) {
	n := min((position-w.start)/8, int64(len(w.data)))
	w.data, w.start = w.data[n:], w.start+8*n
}

// bits returns up to 56 bits, which must have been reached.
func (w *window) bits(position int64, count int) uint64 {
	var word uint64
	i := int((position - w.start) / 8)
	for k, b := range w.data[i:min(i+8, len(w.data))] {
		word |= uint64(b) << (56 - 8*k)
	}
	return word << (position % 8) >> (64 - count)
}

// nextMagic returns the position of the first magic in [from, to).
func (w *window) nextMagic(from, to int64) (int64, bool) {
	for at := from &^ 7; at < to; at += 8 {
		if at+magicBits > w.end() && !w.reach(at+magicBits) {
			break
		}
		if !couldBeSecond[w.data[(at-w.start)/8+1]] {
			continue
		}
		for p := max(at, from); p < min(at+8, to) && w.reach(p+magicBits); p++ {
			if magic := w.bits(p, magicBits); magic == blockMagic || magic == endMagic {
				return p, true
			}
		}
	}
	return 0, false
}

// from returns a reader of the bits from the position on. The bytes stay as they
// are when the window moves.
func (w *window) from(position int64) bitReader {
	r := bitReader{data: w.data[(position-w.start)/8:]}
	r.read(uint(position % 8))
	return r
}
