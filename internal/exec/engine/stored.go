package engine

import (
	"context"
	"fmt"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Decoded returns an input that decodes the records an earlier stage stored.
func Decoded[K, V any](raw task.Input[writable.Raw, writable.Raw], types Types[K, V]) task.Input[K, V] {
	return decodedInput[K, V]{raw, types}
}

type decodedInput[K, V any] struct {
	task.Input[writable.Raw, writable.Raw]
	types Types[K, V]
}

func (in decodedInput[K, V]) Types(context.Context, *task.Env) (*writable.Type[K], *writable.Type[V], error) {
	return in.types.Key, in.types.Value, nil
}

func (in decodedInput[K, V]) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[K, V], error) {
	raw, err := in.Input.Open(ctx, env, split)
	if err != nil {
		return nil, err
	}
	return &decodedReader[K, V]{RecordReader: raw, types: in.types}, nil
}

type decodedReader[K, V any] struct {
	task.RecordReader[writable.Raw, writable.Raw]
	types Types[K, V]
	arena writable.Arena
	raw   [batchSize]task.Record[writable.Raw, writable.Raw]
}

func (r *decodedReader[K, V]) Read(batch []task.Record[K, V]) (int, error) {
	n, readErr := r.RecordReader.Read(r.raw[:min(len(batch), len(r.raw))])
	for i, raw := range r.raw[:n] {
		batch[i].Offset = raw.Offset
		err := r.types.Key.Decode(&r.arena, mem.Bytes(string(raw.Key)), &batch[i].Key)
		if err == nil {
			err = r.types.Value.Decode(&r.arena, mem.Bytes(string(raw.Value)), &batch[i].Value)
		}
		if err != nil {
			return i, fmt.Errorf("decoding an earlier stage's record, whose type does not read what it writes: %w", err)
		}
	}
	return n, readErr
}
