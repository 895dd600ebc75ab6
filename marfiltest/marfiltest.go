// Package marfiltest runs a job's steps on a few records in a unit test, with
// the real engine and no files. It also tries the first values of each fold and
// combiner in other orders and groupings, and fails one whose result then changes.
package marfiltest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Record is a key and its value.
type Record[K, V any] struct {
	Key   K
	Value V
}

// Result is what a dataset came to.
type Result[K, V any] struct {
	// Records holds the records of all parts, one part after another.
	Records []Record[K, V]
	// Parts holds them by the name of their part, such as part-r-00000.
	Parts map[string][]Record[K, V]
	// Counters holds the built-in counters and the job's own.
	Counters map[string]int64

	named map[string][]engine.TrialRecord
}

// Emitted returns the records that a run's functions sent to a named output, in input order.
func Emitted[K, V, K2, V2 any](t testing.TB, result Result[K, V], named *marfil.NamedOutput[K2, V2]) (records []Record[K2, V2]) {
	t.Helper()
	keys, keyErr := writable.Of[K2]()
	values, valueErr := writable.Of[V2]()
	err := errors.Join(keyErr, valueErr)
	for _, raw := range result.named[named.Name()] {
		var record Record[K2, V2]
		if err == nil {
			err = errors.Join(keys.Decode(nil, raw.Key, &record.Key), values.Decode(nil, raw.Value, &record.Value))
		}
		records = append(records, record)
	}
	if err != nil {
		t.Fatal(err)
	}
	return records
}

// Collect computes a dataset, and returns its records. It fails the test if the job fails.
func Collect[K, V any](t testing.TB, src task.Source[K, V]) []Record[K, V] {
	t.Helper()
	result, err := Run(t.Context(), src, marfil.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result.Records
}

// Run computes a dataset with the given options.
func Run[K, V any](ctx context.Context, src task.Source[K, V], options marfil.Options) (Result[K, V], error) {
	out := &collector[K, V]{parts: map[string][]Record[K, V]{}}
	trial := new(engine.Trial)
	run, err := marfil.Run(engine.WithTrial(ctx, trial), marfil.Write(src, out), options)
	if err != nil {
		return Result[K, V]{Counters: run.Counters}, err
	}
	result := Result[K, V]{Parts: out.parts, Counters: run.Counters, named: trial.Named()}
	for _, name := range slices.Sorted(maps.Keys(out.parts)) {
		result.Records = append(result.Records, out.parts[name]...)
	}
	return result, nil
}

// collector is an output that keeps its records in memory.
type collector[K, V any] struct {
	mu    sync.Mutex
	parts map[string][]Record[K, V]
}

func (*collector[K, V]) Dir() string { return "" }

func (*collector[K, V]) Check(context.Context, *task.Env, *writable.Descriptor, *writable.Descriptor) error {
	return nil
}

func (*collector[K, V]) Setup(context.Context, *task.Env, *writable.Descriptor, *writable.Descriptor) (string, error) {
	return "", nil
}

func (*collector[K, V]) Commit(context.Context, *task.Env, string, []string) error { return nil }

func (*collector[K, V]) Abort(context.Context, *task.Env, string) error { return nil }

func (c *collector[K, V]) NewWriter(_ context.Context, _ *task.Env, part task.Part) (task.RecordWriter, error) {
	return &partWriter[K, V]{collector: c, part: part}, nil
}

type partWriter[K, V any] struct {
	*collector[K, V]
	part    task.Part
	records []Record[K, V]
}

func (w *partWriter[K, V]) Write(key, value []byte) error {
	var record Record[K, V]
	err := errors.Join(decode(w.part.Key, key, &record.Key), decode(w.part.Value, value, &record.Value))
	w.records = append(w.records, record)
	return err
}

func decode(d *writable.Descriptor, data []byte, target any) error {
	if raw, ok := target.(*writable.Raw); ok {
		*raw = writable.Raw(data)
		return nil
	}
	return d.DecodeAny(data, target)
}

func (w *partWriter[K, V]) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.parts[w.part.Name] = w.records
	return nil
}
