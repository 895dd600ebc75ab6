package input

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	formats "github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Lines reads the format that a name such as --input-format takes, with each
// record's value as text and its offset as the key. The empty name means text.
//
//	text, nline      the line
//	kv               what follows the separator
//	seq, seq-text    the value as Java prints it
//	seq-binary       the serialised value
//	fixed            the record's bytes
//	whole            the file's bytes
//	csv              the cells, with tabs between them
//	jsonl            the line, which must be JSON
//	parquet, orc…    the cells, as for csv, if the program imports that format's package
func Lines(format string, paths ...string) task.Input[int64, string] {
	switch strings.ToLower(format) {
	case "", "text":
		return Text(paths...)
	case "nline":
		return NLine(0, paths...)
	case "kv":
		return valuesOf(KeyValue(paths...))
	case "seq", "seq-text":
		return valuesOf(SeqText(paths...))
	case "seq-binary":
		return valuesOf(SeqBinary(paths...))
	case "fixed":
		return valuesOf(Fixed(0, paths...))
	case "whole":
		return valuesOf(WholeFile(paths...))
	case "csv":
		return csvInput[string]{paths: paths, join: joinCells}
	case "jsonl":
		return jsonlInput[string]{paths: paths, newDecoder: newJSONKeeper}
	}
	if f := formats.ByName(format); f != nil {
		return records.Cells(f, paths)
	}
	return refused[int64, string]{fmt.Errorf(
		"unknown input format %q; the formats are text, kv, nline, seq, seq-text, seq-binary, fixed, whole, csv and jsonl", format)}
}

// Pairs is [Lines] with the key as text too. The key of a table is its first cell,
// that of a whole file its path, and that of a format that has none its offset in
// decimal. The empty name means kv.
func Pairs(format string, paths ...string) task.Input[string, string] {
	switch strings.ToLower(format) {
	case "", "kv":
		return KeyValue(paths...)
	case "seq", "seq-text":
		return SeqText(paths...)
	case "seq-binary":
		return pairsOf(SeqBinary(paths...))
	case "whole":
		return pairsOf(WholeFile(paths...))
	case "text", "nline", "fixed", "jsonl":
		return view(Lines(format, paths...), func(r *task.Record[int64, string]) (string, string) {
			return strconv.FormatInt(r.Key, 10), r.Value
		})
	}
	return view(Lines(format, paths...), func(r *task.Record[int64, string]) (string, string) {
		key, value, _ := strings.Cut(r.Value, "\t")
		return key, value
	})
}

func valuesOf[K any, V string | []byte](in task.Input[K, V]) task.Input[int64, string] {
	return view(in, func(r *task.Record[K, V]) (int64, string) { return r.Offset, string(r.Value) })
}

func pairsOf[K, V string | []byte](in task.Input[K, V]) task.Input[string, string] {
	return view(in, func(r *task.Record[K, V]) (string, string) { return string(r.Key), string(r.Value) })
}

// view returns an input whose records are those of another, converted.
func view[K0, V0, K, V any](in task.Input[K0, V0], convert func(*task.Record[K0, V0]) (K, V)) task.Input[K, V] {
	return viewInput[K0, V0, K, V]{source: in, convert: convert}
}

type viewInput[K0, V0, K, V any] struct {
	task.Derived[K, V]
	source  task.Input[K0, V0]
	convert func(*task.Record[K0, V0]) (K, V)
}

func (in viewInput[K0, V0, K, V]) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	return in.source.Splits(ctx, env)
}

func (in viewInput[K0, V0, K, V]) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[K, V], error) {
	source, err := in.source.Open(ctx, env, split)
	if err != nil {
		return nil, err
	}
	divisible, ok := source.(taskext.Divisible[K0, V0])
	if !ok {
		return &viewReader[K0, V0, K, V]{source: source, convert: in.convert}, nil
	}
	return records.Divide(source, func() (task.RecordReader[K, V], error) {
		piece, err := divisible.NextPiece()
		if err != nil {
			return nil, err
		}
		return &viewReader[K0, V0, K, V]{source: piece, convert: in.convert}, nil
	}), nil
}

type viewReader[K0, V0, K, V any] struct {
	source  task.RecordReader[K0, V0]
	convert func(*task.Record[K0, V0]) (K, V)
	batch   []task.Record[K0, V0]
}

func (r *viewReader[K0, V0, K, V]) Read(batch []task.Record[K, V]) (int, error) {
	if len(r.batch) < len(batch) {
		r.batch = make([]task.Record[K0, V0], len(batch))
	}
	n, err := r.source.Read(r.batch[:len(batch)])
	for i := range n {
		batch[i].Key, batch[i].Value = r.convert(&r.batch[i])
		batch[i].Offset = r.batch[i].Offset
	}
	return n, err
}

func (r *viewReader[K0, V0, K, V]) Close() error { return r.source.Close() }

// refused is an input that cannot be used.
type refused[K, V any] struct{ err error }

func (r refused[K, V]) Types(context.Context, *task.Env) (*writable.Type[K], *writable.Type[V], error) {
	return nil, nil, r.err
}

func (r refused[K, V]) Splits(context.Context, *task.Env) ([]task.Split, error) { return nil, r.err }

func (r refused[K, V]) Open(context.Context, *task.Env, task.Split) (task.RecordReader[K, V], error) {
	return nil, r.err
}
