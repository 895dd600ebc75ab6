// Package sql is the format of database tables, which package database reads and writes.
package sql

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

var (
	// Query is --query.
	Query = option.Declare(option.Option{Flag: "query", Property: "marfil.input.query", Help: "`SELECT` to read from a database"})
	// SplitBy is --split-by.
	SplitBy = option.Declare(option.Option{
		Flag: "split-by", Property: property.SplitBy, Help: "read a table or query in ranges of this `column`, and in its order",
	})
	// Append is --append.
	Append = option.Declare(option.Option{Flag: "append", Property: "marfil.output.table.append", Switch: true, Help: "add to a database table that has rows"})
)

// Format is the registry's entry.
var Format = format.Register(format.Format{
	Name: "table", Title: "database table",
	Reading: []*option.Option{format.Table, Query, SplitBy}, Writing: []*option.Option{format.Table, Append},
	Claims: func(_ *task.Env, path string) bool { return database.IsURL(path) },
	List:   list, Open: open, NewSink: newSink,
})

func sourceOf(env *task.Env, url string) (*database.Source, error) {
	address, err := database.Parse(url)
	if err != nil {
		return nil, exit.Usagef("%w", err)
	}
	source := &database.Source{Address: address, Query: env.Conf.String(Query.Property, "")}
	if source.Query == "" {
		if source.Table = env.Conf.String(format.Table.Property, ""); source.Table == "" {
			return nil, exit.Usagef("say what to read from the database with --table or --query")
		}
	}
	return source, nil
}

// list notes the columns, since finding SQLite's takes a pass over the rows.
func list(ctx context.Context, env *task.Env, url string) ([]format.File, error) {
	source, err := sourceOf(env, url)
	if err != nil {
		return nil, err
	}
	columns, err := source.Columns(ctx)
	var fields []format.PartitionValue
	for _, c := range columns {
		fields = append(fields, format.PartitionValue{Name: c.Name, Type: shape.New(c.Type).String()})
	}
	note, noteErr := json.Marshal(fields)
	return []format.File{{Info: storage.Info{Path: url}, Label: source.String(), Root: url, Note: note}}, errors.Join(err, noteErr)
}

type source struct {
	ctx    context.Context
	env    *task.Env
	table  *database.Source
	header format.Header

	wanted []format.Wanted
	types  []*shape.Type
	// ranges are yet to be read, after current.
	ranges  []*database.Range
	current *database.Rows
	count   int64
	name    string
}

func open(ctx context.Context, env *task.Env, file format.File) (_ format.Source, err error) {
	s := &source{ctx: ctx, env: env, header: format.Header{Keyless: true, Records: -1}}
	var fields []format.PartitionValue
	if s.table, err = sourceOf(env, file.Path); err == nil {
		err = json.Unmarshal(file.Note, &fields)
	}
	for _, f := range fields {
		layout, err := shape.Parse(f.Type)
		if err != nil {
			return nil, err
		}
		s.header.Columns = append(s.header.Columns, shape.Field{Name: f.Name, Type: layout.Root()})
	}
	return s, err
}

func (s *source) Header() *format.Header { return &s.header }

func (s *source) plan() ([]*database.Range, error) {
	cut := database.Cut{SplitBy: s.env.Conf.String(SplitBy.Property, ""), OnEnd: s.env.OnEnd}
	if cut.SplitBy == "" {
		cut.Ranges = 1
	}
	return s.table.Plan(s.ctx, cut)
}

func (s *source) Splits([]task.Split) (splits []task.Split, _ error) {
	ranges, err := s.plan()
	for i := 0; i < len(ranges) && err == nil; i++ {
		splits = append(splits, task.Split{Path: strings.TrimSuffix(s.table.String()+", "+ranges[i].String(), ", "), Length: max(ranges[i].Rows, 1)})
		splits[i].Data, err = ranges[i].Encode()
	}
	return splits, err
}

func (s *source) Read(split task.Split, wanted []format.Wanted) (_ format.Reader, err error) {
	s.wanted, s.name = wanted, split.Path
	for _, w := range wanted {
		if own := s.header.Columns[w.Index].Type; column.StorageOf(w.Type) >= column.JSON && own.Logical().Kind == shape.Text {
			w.Type = own
		}
		s.types = append(s.types, w.Type)
	}
	if split.Data == nil {
		s.ranges, err = s.plan()
		return s, err
	}
	part, err := database.DecodeRange(split.Data)
	s.ranges = []*database.Range{part}
	return s, err
}

func (s *source) nextRow() (row []any, err error) {
	for {
		if s.current != nil {
			if row, err = s.current.Next(); row != nil || err != nil {
				return row, err
			}
			_ = s.Close() // it has no error
		}
		if len(s.ranges) == 0 {
			return nil, io.EOF
		}
		if s.current, err = s.table.Open(s.ctx, s.ranges[0]); err != nil {
			return nil, err
		}
		s.ranges = s.ranges[1:]
	}
}

func (s *source) Next() (format.Piece, error) {
	p := &piece{source: s, next: s.count}
	for size := 0; len(p.rows) < format.BatchRecords && size < format.BatchBytes; s.count++ {
		row, err := s.nextRow()
		if err == io.EOF && len(p.rows) > 0 {
			break
		} else if err != nil {
			return nil, err
		}
		for _, value := range row {
			switch value := value.(type) {
			case string:
				size += len(value)
			case []byte:
				size += len(value)
			}
		}
		p.rows = append(p.rows, slices.Clone(row))
	}
	return p, nil
}

func (s *source) Close() error {
	if s.current != nil {
		s.current.Close()
		s.current = nil
	}
	return nil
}

// piece is rows as the driver gave them.
type piece struct {
	source *source
	rows   [][]any
	// start is the number of the last batch's first row, and next that of rows[0].
	start, next int64
}

func (p *piece) Read(b *format.Batch) error {
	s, coder := p.source, datum.ForType("", shape.Of(shape.Null)).NewCoder()
	b.Reset(s.types...)
	for p.start = p.next; len(p.rows) > 0; {
		row, number := p.rows[0], p.next
		p.rows, p.next = p.rows[1:], p.next+1
		coder.Reset()
		for i, w := range s.wanted {
			var value datum.Value
			err := database.ToDatum(coder, s.types[i], row[w.Index], &value)
			if err == nil {
				err = b.Columns[i].Append(coder, &value)
			}
			if err != nil {
				b.DropPartial()
				return &task.BadRecord{Path: s.name, Offset: number, Content: show(row), Err: fmt.Errorf("row %d: column %s: %w", number+1, s.header.Columns[w.Index].Name, err)}
			}
		}
		b.Offsets = append(b.Offsets, number)
	}
	return io.EOF
}

func show(row []any) string {
	cells := make([]string, len(row))
	for i, value := range row {
		cells[i] = database.AsText(value)
	}
	return strings.Join(cells, "\t")
}

func (p *piece) Place(row int) string { return fmt.Sprint("row ", p.start+int64(row)+1) }
