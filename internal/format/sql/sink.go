package sql

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/task"
)

// onlyAttempt is the one attempt that loads the rows.
const onlyAttempt = "convert"

// sink is a format.Stager. Its batches are rows, which become the driver's values twice:
// on any core to find a bad one, and again as they are loaded.
type sink struct {
	env     *task.Env
	schema  *format.Schema
	target  database.Target
	columns [2][]datum.Column
}

func newSink(_ context.Context, env *task.Env, schema *format.Schema) (format.Sink, error) {
	s := &sink{env: env, schema: schema, target: database.Target{Table: env.Conf.String(format.Table.Property, "")}}
	if s.target.Table == "" {
		return nil, exit.Usagef("name the table to write with --table")
	}
	for _, c := range schema.Flat() {
		s.columns[c.Side] = append(s.columns[c.Side], c.Column)
		s.target.Columns = append(s.target.Columns, database.Column{Name: c.Name, Type: c.Type})
	}
	return s, nil
}

func (*sink) Columns() []format.Column { return nil }

// newValuer returns what makes the driver's values of a record. They last until its next call.
func (s *sink) newValuer() func(key, value []byte) ([]any, error) {
	var sides [2]*database.Side
	for side, class := range s.schema.Classes {
		sides[side] = database.SideOfClass(class, s.columns[side])
	}
	var row []any
	return func(key, value []byte) (_ []any, err error) {
		row = row[:0]
		for side, data := range [2][]byte{key, value} {
			if row, err = sides[side].Append(row, data); err != nil {
				return nil, column.Blame(format.SideNames[side], err)
			}
		}
		return row, nil
	}
}

func (s *sink) NewEncoder() format.Encoder {
	values := s.newValuer()
	return func(dst []byte, b *format.Batch) ([]byte, error) {
		for row := range b.Len() {
			key, value := b.Row(row)
			if _, err := values(key, value); err != nil {
				return nil, &format.RowError{Row: row, Err: err}
			}
			dst = records.AppendFramed(dst, key, value)
		}
		return dst, nil
	}
}

func (s *sink) Stage(ctx context.Context, url string, ifExists commit.Policy) (_ format.Staged, err error) {
	st := &staged{ctx: ctx, target: s.target, values: s.newValuer(), skip: ifExists == commit.Skip}
	st.target.Mode = database.Refuse
	if add, _ := s.env.Conf.Bool(Append.Property, false); add {
		st.target.Mode = database.Append
	} else if ifExists == commit.Replace {
		st.target.Mode = database.Replace
	}
	if st.target.Address, err = database.Parse(url); err != nil {
		return nil, err
	}
	if st.stage, err = st.target.Begin(ctx); errors.Is(err, database.ErrColumns) && s.schema.HasKeys() {
		return nil, fmt.Errorf("%w (--values-only leaves the keys out)", err)
	} else if err != nil {
		return nil, st.explain(err)
	}
	st.warnf = s.env.Warnf
	return st, nil
}

func (*sink) Begin(dst io.Writer) (_ io.WriteCloser, err error) {
	st := dst.(*staged)
	st.loader, err = st.target.Load(st.ctx, st.stage.Token, onlyAttempt)
	return st, err
}

// staged is rows on their way into a table.
type staged struct {
	ctx    context.Context
	target database.Target
	stage  *database.Stage
	loader *database.Loader
	values func(key, value []byte) ([]any, error)
	skip   bool
	warnf  func(string, ...any)
}

func (st *staged) explain(err error) error {
	switch {
	case !errors.Is(err, database.ErrHasRows):
		return err
	case st.skip:
		return commit.ErrFinished
	}
	return fmt.Errorf("%w; pass --append, or --if-exists replace", err)
}

func (st *staged) Write(batch []byte) (int, error) {
	for rest := batch; len(rest) > 0; {
		var key, value []byte
		key, value, rest = records.CutFramed(rest)
		row, err := st.values(key, value)
		if err == nil {
			err = st.loader.Add(st.ctx, row)
		}
		if err != nil {
			return 0, err
		}
	}
	return len(batch), nil
}

func (st *staged) Close() error {
	defer st.loader.Close()
	return st.loader.Flush(st.ctx)
}

func (st *staged) Commit(ctx context.Context) error {
	if err := st.stage.Commit(ctx, []string{onlyAttempt}); err != nil {
		return st.explain(err)
	}
	// The rows are in, whatever becomes of the staging table.
	if err := st.stage.Drop(ctx); err != nil {
		st.warnf("%v", err)
	}
	return nil
}

func (st *staged) Abort(ctx context.Context) error { return st.stage.Drop(ctx) }
