// Package har shows a Hadoop archive, a folder NAME.har, as the files that it
// holds. It works over any file system, and also takes har:// URIs.
package har

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/marfil/marfil/internal/fs/fsext"
)

// Scheme is that of har://SCHEME-HOST/PATH, and of har:///PATH for a plain path.
const Scheme = "har"

const suffix = ".har"

// ErrReadOnly refuses a change to an archive.
var ErrReadOnly = errors.New("a Hadoop archive can only be read")

// info is storage.Info, which cannot be named here, as package storage uses this one.
type info = struct {
	Path      string
	Size      int64
	Dir       bool
	BlockSize int64
	Version   string
}

// Base is a storage.FileSystem and a storage.Locator.
type Base[I ~info] interface {
	Open(ctx context.Context, path string) (io.ReadSeekCloser, error)
	Create(ctx context.Context, path string) (io.WriteCloser, error)
	Stat(ctx context.Context, path string) (I, error)
	List(ctx context.Context, dir string) ([]I, error)
	Hosts(ctx context.Context, path string, start, length int64) ([]string, error)
}

// FS is its Base, except inside archives. An archive's own files, such as part-0,
// are not listed, but can still be opened by name.
type FS[I ~info] struct {
	base Base[I]
	recent
}

// Over returns base with a view into its archives. I is storage.Info.
func Over[I ~info](base Base[I]) *FS[I] { return &FS[I]{base: base} }

// Underlying returns the path that a har:// URI stands for, and any other as it is.
func Underlying(name string) string {
	uri, _ := fsext.ParseURI(name)
	switch scheme, host, _ := strings.Cut(uri.Authority, "-"); {
	case uri.Scheme != Scheme:
		return name
	case scheme == "":
		return uri.Path
	default:
		return scheme + "://" + host + uri.Path
	}
}

// member is a path in an archive.
type member struct {
	*archive
	entry
	name string
}

// find returns the entry that a path names, or nil if the path is the base's affair.
func (f *FS[I]) find(ctx context.Context, whole string) (*member, error) {
	a, name, err := f.enclosing(ctx, whole)
	if a == nil {
		return nil, err
	}
	if e, ok := a.entries[name]; ok {
		return &member{a, e, name}, nil
	}
	if fsext.Scheme(whole) == Scheme {
		return nil, &fs.PathError{Op: "find", Path: whole, Err: fs.ErrNotExist}
	}
	return nil, nil
}

// enclosing returns the archive that a path leads into, if any, and the path inside it.
func (f *FS[I]) enclosing(ctx context.Context, whole string) (_ *archive, name string, _ error) {
	plain := Underlying(whole)
	if strings.Contains(plain, suffix) {
		slashed := filepath.ToSlash(plain) + "/"
		for end := 0; strings.Contains(slashed[end:], suffix+"/"); {
			end += strings.Index(slashed[end:], suffix+"/") + len(suffix)
			name := path.Clean("." + slashed[end:])
			if name == ".." || strings.HasPrefix(name, "../") {
				continue
			}
			if a, err := f.load(ctx, plain[:end]); a != nil || err != nil {
				return a, path.Join("/", name), err
			}
		}
	}
	if plain != whole {
		return nil, "", fmt.Errorf("%s leads into no Hadoop archive, which is a folder NAME.har with %s and %s: %w", whole, indexName, masterName, fs.ErrNotExist)
	}
	return nil, "", nil
}

func (m *member) describe(whole string) info {
	if m.isDir() {
		return info{Path: whole, Dir: true}
	}
	return info{Path: whole, Size: m.length, BlockSize: m.blockSize, Version: m.fileVersion()}
}

// fileVersion changes with the archive, which is only ever written whole.
func (m *member) fileVersion() string {
	if m.version == "" {
		return ""
	}
	return fsext.Version{ID: fmt.Sprintf("%s %s %d", m.version, m.part, m.start), Size: m.length}.String()
}

// Stat is that of storage.FileSystem.
func (f *FS[I]) Stat(ctx context.Context, path string) (I, error) {
	switch m, err := f.find(ctx, path); {
	case err != nil:
		return I{}, err
	case m == nil:
		return f.base.Stat(ctx, path)
	default:
		return I(m.describe(path)), nil
	}
}

// List is that of storage.FileSystem.
func (f *FS[I]) List(ctx context.Context, dir string) ([]I, error) {
	m, err := f.find(ctx, dir)
	switch {
	case err != nil:
		return nil, err
	case m == nil:
		return f.base.List(ctx, dir)
	case !m.isDir():
		return nil, &fs.PathError{Op: "list", Path: dir, Err: syscall.ENOTDIR}
	}
	infos, prefix := make([]I, len(m.children)), dir[:len(strings.TrimRight(filepath.ToSlash(dir), "/"))]+"/"
	for i, name := range m.children {
		child := member{archive: m.archive, entry: m.entries[path.Join(m.name, name)]}
		infos[i] = I(child.describe(prefix + name))
	}
	return infos, nil
}

// Open is that of storage.FileSystem.
func (f *FS[I]) Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	m, err := f.find(ctx, path)
	switch {
	case err != nil:
		return nil, err
	case m == nil:
		return f.base.Open(ctx, path)
	case m.isDir():
		return nil, &fs.PathError{Op: "open", Path: path, Err: syscall.EISDIR}
	}
	part, err := f.base.Open(ctx, m.dir+"/"+m.part)
	if err != nil {
		// Not wrapped: a damaged archive must not pass for one that lacks the file.
		return nil, &fs.PathError{Op: "open", Path: path, Err: errors.New(err.Error())}
	}
	return &reader{part: part, member: m, path: path, moved: true}, nil
}

// CheckWritable refuses a path inside an archive, where a new file would not show.
func (f *FS[I]) CheckWritable(ctx context.Context, path string) error {
	if a, _, _ := f.enclosing(ctx, path); a != nil || fsext.Scheme(path) == Scheme {
		return &fs.PathError{Op: "create", Path: path, Err: ErrReadOnly}
	}
	return nil
}

// Create is that of storage.FileSystem.
func (f *FS[I]) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	if err := f.CheckWritable(ctx, path); err != nil {
		return nil, err
	}
	return f.base.Create(ctx, path)
}

// Hosts is that of storage.Locator.
func (f *FS[I]) Hosts(ctx context.Context, path string, start, length int64) ([]string, error) {
	m, err := f.find(ctx, path)
	if err != nil {
		return nil, err
	}
	if m != nil {
		path, start = m.dir+"/"+m.part, m.start+start
	}
	return f.base.Hosts(ctx, path, start, length)
}
