package records

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/task"
)

// sifter passes a piece's batches to a step, and sorts out the records that the step refuses.
type sifter struct {
	file  format.File
	piece format.Piece
	batch *format.Batch
	// pending is what is left of the batch, last first; then comes err, from the piece.
	pending []span
	err     error
}

// span is some records of the batch, or one that was refused.
type span struct {
	start, end int
	refusal    error
}

// retrySize keeps a batch of many bad records from being copied for each.
const retrySize = 64

// Refusal is a record that could not be passed on.
type Refusal struct {
	*task.BadRecord
	place string
}

// Error names the file, the place and the cause.
func (r Refusal) Error() string { return fmt.Sprintf("%s: %s%v", r.Path, r.place, r.Err) }

// Unwrap returns the record, which a job may skip.
func (r Refusal) Unwrap() error { return r.BadRecord }

// next has step succeed once, on records that start at a row of the piece's last
// batch, or returns a Refusal or the piece's own error. Step must change nothing when it fails.
func (s *sifter) next(step func(b *format.Batch, start int) error) error {
	for {
		if len(s.pending) == 0 {
			if err := s.err; err != nil {
				if bad, ok := errors.AsType[*task.BadRecord](err); ok {
					// The place of a line or a row says more than its offset.
					if s.err = nil; strings.HasPrefix(bad.Err.Error(), "line ") || strings.HasPrefix(bad.Err.Error(), "row ") {
						return Refusal{BadRecord: bad}
					}
				}
				return err
			}
			s.err = s.piece.Read(s.batch)
			s.push(span{end: s.batch.Len()})
			continue
		}
		at := s.pending[len(s.pending)-1]
		if s.pending = s.pending[:len(s.pending)-1]; at.refusal != nil {
			return s.refuse(at.start, at.refusal)
		}
		b := s.batch
		if at.end-at.start < b.Len() {
			b = b.Slice(at.start, at.end)
		}
		err := step(b, at.start)
		refusal, ok := errors.AsType[*format.RowError](err)
		if !ok {
			return s.file.Wrap(err)
		}
		row := at.start + refusal.Row
		middle := min(row+1+retrySize, at.end)
		s.push(span{at.start, row, nil}, span{row, row + 1, refusal.Err}, span{row + 1, middle, nil}, span{middle, at.end, nil})
	}
}

func (s *sifter) push(spans ...span) {
	for _, at := range slices.Backward(spans) {
		if at.start < at.end {
			s.pending = append(s.pending, at)
		}
	}
}

// ended reports that next has only io.EOF left to give.
func (s *sifter) ended() bool { return len(s.pending) == 0 && s.err == io.EOF }

func (s *sifter) refuse(row int, cause error) error {
	bad := &task.BadRecord{Path: s.file.Name(), Offset: s.batch.Offsets[row], Content: show(s.batch, row), Err: cause}
	return Refusal{bad, s.piece.Place(row) + ": "}
}

func plainPrinter(v *column.Vector) column.Printer {
	return column.NewPrinter(v.Type, datum.ForType("", v.Type).NewCoder())
}

// show returns a record as text: a row as hex, and columns with tabs between them.
func show(b *format.Batch, row int) string {
	if len(b.Ends) > 0 {
		key, value := b.Row(row)
		return fmt.Sprintf("%x\t%x", key, value)
	}
	cells := make([]string, len(b.Columns))
	for i, v := range b.Columns {
		if cells[i] = `\N`; !v.IsNull(row) {
			cell, _ := plainPrinter(v)(nil, v, row) // it is only for show
			cells[i] = string(cell)
		}
	}
	return strings.Join(cells, "\t")
}
