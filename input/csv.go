package input

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format/csvfile"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/task"
)

// CSV reads rows into structs. The key is the row's byte offset.
//
// Each field of T takes the column that has its name, or the name in its marfil
// tag; letter case, spaces, underscores, hyphens and dots do not count. Other
// columns are ignored. An empty cell leaves a pointer nil. A []byte is hex, and a
// slice, map or nested struct is JSON.
//
// Each file has a header. Title rows above it, empty rows, and blanks outside
// quotes are passed over. The separator is a comma, semicolon, tab or bar, unless
// [Separator] names one. A number or date that could mean two things is read as
// the column's first rows show, or as [DecimalMark] and [DateOrder] say, and is
// otherwise a bad record.
//
// Quotes may hold line breaks, so planning reads through a file that is larger
// than a split to find where its rows start.
func CSV[T any](paths ...string) task.Input[int64, T] {
	columns, bind, err := structColumns[T]()
	return csvInput[T]{paths: paths, columns: columns, bind: bind, err: err}
}

type csvInput[T any] struct {
	task.Derived[int64, T]
	paths []string
	// columns are the names that the header must have.
	columns []string
	bind    func(*csvfile.Reader) (rowDecoder[T], error)
	err     error // why T is not suitable
}

// rowDecoder overwrites a value with a row of one file.
type rowDecoder[T any] func(cells []csvfile.Cell, v *T) error

// rowStart is what a split of a file that has several carries.
type rowStart struct{ Offset, Line int64 }

func (in csvInput[T]) settings(env *task.Env) (lines.Settings, csvfile.Dialect, error) {
	settings, settingsErr := lines.ReadSettings(env.Conf)
	dialect, dialectErr := csvfile.ReadDialect(env.Conf)
	return settings, dialect, errors.Join(in.err, settingsErr, dialectErr)
}

func (in csvInput[T]) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	settings, _, err := in.settings(env)
	if err != nil {
		return nil, err
	}
	ranges, err := task.FileSplits(ctx, env, in.paths, task.FileRules{Splittable: settings.Seekable})
	splits := make([]task.Split, 0, len(ranges))
	for len(ranges) > 0 && err == nil {
		n := 1
		for n < len(ranges) && ranges[n].Start > 0 {
			n++
		}
		file := ranges[:n]
		if ranges = ranges[n:]; n > 1 {
			file, err = in.alignToRows(ctx, env, file)
		}
		splits = append(splits, file...)
	}
	return splits, err
}

// alignToRows moves each cut in a file forward to the start of a row.
func (in csvInput[T]) alignToRows(ctx context.Context, env *task.Env, ranges []task.Split) ([]task.Split, error) {
	r, err := in.openHeader(ctx, env, ranges[0].Path)
	if err != nil {
		return nil, err
	}
	defer r.Close() //nolint:errcheck // only read
	last := ranges[len(ranges)-1]
	size := last.Start + last.Length
	splits := []task.Split{ranges[0]}
	for rest := ranges; len(rest) > 0; {
		row, err := r.rows.Skip()
		if err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		if row.Offset < rest[0].Start {
			continue
		}
		for len(rest) > 1 && rest[1].Start <= row.Offset {
			rest = rest[1:]
		}
		current := &splits[len(splits)-1]
		if current.Data != nil { // the first row stays with the header
			current.Length = row.Offset - current.Start
			splits = append(splits, task.Split{Path: last.Path, Start: row.Offset, Hosts: rest[0].Hosts})
			current = &splits[len(splits)-1]
		}
		current.Data, _ = binary.Append(nil, binary.BigEndian, rowStart{row.Offset, row.Line}) // its size is fixed
		rest = rest[1:]
	}
	splits[len(splits)-1].Length = size - splits[len(splits)-1].Start
	return splits, nil
}

func (in csvInput[T]) openHeader(ctx context.Context, env *task.Env, path string) (*csvReader[T], error) {
	settings, dialect, err := in.settings(env)
	if err != nil {
		return nil, err
	}
	quiet := *env // NewReader refuses what OpenAll would warn of
	quiet.OnWarning = nil
	r := &csvReader[T]{wantUTF8: env.Conf.String(property.Encoding, "") == ""}
	if r.file, err = settings.OpenAll(ctx, &quiet, path); err != nil {
		return nil, err
	}
	if r.rows, err = csvfile.NewReader(r.file.Scanner, dialect, in.columns); err == nil && len(r.rows.Header) > 0 {
		r.decode, err = in.bind(r.rows)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (in csvInput[T]) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[int64, T], error) {
	r, err := in.openHeader(ctx, env, split.Path)
	if err != nil {
		return nil, err
	}
	if split.Start == 0 && r.rows.Titles > 0 {
		env.Warnf("%s: skipped %d row(s) above the header", split.Path, r.rows.Titles)
	}
	if len(split.Data) == 0 {
		return r, nil
	}
	var first rowStart
	_, dataErr := binary.Decode(split.Data, binary.BigEndian, &first)
	settings, _, settingsErr := in.settings(env)
	if err := errors.Join(dataErr, settingsErr, r.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", split.Path, err)
	}
	if r.file, err = settings.OpenRange(ctx, env, split.Path, first.Offset, split.Start+split.Length); err != nil {
		return nil, err
	}
	r.rows.Resume(r.file.Scanner, first.Line)
	return r, nil
}

type csvReader[T any] struct {
	file   *lines.File
	rows   *csvfile.Reader
	decode rowDecoder[T]
	// wantUTF8 is false once an encoding is named, so utf-8 lets any bytes through.
	wantUTF8 bool
}

var errNotUTF8 = errors.New("the text is not UTF-8; name its encoding, as in --encoding windows-1252")

func (r *csvReader[T]) Read(batch []task.Record[int64, T]) (int, error) {
	n := 0
	for size := 0; n < len(batch) && size < lines.BatchBytes; n++ {
		row, err := r.rows.Next()
		if err != nil {
			return n, err
		}
		record := &batch[n]
		record.Key, record.Offset, size = row.Offset, row.Offset, size+len(row.Text)
		if r.wantUTF8 && !utf8.ValidString(row.Text) {
			return n, r.rows.Bad(row, errNotUTF8)
		}
		if err := r.decode(row.Cells, &record.Value); err != nil {
			return n, r.rows.Bad(row, err)
		}
	}
	return n, nil
}

func (r *csvReader[T]) Close() error { return r.file.Close() }
