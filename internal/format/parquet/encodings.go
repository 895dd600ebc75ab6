package parquet

import (
	"errors"
	"fmt"

	spec "github.com/parquet-go/parquet-go/format"
)

var (
	errFewer = errors.New("damaged: it has fewer values than it claims")
	errDelta = errors.New("damaged: its delta-encoded data is malformed")
)

// toPlain gives a page's values the plain encoding, with a byte for each boolean.
// The result is data itself, or else a buffer that the page comes to own.
func (c *chunkReader) toPlain(p *page, encoding spec.Encoding, data []byte, count int) (plain []byte, err error) {
	kind, width := c.leaf.element.Type.V, c.leaf.width
	if count*width > c.limits.Decompressed {
		return nil, overLimit("the page", int64(count*width), c.limits)
	}
	switch {
	case kind == spec.Boolean && encoding == spec.RLE:
		plain = p.buffer(count)
		err = decodeLevels(plain, data[min(4, len(data)):], 1)
	case kind == spec.Boolean && encoding == spec.Plain:
		if count > 8*len(data) {
			return nil, errFewer
		}
		plain = p.buffer(count)
		unpackLevels(plain, data, 1)
	case encoding == spec.Plain || encoding == spec.ByteStreamSplit && width > 0:
		if plain = data; len(data) < count*width || width == 0 && len(data) < 4*count {
			return nil, errFewer
		}
		if encoding == spec.ByteStreamSplit {
			plain = p.buffer(count * width)
			joinStreams(plain, data, width)
		}
	case encoding == spec.DeltaBinaryPacked && (kind == spec.Int32 || kind == spec.Int64):
		plain = p.buffer(count * width)
		_, err = decodeDeltas(plain, data, width)
	case (encoding == spec.DeltaLengthByteArray || encoding == spec.DeltaByteArray) && (kind == spec.ByteArray || kind == spec.FixedLenByteArray):
		return c.decodeDeltaArrays(p, data, count, encoding == spec.DeltaByteArray)
	default:
		err = fmt.Errorf("cannot read %v values in the encoding %d, %[2]v", kind, encoding)
	}
	return plain, err
}

// joinStreams undoes the encoding that stores all first bytes, then all second ones.
func joinStreams(dst, data []byte, width int) {
	for stream := range width {
		for i, b := range data[stream*(len(data)/width):][:len(dst)/width] {
			dst[i*width+stream] = b
		}
	}
}

func (s *skipper) zigzag() int64 {
	n := s.varint()
	return int64(n>>1) ^ -int64(n&1)
}

// decodeDeltas fills dst, which has slack, with integers of 4 or 8 bytes, and returns
// what follows them. It sums in 64 bits, as DuckDB does for both.
func decodeDeltas(dst, data []byte, width int) (rest []byte, err error) {
	const largestBlock = 1 << 20
	s := skipper{rest: data}
	blockSize, parts, count, value := s.varint(), s.varint(), s.varint(), s.zigzag()
	if s.err != nil || count != uint64(len(dst)/width) || blockSize > largestBlock || parts == 0 || parts > blockSize || blockSize%(8*parts) != 0 {
		return nil, errDelta
	}
	room, partSize := dst[:cap(dst)], int(blockSize/parts)
	deltas := make([]int64, min(partSize, int(count)))
	le.PutUint64(room, uint64(value))
	for at := width; at < len(dst); {
		least, widths := s.zigzag(), s.rest
		if s.skip(parts); s.err != nil {
			return nil, errDelta
		}
		for _, bitWidth := range widths[:parts] {
			n := min(partSize, (len(dst)-at)/width)
			if n == 0 {
				break
			}
			if bitWidth > 64 || n*int(bitWidth) > 8*len(s.rest) {
				return nil, errDelta
			}
			unpack(deltas[:n], s.rest, int(bitWidth))
			s.rest = s.rest[min(len(s.rest), partSize/8*int(bitWidth)):]
			for _, delta := range deltas[:n] {
				value += least + delta
				le.PutUint64(room[at:], uint64(value))
				at += width
			}
		}
	}
	return s.rest, nil
}

// decodeDeltaArrays reads byte arrays that are stored as their lengths and then
// their bytes. If prefixed, each begins with a part of the one before.
func (c *chunkReader) decodeDeltaArrays(p *page, data []byte, count int, prefixed bool) (plain []byte, err error) {
	prefixes, suffixes := p.buffer(4*count), p.buffer(4*count)
	if clear(prefixes); prefixed {
		data, err = decodeDeltas(prefixes, data, 4)
	}
	if err == nil {
		data, err = decodeDeltas(suffixes, data, 4)
	}
	size, length, left := 0, 0, len(data)
	for i := 0; i < len(prefixes) && err == nil; i += 4 {
		prefix, suffix := int(le.Uint32(prefixes[i:])), int(le.Uint32(suffixes[i:]))
		if left -= suffix; prefix > length || left < 0 || c.leaf.width > 0 && prefix+suffix != c.leaf.width {
			err = errDelta
		}
		length = prefix + suffix
		size += length
	}
	if err != nil {
		return nil, err
	}
	if size > c.limits.Decompressed {
		return nil, overLimit("the page", int64(size), c.limits)
	}
	plain = p.buffer(size + 4*count)[:0]
	for i, previous := 0, 0; i < len(prefixes); i += 4 {
		prefix, suffix := le.Uint32(prefixes[i:]), le.Uint32(suffixes[i:])
		if c.leaf.width == 0 {
			plain = le.AppendUint32(plain, prefix+suffix)
		}
		start := len(plain)
		plain = append(append(plain, plain[previous:][:prefix]...), data[:suffix]...)
		previous, data = start, data[suffix:]
	}
	return plain, nil
}
