package records

import (
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// watchSeparators warns if a split's first Hive rows seem to part their lists and
// maps otherwise than the schema says, since they would be read as single items.
func watchSeparators(env *task.Env, in *Input, reader format.Reader) format.Reader {
	class := in.Schema.Classes[format.Value]
	if class.Type.Codec != shape.CodecHive || in.IsTable() {
		return reader
	}
	return &watcher{reader, func(b *format.Batch) {
		rows := make([][]byte, min(b.Len(), 200))
		for i := range rows {
			_, rows[i] = b.Row(i)
		}
		if doubt := class.DoubtSeparators(rows); doubt != "" {
			env.Warnf("%s", doubt)
		}
	}}
}

// watcher shows a reader's first batch to a function.
type watcher struct {
	format.Reader
	look func(*format.Batch)
}

func (w *watcher) Next() (format.Piece, error) {
	piece, err := w.Reader.Next()
	if err == nil && w.look != nil {
		piece, w.look = &watchedPiece{piece, w.look}, nil
	}
	return piece, err
}

type watchedPiece struct {
	format.Piece
	look func(*format.Batch)
}

func (p *watchedPiece) Read(b *format.Batch) error {
	err := p.Piece.Read(b)
	if p.look != nil {
		p.look(b)
		p.look = nil
	}
	return err
}
