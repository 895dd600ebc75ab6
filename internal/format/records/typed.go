package records

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/names"
	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// Typed returns a job's input that reads a format of columns into structs. A field
// takes the column of its name, or of a former name, be that in the file or in a
// folder's name. Other columns are not read. Where a file lacks a column, a pointer
// is nil. The key is the record's offset or, where it has none, its number in the file.
func Typed[T any](f *format.Format, paths []string) task.Input[int64, T] {
	filler, err := column.NewFiller[T]()
	return &typedInput[T]{format: f, paths: paths, fields: func([]shape.Field) []shape.Field { return filler.Fields }, fill: filler.Fill, err: err}
}

type fillFunc[T any] func(records []task.Record[int64, T], columns []*column.Vector, start int) error

type typedInput[T any] struct {
	task.Derived[int64, T]
	format *format.Format
	paths  []string
	// fields chooses among a file's columns those that fill is given.
	fields func(columns []shape.Field) []shape.Field
	fill   fillFunc[T]
	err    error // why T is not suitable
}

func (in *typedInput[T]) list(ctx context.Context, env *task.Env) (all []format.File, err error) {
	if in.format.List == nil || len(in.paths) == 0 {
		return format.ListInputs(ctx, env, in.paths)
	}
	for _, path := range in.paths {
		files, err := in.format.List(ctx, env, path)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	return all, nil
}

// Splits reads every header, so that a file that does not belong stops the job
// before any work is done.
func (in *typedInput[T]) Splits(ctx context.Context, env *task.Env) (all []task.Split, _ error) {
	if in.err != nil {
		return nil, in.err
	}
	files, err := in.list(ctx, env)
	if err != nil {
		return nil, err
	}
	splits := make([][]task.Split, len(files))
	err = parallel.Each(ctx, listing.Concurrency, len(files), func(_, i int) error {
		if IsEmptyPart(env, in.format, files[i]) {
			return nil
		}
		source, err := OpenSource(ctx, env, in.format, files[i])
		if err != nil {
			return err
		}
		if _, _, err = in.match(env, files[i], source.Header()); err == nil {
			splits[i], err = cut(ctx, env, in.format, files[i], source)
		}
		return errors.Join(err, source.Close())
	})
	for _, some := range splits {
		all = append(all, some...)
	}
	return all, err
}

// IsEmptyPart reports, with a warning, a file of no bytes that a folder of a binary format holds.
func IsEmptyPart(env *task.Env, f *format.Format, file format.File) bool {
	empty := file.Size == 0 && file.Root != file.Path && f.Magic != nil
	if empty {
		env.Warnf("%s has no bytes, so it is passed over", file.Path)
	}
	return empty
}

// match finds each field's column.
func (in *typedInput[T]) match(env *task.Env, file format.File, h *format.Header) (origins []origin, w wants, _ error) {
	if len(h.Columns) == 0 {
		return nil, w, nil
	}
	columns, folders, err := withFolders(h.Columns, file.Partition)
	if err != nil {
		return nil, w, file.Wrap(err)
	}
	index := names.OfFields(columns)
	for _, field := range in.fields(columns) {
		at, err := index.Find(field.Name)
		for i := 0; i < len(field.Was) && names.IsMissing(err); i++ {
			if former, missing := index.Find(field.Was[i]); missing == nil {
				at, err = former, nil
			}
		}
		switch {
		case err == nil:
			origins = append(origins, w.add(h, folders, at, field.Type))
		case names.IsMissing(err) && field.Type.Nullable():
			env.Warnf("the field %s of %v is nil in the rows of files that have no such column", field.Name, reflect.TypeFor[T]())
			origins = append(origins, origin{name: field.Name, to: field.Type, folder: &format.PartitionValue{Null: true}})
		default:
			return nil, w, file.Wrap(fmt.Errorf("reading into %v: %w", reflect.TypeFor[T](), err))
		}
	}
	return origins, w, nil
}

func (in *typedInput[T]) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[int64, T], error) {
	_, file, split, err := unseal(split)
	if err = errors.Join(in.err, err); err != nil {
		return nil, err
	}
	source, err := OpenSource(ctx, env, in.format, file)
	if err != nil {
		return nil, err
	}
	origins, w, err := in.match(env, file, source.Header())
	var reader format.Reader
	if err == nil {
		reader, err = source.Read(split, w.list)
	}
	if err != nil {
		return nil, errors.Join(err, source.Close())
	}
	works := &spares[*typedWork]{make: func() *typedWork {
		work := &typedWork{columns: make([]*column.Vector, len(origins))}
		for _, o := range origins {
			work.fetchers = append(work.fetchers, o.newFetcher(nil))
		}
		return work
	}}
	return Divide(source, func() (task.RecordReader[int64, T], error) {
		piece, err := reader.Next()
		if err != nil {
			return nil, err
		}
		work := works.get()
		return &typedPiece[T]{sifter: sifter{file: file, piece: piece, batch: &work.batch}, typedWork: work, fill: in.fill, pool: works}, nil
	}), nil
}

// typedWork is the memory for reading one piece.
type typedWork struct {
	batch    format.Batch
	fetchers []fetcher
	columns  []*column.Vector
}

type typedPiece[T any] struct {
	sifter
	*typedWork
	fill fillFunc[T]
	pool *spares[*typedWork]
	// offsets are those of the rows that have yet to be given, from row on.
	offsets []int64
	row     int
}

func (p *typedPiece[T]) fetch(b *format.Batch, _ int) (err error) {
	for i, fetch := range p.fetchers {
		if p.columns[i], err = fetch(b); err != nil {
			return err
		}
	}
	p.offsets, p.row = b.Offsets, 0
	return nil
}

func (p *typedPiece[T]) Read(records []task.Record[int64, T]) (int, error) {
	if len(p.offsets) == 0 {
		if err := p.next(p.fetch); err != nil {
			return 0, err
		}
	}
	n := min(len(records), len(p.offsets))
	used, err := n, p.fill(records[:n], p.columns, p.row)
	if refusal, ok := errors.AsType[*format.RowError](err); ok {
		n, used = refusal.Row-p.row, refusal.Row-p.row+1
		content := show(&format.Batch{Columns: p.columns}, refusal.Row)
		err = &task.BadRecord{Path: p.file.Name(), Offset: p.offsets[n], Content: content, Err: refusal.Err}
	}
	for i, offset := range p.offsets[:n] {
		records[i].Key, records[i].Offset = offset, offset
	}
	p.offsets, p.row = p.offsets[used:], p.row+used
	return n, err
}

func (p *typedPiece[T]) Close() error {
	if p.typedWork != nil {
		p.pool.put(p.typedWork)
		p.typedWork = nil
	}
	return nil
}

// Divide returns the reader of a split whose pieces come from next, until it gives
// io.EOF. It is a taskext.Divisible, and closes file.
func Divide[K, V any](file io.Closer, next func() (task.RecordReader[K, V], error)) task.RecordReader[K, V] {
	return &divided[K, V]{file: file, next: next}
}

type divided[K, V any] struct {
	file  io.Closer
	next  func() (task.RecordReader[K, V], error)
	piece task.RecordReader[K, V]
}

func (d *divided[K, V]) NextPiece() (task.RecordReader[K, V], error) { return d.next() }

func (d *divided[K, V]) Read(records []task.Record[K, V]) (n int, err error) {
	for n == 0 && err == nil {
		if d.piece == nil {
			if d.piece, err = d.next(); err != nil {
				return 0, err
			}
		}
		if n, err = d.piece.Read(records); err == io.EOF {
			err, d.piece = d.piece.Close(), nil
		}
	}
	return n, err
}

func (d *divided[K, V]) Close() (err error) {
	if d.piece != nil {
		err = d.piece.Close()
	}
	return errors.Join(err, d.file.Close())
}
