package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/marfil/marfil/internal/fs/fsext"
)

const (
	// S3 takes up to 10,000 parts of 5 MiB to 5 GiB. Doubling their size every
	// thousand keeps buffers small and still reaches 7.8 TiB.
	firstPartSize = 8 << 20
	partsPerSize  = 1000
	maxParts      = 10_000
	// partsInFlight is how many parts of a file are sent while the next fills.
	partsInFlight = 3
	// writerKey is the metadata by which a writer knows its own object.
	writerKey = "marfil-writer"
)

func partSize(index int) int { return firstPartSize << (index / partsPerSize) }

// upload is a multipart upload.
type upload struct {
	object
	id     *string
	writer string

	sending *errgroup.Group
	ctx     context.Context // ends when a part fails
	buffer  []byte
	parts   []*types.CompletedPart
	closed  bool
}

// CheckWritable refuses a directory bucket, which Amazon marks by its name. It
// takes no Content-MD5, and lists unfinished uploads by other rules.
func (f *fileSystem) CheckWritable(path string) error {
	if uri, _ := fsext.ParseURI(path); strings.HasSuffix(uri.Authority, "--x-s3") || strings.HasSuffix(uri.Authority, "--xa-s3") {
		return fmt.Errorf("%w: writing to an S3 directory bucket; use a general purpose bucket", errors.ErrUnsupported)
	}
	return nil
}

func (f *fileSystem) Upload(ctx context.Context, path string) (fsext.Upload, error) {
	if err := f.CheckWritable(path); err != nil {
		return nil, err
	}
	o, err := f.locate(ctx, path)
	if err != nil {
		return nil, err
	}
	if o.isFolder() {
		return nil, o.error("create", errors.New("names a folder"))
	}
	u := &upload{object: o, writer: rand.Text()}
	// Cancelling this request could leave an upload whose ID we never learn.
	begun, err := o.client.CreateMultipartUpload(context.WithoutCancel(ctx), &s3.CreateMultipartUploadInput{
		Bucket: &o.bucket, Key: &o.key, Metadata: map[string]string{writerKey: u.writer},
	})
	if err != nil {
		return nil, o.error("create", err)
	}
	u.id = begun.UploadId
	u.sending, u.ctx = errgroup.WithContext(ctx)
	u.sending.SetLimit(partsInFlight)
	return u, nil
}

func (u *upload) Write(p []byte) (n int, err error) {
	for n < len(p) {
		switch {
		case u.closed:
			return n, u.error("write", fs.ErrClosed)
		case u.ctx.Err() != nil:
			return n, u.error("write", context.Cause(u.ctx))
		case len(u.parts) == maxParts:
			return n, u.error("write", errors.New("the file is too large for S3's 10,000 parts"))
		}
		size := partSize(len(u.parts))
		if u.buffer == nil && len(u.parts) > 0 { // the first grows, as most files are small
			u.buffer = make([]byte, 0, size)
		}
		take := min(len(p)-n, size-len(u.buffer))
		u.buffer = append(u.buffer, p[n:n+take]...)
		if n += take; len(u.buffer) == size {
			u.sendPart()
		}
	}
	return n, nil
}

func (u *upload) sendPart() {
	data, part := u.buffer, &types.CompletedPart{PartNumber: aws.Int32(int32(len(u.parts) + 1))}
	u.buffer, u.parts = nil, append(u.parts, part)
	u.sending.Go(func() error {
		sent, err := u.client.UploadPart(u.ctx, &s3.UploadPartInput{
			Bucket: &u.bucket, Key: &u.key, UploadId: u.id, PartNumber: part.PartNumber,
			Body: bytes.NewReader(data), ContentMD5: contentMD5(data),
		})
		if err == nil {
			part.ETag = sent.ETag
		}
		return err
	})
}

func contentMD5(data []byte) *string {
	sum := md5.Sum(data)
	return aws.String(base64.StdEncoding.EncodeToString(sum[:]))
}

func (u *upload) Close() error {
	if !u.closed && (len(u.buffer) > 0 || len(u.parts) == 0) { // even an empty file needs a part
		u.sendPart()
	}
	u.closed = true
	return u.error("write", u.sending.Wait())
}

func (u *upload) Check(ctx context.Context) error {
	listed, err := u.client.ListParts(ctx, &s3.ListPartsInput{Bucket: &u.bucket, Key: &u.key, UploadId: u.id, MaxParts: aws.Int32(1)})
	if err == nil && len(listed.Parts) == 0 {
		err = errUploadGone
	}
	if errors.Is(translate(err), fs.ErrPermission) { // a right that writing does not need
		return nil
	}
	return u.error("complete", err)
}

func (u *upload) Complete(ctx context.Context, replace bool) error {
	input := &s3.CompleteMultipartUploadInput{
		Bucket: &u.bucket, Key: &u.key, UploadId: u.id, MultipartUpload: &types.CompletedMultipartUpload{},
	}
	for _, part := range u.parts {
		input.MultipartUpload.Parts = append(input.MultipartUpload.Parts, *part)
	}
	if !replace {
		input.IfNoneMatch = aws.String("*")
	}
	_, err := u.client.CompleteMultipartUpload(ctx, input)
	if err == nil {
		return nil
	}
	// A try whose reply was lost may have worked, and made the next one fail.
	switch head, headErr := u.head(ctx); {
	case headErr == nil && head.Metadata[writerKey] == u.writer:
		return nil
	case !replace && (headErr == nil || conditionFailed(err)):
		err = fs.ErrExist
	}
	return u.error("complete", err)
}

func (u *upload) Abort(ctx context.Context) error { return u.abort(ctx, &u.key, u.id) }

func (o object) abort(ctx context.Context, key, id *string) error {
	_, err := o.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &o.bucket, Key: key, UploadId: id})
	return o.error("abort the upload of", unlessMissing(err))
}

func (f *fileSystem) AbortUploads(ctx context.Context, path string) error {
	o, err := f.locate(ctx, path)
	if err != nil {
		return err
	}
	pages := s3.NewListMultipartUploadsPaginator(o.client, &s3.ListMultipartUploadsInput{Bucket: &o.bucket, Prefix: &o.key},
		func(p *s3.ListMultipartUploadsPaginatorOptions) { p.StopOnDuplicateToken = true })
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return o.error("list the uploads of", err)
		}
		for _, other := range page.Uploads {
			if key := aws.ToString(other.Key); key != o.key && !strings.HasPrefix(key, o.prefix()) {
				continue
			}
			if err := o.abort(ctx, other.Key, other.UploadId); err != nil {
				return err
			}
		}
	}
	return nil
}

// Create makes an object that appears when it is closed.
func (f *fileSystem) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	o, err := f.locate(ctx, path)
	if err != nil {
		return nil, err
	}
	if _, err := o.head(ctx); err == nil {
		return nil, o.error("create", fs.ErrExist)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, o.error("create", err)
	}
	u, err := f.Upload(ctx, path)
	if err != nil {
		return nil, err
	}
	return directUpload{u, ctx}, nil
}

// directUpload completes itself when it is closed.
type directUpload struct {
	fsext.Upload
	ctx context.Context
}

func (d directUpload) Close() error {
	err := d.Upload.Close()
	if err == nil {
		err = d.Complete(d.ctx, false)
	}
	if err != nil {
		_ = d.Abort(context.WithoutCancel(d.ctx))
	}
	return err
}
