package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/fs/pin"
)

const (
	// maxSkip is the longest seek that is cheaper to read through than to ask anew.
	maxSkip = 256 << 10
	// scatteredJumps is how many longer seeks show that a file is not read from
	// front to back. From then on, requests have an end and small reads are cached.
	scatteredJumps = 2
)

// reader streams one version of an object, and resumes a stream that breaks.
type reader struct {
	ctx context.Context
	object
	size   int64
	etag   *string
	offset int64

	body                io.ReadCloser
	bodyOffset, bodyEnd int64
	runStart            int64 // where the last jump led
	jumps               int
	blocks              []block
}

func (f *fileSystem) Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	o, err := f.locate(ctx, path)
	if err != nil {
		return nil, err
	}
	head, err := o.head(ctx)
	if err != nil {
		return nil, o.error("open", err)
	}
	return &reader{ctx: ctx, object: o, size: aws.ToInt64(head.ContentLength), etag: head.ETag}, nil
}

func (r *reader) Version() string { return version(r.etag, &r.size) }

func (r *reader) Read(p []byte) (n int, err error) {
	switch {
	case r.offset >= r.size:
		return 0, io.EOF
	case len(p) == 0:
	case r.jumps >= scatteredJumps && len(p) < blockSize && (r.offset != r.bodyOffset || len(r.blocks) > 0):
		n, err = r.readBlock(p)
	default:
		n, err = r.readStream(p, r.offset)
	}
	r.offset += int64(n)
	return n, r.error("read", err)
}

// readStream reads at least one byte from offset, which is inside the object.
func (r *reader) readStream(p []byte, offset int64) (int, error) {
	for failures := 1; ; failures++ {
		if err := r.position(offset, int64(len(p))); err != nil {
			return 0, err
		}
		n, err := r.body.Read(p)
		if r.bodyOffset = offset + int64(n); err != nil || r.bodyOffset >= r.bodyEnd {
			r.dropBody()
		}
		if n > 0 || err == nil {
			return n, nil
		}
		if failures >= r.client.Options().Retryer.MaxAttempts() {
			return 0, fmt.Errorf("the connection keeps breaking at offset %d: %w", offset, err)
		}
		if err := fsext.Sleep(r.ctx, backoff(failures)); err != nil {
			return 0, err
		}
	}
}

// position makes body a stream that is at offset, for a read of the given size.
func (r *reader) position(offset, size int64) error {
	gap := offset - r.bodyOffset
	near := gap >= 0 && gap <= maxSkip
	if near && r.body != nil && offset < r.bodyEnd {
		if _, err := io.CopyN(io.Discard, r.body, gap); err == nil {
			return nil
		}
	}
	r.dropBody()
	if !near {
		r.jumps, r.runStart = r.jumps+1, offset
	}
	r.bodyOffset, r.bodyEnd = offset, r.size
	if r.jumps >= scatteredJumps {
		// A stream that is read to its end leaves its connection open for the next.
		r.bodyEnd = min(r.size, offset+max(size, blockSize, 2*(offset-r.runStart)))
	}
	got, err := r.client.GetObject(r.ctx, &s3.GetObjectInput{
		Bucket: &r.bucket, Key: &r.key, IfMatch: r.etag, Range: aws.String(fmt.Sprintf("bytes=%d-%d", offset, r.bodyEnd-1)),
	})
	if conditionFailed(err) || errors.Is(translate(err), fs.ErrNotExist) {
		return pin.ErrChanged
	}
	if err != nil {
		return err
	}
	r.body = got.Body
	if offset > 0 && got.ContentRange == nil {
		r.dropBody()
		return errors.New("the server ignored the range that was asked for")
	}
	return nil
}

func (r *reader) dropBody() {
	if r.body != nil {
		_ = r.body.Close() // nothing that was read depends on it
		r.body = nil
	}
}

func (r *reader) Seek(offset int64, whence int) (_ int64, err error) {
	r.offset, err = fsext.Seek(r.offset, r.size, offset, whence)
	return r.offset, r.error("seek", err)
}

func (r *reader) Close() error {
	r.dropBody()
	r.blocks = nil
	return nil
}
