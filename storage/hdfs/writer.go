package hdfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/marfil/marfil/internal/fs/fsext"
)

// writer syncs each block as it fills, since the client's Sync reaches only the
// last. Its first error is final: the client would skip what it failed to send.
type writer struct {
	ctx context.Context
	file
	stream            *hdfs.FileWriter
	offset, blockSize int64
	err               error
}

func (f *fileSystem) Create(ctx context.Context, uri string) (io.WriteCloser, error) {
	return at(ctx, f, "create", uri, func(t file) (io.WriteCloser, error) {
		stream, err := t.create(ctx)
		if err != nil {
			return nil, err
		}
		// A file takes its folder's erasure coding, whatever the client can do.
		status, err := t.stat(ctx)
		if err = cmp.Or(err, refuseErasureCoding(status)); err != nil {
			_ = t.client.Remove(t.name)
			return nil, err
		}
		return &writer{ctx: ctx, file: t, stream: stream, blockSize: t.blockSize}, nil
	})
}

// create makes the file and its missing parents, these more than once if
// another run prunes them while they are empty.
func (f file) create(ctx context.Context) (*hdfs.FileWriter, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// A request that was left running could make the file after the clean-up.
	return call(context.WithoutCancel(ctx), f.cluster, func() (*hdfs.FileWriter, error) {
		for tries := 1; ; tries++ {
			stream, err := f.client.CreateFile(f.name, f.replication, f.blockSize, 0o666&^f.umask)
			if !errors.Is(err, fs.ErrNotExist) || tries == 20 {
				return stream, err
			}
			if err := f.client.MkdirAll(path.Dir(f.name), 0o777&^f.umask); err != nil {
				return nil, err
			}
		}
	})
}

func (f *fileSystem) Append(ctx context.Context, uri string) (io.WriteCloser, error) {
	return at(ctx, f, "append to", uri, func(t file) (io.WriteCloser, error) {
		status, err := t.stat(ctx)
		if err = cmp.Or(err, refuseErasureCoding(status)); err != nil {
			return nil, err
		}
		stream, err := t.append(ctx)
		if err != nil {
			return nil, err
		}
		return &writer{ctx: ctx, file: t, stream: stream, offset: int64(status.GetLength()), blockSize: int64(status.GetBlocksize())}, nil
	})
}

func (f file) append(ctx context.Context) (*hdfs.FileWriter, error) {
	return call(ctx, f.cluster, func() (*hdfs.FileWriter, error) { return f.client.Append(f.name) })
}

func (w *writer) Write(p []byte) (n int, _ error) {
	for n < len(p) && w.fail("write", context.Cause(w.ctx)) == nil {
		// The client copies what it is given, so a huge write goes in pieces.
		take := min(int64(len(p)-n), w.blockSize-w.offset%w.blockSize, 1<<20)
		if w.offset%w.blockSize == 0 {
			// A new block needs the namenode; wait out a failover first.
			if _, err := w.stat(w.ctx); w.fail("write", err) != nil {
				break
			}
		}
		sent, err := w.stream.Write(p[n : n+int(take)])
		n += sent
		w.offset += int64(sent)
		if w.fail("write", err) == nil && w.offset%w.blockSize == 0 {
			_ = w.Sync()
		}
	}
	return n, w.err
}

func (w *writer) fail(verb string, err error) error {
	if w.err == nil {
		w.err = w.error(verb, err)
	}
	return w.err
}

// Sync makes the bytes durable and visible to new readers.
func (w *writer) Sync() error {
	if w.err != nil {
		return w.err
	}
	if err := w.stream.Sync(); err != nil {
		return w.fail("sync", err)
	}
	// With nothing left to send, this only tells the namenode the length.
	return w.fail("sync", w.run(context.WithoutCancel(w.ctx), w.stream.Hsync))
}

func (w *writer) Close() error {
	if w.err != nil {
		_ = w.stream.Close() // frees the connections and, if it can, the lease
		return w.err
	}
	ctx := context.WithoutCancel(w.ctx)
	if _, err := w.stat(ctx); mayPass(err) { // waits out a failover
		_ = w.stream.Close()
		return w.fail("close", err)
	}
	// The namenode may not yet have heard of the last block from a datanode.
	deadline := time.Now().Add(w.silenceLimit)
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := w.stream.Close()
		if !hdfs.IsErrReplicating(err) || time.Now().After(deadline) {
			return w.fail("close", err)
		}
		_ = fsext.Sleep(ctx, pause)
	}
}
