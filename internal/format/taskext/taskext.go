// Package taskext holds what marfil's own inputs and outputs can do beyond the
// public interfaces of package task. The engine looks for these methods.
package taskext

import (
	"context"

	"github.com/marfil/marfil/task"
)

// Divisible is a task.RecordReader that lets several cores decode one split.
// The engine then calls NextPiece, one call at a time, in place of Read, unless
// one function must see the whole split.
type Divisible[K, V any] interface {
	// NextPiece cuts off the next records without decoding them, or gives io.EOF.
	// Pieces are read at the same time as each other, also after the split's
	// reader is closed. Each must be closed.
	NextPiece() (task.RecordReader[K, V], error)
}

// Chunked is a task.RecordReader, or a piece of one, whose records are chunks that
// each stand for many.
type Chunked interface {
	// Counts returns how many records were read to make the last Read's chunks,
	// and how many of them the chunks hold.
	Counts() (read, kept int64)
}

// Finisher is a task.BatchWriter that does more to a batch than write it. The
// engine calls these two in place of WriteBatch.
type Finisher interface {
	// FinishBatch appends to dst what is to be written for whole appended records.
	// It is called concurrently, ahead of the batch's turn.
	FinishBatch(dst, batch []byte) ([]byte, error)
	// WriteFinished adds the results of one or more calls of FinishBatch.
	WriteFinished(finished []byte) error
}

// Whole is a task.Output of a map-only job that takes all records as one part,
// in input order. Its Dir is empty and it is a task.Committer. The part is
// written by the process that set the output up or, if Remote, by one task.
type Whole interface {
	task.Output
	task.Committer
	// Remote reports whether a task on another machine can write the part.
	Remote() bool
}

// SingleFile is a Whole output that is one file. Skipped records are saved beside it.
type SingleFile interface {
	// File returns the file's path, or "" if the records go elsewhere after all.
	File() string
}

// NoSyncProperty is "true" in the Conf of a task.Committer's Setup under --no-fsync.
const NoSyncProperty = "marfil.output.nosync"

// FileBacked is a task.Input that says which existing files it reads, so that a job
// does not replace them. Other inputs' splits are taken to name files.
type FileBacked interface {
	// FileBehind returns the file that holds a split, or "" if none does.
	FileBehind(split task.Split) string
}

type splitsHiddenKey struct{}

// HideSplits returns a context for which SplitsHidden is true.
func HideSplits(ctx context.Context) context.Context {
	return context.WithValue(ctx, splitsHiddenKey{}, true)
}

// SplitsHidden tells an input's Splits that they will not show in the output, and
// that all cores share any that is Divisible. So one for each file is enough.
func SplitsHidden(ctx context.Context) bool { return ctx.Value(splitsHiddenKey{}) != nil }

// Memo holds what a run has worked out from its surroundings.
type Memo interface {
	// Once is as the function of that name.
	Once(key string, compute func() ([]byte, error)) ([]byte, error)
}

type memoKey struct{}

// WithMemo returns a context in which Once uses memo.
func WithMemo(ctx context.Context, memo Memo) context.Context {
	return context.WithValue(ctx, memoKey{}, memo)
}

// Once returns what compute gives, and calls it once in a run for each key. What
// the process that starts a job has computed travels to a cluster's tasks, so they
// neither list the inputs again nor need the client's files.
func Once(ctx context.Context, key string, compute func() ([]byte, error)) ([]byte, error) {
	if memo, ok := ctx.Value(memoKey{}).(Memo); ok {
		return memo.Once(key, compute)
	}
	return compute()
}
