package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	spec "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/task"
)

var (
	// hadoopCodecs are those whose pages are one stream of Hadoop's.
	hadoopCodecs  = map[spec.CompressionCodec]string{spec.Gzip: "gzip", spec.Zstd: "zstd", spec.Lz4: "lz4", spec.LZO: "lzo"}
	writingCodecs = map[string]spec.CompressionCodec{"none": spec.Uncompressed, "snappy": spec.Snappy, "gzip": spec.Gzip, "zstd": spec.Zstd, "lz4": spec.Lz4Raw}
)

func chooseCodec(conf *task.Conf) (spec.CompressionCodec, error) {
	name, err := format.ReadCodecName(conf, "snappy")
	codec, ok := writingCodecs[name]
	if !ok {
		return 0, exit.Usagef("the codecs of Parquet are snappy, gzip, zstd and lz4, not %s", name)
	}
	return codec, err
}

// Pages have checksums of their own. Coding all literals matters for numbers, which seldom repeat.
var zstdEncoders = sync.Pool{New: func() any {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true), zstd.WithWindowSize(2*pageBytes),
		zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true)) // fails only for wrong options
	return e
}}

// compressPage returns a buffer of the pool. Packed says that the page is unlikely to shrink.
func compressPage(codec spec.CompressionCodec, page []byte, packed bool) ([]byte, error) {
	room := bytePool.get(lz4.CompressBlockBound(len(page)) + slack)
	var err error
	switch codec {
	case spec.Snappy:
		page = appendSnappy(room[:0], page, packed)
	case spec.Lz4Raw:
		var n int
		n, err = lz4.CompressBlock(page, room, nil)
		page = room[:n]
	case spec.Zstd:
		e := zstdEncoders.Get().(*zstd.Encoder)
		defer zstdEncoders.Put(e)
		page = e.EncodeAll(page, room[:0])
	case spec.Gzip:
		page, err = appendGzip(room[:0], page)
	default:
		page = append(room[:0], page...)
	}
	if len(page) > len(room)/2 {
		return page, err
	}
	defer bytePool.put(room)
	return bytePool.add(nil, page), err
}

// The library's lower levels fall short of zlib's default.
var gzipWriters = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, 7) // fails only for a wrong level
	return w
}}

func appendGzip(dst, page []byte) ([]byte, error) {
	w, out := gzipWriters.Get().(*gzip.Writer), bytes.NewBuffer(dst)
	defer gzipWriters.Put(w)
	w.Reset(out)
	_, err := w.Write(page)
	err = errors.Join(err, w.Close())
	w.Reset(io.Discard)
	return out.Bytes(), err
}

// appendSnappy compresses 64 KiB at a time, as the reference does. With tables that
// small, the thorough encoder is nearly as fast as the quick one, which falls short of the reference.
func appendSnappy(dst, page []byte, packed bool) []byte {
	const blockSize = 1<<16 - 1
	encode := s2.EncodeSnappyBetter
	if packed {
		encode = s2.EncodeSnappy
	}
	room := bytePool.get(s2.MaxEncodedLen(min(len(page), blockSize)))
	defer bytePool.put(room)
	dst = binary.AppendUvarint(dst, uint64(len(page)))
	for block := range slices.Chunk(page, blockSize) {
		encoded := encode(room, block)
		_, sizeEnd := binary.Uvarint(encoded)
		dst = append(dst, encoded[sizeEnd:]...)
	}
	return dst
}

// greatestRatio is more than Snappy and LZ4 can expand their data by.
const greatestRatio = 256

// decompressPage returns exactly size bytes, in a buffer of the pool.
func decompressPage(codec spec.CompressionCodec, data []byte, size int) (page []byte, err error) {
	// Only data that proves to be larger gets more room than this.
	room := bytePool.get(max(0, min(size, greatestRatio*len(data))))
	switch codec {
	case spec.Snappy:
		if n, _ := s2.DecodedLen(data); n == len(room) {
			page, err = s2.Decode(room, data)
		}
	case spec.Brotli:
		buffer := bytes.NewBuffer(room[:0])
		_, err = buffer.ReadFrom(io.LimitReader(brotli.NewReader(bytes.NewReader(data)), int64(size)+1))
		page = buffer.Bytes()
	case spec.Lz4Raw:
		page, err = rawLZ4(room, data)
	default:
		hadoop, unknown := compress.ByName(hadoopCodecs[codec])
		if hadoopCodecs[codec] == "" || unknown != nil {
			return nil, fmt.Errorf("unknown codec %d", codec)
		}
		// Some writers put raw blocks under the number of Hadoop's LZ4.
		if page, err = hadoop.Decompress(room[:0], data, max(size, 1)); codec == spec.Lz4 && (err != nil || len(page) != size) {
			page, err = rawLZ4(room, data)
		}
	}
	if err != nil || len(page) != size {
		return nil, fmt.Errorf("damaged: it does not decompress (%v) to the %d bytes that it claims", codec, size)
	}
	return page, nil
}

func rawLZ4(room, data []byte) ([]byte, error) {
	n, err := lz4.UncompressBlock(data, room)
	return room[:n], err
}
