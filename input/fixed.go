package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/task"
)

// Fixed reads records of length bytes each, as FixedLengthInputFormat does. If
// length is 0, Hadoop's property for it counts. The key is the record's byte
// offset. Bytes that are left over at the end of a file are a bad record.
func Fixed(length int, paths ...string) task.Input[int64, []byte] {
	return fixed{length: length, paths: paths}
}

type fixed struct {
	task.Derived[int64, []byte]
	length int
	paths  []string
}

func (in fixed) recordLength(env *task.Env) (length int64, err error) {
	if length = int64(in.length); length == 0 {
		length, err = env.Conf.Int(property.RecordLength, 0)
	}
	limit, limitErr := lines.MaxRecordSize(env.Conf)
	switch {
	case err != nil || limitErr != nil:
		return 0, errors.Join(err, limitErr)
	case length < 1:
		return 0, fmt.Errorf("fixed-length input needs a record length of 1 or more, as in -D %s=100", property.RecordLength)
	case length > int64(limit):
		return 0, fmt.Errorf("the record length %d is more than the limit of %d bytes; --max-record-size raises it", length, limit)
	}
	return length, nil
}

func (in fixed) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	if _, err := in.recordLength(env); err != nil {
		return nil, err
	}
	return task.FileSplits(ctx, env, in.paths, task.FileRules{Splittable: func(path string) bool {
		_, compressed := compress.ByExtension(path)
		return !compressed
	}})
}

func (in fixed) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[int64, []byte], error) {
	length, err := in.recordLength(env)
	if err != nil {
		return nil, err
	}
	file, err := env.FS.Open(ctx, split.Path)
	if err != nil {
		return nil, err
	}
	r := &fixedReader{path: split.Path, file: file, src: io.NopCloser(file), length: length, end: split.Start + split.Length}
	if codec, compressed := compress.ByExtension(split.Path); compressed {
		r.end = unknownEnd
		r.src, err = codec.NewReader(file)
	} else if r.offset = (split.Start + length - 1) / length * length; r.offset > 0 && r.offset < r.end {
		_, err = file.Seek(r.offset, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", split.Path, err), file.Close())
	}
	return r, nil
}

const (
	// fixedChunkSize is how much is read at a time, and so what a kept record pins.
	fixedChunkSize = 64 << 10
	// unknownEnd is the end of a compressed file.
	unknownEnd = math.MaxInt64
)

type fixedReader struct {
	path                string
	file, src           io.ReadCloser
	length, offset, end int64
	chunk               []byte // what has been read from offset on
	err                 error  // from src
}

func (r *fixedReader) Read(batch []task.Record[int64, []byte]) (int, error) {
	for n := range batch {
		if r.offset >= r.end {
			return n, io.EOF
		}
		if len(r.chunk) == 0 && n > 0 {
			return n, nil
		}
		if len(r.chunk) == 0 {
			r.fill()
		}
		if int64(len(r.chunk)) < r.length {
			return n, r.finish()
		}
		batch[n] = task.Record[int64, []byte]{Key: r.offset, Value: r.chunk[:r.length:r.length], Offset: r.offset}
		r.chunk, r.offset = r.chunk[r.length:], r.offset+r.length
	}
	return len(batch), nil
}

// fill reads whole records, as far as there are any.
func (r *fixedReader) fill() {
	records := (min(r.end-r.offset, fixedChunkSize) + r.length - 1) / r.length
	r.chunk = make([]byte, 0, records*r.length)
	for len(r.chunk) < cap(r.chunk) && r.err == nil {
		var n int
		n, r.err = r.src.Read(r.chunk[len(r.chunk):cap(r.chunk)])
		r.chunk = r.chunk[:len(r.chunk)+n]
	}
}

// finish says why no whole record follows.
func (r *fixedReader) finish() error {
	left := r.chunk
	if r.err == io.EOF && r.offset+int64(len(left)) < r.end && r.end != unknownEnd {
		r.err = lines.ErrShrunk
	}
	r.chunk, r.end = nil, 0
	switch {
	case r.err != io.EOF:
		return fmt.Errorf("%s: at offset %d: %w", r.path, r.offset+int64(len(left)), r.err)
	case len(left) == 0:
		return io.EOF
	}
	return &task.BadRecord{Path: r.path, Offset: r.offset, Content: string(left),
		Err: fmt.Errorf("a partial record: the file ends after %d of its %d bytes", len(left), r.length)}
}

func (r *fixedReader) Close() error { return errors.Join(r.src.Close(), r.file.Close()) }
