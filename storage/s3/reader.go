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
)

// maxSkip is the longest seek that is cheaper to read through than to ask anew.
const maxSkip = 256 << 10

// reader streams one version of an object, and resumes a stream that breaks.
type reader struct {
	ctx context.Context
	object
	size   int64
	etag   *string
	offset int64

	body       io.ReadCloser
	bodyOffset int64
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

func (r *reader) Read(p []byte) (int, error) {
	if r.offset >= r.size {
		return 0, io.EOF
	}
	for failures := 1; ; failures++ {
		if err := r.position(); err != nil {
			return 0, r.error("read", err)
		}
		n, err := r.body.Read(p)
		r.offset += int64(n)
		r.bodyOffset = r.offset
		if err != nil {
			r.dropBody()
		}
		if n > 0 || err == nil {
			return n, nil
		}
		if failures >= r.client.Options().Retryer.MaxAttempts() {
			return 0, r.error("read", fmt.Errorf("the connection keeps breaking at offset %d: %w", r.offset, err))
		}
		if err := fsext.Sleep(r.ctx, backoff(failures)); err != nil {
			return 0, r.error("read", err)
		}
	}
}

// position makes body a stream that is at the reader's offset.
func (r *reader) position() error {
	if gap := r.offset - r.bodyOffset; r.body != nil && gap >= 0 && gap <= maxSkip {
		if _, err := io.CopyN(io.Discard, r.body, gap); err == nil {
			return nil
		}
	}
	r.dropBody()
	got, err := r.client.GetObject(r.ctx, &s3.GetObjectInput{
		Bucket: &r.bucket, Key: &r.key, IfMatch: r.etag, Range: aws.String(fmt.Sprintf("bytes=%d-", r.offset)),
	})
	if conditionFailed(err) || errors.Is(translate(err), fs.ErrNotExist) {
		return errors.New("the object changed while it was being read")
	}
	if err != nil {
		return err
	}
	r.body = got.Body
	if r.offset > 0 && got.ContentRange == nil {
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
	return nil
}
