package convert

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/seqfile"
)

// contents describes the records of a source, or of the output.
type contents struct {
	name string
	// classes are the key's and the value's.
	classes [2]*datum.Class
	// valuesOnly is set when the records are rows that never had a key.
	valuesOnly bool
	// header is a SequenceFile's, and otherwise zero.
	header seqfile.Header
}

var sideNames = [2]string{"key", "value"}

// source is one input. Its methods are for one goroutine at a time.
type source interface {
	contents() contents
	// read adds records to a batch until that is full, or gives io.EOF.
	read(b *batch) error
	// newStep returns what finishes, on any core, a record that read has added. It may return nil.
	newStep() step
	// place names a record, given its number and the position that read noted.
	place(number, position int64) string
	close()
}

// sink is the output.
type sink interface {
	// newEncoder returns an encoder for one goroutine.
	newEncoder() encoder
	// finish writes what is left, but does not publish it.
	finish() error
}

// encoder formats records on any core, and is flushed in the records' order.
type encoder interface {
	add(key, value []byte) error
	flush() error
}

// Merge writes the records of all inputs, in order, to one output. That appears
// whole or not at all. It gives commit.ErrFinished for one that is to be skipped.
func (s *Settings) Merge(ctx context.Context, inputs []Input, out string) error {
	switch format := s.To.Or(out); {
	case format == Database:
		return s.toTable(ctx, inputs, out)
	case out == Stream:
		return s.toStream(ctx, inputs, format, out, s.Stdout)
	}
	if err := s.refuseOwnInput(ctx, inputs, out); err != nil {
		return err
	}
	file, err := commit.BeginFile(ctx, s.FS, out, s.Commit)
	if err != nil {
		return err
	}
	if err := s.toStream(ctx, inputs, s.To.Or(out), out, file); err != nil {
		return errors.Join(err, file.Abort(ctx))
	}
	return file.Commit(ctx)
}

func (s *Settings) refuseOwnInput(ctx context.Context, inputs []Input, out string) error {
	if _, err := s.FS.Stat(ctx, out); s.Commit.IfExists != commit.Replace || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, in := range inputs {
		path := in.Path
		if address, err := database.Parse(path); err == nil {
			path = address.File()
		}
		if path == Stream || path == "" {
			continue
		}
		if holds, err := commit.Contains(ctx, s.FS, out, path); err != nil {
			return err
		} else if holds {
			return exit.Usagef("will not replace %s, since it is, or holds, the input %s", out, path)
		}
	}
	return nil
}

func (s *Settings) toStream(ctx context.Context, inputs []Input, format Format, out string, dst io.Writer) error {
	return s.copyAll(ctx, inputs, format, func(c contents) (sink, error) {
		switch format {
		case Seq:
			return s.newSeqSink(dst, c)
		case Parquet:
			return s.newParquetSink(dst, c)
		}
		return s.newTextSink(dst, out, format, c)
	})
}

func (s *Settings) open(ctx context.Context, in Input, to Format) (source, error) {
	switch format := s.From.Or(in.Path); format {
	case Seq:
		return s.openSeq(ctx, in, to)
	case JSONL:
		return s.openJSONL(ctx, in)
	case Parquet:
		return s.openParquet(ctx, in)
	case Database:
		return s.openTable(ctx, in)
	default:
		return s.openCSV(ctx, in, format)
	}
}

func (s *Settings) copyAll(ctx context.Context, inputs []Input, to Format, begin func(contents) (sink, error)) error {
	first, err := s.open(ctx, inputs[0], to)
	if err != nil {
		return err
	}
	defer first.close()
	merged := first.contents()
	// Looking at every header first lets the output take the widest schema.
	for _, in := range inputs[1:] {
		if in.Size == 0 {
			continue
		}
		src, err := s.open(ctx, in, to)
		if err != nil {
			return err
		}
		src.close()
		if merged, err = s.unite(merged, src.contents()); err != nil {
			return err
		}
	}
	merged.valuesOnly = merged.valuesOnly || s.ValuesOnly
	dst, err := begin(merged)
	if err != nil {
		return err
	}
	p := newPipeline(dst, s.Workers)
	if err := p.copy(ctx, first, merged); err != nil {
		return err
	}
	for _, in := range inputs[1:] {
		src, err := s.open(ctx, in, to)
		if err != nil {
			return err
		}
		err = p.copy(ctx, src, merged)
		if src.close(); err != nil {
			return err
		}
	}
	return dst.finish()
}

// nameError puts a file's name before an error, if there is one.
func nameError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}
