package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/marfil/marfil/internal/fs/idleconn"
)

const (
	// defaultAttempts bounds the tries of a request, unless AWS_MAX_ATTEMPTS does.
	defaultAttempts = 6
	maxBackoff      = 10 * time.Second
	// silenceLimit is how long a connection may carry nothing.
	silenceLimit = time.Minute
)

// firstBackoff is a variable so that tests need not wait.
var firstBackoff = 200 * time.Millisecond

// buckets holds a client for each bucket, since each has its own region.
type buckets struct {
	mu      sync.Mutex
	clients map[string]*s3.Client
}

func (b *buckets) client(ctx context.Context, bucket string) (*s3.Client, error) {
	// A program may point its environment at another server between jobs.
	id := strings.Join([]string{bucket, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"),
		os.Getenv("AWS_PROFILE"), os.Getenv("AWS_ACCESS_KEY_ID")}, "\x00")
	b.mu.Lock()
	defer b.mu.Unlock()
	if client, ok := b.clients[id]; ok {
		return client, nil
	}
	client, err := connect(ctx, bucket)
	if err != nil {
		return nil, err
	}
	if b.clients == nil {
		b.clients = map[string]*s3.Client{}
	}
	b.clients[id] = client
	return client, nil
}

func connect(ctx context.Context, bucket string) (*s3.Client, error) {
	cfg, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the AWS configuration: %w", err)
	}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return nil, fmt.Errorf("no AWS keys: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE (%w)", err)
	}
	cfg.Region = cmp.Or(cfg.Region, "us-east-1")
	client := s3.NewFromConfig(cfg, tune)

	// Every answer about a bucket names its region, even a refusal.
	_, err = client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &bucket})
	response, answered := errors.AsType[*awshttp.ResponseError](err)
	switch {
	case err == nil:
		return client, nil
	case !answered || response.HTTPStatusCode() == 0 || response.HTTPStatusCode() >= http.StatusInternalServerError:
		return nil, err
	case response.HTTPStatusCode() == http.StatusNotFound:
		return nil, fmt.Errorf("there is no bucket %q", bucket)
	}
	cfg.Region = cmp.Or(response.Response.Header.Get("X-Amz-Bucket-Region"), cfg.Region)
	return s3.NewFromConfig(cfg, tune), nil
}

func tune(o *s3.Options) {
	o.UsePathStyle = o.BaseEndpoint != nil
	o.Logger = logging.Nop{}
	// Many servers lack the SDK's newer checksums; all check our Content-MD5.
	o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	o.Retryer = retry.NewStandard(func(r *retry.StandardOptions) {
		r.MaxAttempts = cmp.Or(o.RetryMaxAttempts, defaultAttempts)
		r.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			return backoff(attempt), nil
		})
		r.RateLimiter = ratelimit.None // one request's retries must not use up another's
	})
	if client, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
		o.HTTPClient = client.WithTransportOptions(func(t *http.Transport) {
			t.DialContext = idleconn.Dialer(silenceLimit)
			t.MaxIdleConnsPerHost = 64
		})
	}
}

// backoff returns the pause after a number of failed tries. It varies, so that
// workers that were throttled together do not come back together.
func backoff(failures int) time.Duration {
	pause := min(firstBackoff<<min(max(failures-1, 0), 10), maxBackoff)
	return pause/2 + rand.N(pause)
}

func status(err error) int {
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return response.HTTPStatusCode()
	}
	return 0
}

// translate shortens the SDK's errors, and makes them match those of package fs.
func translate(err error) error {
	refusal, ok := errors.AsType[smithy.APIError](err)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New(err.Error()) // a broken connection must not pass for the end of a file
	case !ok:
		return err
	case refusal.ErrorCode() == "NoSuchBucket":
		return errors.New("the bucket has gone")
	case refusal.ErrorCode() == "NoSuchUpload":
		return errUploadGone
	case status(err) == http.StatusNotFound:
		return fs.ErrNotExist
	case status(err) == http.StatusForbidden:
		return fmt.Errorf("%w (%s: %s)", fs.ErrPermission, refusal.ErrorCode(), refusal.ErrorMessage())
	}
	return err
}

var errUploadGone = errors.New("the upload was dropped, as happens when another run commits the same output")

func unlessMissing(err error) error {
	if err = translate(err); errors.Is(err, fs.ErrNotExist) || errors.Is(err, errUploadGone) {
		return nil
	}
	return err
}

// conditionFailed reports a refusal because of If-Match or If-None-Match. S3
// answers 409 when two conditional writes overlap.
func conditionFailed(err error) bool {
	return status(err) == http.StatusPreconditionFailed || status(err) == http.StatusConflict
}

func (o object) error(op string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: o.path, Err: translate(err)}
}
