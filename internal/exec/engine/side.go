package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/task"
)

// SideOfInput returns what build makes of an input's records. It is built once in
// this process for each key.
func SideOfInput[K, V, T any](t *Task, key any, in task.Input[K, V], build func(iter.Seq2[K, V]) (T, error)) (T, error) {
	r := t.run
	return side(t, r.env.shared, key, build, func(yield func(K, V) bool) error {
		env := r.env.Env
		if w := r.env.Witness; w != nil {
			env.FS = w.watch(env.FS)
		}
		if _, _, err := in.Types(r.ctx, &env); err != nil {
			return err
		}
		splits, err := in.Splits(r.ctx, &env)
		if err != nil {
			return err
		}
		r.env.Witness.noteSplits(splits)
		if err := refuseReplaced(r.ctx, r.env, r.plan.Replaced, splits, FileBehind(in)); err != nil {
			return err
		}
		return readAll(r.ctx, &env, in, splits, yield)
	})
}

// SideOfStage returns what build makes of a stage's result. It is built once for
// each key while the task's stage runs, as a loop's next round has another.
func SideOfStage[K, V, T any](t *Task, key any, stage int, types Types[K, V], build func(iter.Seq2[K, V]) (T, error)) (T, error) {
	r := t.run
	return side(t, &r.shared, key, build, func(yield func(K, V) bool) error {
		return readAll(r.ctx, r.env.storeEnv(), Stored(types), r.plan.Sides[stage], yield)
	})
}

func side[K, V, T any](t *Task, in *sharedValues, key any, build func(iter.Seq2[K, V]) (T, error), read func(func(K, V) bool) error) (T, error) {
	value, err := in.get(key, func() (any, error) {
		var value T
		var readErr error
		err := parallel.Guard(func() (err error) {
			value, err = build(func(yield func(K, V) bool) { readErr = read(yield) })
			return err
		})
		return &value, cmp.Or(readErr, err)
	})
	if err != nil {
		err = fmt.Errorf("side input: %w", err)
		t.Fail(err) // No record is to blame, so none may be skipped for it.
		return *new(T), err
	}
	return *value.(*T), nil
}

var errEnough = errors.New("no more records are wanted")

func readAll[K, V any](ctx context.Context, env *task.Env, in task.Input[K, V], splits []task.Split, yield func(K, V) bool) error {
	for _, split := range splits {
		if err := readSplit(ctx, pinned(env, split), in, split, yield); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

func readSplit[K, V any](ctx context.Context, env *task.Env, in task.Input[K, V], split task.Split, yield func(K, V) bool) (err error) {
	reader, err := in.Open(ctx, env, split)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, reader.Close()) }()
	batch := make([]task.Record[K, V], batchSize)
	for err == nil {
		var n int
		n, err = reader.Read(batch)
		for _, record := range batch[:n] {
			if !yield(record.Key, record.Value) {
				return errEnough
			}
		}
		err = cmp.Or(err, context.Cause(ctx))
	}
	if isEOF(err) {
		return nil
	}
	return err
}

// isEOF tells the end of the records from a wrapped io.EOF, which is a cut file.
func isEOF(err error) bool { return err == io.EOF } //nolint:errorlint // As said.
