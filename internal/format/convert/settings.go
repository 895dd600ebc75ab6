// Package convert copies records between SequenceFiles, JSON Lines, CSV, TSV,
// Parquet and database tables.
//
// Every source yields serialised keys and values with their classes, and every
// sink takes them, so each format is written once and any two can be paired.
package convert

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/format/csvfile"
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
)

// Stream is the path of standard input and output.
const Stream = "-"

// Format is a way to store records. A *Format is a flag value.
type Format string

// The formats. The empty one stands for the one that a path's extension names.
const (
	Seq      Format = "seq"
	JSONL    Format = "jsonl"
	CSV      Format = "csv"
	TSV      Format = "tsv"
	Parquet  Format = "parquet"
	Database Format = "table"
)

var extensions = map[string]Format{
	".seq": Seq, ".jsonl": JSONL, ".ndjson": JSONL, ".json": JSONL,
	".csv": CSV, ".tsv": TSV, ".tab": TSV, ".parquet": Parquet, ".pq": Parquet,
}

// Set reads a format's name.
func (f *Format) Set(name string) error {
	if *f = Format(strings.ToLower(name)); !slices.Contains([]Format{Seq, JSONL, CSV, TSV, Parquet}, *f) {
		return fmt.Errorf("the formats are %s", f.Type())
	}
	return nil
}

// String returns the format's name.
func (f Format) String() string { return string(f) }

// Type lists the names for a help text.
func (Format) Type() string { return "seq|jsonl|csv|tsv|parquet" }

// IsText reports whether a whole file of the format can be compressed.
func (f Format) IsText() bool { return f == JSONL || f == CSV || f == TSV }

// Or returns f if it is set, and otherwise the format that a path shows, which
// is SequenceFile unless its extension says another.
func (f Format) Or(path string) Format {
	_, named := splitName(path)
	switch {
	case database.IsURL(path):
		return Database
	case f != "":
		return f
	case named != "":
		return named
	}
	return Seq
}

// splitName takes a format's extension, and any codec's after it, off a path.
func splitName(path string) (stem string, f Format) {
	stem = path
	if codec, ok := compress.ByExtension(path); ok {
		stem = path[:len(path)-len(codec.Extension())]
	}
	if dot := strings.LastIndexByte(stem, '.'); dot >= 0 {
		if f = extensions[strings.ToLower(stem[dot:])]; f != "" {
			return stem[:dot], f
		}
	}
	return path, ""
}

// Class is what the user has said of the keys or of the values.
type Class struct {
	// Name is the Java class, or empty.
	Name string
	// Schema may give its layout, or be nil.
	Schema *shape.Schema
}

// Settings say how to convert.
type Settings struct {
	FS     storage.FileSystem
	Stdin  io.Reader
	Stdout io.Writer
	// Warn may be called concurrently, and again with the same message.
	Warn    func(message string)
	Workers int

	From, To   Format
	Key, Value Class
	// ValuesOnly leaves the keys out, and makes the value's fields the columns.
	ValuesOnly bool
	// Resolve finds the classes of a SequenceFile's header.
	Resolve func(keyClass, valueClass string, metadata map[string]string) (key, value *datum.Class, err error)
	// Reading and Limits bound what an input may claim. All their limits must be set.
	Reading seqfile.ReaderOptions
	Limits  datum.Limits

	// Compression and Codec are names. Where they are empty, a SequenceFile
	// keeps those of its first input.
	Compression, Codec      string
	SyncInterval, BlockSize int
	// Metadata is added to that of the inputs, less DropMetadata.
	Metadata     map[string]string
	DropMetadata []string
	NoSchema     bool

	Text    lines.Settings
	Dialect csvfile.Dialect
	// Style has an empty separator for the format's own.
	Style       csvfile.Style
	BytesAsText bool
	Nanoseconds bool

	Table, Query, SplitBy string
	// AppendRows adds to a table that has rows, whatever Commit.IfExists says.
	AppendRows bool
	Commit     commit.Options
}

func (s *Settings) warnf(format string, args ...any) { s.Warn(fmt.Sprintf(format, args...)) }

// Input is a file, or a database URL.
type Input struct {
	Path string
	// Size is 0 for a pipe, which can be read only once.
	Size int64
	// Root is the file or folder that the user named, and MapDir the MapFile that Path is the data of.
	Root, MapDir string
}

// name is how messages call the input.
func (in Input) name() string {
	if in.Path == Stream {
		return "standard input"
	}
	return in.Path
}
