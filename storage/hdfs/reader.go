package hdfs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/colinmarc/hdfs/v2"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/fs/pin"
)

const (
	// packetSize is what a datanode sends at a time. The client handles reads
	// of less than a checksum's worth badly, so ours are buffered.
	packetSize = 64 << 10
	// readAttempts is Hadoop's dfs.client.max.block.acquire.failures.
	readAttempts = 3
)

// reader opens the file afresh for every real seek, because the client's Seek
// confuses offsets in the file with offsets in the block, and may then deliver
// another block's bytes. Reopening also renews block locations and tokens.
type reader struct {
	ctx context.Context
	file
	status       *hdfs.FileStatus // at opening
	size, offset int64

	stream   *hdfs.FileReader // nil after a failure or a seek
	buffered *bufio.Reader    // nil until the stream is first read
}

func (f *fileSystem) Open(ctx context.Context, uri string) (io.ReadSeekCloser, error) {
	return at(ctx, f, "open", uri, func(t file) (io.ReadSeekCloser, error) {
		r, err := t.open(ctx)
		if err != nil {
			return nil, err
		}
		return r, nil
	})
}

// open connects to no datanode for a closed file, so its result may be dropped unread.
func (f file) open(ctx context.Context) (*reader, error) {
	stream, err := call(ctx, f.cluster, func() (*hdfs.FileReader, error) { return f.client.Open(f.name) })
	if err != nil {
		return nil, err
	}
	if stream.Stat().IsDir() {
		return nil, errors.New("is a directory")
	}
	r := &reader{ctx: ctx, file: f, status: stream.Stat().Sys().(*hdfs.FileStatus), stream: stream}
	if err := refuseErasureCoding(r.status); err != nil {
		return nil, err
	}
	r.size, err = call(ctx, f.cluster, func() (int64, error) { return flushedLength(stream) })
	return r, err
}

func refuseErasureCoding(status *hdfs.FileStatus) error {
	if status.GetEcPolicy() != nil {
		return fmt.Errorf("%w: erasure coding; use a replicated folder, or run the job with --cluster yarn", errors.ErrUnsupported)
	}
	return nil
}

func (r *reader) Version() string { return version(r.status, r.size) }

func (r *reader) Read(p []byte) (int, error) {
	if r.offset >= r.size {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), r.size-r.offset)]
	for failures := 1; ; failures++ {
		if err := r.position(); err != nil {
			return 0, r.error("read", err)
		}
		n, err := r.buffered.Read(p)
		r.offset += int64(n)
		if err != nil {
			r.dropStream()
		}
		if n > 0 || err == nil {
			return n, nil
		}
		if failures == readAttempts {
			return 0, r.error("read", fmt.Errorf("at offset %d: %w", r.offset, explain(err)))
		}
		if err := fsext.Sleep(r.ctx, retryPause); err != nil {
			return 0, r.error("read", err)
		}
	}
}

// position makes buffered a stream that is at the reader's offset.
func (r *reader) position() error {
	if r.ctx.Err() != nil || r.buffered != nil {
		return context.Cause(r.ctx)
	}
	if r.stream == nil {
		again, err := r.open(r.ctx)
		if err != nil {
			return err
		}
		if again.status.GetFileId() != r.status.GetFileId() || again.size < r.size {
			return pin.ErrChanged
		}
		r.stream = again.stream
	}
	if _, err := r.stream.Seek(r.offset, io.SeekStart); err != nil {
		return err
	}
	r.buffered = bufio.NewReaderSize(r.stream, packetSize)
	return nil
}

func (r *reader) dropStream() {
	if r.stream != nil {
		_ = r.stream.Close() // nothing that was read depends on it
	}
	r.stream, r.buffered = nil, nil
}

func (r *reader) Seek(offset int64, whence int) (int64, error) {
	offset, err := fsext.Seek(r.offset, r.size, offset, whence)
	switch gap := offset - r.offset; {
	case r.buffered == nil:
	case gap >= 0 && gap <= int64(r.buffered.Buffered()):
		_, _ = r.buffered.Discard(int(gap))
	default:
		r.dropStream()
	}
	r.offset = offset
	return offset, r.error("seek", err)
}

func (r *reader) Close() error {
	r.dropStream()
	return nil
}
