package input

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/marfil/marfil/internal/conf/schemaflags"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// seqRules has the least split size of Hadoop's sequence formats.
var seqRules = task.FileRules{MapFiles: true, MinSize: 100 << 10}

// seqSettings are the properties that the sequence formats honour.
type seqSettings struct {
	reader seqfile.ReaderOptions
	given  seqclass.Given
}

func readSeqSettings(ctx context.Context, env *task.Env) (s seqSettings, err error) {
	if s.reader, err = seq.ReaderOptions(env); err != nil {
		return s, err
	}
	// Splits already keep the cores busy; a second block covers for the last few.
	s.reader.Workers = min(s.reader.Workers, 2)
	s.given, err = schemaflags.Given(ctx, env)
	return s, err
}

// seqLayout is the classes of one or more files, of which path is the first.
type seqLayout struct {
	path       string
	key, value seqclass.Side
}

func (s seqSettings) layout(path string, h seqfile.Header) seqLayout {
	key, value := s.given.Sides(h.KeyClass, h.ValueClass, h.Metadata)
	return seqLayout{path, key, value}
}

func (l seqLayout) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", l.path, err)
}

// layouts reads the files' headers, and returns the distinct layouts in order.
func (s seqSettings) layouts(ctx context.Context, paths []string) ([]seqLayout, error) {
	all := make([]seqLayout, len(paths))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(listing.Concurrency)
	for i := 0; i < len(paths) && (i == 0 || ctx.Err() == nil); i++ {
		group.Go(func() error {
			file, err := seqfile.OpenRaw(ctx, paths[i], s.reader)
			if err != nil {
				return err
			}
			all[i] = s.layout(paths[i], file.Header())
			return file.Close()
		})
	}
	interrupted := ctx.Err()
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var distinct []seqLayout
	seen := map[[2]seqclass.Side]bool{}
	for _, layout := range all {
		if sides := [2]seqclass.Side{layout.key, layout.value}; !seen[sides] {
			seen[sides], distinct = true, append(distinct, layout)
		}
	}
	return distinct, interrupted
}

// isEmptyPart reports a file of no bytes that was found in a folder, as a failed writer leaves one.
func isEmptyPart(named []string, path string, size int64) bool {
	return size == 0 && !slices.Contains(named, path)
}

// planSeq cuts the files and reads every header, so that a file that does not
// belong stops the job before any work is done.
func planSeq(ctx context.Context, env *task.Env, paths []string) ([]task.Split, []seqLayout, error) {
	settings, err := readSeqSettings(ctx, env)
	if err != nil {
		return nil, nil, err
	}
	splits, err := task.FileSplits(ctx, env, paths, seqRules)
	if err != nil {
		return nil, nil, err
	}
	splits = slices.DeleteFunc(splits, func(split task.Split) bool {
		empty := isEmptyPart(paths, split.Path, split.Length)
		if empty {
			env.Warnf("%s has no bytes, so it is passed over", split.Path)
		}
		return empty
	})
	var files []string
	for _, split := range splits {
		if split.Start == 0 {
			files = append(files, split.Path)
		}
	}
	layouts, err := settings.layouts(ctx, files)
	return splits, layouts, err
}

// seqDecoder turns one side of a record into a value that is safe to keep. It is
// for one goroutine.
type seqDecoder[T any] func(arena *writable.Arena, data []byte, v *T) error

// converting puts a conversion, unless that is nil, before a decoder.
func converting[T any](convert seqclass.Converter, decode seqDecoder[T]) seqDecoder[T] {
	if convert == nil {
		return decode
	}
	var buf []byte
	return func(arena *writable.Arena, data []byte, v *T) (err error) {
		if buf, err = convert(buf[:0], data); err != nil {
			return err
		}
		return decode(arena, buf, v)
	}
}

// seqSplit is an open split.
type seqSplit struct {
	file     *seqfile.RawReader
	settings seqSettings
	layout   seqLayout
}

func openSeqSplit(ctx context.Context, env *task.Env, split task.Split) (seqSplit, error) {
	settings, err := readSeqSettings(ctx, env)
	if err != nil {
		return seqSplit{}, err
	}
	file, err := seqfile.OpenRaw(ctx, split.Path, settings.reader)
	if err != nil {
		return seqSplit{}, err
	}
	if err := file.SetRange(split.Start, split.Start+split.Length); err != nil {
		return seqSplit{}, errors.Join(err, file.Close())
	}
	return seqSplit{file, settings, settings.layout(split.Path, file.Header())}, nil
}

func (s *seqSplit) bad(side string, key, value []byte, err error) error {
	content := fmt.Sprintf("%x\t%x", key, value)
	return &task.BadRecord{Path: s.layout.path, Offset: s.file.Offset(), Content: content, Err: fmt.Errorf("%s: %w", side, err)}
}

func (s *seqSplit) Close() error { return s.file.Close() }

type seqReader[K, V any] struct {
	seqSplit
	key   seqDecoder[K]
	value seqDecoder[V]
	arena writable.Arena
}

// seqBatchBytes ends a batch early, so that large records do not pile up.
const seqBatchBytes = 1 << 20

func (r *seqReader[K, V]) Read(batch []task.Record[K, V]) (int, error) {
	size := 0
	for i := range batch {
		key, value, err := r.file.Borrow()
		if err != nil {
			return i, err
		}
		record := &batch[i]
		record.Offset = r.file.Offset()
		if err := r.key(&r.arena, key, &record.Key); err != nil {
			return i, r.bad("key", key, value, err)
		}
		if err := r.value(&r.arena, value, &record.Value); err != nil {
			return i, r.bad("value", key, value, err)
		}
		if size += len(key) + len(value); size >= seqBatchBytes {
			return i + 1, nil
		}
	}
	return len(batch), nil
}
