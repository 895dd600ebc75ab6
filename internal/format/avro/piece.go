package avro

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/base/inflate"
	"github.com/marfil/marfil/internal/format"
)

// piece decodes some blocks. A record's offset is that of its block.
type piece struct {
	reader *reader
	stored []byte
	// blocks have yet to be begun, and the first starts at start in stored.
	blocks []block
	start  int

	cursor cursor
	buffer []byte
	// current is the block at hand, and done counts its records that are read.
	current block
	done    int64
	// offsets are those of the last batch, and before counts the records of its first block that came earlier.
	offsets []int64
	before  int64
}

func (p *piece) Read(b *format.Batch) error {
	b.Reset(p.reader.shapes...)
	p.offsets, p.before = p.offsets[:0], p.done
	err := p.decode(b)
	if b.Offsets = append(b.Offsets, p.offsets...); err == nil || err == io.EOF {
		return err
	}
	b.DropPartial()
	return p.reader.file.Wrap(err)
}

func (p *piece) decode(b *format.Batch) error {
	c := &p.cursor
	for size := 0; len(p.offsets) < format.BatchRecords && size < format.BatchBytes; size += c.spent {
		for p.done == p.current.records {
			if err := p.nextBlock(); err != nil {
				return err
			}
		}
		c.spent, c.depth = 0, 0
		if c.appendFields(p.reader.row, b.Columns); !c.spend(0) {
			return fmt.Errorf("%s: %w", place(p.done, p.current.offset), c.err)
		}
		p.offsets, p.done = append(p.offsets, p.current.offset), p.done+1
	}
	return nil
}

func (p *piece) nextBlock() (err error) {
	c := &p.cursor
	if c.at < len(c.data) {
		return fmt.Errorf("the block at offset %d: %d bytes are left after its %d records", p.current.offset, len(c.data)-c.at, p.done)
	} else if len(p.blocks) == 0 {
		return io.EOF
	}
	if p.current, p.blocks, p.done = p.blocks[0], p.blocks[1:], 0; len(p.offsets) == 0 {
		p.before = 0
	}
	c.data, c.at, p.start = p.stored[p.start:p.current.end], 0, p.current.end
	if decompress := p.reader.decompress; decompress != nil {
		p.buffer, err = decompress(p.buffer[:0], c.data, c.limits.Decompressed)
		c.data = p.buffer
	}
	switch records := p.current.records; {
	case errors.Is(err, compress.ErrTooLarge) || errors.Is(err, inflate.ErrTooLarge):
		err = tooLarge(c.limits.Decompressed)
	case err != nil:
		err = fmt.Errorf("it does not decompress: %w", err)
	case records < 0 || records > int64(max(len(c.data), mostEmptyRecords)):
		err = fmt.Errorf("it claims %d records in %d bytes", records, len(c.data))
	default:
		return nil
	}
	return fmt.Errorf("the block at offset %d: %w", p.current.offset, err)
}

func place(before, block int64) string {
	return fmt.Sprintf("record %d of the block at offset %d", before+1, block)
}

func (p *piece) Place(row int) string {
	if row >= len(p.offsets) {
		return place(p.done, p.current.offset)
	}
	first, _ := slices.BinarySearch(p.offsets, p.offsets[row])
	if first == 0 {
		return place(p.before+int64(row), p.offsets[row])
	}
	return place(int64(row-first), p.offsets[row])
}
