package convert

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

type tableRows struct {
	ctx     context.Context
	source  *database.Source
	columns []database.Column
	// ranges are yet to be read, after current.
	ranges  []*database.Range
	current *database.Rows
	row     []any
	// release ends the snapshot that the ranges share.
	release func()
}

func (s *Settings) openTable(ctx context.Context, in Input) (source, error) {
	address, err := database.Parse(in.Path)
	if err != nil {
		return nil, err
	}
	r := &tableRows{ctx: ctx, source: &database.Source{Address: address, Query: s.Query}, release: func() {}}
	if s.Query == "" {
		r.source.Table = s.Table
	}
	t := &table{name: r.source.String()}
	for side := range t.classes {
		if t.classes[side], err = s.given(side, "", ""); err != nil {
			return nil, err
		}
	}
	t.valuesOnly = s.ValuesOnly || t.classes[0] == nil
	if r.columns, err = r.source.Columns(ctx); err != nil {
		return nil, err
	}
	for _, c := range r.columns {
		t.columns = append(t.columns, shape.Field{Name: c.Name, Type: c.Type})
	}
	cut := database.Cut{SplitBy: s.SplitBy, OnEnd: func(release func()) { r.release = release }}
	if s.SplitBy == "" {
		cut.Ranges = 1
	}
	if r.ranges, err = r.source.Plan(ctx, cut); err != nil {
		return nil, err
	}
	return s.newRowSource(r, t)
}

func (r *tableRows) next() (_ int64, err error) {
	for {
		if r.current != nil {
			if r.row, err = r.current.Next(); r.row != nil || err != nil {
				return 0, err
			}
			r.current.Close()
			r.current = nil
		}
		if len(r.ranges) == 0 {
			// The output may be waiting for this database.
			r.release()
			return 0, io.EOF
		}
		if r.current, err = r.source.Open(r.ctx, r.ranges[0]); err != nil {
			return 0, err
		}
		r.ranges = r.ranges[1:]
	}
}

func (r *tableRows) getter(column int, t *shape.Type) getter {
	return func(coder *datum.Coder, v *datum.Value) error { return database.ToDatum(coder, t, r.row[column], v) }
}

func (r *tableRows) place(number, _ int64) string { return fmt.Sprintf("%s: row %d", r.source, number) }

func (r *tableRows) close() {
	if r.current != nil {
		r.current.Close()
	}
	r.release()
}

// onlyAttempt is the one attempt that a conversion makes.
const onlyAttempt = "convert"

type tableSink struct {
	ctx     context.Context
	held    contents
	columns [2][]datum.Column
	stage   *database.Stage
	loader  *database.Loader
}

func (s *Settings) toTable(ctx context.Context, inputs []Input, url string) error {
	address, err := database.Parse(url)
	if err != nil {
		return err
	}
	target := &database.Target{Address: address, Table: s.Table, Mode: database.Refuse}
	if s.AppendRows {
		target.Mode = database.Append
	} else if s.Commit.IfExists == commit.Replace {
		target.Mode = database.Replace
	}
	t := &tableSink{ctx: ctx}
	err = s.copyAll(ctx, inputs, Database, func(c contents) (sink, error) { return t, t.begin(target, c) })
	if t.loader != nil {
		t.loader.Close()
	}
	if err == nil {
		err = t.stage.Commit(ctx, []string{onlyAttempt})
	}
	if t.stage != nil {
		if err := t.stage.Drop(ctx); err != nil {
			s.Warn(err.Error())
		}
	}
	switch {
	case !errors.Is(err, database.ErrHasRows):
		return err
	case s.Commit.IfExists == commit.Skip:
		return commit.ErrFinished
	}
	return fmt.Errorf("%w; pass --append, or --if-exists replace", err)
}

func (t *tableSink) begin(target *database.Target, c contents) (err error) {
	t.held, t.columns = c, flatColumns(c)
	for _, column := range slices.Concat(t.columns[:]...) {
		target.Columns = append(target.Columns, database.Column{Name: column.Name, Type: column.Type})
	}
	t.stage, err = target.Begin(t.ctx)
	if errors.Is(err, database.ErrColumns) && c.hasKeys() {
		return fmt.Errorf("%w (--values-only leaves the keys out)", err)
	}
	if err == nil {
		t.loader, err = target.Load(t.ctx, t.stage.Token, onlyAttempt)
	}
	return err
}

func (t *tableSink) newEncoder() encoder {
	e := &tableEncoder{tableSink: t}
	for side, class := range t.held.classes {
		e.sides[side] = database.SideOfClass(class, t.columns[side])
	}
	return e
}

func (t *tableSink) finish() error { return t.loader.Flush(t.ctx) }

type tableEncoder struct {
	*tableSink
	sides  [2]*database.Side
	values []any
}

func (e *tableEncoder) add(key, value []byte) (err error) {
	for side, data := range [2][]byte{key, value} {
		if e.values, err = e.sides[side].Append(e.values, data); err != nil {
			return sideError(side, err)
		}
	}
	return nil
}

func (e *tableEncoder) flush() error {
	for row := range slices.Chunk(e.values, len(e.columns[0])+len(e.columns[1])) {
		if err := e.loader.Add(e.ctx, row); err != nil {
			return err
		}
	}
	e.values = e.values[:0]
	return nil
}
