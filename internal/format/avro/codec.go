package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/klauspost/compress/snappy"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/base/inflate"
)

// decompressor appends a block's content, which is at most limit bytes.
type decompressor func(dst, block []byte, limit int) ([]byte, error)

// findCodec returns nil for blocks that are stored as they are.
func findCodec(name string) (decompressor, error) {
	switch name {
	case "", "null":
		return nil, nil
	case "deflate":
		return inflate.Append, nil
	case "snappy":
		return decodeSnappy, nil
	case "zstandard":
		name = "zstd"
		fallthrough
	case "bzip2", "xz":
		codec, err := compress.ByName(name)
		return codec.Decompress, err
	}
	return nil, fmt.Errorf("its codec %q is not supported: deflate, snappy, bzip2, xz and zstandard are", name)
}

func decodeSnappy(dst, block []byte, limit int) ([]byte, error) {
	end := max(0, len(block)-crc32.Size)
	size, err := snappy.DecodedLen(block[:end])
	if err != nil || size > 256*end { // no byte gives more
		return dst, snappy.ErrCorrupt
	} else if size > limit {
		return dst, compress.ErrTooLarge
	}
	dst = slices.Grow(dst, size)
	content, err := snappy.Decode(dst[len(dst):len(dst)+size], block[:end])
	if err == nil && crc32.ChecksumIEEE(content) != binary.BigEndian.Uint32(block[end:]) {
		err = errors.New("its checksum is wrong")
	}
	return dst[:len(dst)+size], err
}
