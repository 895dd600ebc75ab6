package input

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/task"
)

// Table reads a table or view into structs, as DataDrivenDBInputFormat does.
// The key is the row's number in its split, from 0.
//
// The URL is sqlite:FILE, postgres://... or mysql://..., and the program must
// import that database's driver. A field takes the column of its name; letter
// case and underscores need not match. A column that may be NULL needs a
// pointer. The table is cut into ranges of its primary key, or of the column
// that [SplitBy] names.
func Table[T any](url, table string) task.Input[int64, T] {
	return newRows[T](url, database.Source{Table: table})
}

// Query is [Table] for the result of a SELECT, whose placeholders are bound to
// args. Without [SplitBy] it is one split.
func Query[T any](url, query string, args ...any) task.Input[int64, T] {
	return newRows[T](url, database.Source{Query: query, Args: args})
}

// SplitBy names the column by whose ranges a [Table] or [Query] is cut. It may
// be of any ordered type. Rows in which it is NULL are a split of their own.
func SplitBy(column string) Option { return Property(property.SplitBy, column) }

// Ranges sets how many ranges a [Table] or [Query] is cut into, at most 256.
func Ranges(n int) Option { return Property(property.Maps, strconv.Itoa(n)) }

type rows[T any] struct {
	task.Derived[int64, T]
	source *database.Source
	fields []database.Field
	err    error
}

func newRows[T any](url string, source database.Source) *rows[T] {
	r := &rows[T]{source: &source}
	if source.Address, r.err = database.Parse(url); r.err != nil {
		return r
	}
	if r.fields, r.err = database.Fields(reflect.TypeFor[T]()); r.err == nil && r.fields == nil {
		r.err = fmt.Errorf("%s: %s has no fields to read into", r.source, reflect.TypeFor[T]())
	}
	return r
}

func (r *rows[T]) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	if r.err != nil {
		return nil, r.err
	}
	n, err := env.Conf.Int(property.Maps, 0)
	if err != nil {
		return nil, err
	}
	cut := database.Cut{SplitBy: env.Conf.String(property.SplitBy, ""), Ranges: int(n), OnEnd: env.OnEnd}
	for _, f := range r.fields {
		if f.Name != "" {
			cut.Columns = append(cut.Columns, f.Name)
		}
	}
	ranges, err := r.source.Plan(ctx, cut)
	if err != nil {
		return nil, err
	}
	if columns := ranges[0].Columns; len(columns) != len(r.fields) {
		return nil, fmt.Errorf("%s: the columns %s need a struct, not %s", r.source, strings.Join(columns, ", "), reflect.TypeFor[T]())
	}
	if n > 1 && ranges[0].SplitBy == "" {
		env.Warnf("%s is one split, since it has no primary key; name a column with input.SplitBy", r.source)
	}
	splits := make([]task.Split, len(ranges))
	for i, part := range ranges {
		splits[i] = task.Split{Path: strings.TrimSuffix(r.source.String()+", "+part.String(), ", "), Length: max(part.Rows, 1)}
		data, err := part.Encode()
		if err != nil {
			return nil, err
		}
		splits[i].Data = taskext.NoteFile(data, r.source.File())
	}
	return splits, nil
}

func (r *rows[T]) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[int64, T], error) {
	if r.err != nil {
		return nil, r.err
	}
	_, data := taskext.FileBehind(split)
	part, err := database.DecodeRange(data)
	if err != nil {
		return nil, err
	}
	spelling := env.Conf.String(property.JSONBytes, "")
	if err := database.CheckSpelling(spelling); err != nil {
		return nil, err
	}
	reader := &rowReader[T]{path: split.Path, columns: part.Columns}
	for _, f := range r.fields {
		reader.setters = append(reader.setters, f.Setter(spelling))
	}
	if reader.rows, err = r.source.Open(ctx, part); err != nil {
		return nil, err
	}
	return reader, nil
}

type rowReader[T any] struct {
	rows    *database.Rows
	path    string
	columns []string
	setters []func(record reflect.Value, value any) error
	next    int64
}

func (r *rowReader[T]) Read(batch []task.Record[int64, T]) (int, error) {
	for n := range batch {
		row, err := r.rows.Next()
		if err != nil {
			return n, err
		}
		if row == nil {
			return n, io.EOF
		}
		batch[n] = task.Record[int64, T]{Key: r.next, Offset: r.next}
		r.next++
		record := reflect.ValueOf(&batch[n].Value).Elem()
		for i, set := range r.setters {
			if err := set(record, row[i]); err != nil {
				return n, r.bad(row, fmt.Errorf("column %s: %w", r.columns[i], err))
			}
		}
	}
	return len(batch), nil
}

func (r *rowReader[T]) bad(row []any, cause error) error {
	cells := make([]string, len(row))
	for i, value := range row {
		cells[i] = database.AsText(value)
	}
	return &task.BadRecord{Path: r.path, Offset: r.next - 1, Content: strings.Join(cells, "\t"), Err: cause}
}

func (r *rowReader[T]) Close() error {
	r.rows.Close()
	return nil
}
