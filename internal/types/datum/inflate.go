package datum

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
)

// streamFormat is a compression that a class applies inside its own bytes.
type streamFormat struct {
	newReader func(io.Reader) (io.ReadCloser, error)
	newWriter func(io.Writer) io.WriteCloser
}

var (
	gzipFormat = streamFormat{
		func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
		func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
	}
	zlibFormat = streamFormat{zlib.NewReader, func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }}
)

// expand returns at most limit+1 bytes.
func (f streamFormat) expand(stream []byte, limit int) ([]byte, error) {
	r, err := f.newReader(bytes.NewReader(stream))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(r, int64(limit)+1))
}

// inflate decompresses a stream that has just been read.
func (c *Coder) inflate(f streamFormat, stream []byte) []byte {
	if c.err != nil {
		return nil
	}
	plain, err := f.expand(stream, c.limits.Size-c.inflated)
	if c.inflated += len(plain); c.inflated > c.limits.Size {
		c.failf("decompresses to more than the limit of %d bytes (--max-decompressed-size)", c.limits.Size)
	} else if err != nil {
		c.failAt(c.pos-len(stream), "compressed data: %w", err)
	}
	return plain
}

// deflate returns original if that still holds plain, since compressing again
// would give other bytes than Java's.
func (c *Coder) deflate(f streamFormat, plain, original []byte) []byte {
	if held, err := f.expand(original, len(plain)); err == nil && bytes.Equal(held, plain) {
		return original
	}
	var stream bytes.Buffer
	w := f.newWriter(&stream)
	_, _ = w.Write(plain) // writing to memory cannot fail
	_ = w.Close()
	return stream.Bytes()
}
