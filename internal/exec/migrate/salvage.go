package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// salvage is a local copy of what could be read of a damaged SequenceFile.
type salvage struct {
	path string
	size int64
	lost manifest.Lost
}

// cope prepares to read an item more carefully, or returns why it has failed.
func (m *mover) cope(ctx context.Context, env *task.Env, it *item, fault error) (err error) {
	bad := errors.As(fault, new(*task.BadRecord))
	damage := errors.Is(fault, seqfile.ErrCorrupt) || errors.Is(fault, seqfile.ErrTruncated)
	switch {
	case it.allowance == 0 && (bad || damage) && !m.Check:
		return fmt.Errorf("%w; --skip-bad saves the rest", fault)
	case it.allowance > 0 && bad && !it.careful:
		it.careful = true
		return nil
	case it.allowance > 0 && damage && it.salvaged == nil && it.Split == nil:
		if it.salvaged, err = m.salvage(ctx, env, it); err != nil {
			return fmt.Errorf("%w; and it cannot be salvaged: %s", fault, cause(string(it.Path), err))
		}
		return it.refuseLoss(it.salvaged.lost, fault)
	}
	return fault
}

func (it *item) refuseLoss(lost manifest.Lost, last error) error {
	if lost.Count() <= it.allowance {
		return nil
	}
	return fmt.Errorf("it has more than %d bad records and damaged ranges, such as: %s", it.allowance, cause(string(it.Path), last))
}

func (m *mover) salvage(ctx context.Context, env *task.Env, it *item) (s *salvage, err error) {
	pinned := *env
	pinned.FS, s = it.pinned(env.FS), new(salvage)
	if s.path, err = m.localPath(); err != nil {
		return nil, err
	}
	r, err := seq.OpenRaw(ctx, &pinned, it.file())
	if err != nil {
		return nil, err
	}
	var size counting
	err = write(ctx, storage.Default(), s.path, false, func(file io.Writer) error {
		h := r.Header()
		w, err := seqfile.NewRawWriter(io.MultiWriter(file, &size), h.KeyClass, h.ValueClass, seqfile.WriterOptions{Metadata: h.Metadata})
		if err != nil {
			return err
		}
		return cmp.Or(r.Recover(w.Write, func(loss seqfile.Loss) {
			s.lost.Add(manifest.Lost{Ranges: 1, Bytes: loss.End - loss.Start, First: []manifest.Loss{{Start: loss.Start, End: loss.End, Cause: cause(string(it.Path), loss.Cause)}}})
		}), w.Close())
	})
	s.size = int64(size)
	return s, cmp.Or(err, r.Close())
}

// copySkipping is Passage.Copy on one core, and goes past bad records.
func copySkipping(ctx context.Context, it *item, passage *records.Passage, dst io.Writer) (rows int64, _ error) {
	var data []byte
	for {
		piece, err := passage.Next()
		if err == io.EOF {
			return rows, nil
		}
		for err == nil {
			var chunk records.Chunk
			if data, chunk, err = piece.Encode(data[:0]); err == nil {
				_, err = dst.Write(data)
				rows, err = rows+chunk.Kept, cmp.Or(err, context.Cause(ctx))
			} else if bad, ok := errors.AsType[*task.BadRecord](err); ok {
				it.Lost.Add(manifest.Lost{Records: 1, First: []manifest.Loss{{Start: bad.Offset, Cause: bad.Err.Error(), Content: fmt.Sprintf("%.500s", bad.Content)}}})
				err = it.refuseLoss(it.Lost, err)
			}
		}
		if err != io.EOF {
			return rows, err
		}
	}
}
