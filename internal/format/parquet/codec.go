package parquet

import (
	"bytes"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/s2"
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

// compressPage returns a buffer of the pool.
func compressPage(codec spec.CompressionCodec, page []byte) ([]byte, error) {
	room := bytePool.get(max(s2.MaxEncodedLen(len(page)), lz4.CompressBlockBound(len(page))))
	defer bytePool.put(room)
	var err error
	switch codec {
	case spec.Snappy:
		page = s2.EncodeSnappy(room, page)
	case spec.Lz4Raw:
		var n int
		n, err = lz4.CompressBlock(page, room, nil)
		page = room[:n]
	case spec.Gzip, spec.Zstd:
		hadoop, _ := compress.ByName(hadoopCodecs[codec])
		page, err = hadoop.Compress(room[:0], page)
	}
	return bytePool.add(nil, page), err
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
