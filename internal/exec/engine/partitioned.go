package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Partitioned is an output that sends each record to a name=value folder of
// another. A task holds its records, in memory and then in one scratch file, and at
// its end writes each folder's file in one go. So it has few files open, and each
// folder gets one file from it.
type Partitioned[K, V any] struct {
	task.Output
	Levels []Level[K, V]
}

// Level is one level of folders.
type Level[K, V any] struct {
	Name  string
	Value func(K, V) string
}

// These reach an output through its context, as it may lie inside a wrapper.
type (
	partitionDepthKey struct{}
	stageRunKey       struct{}
)

// Check refuses records of other types, and an output that has no folder.
func (p Partitioned[K, V]) Check(ctx context.Context, env *task.Env, key, value *writable.Descriptor) error {
	if _, commits := p.Output.(task.Committer); commits {
		return errors.New("only an output of plain files can be Partitioned")
	}
	if !holds[K](key) || !holds[V](value) {
		return fmt.Errorf("the function of a Partitioned output takes (%s, %s), but the records are %s", reflect.TypeFor[K](), reflect.TypeFor[V](), classes(key, value))
	}
	for i, level := range p.Levels {
		if level.Name == "" || level.Name[0] == '_' || level.Name[0] == '.' || slices.ContainsFunc(p.Levels[:i], func(l Level[K, V]) bool { return l.Name == level.Name }) {
			return fmt.Errorf("%q cannot name partitions: it is empty or used twice, or its folders would be hidden", level.Name)
		}
	}
	if depth, ok := ctx.Value(partitionDepthKey{}).(*int); ok {
		*depth += len(p.Levels)
	}
	return p.Output.Check(ctx, env, key, value)
}

func holds[T any](d *writable.Descriptor) bool {
	return reflect.TypeFor[T]() == d.GoType || isRaw[T]()
}

func typeOf[T any](d *writable.Descriptor) (*writable.Type[T], error) {
	if isRaw[T]() {
		return any(writable.RawType(d)).(*writable.Type[T]), nil
	}
	t, err := writable.Of[T]()
	if err != nil {
		return nil, err
	}
	return t.WithMaxDepth(1 << 30), nil // The records were encoded within the job's limit.
}

// NewWriter starts a task's share of all folders.
func (p Partitioned[K, V]) NewWriter(ctx context.Context, env *task.Env, part task.Part) (task.RecordWriter, error) {
	run, ok := ctx.Value(stageRunKey{}).(*stageRun)
	if !ok {
		return nil, errors.New("a Partitioned output can be written only by a job")
	}
	key, keyErr := typeOf[K](part.Key)
	value, valueErr := typeOf[V](part.Value)
	w := &partitionWriter[K, V]{levels: p.Levels, types: Types[K, V]{key, value}}
	w.folderSorter = folderSorter{ctx: ctx, env: env, run: run, output: p.Output, part: part, folders: map[string]*heldFolder{}}
	w.decoders.New = func() any { return new(partitionDecoder[K, V]) }
	return w, cmp.Or(keyErr, valueErr)
}

type partitionWriter[K, V any] struct {
	folderSorter
	levels   []Level[K, V]
	types    Types[K, V]
	decoders sync.Pool
}

type partitionDecoder[K, V any] struct {
	arena  writable.Arena
	key    K
	value  V
	folder []byte
}

func (w *partitionWriter[K, V]) Write(key, value []byte) error {
	batch, err := w.AppendRecord(nil, key, value)
	if err != nil {
		return err
	}
	return w.WriteBatch(batch)
}

func (w *partitionWriter[K, V]) AppendRecord(batch, key, value []byte) ([]byte, error) {
	d := w.decoders.Get().(*partitionDecoder[K, V])
	defer w.decoders.Put(d)
	if err := cmp.Or(w.types.Key.Decode(&d.arena, key, &d.key), w.types.Value.Decode(&d.arena, value, &d.value)); err != nil {
		return batch, err
	}
	d.folder = d.folder[:0]
	for _, level := range w.levels {
		d.folder = append(appendEscaped(d.folder, level.Name), '=')
		d.folder = append(appendEscaped(d.folder, cmp.Or(level.Value(d.key, d.value), nullPartition)), '/')
	}
	return appendField(appendField(appendField(batch, d.folder), key), value), nil
}

// nullPartition is Hive's name for the partition of an empty value.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// appendEscaped escapes the characters that Hive does in a folder's name.
func appendEscaped(dst []byte, s string) []byte {
	for _, c := range []byte(s) {
		switch c {
		case '"', '#', '%', '\'', '*', '/', ':', '=', '?', '\\', '{', '[', ']', '^', 0x7f:
		default:
			if c >= ' ' {
				dst = append(dst, c)
				continue
			}
		}
		dst = fmt.Appendf(dst, "%%%02X", c)
	}
	return dst
}

// folderSorter collects records by their folder.
type folderSorter struct {
	ctx    context.Context
	env    *task.Env
	run    *stageRun
	output task.Output
	part   task.Part

	folders map[string]*heldFolder
	held    int64
	spill   spillFile
}

type heldFolder struct {
	spilled []extent
	records []byte
}

func (s *folderSorter) WriteBatch(batch []byte) error {
	for len(batch) > 0 {
		name, record := cutField(batch)
		_, batch = cutField(record)
		_, batch = cutField(batch)
		f := s.folders[string(name)]
		if f == nil {
			f = new(heldFolder)
			s.folders[string(name)] = f
		}
		before := cap(f.records)
		f.records = append(f.records, record[:len(record)-len(batch)]...)
		s.held += int64(cap(f.records) - before)
	}
	if s.held < min(s.run.env.Memory/int64(8*s.run.workers()), 64<<20) {
		return nil
	}
	s.held = 0
	for _, f := range s.folders {
		if len(f.records) > 0 {
			at, err := s.spill.add(s.run, f.records)
			if err != nil {
				return err
			}
			f.spilled, f.records = append(f.spilled, at), nil
		}
	}
	return nil
}

// Close writes the folders' files, on the cores that other tasks leave free.
func (s *folderSorter) Close() (err error) {
	defer func() { err = cmp.Or(err, s.spill.remove(s.run)) }()
	if err := cmp.Or(context.Cause(s.ctx), s.spill.seal()); err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(s.folders))
	workers := max(s.run.workers()/max(cmp.Or(s.run.plan.Reducers, len(s.run.plan.Splits)), 1), 1)
	return parallel.Each(s.ctx, workers, len(names), func(_, i int) error { return s.writeFolder(names[i]) })
}

func (s *folderSorter) writeFolder(folder string) (err error) {
	part, f := s.part, s.folders[folder]
	part.Create = func(name string) (io.WriteCloser, error) { return s.part.Create(folder + name) }
	w, err := s.output.NewWriter(s.ctx, s.env, part)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, w.Close()) }()
	write := func(records []byte) error {
		s.run.env.Monitor.advance(0)
		return recordBatcher{w}.WriteBatch(records)
	}
	if err := s.spill.read(s.run, f.spilled, write); err != nil {
		return err
	}
	return write(f.records)
}
