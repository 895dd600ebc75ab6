package rcfile

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

var errBadKey = errors.New("its lengths do not agree")

// chunk is a column of a group.
type chunk struct {
	storedSize, size int64
	wanted           bool
	// cells and lengths are what is left to read.
	cells, lengths []byte
	// length holds for the next repeats cells.
	length, repeats int64
}

// takeVInt gives MinInt64 where there is no number of 32 bits.
func takeVInt(b *[]byte) int64 {
	v, n, err := writable.ReadVLong(*b)
	if err != nil || v != int64(int32(v)) {
		return math.MinInt64
	}
	*b = (*b)[n:]
	return v
}

// parseKey checks that each column has as many cells as there are rows, and that
// all take storedSize bytes.
func parseKey(key []byte, columns int, storedSize int64) (rows int, chunks []chunk, err error) {
	count := takeVInt(&key)
	if count < 0 || len(key) < 3*columns || columns == 0 && count > 0 {
		return 0, nil, errBadKey
	}
	chunks = make([]chunk, columns)
	for i := range chunks {
		c := &chunks[i]
		c.storedSize, c.size = takeVInt(&key), takeVInt(&key)
		n := takeVInt(&key)
		if min(c.storedSize, c.size, n) < 0 || n > int64(len(key)) {
			return 0, nil, errBadKey
		}
		if c.lengths, key, storedSize = key[:n], key[n:], storedSize-c.storedSize; !c.holds(count) {
			return 0, nil, fmt.Errorf("column %d: %w", i+1, errBadKey)
		}
	}
	if storedSize != 0 || len(key) > 0 {
		return 0, nil, errBadKey
	}
	return int(count), chunks, nil
}

func (c chunk) holds(rows int64) bool {
	for len(c.lengths) > 0 && rows >= 0 && c.size >= 0 {
		if !c.nextRun() {
			return false
		}
		rows, c.size = rows-c.repeats, c.size-c.repeats*c.length
	}
	return rows == 0 && c.size == 0
}

func (c *chunk) nextRun() bool {
	n := takeVInt(&c.lengths)
	if n >= 0 {
		c.length, c.repeats = n, 1
	} else {
		c.repeats = ^n
	}
	return n != math.MinInt64
}

// take moves some cells to v.
func (c *chunk) take(v *column.Vector, rows int) {
	end := 0
	for range rows {
		for c.repeats == 0 {
			c.nextRun()
		}
		c.repeats, end = c.repeats-1, end+int(c.length)
		v.Offsets = append(v.Offsets, end)
	}
	v.Data, c.cells = append(v.Data, c.cells[:end]...), c.cells[end:]
}

func expand(codec *compress.Codec, stored []byte, size int64) (plain []byte, err error) {
	if plain = stored; codec != nil && (size > 0 || len(stored) > 0) {
		guess := max(0, min(size, 16*int64(len(stored))))
		plain, err = codec.Decompress(make([]byte, 0, guess), stored, int(max(size, 1)))
	}
	if errors.Is(err, compress.ErrTooLarge) || err == nil && int64(len(plain)) != size {
		return nil, errBadKey
	}
	return plain, err
}

// group is a row group, as a piece.
type group struct {
	file   format.File
	start  int64
	codec  *compress.Codec
	chunks []*chunk
	// The last batch had the rows from first up to next.
	first, next, rows int
}

func (g *group) wrap(err error) error {
	return g.file.Wrap(fmt.Errorf("the row group at byte %d: %w", g.start, err))
}

func (g *group) Read(b *format.Batch) (err error) {
	types := make([]*shape.Type, len(g.chunks))
	for i := range types {
		types[i] = cellType
	}
	b.Reset(types...)
	size := 0
	for _, c := range g.chunks {
		if g.next == 0 && g.rows > 0 {
			if c.cells, err = expand(g.codec, c.cells, c.size); err != nil {
				return g.wrap(err)
			}
		}
		size += int(c.size)
	}
	n := min(g.rows-g.next, format.BatchRecords, 1+g.rows/(1+size/format.BatchBytes))
	for i, c := range g.chunks {
		c.take(b.Columns[i], n)
	}
	for range n {
		b.Offsets = append(b.Offsets, g.start)
	}
	if g.first, g.next = g.next, g.next+n; g.next == g.rows {
		return io.EOF
	}
	return nil
}

func (g *group) Place(row int) string {
	return fmt.Sprintf("row %d of the row group at byte %d", g.first+row+1, g.start)
}
