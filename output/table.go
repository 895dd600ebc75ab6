package output

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Table adds records to a database table, which it creates if it is missing. The
// rows appear in one transaction when the job succeeds, and otherwise not at all.
//
// The URL is sqlite:FILE, postgres://... or mysql://..., and the program must
// import that database's driver. The key's fields and then the value's go to
// the given columns, in order. Without columns they go by name, where a key or
// value that is not a struct is called key or value, and writable.Null is left out.
func Table(url, table string, columns ...string) task.Output {
	address, err := database.Parse(url)
	return &tableOutput{address: address, err: err, table: table, columns: columns}
}

// ReplaceRows has a [Table]'s old rows deleted, in the transaction that adds the new
// ones. So does --if-exists replace, while skip passes over a table that has rows.
func ReplaceRows() Option { return Property(property.ReplaceRows, "true") }

type tableOutput struct {
	address *database.Address
	err     error
	table   string
	columns []string
	// stages maps the tokens of running jobs to their *database.Stage.
	stages sync.Map
}

func (*tableOutput) Dir() string { return "" }

// bind returns a writer that lacks only its loader.
func (t *tableOutput) bind(env *task.Env, key, value *writable.Descriptor) (w *tableWriter, err error) {
	if t.err != nil {
		return nil, t.err
	}
	w = &tableWriter{target: &database.Target{Address: t.address, Table: t.table}}
	if w.key, err = database.SideOf("key", key); err != nil {
		return nil, err
	}
	if w.value, err = database.SideOf("value", value); err != nil {
		return nil, err
	}
	fields := slices.Concat(w.key.Columns, w.value.Columns)
	if len(t.columns) > 0 && len(t.columns) != len(fields) {
		return nil, fmt.Errorf("%s: %d columns are named, but a record has %d fields", w.target, len(t.columns), len(fields))
	}
	for i, name := range t.columns {
		fields[i].Name = name
	}
	w.target.Columns = fields
	replace, err := env.Conf.Bool(property.ReplaceRows, false)
	if ifExists := env.Conf.String(property.IfExists, ""); ifExists == commit.Skip.String() {
		w.target.Mode = database.Refuse
	} else if replace || ifExists == commit.Replace.String() {
		w.target.Mode = database.Replace
	}
	return w, err
}

func (t *tableOutput) Check(ctx context.Context, env *task.Env, key, value *writable.Descriptor) error {
	w, err := t.bind(env, key, value)
	if err != nil {
		return err
	}
	return w.target.Check(ctx)
}

func (t *tableOutput) Setup(ctx context.Context, env *task.Env, key, value *writable.Descriptor) (string, error) {
	w, err := t.bind(env, key, value)
	if err != nil {
		return "", err
	}
	stage, err := w.target.Begin(ctx)
	if errors.Is(err, database.ErrHasRows) {
		return "", commit.ErrFinished
	}
	if err != nil {
		return "", err
	}
	t.stages.Store(stage.Token, stage)
	return stage.Token, nil
}

func (t *tableOutput) Commit(ctx context.Context, env *task.Env, token string, attempts []string) error {
	stage, ok := t.stages.Load(token)
	if !ok {
		return errors.New("a table output must be committed by the process that set it up")
	}
	if err := stage.(*database.Stage).Commit(ctx, attempts); err != nil {
		return err
	}
	// The rows are in, so the job has succeeded.
	if err := t.Abort(ctx, env, token); err != nil {
		env.Warnf("%v", err)
	}
	return nil
}

func (t *tableOutput) Abort(ctx context.Context, _ *task.Env, token string) error {
	if stage, ok := t.stages.LoadAndDelete(token); ok {
		return stage.(*database.Stage).Drop(ctx)
	}
	return nil
}

func (t *tableOutput) NewWriter(ctx context.Context, env *task.Env, part task.Part) (task.RecordWriter, error) {
	w, err := t.bind(env, part.Key, part.Value)
	if err != nil {
		return nil, err
	}
	w.ctx = ctx
	if w.loader, err = w.target.Load(ctx, part.Token, part.Attempt); err != nil {
		return nil, err
	}
	return w, nil
}

type tableWriter struct {
	ctx        context.Context
	target     *database.Target
	key, value *database.Side
	loader     *database.Loader
	row        []any
}

func (w *tableWriter) Write(key, value []byte) (err error) {
	if w.row, err = w.key.Append(w.row[:0], key); err == nil {
		w.row, err = w.value.Append(w.row, value)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", w.target, err)
	}
	return w.loader.Add(w.ctx, w.row)
}

func (w *tableWriter) Close() error {
	defer w.loader.Close()
	return w.loader.Flush(w.ctx)
}
