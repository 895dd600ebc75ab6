package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

// piece decodes the rows of a row group.
type piece struct {
	file    format.File
	limits  format.Limits
	columns []*node
	types   []*shape.Type
	// chunks has one for each leaf of the columns, and buffers holds their bytes.
	chunks  []*chunkReader
	buffers [][]byte
	// The last batch began with the row first. Row is the next, and left counts the rest.
	first, row, left int64
	// rowSize is about how many bytes a row takes.
	rowSize int
	err     error
}

func (p *piece) Place(row int) string { return place(p.first, row) }

func place(first int64, row int) string { return fmt.Sprintf("row %d", first+int64(row)+1) }

func (p *piece) Read(b *format.Batch) error {
	b.Reset(p.types...)
	if p.err != nil {
		return p.err
	}
	if p.err = p.read(b); p.err != nil {
		for i, t := range p.types {
			b.Columns[i] = column.New(t)
		}
	} else if p.left == 0 {
		p.err = p.finish()
	}
	if p.err != io.EOF {
		p.err = p.file.Wrap(p.err)
	}
	return p.err
}

func (p *piece) read(b *format.Batch) error {
	// A wide table's batch is larger, or the work for each column would outweigh its values.
	const fewestValues = 64 * 8
	size := max(format.BatchBytes, fewestValues*len(p.chunks))
	n, err := p.fit(int(min(p.left, format.BatchRecords, int64(size/max(p.rowSize, 1)+1))))
	if err != nil || n == 0 {
		return err
	}
	chunks := p.chunks
	size = 0
	for i, v := range b.Columns {
		if chunks, err = p.columns[i].assemble(v, chunks, n); err != nil {
			return err
		}
		if err := p.columns[i].check(v, nil, n); err != nil {
			return err
		}
		size += v.Size()
	}
	p.first, p.rowSize = p.row, size/n
	p.row, p.left = p.row+int64(n), p.left-int64(n)
	b.Offsets, _ = extend(b.Offsets, n)
	for i := range b.Offsets {
		b.Offsets[i] = p.first + int64(i)
	}
	return nil
}

// fit returns how many of the next n rows to decode. A few bytes of a file can
// stand for any number of values, so it looks at what they will take.
func (p *piece) fit(n int) (int, error) {
	if len(p.chunks) == 0 || n == 0 {
		return n, nil
	}
	budget := min(4*format.BatchBytes, min(64*format.BatchBytes, p.limits.Record)/len(p.chunks))
	alone, total := n == 1, 0
	for _, c := range p.chunks {
		rows, cost, err := c.fit(n, budget)
		switch total += cost; {
		case err != nil:
			return 0, c.blame(err)
		case rows == 0:
			return 0, c.blame(errors.New("damaged: it ends before its row group does"))
		case rows == 1 && !alone:
			return p.fit(1)
		case alone && total > p.limits.Record:
			return 0, fmt.Errorf("row %d: the row is over the limit of %v (raise it with --max-record-size)", p.row+1, bytesize.Size(p.limits.Record))
		}
		n = rows
	}
	return n, nil
}

// finish checks that nothing is left over, and gives back the piece's memory.
func (p *piece) finish() error {
	for _, c := range p.chunks {
		if rows, _, err := c.fit(1, 0); err != nil {
			return c.blame(err)
		} else if rows > 0 {
			return c.blame(errors.New("damaged: it holds more values than its row group has rows"))
		}
	}
	for _, buffer := range p.buffers {
		bytePool.put(buffer)
	}
	p.chunks, p.buffers = nil, nil
	return io.EOF
}

// assemble fills v with the node's part of some rows. It takes a chunk for each
// of its leaves, and returns the others.
func (n *node) assemble(v *column.Vector, chunks []*chunkReader, rows int) (_ []*chunkReader, err error) {
	first := chunks[0]
	if n.children == nil {
		if err := first.read(v, rows); err != nil {
			return nil, first.blame(err)
		}
		chunks = chunks[1:]
	}
	for i, child := range n.children {
		if chunks, err = child.assemble(v.Children[i], chunks, rows); err != nil {
			return nil, err
		}
	}
	n.markNulls(v, first)
	switch {
	case n.children == nil:
		spread(v)
	case v.Storage != column.Struct:
		n.cutElements(v, first)
	}
	return chunks, nil
}

// markNulls sets v.Nulls, for all rows or none, from the levels of any leaf under n.
func (n *node) markNulls(v *column.Vector, c *chunkReader) {
	if c.complete || n.levels.definition == n.slotted() {
		return
	}
	present, slotted, found := n.levels.definition, n.slotted(), false
	nulls, _ := extend(v.Nulls[:0], len(c.definitions))
	slots := len(nulls)
	if c.leaf.levels.repetition == 0 {
		for i, definition := range c.definitions {
			nulls[i] = definition < present
		}
		found = true
	} else {
		slots = 0
		for i, definition := range c.definitions {
			if definition >= slotted && c.repetitions[i] <= n.levels.repetition {
				nulls[slots] = definition < present
				found = found || nulls[slots]
				slots++
			}
		}
	}
	if v.Nulls = nulls[:0]; found {
		v.Nulls = nulls[:slots]
	}
}

// cutElements sets the offsets of a list or a map.
func (n *node) cutElements(v *column.Vector, c *chunkReader) {
	offsets, slotted, elements := v.Offsets[:0], n.slotted(), 0
	for i, definition := range c.definitions {
		repetition := c.repetitions[i]
		if definition >= slotted && repetition <= n.levels.repetition {
			offsets = append(offsets, elements)
		}
		if definition > n.levels.definition && repetition <= n.levels.repetition+1 {
			elements++
		}
	}
	v.Offsets = append(offsets, elements)
}

// check makes sure that the leaves under a node agree: that v has its rows, and
// is NULL where the struct around it is, and otherwise only if it may be.
func (n *node) check(v *column.Vector, outer []bool, rows int) error {
	sound := v.Len() == rows && len(v.Nulls) <= rows && (len(v.Offsets) == 0 || v.Offsets[0] == 0)
	if optional := n.t.Nullable(); len(outer) > 0 || !optional {
		for i := range max(len(outer), len(v.Nulls)) {
			within := i < len(outer) && outer[i]
			sound = sound && (v.IsNull(i) == within || optional && !within)
		}
	}
	if !sound {
		return fmt.Errorf("column %s: damaged: its values and NULLs do not match those of its neighbours", n.name)
	}
	if outer = v.Nulls; v.Storage > column.Struct {
		outer, rows = nil, v.Offsets[rows]
	}
	for i, child := range n.children {
		if err := child.check(v.Children[i], outer, rows); err != nil {
			return err
		}
	}
	return nil
}

// spread moves a leaf's values apart, to make the slots of its NULLs.
func spread(v *column.Vector) {
	switch {
	case len(v.Nulls) == 0:
	case v.Storage == column.Floats:
		v.Floats = spreadSlots(v.Floats, v.Nulls)
	case v.Storage == column.Bytes:
		last := len(v.Offsets) - 1
		v.Offsets, _ = extend(v.Offsets, len(v.Nulls)-last)
		for i := len(v.Nulls); i > last; i-- {
			v.Offsets[i] = v.Offsets[last]
			last -= oneIf(!v.Nulls[i-1])
		}
	case v.Storage == column.Times:
		v.Nanos = spreadSlots(v.Nanos, v.Nulls)
		fallthrough
	default:
		v.Ints = spreadSlots(v.Ints, v.Nulls)
	}
}

func spreadSlots[T any](values []T, nulls []bool) []T {
	left := len(values)
	values, _ = extend(values, len(nulls)-left)
	// Choosing by index leaves no branch to mispredict.
	var choice [2]T
	i := len(nulls)
	for ; left > 0 && i > left; i-- {
		present := oneIf(!nulls[i-1])
		choice[1] = values[left-1]
		values[i-1], left = choice[present&1], left-present
	}
	clear(values[left:i])
	return values
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
