package detect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/internal/fs/pin"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// Open opens a file's records. One of no known format is tried as a SequenceFile,
// whose error says what it looks like.
func (f File) Open(ctx context.Context, env *task.Env, found Finding) (*records.Input, error) {
	if found.Format != nil {
		return records.Open(ctx, env, found.Format, f.File)
	}
	if lines := format.ByName("text"); lines != nil && found.Text && DescribesLines(ctx, env) {
		return records.Open(ctx, env, lines, f.File)
	}
	in, err := records.Open(ctx, env, seq.Format, f.File)
	if errors.As(err, new(*seqfile.ForeignError)) {
		err = fmt.Errorf("%w (for JSON Lines, CSV or TSV without its extension, pass --input-format)", err)
	}
	return in, err
}

// DescribesLines reports whether the flags say that a line of text is a Hive row.
func DescribesLines(ctx context.Context, env *task.Env) bool {
	flags, _ := classes.Read(ctx, env) // opening the file reports any fault
	given := flags.Side(format.Value, "", "").Override
	return given != nil && given.Root() != nil && given.Root().Codec == shape.CodecHive
}

// IsEmptyPart reports a file of no bytes that was found in a folder. A job or a
// copy leaves those, and they have no format.
func (f File) IsEmptyPart() bool {
	return f.Size == 0 && f.Stream == nil && f.Claimant == nil && f.Root != f.Path
}

// IsEmptyText tells the part of a reducer that had nothing to say from a file that
// has lost all its bytes, by the parts beside it.
func (f File) IsEmptyText(ctx context.Context, env *task.Env) bool {
	if f.Size > 0 || f.Stream != nil || f.Claimant != nil {
		return false
	}
	dir := storage.Dir(f.Path)
	verdict, _ := taskext.Once(ctx, "holds text "+dir, func() ([]byte, error) {
		entries, err := env.FS.List(ctx, dir)
		finished := false
		for _, entry := range entries {
			finished = finished || storage.Base(entry.Path) == commit.Marker
			if !entry.Dir && entry.Size > 0 && !listing.IsHidden(entry.Path) {
				found, err := File{File: format.File{Info: entry}}.Format(ctx, env)
				return strconv.AppendBool(nil, found.Text), err
			}
		}
		return strconv.AppendBool(nil, finished), err
	})
	return string(verdict) == "true"
}

// OpenText opens a file of text, decompressed as its extension says.
func (f File) OpenText(ctx context.Context, env *task.Env) (io.ReadCloser, error) {
	if f.Stream != nil {
		return io.NopCloser(f.Stream), nil
	}
	file, err := pin.Open(ctx, env.FS, f.Path, f.Version)
	codec, compressed := compress.ByExtension(f.Path)
	if err != nil || !compressed {
		return file, err
	}
	text, err := codec.NewReader(file)
	if err != nil {
		return nil, errors.Join(f.Wrap(err), file.Close())
	}
	return decompressed{text, file}, nil
}

type decompressed struct {
	io.ReadCloser
	file io.Closer
}

func (d decompressed) Close() error { return errors.Join(d.ReadCloser.Close(), d.file.Close()) }
