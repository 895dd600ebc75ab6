package lines

import (
	"bytes"
	"io"
	"math"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/base/mem"
)

const (
	blockSize = 512 << 10
	// blockSlack is the capacity after a block's text, for code that loads whole words.
	blockSlack = 128
	// largestBlock keeps the places in a block within 32 bits, also once it is decoded.
	largestBlock = math.MaxInt32 / 2
)

var blockMemory = sync.Pool{New: func() any { return new([blockSize + blockSlack]byte) }}

// Block is some whole records of a text. It may be used on any goroutine.
type Block struct {
	// Text is not yet decoded. Its last line has an ending, and 64 more bytes may be loaded.
	Text []byte

	offset  int64
	size    int   // of Text, less an ending that was added
	marked  bool  // a byte order mark is before Text
	line    int64 // the first line's number, or 0 if that is not known
	counted struct{ bytes, lines int }
	memory  *[blockSize + blockSlack]byte
}

// Cutter returns the size of the whole records at the start of text. A CR at the
// very end does not finish one, as an LF may follow.
type Cutter func(text []byte) int

// CutLines is the Cutter for records that are lines.
func CutLines(text []byte) int {
	end := bytes.LastIndexByte(text, '\n') + 1
	if end < len(text) {
		end += bytes.LastIndexByte(text[end:len(text)-1], '\r') + 1
	}
	return end
}

// LongRecord is the error for a record that has not ended within the limit.
type LongRecord struct {
	// Line is its number, or 0.
	Line int64
	// Open says that it has gone past the end of a line.
	Open bool
	error
}

// NextBlock returns about half a megabyte of records, or io.EOF. A Scanner that gives
// blocks gives no more lines, and knows no Delimiter.
func (s *Scanner) NextBlock(cut Cutter) (*Block, error) {
	if s.offset > s.last || s.rest == "" && s.err == io.EOF {
		return nil, io.EOF
	}
	b := new(Block)
	if max(s.expected-s.offset, int64(s.overrun)) > blockSize/8 {
		b.memory = blockMemory.Get().(*[blockSize + blockSlack]byte)
		b.Text = b.memory[:0]
	}
	text, end, err := s.gather(b.Text, cut)
	if err != nil {
		b.Release()
		return nil, err
	}
	b.Text, b.offset, b.line = text[:end], s.offset, s.line
	s.rest, s.offset, s.lf, s.cr = string(text[end:]), s.offset+int64(end), -1, -1
	if b.offset == 0 && strings.HasPrefix(mem.String(b.Text), byteOrderMark) {
		b.Text, b.offset, b.marked = b.Text[len(byteOrderMark):], int64(len(byteOrderMark)), true
	}
	if s.line > 0 {
		s.line += int64(countEndings(b.Text))
	}
	if b.size = len(b.Text); b.size > 0 && b.Text[b.size-1] != '\n' && b.Text[b.size-1] != '\r' {
		b.Text = append(b.Text, '\n')
	}
	return b, nil
}

// gather reads into text until it holds whole records, and returns where they end.
func (s *Scanner) gather(text []byte, cut Cutter) (_ []byte, end int, err error) {
	text = append(withRoom(text, len(s.rest)), s.rest...)
	limit := min(s.settings.MaxSize, largestBlock)
	for size, hasTurn := blockSize, false; ; {
		text = s.readMore(text, size)
		switch end = s.lastEnd(text); {
		case s.offset > s.last, len(text) == 0 && s.err == io.EOF:
			return nil, 0, io.EOF
		case end > 0:
			return text, end, nil
		case s.err == io.EOF:
			return text, len(text), nil
		case s.err == nil && len(text) < size:
			continue
		}
		switch end = cut(text); {
		case end > 0:
			return text, end, nil
		case s.err != nil:
			return nil, 0, s.err
		case len(text) > s.settings.skipFrom:
			if err := s.skipLong(text); err != nil {
				return nil, 0, err
			}
			text = append(withRoom(text[:0], len(s.rest)), s.rest...)
			continue
		case len(text) > limit+1:
			return nil, 0, &LongRecord{s.line, CutLines(text) > 0, s.failTooLong(s.offset)}
		}
		if size = min(4*len(text), limit+2); size > hugeLine && !hasTurn {
			if hasTurn = true; !s.takeTurn() {
				return nil, 0, s.ctx.Err()
			}
			defer func() { <-hugeLineTurn }()
		}
	}
}

// skipLong passes over the line that text starts. What follows it is in s.rest.
func (s *Scanner) skipLong(text []byte) error {
	s.rest, s.lf, s.cr = string(text), -1, -1
	if s.skipped++; s.line > 0 {
		s.line++
	}
	return s.Skip()
}

func withRoom(text []byte, size int) []byte {
	if cap(text) >= size+blockSlack {
		return text
	}
	return append(make([]byte, 0, size+blockSlack), text...)
}

// readMore makes text as long as size, or a little longer than is probably wanted.
func (s *Scanner) readMore(text []byte, size int) []byte {
	if s.err != nil || len(text) >= size {
		return text
	}
	if due := s.expected - s.offset; due < int64(size) {
		s.overrun = min(max(2*s.overrun, firstOverrun), largestBlock)
		size = min(size, max(int(max(due, 0)), len(text))+s.overrun)
	}
	text = withRoom(text, size)
	return text[:s.read(text[:size], len(text))]
}

// lastEnd returns where the last wanted line ends, or 0 if that is not in text.
func (s *Scanner) lastEnd(text []byte) int {
	last := s.last - s.offset
	if last < 0 || last >= int64(len(text)) {
		return 0
	}
	line, size := CutLine(text[last:])
	if end := int(last) + size; size > len(line) && (end < len(text) || text[end-1] == '\n') {
		return end
	}
	return 0
}

// CutLine returns the first line of text, and its size with the ending.
func CutLine(text []byte) (line []byte, size int) {
	// Look only so far at a time, or lines that end in CR would each cost a search to the end.
	const stride = 1024
	for from := 0; from < len(text); from += stride {
		part := text[from:min(from+stride, len(text))]
		end := bytes.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			if cr += from; cr+1 < len(text) && text[cr+1] == '\n' {
				return text[:cr], cr + 2
			}
			return text[:cr], cr + 1
		}
		if end >= 0 {
			return text[:from+end], from + end + 1
		}
	}
	return text, len(text)
}

// countEndings takes a text with as many CRs as LFs to have them in pairs.
func countEndings(text []byte) int {
	lf, cr := bytes.Count(text, []byte("\n")), bytes.Count(text, []byte("\r"))
	if lf == 0 || cr == 0 || lf == cr {
		return max(lf, cr)
	}
	return lf + cr - bytes.Count(text, []byte("\r\n"))
}

// Offset returns the offset in the whole text of the line that starts at Text[at].
func (b *Block) Offset(at int) int64 {
	if at == 0 && b.marked {
		return 0
	}
	return b.offset + int64(at)
}

// Index is the inverse of Offset.
func (b *Block) Index(offset int64) int { return int(max(offset-b.offset, 0)) }

// Line returns the number of the line that starts at Text[at], or 0 if that is not known.
func (b *Block) Line(at int) int64 {
	switch c := &b.counted; {
	case b.line == 0:
		return 0
	case at < c.bytes:
		c.bytes, c.lines = at, c.lines-countEndings(b.Text[at:c.bytes])
	default:
		c.bytes, c.lines = at, c.lines+countEndings(b.Text[c.bytes:at])
	}
	return b.line + int64(b.counted.lines)
}

// Release lets the block's memory be used again.
func (b *Block) Release() {
	if b.Text = nil; b.memory != nil {
		blockMemory.Put(b.memory)
		b.memory = nil
	}
}

// Mark has the Scanner keep what it reads, from the start of the text, for Rewind.
func (s *Scanner) Mark() { s.kept = []string{s.rest} }

// Rewind goes back to a line that was read since Mark, and gives it a number.
func (s *Scanner) Rewind(offset, line int64) {
	s.rest, s.kept = strings.Join(s.kept, "")[offset:], nil
	s.offset, s.line, s.lf, s.cr = offset, line, -1, -1
}

// Number says which line is the next.
func (s *Scanner) Number(line int64) { s.line = line }

// Limit ends the scan before the line that starts at end.
func (s *Scanner) Limit(end int64) { s.last, s.expected, s.promised = end-1, end, end }
