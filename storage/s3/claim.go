package s3

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/marfil/marfil/internal/fs/fsext"
)

// A claim is an object that its holder rewrites at every beat. Whoever sees it
// unchanged for deadBeats may take it over, so no clocks need to agree.
const deadBeats = 15

// beat is a variable so that tests need not wait.
var beat = time.Second

func (f *fileSystem) Claim(ctx context.Context, path string) (stop func(), tookOver bool, err error) {
	o, err := f.locate(ctx, path)
	if err != nil {
		return nil, false, err
	}
	c := claim{object: o, holder: rand.Text()}
	err = c.write(ctx)
	if tookOver = errors.Is(err, fsext.ErrLocked); tookOver {
		if err = c.awaitDeath(ctx); err == nil {
			err = c.write(ctx)
		}
	}
	if err != nil {
		return nil, false, o.error("claim", err)
	}
	stopped, cancel := context.WithCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() {
		for fsext.Sleep(stopped, beat) == nil {
			_ = c.write(ctx) // the next beat may get through
		}
	})
	return func() { cancel(); beating.Wait() }, tookOver, nil
}

type claim struct {
	object
	holder string
	etag   *string // of the version to overwrite; nil if there must be none
}

func (c *claim) write(ctx context.Context) error {
	body := []byte(rand.Text())
	input := &s3.PutObjectInput{
		Bucket: &c.bucket, Key: &c.key, IfMatch: c.etag, Metadata: map[string]string{writerKey: c.holder},
		Body: bytes.NewReader(body), ContentMD5: contentMD5(body),
	}
	if c.etag == nil {
		input.IfNoneMatch = aws.String("*")
	}
	put, err := c.client.PutObject(ctx, input)
	if err == nil {
		c.etag = put.ETag
		return nil
	}
	if !conditionFailed(err) && !errors.Is(translate(err), fs.ErrNotExist) {
		return err
	}
	// What stood in the way may be our own try, whose reply was lost.
	if head, err := c.head(ctx); err == nil && head.Metadata[writerKey] == c.holder {
		c.etag = head.ETag
		return nil
	}
	return fsext.ErrLocked
}

// awaitDeath watches another's claim, and reports ErrLocked at any sign of life.
func (c *claim) awaitDeath(ctx context.Context) error {
	for range deadBeats {
		head, err := c.head(ctx)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return fsext.ErrLocked
		case err != nil:
			return err
		case c.etag != nil && *c.etag != aws.ToString(head.ETag):
			return fsext.ErrLocked
		}
		c.etag = head.ETag
		if err := fsext.Sleep(ctx, beat); err != nil {
			return err
		}
	}
	return nil
}
