package hive

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/hive/serde"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

const (
	textClass  = shape.IO + "Text"
	bytesClass = shape.IO + "BytesWritable"
)

// storedBatch is a container's batch, which is worked off in one or more reads.
type storedBatch struct {
	piece format.Piece
	format.Batch
	// next is the first row that is left, and after is the error that follows the last.
	next  int
	after error
	open  bool
}

var spareBatches sync.Pool

// refill reports whether it read a new batch, as the last had been worked off.
func (s *storedBatch) refill() bool {
	if s.open {
		return false
	}
	if s.Data == nil && s.Columns == nil {
		if spare, ok := spareBatches.Get().(*format.Batch); ok {
			s.Batch = *spare
		}
	}
	s.open, s.next, s.after = true, 0, s.piece.Read(&s.Batch)
	return true
}

// finish returns the error that follows the batch. At the piece's end, others may have its memory.
func (s *storedBatch) finish() error {
	if s.open = false; s.after == io.EOF {
		spareBatches.Put(&format.Batch{Data: s.Data, Ends: s.Ends, Columns: s.Columns})
		s.Batch = format.Batch{Offsets: s.Offsets}
	}
	return s.after
}

func (s *storedBatch) locate(row int) (int64, string) { return s.Offsets[row], s.piece.Place(row) }

// refuse returns the error of the next row, and passes over it.
func (s *storedBatch) refuse(file format.File, content []byte, cause error) error {
	offset, place := s.locate(s.next)
	if s.next++; len(s.Ends) == 0 { // a row of columns has no byte of its own
		cause = fmt.Errorf("%s: %w", place, cause)
	}
	return &task.BadRecord{Path: file.Name(), Offset: offset, Content: string(content), Err: cause}
}

// decoding is how a split's rows go through a SerDe.
type decoding struct {
	reading
	file  format.File
	serDe *serde.SerDe
	types []*shape.Type

	// class is that of a SequenceFile's values.
	class string
	// cells, for an RCFile, has the place of each wanted column in its batches, or -1.
	cells []int
	// surplus names an RCFile's first column beyond the table's, if it has one.
	surplus []byte
}

// chooseCells returns the columns to read of an RCFile, which may be older than the table's last ones.
func (p *decoding) chooseCells(stored []shape.Field, indexes []int, columns int) (wanted []format.Wanted) {
	if p.cells = make([]int, len(indexes)); len(stored) > columns && len(indexes) == columns {
		p.surplus = []byte(stored[columns].Name)
	}
	for slot, i := range indexes {
		if p.cells[slot] = -1; i < len(stored) {
			p.cells[slot], wanted = len(wanted), append(wanted, format.Wanted{Index: i, Type: stored[i].Type})
		}
	}
	return wanted
}

func (p *decoding) newPiece(piece format.Piece) format.Piece {
	return &decodedPiece{decoding: p, stored: storedBatch{piece: piece}, decoder: p.serDe.NewDecoder()}
}

type decodedPiece struct {
	*decoding
	stored  storedBatch
	decoder *serde.Decoder
	// first is the stored row that the last batch began at, and blanks those that gave it no row.
	first  int
	blanks []int
}

func (p *decodedPiece) Read(b *format.Batch) error {
	b.Reset(p.types...)
	s, d := &p.stored, p.decoder
	s.refill()
	p.first, p.blanks = s.next, p.blanks[:0]
	for ; s.next < s.Len(); s.next++ {
		sound := len(d.Events)
		d.At = s.next
		row, err := p.decodeRow(b)
		if err == nil && p.strict && len(d.Events) > 0 {
			err = p.refuse(d.Events[0])
		}
		switch {
		case err == nil:
			b.Offsets = append(b.Offsets, s.Offsets[s.next])
		case errors.Is(err, serde.ErrNoRow):
			p.blanks = append(p.blanks, s.next)
		default:
			b.DropPartial()
			d.Events = d.Events[:sound]
			p.count(d, p.file.Name(), s.locate)
			return s.refuse(p.file, row, err)
		}
	}
	p.count(d, p.file.Name(), s.locate)
	return s.finish()
}

// decodeRow also returns the stored row or, of an RCFile, the last cell that it read.
func (p *decodedPiece) decodeRow(b *format.Batch) (row []byte, err error) {
	s, d := &p.stored, p.decoder
	if p.cells == nil {
		_, row = s.Row(s.next)
		if row, err = p.payload(row); err != nil {
			return row, err
		}
		return row, d.Row(row, b.Columns)
	}
	for slot, cell := range p.cells {
		if cell < 0 {
			b.Columns[slot].AppendNull()
			continue
		}
		row = s.Columns[cell].Bytes(s.next)
		if err := d.Cell(slot, row, b.Columns[slot]); err != nil {
			return row, err
		}
	}
	if p.surplus != nil {
		d.DropColumn(p.surplus)
	}
	return row, nil
}

// payload takes the length from before a SequenceFile's value.
func (p *decoding) payload(value []byte) ([]byte, error) {
	var length int64
	var n int
	switch {
	case p.class == "":
		return value, nil
	case p.class == textClass:
		length, n, _ = writable.ReadVLong(value)
	case len(value) >= 4:
		length, n = int64(value[0])<<24|int64(value[1])<<16|int64(value[2])<<8|int64(value[3]), 4
	}
	if n == 0 || length != int64(len(value)-n) {
		return value, fmt.Errorf("the value is not a whole %s", p.class)
	}
	return value[n:], nil
}

func (p *decodedPiece) Place(row int) string {
	row += p.first
	for _, blank := range p.blanks {
		if blank <= row {
			row++
		}
	}
	return p.stored.piece.Place(row)
}
