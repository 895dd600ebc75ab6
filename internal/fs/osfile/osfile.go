// Package osfile has the local file operations that package os lacks, or that
// differ between operating systems.
package osfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/marfil/marfil/internal/fs/fsext"
)

// OpenDir opens a directory.
func OpenDir(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_RDONLY|noPoll, 0)
}

// Create opens a file with os.O_CREATE and flag, making any missing parents.
func Create(name string, flag int) (f *os.File, err error) {
	err = withParents(name, func() error {
		f, err = os.OpenFile(name, os.O_CREATE|noPoll|flag, 0o666)
		return err
	})
	return f, err
}

// withParents makes name's parents if create misses them. It does so more than
// once because another run may prune a directory while it is still empty.
func withParents(name string, create func() error) error {
	dir, _ := filepath.Split(name)
	err := create()
	for try := 0; try < 20 && dir != "" && errors.Is(err, fs.ErrNotExist); try++ {
		err = os.MkdirAll(dir, 0o777)
		if err == nil || errors.Is(err, fs.ErrExist) {
			err = create()
		}
	}
	return err
}

// RemoveAll is os.RemoveAll, for which a name too long to exist is also missing.
func RemoveAll(name string) error {
	if err := os.RemoveAll(name); !errors.Is(err, syscall.ENAMETOOLONG) {
		return err
	}
	return nil
}

// Rename moves a file or directory to a name that does not exist.
func Rename(from, to string) error {
	if err := renameNoReplace(from, to); err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// Version returns the storage.Info.Version of the file or directory at name.
func Version(name string, stat fs.FileInfo) string {
	if stat.IsDir() {
		return identity(name, stat)
	}
	return fsext.Version{ID: identity(name, stat), Size: stat.Size(), Modified: stat.ModTime().UnixNano()}.String()
}
