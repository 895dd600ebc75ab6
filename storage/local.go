package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/fs/osfile"
)

var errSpecial = errors.New("is a pipe, socket or device, not a regular file")

// local is the machine's own file system. Its calls cannot be interrupted, so
// it ignores contexts.
type local struct{}

// localWriter is a local file that is being written.
type localWriter struct{ *os.File }

func (w localWriter) Unseen() io.WriteCloser { return osfile.Bulk(w.File) }

func (local) Open(_ context.Context, path string) (io.ReadSeekCloser, error) {
	name, err := fsext.LocalName(path)
	if err != nil {
		return nil, err
	}
	f, err := osfile.Open(name)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (local) Create(_ context.Context, path string) (io.WriteCloser, error) {
	name, err := fsext.LocalName(path)
	if err != nil {
		return nil, err
	}
	f, err := osfile.Create(name, os.O_RDWR|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	return localWriter{f}, nil
}

func (local) Append(_ context.Context, path string) (io.WriteCloser, error) {
	name, err := fsext.LocalName(path)
	if err != nil {
		return nil, err
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	// Hadoop refuses a file that no longer matches its checksum companion.
	dir, base := filepath.Split(name)
	crc, _ := fsext.ChecksumName(base) // RemoveAll takes a name that is too long
	if err := osfile.RemoveAll(dir + crc); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return localWriter{f}, nil
}

func (local) Stat(_ context.Context, path string) (Info, error) {
	name, err := fsext.LocalName(path)
	if err != nil {
		return Info{}, err
	}
	stat, err := os.Stat(name)
	if err != nil {
		return Info{}, err
	}
	if isSpecial(stat) {
		return Info{}, &fs.PathError{Op: "stat", Path: path, Err: errSpecial}
	}
	return localInfo(path, name, stat), nil
}

func (local) List(_ context.Context, dir string) ([]Info, error) {
	name, err := fsext.LocalName(dir)
	if err != nil {
		return nil, err
	}
	f, err := osfile.OpenDir(name)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	var infos []Info
	for prefix := childPrefix(dir); ; {
		batch, err := f.Readdir(1024)
		if errors.Is(err, io.EOF) {
			slices.SortFunc(infos, byPath)
			return infos, nil
		}
		if err != nil {
			return nil, err
		}
		for _, stat := range batch {
			path, entry := prefix+stat.Name(), Join(name, stat.Name())
			if stat = followLink(entry, stat); !isSpecial(stat) {
				infos = append(infos, localInfo(path, entry, stat))
			}
		}
	}
}

// followLink describes what a symbolic link points to. A broken link stands
// for itself, so that reading it fails rather than being passed over.
func followLink(name string, stat fs.FileInfo) fs.FileInfo {
	if stat.Mode()&fs.ModeSymlink != 0 {
		if target, err := os.Stat(name); err == nil {
			return target
		}
	}
	return stat
}

func isSpecial(stat fs.FileInfo) bool {
	return stat.Mode()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) != 0
}

func localInfo(path, name string, stat fs.FileInfo) Info {
	if stat.IsDir() {
		return Info{Path: path, Dir: true, Version: osfile.Version(name, stat)}
	}
	return Info{Path: path, Size: stat.Size(), Version: osfile.Version(name, stat)}
}

func byPath(a, b Info) int { return strings.Compare(a.Path, b.Path) }

// withName calls op with the operating system's name for path.
func withName(path string, op func(name string) error) error {
	name, err := fsext.LocalName(path)
	if err != nil {
		return err
	}
	return op(name)
}

func (local) Remove(_ context.Context, path string) error {
	return withName(path, osfile.RemoveAll)
}

func (local) Prune(_ context.Context, dir string) error {
	return withName(dir, syscall.Rmdir)
}

func (local) SyncDir(_ context.Context, dir string) error {
	return withName(dir, osfile.SyncDir)
}

func (local) Rename(_ context.Context, from, to string) error {
	return withName(from, func(from string) error {
		return withName(to, func(to string) error { return osfile.Rename(from, to) })
	})
}

func (local) Lock(_ context.Context, path string) (func(), error) {
	name, err := fsext.LocalName(path)
	if err != nil {
		return nil, err
	}
	return osfile.Lock(name)
}

func (local) Reserve(path string, wait bool) (func(), error) {
	name, err := fsext.LocalName(path)
	if err != nil {
		return nil, err
	}
	return osfile.Reserve(name, wait)
}
