package csv

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

var jobPart = lazy.Regexp(`^(part|.+-[mr])-\d{5,}(\.|$)|^\d{6}_\d+`)

// isJobText reports a name that Hadoop or Hive gives to text, which they never quote.
func isJobText(file string) bool {
	named, _ := format.ByExtension(file)
	return named == nil && jobPart().MatchString(path.Base(file))
}

// source is a Table as a source of columns.
type source struct {
	*Table
	header      format.Header
	classes     [2]*datum.Class
	bytesAsText bool

	wanted  []format.Wanted
	types   []*shape.Type
	readers sync.Pool // of *[]columnReader
}

func openSource(ctx context.Context, env *task.Env, file format.File, separator string) (format.Source, error) {
	dialect, dialectErr := ReadDialect(env.Conf)
	bytesAsText, switchErr := env.Conf.Bool(format.BytesAsText.Property, false)
	flagged, classErr := classes.Flagged(ctx, env)
	if err := errors.Join(dialectErr, switchErr, classErr); err != nil {
		return nil, err
	}
	if dialect.usual = separator; dialect.NoHeader && cmp.Or(dialect.Separator, separator) == "\t" && isJobText(file.Path) {
		dialect.Quotes = cmp.Or(dialect.Quotes, noQuotes)
	}
	names := Names{Optional: true}
	if value := flagged[format.Value]; value != nil && !dialect.NoHeader {
		for _, f := range value.Type.Logical().Fields {
			names.Columns = append(names.Columns, f.Name)
		}
	}
	t, err := Open(ctx, env, file, dialect, names)
	if err != nil {
		return nil, err
	}
	s := &source{Table: t, classes: flagged, bytesAsText: bytesAsText}
	s.header = format.Header{Unnamed: dialect.NoHeader, Records: -1, Splittable: t.Splittable()}
	s.header.Facts = []format.Fact{{Name: "separator", Value: t.syntax.separator}}
	text := shape.Of(shape.Text)
	for _, name := range t.Header {
		s.header.Columns = append(s.header.Columns, shape.Field{Name: name, Type: text})
	}
	return s, nil
}

func (s *source) Header() *format.Header { return &s.header }

// checkHeader keeps a first record from being taken for the header unnoticed.
func (s *source) checkHeader() {
	header := s.Table.Header
	if s.Titles > 0 {
		s.env.Warnf("%s: passing over %d row(s) above the header %.60q", s.name, s.Titles, strings.Join(header, ","))
	}
	if slices.ContainsFunc(header, func(name string) bool { _, err := strconv.ParseFloat(name, 64); return err == nil }) {
		s.env.Warnf("%s: the header %.60q looks like a record; if it is one, pass --no-header", s.name, strings.Join(header, ","))
	}
}

func (s *source) Read(split task.Split, wanted []format.Wanted) (format.Reader, error) {
	if split.Start == 0 {
		s.checkHeader()
	}
	s.wanted = wanted
	spellings := make([]Spelling, len(wanted))
	for i, w := range wanted {
		t := cmp.Or(w.Type, s.header.Columns[w.Index].Type)
		s.Want(column.Nullable(t), canBeEmpty(t))
		if s.types = append(s.types, t); !canBeEmpty(t) {
			spellings[i] = s.Spelling(w.Index)
		}
	}
	s.readers.New = func() any {
		readers := make([]columnReader, len(wanted))
		class := cmp.Or(s.classes[format.Value], datum.ForType("", shape.Of(shape.Null)))
		coder := class.NewCoder()
		coder.BytesAsText = s.bytesAsText
		for i, t := range s.types {
			readers[i] = newColumnReader(t, spellings[i], coder)
		}
		return &readers
	}
	return s, s.Start(split)
}

func (s *source) Next() (format.Piece, error) {
	rows, err := s.Table.Next()
	if err != nil {
		return nil, err
	}
	return &piece{source: s, rows: rows}, nil
}

type piece struct {
	source  *source
	rows    *Rows
	offsets []int64
}

func (p *piece) Read(b *format.Batch) (err error) {
	readers := p.source.readers.Get().(*[]columnReader)
	defer p.source.readers.Put(readers)
	b.Reset(p.source.types...)
	fill := func(run Run) (n int, err error) {
		n = len(run.Offsets())
		for i, w := range p.source.wanted {
			if good, failure := (*readers)[i].read(b.Columns[i], run.Cells(w.Index, n)); failure != nil {
				n, err = good, fmt.Errorf("column %s: %w", p.source.Table.Header[w.Index], failure)
			}
		}
		if b.Offsets = append(b.Offsets, run.Offsets()[:n]...); err != nil {
			b.DropPartial()
		}
		return n, err
	}
	for err == nil && b.Len() < format.BatchRecords {
		_, err = p.rows.Read(format.BatchRecords-b.Len(), fill)
	}
	if p.offsets = append(p.offsets[:0], b.Offsets...); err != io.EOF {
		return err
	} else if b.Len() > 0 { // Place needs the block
		return nil
	}
	_ = p.rows.Close()
	return io.EOF
}

func (p *piece) Place(row int) string { return p.rows.Place(p.offsets[row]) }

// canBeEmpty reports a type that has a value whose cell is empty.
func canBeEmpty(t *shape.Type) bool {
	kind := t.Logical().Kind
	return kind == shape.Text || kind == shape.UTF || kind == shape.Bytes
}

// columnReader parses the cells of one column.
type columnReader struct {
	t        *shape.Type
	kind     shape.Kind
	spelling Spelling
	plain    column.PlainParser
	parse    column.Parser
}

func newColumnReader(t *shape.Type, spelling Spelling, coder *datum.Coder) columnReader {
	c := columnReader{t, t.Logical().Kind, spelling, column.NewPlainParser(t), column.NewParser(t, coder)}
	if (c.kind == shape.F32 || c.kind == shape.F64 || c.kind == shape.Decimal) && !spelling.PointIsDecimal() {
		c.plain = func(*column.Vector, [][]byte) int { return 0 }
	}
	return c
}

// read adds cells to v, and returns how many were good.
func (c *columnReader) read(v *column.Vector, cells [][]byte) (int, error) {
	for n := 0; ; n++ {
		if n += c.plain(v, cells[n:]); n == len(cells) {
			return n, nil
		}
		if err := c.readUnusual(v, cells[n]); err != nil {
			return n, err
		}
	}
}

func (c *columnReader) readUnusual(v *column.Vector, cell []byte) error {
	isText := canBeEmpty(c.t) || c.kind == shape.Char
	switch isNull := cell == nil || !isText && len(bytes.TrimSpace(cell)) == 0; {
	case isNull && column.Nullable(c.t):
		v.AppendNull()
		return nil
	case isText:
		return c.parse(v, cell)
	case isNull:
		return fmt.Errorf("it is NULL or empty, which %s cannot be; optional(%[1]s) can", c.t)
	}
	return c.readSpelled(v, cell)
}

// readSpelled reads the kinds that people spell in many ways.
func (c *columnReader) readSpelled(v *column.Vector, cell []byte) error {
	switch kind := c.kind; {
	case kind == shape.U64 || kind == shape.ULEB:
		n, err := c.spelling.Uint(string(cell), 64)
		v.Ints = append(v.Ints, int64(n))
		return err
	case kind.IsInteger():
		n, err := c.spelling.Int(string(cell), 64)
		if err != nil {
			return err
		}
		cell = strconv.AppendInt(nil, n, 10)
	case kind == shape.F32 || kind == shape.F64:
		f, err := c.spelling.Float(string(cell), 8*kind.Width())
		v.Floats = append(v.Floats, f)
		return err
	case kind == shape.Timestamp || kind == shape.Date:
		t, err := c.spelling.Time(string(cell))
		v.AppendTime(t.Unix(), int32(t.Nanosecond()))
		return err
	case kind == shape.Decimal:
		plain, err := c.spelling.Plain(string(cell))
		if err != nil {
			return err
		}
		cell = []byte(plain)
	}
	return c.parse(v, cell)
}
