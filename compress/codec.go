// Package compress reads and writes the streams of Hadoop's compression codecs.
//
//	Name     Extension     Stream
//	default  .deflate      zlib, with its header and Adler-32
//	deflate  .deflate      the same, under another class name
//	gzip     .gz           gzip members
//	bzip2    .bz2          bzip2; the leading "BZ" is optional on reading
//	snappy   .snappy       groups of raw Snappy chunks
//	lz4      .lz4          groups of raw LZ4 blocks
//	lzo      .lzo_deflate  groups of raw LZO1X blocks; reading only
//	zstd     .zst          Zstandard frames
//	xz       .xz           xz streams; reading only
//
// A group is its decoded size, then chunks until that many bytes have come out.
// A chunk is its stored size and its bytes. Both sizes are big-endian int32s,
// and there is no checksum.
//
// Streams that follow each other are read as one. A stream that is cut short
// gives an error that matches io.ErrUnexpectedEOF, wherever the format can tell.
// Compressed bytes may differ from Hadoop's, and between versions of marfil.
package compress

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// ErrTooLarge reports data that decompresses to more than the caller's limit.
var ErrTooLarge = errors.New("compress: the data decompresses to more than the limit")

// Codec is one of Hadoop's compression codecs. It is safe for concurrent use.
type Codec struct {
	name, class, extension string
	// aliases are other classes that write the same streams.
	aliases []string
	format  format
}

// format is a stream layout, which several codecs may share.
type format interface {
	// compress appends one complete stream.
	compress(dst, src []byte) ([]byte, error)
	// decompress appends at most limit bytes, or fails with ErrTooLarge.
	decompress(dst, src []byte, limit int) ([]byte, error)
	// open reads streams until the end of src.
	open(src source) (io.ReadCloser, error)
}

// source can be read byte by byte, so a decoder stops exactly at a stream's end.
type source interface {
	io.Reader
	io.ByteScanner
}

const hadoopPackage = "org.apache.hadoop.io.compress."

var codecs = []*Codec{
	{"default", hadoopPackage + "DefaultCodec", ".deflate", nil, zlibFormat},
	{"deflate", hadoopPackage + "DeflateCodec", ".deflate", nil, zlibFormat},
	{"gzip", hadoopPackage + "GzipCodec", ".gz", []string{"io.airlift.compress.gzip.JdkGzipCodec"}, gzipFormat},
	{"bzip2", hadoopPackage + "BZip2Codec", ".bz2", nil, bzip2Format{}},
	{"snappy", hadoopPackage + "SnappyCodec", ".snappy", []string{"io.airlift.compress.snappy.SnappyCodec"}, snappyFormat},
	{"lz4", hadoopPackage + "Lz4Codec", ".lz4", []string{"io.airlift.compress.lz4.Lz4Codec"}, lz4Format},
	{"zstd", hadoopPackage + "ZStandardCodec", ".zst", []string{"io.airlift.compress.zstd.ZstdCodec", "zstandard"}, zstdFormat{}},
	{"lzo", "com.hadoop.compression.lzo.LzoCodec", ".lzo_deflate", []string{"io.airlift.compress.lzo.LzoCodec", hadoopPackage + "LzoCodec"}, lzoFormat},
	{"xz", "io.sensesecure.hadoop.xz.XZCodec", ".xz", nil, xzFormat{}},
}

// ByName finds a codec by its short name or its Java class, in any letter case.
// The class's package may be left out.
func ByName(name string) (*Codec, error) {
	matches := func(known string) bool {
		return strings.EqualFold(name, known) || strings.EqualFold(name, known[strings.LastIndexByte(known, '.')+1:])
	}
	var names []string
	for _, c := range codecs {
		if matches(c.name) || matches(c.class) || slices.ContainsFunc(c.aliases, matches) {
			return c, nil
		}
		names = append(names, c.name)
	}
	return nil, fmt.Errorf("unknown codec %.200q; the codecs are %s", name, strings.Join(names, ", "))
}

// ByExtension finds the codec of a whole file by its name's ending, in any
// letter case.
func ByExtension(path string) (*Codec, bool) {
	extension := path[max(0, strings.LastIndexByte(path, '.')):]
	if strings.EqualFold(extension, ".lzo") {
		extension = ".lzo_deflate" // so that lzop's container is named, not read as text
	}
	for _, c := range codecs {
		if strings.EqualFold(extension, c.extension) {
			return c, true
		}
	}
	return nil, false
}

// Name returns the short name, such as gzip.
func (c *Codec) Name() string { return c.name }

// Class returns the Java class that a SequenceFile header names.
func (c *Codec) Class() string { return c.class }

// Extension returns the ending of a whole file's name, such as .gz.
func (c *Codec) Extension() string { return c.extension }

// Compress appends src to dst as one complete stream. For a codec that can only
// be read, the error matches errors.ErrUnsupported.
func (c *Codec) Compress(dst, src []byte) ([]byte, error) {
	out, err := c.format.compress(dst, src)
	if err != nil {
		return dst, c.explain(err)
	}
	return out, nil
}

// trustedSize is how much Decompress allocates before it knows that the whole
// result is within the limit. Larger results are decoded twice, first only to
// be measured, so that a bomb costs time but no memory.
const trustedSize = 8 << 20

// Decompress appends the content of the streams in src to dst. If that is more
// than limit bytes, the error matches ErrTooLarge. After an error the result is dst.
func (c *Codec) Decompress(dst, src []byte, limit int) ([]byte, error) {
	trusted := min(max(limit, 0), max(trustedSize, cap(dst)-len(dst)))
	out, err := c.format.decompress(dst, src, trusted)
	if errors.Is(err, ErrTooLarge) && trusted < limit {
		var size int
		if size, err = c.measure(src, limit); err == nil {
			out, err = c.format.decompress(slices.Grow(dst, size+1), src, size)
		}
	}
	switch {
	case err == nil:
		return out, nil
	case errors.Is(err, ErrTooLarge):
		return dst, fmt.Errorf("%w of %d bytes", ErrTooLarge, limit)
	}
	return dst, c.explain(err)
}

func (c *Codec) measure(src []byte, limit int) (int, error) {
	r, err := c.format.open(bytes.NewReader(src))
	if err != nil {
		return 0, err
	}
	defer r.Close() //nolint:errcheck // only returns the decoder to its pool
	size, err := io.Copy(io.Discard, io.LimitReader(r, min(int64(limit), 1<<62)+1))
	if size > int64(limit) {
		return 0, ErrTooLarge
	}
	return int(size), err
}

// explain names the codec in an error.
func (c *Codec) explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the %s stream is cut short: %w", c.name, io.ErrUnexpectedEOF)
	}
	return fmt.Errorf("%s stream: %w", c.name, err)
}

// appendAll appends all that r yields, if that is at most limit bytes.
func appendAll(dst []byte, r io.Reader, limit int) ([]byte, error) {
	start := len(dst)
	for {
		if len(dst) == cap(dst) {
			dst = slices.Grow(dst, max(len(dst)-start, 512))
		}
		n, err := r.Read(dst[len(dst):cap(dst)])
		dst = dst[:len(dst)+n]
		switch {
		case len(dst)-start > limit:
			return dst, ErrTooLarge
		case err == io.EOF:
			return dst, nil
		case err != nil:
			return dst, err
		}
	}
}

// appender is an io.Writer that appends to a slice.
type appender struct{ bytes []byte }

func (a *appender) Write(p []byte) (int, error) {
	a.bytes = append(a.bytes, p...)
	return len(p), nil
}

// take returns the slice and forgets it, so that a pool does not pin it.
func (a *appender) take() []byte {
	out := a.bytes
	a.bytes = nil
	return out
}
