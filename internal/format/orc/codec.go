package orc

import (
	"bytes"
	"io"
	"slices"

	"github.com/anchore/go-lzo"
	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/base/inflate"
)

// largestChunk is what the three bytes of a chunk's header can count.
const largestChunk = 1 << 23

type codec struct {
	name string
	// decode appends a chunk's content, which is at most limit bytes. It is nil for no codec.
	decode func(dst, chunk []byte, limit int) ([]byte, error)
}

// codecs are in the order of their numbers in a postscript.
var codecs = [...]codec{
	{"none", nil}, {"zlib", inflate.Append}, {"snappy", decodeSnappy}, {"lzo", unsized(lzo.Decompress)},
	{"lz4", unsized(lz4.UncompressBlock)}, {"zstd", decodeZstd}, {"brotli", decodeBrotli},
}

func decodeBrotli(dst, chunk []byte, limit int) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	n, err := out.ReadFrom(io.LimitReader(brotli.NewReader(bytes.NewReader(chunk)), int64(limit)+1))
	if n > int64(limit) {
		err = compress.ErrTooLarge
	}
	return out.Bytes(), err
}

func decodeZstd(dst, chunk []byte, limit int) ([]byte, error) {
	zstd, err := compress.ByName("zstd")
	if err == nil {
		dst, err = zstd.Decompress(dst, chunk, limit)
	}
	return dst, err
}

func decodeSnappy(dst, chunk []byte, limit int) ([]byte, error) {
	size, err := snappy.DecodedLen(chunk)
	if err != nil {
		return dst, err
	} else if size > limit {
		return dst, compress.ErrTooLarge
	}
	return unsized(func(chunk, into []byte) (int, error) {
		if len(into) < size {
			return 0, snappy.ErrCorrupt
		}
		_, err := snappy.Decode(into, chunk)
		return size, err
	})(dst, chunk, size)
}

// unsized adapts a decoder that needs room for all that a chunk may hold.
func unsized(decode func(chunk, into []byte) (int, error)) func(dst, chunk []byte, limit int) ([]byte, error) {
	return func(dst, chunk []byte, limit int) ([]byte, error) {
		room := min(limit, 256*len(chunk)) // none of these codecs gets more out of a byte
		dst = slices.Grow(dst, room)
		n, err := decode(chunk, dst[len(dst):len(dst)+room:len(dst)+room])
		if err != nil {
			return dst, err
		}
		return dst[:len(dst)+n], nil
	}
}
