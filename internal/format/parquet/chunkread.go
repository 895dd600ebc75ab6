package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/column"
)

// valueCost is what a value counts for in the limit on a row, apart from its bytes.
const valueCost = 64

// chunkReader reads one leaf of a row group.
type chunkReader struct {
	leaf   *node
	limits format.Limits
	codec  spec.CompressionCodec
	shift  timeShift

	// data holds the pages from offset to end, which are yet to be loaded. The last one loaded began at pageOffset.
	data                    []byte
	pageOffset, offset, end int64
	dictionary              *dictionary
	// pages are loaded, and have entries left.
	pages []*page

	// The levels of the entries last read. Complete says that all had values.
	repetitions, definitions []byte
	complete                 bool
}

// dictionary holds a chunk's distinct values, already decoded.
type dictionary struct {
	*column.Vector
	// longest is the size of its longest string.
	longest int
	// padded has the strings, if all are shorter than its entries, each with its size in the last byte.
	padded [][16]byte
}

func newDictionary(v *column.Vector) *dictionary {
	d := &dictionary{Vector: v}
	if v.Storage != column.Bytes {
		return d
	}
	v.Data = slices.Grow(v.Data, slack)
	for i := range v.Len() {
		d.longest = max(d.longest, v.Offsets[i+1]-v.Offsets[i])
	}
	if d.longest < 16 {
		d.padded = make([][16]byte, v.Len())
		for i := range d.padded {
			d.padded[i][15] = byte(copy(d.padded[i][:], v.Bytes(i)))
		}
	}
	return d
}

// blame names the column and its page.
func (c *chunkReader) blame(err error) error {
	return fmt.Errorf("column %s, page at offset %d: %w", c.leaf.name, c.pageOffset, err)
}

// fit loads pages, and returns how many of the next n rows stay within a budget,
// which is at least one if there is any, and the cost of a lone row.
func (c *chunkReader) fit(n, budget int) (rows, cost int, err error) {
	for i := 0; ; i++ {
		for i == len(c.pages) {
			if c.offset >= c.end || rows == n && c.leaf.levels.repetition == 0 {
				return rows, cost, nil
			}
			if err := c.loadPage(); err != nil {
				return 0, 0, err
			}
		}
		p := c.pages[i]
		if p.repetitions == nil && p.sizes == nil {
			take := min(p.count-p.next, n-rows, max((budget-cost)/p.weight, 1-rows, 0))
			if rows, cost = rows+take, cost+take*p.weight; take < p.count-p.next {
				return rows, cost, nil
			}
			continue
		}
		for e := p.next; e < p.count; e++ {
			if p.repetitions == nil || p.repetitions[e] == 0 {
				if rows == n {
					return rows, cost, nil
				}
				rows++
			} else if rows == 0 {
				return 0, 0, errors.New("damaged: it starts in the middle of a row")
			}
			if cost += p.weight; p.sizes != nil {
				cost += int(p.sizes[e])
			}
			if cost > budget && (rows > 1 || cost > c.limits.Record) {
				return max(rows-1, 1), cost, nil
			}
		}
	}
}

// read appends to v the values that are present in some rows that fit, and keeps their levels.
func (c *chunkReader) read(v *column.Vector, rows int) error {
	c.repetitions, c.definitions, c.complete = c.repetitions[:0], c.definitions[:0], true
	for len(c.pages) > 0 {
		p := c.pages[0]
		end := min(p.next+rows, p.count)
		if p.repetitions == nil {
			rows -= end - p.next
		} else {
			end, rows = passRows(p.repetitions, p.next, rows)
			c.repetitions = append(c.repetitions, p.repetitions[p.next:end]...)
		}
		present := end - p.next
		if p.definitions != nil {
			c.definitions = append(c.definitions, p.definitions[p.next:end]...)
			present = countLevel(p.definitions[p.next:end], c.leaf.levels.definition)
			c.complete = c.complete && present == end-p.next
		}
		if err := c.readValues(v, p, present); err != nil {
			return err
		}
		if p.next = end; end < p.count {
			break
		}
		p.release()
		c.pages = slices.Delete(c.pages, 0, 1)
	}
	if c.leaf.levels.repetition > 0 && !c.wellNested() {
		return errors.New("damaged: it continues a list that is empty")
	}
	return nil
}

// wellNested reports whether each entry that repeats a list has an element in it, as has the entry before.
func (c *chunkReader) wellNested() bool {
	if c.complete {
		return true
	}
	for i, repetition := range c.repetitions[1:] {
		if min(c.definitions[i], c.definitions[i+1]) < c.leaf.repeated[repetition] {
			return false
		}
	}
	return true
}

// passRows returns the entry that starts a row after some more have, and how many of those the page lacks.
func passRows(repetitions []byte, at, rows int) (end, missing int) {
	// At most as many rows start as there are entries, so that many can be passed at once.
	for rows > 0 && at < len(repetitions) {
		end = min(at+rows, len(repetitions))
		at, rows = end, rows-countLevel(repetitions[at:end], 0)
	}
	if next := bytes.IndexByte(repetitions[at:], 0); next >= 0 {
		return at + next, 0
	}
	return len(repetitions), rows
}

func (c *chunkReader) readValues(v *column.Vector, p *page, n int) (err error) {
	switch {
	case n == 0:
	case p.dictionary == nil:
		p.plain, err = c.decodePlain(v, p.plain, n)
	default:
		p.dictionary.gather(v, p.indexes[p.taken:][:n])
		p.taken += n
	}
	return err
}

func (c *chunkReader) decodePlain(v *column.Vector, plain []byte, n int) (rest []byte, err error) {
	if rest, err = c.leaf.decode(v, plain, n); err == nil && c.shift != nil && n > 0 {
		err = c.shift(v.Ints[len(v.Ints)-n:])
	}
	return rest, err
}

// gather appends the entries at some indexes, which are known to be in range.
func (d *dictionary) gather(v *column.Vector, indexes []uint32) {
	switch v.Storage {
	case column.Bytes:
		d.gatherBytes(v, indexes)
	case column.Floats:
		v.Floats = gather(v.Floats, d.Floats, indexes)
	case column.Times:
		v.Nanos = gather(v.Nanos, d.Nanos, indexes)
		fallthrough
	default:
		v.Ints = gather(v.Ints, d.Ints, indexes)
	}
}

func gather[T any](dst, entries []T, indexes []uint32) []T {
	dst, added := extend(dst, len(indexes))
	for i, index := range indexes[:len(added)] {
		added[i] = entries[index]
	}
	return dst
}

func (d *dictionary) gatherBytes(v *column.Vector, indexes []uint32) {
	offsets, size := d.Offsets, len(indexes)*d.longest
	if d.longest > slack {
		size = 0
		for _, index := range indexes {
			size += offsets[index+1] - offsets[index]
		}
	}
	var ends []int
	v.Offsets, ends = extend(v.Offsets, len(indexes))
	room, src, to := slices.Grow(v.Data, size+slack), d.Data[:cap(d.Data)], len(v.Data)
	if room = room[:cap(room)]; d.padded != nil {
		v.Data = room[:gatherPadded(room, to, ends, d.padded, indexes)]
		return
	}
	for i, index := range indexes[:len(ends)] {
		from := offsets[index]
		n := offsets[index+1] - from
		copyShort(room, to, src, from, n)
		to += n
		ends[i] = to
	}
	v.Data = room[:to]
}

func gatherPadded(room []byte, to int, ends []int, entries [][16]byte, indexes []uint32) int {
	for i, index := range indexes[:len(ends)] {
		entry := &entries[index]
		*(*[16]byte)(room[to : to+16]) = *entry
		to += int(entry[15])
		ends[i] = to
	}
	return to
}
