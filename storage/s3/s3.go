// Package s3 adds s3://, s3a:// and s3n:// paths to [storage.Default]. Import it for
// that effect:
//
//	import _ "github.com/marfil/marfil/storage/s3"
//
// Keys, region and endpoint come from the AWS SDK's usual variables and files,
// which are read when a bucket is first used. With AWS_ENDPOINT_URL or
// AWS_ENDPOINT_URL_S3 set, buckets are addressed by path, as other makers' S3
// servers expect.
//
// A folder is a prefix that ends in a slash, and exists while an object has it.
// A job's files are multipart uploads that stay invisible until it commits.
package s3

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/storage"
)

func init() {
	fsys := new(fileSystem)
	for _, scheme := range []string{"s3", "s3a", "s3n"} {
		storage.Register(scheme, fsys)
	}
}

type fileSystem struct{ buckets buckets }

// object is a key in a bucket, which need not exist.
type object struct {
	client      *s3.Client
	path        string
	bucket, key string
}

func (f *fileSystem) locate(ctx context.Context, path string) (object, error) {
	uri, _ := fsext.ParseURI(path)
	if strings.Contains(uri.Authority, "@") {
		// The path stays out of the message, for it holds a secret.
		return object{}, errors.New("an S3 path cannot hold keys: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	o := object{path: path, bucket: uri.Authority, key: strings.TrimPrefix(uri.Path, "/")}
	if o.bucket == "" {
		return o, o.error("open", errors.New("no bucket is named: write s3://bucket/key"))
	}
	var err error
	o.client, err = f.buckets.client(ctx, o.bucket)
	return o, o.error("open", err)
}

func (o object) isFolder() bool { return o.key == "" || strings.HasSuffix(o.key, "/") }

// prefix is what the keys in the folder start with.
func (o object) prefix() string {
	if o.isFolder() {
		return o.key
	}
	return o.key + "/"
}

func (o object) head(ctx context.Context) (*s3.HeadObjectOutput, error) {
	if o.isFolder() {
		return nil, fs.ErrNotExist
	}
	head, err := o.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &o.bucket, Key: &o.key})
	return head, translate(err)
}

// pages calls visit with each page of the folder's listing, until it returns
// false. A page may be short, or even empty, and still not be the last.
func (o object) pages(ctx context.Context, input s3.ListObjectsV2Input, visit func(*s3.ListObjectsV2Output) bool) error {
	input.Bucket, input.Prefix = &o.bucket, aws.String(o.prefix())
	for {
		page, err := o.client.ListObjectsV2(ctx, &input)
		if err != nil || !visit(page) || !aws.ToBool(page.IsTruncated) {
			return o.error("list", err)
		}
		if next := aws.ToString(page.NextContinuationToken); next == "" || next == aws.ToString(input.ContinuationToken) {
			return o.error("list", errors.New("the server cut the listing short, with no way to go on"))
		}
		input.ContinuationToken = page.NextContinuationToken
	}
}

func (f *fileSystem) Stat(ctx context.Context, path string) (storage.Info, error) {
	o, err := f.locate(ctx, path)
	if err != nil {
		return storage.Info{}, err
	}
	head, err := o.head(ctx)
	isFile := err == nil
	if isFile && aws.ToInt64(head.ContentLength) > 0 {
		return storage.Info{Path: path, Size: *head.ContentLength, Version: version(head.ETag, head.ContentLength)}, nil
	}
	if !isFile && !errors.Is(err, fs.ErrNotExist) {
		return storage.Info{}, o.error("stat", err)
	}
	// Some tools and servers stand an empty object in for a folder.
	isDir := o.key == ""
	err = o.pages(ctx, s3.ListObjectsV2Input{MaxKeys: aws.Int32(1)}, func(page *s3.ListObjectsV2Output) bool {
		isDir = isDir || len(page.Contents) > 0
		return !isDir
	})
	if err == nil && !isDir && !isFile {
		err = o.error("stat", fs.ErrNotExist)
	}
	if err != nil || isDir {
		return storage.Info{Path: path, Dir: isDir}, err
	}
	return storage.Info{Path: path, Version: version(head.ETag, head.ContentLength)}, nil
}

// version leaves out the time, which listings and headers round differently.
func version(etag *string, size *int64) string {
	if aws.ToString(etag) == "" {
		return ""
	}
	return fsext.Version{ID: strings.Trim(*etag, `"`), Size: aws.ToInt64(size)}.String()
}

func (f *fileSystem) List(ctx context.Context, dir string) ([]storage.Info, error) {
	o, err := f.locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	var infos []storage.Info
	found := o.key == ""
	err = o.pages(ctx, s3.ListObjectsV2Input{Delimiter: aws.String("/")}, func(page *s3.ListObjectsV2Output) bool {
		for _, file := range page.Contents {
			if name := o.below(file.Key); name != "" { // else the folder's own marker
				infos = append(infos, storage.Info{Path: storage.Join(dir, name), Size: aws.ToInt64(file.Size), Version: version(file.ETag, file.Size)})
			}
		}
		for _, folder := range page.CommonPrefixes {
			name := o.below(folder.Prefix)
			if name != "/" { // a//b is in a folder with no name
				name = strings.TrimSuffix(name, "/")
			}
			infos = append(infos, storage.Info{Path: storage.Join(dir, name), Dir: true})
		}
		found = found || len(page.Contents)+len(page.CommonPrefixes) > 0
		return true
	})
	if err == nil && !found {
		err = o.error("list", fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(infos, func(a, b storage.Info) int { return strings.Compare(a.Path, b.Path) })
	return infos, nil
}

// below returns the part of a listed key that follows the folder's prefix.
func (o object) below(key *string) string { return strings.TrimPrefix(aws.ToString(key), o.prefix()) }

// names lists every object in the folder, at any depth, folder markers included.
func (o object) names(ctx context.Context) (names []string, err error) {
	err = o.pages(ctx, s3.ListObjectsV2Input{}, func(page *s3.ListObjectsV2Output) bool {
		for _, file := range page.Contents {
			names = append(names, o.below(file.Key))
		}
		return true
	})
	return names, err
}

func (f *fileSystem) Files(ctx context.Context, dir string) ([]string, error) {
	o, err := f.locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	names, err := o.names(ctx)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || strings.HasSuffix(name, "/") }), err
}

func (o object) delete(ctx context.Context, key string) error {
	_, err := o.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &o.bucket, Key: &key})
	return o.error("remove", unlessMissing(err))
}

func (f *fileSystem) Delete(ctx context.Context, path string) error {
	o, err := f.locate(ctx, path)
	if err != nil {
		return err
	}
	return o.delete(ctx, o.key)
}

func (f *fileSystem) Remove(ctx context.Context, path string) error {
	o, err := f.locate(ctx, path)
	if err != nil {
		return err
	}
	if o.key == "" {
		return o.error("remove", errors.New("is a whole bucket"))
	}
	names, err := o.names(ctx)
	if err != nil {
		return err
	}
	// Servers disagree on the checksum that deleting in batches requires.
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for _, name := range names {
		group.Go(func() error { return o.delete(groupCtx, o.prefix()+name) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return o.delete(ctx, o.key)
}

func (f *fileSystem) Identity(_ context.Context, path string) (string, error) {
	uri, _ := fsext.ParseURI(path)
	return "s3://" + uri.Authority + strings.TrimRight(uri.Path, "/"), nil
}

func (f *fileSystem) ObjectStore(string) fsext.ObjectStore { return f }
