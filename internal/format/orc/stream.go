package orc

import (
	"errors"
	"fmt"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/base/inflate"
	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/conf/bytesize"
)

// compression is how a file's streams are stored: as they are, or in chunks.
type compression struct {
	codec
	chunkSize int
	// ahead lets another core decompress a stream's next chunk.
	ahead bool
}

// streamKind is a stream's number in a stripe's footer.
type streamKind uint64

const (
	presentStream streamKind = iota
	dataStream
	lengthStream
	dictionaryStream
	_
	secondaryStream
	indexStream
	streamKinds
)

var streamNames = [streamKinds]string{"PRESENT", "DATA", "LENGTH", "DICTIONARY_DATA", "", "SECONDARY", "ROW_INDEX"}

var errShort = errors.New("it ends before its last value")

// stream gives the content of a stored stream, and decompresses it a chunk at a
// time. The first fault sticks, and after it the stream is empty.
type stream struct {
	compression
	// stored is what has yet to be decompressed, and unread what has yet to be used.
	stored, unread []byte
	buffer         []byte
	err            error
	// next, if set, will have the chunk that stored starts with.
	next chan chunk
	// kind and offset, its place in the file, are for messages.
	kind   streamKind
	offset uint64
}

func (c compression) open(stored []byte) *stream {
	if c.decode == nil {
		return &stream{unread: stored}
	}
	return &stream{compression: c, stored: stored}
}

func tooLarge(limit int) error {
	return fmt.Errorf("it holds more than the limit of %v (--max-decompressed-size)", bytesize.Size(limit))
}

// readAll returns the whole content of a stream.
func (c compression) readAll(stored []byte, limit int) ([]byte, error) {
	s := c.open(stored)
	for s.buffer = s.unread; len(s.stored) > 0 && len(s.buffer) <= limit; {
		s.appendChunk()
	}
	if len(s.buffer) > limit {
		return nil, tooLarge(limit)
	}
	return s.buffer, s.err
}

func (s *stream) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.stored, s.unread = nil, nil
}

// check returns the stream's fault, if it has one.
func (s *stream) check() error {
	if s.err == nil {
		return nil
	} else if s.offset == 0 {
		return fmt.Errorf("its %s stream is missing", streamNames[s.kind])
	}
	return fmt.Errorf("its %s stream at offset %d: %w", streamNames[s.kind], s.offset, s.err)
}

// window returns the unread bytes: at least n, unless the stream has fewer.
func (s *stream) window(n int) []byte {
	if len(s.unread) < n && len(s.stored) > 0 {
		s.refill(n)
	}
	return s.unread
}

func (s *stream) refill(n int) {
	for s.buffer = append(s.buffer[:0], s.unread...); len(s.buffer) < n && len(s.stored) > 0; {
		s.appendChunk()
	}
	if s.err == nil {
		s.unread = s.buffer
	}
}

// chunk is the content of a chunk, and the stored bytes after it.
type chunk struct {
	content, rest []byte
	err           error
}

func (s *stream) appendChunk() {
	var c chunk
	var spare []byte
	if s.next == nil {
		c = s.readChunk(s.buffer, s.stored)
		s.buffer = c.content
	} else {
		c = <-s.next
		s.buffer, spare = append(s.buffer, c.content...), c.content[:0]
	}
	if s.stored, s.next = c.rest, nil; c.err != nil {
		s.fail(c.err)
	} else if s.ahead && len(s.stored) > 0 {
		s.next = make(chan chunk, 1)
		go s.sendChunk(s.next, spare, s.stored)
	}
}

func (c compression) sendChunk(to chan<- chunk, dst, stored []byte) {
	var next chunk
	next.err = parallel.Guard(func() error {
		next = c.readChunk(dst, stored)
		return next.err
	})
	to <- next
}

// readChunk appends to dst the content of the chunk that stored starts with.
func (c compression) readChunk(dst, stored []byte) chunk {
	const headerSize = 3
	if len(stored) < headerSize {
		return chunk{err: errors.New("a chunk's header is cut short")}
	}
	header := int(stored[0]) | int(stored[1])<<8 | int(stored[2])<<16
	size, rest := header>>1, stored[headerSize:]
	if size > len(rest) {
		return chunk{err: fmt.Errorf("a chunk claims %d bytes, and %d are left", size, len(rest))}
	} else if isOriginal := header&1 == 1; isOriginal {
		return chunk{content: append(dst, rest[:size]...), rest: rest[size:]}
	}
	dst, err := c.decode(dst, rest[:size], c.chunkSize)
	if errors.Is(err, compress.ErrTooLarge) || errors.Is(err, inflate.ErrTooLarge) {
		err = fmt.Errorf("it holds more than the file's block size of %d bytes", c.chunkSize)
	}
	if err != nil {
		return chunk{err: fmt.Errorf("a %s chunk is damaged: %w", c.name, err)}
	}
	return chunk{content: dst, rest: rest[size:]}
}

// appendTo appends the next n bytes, and takes memory only for those that exist.
func (s *stream) appendTo(dst []byte, n int) []byte {
	for n > 0 {
		part := s.window(1)
		if len(part) == 0 {
			s.fail(errShort)
			break
		}
		part = part[:min(n, len(part))]
		dst, s.unread, n = append(dst, part...), s.unread[len(part):], n-len(part)
	}
	return dst
}
