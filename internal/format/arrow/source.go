package arrow

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/marfil/marfil/internal/conf/bytesize"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// pieceRows is the most rows of a piece, so that one large batch takes all cores.
const pieceRows = 1 << 15

// source is a file or a stream whose schema has been read. It is its own Reader.
type source struct {
	file     format.File
	closer   io.Closer
	limits   format.Limits
	messages messages
	batches  *ipc.Reader
	header   format.Header
	decoders []decoder
	wanted   []format.Wanted
	// rest is what is left of the current batch.
	rest piece
}

func open(ctx context.Context, env *task.Env, file format.File) (_ format.Source, err error) {
	s := &source{file: file, closer: io.NopCloser(nil)}
	if s.limits, err = format.ReadLimits(env.Conf); err != nil {
		return nil, err
	}
	src := file.Stream
	var seekable io.ReadSeekCloser
	if src == nil {
		if seekable, err = file.OpenSeekable(ctx, env, "Arrow"); err != nil {
			return nil, err
		}
		src, s.closer = seekable, seekable
	}
	s.messages = messages{src: bufio.NewReader(src), limit: s.limits.Decompressed}
	if err := survive(func() error { return s.readSchema(seekable) }); err != nil {
		return nil, errors.Join(file.Wrap(err), s.Close())
	}
	return s, nil
}

func (s *source) readSchema(seekable io.ReadSeeker) error {
	head, err := s.messages.src.Peek(12)
	isFile := bytes.HasPrefix(head, []byte(fileMagic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case bytes.HasPrefix(head, []byte("FEA1")):
		return errors.New("version 1 of Feather is not Arrow, and cannot be read")
	case isFile && seekable == nil:
		return errors.New("an Arrow file is read from its end, so it cannot come from a pipe; an Arrow stream can")
	case isFile:
		if err := s.messages.readFooter(seekable, s.file.Size); err != nil {
			return err
		}
		s.header.Facts = []format.Fact{{Name: "batches", Value: len(s.messages.batches)}}
	case !startsStream(head) && !startsStream(append([]byte(continuation), head...)):
		return errors.New("not an Arrow file or stream")
	}
	if s.batches, err = ipc.NewReaderFromMessageReader(&s.messages); err != nil {
		return err
	}
	schema := s.batches.Schema()
	s.header.Metadata, s.header.Records, s.header.Splittable = schema.Metadata().ToMap(), -1, isFile
	s.header.Columns, s.decoders, err = describeFields(schema.Fields(), s.limits.Depth)
	return err
}

func (s *source) Header() *format.Header { return &s.header }

func (s *source) Close() error { return s.closer.Close() }

func (s *source) Read(split task.Split, wanted []format.Wanted) (format.Reader, error) {
	s.messages.keep(split)
	s.rest.source, s.wanted = s, wanted
	for _, w := range wanted {
		s.rest.types = append(s.rest.types, s.header.Columns[w.Index].Type)
	}
	return s, nil
}

func (s *source) Next() (format.Piece, error) {
	for s.rest.row == s.rest.end {
		if err := survive(s.nextBatch); errors.Is(err, io.EOF) {
			return nil, io.EOF
		} else if err != nil {
			return nil, s.file.Wrap(fmt.Errorf("message at offset %d: %w", s.messages.start, err))
		}
	}
	p := s.rest
	p.end = min(p.end, p.row+pieceRows)
	s.rest.row = p.end
	return &p, nil
}

func (s *source) nextBatch() error {
	batch, err := s.batches.Read()
	if err != nil {
		return err
	}
	// Pieces outlive the reader's hold on it, and the garbage collector frees it.
	batch.Retain()
	if batch.NumRows() < 0 || batch.NumCols() == 0 && batch.NumRows() > 0 {
		return errors.New("it has rows, but no columns")
	}
	r := &s.rest
	if s.header.Splittable {
		r.batchOffset = s.messages.start
	}
	r.before, r.row, r.end, r.columns = r.before+int64(r.end), 0, int(batch.NumRows()), nil
	for _, w := range s.wanted {
		r.columns = append(r.columns, batch.Column(w.Index).Data())
	}
	return nil
}

// piece is the rows of a batch from row up to end.
type piece struct {
	*source
	types   []*shape.Type
	columns []arrow.ArrayData
	// Before counts the split's rows before the batch, which in a file lies at batchOffset.
	before, batchOffset int64
	first, row, end     int
	// rowSize is about how many bytes a row takes.
	rowSize int
}

func (p *piece) Place(row int) string {
	if p.batchOffset > 0 {
		return fmt.Sprintf("row %d of the batch at offset %d", p.first+row+1, p.batchOffset)
	}
	return fmt.Sprintf("row %d", p.before+int64(p.first+row)+1)
}

func (p *piece) Read(b *format.Batch) error {
	// A wide table's batch is larger, or the work for each column would outweigh its values.
	size := max(format.BatchBytes, 512*len(p.columns))
	p.first = p.row
	// A few bytes can stand for any number of values, so a try has a budget.
	for n := min(p.end-p.row, format.BatchRecords, size/max(p.rowSize, 8*len(p.columns), 1)+1); n > 0; n = (n + 7) / 8 {
		b.Reset(p.types...)
		allowed := p.limits.Record
		if n > 1 {
			allowed = min(allowed, 8*size)
		}
		left := budget(allowed)
		err := survive(func() error { return p.decode(b, n, &left) })
		if err == nil {
			p.row, p.rowSize = p.row+n, (allowed-int(left))/n
			return nil
		}
		for i, t := range p.types {
			b.Columns[i] = column.New(t)
		}
		if n == 1 {
			if errors.Is(err, errBudget) {
				err = fmt.Errorf("the row is over the limit of %v (raise it with --max-record-size)", bytesize.Size(p.limits.Record))
			}
			return p.file.Wrap(fmt.Errorf("%s: %w", p.Place(0), err))
		}
	}
	b.Reset(p.types...)
	return io.EOF
}

func (p *piece) decode(b *format.Batch, n int, left *budget) error {
	for i, w := range p.wanted {
		if err := p.decoders[w.Index](b.Columns[i], p.columns[i], p.row, p.row+n, left); err != nil {
			return fmt.Errorf("column %s: %w", p.header.Columns[w.Index].Name, err)
		}
	}
	for row := range int64(n) {
		b.Offsets = append(b.Offsets, p.before+int64(p.row)+row)
	}
	return nil
}
