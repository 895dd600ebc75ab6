package csv

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/task"
)

// Table is a file whose header has been read.
type Table struct {
	// Header holds the names of the columns. It is empty if the file has no rows.
	Header []string
	// Titles is how many rows that hold something are above the header.
	Titles int
	// WantUTF8 makes a row bad that is not UTF-8.
	WantUTF8 bool

	ctx      context.Context
	env      *task.Env
	file     format.File
	name     string
	text     *lines.File
	settings lines.Settings
	charset  *charmap.Charmap
	dialect  Dialect
	// rawSyntax is for text that is not yet decoded.
	syntax, rawSyntax syntax
	// keepEndings is false for a file that was saved with CR LF or CR, whose
	// line breaks inside quotes are read as LF.
	keepEndings bool
	// doubtsQuotes is set where quotes may well be just text.
	doubtsQuotes bool
	sample       []row // rows below the header
	// These count the wanted columns, those that may be NULL, and those that may be that or empty.
	wanted, nullable, emptiable int
	warned                      atomic.Bool
}

// Names is what is known of a header's names. If there are any, the header is the
// first row that has them all; see Find.
type Names struct {
	Columns []string
	// Optional lets the header be found by its shape if no row has them.
	Optional bool
}

// Open reads a file up to its header.
func Open(ctx context.Context, env *task.Env, file format.File, dialect Dialect, names Names) (*Table, error) {
	settings, err := lines.ReadSettings(env.Conf)
	if err != nil {
		return nil, err
	}
	t := &Table{ctx: ctx, env: env, file: file, name: file.Name(), settings: settings, charset: settings.LineCharset(), dialect: dialect}
	if t.text, err = settings.OpenFile(ctx, env, file); err != nil {
		return nil, err
	}
	if kind, inspectErr := t.text.Inspect(); kind != "" {
		err = fmt.Errorf("%s is not CSV: it looks like %s", t.name, kind)
	} else if err = inspectErr; err == nil {
		err = t.findHeader(names)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Close closes the file. Rows can still be read.
func (t *Table) Close() error { return t.text.Close() }

// Splittable reports whether the file can be read in parts.
func (t *Table) Splittable() bool { return t.file.Stream == nil && t.settings.Seekable(t.file.Path) }

// Splits moves each cut in the file forward to the start of a row, and notes its
// line. Quotes may hold line breaks, so that takes reading the file. Where nobody
// can see the splits, one will do, since all cores share its pieces.
func (t *Table) Splits(ranges []task.Split) ([]task.Split, error) {
	if len(ranges) < 2 || !t.Splittable() || taskext.SplitsHidden(t.ctx) {
		whole := t.file.Whole()
		if len(ranges) > 0 {
			whole.Hosts, whole.Version = ranges[0].Hosts, ranges[0].Version
		}
		return []task.Split{whole}, nil
	}
	splits, finder := ranges[:1:1], rowFinder{table: t}
	first, _, err := finder.find(0)
	for i := 1; i < len(ranges) && err == nil; i++ {
		next, line := ranges[i], int64(0)
		next.Start, line, err = finder.find(next.Start)
		if err == nil && next.Start > first && (i+1 == len(ranges) || next.Start < ranges[i+1].Start) {
			next.Data = binary.AppendVarint(nil, line)
			splits = append(splits, next)
		}
	}
	if err != nil && err != io.EOF {
		return nil, err
	}
	splits = append([]task.Split{}, splits...)
	splits[0].Data = binary.AppendVarint(nil, 1)
	for i, end := len(splits)-1, t.file.Size; i >= 0; i-- {
		splits[i].Length, end = end-splits[i].Start, splits[i].Start
	}
	return splits, nil
}

// rowFinder reads through a Table for the starts of rows.
type rowFinder struct {
	table *Table
	block *lines.Block
	at    int // a row starts here
}

// find returns the first row that starts at or after an offset, or io.EOF.
func (f *rowFinder) find(offset int64) (start, line int64, err error) {
	for s := f.table.rawSyntax; ; {
		if b := f.block; b != nil && b.Index(offset) < len(b.Text) {
			f.at += s.cut(b.Text[f.at:max(f.at, b.Index(offset))])
			for f.at < b.Index(offset) {
				_, size := s.cutRow(b.Text[f.at:])
				if size == 0 {
					return 0, 0, f.table.errNeverClosed(b, f.at)
				}
				f.at += size
			}
			if f.at < len(b.Text) {
				return b.Offset(f.at), b.Line(f.at), nil
			}
		}
		if f.at = 0; f.block != nil {
			f.block.Release()
		}
		if f.block, err = f.table.nextBlock(); err != nil {
			return 0, 0, err
		}
	}
}

// Start goes to a split, which is one of Splits or any range of bytes.
func (t *Table) Start(split task.Split) (err error) {
	start, end := split.Start, split.Start+split.Length
	line, size := binary.Varint(split.Data)
	switch {
	case !t.Splittable() || start == 0 && end >= t.file.Size || len(t.Header) == 0:
		return nil
	case size <= 0:
		if start, end, line, err = t.align(start, end); err != nil {
			return err
		}
	case start == 0:
		t.text.Limit(end)
		return nil
	}
	text, err := t.settings.OpenRange(t.ctx, t.env, t.file.Path, start, end)
	if err == nil {
		text.Number(line)
		t.text, err = text, t.text.Close()
	}
	return err
}

// align finds the rows that start in a range of bytes.
func (t *Table) align(from, to int64) (start, end, line int64, err error) {
	finder := rowFinder{table: t}
	if start, line, err = finder.find(from); err == io.EOF {
		return t.file.Size, t.file.Size, 0, nil
	} else if err == nil {
		end, _, err = finder.find(to)
	}
	if err == io.EOF {
		return start, t.file.Size, line, nil
	}
	return start, end, line, err
}

// Next returns the next rows, or io.EOF.
func (t *Table) Next() (*Rows, error) {
	block, err := t.nextBlock()
	if err != nil {
		return nil, err
	}
	return &Rows{Block: block, table: t, size: smallestWindow, most: largestWindow}, nil
}

func (t *Table) nextBlock() (*lines.Block, error) {
	if len(t.Header) == 0 {
		return nil, io.EOF
	}
	offset := t.text.Offset()
	block, err := t.text.NextBlock(t.rawSyntax.cut)
	if long, ok := errors.AsType[*lines.LongRecord](err); ok {
		err = t.errTooLong(offset, long.Line, long.Open)
	}
	return block, err
}

func (t *Table) errTooLong(offset, line int64, open bool) error {
	if !open {
		return t.settings.TooLong(t.name, offset)
	}
	return fmt.Errorf("%s: line %d: a quote is still open after %d bytes; if the row is really so long, --max-record-size raises the limit",
		t.name, line, t.settings.MaxSize)
}

// errNeverClosed is for the row at an index of a block, which has no end.
func (t *Table) errNeverClosed(b *lines.Block, at int) error {
	line := b.Line(at)
	if len(b.Text)-at > t.settings.MaxSize {
		return t.errTooLong(b.Offset(at), line, true)
	}
	return fmt.Errorf("%s: line %d: a quote is opened and never closed; if it is just text, %s", t.name, line, quotesHint)
}

// keepsEmptyRow reports whether a row of bare separators is a record. A
// spreadsheet saves an empty row so, and a database a row of NULLs.
func (t *Table) keepsEmptyRow() bool {
	keeps := t.wanted > 0 && t.nullable == t.wanted
	switch {
	case t.wanted == 0 || t.emptiable < t.wanted || keeps && len(t.Header) == 1 || t.warned.Swap(true):
	case keeps:
		t.env.Warnf("%s: a row whose cells are all empty is read as a record of NULLs", t.name)
	default:
		t.env.Warnf("%s: passing over rows whose cells are all empty; they are records only if every column is optional", t.name)
	}
	return keeps
}

// Want tells of a column that will be read, so that empty rows can be judged.
func (t *Table) Want(nullable, isText bool) {
	if t.wanted++; nullable {
		t.nullable++
	}
	if nullable || isText {
		t.emptiable++
	}
}

func (t *Table) setSyntax(s syntax) {
	if t.syntax, t.rawSyntax = s, s; t.charset != nil {
		if raw, err := t.charset.NewEncoder().String(s.separator); err == nil {
			t.rawSyntax.separator = raw
		}
	}
}

func (t *Table) decode(text []byte) []byte {
	if t.charset == nil {
		return text
	}
	return lines.AppendDecoded(nil, t.charset, text)
}

// sameInUTF8 returns how many bytes at the start of text need no decoding.
func (t *Table) sameInUTF8(text []byte) int {
	for i, c := range text {
		if c >= utf8.RuneSelf || t.charset.DecodeByte(c) != rune(c) {
			return i
		}
	}
	return len(text)
}
