package hive

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/format/hive/serde"
	"github.com/marfil/marfil/internal/types/shape"
)

// converting is how a split's typed columns become the table's.
type converting struct {
	reading
	file    format.File
	rules   serde.Rules
	columns []convertedColumn
	// dropped names a column of the file that the table lacks, if there is one.
	dropped []byte
}

type convertedColumn struct {
	catalog.Column
	shape *shape.Type
	// source is the column's place in the file's batches, or -1.
	source int
}

func (p *converting) newPiece(piece format.Piece) format.Piece {
	return &convertedPiece{converting: p, stored: storedBatch{piece: piece}, decoder: serde.NewConverter(p.settings)}
}

type convertedPiece struct {
	*converting
	stored  storedBatch
	decoder *serde.Decoder
	// first is the stored row that the last batch began at.
	first int
	// Under --strict, a batch with faults is held, and handed out between them.
	held   *format.Batch
	faults []serde.Event
}

func (p *convertedPiece) Read(b *format.Batch) error {
	types := make([]*shape.Type, len(p.columns))
	for i, c := range p.columns {
		types[i] = c.shape
	}
	b.Reset(types...)
	s, d := &p.stored, p.decoder
	if s.refill() {
		d.Forget()
		if err := p.convert(b); err != nil {
			b.DropPartial()
			return p.file.Wrap(err)
		}
		if p.first = 0; !p.strict || len(d.Events) == 0 {
			p.count(d, p.file.Name(), s.locate)
			return s.finish()
		}
		p.held, p.faults = b.Slice(0, b.Len()), d.Events
		slices.SortStableFunc(p.faults, func(a, b serde.Event) int { return cmp.Compare(a.Row, b.Row) })
		b.Reset(types...)
	}
	for p.first = s.next; len(p.faults) > 0 && p.faults[0].Row < s.next; {
		p.faults = p.faults[1:]
	}
	if len(p.faults) == 0 {
		b.AppendRecords(p.held, p.first, p.held.Len())
		return s.finish()
	}
	s.next = p.faults[0].Row
	b.AppendRecords(p.held, p.first, s.next)
	return s.refuse(p.file, p.faults[0].Sample, p.refuse(p.faults[0]))
}

func (p *convertedPiece) convert(b *format.Batch) error {
	s, d := &p.stored, p.decoder
	if s.Len() == 0 {
		return nil
	}
	for slot, c := range p.columns {
		if c.source < 0 {
			serde.FillWithNulls(b.Columns[slot], s.Len())
			continue
		}
		// Only the vector tells whether the file's reader made the type that was asked of it.
		from := s.Columns[c.source]
		conversion, err := serde.NewConversion(from.Type, c.Type, p.rules)
		if err == nil {
			err = d.Convert(conversion, slot, from, b.Columns[slot])
		}
		if err != nil {
			return fmt.Errorf("column %s: %w", c.Name, err)
		}
	}
	for d.At = 0; p.dropped != nil && d.At < s.Len(); d.At++ {
		d.DropColumn(p.dropped)
	}
	b.Offsets = append(b.Offsets, s.Offsets...)
	return nil
}

func (p *convertedPiece) Place(row int) string { return p.stored.piece.Place(p.first + row) }
