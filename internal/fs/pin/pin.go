// Package pin reads the version of a file that was listed, or fails. Only a
// file that has been appended to since then passes for the same.
package pin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/storage"
)

// ErrChanged is matched by the errors for a file that is no longer as it was listed.
var ErrChanged = errors.New("the file changed while it was being read")

var (
	errReplaced  = fmt.Errorf("%w: another file has taken its place", ErrChanged)
	errRewritten = fmt.Errorf("%w: it was overwritten", ErrChanged)
	errGrown     = fmt.Errorf("%w: it has grown, and is not among the %d files written last, which may", ErrChanged, maxMarked)
	errShrunk    = fmt.Errorf("%w: it has become shorter", ErrChanged)
)

// FS returns a file system for reading, whose Open of path is [Open]. It has
// none of fsys's optional methods.
func FS(fsys storage.FileSystem, path, version string) storage.FileSystem {
	if version == "" {
		return fsys
	}
	return pinned{fsys, path, version}
}

type pinned struct {
	storage.FileSystem
	path, version string
}

func (p pinned) Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	if path != p.path {
		return p.FileSystem.Open(ctx, path)
	}
	return Open(ctx, p.FileSystem, path, p.version)
}

// Open opens the given version of a file, which is a storage.Info.Version or a
// result of [Mark]. An empty one stands for any. A later change is reported by
// Read or, at the latest, by Close.
func Open(ctx context.Context, fsys storage.FileSystem, path, version string) (io.ReadSeekCloser, error) {
	file, err := fsys.Open(ctx, path)
	if err != nil || version == "" {
		return file, err
	}
	version, mark, _ := strings.Cut(version, markSeparator)
	_, ours := fsext.ParseVersion(version)
	guarded := file
	if local, ok := file.(*os.File); ok && ours {
		guarded, err = watch(local, version, mark)
	} else if snapshot, ok := file.(fsext.Snapshot); ok {
		err = compare(version, snapshot.Version())
	} else {
		polled := &polledFile{file, ctx, fsys, path, version}
		guarded, err = polled, polled.check()
	}
	if err != nil {
		return nil, errors.Join(named(path, err), file.Close())
	}
	return guarded, nil
}

func named(path string, err error) error {
	if !errors.Is(err, ErrChanged) {
		return err
	}
	return &fs.PathError{Op: "read", Path: path, Err: err}
}

// compare accepts the listed version, and the same file if it is no shorter.
func compare(listed, current string) error {
	was, wasOurs := fsext.ParseVersion(listed)
	is, isOurs := fsext.ParseVersion(current)
	switch {
	case listed == current:
		return nil
	case !wasOurs || !isOurs || was.ID == "":
		return ErrChanged
	case was.ID != is.ID:
		return errReplaced
	case is.Size < was.Size:
		return errShrunk
	}
	return nil
}

// polledFile is an open file that cannot tell its own version, so its path is asked.
type polledFile struct {
	io.ReadSeekCloser
	ctx           context.Context
	fsys          storage.FileSystem
	path, version string
}

func (f *polledFile) check() error {
	info, err := f.fsys.Stat(f.ctx, f.path)
	if err != nil {
		return err
	}
	return compare(f.version, info.Version)
}

func (f *polledFile) Read(p []byte) (int, error) {
	n, err := f.ReadSeekCloser.Read(p)
	if err != nil {
		if changed := f.check(); errors.Is(changed, ErrChanged) {
			return 0, named(f.path, changed)
		}
	}
	return n, err
}

func (f *polledFile) Close() error {
	err := f.ReadSeekCloser.Close()
	if changed := f.check(); errors.Is(changed, ErrChanged) {
		return named(f.path, changed)
	}
	return err
}
