// Package lines cuts text into lines, and files of text into Hadoop's splits.
//
// Text is read straight into chunks that never change afterwards, and a line is
// a substring of its chunk: safe to keep, and neither copied nor allocated.
package lines

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/task"
)

// BatchBytes ends a batch early, so that large records do not pile up.
const BatchBytes = 1 << 20

const (
	byteOrderMark = "\xef\xbb\xbf"
	// firstOverrun is how far a scanner first reads past the expected end. That
	// finishes most last lines, and each further read is twice as long.
	firstOverrun = 512
	// never is an offset that no file reaches, with room to add to it.
	never = math.MaxInt64 / 2
)

// ErrShrunk reports a file that ends before the split that is being read does.
var ErrShrunk = errors.New("the file is shorter than when the job began")

// Scanner reads the lines of a stream, or of one split of it.
type Scanner struct {
	ctx      context.Context
	settings Settings
	name     string
	src      io.Reader
	err      error // from src; it counts once rest has been used up

	rest   string // what is left of the current chunk
	offset int64  // of rest
	// lf and cr are the offsets of the next LF and CR, or of the chunk's end if
	// it has none. They are stale when they are less than offset.
	lf, cr int64
	ending string
	mixed  bool // other endings follow a CR LF

	last     int64        // the greatest offset at which a line may start
	findLast func() int64 // for a split that learns its end while reading
	expected int64        // the offset at which reading will probably stop
	promised int64        // an offset that the text was seen to reach
	overrun  int

	decode  func(string) string // for a charset that is decoded line by line
	skipped int64

	line int64    // the number of the next block's first line, or 0
	kept []string // all that was read since Mark
}

// Name returns what errors call the text.
func (s *Scanner) Name() string { return s.name }

// MaxSize returns the limit on a record, in bytes.
func (s *Scanner) MaxSize() int { return s.settings.MaxSize }

// Offset returns where the next line starts.
func (s *Scanner) Offset() int64 { return s.offset }

// Ending returns what ended the last line. It is empty at the end of the text.
func (s *Scanner) Ending() string { return s.ending }

// Read is the Read of a task.RecordReader whose keys are offsets.
func (s *Scanner) Read(batch []task.Record[int64, string]) (n int, err error) {
	for end := s.offset + BatchBytes; ; {
		if n += s.readPlain(batch[n:]); n == len(batch) || n > 0 && s.offset > end {
			return n, nil
		}
		line, offset, err := s.Next()
		if err != nil {
			return n, err
		}
		batch[n] = task.Record[int64, string]{Key: offset, Value: line, Offset: offset}
		n++
	}
}

// readPlain is the hot loop. It takes the lines that need none of Next's care.
func (s *Scanner) readPlain(batch []task.Record[int64, string]) int {
	if s.settings.Delimiter != "" || s.decode != nil || s.offset == 0 {
		return 0
	}
	if s.ending == "\r\n" && !s.mixed {
		return s.readCRLF(batch)
	}
	if s.cr < s.offset {
		return 0
	}
	n, size := s.cutLines(batch, s.rest[:s.cr-s.offset])
	s.advance(size)
	return n
}

// readCRLF takes lines on the guess that all end in CR LF, and then checks it.
func (s *Scanner) readCRLF(batch []task.Record[int64, string]) int {
	n, size := s.cutLines(batch, s.rest)
	s.mixed = strings.Count(s.rest[:size], "\r") != n
	for i := range n {
		record := &batch[i]
		if !strings.HasSuffix(record.Value, "\r") {
			s.mixed = true
			break
		}
		record.Value = record.Value[:len(record.Value)-1]
	}
	if s.mixed {
		return 0
	}
	s.advance(size)
	return n
}

// cutLines cuts text at each LF, and returns how many lines and bytes it took.
func (s *Scanner) cutLines(batch []task.Record[int64, string], text string) (n, start int) {
	offset, last := s.offset, s.last
	longest := uint(min(s.settings.MaxSize, s.settings.skipFrom-2) + 1)
	var room [256 + mem.FindSlack]uint32
	wanted := min(len(batch), len(room)-mem.FindSlack)
	ends := room[:min(wanted, mem.FindAll(room[:wanted+mem.FindSlack], text, '\n'))]
	for ; n < len(ends); n++ {
		end, at := int(ends[n]), offset+int64(start)
		if at > last || uint(end-start) >= longest {
			break
		}
		record := &batch[n]
		record.Key, record.Value, record.Offset = at, text[start:end], at
		start = end + 1
	}
	return n, start
}

// Next returns the next line, without its ending, and its offset. The error is
// io.EOF after the last line.
func (s *Scanner) Next() (line string, offset int64, err error) {
	for s.offset <= s.last {
		offset = s.offset
		line, err = s.take()
		switch size := s.offset - offset; {
		case offset > s.last: // learnt while reading
			return "", 0, io.EOF
		case err != nil:
			return "", 0, err
		case size >= int64(s.settings.skipFrom):
			s.skipped++
			continue
		case size-int64(len(s.ending)) > int64(s.settings.MaxSize):
			return "", 0, s.failTooLong(offset)
		}
		if offset == 0 {
			if line = strings.TrimPrefix(line, byteOrderMark); line == "" && s.ending == "" {
				break
			}
		}
		if s.decode != nil {
			line = s.decode(line)
		}
		return line, offset, nil
	}
	return "", 0, io.EOF
}

// hugeLineTurn lets one scanner at a time gather more than hugeLine bytes, so that
// endless lines cost the limit once, and not once for each core.
var hugeLineTurn = make(chan struct{}, 1)

const hugeLine = 8 << 20

func (s *Scanner) takeTurn() bool {
	select {
	case hugeLineTurn <- struct{}{}:
		return true
	case <-s.ctx.Done():
		return false
	}
}

// take consumes one line. It does not keep the text of one that is to be skipped.
func (s *Scanner) take() (string, error) {
	start := s.offset
	var parts []string
	for hasTurn := false; ; {
		if !hasTurn && parts != nil && s.offset-start > hugeLine {
			if hasTurn = true; !s.takeTurn() {
				return "", s.ctx.Err()
			}
			defer func() { <-hugeLineTurn }()
		}
		part, complete, err := s.step(start)
		switch size := s.offset - start; {
		case err != nil || complete && parts == nil:
			return part, err
		case complete:
			return strings.Join(append(parts, part), ""), nil
		case size >= int64(s.settings.skipFrom):
			parts = nil
		case size > int64(s.settings.MaxSize):
			return "", s.failTooLong(start)
		case part != "":
			parts = append(parts, part)
		}
	}
}

// Skip passes over one line of any length. It stops early, with io.EOF, once no
// line that is wanted can follow.
func (s *Scanner) Skip() error {
	for start := s.offset; s.offset <= s.last; {
		if _, complete, err := s.step(start); complete || err != nil {
			return err
		}
	}
	return io.EOF
}

// step consumes the rest of the line that began at start, or else reads on. A
// line that outgrows a chunk comes in parts, so that it is copied only once.
func (s *Scanner) step(start int64) (part string, complete bool, err error) {
	i, width := s.find()
	if i < 0 && s.err == io.EOF && s.offset+int64(len(s.rest)) > start {
		i = len(s.rest)
	}
	if i >= 0 {
		part, s.ending = s.rest[:i], s.rest[i:i+width]
		s.advance(i + width)
		return part, true, nil
	}
	if s.err != nil {
		return "", false, s.err
	}
	if undecided := max(1, len(s.settings.Delimiter)-1); len(s.rest) > max(undecided, s.settings.chunkSize/2) {
		part = s.rest[:len(s.rest)-undecided]
		s.advance(len(part))
	}
	s.fill()
	return part, false, nil
}

// find returns the index and width of the next ending in rest, or -1.
func (s *Scanner) find() (index, width int) {
	if delimiter := s.settings.Delimiter; delimiter != "" {
		if i := strings.Index(s.rest, delimiter); i >= 0 {
			return i, len(delimiter)
		}
		return -1, 0
	}
	if s.lf < s.offset {
		s.lf = s.locate('\n')
	}
	if s.cr < s.offset {
		s.cr = s.locate('\r')
	}
	switch i := int(min(s.lf, s.cr) - s.offset); {
	case i == len(s.rest):
		return -1, 0
	case s.lf < s.cr:
		return i, 1
	case i+1 == len(s.rest) && s.err != io.EOF: // an LF may follow
		return -1, 0
	case i+1 < len(s.rest) && s.lf == s.cr+1:
		return i, 2
	default:
		return i, 1
	}
}

func (s *Scanner) locate(c byte) int64 {
	if i := strings.IndexByte(s.rest, c); i >= 0 {
		return s.offset + int64(i)
	}
	return s.offset + int64(len(s.rest))
}

func (s *Scanner) advance(n int) {
	s.rest, s.offset = s.rest[n:], s.offset+int64(n)
}

// fill starts a new chunk with what is left of the old one, and reads into it.
func (s *Scanner) fill() {
	size := max(s.settings.chunkSize-len(s.rest), (s.settings.chunkSize+1)/2)
	if due := s.expected - s.offset - int64(len(s.rest)); due < int64(size) {
		s.overrun = min(max(2*s.overrun, firstOverrun), s.settings.chunkSize)
		size = min(size, int(max(due, 0))+s.overrun)
	}
	chunk := make([]byte, len(s.rest)+size)
	text := mem.String(chunk[:s.read(chunk, copy(chunk, s.rest))])
	if s.kept != nil {
		s.kept = append(s.kept, text[len(s.rest):])
	}
	s.rest, s.lf, s.cr = text, -1, -1
}

// read fills chunk, whose first n bytes are the text at s.offset, and returns how far it got.
func (s *Scanner) read(chunk []byte, n int) int {
	err := s.ctx.Err()
	for n < len(chunk) && err == nil {
		var more int
		more, err = s.src.Read(chunk[n:])
		n += more
	}
	if err == io.EOF && s.offset+int64(n) < s.promised {
		err = ErrShrunk
	}
	if s.err = err; err != nil && err != io.EOF {
		s.err = fmt.Errorf("%s: at offset %d of the text: %w", s.name, s.offset+int64(n), err)
	}
	if s.findLast != nil {
		s.last = s.findLast()
	}
	return n
}

// failTooLong ends the scan for good.
func (s *Scanner) failTooLong(offset int64) error {
	s.rest, s.lf, s.cr, s.last = "", -1, -1, never
	s.err = s.settings.TooLong(s.name, offset)
	return s.err
}

// TooLong returns the error for a line that is longer than MaxSize.
func (s Settings) TooLong(name string, offset int64) error {
	return fmt.Errorf("%s: the line at offset %d is longer than the limit of %d bytes; --max-record-size raises it", name, offset, s.MaxSize)
}
