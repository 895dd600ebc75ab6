package hdfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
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
		umask := f.umaskIn(path.Dir(f.name))
		for tries := 1; ; tries++ {
			stream, err := f.client.CreateFile(f.name, f.replication, f.blockSize, 0o666&^umask)
			if !errors.Is(err, fs.ErrNotExist) || tries == 20 {
				return stream, err
			}
			if err := f.client.MkdirAll(path.Dir(f.name), 0o777&^umask); err != nil {
				return nil, err
			}
		}
	})
}

// umaskIn returns the umask for what is made in dir, or in the nearest folder
// above it that exists. As in POSIX, a default ACL takes the umask's place.
func (c *cluster) umaskIn(dir string) fs.FileMode {
	if !c.inheritsACLs {
		return c.umask
	}
	acl, err := c.client.GetAclStatus(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist) && dir != "/":
		return c.umaskIn(path.Dir(dir))
	case err == nil && slices.ContainsFunc(acl.Entries, func(e hdfs.AclEntry) bool { return e.Scope == hdfs.AclDefaultScope }):
		return 0
	}
	return c.umask // also where ACLs are switched off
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
		sent, err := w.send(p[n : n+int(take)])
		n += sent
		w.offset += int64(sent)
		if w.fail("write", err) == nil && w.offset%w.blockSize == 0 {
			_ = w.Sync()
		}
	}
	return n, w.err
}

// send writes within one block. The namenode starts a block only when it has
// heard from a datanode of the last but one. The client forgets its last block
// in asking, so each try starts from a copy that remembers.
func (w *writer) send(p []byte) (n int, err error) {
	before := *w.stream
	w.awaitReports(w.ctx, func() (late bool) {
		*w.stream = before
		n, err = w.stream.Write(p)
		return n == 0 && isException(err, "NotReplicatedYetException")
	})
	return n, err
}

// awaitReports repeats try while it finds the datanodes' block reports late.
func (w *writer) awaitReports(ctx context.Context, try func() (late bool)) {
	deadline := time.Now().Add(w.silenceLimit)
	for pause := time.Millisecond; try() && time.Now().Before(deadline); pause = min(2*pause, time.Second) {
		if fsext.Sleep(ctx, pause) != nil {
			return
		}
	}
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
	var err error
	before := *w.stream
	w.awaitReports(ctx, func() (late bool) {
		if err = w.stream.Close(); hdfs.IsErrReplicating(err) {
			// If an earlier block was late, the namenode must be told the last one again.
			if again := before; again.Close() == nil {
				err = nil
			}
		}
		return hdfs.IsErrReplicating(err)
	})
	return w.fail("close", err)
}
