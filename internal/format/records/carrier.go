package records

import (
	"errors"
	"fmt"
	"slices"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

// carrier turns a source's batches into a sink's. It is for one goroutine.
type carrier struct {
	route   *Route
	passage *Passage // nil for the records of a job
	encode  format.Encoder
	batch   format.Batch

	// own are the sides in the file's classes, sides in the union's, and to in the
	// sink's. They are the same where the classes are.
	own, sides, to [2]*side
	fetchers       [2][]fetcher
	structs        [2]*column.Vector
	folders        []fetcher

	test  func(columns []*column.Vector, row int) (bool, error)
	casts []column.Cast
	// kept lists the rows that the filter has kept, or is nil for all.
	kept          []int
	out, filtered format.Batch
}

func newCarrier(r *Route, bytesAsText bool) *carrier {
	c := &carrier{route: r, encode: r.Sink.NewEncoder(), casts: make([]column.Cast, len(r.table))}
	for index := range c.sides {
		c.sides[index] = newSide(index, r.from.Classes[index], bytesAsText)
		c.sides[index].readable = r.from.To.Text
		if c.own[index], c.to[index] = c.sides[index], c.sides[index]; r.table != nil {
			c.to[index] = newSide(index, r.To.Classes[index], bytesAsText)
		}
	}
	if r.request.Where != nil {
		c.test = r.request.Where.NewTest()
	}
	return c
}

// carry returns the sink's batch, of at most so many records if that is positive.
// First is the number of b's first record, for a file whose keys are those.
func (c *carrier) carry(b *format.Batch, first, most int64) (*format.Batch, error) {
	if most > 0 && c.test == nil && int64(b.Len()) > most {
		b = b.Slice(0, int(most))
	}
	for index := range c.own {
		if err := c.load(index, b, first); err != nil {
			return nil, err
		}
	}
	if err := c.filter(b, most); err != nil {
		return nil, err
	}
	if c.route.table != nil {
		if err := c.makeTable(b); err != nil {
			return nil, err
		}
	}
	out, err := c.unload(b)
	if err != nil || c.kept == nil {
		return out, err
	}
	c.filtered.Reset(typesOf(out.Columns)...)
	for _, row := range c.kept {
		c.filtered.AppendRecords(out, row, row+1)
	}
	return &c.filtered, nil
}

func typesOf(vectors []*column.Vector) (types []*shape.Type) {
	for _, v := range vectors {
		types = append(types, v.Type)
	}
	return types
}

// blameSource turns the row of an error about the sink's batch into that of the source's.
func (c *carrier) blameSource(err error) error {
	if refusal, ok := errors.AsType[*format.RowError](err); ok && c.kept != nil {
		return &format.RowError{Row: c.kept[refusal.Row], Err: refusal.Err}
	}
	return err
}

// load gives a side the batch's records, in the union's class.
func (c *carrier) load(index int, b *format.Batch, first int64) (err error) {
	own, p := c.own[index], c.passage
	switch own.setRows(b.Len(), func(int) []byte { return nil }); {
	case p != nil && p.in.numbered && index == format.Key:
		err = own.fill(b.Len(), func(dst []byte, row int) ([]byte, error) { return appendNumber(dst, own.coder, first+int64(row)) })
	case len(b.Ends) > 0:
		own.row = func(row int) []byte { key, value := b.Row(row); return [2][]byte{key, value}[index] }
		err = c.check(own)
	case c.fetchers[index] != nil:
		err = c.fetch(index, b)
	}
	if err != nil || own == c.sides[index] {
		return err
	}
	row, err := own.rows()
	if c.sides[index].setRows(b.Len(), row); err != nil || p.merge[index] == nil {
		return err
	}
	return c.sides[index].fill(b.Len(), func(dst []byte, i int) ([]byte, error) { return p.merge[index](dst, row(i)) })
}

func (c *carrier) check(s *side) error {
	for row := 0; row < s.count && c.route.request.Check; row++ {
		if _, err := s.coder.Decode(s.row(row)); err != nil && !errors.Is(err, datum.ErrUnknownClass) {
			return s.blame(row, err)
		}
	}
	return nil
}

func (c *carrier) fetch(index int, b *format.Batch) error {
	whole := c.structs[index]
	for i, fetch := range c.fetchers[index] {
		if fetch == nil {
			continue
		}
		v, err := fetch(b)
		if err != nil {
			return err
		}
		if c.structs[index] == nil {
			whole = v
		} else {
			whole.Children[i] = v
		}
	}
	c.own[index].setVector(b.Len(), whole)
	if whole.Storage == column.JSON {
		_, err := c.own[index].rows() // nothing has checked that text yet
		return err
	}
	return nil
}

func (c *carrier) column(b *format.Batch, p pick) (v *column.Vector, err error) {
	if p.Side == folderSide {
		return c.folders[p.Field](b)
	}
	v, err = c.sides[p.Side].column(p.Field)
	for i := 0; i < len(p.path) && err == nil; i++ {
		child := *v.Children[p.path[i]]
		child.Nulls = column.EitherNull(child.Nulls, v.Nulls)
		v = &child
	}
	return v, err
}

func (c *carrier) filter(b *format.Batch, most int64) (err error) {
	if c.test == nil {
		return nil
	}
	columns := make([]*column.Vector, len(c.route.tested))
	for i, p := range c.route.tested {
		if columns[i], err = c.column(b, p); err != nil {
			return err
		}
	}
	c.kept = slices.Grow(c.kept[:0], b.Len())
	for row := 0; row < b.Len() && (most <= 0 || int64(len(c.kept)) < most); row++ {
		if keep, err := c.test(columns, row); err != nil {
			return &format.RowError{Row: row, Err: fmt.Errorf("--where: %w", err)}
		} else if keep {
			c.kept = append(c.kept, row)
		}
	}
	return nil
}

func (c *carrier) makeTable(b *format.Batch) error {
	row := c.to[format.Value].class.Type
	table := &column.Vector{Type: row, Storage: column.Struct}
	for i, p := range c.route.table {
		v, err := c.column(b, p)
		if err == nil && c.casts[i] == nil {
			c.casts[i], err = column.NewCast(v.Type, row.Fields[i].Type, nil)
		}
		if err == nil {
			v, err = c.casts[i](v)
		}
		if err != nil {
			return err
		}
		table.Children = append(table.Children, v)
	}
	c.to[format.Key].setRows(b.Len(), func(int) []byte { return nil })
	c.to[format.Value].setVector(b.Len(), table)
	return nil
}

// unload makes the form that the sink takes.
func (c *carrier) unload(b *format.Batch) (*format.Batch, error) {
	out := &c.out
	columns := c.route.Sink.Columns()
	if columns == nil {
		return c.unloadRows(b)
	}
	out.Offsets, out.Columns = b.Offsets, out.Columns[:0]
	for _, wanted := range columns {
		v, err := c.to[wanted.Side].column(wanted.Field)
		if err != nil {
			return nil, err
		}
		out.Columns = append(out.Columns, v)
	}
	return out, nil
}

func (c *carrier) unloadRows(b *format.Batch) (_ *format.Batch, err error) {
	adjusts := c.sides[format.Value].adjust != nil && c.route.from.Keyless && c.route.table == nil
	if len(b.Ends) > 0 && c.to == c.own && !adjusts && (c.passage == nil || !c.passage.in.numbered && !c.passage.in.Format.Text) {
		return b, nil
	}
	if value := c.sides[format.Value]; adjusts {
		if err := value.readjust(); err != nil {
			return nil, err
		}
	}
	var rows [2]func(int) []byte
	for index, s := range c.to {
		if rows[index], err = s.rows(); err == nil && (len(b.Ends) == 0 || c.passage != nil && c.passage.in.Format.Text) {
			err = refuseMismatch(s)
		}
		if err != nil {
			return nil, err
		}
	}
	c.out.Reset()
	for row, offset := range b.Offsets {
		c.out.AddRow(rows[format.Key](row), rows[format.Value](row), offset)
	}
	return &c.out, nil
}

// refuseMismatch keeps a schema from writing bytes that Hadoop's own class cannot read.
func refuseMismatch(s *side) error {
	native, ok := writable.ForClass(s.class.Name)
	if !ok || s.class.Stored() == "" {
		return nil
	}
	for row := range s.count {
		if err := native.Check(s.row(row)); err != nil {
			return exit.Usagef("--%s-schema does not make a value of %s: %w", format.SideNames[s.index], s.class.Name, err)
		}
	}
	return nil
}
