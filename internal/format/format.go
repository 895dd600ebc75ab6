// Package format is the one layer between files and everything that uses records:
// the registry of formats, and what a format implements.
//
// A file is opened as a Source, cut into splits, and a split into pieces, which
// any core decodes into batches. A Sink encodes batches on any core, and the
// results are written in order. A Batch has one of two forms, rows or columns, and
// a format implements only the one that suits it.
package format

import (
	"context"
	"io"

	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// Format is an entry of the registry. Its functions take their settings from the
// properties in env, and their errors name the file.
type Format struct {
	// Name is what --input-format takes, and Title what a sentence calls it.
	Name, Title string
	// Extensions are in lower case, with their dots. New files get the first.
	Extensions []string
	// Magic, if set, recognises the first HeadSize bytes of a file, or all of a shorter one.
	Magic func(head []byte) bool
	// Text marks a format whose files are compressed whole, by a further extension.
	Text bool
	// KeepsMetadata marks one whose copies keep the metadata of their inputs.
	KeepsMetadata bool
	// Reading and Writing are the options that it honours.
	Reading, Writing []*option.Option

	// Claims, if set, takes a path for this format, whatever lies there.
	Claims func(env *task.Env, path string) bool
	// List, if set, takes the place of the function List for a path that is claimed.
	List func(ctx context.Context, env *task.Env, path string) ([]File, error)
	// Open reads no more of a file than tells what it holds.
	Open func(ctx context.Context, env *task.Env, file File) (Source, error)
	// NewSink refuses records or settings that do not suit the format, and writes
	// nothing. It is nil for a format that is only read.
	NewSink func(ctx context.Context, env *task.Env, schema *Schema) (Sink, error)
}

// HeadSize is how much of a file Format.Magic sees.
const HeadSize = 128

// Source is an open file. Its methods are for one goroutine at a time.
type Source interface {
	Header() *Header
	// Read starts on a split, which owns the blocks, row groups or lines that
	// start inside it. It is called at most once. Wanted lists the columns to
	// read, each at most once, and perhaps none; a source of rows ignores it.
	Read(split task.Split, wanted []Wanted) (Reader, error)
	// Close also ends the Reader.
	Close() error
}

// Splitter is a Source that chooses its own splits.
type Splitter interface {
	// Splits is given the file's byte ranges, as Hadoop cuts them. A split's Data
	// comes back to Read.
	Splits(ranges []task.Split) ([]task.Split, error)
}

// Header is what a file says of its records.
type Header struct {
	// Classes are the key's and the value's, in a source of rows.
	Classes [2]*datum.Class
	// Keyless says that the file holds values only, whatever its columns are called.
	Keyless bool

	// Columns is set in a source of columns. It is empty, and Classes nil, for a
	// file that has neither rows nor a header.
	Columns []shape.Field
	// Unnamed says that the columns' names mean nothing.
	Unnamed bool
	// NeverNull, if set, may tell of a column that it holds no NULL.
	NeverNull func(column int) bool

	// Metadata is the file's own names and values.
	Metadata map[string]string
	// Compression and Codec are what a copy in the same format keeps.
	Compression, Codec string
	// Records is their number if the header tells it, and otherwise negative.
	Records int64
	// Splittable says that Read takes any byte range.
	Splittable bool
	// Facts are what else marfil info shows.
	Facts []Fact
}

// Fact is a line of marfil info. Its value is a string, a number or a bool.
type Fact struct {
	Name  string
	Value any
}

// Wanted is a column that a client reads.
type Wanted struct {
	// Index is its place in Header.Columns.
	Index int
	// Type is what the client will make of it. A source may give this type or the
	// column's own, which is then cast. Text is best parsed straight into it, and
	// only the source knows in which zone to show an instant as a wall-clock reading.
	Type *shape.Type
}

// Reader cuts a split into pieces.
type Reader interface {
	// Next returns the next piece, or io.EOF. It does the reading, and as little
	// decoding as it can. Where pieces end depends only on the file and the split.
	Next() (Piece, error)
}

// Piece is some records that have yet to be decoded. It holds all that it needs,
// so it may be read on any goroutine, beside others, and after its Source is closed.
type Piece interface {
	// Read resets b and fills it with the next records, which count even when there
	// is an error. That is io.EOF at the end. After a *task.BadRecord, which is
	// about the record that follows those in b, Read goes on.
	Read(b *Batch) error
	// Place says where a record of the last batch is, as in "line 3".
	Place(row int) string
}

// Sink is the way to write records of one schema. It may be shared.
type Sink interface {
	// Columns returns what an Encoder's batches must hold, or nil for rows.
	Columns() []Column
	// NewEncoder returns an Encoder for one goroutine.
	NewEncoder() Encoder
	// Begin starts a file. Each Write takes whole results of Encoders, one or
	// several, which may come from another process, and does not keep them. Close
	// finishes the file but leaves dst open; it is also called after a failure.
	// The file depends only on the records, not on how they were batched.
	Begin(dst io.Writer) (io.WriteCloser, error)
}

// Stager is a Sink that writes elsewhere than to a file.
type Stager interface {
	// Stage returns the dst for Begin. It gives commit.ErrFinished for an output to be skipped.
	Stage(ctx context.Context, path string, ifExists commit.Policy) (Staged, error)
}

// Staged is an output that has yet to appear.
type Staged interface {
	io.Writer
	Commit(ctx context.Context) error
	Abort(ctx context.Context) error
}

// Encoder appends a batch in the form that its Sink writes, and does all the
// work on it that needs no other batch. It refuses a record with a *RowError.
type Encoder func(dst []byte, b *Batch) ([]byte, error)
