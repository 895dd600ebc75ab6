// Package bunzip decodes bzip2, from a file's start or from its middle. Unlike
// compress/bzip2 it reads the randomised blocks that Hadoop writes.
//
// Blocks are found by their magic number, and one counts only if it decodes and
// its checksum is right. A reader passes over what does not before its first
// block, which could hide damage. But from then on it is strict, and the reader
// of the split before reads on into that place, so every fault is met by someone.
// Only the checksum over a stream's blocks needs one reader to see them all.
package bunzip

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
)

const (
	// maxBlockBits bounds a stored block: 900,000 symbols of 20 bits, and tables.
	maxBlockBits = 8 * 2_400_000
	// maxChanceMagics bounds the tries at one block. A single magic number in a
	// block is a one in ten million chance.
	maxChanceMagics = 4
	// maxAhead bounds the blocks that one reader decodes at a time.
	maxAhead = 4
)

var (
	errCutShort       = fmt.Errorf("the bzip2 stream is cut short: %w", io.ErrUnexpectedEOF)
	errStreamChecksum = errors.New("its checksum is not that of its blocks")
)

// Reader decodes a file from the first block that starts in a range of its
// bytes, on to the end of the file. If no block starts there it yields nothing,
// unless the range starts the file.
type Reader struct {
	window     window
	start, end int64 // the range, in bits
	ahead      int

	next     int64 // the position of the next magic
	begun    bool
	decoding []*block // in file order

	// checksum is that of the stream so far, if its start was seen.
	checksum      uint32
	checksumKnown bool

	content        []byte // of the current block
	unread         []byte
	decoded, owned int64
	err            error
}

// block is the decoding of the bits in [from, to).
type block struct {
	from, to int64
	done     chan struct{}
	content  []byte
	err      error
}

// NewReader reads a whole file.
func NewReader(file io.Reader) *Reader { return NewRangeReader(file, 0, math.MaxInt64/8, 1) }

// NewBytesReader reads a whole file that is in memory.
func NewBytesReader(file []byte) *Reader {
	r := NewReader(nil)
	r.window.data, r.window.err = file, io.EOF
	return r
}

// NewRangeReader reads the blocks that start in the bytes [start, end), and those
// after them on demand, on up to the given number of cores. The file must be
// positioned at start.
func NewRangeReader(file io.Reader, start, end int64, workers int) *Reader {
	return &Reader{
		window: window{src: file, start: 8 * start},
		start:  8 * start, end: 8 * end,
		ahead: min(workers, maxAhead), owned: math.MaxInt64,
	}
}

// Owned returns how many bytes the range's own blocks decode to. It is
// math.MaxInt64 until Read has gone past them.
func (r *Reader) Owned() int64 { return r.owned }

// Read decodes.
func (r *Reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 && r.err == nil {
		switch {
		case r.begun:
			r.err = r.readNext()
		case r.start == 0:
			r.err = r.readHeader(0)
		default:
			r.err = r.findFirstBlock()
		}
		r.begun = true
	}
	if len(r.unread) == 0 {
		return 0, r.err
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// Close waits for the blocks that are being decoded. It does not close the file.
func (r *Reader) Close() error {
	for _, b := range r.decoding {
		<-b.done
	}
	return nil
}

func (r *Reader) readHeader(position int64) error {
	w := &r.window
	if !w.reach(position + 32) {
		return w.shortage()
	}
	header := w.bits(position, 32)
	if r.next = position + 32; position == 0 && header>>24 == 'h' { // old versions of Hadoop leave "BZ" out
		header, r.next = 'B'<<24|'Z'<<16|header>>16, 16
	}
	if level := byte(header); header>>8 != 'B'<<16|'Z'<<8|'h' || level < '1' || level > '9' {
		return fmt.Errorf("no bzip2 stream starts at byte %d", position/8)
	}
	r.checksum, r.checksumKnown = 0, true
	return nil
}

func (r *Reader) findFirstBlock() error {
	w := &r.window
	for from, failures := r.start, 0; from < r.end; {
		w.forget(from)
		to := min(from+8*readSize, r.end)
		at, found := w.nextMagic(from, to)
		if found && w.bits(at, magicBits) == blockMagic {
			r.next = at
			err := r.readBlock()
			if failures++; err == nil || failures > maxChanceMagics {
				return err
			}
		}
		if w.err != nil && w.err != io.EOF {
			return w.err
		}
		if from = at + 1; !found && w.reach(to) {
			from = to
		} else if !found {
			break
		}
	}
	return io.EOF
}

// readNext reads what must follow: a block, or the end of a stream.
func (r *Reader) readNext() error {
	w := &r.window
	w.forget(r.next)
	if !w.reach(r.next + magicBits + crcBits) {
		return w.shortage()
	}
	switch w.bits(r.next, magicBits) {
	case blockMagic:
		return r.readBlock()
	case endMagic:
		if r.checksumKnown && uint32(w.bits(r.next+magicBits, crcBits)) != r.checksum {
			return fmt.Errorf("the bzip2 stream that ends at byte %d: %w", r.next/8, errStreamChecksum)
		}
		end := (r.next + magicBits + crcBits + 7) &^ 7
		if !w.reach(end + 8) {
			return w.err
		}
		return r.readHeader(end)
	}
	return fmt.Errorf("no bzip2 block starts at byte %d", r.next/8)
}

// readBlock decodes the block at r.next. It ends at the next magic, unless that
// is there by chance.
func (r *Reader) readBlock() error {
	w, from := &r.window, r.next
	var firstErr error
	for after, tries := from+magicBits+crcBits, 0; tries <= maxChanceMagics; tries++ {
		to, found := w.nextMagic(after, from+maxBlockBits)
		if !found {
			break
		}
		b := r.decode(from, to)
		if b.err == nil {
			r.accept(b)
			return nil
		}
		if after = to + 1; firstErr == nil {
			firstErr = b.err
		}
	}
	if w.err != nil && (firstErr == nil || w.err != io.EOF) {
		return w.shortage()
	}
	if firstErr == nil {
		firstErr = errors.New("it has no end")
	}
	return fmt.Errorf("the bzip2 block at byte %d is damaged: %w", from/8, firstErr)
}

func (r *Reader) accept(b *block) {
	if b.from >= r.end {
		r.owned = min(r.owned, r.decoded)
	}
	r.checksum = bits.RotateLeft32(r.checksum, 1) ^ uint32(r.window.bits(b.from+magicBits, crcBits))
	r.content, r.unread, r.next = b.content, b.content, b.to
	r.decoded += int64(len(b.content))
}

// decode returns the finished decoding of [from, to), and has the blocks that
// seem to follow decoded meanwhile.
func (r *Reader) decode(from, to int64) *block {
	for len(r.decoding) > 0 && (r.decoding[0].from != from || r.decoding[0].to != to) {
		<-r.decoding[0].done // a wrong guess
		r.decoding = r.decoding[1:]
	}
	if len(r.decoding) == 0 {
		r.startDecoding(from, to)
	}
	for len(r.decoding) < r.ahead && r.guessNext() {
	}
	b := r.decoding[0]
	r.decoding[0], r.decoding = nil, r.decoding[1:]
	<-b.done
	return b
}

// guessNext starts on the block after the last one begun, if it will be needed.
func (r *Reader) guessNext() bool {
	w, last := &r.window, r.decoding[len(r.decoding)-1]
	from, found := last.to, last.from < r.end
	if found && w.bits(from, magicBits) == endMagic {
		from, found = w.nextMagic(from+magicBits, from+256) // past a trailer and a header
	}
	if !found || w.bits(from, magicBits) != blockMagic {
		return false
	}
	to, found := w.nextMagic(from+magicBits+crcBits, from+maxBlockBits)
	if found {
		r.startDecoding(from, to)
	}
	return found
}

func (r *Reader) startDecoding(from, to int64) {
	b := &block{from: from, to: to, done: make(chan struct{})}
	r.decoding = append(r.decoding, b)
	src, buffer := r.window.from(from), r.content[:0]
	r.content = nil // it has all been read
	decode := func() {
		defer close(b.done)
		b.content, b.err = decodeBlock(buffer, src, to-from)
	}
	if r.ahead > 1 {
		go decode()
	} else {
		decode()
	}
}
