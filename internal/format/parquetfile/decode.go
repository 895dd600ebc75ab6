package parquetfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/marfil/marfil/compress"
)

// hadoopCodecs are those whose pages are one stream of Hadoop's.
var hadoopCodecs = map[format.CompressionCodec]string{format.Gzip: "gzip", format.Zstd: "zstd", format.Lz4: "lz4", format.LZO: "lzo"}

// decompress produces exactly size bytes, and never more.
func decompress(codec format.CompressionCodec, data []byte, size int) (page []byte, err error) {
	switch codec {
	case format.Uncompressed:
		page = data
	case format.Snappy:
		if n, _ := snappy.DecodedLen(data); n == size {
			page, err = snappy.Decode(nil, data)
		}
	case format.Brotli:
		page, err = io.ReadAll(io.LimitReader(brotli.NewReader(bytes.NewReader(data)), int64(size)+1))
	case format.Lz4Raw:
		page = make([]byte, max(size, 0))
		var n int
		n, err = lz4.UncompressBlock(data, page)
		page = page[:n]
	default:
		hadoop, unknown := compress.ByName(hadoopCodecs[codec])
		if hadoopCodecs[codec] == "" || unknown != nil {
			return nil, fmt.Errorf("unknown codec %d", codec)
		}
		page, err = hadoop.Decompress(nil, data, max(size, 1))
	}
	if err != nil || len(page) != size {
		return nil, fmt.Errorf("damaged: it does not decompress (%v) to the %d bytes that it claims", codec, size)
	}
	return page, nil
}

var errRuns = errors.New("damaged: its run-length data is malformed")

// decodeRuns decodes count numbers from Parquet's mix of repeated and bit-packed runs.
func decodeRuns[T byte | uint32](dst []T, data []byte, width, count int) ([]T, error) {
	for dst = dst[:0]; len(dst) < count; {
		header, n := binary.Uvarint(data)
		if n <= 0 || width > 32 {
			return nil, errRuns
		}
		packed := header&1 == 1
		run, size := int(min(header>>1, uint64(count))), (width+7)/8
		if packed {
			run *= 8
		}
		if run = min(run, count-len(dst)); packed {
			size = (run*width + 7) / 8
		}
		if data = data[n:]; size > len(data) {
			return nil, errRuns
		}
		if packed {
			dst = unpack(dst, data, width, run)
		} else {
			var word [4]byte
			copy(word[:], data[:size])
			for range run {
				dst = append(dst, T(binary.LittleEndian.Uint32(word[:])))
			}
		}
		data = data[size:]
	}
	return dst, nil
}

func unpack[T byte | uint32](dst []T, data []byte, width, count int) []T {
	var held uint64
	for have := 0; count > 0; count-- {
		for ; have < width; have += 8 {
			held, data = held|uint64(data[0])<<have, data[1:]
		}
		dst = append(dst, T(held&(1<<width-1)))
		held, have = held>>width, have-width
	}
	return dst
}

func decodeLevels(dst, data []byte, greatest, count int) ([]byte, error) {
	if greatest == 0 {
		return nil, nil
	}
	levels, err := decodeRuns(dst, data, bits.Len(uint(greatest)), count)
	for _, level := range levels {
		if int(level) > greatest {
			return nil, errRuns
		}
	}
	return levels, err
}

func decodeIndexes(data []byte, count, entries int) ([]uint32, error) {
	if len(data) == 0 {
		return nil, errRuns
	}
	indexes, err := decodeRuns[uint32](nil, data[1:], int(data[0]), count)
	for _, index := range indexes {
		if int64(index) >= int64(entries) {
			return nil, errors.New("damaged: it points outside its dictionary")
		}
	}
	return indexes, err
}

// values are those of one page, in the plain encoding, except that byte arrays have offsets.
type values struct {
	kind        parquet.Kind
	data        []byte
	offsets     []uint32
	size, count int
}

func decodeValues(physical parquet.Type, encoding format.Encoding, data []byte, count int) (values, error) {
	v := values{kind: physical.Kind(), size: physical.Length() / 8, count: count}
	if v.kind == parquet.FixedLenByteArray {
		v.size = physical.Length()
	}
	if v.kind == parquet.Int32 && encoding == format.DeltaBinaryPacked {
		// DuckDB's unsigned values overflow parquet-go's 32-bit decoder. The low halves are the same.
		physical, v.size = parquet.Int64Type, 8
	}
	var err error
	switch {
	case v.kind == parquet.Boolean && encoding == format.RLE:
		v.size = 1
		v.data, err = decodeRuns[byte](nil, data[min(4, len(data)):], 1, count)
	case v.kind != parquet.ByteArray && encoding == format.Plain:
		v.data = data
	case encoding == format.RLE || claimsMore(encoding, data, count):
		err = fmt.Errorf("damaged: its %v data does not suit it", encoding)
	default:
		err = survive(func() error {
			decoded, err := physical.Decode(physical.NewValues(nil, nil), data, parquet.LookupEncoding(encoding))
			v.data, v.offsets = decoded.Data()
			return err
		})
	}
	if err == nil && !v.complete() {
		err = errors.New("damaged: it has fewer values than it claims")
	}
	return v, err
}

// claimsMore reports whether delta-encoded data, whose third number is its
// count, would make the decoder allocate for more values than the page has.
func claimsMore(encoding format.Encoding, data []byte, count int) bool {
	if encoding != format.DeltaBinaryPacked && encoding != format.DeltaLengthByteArray && encoding != format.DeltaByteArray {
		return false
	}
	s := skipper{rest: data}
	s.varint()
	s.varint()
	return s.varint() > uint64(count)
}

func (v *values) complete() bool {
	switch {
	case v.kind == parquet.ByteArray:
		return len(v.offsets) > v.count || v.count == 0
	case v.size == 0:
		return 8*len(v.data) >= v.count
	}
	return len(v.data)/v.size >= v.count
}

func (v *values) at(i int) stored {
	switch {
	case v.kind == parquet.ByteArray:
		return stored{bytes: v.data[v.offsets[i]:v.offsets[i+1]]}
	case v.kind == parquet.Boolean && v.size == 0:
		return stored{bits: int64(v.data[i/8] >> (i % 8) & 1)}
	case v.kind == parquet.Boolean:
		return stored{bits: int64(v.data[i] & 1)}
	case v.kind == parquet.Int32, v.kind == parquet.Float:
		return stored{bits: int64(int32(binary.LittleEndian.Uint32(v.data[v.size*i:])))}
	case v.kind == parquet.Int64, v.kind == parquet.Double:
		return stored{bits: int64(binary.LittleEndian.Uint64(v.data[8*i:]))}
	}
	return stored{bytes: v.data[i*v.size : (i+1)*v.size]}
}
