package commit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/fs/har"
	"github.com/marfil/marfil/storage"
)

// Contains reports whether path is dir or lies in it, however the two are
// spelt: relative, through symbolic links, or under another name of the same
// store. A dir that does not exist contains nothing.
func Contains(ctx context.Context, fsys storage.FileSystem, dir, path string) (bool, error) {
	var found bool
	var err error
	path = har.Underlying(path)
	if q, ok := fsys.(fsext.Qualifier); ok {
		var dirErr error
		dir, dirErr = q.Qualify(ctx, dir)
		if path, err = q.Qualify(ctx, path); err != nil || dirErr != nil {
			return false, errors.Join(dirErr, err)
		}
	}
	switch {
	case fsext.IsLocal(dir) && fsext.IsLocal(path):
		found, err = containsLocal(dir, path)
	case !fsext.IsLocal(dir) && !fsext.IsLocal(path):
		found, err = containsRemote(ctx, fsys, dir, path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return found, err
}

// ContainsFunc is Contains for many paths. It remembers its answers for their
// folders, and may be called concurrently.
func ContainsFunc(ctx context.Context, fsys storage.FileSystem, dir string) func(path string) (bool, error) {
	var folders sync.Map
	return func(path string) (bool, error) {
		if !followsItsFolder(dir, path) {
			return Contains(ctx, fsys, dir, path)
		}
		folder := storage.Dir(path)
		if found, ok := folders.Load(folder); ok {
			return found.(bool), nil
		}
		found, err := Contains(ctx, fsys, dir, folder)
		if err == nil {
			folders.Store(folder, found)
		}
		return found, err
	}
}

// followsItsFolder reports a path that is in dir only if its folder is.
func followsItsFolder(dir, path string) bool {
	if storage.Base(path) == storage.Base(dir) {
		return false
	}
	if !fsext.IsLocal(path) {
		return true
	}
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && !sameFile(info, dir)
}

func sameFile(info fs.FileInfo, path string) bool {
	name, _ := fsext.LocalName(path)
	other, err := os.Stat(name)
	return err == nil && os.SameFile(info, other)
}

func containsRemote(ctx context.Context, fsys storage.FileSystem, dir, path string) (bool, error) {
	want, err := fsext.Identity(ctx, fsys, storage.Join(storage.Dir(dir), storage.Base(dir)))
	if err != nil {
		return false, err
	}
	for ; ; path = storage.Dir(path) {
		got, err := fsext.Identity(ctx, fsys, path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		if got == want || path == storage.Dir(path) {
			return got == want, nil
		}
	}
}

func containsLocal(dir, path string) (bool, error) {
	dir, dirErr := fsext.LocalName(dir)
	path, pathErr := fsext.LocalName(path)
	if err := errors.Join(dirErr, pathErr); err != nil {
		return false, err
	}
	want, err := os.Stat(dir)
	if err != nil {
		return false, err
	}
	// Any step of the path may be a link that leads into dir, or lies in it.
	for {
		if resolved, err := filepath.EvalSymlinks(path); err == nil && isBelow(want, resolved) {
			return true, nil
		}
		parent := storage.Dir(path)
		if parent == path || storage.Base(path) == ".." {
			return false, nil
		}
		path = parent
	}
}

// isBelow reports whether dir is at or above a path that has no links in it.
func isBelow(dir fs.FileInfo, path string) bool {
	var last fs.FileInfo
	for ; ; path = filepath.Join(path, "..") {
		info, err := os.Stat(path)
		if err != nil || last != nil && os.SameFile(info, last) {
			return false
		}
		if os.SameFile(info, dir) {
			return true
		}
		last = info
	}
}
