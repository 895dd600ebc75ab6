package input

import (
	"context"
	"errors"
	"fmt"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/csv"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/task"
)

// CSV reads rows into structs. The key is the row's byte offset.
//
// Each field of T takes the column that has its name, or the name in its marfil
// tag; letter case, spaces, underscores, hyphens and dots do not count. Other
// columns are ignored. An empty cell leaves a pointer nil. A []byte is hex, and a
// slice, map or nested struct is JSON. A field that has no column may name a
// partition folder, such as day=2024-01-31, between the path and the file.
//
// Each file has a header. Title rows above it, empty rows, and blanks outside
// quotes are passed over. The separator is a comma, semicolon, tab or bar, unless
// [Separator] names one. A number or date that could mean two things is read as
// the column's first rows show, or as [DecimalMark] and [DateOrder] say, and is
// otherwise a bad record.
//
// Quotes may hold line breaks, so where splits can be seen, as parts or as a
// cluster's tasks, planning reads through a large file to find where its rows start.
func CSV[T any](paths ...string) task.Input[int64, T] {
	fields, err := structFields[T]()
	return csvInput[T]{paths: paths, fields: fields, err: err}
}

// Quotes says how [CSV] has a quote inside a quoted cell: "double", which is the
// default, or "backslash", as Spark writes. With "none", cells are taken literally.
func Quotes(style string) Option { return Property(csv.QuotesProperty, style) }

type csvInput[T any] struct {
	task.Derived[int64, T]
	paths  []string
	fields []field[T]
	err    error // why T is not suitable
	// join, if set, takes the place of fields.
	join func(run csv.Run, width int, batch []task.Record[int64, T])
}

// filler fills records from the rows of a run, and returns how many were good.
type filler[T any] func(run csv.Run, batch []task.Record[int64, T]) (int, error)

func (in csvInput[T]) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	settings, settingsErr := lines.ReadSettings(env.Conf)
	_, dialectErr := csv.ReadDialect(env.Conf)
	if err := errors.Join(in.err, settingsErr, dialectErr); err != nil {
		return nil, err
	}
	splittable := func(path string) bool { return settings.Seekable(path) && !taskext.SplitsHidden(ctx) }
	return tableSplits(ctx, env, in.paths, splittable, func(file format.File, ranges []task.Split) ([]task.Split, error) {
		table, err := in.open(ctx, env, file)
		if err != nil {
			return nil, err
		}
		splits, err := table.Splits(ranges)
		return splits, errors.Join(err, table.Close())
	})
}

func (in csvInput[T]) open(ctx context.Context, env *task.Env, file format.File) (*csv.Table, error) {
	dialect, err := csv.ReadDialect(env.Conf)
	if err = errors.Join(in.err, err); err != nil {
		return nil, err
	}
	var names csv.Names
	for _, f := range in.fields {
		if _, inFolder := folderCell(file, f.name); !inFolder {
			names.Columns = append(names.Columns, f.name)
		}
	}
	return csv.Open(ctx, env, file, dialect, names)
}

func (in csvInput[T]) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[int64, T], error) {
	file, split, err := fileOf(split)
	if err != nil {
		return nil, err
	}
	table, err := in.open(ctx, env, file)
	if err != nil {
		return nil, err
	}
	if split.Start == 0 && table.Titles > 0 {
		env.Warnf("%s: skipped %d row(s) above the header", split.Path, table.Titles)
	}
	// Once an encoding is named, so also utf-8, any bytes pass.
	table.WantUTF8 = env.Conf.String(property.Encoding, "") == ""
	fill, err := in.bind(table, file)
	if err == nil {
		err = table.Start(split)
	}
	if err != nil {
		return nil, errors.Join(err, table.Close())
	}
	return records.Divide(table, func() (task.RecordReader[int64, T], error) {
		rows, err := table.Next()
		if err != nil {
			return nil, err
		}
		return csvPiece[T]{rows, fill}, nil
	}), nil
}

// bind gives each field its column, or else its folder.
func (in csvInput[T]) bind(table *csv.Table, file format.File) (filler[T], error) {
	if in.join != nil || len(table.Header) == 0 {
		return func(run csv.Run, batch []task.Record[int64, T]) (int, error) {
			in.join(run, len(table.Header), batch)
			return len(batch), nil
		}, nil
	}
	columns, spellings := make([]int, len(in.fields)), make([]csv.Spelling, len(in.fields))
	folders := folderFields[T]{}
	for i, f := range in.fields {
		found, err := table.Find([]string{f.name})
		if cell, inFolder := folderCell(file, f.name); inFolder && err != nil {
			columns[i], err = -1, folders.add(file, f, cell)
		} else if err == nil {
			table.Want(f.nullable, f.isText)
			if columns[i] = found[0]; !f.isText {
				spellings[i] = table.Spelling(found[0])
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return func(run csv.Run, batch []task.Record[int64, T]) (_ int, err error) {
		clear(batch)
		for i, column := range columns {
			if column < 0 {
				continue
			}
			if n, failure := in.fields[i].fill(batch, run.Cells(column, len(batch)), spellings[i]); failure != nil {
				batch, err = batch[:n], fmt.Errorf("column %q: %w", table.Header[column], failure)
			}
		}
		folders.fill(batch)
		return len(batch), err
	}, nil
}

// joinCells makes each record its cells, with tabs between them.
func joinCells(run csv.Run, width int, batch []task.Record[int64, string]) {
	var text []byte
	for i := range batch {
		text = text[:0]
		for column := range width {
			text = append(append(text, run.Cell(column, i)...), '\t')
		}
		batch[i].Value = string(text[:len(text)-1])
	}
}

type csvPiece[T any] struct {
	*csv.Rows
	fill filler[T]
}

func (p csvPiece[T]) Read(batch []task.Record[int64, T]) (n int, err error) {
	for n == 0 && err == nil && len(batch) > 0 {
		n, err = p.Rows.Read(len(batch), func(run csv.Run) (int, error) {
			offsets := run.Offsets()
			good, err := p.fill(run, batch[:len(offsets)])
			for i, offset := range offsets[:good] {
				batch[i].Key, batch[i].Offset = offset, offset
			}
			return good, err
		})
	}
	return n, err
}
