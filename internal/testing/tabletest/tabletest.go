// Package tabletest reads files of a format of columns as JSON, for tests.
package tabletest

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// Name is the path that a File has in messages.
const Name = "table"

// File is a file in memory, and the way to read it.
type File struct {
	Format     *format.Format
	Content    []byte
	Properties map[string]string
	// SplitSize is the whole file if it is 0.
	SplitSize int64
	// Wanted is every column if it is nil.
	Wanted []format.Wanted
	// MostRows ends the reading early, unless it is 0.
	MostRows  int
	OnWarning func(string)
}

type memory struct {
	storage.FileSystem
	*bytes.Reader
}

func (m memory) Open(context.Context, string) (io.ReadSeekCloser, error) { return m, nil }

func (memory) Close() error { return nil }

// Open opens the file.
func (f File) Open() (format.Source, error) {
	env := &task.Env{FS: memory{Reader: bytes.NewReader(f.Content)}, Conf: task.NewConf(f.Properties), OnWarning: f.OnWarning}
	return f.Format.Open(context.Background(), env, format.File{Info: storage.Info{Path: Name, Size: int64(len(f.Content))}})
}

var errEnough = errors.New("enough rows")

// Batches visits the batches of all splits in order.
func (f File) Batches(visit func(names []string, b *format.Batch) error) (err error) {
	size, rows := int64(len(f.Content)), 0
	if f.SplitSize == 0 {
		f.SplitSize = max(size, 1)
	}
	for start := int64(0); err == nil && start < max(size, 1); start += f.SplitSize {
		err = f.readSplit(task.Split{Path: Name, Start: start, Length: min(f.SplitSize, size-start)}, func(names []string, b *format.Batch) error {
			if err := visit(names, b); err != nil {
				return err
			} else if rows += b.Len(); f.MostRows > 0 && rows >= f.MostRows {
				return errEnough
			}
			return nil
		})
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (f File) readSplit(split task.Split, visit func([]string, *format.Batch) error) error {
	source, err := f.Open()
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // it is in memory
	columns, wanted := source.Header().Columns, f.Wanted
	for i := 0; i < len(columns) && f.Wanted == nil; i++ {
		wanted = append(wanted, format.Wanted{Index: i, Type: columns[i].Type})
	}
	var names []string
	for _, w := range wanted {
		names = append(names, columns[w.Index].Name)
	}
	reader, err := source.Read(split, wanted)
	for b := new(format.Batch); err == nil; {
		var piece format.Piece
		if piece, err = reader.Next(); err == io.EOF {
			return nil
		}
		for err == nil {
			err = piece.Read(b)
			if err := visit(names, b); err != nil {
				return err
			}
		}
		if err == io.EOF {
			err = nil
		}
	}
	return err
}

// Rows returns each row as a JSON object, up to any error.
func (f File) Rows() (rows []string, err error) {
	err = f.Batches(func(names []string, b *format.Batch) error {
		t := shape.Of(shape.Struct)
		for i, v := range b.Columns {
			if t.Fields = append(t.Fields, shape.Field{Name: names[i], Type: v.Type}); v.Len() != b.Len() {
				panic("a column's length differs from its batch's")
			}
		}
		coder, table := datum.ForType("", t).NewCoder(), &column.Vector{Type: t, Storage: column.Struct, Children: b.Columns}
		var value datum.Value
		for row := range b.Len() {
			coder.Reset()
			if err := table.Value(coder, row, &value); err != nil {
				return err
			}
			text, err := coder.AppendValueJSON(nil, t, &value)
			if err != nil {
				return err
			}
			rows = append(rows, string(text))
		}
		return nil
	})
	return rows, err
}
