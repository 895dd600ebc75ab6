package storage

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/fs/har"
)

var schemes sync.Map // scheme in lower case to FileSystem

// packages names the package that registers each of our schemes.
var packages = map[string]string{"hdfs": "hdfs", "s3": "s3", "s3a": "s3", "s3n": "s3"}

// Register makes [Default] pass the URIs of a scheme to fsys, whole. It is
// meant for a package's init function, so fsys should connect at first use.
func Register(scheme string, fsys FileSystem) {
	schemes.Store(strings.ToLower(scheme), fsys)
}

// Default returns the file system that takes plain paths and file: URIs to the
// local disk, and other URIs to what is registered for their scheme.
//
// Local files that it opens are also an io.ReaderAt. Pipes, sockets and devices
// have no size to split by: Stat refuses them, and List leaves them out.
//
// A folder NAME.har that is a Hadoop archive shows the files that it holds, and
// so does its har:// URI. Neither can be written to.
func Default() FileSystem { return withArchives{} }

// withArchives is the router, with a view into archives.
type withArchives struct{ router }

var archives = har.Over[Info](router{})

func (withArchives) Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	return archives.Open(ctx, path)
}

func (withArchives) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	return archives.Create(ctx, path)
}

func (a withArchives) Lock(ctx context.Context, path string) (func(), error) {
	if err := archives.CheckWritable(ctx, path); err != nil {
		return nil, err
	}
	return a.router.Lock(ctx, path)
}

func (withArchives) Stat(ctx context.Context, path string) (Info, error) {
	return archives.Stat(ctx, path)
}

func (withArchives) List(ctx context.Context, dir string) ([]Info, error) {
	return archives.List(ctx, dir)
}

func (withArchives) Hosts(ctx context.Context, path string, start, length int64) ([]string, error) {
	return archives.Hosts(ctx, path, start, length)
}

type router struct{}

func route(path string) (FileSystem, error) {
	if fsext.IsLocal(path) {
		return local{}, nil
	}
	scheme := fsext.Scheme(path)
	if fsys, ok := schemes.Load(scheme); ok {
		return fsys.(FileSystem), nil
	}
	if scheme == har.Scheme {
		return nil, har.ErrReadOnly
	}
	if pkg, ok := packages[scheme]; ok {
		return nil, fmt.Errorf(`this program cannot reach %s:// paths: add import _ "github.com/marfil/marfil/storage/%s"`, scheme, pkg)
	}
	return nil, fmt.Errorf("no file system is known for %s:// paths; marfil has file://, har://, hdfs://, s3://, s3a:// and s3n://", scheme)
}

// routed calls op on the file system of path.
func routed[T any](path string, op func(FileSystem) (T, error)) (result T, err error) {
	fsys, err := route(path)
	if err != nil {
		return result, err
	}
	return op(fsys)
}

// routedErr is routed for an operation without a result.
func routedErr(path string, op func(FileSystem) error) error {
	fsys, err := route(path)
	if err != nil {
		return err
	}
	return op(fsys)
}

func (router) Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	return routed(path, func(f FileSystem) (io.ReadSeekCloser, error) { return f.Open(ctx, path) })
}

func (router) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	return routed(path, func(f FileSystem) (io.WriteCloser, error) { return f.Create(ctx, path) })
}

func (router) Stat(ctx context.Context, path string) (Info, error) {
	return routed(path, func(f FileSystem) (Info, error) { return f.Stat(ctx, path) })
}

func (router) List(ctx context.Context, dir string) ([]Info, error) {
	return routed(dir, func(f FileSystem) ([]Info, error) { return f.List(ctx, dir) })
}

func (router) Append(ctx context.Context, path string) (io.WriteCloser, error) {
	return routed(path, func(f FileSystem) (io.WriteCloser, error) { return Append(ctx, f, path) })
}

func (router) Remove(ctx context.Context, path string) error {
	return routedErr(path, func(f FileSystem) error { return Remove(ctx, f, path) })
}

func (router) Rename(ctx context.Context, from, to string) error {
	if fsext.Scheme(from) != fsext.Scheme(to) && (!fsext.IsLocal(from) || !fsext.IsLocal(to)) {
		return fmt.Errorf("rename %s to %s: they are on different file systems", from, to)
	}
	return routedErr(from, func(f FileSystem) error { return Rename(ctx, f, from, to) })
}

func (router) SyncDir(ctx context.Context, dir string) error {
	return routedErr(dir, func(f FileSystem) error { return SyncDir(ctx, f, dir) })
}

func (router) Hosts(ctx context.Context, path string, start, length int64) ([]string, error) {
	return routed(path, func(f FileSystem) ([]string, error) {
		if l, ok := f.(Locator); ok {
			return l.Hosts(ctx, path, start, length)
		}
		return nil, nil
	})
}

func (router) Lock(ctx context.Context, path string) (func(), error) {
	return routed(path, func(f FileSystem) (func(), error) { return fsext.Lock(ctx, f, path) })
}

func (router) Reserve(path string, wait bool) (func(), error) {
	return routed(path, func(f FileSystem) (func(), error) { return fsext.Reserve(f, path, wait) })
}

func (router) Prune(ctx context.Context, dir string) error {
	return routedErr(dir, func(f FileSystem) error { return fsext.Prune(ctx, f, dir) })
}

func (router) Identity(ctx context.Context, path string) (string, error) {
	return routed(path, func(f FileSystem) (string, error) { return fsext.Identity(ctx, f, path) })
}

func (router) ObjectStore(path string) fsext.ObjectStore {
	fsys, _ := route(path) // an unknown scheme is reported by the first operation
	return fsext.StoreOf(fsys, path)
}
