package format

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/conf/limit"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/task"
)

// The options that several formats honour.
var (
	Compression = option.Declare(option.Option{
		Flag: "compression", Property: property.CompressType, Parse: option.OneOf("none", "record", "block"), Jobs: true,
		Help: "`layout` of a SequenceFile output: none, record or block",
	})
	Codec = option.Declare(option.Option{
		Flag: "codec", Property: property.CompressCodec, Parse: parseCodec, Jobs: true,
		Help: "compress the output with this `codec`: default, deflate, gzip, bzip2, snappy, lz4 or zstd",
	})
	Encoding = option.Declare(option.Option{
		Flag: "encoding", Property: property.Encoding, Jobs: true,
		Help: "character `set` of text input, such as latin1 or utf-16 (default utf-8)",
	})
	BytesAsText = option.Declare(option.Option{
		Flag: "bytes-as-text", Property: "marfil.bytes.astext", Switch: true,
		Help: "BytesWritable and other byte strings are text, rather than hex",
	})
	ValuesOnly = option.Declare(option.Option{
		Flag: "values-only", Property: "marfil.values.only", Switch: true,
		Help: "leave the keys out, and make the value's fields the columns",
	})
	NoSchema = option.Declare(option.Option{
		Flag: "no-schema", Property: property.StampSchema, Switch: true, Help: "do not store schemas in the output",
		Parse: func(on string) (string, error) { return strconv.FormatBool(on != "true"), nil },
	})
	Table = option.Declare(option.Option{
		Flag: "table", Property: "marfil.table",
		Help: "`name` of the table in a database, or as DB.TABLE in --ddl or --metastore",
	})

	maxRecordSize = option.Declare(option.Option{
		Flag: "max-record-size", Property: property.MaxRecordSize, Parse: option.Size, Jobs: true,
		Help: fmt.Sprintf("largest `size` of a record or line (default %v)", bytesize.Size(limit.RecordSize)),
	})
	maxDecompressedSize = option.Declare(option.Option{
		Flag: "max-decompressed-size", Property: property.MaxDecompressedSize, Parse: option.Size, Jobs: true,
		Help: fmt.Sprintf("largest `size` of a decompressed value or block (default %v)", bytesize.Size(limit.DecompressedSize)),
	})
	maxDepth = option.Declare(option.Option{
		Flag: "max-depth", Property: property.MaxDepth, Parse: option.Count, Jobs: true,
		Help: fmt.Sprintf("most `levels` that a value may nest (default %d)", limit.Depth),
	})
	// LimitOptions set the Limits.
	LimitOptions = []*option.Option{maxRecordSize, maxDecompressedSize, maxDepth}
)

func parseCodec(name string) (string, error) {
	name = strings.TrimSpace(name)
	_, err := compress.ByName(name)
	return name, err
}

// Limits bound what a file may make us hold in memory. All are positive.
type Limits struct{ Record, Decompressed, Depth int }

// ReadLimits reads the limits from the properties.
func ReadLimits(conf *task.Conf) (Limits, error) {
	record, recordErr := ReadSize(conf, property.MaxRecordSize)
	decompressed, decompressedErr := ReadSize(conf, property.MaxDecompressedSize)
	depth, depthErr := conf.Int(property.MaxDepth, 0)
	limits := Limits{cmp.Or(record, limit.RecordSize), cmp.Or(decompressed, limit.DecompressedSize), cmp.Or(int(max(depth, 0)), limit.Depth)}
	return limits, errors.Join(recordErr, decompressedErr, depthErr)
}

// Values returns the limits on one value.
func (l Limits) Values() datum.Limits { return datum.Limits{Depth: l.Depth, Size: l.Decompressed} }

// ReadSize reads a property that is a size, or gives 0.
func ReadSize(conf *task.Conf, name string) (int, error) {
	var size bytesize.Size
	if text, ok := conf.Lookup(name); ok {
		if err := size.Set(text); err != nil {
			return 0, fmt.Errorf("property %s: %w", name, err)
		}
	}
	return int(min(size, math.MaxInt)), nil
}

// ReadCodec returns the codec that the properties ask an output to use, or nil.
// Off says that they ask for none, where a format has one by default.
func ReadCodec(conf *task.Conf) (codec *compress.Codec, off bool, err error) {
	_, stated := conf.Lookup(property.Compress)
	if on, err := conf.Bool(property.Compress, false); !on {
		return nil, stated, err
	}
	conf.Lookup(property.CompressType) // RECORD and BLOCK mean the same outside a SequenceFile
	if codec, err = compress.ByName(conf.String(property.CompressCodec, "default")); err == nil {
		err = CheckWritable(codec)
	}
	return codec, false, err
}

// CheckWritable refuses a codec that can only be read.
func CheckWritable(codec *compress.Codec) error {
	_, err := codec.Compress(nil, nil)
	return err
}

// ReadMetadata returns the entries that the properties add to an output's header.
func ReadMetadata(conf *task.Conf) map[string]string {
	metadata := map[string]string{}
	for name := range conf.All() {
		if entry, ok := strings.CutPrefix(name, property.MetadataPrefix); ok {
			metadata[entry] = conf.String(name, "")
		}
	}
	return metadata
}
