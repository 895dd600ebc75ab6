package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/task"
)

// Func reads files of a format of your own. It lists the paths as [Text] does, and
// calls read once for each file, with the content decompressed if the name says so.
// Read passes each record to emit, and should return when that gives false. It may
// not change what it has passed.
func Func[K, V any](read func(path string, content io.Reader, emit func(key K, value V) bool) error, paths ...string) task.Input[K, V] {
	return funcInput[K, V]{read: read, paths: paths}
}

type funcInput[K, V any] struct {
	task.Derived[K, V]
	read  func(string, io.Reader, func(K, V) bool) error
	paths []string
}

func (in funcInput[K, V]) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	return task.FileSplits(ctx, env, in.paths, task.FileRules{Splittable: func(string) bool { return false }})
}

func (in funcInput[K, V]) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[K, V], error) {
	file, err := env.FS.Open(ctx, split.Path)
	if err != nil {
		return nil, err
	}
	r := &funcReader[K, V]{content: watchedReader{ctx: ctx, Reader: file}, closers: []io.Closer{file}}
	if codec, ok := compress.ByExtension(split.Path); ok {
		unpacked, err := codec.NewReader(file)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", split.Path, err), file.Close())
		}
		r.content.Reader, r.closers = unpacked, []io.Closer{unpacked, file}
	}
	r.next, r.stop = iter.Pull(func(full func(struct{}) bool) {
		wanted := true
		err := in.read(split.Path, &r.content, func(key K, value V) bool {
			if wanted && r.add(key, value) {
				wanted = full(struct{}{})
			}
			return wanted
		})
		// A function that overlooks a failed read must not pass for having seen the end.
		if r.err = io.EOF; cmp.Or(r.content.err, err) != nil {
			r.err = fmt.Errorf("%s: after %d records: %w", split.Path, r.records, cmp.Or(r.content.err, err))
		}
	})
	return r, nil
}

// watchedReader remembers how much was read, and the first failure.
type watchedReader struct {
	io.Reader
	ctx  context.Context
	size int64
	err  error
}

func (w *watchedReader) Read(p []byte) (n int, err error) {
	if err = context.Cause(w.ctx); err == nil {
		n, err = w.Reader.Read(p)
	}
	if w.size += int64(n); err != io.EOF { // A wrapped EOF is a cut file.
		w.err = cmp.Or(w.err, err)
	}
	return n, err
}

// funcReader runs the function as a coroutine, which fills one batch at a turn.
type funcReader[K, V any] struct {
	content watchedReader
	closers []io.Closer
	next    func() (struct{}, bool)
	stop    func()

	batch      []task.Record[K, V]
	filled     int
	batchStart int64
	records    int64
	err        error
}

// add reports whether the batch is full, which large records make it early.
func (r *funcReader[K, V]) add(key K, value V) bool {
	const maxBatchBytes = 1 << 20
	r.batch[r.filled] = task.Record[K, V]{Key: key, Value: value, Offset: r.records}
	r.filled, r.records = r.filled+1, r.records+1
	return r.filled == len(r.batch) || r.content.size-r.batchStart > maxBatchBytes
}

func (r *funcReader[K, V]) Read(batch []task.Record[K, V]) (int, error) {
	if r.batch, r.filled, r.batchStart = batch, 0, r.content.size; len(batch) > 0 {
		r.next()
	}
	return r.filled, r.err
}

func (r *funcReader[K, V]) Close() (err error) {
	r.stop()
	for _, closer := range r.closers {
		err = cmp.Or(err, closer.Close())
	}
	return err
}
