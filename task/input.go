// Package task holds what an input or output format needs from a job: splits,
// settings, counters, and the interfaces that a format implements.
package task

import (
	"context"
	"fmt"

	"github.com/marfil/marfil/writable"
)

// Source is something that a job can read records from: an Input, or a dataset
// that an earlier step made.
type Source[K, V any] interface {
	// Types describes the keys and values. It may look at the data to do so.
	Types(ctx context.Context, env *Env) (*writable.Type[K], *writable.Type[V], error)
}

// Input is an input format. Its methods may be called concurrently, and Open
// may be called in another process than Splits.
type Input[K, V any] interface {
	Source[K, V]
	// Splits cuts the input into pieces, in input order, that together hold
	// each record once.
	Splits(ctx context.Context, env *Env) ([]Split, error)
	// Open starts reading one split.
	Open(ctx context.Context, env *Env, split Split) (RecordReader[K, V], error)
}

// Split is a piece of an input. It holds only data, so that it can travel.
type Split struct {
	// Path names the file, or describes any other source. Messages show it.
	Path string
	// Start and Length are the byte range. For other sources Length is a weight.
	Start, Length int64
	// Hosts are the machines that hold the bytes, if known.
	Hosts []string
	// Data is for the format's own use.
	Data []byte
	// Version is the file's storage.Info.Version when the split was made, if
	// known. A job refuses to read another.
	Version string
}

// Record is one input record and the place where it starts.
type Record[K, V any] struct {
	Key   K
	Value V
	// Offset is the byte offset in the file, or the row number in the split.
	Offset int64
}

// RecordReader reads the records of one split.
type RecordReader[K, V any] interface {
	// Read fills the start of batch and returns how many records it holds,
	// which count even when there is an error. The error is io.EOF at the end
	// of the split. After a *BadRecord, Read continues with the next record.
	// Keys and values must be safe to keep.
	Read(batch []Record[K, V]) (int, error)
	// Close releases the reader.
	Close() error
}

// BadRecord is the failure of one record, which a job can be told to skip.
type BadRecord struct {
	Path   string
	Offset int64
	// Content is the whole record, as text.
	Content string
	Err     error
}

// Error names the file, the offset and the cause, and quotes the record's start.
func (e *BadRecord) Error() string {
	const shown = 200
	more := ""
	if len(e.Content) > shown {
		more = fmt.Sprintf(" (%d bytes in all)", len(e.Content))
	}
	return fmt.Sprintf("%s: record at offset %d, %q%s: %v", e.Path, e.Offset, e.Content[:min(shown, len(e.Content))], more, e.Err)
}

// Unwrap returns the cause.
func (e *BadRecord) Unwrap() error { return e.Err }
