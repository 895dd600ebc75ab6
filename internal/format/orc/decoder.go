package orc

import (
	"errors"
	"fmt"
	"slices"

	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

// slotSize is what a value takes in a vector, besides its bytes.
const slotSize = 8

// span is some rows of a column. Streams hold values only for those that are not NULL.
type span struct {
	rows, values int
	// nulls is nil if there are none.
	nulls []bool
}

// valueReader appends the slots of some rows to a vector.
type valueReader func(v *column.Vector, s span) error

// decoder reads a column of a stripe.
type decoder struct {
	*piece
	node     *node
	nullable bool
	// present is nil if the column has no NULL in the stripe.
	present *bits
	values  valueReader
	nulls   []bool
	scratch []int64
}

// columnError is a fault that has been given its column.
type columnError struct{ error }

func (e columnError) Unwrap() error { return e.error }

func (d *decoder) wrap(err error) error {
	if err == nil || errors.As(err, new(columnError)) {
		return err
	}
	return columnError{fmt.Errorf("column %s: %w", d.node.path(), err)}
}

func (p *piece) newDecoder(n *node, t *shape.Type) (d *decoder, err error) {
	d = &decoder{piece: p, node: n, nullable: t.Nullable()}
	c := &p.stripe.columns[n.id]
	if c.streams[presentStream].exists {
		d.present = p.stripe.bits(n, presentStream)
	}
	switch kind := t.Logical().Kind; {
	case c.encoding&dictionaryV1 != 0 && (kind == shape.Text || kind == shape.Bytes):
		d.values, err = d.dictionaryStrings()
	case c.encoding&dictionaryV1 != 0:
		err = fmt.Errorf("a %s cannot have a dictionary", kinds[n.kind].name)
	case kindList <= n.kind && n.kind <= kindUnion:
		d.values, err = d.nested(t)
	default:
		d.values = d.plain(t.Logical())
	}
	return d, d.wrap(err)
}

// read appends some rows. Absent, unless nil, marks those whose parent is NULL.
func (d *decoder) read(v *column.Vector, rows int, absent []bool) error {
	if err := d.spend(rows * slotSize); err != nil {
		return err
	}
	nulls, values, err := d.readNulls(rows, absent)
	if err != nil {
		return err
	}
	if nulls != nil {
		if !d.nullable {
			return d.wrap(errors.New("it has a NULL, which the file's statistics do not tell of"))
		}
		v.Nulls = append(append(v.Nulls, make([]bool, v.Len()-len(v.Nulls))...), nulls...)
	}
	return d.wrap(d.values(v, span{rows, values, nulls}))
}

// readNulls returns which rows are NULL, or nil if none is, and how many are not.
func (d *decoder) readNulls(rows int, absent []bool) (nulls []bool, values int, err error) {
	nulls, values = absent, rows
	for _, null := range absent {
		if null {
			values--
		}
	}
	if d.present != nil {
		d.nulls = resize(d.nulls, rows)
		stored := values
		nulls, values = d.nulls, d.present.readFalse(d.nulls[:stored])
		spread(nulls, stored, absent, true)
		err = d.wrap(d.present.check())
	}
	if values == rows {
		nulls = nil
	}
	return nulls, values, err
}

// spread moves the first values of slots to the rows that are not NULL.
func spread[T any](slots []T, values int, nulls []bool, blank T) {
	for row := len(slots) - 1; row >= values; row-- {
		if nulls[row] {
			slots[row] = blank
		} else {
			values--
			slots[row] = slots[values]
		}
	}
}

// extend adds n slots of any content, and returns them.
func extend[T any](s *[]T, n int) []T {
	start := len(*s)
	*s = slices.Grow(*s, n)[:start+n]
	return (*s)[start:]
}

// readScratch returns the next n numbers, which last until the next call.
func (d *decoder) readScratch(from *numbers, n int) ([]int64, error) {
	d.scratch = resize(d.scratch, n)
	from.read(d.scratch)
	return d.scratch, from.check()
}

// readLengths appends the offsets of strings or collections, and returns their total length.
func (d *decoder) readLengths(from *numbers, v *column.Vector, s span) (int, error) {
	lengths, err := d.readScratch(from, s.values)
	if err != nil {
		return 0, err
	}
	start := v.Offsets[len(v.Offsets)-1]
	end, ends := start, extend(&v.Offsets, s.rows)
	var all int64
	for i, length := range lengths {
		all |= length
		end += int(length)
		ends[i] = end
	}
	if uint64(all) >= 1<<31 {
		from.fail(errors.New("a length is negative, or too large"))
	}
	spreadEnds(ends, start, s)
	return end - start, from.check()
}

// spreadEnds is spread for the ends of rows, where a NULL ends where it starts.
func spreadEnds(ends []int, start int, s span) {
	for row, values := s.rows-1, s.values; row >= values; row-- {
		if ends[row] = start; values > 0 {
			ends[row] = ends[values-1]
		}
		if !s.nulls[row] {
			values--
		}
	}
}
