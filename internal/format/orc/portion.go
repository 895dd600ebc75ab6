package orc

import (
	"io"
	"sync"

	"github.com/marfil/marfil/internal/format"
)

// A stripe is one piece up to this many rows and stored bytes. A larger one would
// keep its client on one core, so it is decoded in turn and handed out in portions.
const (
	pieceRows  = 32 << 10
	pieceBytes = 2 << 20
)

var spareBatches = sync.Pool{New: func() any { return new(format.Batch) }}

// portion is a piece that has been decoded.
type portion struct {
	batches []*format.Batch
	// err follows the batches.
	err error
	// first is the number of the last batch's first row, from 0.
	first int64
}

// portion decodes about a batch's bytes, and reports whether the stripe has more.
func (p *piece) portion() (_ *portion, more bool) {
	var part portion
	for size := 0; size < format.BatchBytes && part.err == nil; {
		b := spareBatches.Get().(*format.Batch)
		part.batches, part.err = append(part.batches, b), p.Read(b)
		size += batchSize(b)
	}
	if more = part.err == nil; more {
		part.err = io.EOF
	}
	return &part, more
}

func batchSize(b *format.Batch) int {
	size := slotSize * b.Len()
	for _, v := range b.Columns {
		size += v.Size()
	}
	return size
}

func (p *portion) Read(b *format.Batch) error {
	if len(p.batches) == 0 {
		b.Offsets = b.Offsets[:0]
		b.DropPartial()
		return p.err
	}
	next := p.batches[0]
	*b, *next, p.batches = *next, *b, p.batches[1:]
	if spareBatches.Put(next); b.Len() > 0 {
		p.first = b.Offsets[0]
	}
	if len(p.batches) == 0 {
		return p.err
	}
	return nil
}

func (p *portion) Place(row int) string { return place(p.first + int64(row)) }
