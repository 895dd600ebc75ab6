package compress

import (
	"bytes"
	"io"

	"github.com/ulikunitz/xz"
)

type xzFormat struct{}

func (xzFormat) compress(dst, _ []byte) ([]byte, error) { return dst, errReadOnly }

func (f xzFormat) decompress(dst, src []byte, limit int) ([]byte, error) {
	r, err := f.open(bytes.NewReader(src))
	if err != nil {
		return dst, err
	}
	return appendAll(dst, r, limit)
}

func (xzFormat) open(src source) (io.ReadCloser, error) {
	r, err := xz.NewReader(&xzSource{src: src})
	return io.NopCloser(r), err
}

// xzSource ends only after a stream's footer and its padding of zeros. The
// decoder would also accept an end between two blocks.
type xzSource struct {
	src  io.Reader
	tail [2]byte
}

func (s *xzSource) Read(p []byte) (int, error) {
	n, err := s.src.Read(p)
	for _, b := range p[:n] {
		if b != 0 {
			s.tail = [2]byte{s.tail[1], b}
		}
	}
	if string(s.tail[:]) != "YZ" {
		err = cutShort(err)
	}
	return n, err
}
