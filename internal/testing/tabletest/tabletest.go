// Package tabletest drives a format of columns without a job, with rows as JSON Lines.
package tabletest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// Table has the settings of a run, and what it said.
type Table struct {
	Format     *format.Format
	Properties map[string]string
	Workers    int
	// BatchRows is how many rows are written at a time. The default is all.
	BatchRows int
	// Wanted, if set, is the schema of the columns to read.
	Wanted string
	// SplitSize, if set, cuts a file to read it.
	SplitSize int64
	// Most, if set, stops a reading at about this many bytes of JSON.
	Most int

	Warnings []string
	Header   *format.Header
	// LargestBatch is the size of the largest one read.
	LargestBatch int
	// Reads counts the calls that read the file.
	Reads int
}

func (t *Table) env(file []byte) *task.Env {
	return &task.Env{FS: oneFile{data: file, reads: &t.Reads}, Conf: task.NewConf(t.Properties), Workers: t.Workers, OnWarning: func(message string) {
		t.Warnings = append(t.Warnings, message)
	}}
}

type oneFile struct {
	storage.FileSystem
	data  []byte
	reads *int
}

func (f oneFile) Open(context.Context, string) (io.ReadSeekCloser, error) {
	return counted{bytes.NewReader(f.data), f.reads}, nil
}

type counted struct {
	io.ReadSeeker
	reads *int
}

func (c counted) Read(p []byte) (int, error) {
	*c.reads++
	return c.ReadSeeker.Read(p)
}

func (counted) Close() error { return nil }

// Write returns the file of some rows, whose columns are the fields of a schema.
func (t *Table) Write(schema, rows string) ([]byte, error) {
	parsed, err := shape.Parse(schema)
	if err != nil {
		return nil, err
	}
	class := datum.ForType("Row", parsed.Root())
	var types []*shape.Type
	for _, f := range class.Type.Fields {
		types = append(types, f.Type)
	}
	all, coder := new(format.Batch), class.NewCoder()
	all.Reset(types...)
	for row := range strings.Lines(rows) {
		var v datum.Value
		err = errors.Join(err, coder.ParseJSON(class.Type, []byte(row), &v))
		for i := 0; i < len(types) && err == nil; i++ {
			err = all.Columns[i].Append(coder, &v.Items[i])
		}
		all.Offsets = append(all.Offsets, 0)
	}
	if err != nil {
		return nil, err
	}
	return t.WriteBatch(class, all)
}

// WriteBatch returns the file of a batch, whose columns are the fields of a class.
func (t *Table) WriteBatch(class *datum.Class, all *format.Batch) ([]byte, error) {
	schema := &format.Schema{Classes: [2]*datum.Class{datum.ForType("Key", shape.Of(shape.Null)), class}, Keyless: true}
	sink, err := t.Format.NewSink(context.Background(), t.env(nil), schema)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	w, err := sink.Begin(&file)
	if err != nil {
		return nil, err
	}
	encode := sink.NewEncoder()
	var block []byte
	for start, end := 0, 0; start < all.Len() && err == nil; start = end {
		if end = all.Len(); t.BatchRows > 0 {
			end = min(end, start+t.BatchRows)
		}
		if block, err = encode(block[:0], all.Slice(start, end)); err == nil {
			_, err = w.Write(block)
		}
	}
	err = errors.Join(err, w.Close())
	return file.Bytes(), err
}

// Read returns the rows of a file.
func (t *Table) Read(file []byte) (string, error) {
	var text []byte
	err := t.Each(file, func(row *shape.Type, b *format.Batch) (err error) {
		coder, v := datum.ForType("Row", row).NewCoder(), datum.Value{Items: make([]datum.Value, len(b.Columns))}
		for i := 0; i < b.Len() && err == nil; i++ {
			coder.Reset()
			for c, vector := range b.Columns {
				err = errors.Join(err, vector.Value(coder, i, &v.Items[c]))
			}
			if err == nil {
				text, err = coder.AppendValueJSON(text, row, &v)
			}
			if text = append(text, '\n'); t.Most > 0 && len(text) > t.Most {
				return errEnough
			}
		}
		return err
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return string(text), err
}

var errEnough = errors.New("enough rows")

// Each visits the batches of a file, with the struct of their columns.
func (t *Table) Each(file []byte, visit func(row *shape.Type, b *format.Batch) error) error {
	size, step := int64(len(file)), t.SplitSize
	if step == 0 {
		step = size + 1
	}
	for start := int64(0); start == 0 || start < size; start += step {
		source, err := t.Format.Open(context.Background(), t.env(file), format.File{Info: storage.Info{Path: "in", Size: size}})
		if err != nil {
			return err
		}
		t.Header = source.Header()
		err = t.readSplit(source, task.Split{Path: "in", Start: start, Length: min(step, size-start)}, visit)
		if err := errors.Join(err, source.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) wanted() (wanted []format.Wanted, err error) {
	if t.Wanted == "" {
		for i, f := range t.Header.Columns {
			wanted = append(wanted, format.Wanted{Index: i, Type: f.Type})
		}
		return wanted, nil
	}
	parsed, err := shape.Parse(t.Wanted)
	if err != nil {
		return nil, err
	}
	for _, f := range parsed.Root().Fields {
		index := slices.IndexFunc(t.Header.Columns, func(c shape.Field) bool { return c.Name == f.Name })
		wanted = append(wanted, format.Wanted{Index: index, Type: f.Type})
	}
	return wanted, nil
}

func (t *Table) readSplit(source format.Source, split task.Split, visit func(*shape.Type, *format.Batch) error) error {
	wanted, err := t.wanted()
	if err != nil {
		return err
	}
	reader, err := source.Read(split, wanted)
	var b format.Batch
	for err == nil {
		var piece format.Piece
		if piece, err = reader.Next(); errors.Is(err, io.EOF) {
			return nil
		}
		for err == nil {
			if err = piece.Read(&b); b.Len() == 0 {
				continue
			}
			row, size := shape.Of(shape.Struct), 0
			for i, v := range b.Columns {
				row.Fields, size = append(row.Fields, shape.Field{Name: t.Header.Columns[wanted[i].Index].Name, Type: v.Type}), size+v.Size()
			}
			t.LargestBatch = max(t.LargestBatch, size)
			if err := visit(row, &b); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			err = nil
		}
	}
	return err
}
