package convert

import (
	"context"
	"errors"
	"sync"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// chunks is the job's input. A value is some records as the output's format has them.
type chunks struct{ *plan }

type chunk = task.Record[writable.Null, writable.Raw]

func (chunks) Types(context.Context, *task.Env) (*writable.Type[writable.Null], *writable.Type[writable.Raw], error) {
	key, err := writable.Of[writable.Null]()
	return key, writable.RawType(writable.Opaque("marfil.Chunk")), err
}

func (c chunks) Splits(context.Context, *task.Env) ([]task.Split, error) { return c.splits, nil }

// FileBehind implements taskext.FileBacked.
func (c chunks) FileBehind(split task.Split) string {
	path := records.PathOf(split)
	if address, err := database.Parse(path); err == nil {
		return address.File()
	} else if c.pipes[path] == nil {
		return path
	}
	return ""
}

func (c chunks) Open(ctx context.Context, env *task.Env, split task.Split) (_ task.RecordReader[writable.Null, writable.Raw], err error) {
	in := c.pipes[records.PathOf(split)]
	if in != nil {
		split = in.File.Whole()
	} else if in, split, err = records.OpenSplit(ctx, env, split); err != nil {
		return nil, err
	}
	passage, err := c.route.Read(env, in, split)
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return records.Divide(in, func() (task.RecordReader[writable.Null, writable.Raw], error) {
		piece, err := passage.Next()
		if err != nil {
			return nil, err
		}
		return &chunkReader{piece: piece, skipsBad: c.SkipsBad, buffer: buffers.Get().(*[]byte)}, nil
	}), nil
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// chunkReader is a taskext.Chunked. It reuses a chunk's memory, since a job with
// no steps has written each record before it reads the next.
type chunkReader struct {
	piece    *records.Piece
	skipsBad bool
	buffer   *[]byte
	last     records.Chunk
}

func (r *chunkReader) Read(batch []chunk) (n int, err error) {
	*r.buffer, r.last, err = r.piece.Encode((*r.buffer)[:0])
	if refusal, ok := errors.AsType[records.Refusal](err); ok && !r.skipsBad {
		return 0, errors.New(refusal.Error())
	} else if err != nil {
		return 0, err
	}
	batch[0] = chunk{Value: writable.Raw(mem.String(*r.buffer)), Offset: r.last.Offset}
	return 1, nil
}

func (r *chunkReader) Counts() (read, kept int64) { return r.last.Read, r.last.Kept }

func (r *chunkReader) Close() error {
	if r.piece.Close(); cap(*r.buffer) <= 16*format.BatchBytes {
		buffers.Put(r.buffer)
	}
	r.buffer = new([]byte)
	return nil
}
