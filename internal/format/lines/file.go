package lines

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/base/bunzip"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/task"
)

// SkippedCounter counts the lines that were skipped for their length.
const SkippedCounter = "SKIPPED_LONG_LINES"

// File is a Scanner over a part of an open file.
type File struct {
	*Scanner
	env     *task.Env
	closers []io.Closer
}

// Seekable reports whether a file's lines can be found from any byte offset.
func (s Settings) Seekable(path string) bool {
	_, compressed := compress.ByExtension(path)
	return !compressed && !s.transcodes()
}

// Splittable reports whether OpenSplit can read a part of the file.
func (s Settings) Splittable(path string) bool { return s.Seekable(path) || s.splitsByBlocks(path) }

func (s Settings) splitsByBlocks(path string) bool {
	codec, compressed := compress.ByExtension(path)
	return compressed && codec.Name() == "bzip2" && !s.transcodes() && !overlapsItself(s.Delimiter)
}

// OpenSplit reads the lines of one of task.FileSplits. A line belongs to the split
// that holds the last byte of the line ending before it, or the first byte of the
// delimiter before it, and a file's first line to its first split.
func (s Settings) OpenSplit(ctx context.Context, env *task.Env, split task.Split) (*File, error) {
	return open(ctx, env, split.Path, func(f *File, file io.ReadSeeker) error {
		width := int64(max(1, len(s.Delimiter)))
		switch {
		case s.splitsByBlocks(split.Path) && split.Length > 0:
			if err := seekForward(file, split.Start); err != nil {
				return err
			}
			blocks := bunzip.NewRangeReader(file, split.Start, split.Start+split.Length, env.Workers)
			f.closers = append(f.closers, blocks)
			f.Scanner = s.NewScanner(ctx, split.Path, blocks)
			f.offset = split.Start
			f.findLast = func() int64 { return split.Start + min(blocks.Owned(), never) - 1 + width }
			if split.Start == 0 { // it owns the first line, even if it owns no block
				return nil
			}
			return f.Skip()
		case !s.Seekable(split.Path):
			err := f.scanStream(ctx, s, split.Path, &promisedReader{file, split.Length})
			f.expected = 4 * split.Length // a guess, which spares small files a whole chunk
			return err
		}
		from, err := safeStart(ctx, file, split.Start, s.Delimiter)
		if err != nil {
			return err
		}
		f.Scanner = s.NewScanner(ctx, split.Path, file)
		f.offset, f.expected = from, split.Start+split.Length
		f.last, f.promised = max(0, f.expected-1+width), f.expected
		for split.Start > 0 && f.offset < split.Start+width && err == nil {
			err = f.Skip()
		}
		return err
	})
}

// OpenRange reads the lines that start in [from, to), where from is the start of
// a line. In a file that is not Seekable, these are offsets in the decoded text.
func (s Settings) OpenRange(ctx context.Context, env *task.Env, path string, from, to int64) (*File, error) {
	return open(ctx, env, path, func(f *File, file io.ReadSeeker) error {
		err := f.scanStream(ctx, s, path, file)
		switch {
		case err != nil:
			return err
		case s.Seekable(path):
			err = seekForward(file, from)
		default:
			_, err = io.CopyN(io.Discard, f.src, from)
		}
		if err == io.EOF {
			return ErrShrunk
		}
		if f.offset = from; to < never {
			f.Limit(to)
		}
		return err
	})
}

// OpenAll reads all the lines of a file.
func (s Settings) OpenAll(ctx context.Context, env *task.Env, path string) (*File, error) {
	return s.OpenRange(ctx, env, path, 0, never)
}

// OpenFile reads all the lines of a file or a pipe. The caller is to Inspect them.
func (s Settings) OpenFile(ctx context.Context, env *task.Env, file format.File) (*File, error) {
	f, source := &File{env: env}, file.Stream
	if source == nil {
		opened, err := env.FS.Open(ctx, file.Path)
		if err != nil {
			return nil, err
		}
		f.closers, source = []io.Closer{opened}, &promisedReader{opened, file.Size}
	}
	if err := f.scanStream(ctx, s, file.Name(), source); err != nil {
		return nil, errors.Join(file.Wrap(err), f.Close())
	}
	if f.line = 1; file.Stream == nil && s.Seekable(file.Path) {
		f.expected = file.Size
	} else if file.Size > 0 {
		f.expected = 8 * file.Size // a guess, which spares small files a whole block
	}
	return f, nil
}

// promisedReader fails if a file ends before it has given the bytes that it was listed with.
type promisedReader struct {
	file io.Reader
	due  int64
}

func (r *promisedReader) Read(p []byte) (int, error) {
	n, err := r.file.Read(p)
	if r.due -= int64(n); err == io.EOF && r.due > 0 {
		err = ErrShrunk
	}
	return n, err
}

// open opens a file and has position set its Scanner up.
func open(ctx context.Context, env *task.Env, path string, position func(*File, io.ReadSeeker) error) (*File, error) {
	file, err := env.FS.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	f := &File{env: env, closers: []io.Closer{file}}
	switch err = position(f, file); {
	case err == io.EOF: // no line starts in the split
		f.last, err = -1, nil
	case err == nil:
		err = f.warnOfKind()
	case f.Scanner == nil || f.err == nil:
		err = fmt.Errorf("%s: %w", path, err)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *File) warnOfKind() error {
	kind, err := f.Inspect()
	if kind != "" {
		f.env.Warnf("%s is read as text, but looks like %s", f.name, kind)
	}
	return err
}

// scanStream reads the file from its start, through its codec if it has one.
func (f *File) scanStream(ctx context.Context, s Settings, path string, file io.Reader) error {
	f.Scanner = s.NewScanner(ctx, path, file)
	codec, compressed := compress.ByExtension(path)
	if !compressed {
		return nil
	}
	text, err := codec.NewReader(file)
	if err == nil {
		f.closers = append(f.closers, text)
		f.Scanner = s.NewScanner(ctx, path, text)
	}
	return err
}

// seekForward positions a file that has just been opened.
func seekForward(file io.Seeker, offset int64) (err error) {
	if offset > 0 {
		_, err = file.Seek(offset, io.SeekStart)
	}
	return err
}

// Close closes the file, and counts the lines that were skipped.
func (f *File) Close() (err error) {
	if f.Scanner != nil && f.skipped > 0 {
		f.env.Counters.Add(SkippedCounter, f.skipped)
		f.skipped = 0
	}
	for i := len(f.closers) - 1; i >= 0; i-- {
		err = errors.Join(err, f.closers[i].Close())
	}
	f.closers = nil
	return err
}
