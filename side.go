package marfil

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/task"
)

// Side is a value made from a small input, which every task can read: the table
// of a map-side join, say. It is built once in each process that asks for it, and
// is outside the memory budget.
type Side[T any] struct {
	load func(ctx context.Context, env *task.Env, check func(path string) error) (T, error)
}

// NewSide returns the value that build makes of an input's records.
func NewSide[K, V, T any](in task.Input[K, V], build func(records iter.Seq2[K, V]) (T, error)) *Side[T] {
	return &Side[T]{func(ctx context.Context, env *task.Env, check func(string) error) (T, error) {
		var readErr error
		value, err := build(func(yield func(K, V) bool) { readErr = readAll(ctx, env, in, check, yield) })
		return value, cmp.Or(readErr, err)
	}}
}

// Get returns the value, for a function whose Emitter has the task t. Tasks share
// it, so they must not change it. An error ends the job.
func (s *Side[T]) Get(t *Task) (T, error) {
	value, err := t.inner.Shared(s, func(env *task.Env, check func(string) error) (any, error) {
		value, err := s.load(t.Context(), env, check)
		return &value, err
	})
	if err != nil {
		err = fmt.Errorf("side input: %w", err)
		t.inner.Fail(err) // No record is to blame, so none may be skipped for it.
		return *new(T), err
	}
	return *value.(*T), nil
}

func readAll[K, V any](ctx context.Context, env *task.Env, in task.Input[K, V], check func(string) error, yield func(K, V) bool) error {
	if _, _, err := in.Types(ctx, env); err != nil {
		return err
	}
	splits, err := in.Splits(ctx, env)
	for more := true; len(splits) > 0 && more && err == nil; splits = splits[1:] {
		if check != nil {
			err = check(engine.FileBehind(in)(splits[0]))
		}
		if err == nil {
			more, err = readSplit(ctx, env, in, splits[0], yield)
		}
	}
	return err
}

func readSplit[K, V any](ctx context.Context, env *task.Env, in task.Input[K, V], split task.Split, yield func(K, V) bool) (more bool, err error) {
	reader, err := in.Open(ctx, env, split)
	if err != nil {
		return false, err
	}
	defer func() { err = cmp.Or(err, reader.Close()) }()
	batch := make([]task.Record[K, V], 64)
	for err == nil {
		var n int
		n, err = reader.Read(batch)
		for _, record := range batch[:n] {
			if !yield(record.Key, record.Value) {
				return false, nil
			}
		}
		err = cmp.Or(err, context.Cause(ctx))
	}
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a cut file.
		return true, nil
	}
	return false, err
}
