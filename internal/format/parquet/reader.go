package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

const (
	// smallGap is the most bytes that are read to save a seek.
	smallGap = 64 << 10
	// overhang is read after a chunk, since old writers left a page's header out of its size.
	overhang = 100
	// largePiece is the decoded size from which a row group is handed out in batches. What
	// is made of a piece must wait for the pieces before it, and there is only so much room.
	largePiece = 24 << 20
)

// reader makes a piece of each row group that starts in a split.
type reader struct {
	*source
	split   task.Split
	columns []*node
	types   []*shape.Type
	leaves  []*node
	// The next row group, its first row, and where the last one started.
	group      int
	row, start int64
	// large is the row group that is being handed out in batches, which spare recycles.
	large *piece
	spare sync.Pool
}

func (s *source) Read(split task.Split, wanted []format.Wanted) (format.Reader, error) {
	r := &reader{source: s, split: split}
	for _, w := range wanted {
		n := s.root.children[w.Index].narrow(w.Type, s.marks)
		r.columns, r.types, r.leaves = append(r.columns, n), append(r.types, n.t), n.appendLeaves(r.leaves)
	}
	return r, nil
}

func (r *reader) Next() (format.Piece, error) {
	if r.large == nil {
		p, err := r.nextGroup()
		if err != nil {
			return nil, err
		}
		if p.left < largePiece/int64(max(p.rowSize, 1)) {
			return p, nil
		}
		r.large = p
	}
	d := &decoded{spare: &r.spare, types: r.types}
	if d.batch, _ = r.spare.Get().(*format.Batch); d.batch == nil {
		d.batch = new(format.Batch)
	}
	d.err = r.large.Read(d.batch)
	if d.first = r.large.first; d.err != nil {
		r.large = nil
	}
	return d, nil
}

// decoded is a piece of one batch.
type decoded struct {
	batch *format.Batch
	err   error
	first int64
	types []*shape.Type
	spare *sync.Pool
}

func (d *decoded) Place(row int) string { return place(d.first, row) }

func (d *decoded) Read(b *format.Batch) error {
	if d.batch == nil {
		b.Reset(d.types...)
	} else {
		*b, *d.batch = *d.batch, *b
		d.spare.Put(d.batch)
		d.batch = nil
	}
	return cmp.Or(d.err, io.EOF)
}

func (r *reader) nextGroup() (*piece, error) {
	for r.group < len(r.footer.Groups) {
		group, row := &r.footer.Groups[r.group], r.row
		// Whatever a footer claims, each group lies in one split, and they keep their order.
		r.start = min(max(r.start, group.Chunks[0].Meta.start()), r.file.Size-1)
		r.group, r.row = r.group+1, row+group.Rows
		if r.start < r.split.Start || r.start-r.split.Start >= r.split.Length {
			continue
		}
		p := &piece{file: r.file, limits: r.limits, columns: r.columns, types: r.types, row: row, left: group.Rows}
		if err := r.fetch(p, group); err != nil {
			return nil, r.file.Wrap(fmt.Errorf("row group %d: %w", r.group, err))
		}
		return p, nil
	}
	return nil, io.EOF
}

// fetch reads a group's wanted chunks, with one read for those that lie together.
func (r *reader) fetch(p *piece, group *rowGroup) error {
	for _, leaf := range r.leaves {
		stored := &group.Chunks[leaf.index]
		if stored.Path != "" || stored.Crypto.Value != nil {
			return fmt.Errorf("column %s is encrypted, or kept in another file", leaf.name)
		}
		m := &stored.Meta
		c := &chunkReader{leaf: leaf, limits: r.limits, codec: m.Codec}
		if m.Entries != 0 {
			c.offset, c.end = m.start(), m.start()+m.StoredSize
		}
		if c.offset < 0 || c.end < c.offset || c.end > r.file.Size {
			return errors.New("damaged: column " + leaf.name + " lies outside the file")
		}
		if leaf.shift != nil {
			c.shift = leaf.shift()
		}
		p.chunks = append(p.chunks, c)
		p.rowSize += int(min(max(m.Size, 8*min(m.Entries, 1<<40), 0)/max(group.Rows, 1), largePiece))
	}
	waiting := slices.SortedFunc(slices.Values(p.chunks), func(a, b *chunkReader) int { return cmp.Compare(a.offset, b.offset) })
	for len(waiting) > 0 {
		start, end, n := waiting[0].offset, waiting[0].end, 1
		for ; n < len(waiting) && waiting[n].offset <= end+smallGap; n++ {
			end = max(end, waiting[n].end)
		}
		data, err := r.readAt(start, min(end+overhang, r.file.Size)-start)
		if err != nil {
			return err
		}
		for _, c := range waiting[:n] {
			c.data = data[c.offset-start : min(c.end+overhang, r.file.Size)-start]
		}
		p.buffers, waiting = append(p.buffers, data), waiting[n:]
	}
	return nil
}
