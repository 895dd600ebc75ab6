package orc

import (
	"encoding/binary"
	"errors"
)

const (
	longestRun = 512
	// runBytes is more than the longest run of any encoding takes.
	runBytes = 8*longestRun + 512
	// shortestRepeat is what a repeat's stored length leaves out.
	shortestRepeat = 3
)

var errRun = errors.New("a run of numbers is damaged")

// numbers reads a stream in one of the run-length encodings.
type numbers struct {
	*stream
	signed bool
	// run decodes the run at the start of in. It returns how many values it put in
	// out, which has room for any run, and how many bytes they took, or 0 values after a fault.
	run     func(r *numbers, in []byte, out []int64) (values, size int)
	pending []int64
	room    []int64
}

// read fills dst, with zeros after a fault.
func (r *numbers) read(dst []int64) {
	for len(dst) > 0 {
		switch {
		case len(r.pending) > 0:
			n := copy(dst, r.pending)
			dst, r.pending = dst[n:], r.pending[n:]
		case r.err != nil:
			clear(dst)
			return
		case len(dst) >= longestRun:
			dst = dst[r.next(dst):]
		default:
			if r.room == nil {
				r.room = make([]int64, longestRun)
			}
			r.pending = r.room[:r.next(r.room)]
		}
	}
}

func (r *numbers) next(out []int64) int {
	in := r.window(runBytes)
	if len(in) < 2 {
		r.fail(errShort)
		return 0
	}
	values, size := r.run(r, in, out[:longestRun])
	if values == 0 {
		r.fail(errShort)
		return 0
	}
	r.unread = in[size:]
	return values
}

func unzigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

// varint reads a number at an offset, and returns the offset after it, or -1.
func varint(in []byte, at int, signed bool) (int64, int) {
	var n uint64
	for shift := uint(0); uint(at) < uint(len(in)) && shift < 70; shift += 7 {
		b := in[at]
		at++
		if n |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			if signed {
				return unzigzag(n), at
			}
			return int64(n), at
		}
	}
	return 0, -1
}

func fill(out []int64, value, step int64) {
	for i := range out {
		out[i] = value
		value += step
	}
}

// byteRun decodes the encoding of tinyints, union tags and bits.
func (*numbers) byteRun(in []byte, out []int64) (values, size int) {
	if in[0] < 0x80 {
		values = int(in[0]) + shortestRepeat
		fill(out[:values], int64(int8(in[1])), 0)
		return values, 2
	}
	if values = 0x100 - int(in[0]); values >= len(in) {
		return 0, 0
	}
	for i, b := range in[1 : 1+values] {
		out[i] = int64(int8(b))
	}
	return values, 1 + values
}

// runV1 decodes the integers of ORC 0.11.
func (r *numbers) runV1(in []byte, out []int64) (values, size int) {
	if in[0] < 0x80 {
		var first int64
		values = int(in[0]) + shortestRepeat
		first, size = varint(in, 2, r.signed)
		fill(out[:values], first, int64(int8(in[1])))
	} else {
		values, size = 0x100-int(in[0]), 1
		for i := range out[:values] {
			out[i], size = varint(in, size, r.signed)
		}
	}
	if size < 0 {
		return 0, 0
	}
	return values, size
}

// widths are the sizes in bits that a code of five bits stands for.
var widths = [32]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64}

// runV2 decodes the integers of ORC 0.12.
func (r *numbers) runV2(in []byte, out []int64) (values, size int) {
	const shortRepeat, direct, patchedBase = 0, 1, 2
	code, values := in[0]>>1&31, (int(in[0]&1)<<8|int(in[1]))+1
	switch in[0] >> 6 {
	case shortRepeat:
		if values, size = int(in[0]&7)+shortestRepeat, int(in[0]>>3)+2; size > len(in) {
			return 0, 0
		}
		value := bigEndian(in[1:size])
		if r.signed {
			value = uint64(unzigzag(value))
		}
		fill(out[:values], int64(value), 0)
	case direct:
		if size = unpack(out[:values], in, 2, widths[code]); r.signed {
			for i, n := range out[:values] {
				out[i] = unzigzag(uint64(n))
			}
		}
	case patchedBase:
		size = r.patchedRun(in, out[:values], widths[code])
	default:
		size = r.deltaRun(in, out[:values], code)
	}
	if size < 0 {
		return 0, 0
	}
	return values, size
}

func bigEndian(in []byte) (n uint64) {
	for _, b := range in {
		n = n<<8 | uint64(b)
	}
	return n
}

func (r *numbers) deltaRun(in []byte, out []int64, code byte) int {
	value, at := varint(in, 2, r.signed)
	step, at := varint(in, at, true)
	if code == 0 || at < 0 {
		fill(out, value, step)
		return at
	}
	if len(out) < 2 {
		r.fail(errRun)
		return -1
	}
	out[0], out[1], value = value, value+step, value+step
	out = out[2:]
	at = unpack(out, in, at, widths[code])
	direction := step>>63 | 1
	for i, delta := range out {
		value += direction * delta
		out[i] = value
	}
	return at
}

// patchedRun decodes narrow offsets from a base, and then the high bits of the few that are wide.
func (r *numbers) patchedRun(in []byte, out []int64, width int) int {
	if len(in) < 4 || len(in) < 5+int(in[2]>>5) {
		return -1
	}
	baseSize, patchWidth, gapWidth := int(in[2]>>5)+1, widths[in[2]&31], int(in[3]>>5)+1
	stored, sign := bigEndian(in[4:4+baseSize]), uint64(1)<<(8*baseSize-1)
	base := int64(stored &^ sign)
	if stored&sign != 0 {
		base = -base
	}
	code := 0
	for code < len(widths)-1 && widths[code] < patchWidth+gapWidth {
		code++
	}
	var room [31]int64
	patches := room[:in[3]&31]
	at := unpack(patches, in, unpack(out, in, 4+baseSize, width), widths[code])
	if at < 0 {
		return -1
	}
	index := 0
	for _, patch := range patches {
		if index += int(uint64(patch) >> patchWidth); index >= len(out) || patchWidth+gapWidth > 64 {
			r.fail(errRun)
			return -1
		}
		out[index] |= patch & (1<<patchWidth - 1) << width
	}
	for i := range out {
		out[i] += base
	}
	return at
}

// unpack fills out with the numbers of a width that start at an offset, high bits
// first. It returns the offset after them, or -1.
func unpack(out []int64, in []byte, at, width int) int {
	end := at + (len(out)*width+7)/8
	if at < 0 || end > len(in) {
		return -1
	}
	// A number is loaded as a whole word. All widths over 32 are whole bytes, so it lies inside one.
	const word = 8
	if in = in[at:cap(in)]; len(in) < end-at+word {
		in = append(make([]byte, 0, end-at+word), in[:end-at]...)[:end-at+word]
	}
	bit, drop := uint(0), uint(64-width)&63
	for i := range out {
		out[i] = int64(binary.BigEndian.Uint64(in[bit>>3:bit>>3+word:bit>>3+word]) << (bit & 7) >> drop)
		bit += uint(width)
	}
	return end
}

// bits reads booleans, which are packed into bytes from the high bit down.
type bits struct {
	numbers
	// The low bits of last, left in number, are unread.
	last   int64
	left   uint
	packed []int64
}

// readFalse tells which of the next bits are 0, and counts the others.
func (r *bits) readFalse(dst []bool) (ones int) {
	r.packed = resize(r.packed, max(0, len(dst)-int(r.left)+7)/8)
	r.read(r.packed)
	last, left, packed := r.last, r.left, r.packed
	for i := range dst {
		if left == 0 {
			last, left, packed = packed[0], 8, packed[1:]
		}
		left--
		bit := int(last>>(left&7)) & 1
		dst[i] = bit == 0
		ones += bit
	}
	r.last, r.left = last, left
	return ones
}

// resize returns n elements of any content.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n)
	}
	return s[:n]
}
