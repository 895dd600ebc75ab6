package avro

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/marfil/marfil/internal/conf/bytesize"
)

const (
	magic    = "Obj\x01"
	syncSize = 16
	// mostMetadata is how many entries a header may have.
	mostMetadata = 1 << 16
	// mostEmptyRecords bounds a block's records where they take no bytes.
	mostEmptyRecords = 1 << 24
)

var errCutShort = errors.New("the file is cut short")

func tooLarge(limit int) error {
	return fmt.Errorf("it holds more than the limit of %v (--max-decompressed-size)", bytesize.Size(limit))
}

// container reads the frame of a file: its header, and blocks between sync markers.
type container struct {
	in     *bufio.Reader
	offset int64
	limit  int

	metadata map[string]string
	sync     []byte
}

// ReadByte lets binary.ReadVarint read, whose encoding is Avro's.
func (c *container) ReadByte() (byte, error) {
	b, err := c.in.ReadByte()
	if err == io.EOF {
		return 0, errCutShort
	}
	c.offset++
	return b, err
}

// appendBytes takes memory only for bytes that exist.
func (c *container) appendBytes(dst []byte, size int64) ([]byte, error) {
	for size > 0 {
		part := int(min(size, int64(max(len(dst), 1<<20))))
		dst = slices.Grow(dst, part)
		n, err := io.ReadFull(c.in, dst[len(dst):len(dst)+part])
		if dst, size, c.offset = dst[:len(dst)+n], size-int64(n), c.offset+int64(n); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return dst, errCutShort
		} else if err != nil {
			return dst, err
		}
	}
	return dst, nil
}

// appendSized reads a size, and that many bytes.
func (c *container) appendSized(dst []byte) ([]byte, error) {
	switch size, err := binary.ReadVarint(c); {
	case err != nil:
		return dst, err
	case size < 0:
		return dst, fmt.Errorf("it claims a size of %d bytes", size)
	case size > int64(c.limit):
		return dst, tooLarge(c.limit)
	default:
		return c.appendBytes(dst, size)
	}
}

func (c *container) readHeader() error {
	if head, err := c.appendBytes(nil, int64(len(magic))); err != nil && !errors.Is(err, errCutShort) {
		return err
	} else if string(head) != magic {
		return errors.New("it is not an Avro container file")
	}
	err := c.readMetadata()
	if err == nil {
		c.sync, err = c.appendBytes(nil, syncSize)
	}
	if err != nil {
		return fmt.Errorf("the header, at offset %d: %w", c.offset, err)
	}
	return nil
}

func (c *container) readMetadata() error {
	c.metadata = map[string]string{}
	for entries := 0; ; {
		count, err := binary.ReadVarint(c)
		if count < 0 && err == nil {
			_, err = binary.ReadVarint(c) // their size in bytes
		}
		if count == 0 || err != nil {
			return err
		}
		for count = max(count, -count); count != 0; count-- {
			if entries++; entries > mostMetadata {
				return fmt.Errorf("it has more than %d entries", mostMetadata)
			} else if c.offset > int64(c.limit) {
				return tooLarge(c.limit)
			}
			name, err := c.appendSized(nil)
			if err != nil {
				return err
			}
			value, err := c.appendSized(nil)
			if err != nil {
				return err
			}
			c.metadata[string(name)] = string(value)
		}
	}
}

// passSync goes past the next sync marker, or as far as shows that none starts before end.
func (c *container) passSync(end int64) (found bool, err error) {
	for c.offset < end {
		window, err := c.in.Peek(c.in.Size())
		at := bytes.Index(window, c.sync)
		passed := at + syncSize
		if at < 0 && err == io.EOF {
			return false, nil
		} else if at < 0 && err != nil {
			return false, err
		} else if at < 0 {
			passed = len(window) - syncSize + 1
		}
		n, err := c.in.Discard(passed)
		if c.offset += int64(n); at >= 0 || err != nil {
			return true, err
		}
	}
	return false, nil
}

// block is some records. Its bytes end at end in those of its piece.
type block struct {
	offset, records int64
	end             int
}

// readBlock appends a block's bytes. At the end of the file it returns io.EOF.
func (c *container) readBlock(dst []byte) (_ []byte, b block, err error) {
	if _, err := c.in.Peek(1); err != nil {
		return dst, b, err
	}
	b.offset = c.offset
	if b.records, err = binary.ReadVarint(c); err == nil {
		dst, err = c.appendSized(dst)
	}
	if b.end = len(dst); err == nil {
		dst, err = c.appendBytes(dst, syncSize)
	}
	if err == nil && !bytes.Equal(dst[b.end:], c.sync) {
		err = errors.New("it does not end with the file's sync marker")
	}
	if err != nil {
		err = fmt.Errorf("the block at offset %d: %w", b.offset, err)
	}
	return dst[:b.end], b, err
}
