package parquet

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/format/scaled"
)

// A row group ends with the row that reaches either bound. A wide table's is larger,
// since each column of each group has a cost of its own. One of long values, which
// gain nothing from company, is smaller.
const (
	groupRows      = 1 << 19
	groupBytes     = 32 << 20
	wideGroupBytes = 64 << 20
	longGroupBytes = 8 << 20
	longValue      = 4 << 10
)

// writer fills one row group from blocks, while other cores compress the one before.
type writer struct {
	*sink
	dst    *bufio.Writer
	offset int64
	footer footer
	losses scaled.Losses
	err    error

	// The open group has a run for each leaf. Block holds those of the block at hand.
	open, block      []run
	rows, size, full int
	// expected has the size of each leaf's values.
	expected []int
	// closed, if set, yields the group before.
	closed chan *closedGroup
}

type closedGroup struct {
	rows   int
	chunks []chunkWriter
	err    error
}

func newWriter(s *sink, dst io.Writer) *writer {
	n := len(s.leaves)
	return &writer{
		sink: s, dst: bufio.NewWriterSize(dst, 32<<10), footer: s.footer,
		open: make([]run, n), block: make([]run, n), expected: make([]int, n), full: min(max(groupBytes, n<<20), wideGroupBytes),
	}
}

func (w *writer) put(data []byte) {
	if w.offset += int64(len(data)); w.err == nil {
		_, w.err = w.dst.Write(data)
	}
}

func (w *writer) Write(blocks []byte) (int, error) {
	for rest := blocks; len(rest) > 0 && w.err == nil; {
		var rows int
		if rows, rest, w.err = w.parseBlock(rest); w.err == nil {
			w.addBlock(rows)
		}
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(blocks), nil
}

// parseBlock sets w.block from the first block of data.
func (w *writer) parseBlock(data []byte) (rows int, rest []byte, err error) {
	take := func(n int) (taken []byte) {
		if n < 0 || n > len(data) {
			err = errors.New("a block of Parquet rows is cut short")
			return make([]byte, 8)
		}
		taken, data = data[:n], data[n:]
		return taken
	}
	number := func() int { return int(le.Uint64(take(8))) }
	rows = number()
	w.losses.Cut += int64(number())
	w.losses.OffMidnight += int64(number())
	for i, f := range w.leaves {
		count, size := number(), number()
		w.block[i] = run{count, take(count * oneIf(f.levels.repetition > 0)), take(count * oneIf(f.levels.definition > 0)), take(size)}
	}
	return rows, data, err
}

// addBlock ends groups at the same rows however those came in blocks.
func (w *writer) addBlock(rows int) {
	size := w.size
	for i := range w.block {
		size += w.block[i].size()
	}
	if !w.isFull(w.rows+1, size) && w.rows+rows < groupRows {
		w.addRows(rows, unbounded)
		return
	}
	sizes := make([]int, rows)
	for i, f := range w.leaves {
		w.block[i].addSizes(f, sizes)
	}
	size, rows = w.size, 0
	for _, rowSize := range sizes {
		if size, rows = size+rowSize, rows+1; w.isFull(w.rows+rows, size) {
			w.addRows(rows, rows)
			w.closeGroup()
			size, rows = 0, 0
		}
	}
	w.addRows(rows, unbounded)
}

func (w *writer) isFull(rows, size int) bool {
	return rows >= groupRows || size >= w.full || size >= max(longGroupBytes, rows*len(w.leaves)*longValue)
}

// addRows moves rows from the block to the open group. A bound of unbounded says that they are all.
func (w *writer) addRows(rows, bound int) {
	for i, f := range w.leaves {
		head := w.block[i].take(f, bound, unbounded)
		if w.open[i].values == nil && len(head.values) > 0 {
			// A group is mostly like the one before, which saves growing.
			w.open[i].values = bytePool.get(w.expected[i])[:0]
		}
		w.open[i].add(head)
		w.size += head.size()
	}
	w.rows += rows
}

// closeGroup stores the group before, and starts to compress the open one.
func (w *writer) closeGroup() {
	if w.storeClosed(); w.rows == 0 || w.err != nil {
		return
	}
	group := &closedGroup{rows: w.rows, chunks: make([]chunkWriter, len(w.leaves))}
	for i, f := range w.leaves {
		w.expected[i] = len(w.open[i].values) + len(w.open[i].values)/16
		group.chunks[i], w.open[i] = chunkWriter{field: f, run: w.open[i]}, run{}
	}
	closed := make(chan *closedGroup, 1)
	w.closed, w.rows, w.size = closed, 0, 0
	go func() {
		group.err = w.compress(group.chunks)
		closed <- group
	}()
	if w.env.Workers <= 1 {
		w.storeClosed()
	}
}

// compress works on columns first and then on pages, so that one large column takes all cores too.
func (s *sink) compress(chunks []chunkWriter) error {
	each := func(n int, do func(int) error) error {
		return parallel.Each(context.Background(), max(s.env.Workers, 1), n, func(_, i int) error { return do(i) })
	}
	if err := each(len(chunks), func(i int) error { chunks[i].plan(s.codec); return nil }); err != nil {
		return err
	}
	var pages []*pageWriter
	for i := range chunks {
		pages = append(pages, chunks[i].pages...)
	}
	err := each(len(pages), func(i int) error { return pages[i].compress(s.codec) })
	for i := range chunks {
		chunks[i].summarise()
	}
	return err
}

func (w *writer) storeClosed() {
	if w.closed == nil {
		return
	}
	group := <-w.closed
	if w.closed, w.err = nil, cmp.Or(w.err, group.err); w.err != nil {
		return
	}
	stored := rowGroup{Rows: int64(group.rows), Chunks: make([]chunk, len(group.chunks))}
	for i := range group.chunks {
		stored.Chunks[i].Meta = group.chunks[i].store(w)
		stored.Size += stored.Chunks[i].Meta.Size
	}
	w.footer.Groups, w.footer.Rows = append(w.footer.Groups, stored), w.footer.Rows+stored.Rows
}

func (w *writer) Close() error {
	w.closeGroup()
	if w.storeClosed(); w.err != nil {
		return w.err
	}
	encoded, err := marshal(&w.footer)
	if err != nil {
		return err
	}
	if w.put(append(le.AppendUint32(encoded, uint32(len(encoded))), magic...)); w.err != nil {
		return w.err
	}
	w.losses.Warn(w.env)
	return w.dst.Flush()
}
