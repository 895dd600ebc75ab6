package seqfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/conf/limit"
	"github.com/marfil/marfil/schema"
	"github.com/marfil/marfil/storage"
)

const (
	// These three are Hadoop's.
	defaultSyncInterval  = 100 << 10
	defaultBlockSize     = 1_000_000
	defaultIndexInterval = 128
)

// ReaderOptions are a reader's settings. The zero value is ready to use.
type ReaderOptions struct {
	// FS is where paths are opened. The default is storage.Default().
	FS storage.FileSystem
	// Name is how errors call the file. The default is its path.
	Name string
	// Workers is how many cores decompress blocks. The default is all of them.
	Workers int
	// MaxRecordSize limits a key and its value together, in bytes. The default
	// is 256 MiB.
	MaxRecordSize int
	// MaxDecompressedSize limits what one value or block may decompress to, in
	// bytes. The default is 256 MiB.
	MaxDecompressedSize int
	// MaxDepth limits how deeply a decoded value may nest. The default is 100.
	MaxDepth int
	// KeySchema and ValueSchema describe the classes of a file that has no
	// schema, as one from Java, so that its fields can be matched by name with a
	// Go struct's. They override a stored schema. Raw readers ignore them.
	KeySchema, ValueSchema *schema.Schema
}

func (o ReaderOptions) withDefaults() ReaderOptions {
	o.Workers = positiveOr(o.Workers, runtime.GOMAXPROCS(0))
	o.MaxRecordSize = positiveOr(o.MaxRecordSize, limit.RecordSize)
	o.MaxDecompressedSize = positiveOr(o.MaxDecompressedSize, limit.DecompressedSize)
	return o
}

// WriterOptions are a writer's settings. The zero value writes an uncompressed
// file.
type WriterOptions struct {
	// FS is where paths are created. The default is storage.Default().
	FS          storage.FileSystem
	Compression Compression
	// Codec is a codec's short name or Java class. With compression, the default
	// is Hadoop's DefaultCodec, which is zlib.
	Codec string
	// Metadata goes into the header.
	Metadata map[string]string
	// NoSchema keeps the schemas of struct types out of the metadata.
	NoSchema bool
	// SyncInterval is the least number of bytes between sync entries, outside
	// block compression. The default is 102,400.
	SyncInterval int
	// BlockSize is how many bytes of keys and values close a block. The default
	// is 1,000,000.
	BlockSize int
	// IndexInterval is the least number of records between the entries of a
	// MapFile's index. The default is 128.
	IndexInterval int
	// Marker is the 16-byte sync marker, for reproducible files. It must not
	// occur in the records. The default is random.
	Marker []byte
	// Workers is how many cores compress blocks. The default is all of them.
	Workers int
}

func (o WriterOptions) withDefaults() WriterOptions {
	o.SyncInterval = positiveOr(o.SyncInterval, defaultSyncInterval)
	o.BlockSize = positiveOr(o.BlockSize, defaultBlockSize)
	o.IndexInterval = positiveOr(o.IndexInterval, defaultIndexInterval)
	o.Workers = positiveOr(o.Workers, runtime.GOMAXPROCS(0))
	return o
}

// header checks the options, and returns the header of a new file.
func (o WriterOptions) header(keyClass, valueClass string) (Header, error) {
	h := Header{
		Version: currentVersion, KeyClass: keyClass, ValueClass: valueClass,
		Compression: o.Compression, Metadata: maps.Clone(o.Metadata), Marker: slices.Clone(o.Marker),
	}
	switch {
	case keyClass == "" || valueClass == "":
		return h, errors.New("a SequenceFile needs the names of its key and value classes")
	case max(len(keyClass), len(valueClass)) > maxClassName:
		return h, fmt.Errorf("a class name is longer than %d bytes", maxClassName)
	case o.Compression < None || o.Compression > Block:
		return h, fmt.Errorf("unknown compression %d", o.Compression)
	case o.Compression == None && o.Codec != "":
		return h, fmt.Errorf("codec %s needs record or block compression", o.Codec)
	case o.Marker != nil && len(o.Marker) != markerSize:
		return h, fmt.Errorf("a sync marker has %d bytes, not %d", markerSize, len(o.Marker))
	case o.Marker == nil:
		h.Marker = make([]byte, markerSize)
		_, _ = rand.Read(h.Marker) // never fails
	}
	if o.Compression != None {
		codec, err := writingCodec(cmp.Or(o.Codec, defaultCodec))
		if err != nil {
			return h, err
		}
		h.Codec = codec.Class()
	}
	h.Length = int64(len(h.appendTo(nil)))
	return h, nil
}

// writingCodec refuses a codec that can only be read before a file is begun.
func writingCodec(name string) (*compress.Codec, error) {
	codec, err := compress.ByName(name)
	if err != nil {
		return nil, err
	}
	_, err = codec.Compress(nil, nil)
	return codec, err
}

func positiveOr(n, fallback int) int {
	if n > 0 {
		return n
	}
	return fallback
}

func orDefaultFS(fs storage.FileSystem) storage.FileSystem {
	if fs == nil {
		return storage.Default()
	}
	return fs
}
