package compress

import (
	"bufio"
	"io"
	"io/fs"
	"strings"
	"sync"
)

var readBuffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// NewReader decompresses a whole file: all streams up to the end of r. Snappy
// and LZ4 files may also be in those projects' standard frame formats. A file of no
// bytes is empty in every codec. Closing the result does not close r.
func (c *Codec) NewReader(r io.Reader) (io.ReadCloser, error) {
	buffer := readBuffers.Get().(*bufio.Reader)
	buffer.Reset(r)
	var decoder io.ReadCloser
	err := more(buffer)
	switch grouped, isGrouped := c.format.(*groupFormat); {
	case err == io.EOF:
		decoder, err = io.NopCloser(strings.NewReader("")), nil
	case err != nil:
	case isGrouped:
		decoder, err = grouped.openFile(buffer)
	default:
		decoder, err = c.format.open(buffer)
	}
	if err != nil {
		return nil, c.explain(err)
	}
	return &reader{codec: c, buffer: buffer, decoder: decoder}, nil
}

// reader repeats its first error, and guards the pooled decoder after Close.
type reader struct {
	codec   *Codec
	buffer  *bufio.Reader
	decoder io.ReadCloser
	err     error
}

func (r *reader) Read(p []byte) (n int, err error) {
	if r.err != nil || len(p) == 0 {
		return 0, r.err
	}
	n, r.err = r.decoder.Read(p)
	if r.err != nil && r.err != io.EOF {
		r.err = r.codec.explain(r.err)
	}
	return n, r.err
}

func (r *reader) Close() error {
	if r.decoder == nil {
		return nil
	}
	err := r.decoder.Close()
	r.buffer.Reset(nil)
	readBuffers.Put(r.buffer)
	*r = reader{err: fs.ErrClosed}
	return err
}

// more returns io.EOF if src is at its end, and nil if a byte follows.
func more(src source) error {
	if _, err := src.ReadByte(); err != nil {
		return err
	}
	return src.UnreadByte()
}

// cutShort turns an end of input where more is due into io.ErrUnexpectedEOF.
func cutShort(err error) error {
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}
