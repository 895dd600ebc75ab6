package arrow

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/marfil/marfil/internal/format/scaled"
)

// A batch ends with the row that reaches either bound.
const (
	batchRows  = 1 << 16
	batchBytes = 8 << 20
)

// part is some rows of a field, as a block has them. Nulls may end early.
type part struct {
	rows                   int
	nulls, offsets, values []byte
}

// writer joins blocks into batches, which end at the same rows however those came.
type writer struct {
	*sink
	dst     *bufio.Writer
	batches interface {
		Write(arrow.RecordBatch) error
		Close() error
	}
	// open has each field's part of the batch, and block of the block at hand.
	open, block []part
	rows, size  int
	losses      scaled.Losses
	err         error
}

func newWriter(s *sink, dst io.Writer) (_ *writer, err error) {
	w := &writer{sink: s, dst: bufio.NewWriterSize(dst, 32<<10), open: make([]part, s.count), block: make([]part, s.count)}
	if s.isFile {
		w.batches, err = ipc.NewFileWriter(w.dst, s.options...)
	} else {
		w.batches = ipc.NewWriter(w.dst, s.options...)
	}
	return w, err
}

func (w *writer) Write(blocks []byte) (int, error) {
	rest := blocks
	next := func() (section []byte) {
		if len(rest) < 8 || le.Uint64(rest) > uint64(len(rest)-8) {
			w.err = errors.New("a block of Arrow rows is cut short")
			return nil
		}
		end := 8 + le.Uint64(rest)
		section, rest = rest[8:end], rest[end:]
		return section
	}
	for len(rest) > 0 && w.err == nil {
		losses, sizes := next(), next()
		for i := range w.block {
			w.block[i] = part{nulls: next(), offsets: next(), values: next()}
		}
		if w.err == nil {
			w.losses.Cut += int64(integer(losses, 8, 0))
			w.losses.OffMidnight += int64(integer(losses, 8, 1))
			w.addBlock(sizes)
		}
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(blocks), nil
}

func (w *writer) addBlock(sizes []byte) {
	for start, end, rows := 0, 0, len(sizes)/4; start < rows && w.err == nil; start = end {
		for ; end < rows && w.size < batchBytes && w.rows < batchRows; end++ {
			w.size, w.rows = w.size+int(le.Uint32(sizes[4*end:])), w.rows+1
		}
		for _, f := range w.fields {
			w.addRows(f, start, end)
		}
		if w.size >= batchBytes || w.rows == batchRows {
			w.flush()
		}
	}
}

// addRows copies a field's rows from the block to the batch.
func (w *writer) addRows(f *field, start, end int) {
	to, from := &w.open[f.index], &w.block[f.index]
	if start < len(from.nulls) {
		to.nulls = append(append(to.nulls, make([]byte, to.rows-len(to.nulls))...), from.nulls[start:min(end, len(from.nulls))]...)
	}
	to.rows += end - start
	if f.cut {
		if len(to.offsets) == 0 {
			to.offsets = le.AppendUint32(to.offsets, 0)
		}
		shift, ends := le.Uint32(to.offsets[len(to.offsets)-4:])-le.Uint32(from.offsets[4*start:]), from.offsets[4*start+4:4*end+4]
		var added []byte
		to.offsets, added = extend(to.offsets, len(ends))
		for i := 0; i+4 <= len(ends); i += 4 {
			le.PutUint32(added[i:i+4], le.Uint32(ends[i:i+4])+shift)
		}
		start, end = integer(from.offsets, 4, start), integer(from.offsets, 4, end)
	}
	if len(from.values) > 0 {
		to.values = append(to.values, from.values[start*max(f.width, 1):end*max(f.width, 1)]...)
	}
	for _, child := range f.children {
		w.addRows(child, start, end)
	}
}

func (w *writer) flush() {
	columns := make([]arrow.Array, len(w.fields))
	for i, f := range w.fields {
		columns[i] = array.MakeFromData(w.array(f))
	}
	if w.err = w.batches.Write(array.NewRecordBatch(w.schema, columns, int64(w.rows))); w.err == nil {
		w.err = w.dst.Flush()
	}
	for i, p := range w.open {
		w.open[i] = part{nulls: p.nulls[:0], offsets: p.offsets[:0], values: p.values[:0]}
	}
	w.rows, w.size = 0, 0
}

func (w *writer) array(f *field) arrow.ArrayData {
	p := &w.open[f.index]
	buffers, nulls := []*memory.Buffer{nil}, bytes.Count(p.nulls, []byte{1})
	if f.Type == arrow.Null {
		return array.NewData(f.Type, p.rows, buffers, nil, p.rows, 0)
	}
	if nulls > 0 {
		buffers[0] = packBits(append(p.nulls, make([]byte, p.rows-len(p.nulls))...), 1)
	}
	if f.cut {
		buffers = append(buffers, memory.NewBufferBytes(p.offsets))
	}
	var children []arrow.ArrayData
	for _, child := range f.children {
		children = append(children, w.array(child))
	}
	switch t := f.Type.(type) {
	case *arrow.MapType:
		children = []arrow.ArrayData{array.NewData(t.Elem(), children[0].Len(), []*memory.Buffer{nil}, children, 0, 0)}
	case *arrow.BooleanType:
		buffers = append(buffers, packBits(p.values, 0))
	case *arrow.StructType, *arrow.ListType:
	default:
		buffers = append(buffers, memory.NewBufferBytes(p.values))
	}
	return array.NewData(f.Type, p.rows, buffers, children, nulls, 0)
}

// packBits makes a bit of each byte, which is 0 or 1, and inverts it if flip is 1.
func packBits(flags []byte, flip byte) *memory.Buffer {
	bits := make([]byte, (len(flags)+7)/8)
	at := 0
	for ; at+8 <= len(flags); at += 8 {
		// The product gathers each byte's lowest bit in its top byte.
		bits[at/8] = byte(le.Uint64(flags[at:])*0x0102040810204080>>56) ^ -flip
	}
	for ; at < len(flags); at++ {
		bits[at/8] |= (flags[at] ^ flip) << (at % 8)
	}
	return memory.NewBufferBytes(bits)
}

func (w *writer) Close() error {
	if w.rows > 0 && w.err == nil {
		w.flush()
	}
	if w.err != nil {
		return w.err
	}
	w.losses.Warn(w.env)
	return errors.Join(w.batches.Close(), w.dst.Flush())
}
