package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"

	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// StoredOutput is the folder of SequenceFiles in which a stage leaves its records
// for a later one.
type StoredOutput string

// Dir returns the folder.
func (o StoredOutput) Dir() string { return string(o) }

// Check accepts all types.
func (StoredOutput) Check(context.Context, *task.Env, *writable.Descriptor, *writable.Descriptor) error {
	return nil
}

// NewWriter starts a file.
func (StoredOutput) NewWriter(_ context.Context, _ *task.Env, part task.Part) (task.RecordWriter, error) {
	file, err := part.Create(part.Name)
	if err != nil {
		return nil, err
	}
	w, err := seqfile.NewRawWriter(file, cmp.Or(part.Key.Class, "marfil.Key"), cmp.Or(part.Value.Class, "marfil.Value"), seqfile.WriterOptions{Workers: 1})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return storedWriter{w, file}, nil
}

type storedWriter struct {
	*seqfile.RawWriter
	file io.Closer
}

func (w storedWriter) Close() error { return cmp.Or(w.RawWriter.Close(), w.file.Close()) }

// openStored lifts the limit on records, which is for files that others wrote.
func openStored(ctx context.Context, env *task.Env, path string) (*seqfile.RawReader, error) {
	return seqfile.OpenRaw(ctx, path, seqfile.ReaderOptions{FS: env.FS, Workers: 1, MaxRecordSize: math.MaxInt32})
}

// Stored returns the input that reads a StoredOutput.
func Stored[K, V any](dir string, types Types[K, V]) task.Input[K, V] {
	return storedInput[K, V]{dir, types}
}

type storedInput[K, V any] struct {
	dir   string
	types Types[K, V]
}

func (in storedInput[K, V]) Types(context.Context, *task.Env) (*writable.Type[K], *writable.Type[V], error) {
	return in.types.Key, in.types.Value, nil
}

func (in storedInput[K, V]) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	if _, err := env.FS.Stat(ctx, in.dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil // The stage had no task.
	}
	return task.FileSplits(ctx, env, []string{in.dir}, task.FileRules{MinSize: 100 << 10})
}

func (in storedInput[K, V]) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[K, V], error) {
	file, err := openStored(ctx, env, split.Path)
	if err != nil {
		return nil, err
	}
	if err := file.SetRange(split.Start, split.Start+split.Length); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &storedReader[K, V]{file: file, types: in.types}, nil
}

type storedReader[K, V any] struct {
	file  *seqfile.RawReader
	types Types[K, V]
	arena writable.Arena
}

// storedBatchBytes ends a batch early, so that large records do not pile up.
const storedBatchBytes = 1 << 20

func (r *storedReader[K, V]) Read(batch []task.Record[K, V]) (int, error) {
	size := 0
	for i := range batch {
		key, value, err := r.file.Borrow()
		if err != nil {
			return i, err
		}
		record := &batch[i]
		record.Offset = r.file.Offset()
		if err = r.types.Key.Decode(&r.arena, key, &record.Key); err == nil {
			err = r.types.Value.Decode(&r.arena, value, &record.Value)
		}
		if err != nil {
			return i, fmt.Errorf("decoding an earlier stage's record, whose type does not read what it writes: %w", err)
		}
		if size += len(key) + len(value); size >= storedBatchBytes {
			return i + 1, nil
		}
	}
	return len(batch), nil
}

func (r *storedReader[K, V]) Close() error { return r.file.Close() }
