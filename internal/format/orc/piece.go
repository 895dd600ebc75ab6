package orc

import (
	"errors"
	"fmt"
	"io"

	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/format"
)

// batchBudget is the most that a batch of several rows may take.
const batchBudget = 32 << 20

var errBudget = errors.New("the batch is too large")

// piece decodes a stripe.
type piece struct {
	*reader
	stripe *stripe
	// root is set if a whole row may be NULL.
	root     *decoder
	decoders []*decoder
	// done counts the rows before the next batch, and last those before the last.
	done, last int64
	// batchRows is a power of two, and only falls.
	batchRows int
	// budget is how many more bytes the batch at hand may take.
	budget int
}

func newPiece(r *reader, st *stripe) *piece {
	p := &piece{reader: r, stripe: st, batchRows: format.BatchRecords}
	for p.batchRows > 64 && p.batchRows*slotSize*len(r.nodes) > format.BatchBytes {
		p.batchRows /= 2
	}
	return p
}

func place(row int64) string { return fmt.Sprintf("row %d", row+1) }

func (p *piece) Place(row int) string { return place(p.stripe.firstRow + p.last + int64(row)) }

func (p *piece) Read(b *format.Batch) error {
	rows, err := p.decode(b, p.done)
	// A row's size is known only when it is decoded. So start again with smaller
	// batches, which happens at most three times to a piece.
	for errors.Is(err, errBudget) && p.batchRows > 1 {
		p.batchRows, p.decoders, err = max(1, p.batchRows/16), nil, nil
		for row := int64(0); row <= p.done && err == nil; row += int64(rows) {
			rows, err = p.decode(b, row)
		}
	}
	if p.last = p.done; err != nil {
		b.DropPartial()
		return p.explain(err)
	}
	for i := range int64(rows) {
		b.Offsets = append(b.Offsets, p.stripe.firstRow+p.done+i)
	}
	if p.done += int64(rows); p.done == int64(p.stripe.rows) {
		return io.EOF
	}
	for size := batchSize(b); size > 2*format.BatchBytes && p.batchRows > 1; size /= 2 {
		p.batchRows /= 2
	}
	return nil
}

func (p *piece) explain(err error) error {
	if errors.Is(err, errBudget) {
		err = fmt.Errorf("%s is larger than the limit of %v (--max-record-size)", p.Place(0), bytesize.Size(p.limits.Record))
	} else {
		err = fmt.Errorf("from %s: %w", p.Place(0), err)
	}
	return p.name.Wrap(p.stripe.wrap(err))
}

// decode fills the columns with the rows from first on, where the decoders stand.
func (p *piece) decode(b *format.Batch, first int64) (rows int, err error) {
	b.Reset(p.shapes...)
	if p.decoders == nil {
		if err := p.start(); err != nil {
			return 0, err
		}
	}
	rows = int(min(int64(p.batchRows), int64(p.stripe.rows)-first))
	if p.budget = p.limits.Record; p.batchRows > 1 {
		p.budget = min(p.budget, batchBudget)
	}
	var absent []bool
	if p.root != nil {
		if absent, _, err = p.root.readNulls(rows, nil); err != nil {
			return 0, err
		}
	}
	for i, d := range p.decoders {
		if err := d.read(b.Columns[i], rows, absent); err != nil {
			return 0, err
		}
	}
	return rows, nil
}

func (p *piece) start() error {
	if root := p.types[0]; root.kind == kindStruct && p.stripe.columns[0].streams[presentStream].exists {
		p.root = &decoder{piece: p, node: root, present: p.stripe.bits(root, presentStream)}
	}
	decoders := make([]*decoder, len(p.nodes))
	for i, n := range p.nodes {
		var err error
		if decoders[i], err = p.newDecoder(n, p.shapes[i]); err != nil {
			return err
		}
	}
	p.decoders = decoders
	return nil
}

// spend takes bytes from the batch's budget.
func (p *piece) spend(bytes int) error {
	if p.budget -= bytes; p.budget < 0 {
		return errBudget
	}
	return nil
}
