package records

import (
	"errors"
	"fmt"
	"io"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/task"
)

// numberer decodes a file's batches in turn, since only that tells each record's number.
type numberer struct {
	format.Reader
	piece format.Piece
	next  int64
}

// numberedPiece is one batch, already decoded.
type numberedPiece struct {
	batch format.Batch
	first int64
	err   error
}

func (n *numberer) Next() (_ format.Piece, err error) {
	if n.piece == nil {
		if n.piece, err = n.Reader.Next(); err != nil {
			return nil, err
		}
	}
	p := &numberedPiece{first: n.next}
	p.err = n.piece.Read(&p.batch)
	if n.next += int64(p.batch.Len()); errors.As(p.err, new(*task.BadRecord)) {
		n.next++
	} else if p.err != nil {
		n.piece = nil
	}
	return p, nil
}

func (p *numberedPiece) Read(b *format.Batch) (err error) {
	*b, err, p.batch, p.err = p.batch, p.err, format.Batch{}, io.EOF
	return err
}

func (p *numberedPiece) Place(row int) string { return fmt.Sprint("row ", p.first+int64(row)+1) }

// appendNumber appends a record's number as a key.
func appendNumber(dst []byte, coder *datum.Coder, number int64) ([]byte, error) {
	return coder.Append(dst, &datum.Value{Int: number})
}
