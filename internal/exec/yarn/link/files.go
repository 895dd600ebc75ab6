package link

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/storage"
)

// FS is every file system that Hadoop is configured for. A path means what it
// means to "hadoop fs".
type FS struct{ Link *Link }

// plainFS is FS without the view into archives.
type plainFS struct{ FS }

// Stat implements storage.FileSystem.
func (f FS) Stat(ctx context.Context, path string) (storage.Info, error) {
	return f.Link.archives.Stat(ctx, path)
}

// List implements storage.FileSystem.
func (f FS) List(ctx context.Context, dir string) ([]storage.Info, error) {
	return f.Link.archives.List(ctx, dir)
}

// Hosts implements storage.Locator. The best hosts hold most of the range.
func (f FS) Hosts(ctx context.Context, path string, start, length int64) ([]string, error) {
	return f.Link.archives.Hosts(ctx, path, start, length)
}

// Open implements storage.FileSystem.
func (f FS) Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	return f.Link.archives.Open(ctx, path)
}

// Create implements storage.FileSystem.
func (f FS) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	return f.Link.archives.Create(ctx, path)
}

// call makes a request whose first field is a path.
func (f FS) call(ctx context.Context, verb string, op Op, path string, read func(*Reply), fields ...any) error {
	return pathError(verb, path, f.Link.Call(ctx, op, read, append([]any{cmp.Or(path, ".")}, fields...)...))
}

func pathError(verb, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: verb, Path: path, Err: err}
}

func readInfo(r *Reply, path string) storage.Info {
	info := storage.Info{Path: path, Size: r.Size(), Dir: r.Int() != 0, BlockSize: r.Size()}
	version := fsext.Version{Size: info.Size, Modified: r.Int(), ID: r.Text()}
	if info.Version = version.ID; !info.Dir {
		info.Version = version.String()
	}
	return info
}

func (f plainFS) Stat(ctx context.Context, path string) (info storage.Info, err error) {
	err = f.call(ctx, "stat", opStat, path, func(r *Reply) { info = readInfo(r, path) })
	return info, err
}

func (f plainFS) List(ctx context.Context, dir string) ([]storage.Info, error) {
	var handle int64
	if err := f.call(ctx, "list", opList, dir, func(r *Reply) { handle = r.Int() }); err != nil {
		return nil, err
	}
	var entries []storage.Info
	for before := -1; before < len(entries); {
		before = len(entries)
		err := f.Link.Call(ctx, opListNext, func(r *Reply) {
			for r.More() {
				entries = append(entries, readInfo(r, storage.Join(dir, r.Text())))
			}
		}, handle)
		if err != nil {
			return nil, pathError("list", dir, err)
		}
	}
	slices.SortFunc(entries, func(a, b storage.Info) int { return strings.Compare(a.Path, b.Path) })
	return entries, nil
}

func (f plainFS) Hosts(ctx context.Context, path string, start, length int64) ([]string, error) {
	held := map[string]int64{}
	err := f.call(ctx, "locate", opHosts, path, func(r *Reply) {
		for r.More() {
			host, offset, size := r.Text(), r.Int(), r.Int()
			held[host] += min(offset+size, start+length) - max(offset, start)
		}
	}, start, length)
	return slices.SortedFunc(maps.Keys(held), func(a, b string) int {
		return cmp.Or(cmp.Compare(held[b], held[a]), strings.Compare(a, b))
	}), err
}

// Qualify implements fsext.Qualifier.
func (f FS) Qualify(ctx context.Context, path string) (uri string, err error) {
	err = f.call(ctx, "resolve", opQualify, path, func(r *Reply) { uri = r.Text() })
	return uri, err
}

// Identity implements fsext.Identifier.
func (f FS) Identity(ctx context.Context, path string) (uri string, err error) {
	err = f.call(ctx, "resolve", opResolve, path, func(r *Reply) { uri = r.Text() })
	return uri, err
}

func (f plainFS) Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	file := &reader{stream: stream{ctx: ctx, link: f.Link, path: path}}
	if err := f.call(ctx, "open", opOpen, path, func(r *Reply) { file.size, file.handle = r.Size(), r.Int() }); err != nil {
		return nil, err
	}
	return file, nil
}

func (f plainFS) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	file := &writer{stream: stream{ctx: ctx, link: f.Link, path: path}}
	if err := f.call(ctx, "create", opCreate, path, func(r *Reply) { file.handle = r.Int() }); err != nil {
		return nil, err
	}
	return file, nil
}

// Rename implements storage.Renamer. Only on HDFS is it one step.
func (f FS) Rename(ctx context.Context, from, to string) error {
	return f.call(ctx, "rename", opRename, from, nil, to)
}

// Remove implements storage.Remover.
func (f FS) Remove(ctx context.Context, path string) error {
	return f.call(ctx, "remove", opRemove, path, nil)
}

// Prune implements fsext.Pruner.
func (f FS) Prune(ctx context.Context, dir string) error {
	return f.call(ctx, "remove", opPrune, dir, nil)
}

// Lock implements fsext.Locker, on HDFS.
func (f FS) Lock(ctx context.Context, path string) (unlock func(), err error) {
	file := &stream{ctx: ctx, link: f.Link, path: path}
	if err := f.call(ctx, "lock", opLock, path, func(r *Reply) { file.handle = r.Int() }); err != nil {
		return nil, err
	}
	return func() {
		// The next run clears a lock file that stays.
		_ = file.Close()
		_ = f.Remove(context.WithoutCancel(ctx), path)
	}, nil
}
