package migrate

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"sync"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/exec/migrate/digest"
	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/exec/migrate/opinion"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/parquet"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// ownFiles returns the surroundings for reading a copy, to which the source's flags do not apply.
func ownFiles(env *task.Env, fsys storage.FileSystem, kept ...string) *task.Env {
	// A page holds at least one value, which is as large as the source's limits allowed.
	properties := map[string]string{property.MaxDecompressedSize: strconv.Itoa(1<<31 - 1), property.MaxDepth: "1000"}
	for _, name := range kept {
		if value, ok := env.Conf.Lookup(name); ok {
			properties[name] = value
		}
	}
	return &task.Env{FS: fsys, Conf: task.NewConf(properties), Counters: new(task.Counters), Workers: env.Workers}
}

// readBack describes the values of a Parquet file: their digest and their figures.
func (m *mover) readBack(ctx context.Context, fsys storage.FileSystem, info storage.Info) (_ *manifest.Output, err error) {
	file := format.File{Info: info}
	source, err := parquet.Format.Open(ctx, ownFiles(m.env, fsys), file)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, source.Close()) }()
	columns := source.Header().Columns
	wanted, names := make([]format.Wanted, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		wanted[i], names[i] = format.Wanted{Index: i, Type: c.Type}, c.Name
	}
	reader, err := source.Read(file.Whole(), wanted)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var sum digest.Digest
	figures, workers := opinion.NewTally(columns), max(m.cores(), 1)
	next := func() (format.Piece, error) {
		mu.Lock()
		defer mu.Unlock()
		return reader.Next()
	}
	err = parallel.Each(ctx, workers, workers, func(int, int) error {
		hasher, tally := new(digest.Hasher), opinion.NewTally(columns)
		err := drain(ctx, next, func(b *format.Batch) error {
			tally.Add(b.Columns, b.Len())
			return hasher.Hash(b.Columns, b.Len())
		})
		mu.Lock()
		defer mu.Unlock()
		sum.Add(hasher.Digest)
		figures.Merge(tally)
		return err
	})
	o := describe(sum, names)
	o.Figures = figures.Figures()
	return o, err
}

// drain passes on the batches of all the pieces that next gives.
func drain(ctx context.Context, next func() (format.Piece, error), use func(*format.Batch) error) error {
	var b format.Batch
	for {
		piece, err := next()
		if err == io.EOF {
			return nil
		}
		for err == nil {
			if err = piece.Read(&b); b.Len() > 0 && (err == nil || err == io.EOF) {
				err = cmp.Or(use(&b), context.Cause(ctx), err)
			}
		}
		if err != io.EOF {
			return err
		}
	}
}
