package hive

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/format/hive/serde"
	"github.com/marfil/marfil/internal/format/rcfile"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// guessColumnar tells text from binary by which of them reads the first rows of an
// RCFile with fewer faults, as neither the file nor STORED AS RCFILE says.
func (s *source) guessColumnar(ctx context.Context) (string, error) {
	var wanted []int
	var cells []format.Wanted
	for i := range min(len(s.layout.Columns), len(s.stored.Header().Columns)) {
		wanted, cells = append(wanted, i), append(cells, format.Wanted{Index: i})
	}
	sample, err := firstBatch(ctx, s.env, s.file, cells)
	if err != nil {
		return "", err
	}
	if s.faults(catalog.Columnar, wanted, sample) < s.faults(catalog.LazyBinaryColumnar, wanted, sample) {
		return catalog.Columnar, nil
	}
	return catalog.LazyBinaryColumnar, nil
}

// faults weighs the cells that a SerDe cannot have written and, far less, those that it seldom writes.
func (s *source) faults(class string, wanted []int, sample *format.Batch) (weight int) {
	reader, err := serde.New(class, s.properties, s.layout.Columns, wanted, serde.Settings{Hive: s.settings.Hive, Nanoseconds: true})
	if err != nil {
		return sample.Len() * sample.Len() * len(wanted)
	}
	d := reader.NewDecoder()
	for slot, cells := range sample.Columns {
		t := s.layout.Columns[slot].Type
		v := column.New(t.Shape(shape.SecondsNanos))
		for row := range sample.Len() {
			cell := cells.Bytes(row)
			unusual := len(cell) == 0
			if class != catalog.Columnar {
				unusual = string(cell) == `\N` || t.Kind.IsInteger() && isDigits(cell)
			}
			v.Truncate(0)
			if d.Forget(); d.Cell(slot, cell, v) != nil || len(d.Events) > 0 {
				weight += sample.Len()
			} else if unusual {
				weight++
			}
		}
	}
	return weight
}

func isDigits(cell []byte) bool { return len(cell) > 0 && len(bytes.Trim(cell, "0123456789")) == 0 }

func firstBatch(ctx context.Context, env *task.Env, file format.File, wanted []format.Wanted) (b *format.Batch, err error) {
	source, err := rcfile.Format.Open(ctx, env, file)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	reader, err := source.Read(file.Whole(), wanted)
	if err != nil {
		return nil, err
	}
	b = new(format.Batch)
	piece, err := reader.Next()
	if err == nil {
		err = piece.Read(b)
	}
	if err == io.EOF {
		err = nil
	}
	return b, err
}
