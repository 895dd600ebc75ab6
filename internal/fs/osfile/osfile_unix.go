//go:build unix

package osfile

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"syscall"

	"github.com/marfil/marfil/internal/fs/fsext"
)

// SyncDir makes the names in a directory durable, where that can be asked for.
func SyncDir(name string) error {
	f, err := OpenDir(name)
	if errors.Is(err, fs.ErrPermission) { // a drop box: writable but not readable
		return nil
	}
	if err != nil {
		return err
	}
	if err = f.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return errors.Join(err, f.Close())
}

// Lock is the local form of fsext.Locker.
func Lock(name string) (unlock func(), err error) {
	f, err := Create(name, os.O_RDWR|syscall.O_NOFOLLOW)
	if err != nil {
		return nil, err
	}
	if err := lockOpenFile(f); err != nil {
		if errors.Is(err, errors.ErrUnsupported) {
			_ = os.Remove(name)
		}
		_ = f.Close()
		return nil, &fs.PathError{Op: "lock", Path: name, Err: err}
	}
	return func() {
		// A file that stays behind is unlocked, so the next run removes it.
		_ = os.Remove(name)
		_ = f.Close()
	}, nil
}

func lockOpenFile(f *os.File) error {
	switch err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
	case errors.Is(err, syscall.EWOULDBLOCK):
		return fsext.ErrLocked
	case errors.Is(err, syscall.ENOLCK): // NFS without its lock service
		return errors.ErrUnsupported
	case err != nil:
		return err
	}
	locked, err := f.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Lstat(f.Name()); err != nil || !os.SameFile(locked, named) {
		return fsext.ErrLocked // its last holder removed it after we opened it
	}
	return nil
}

// renameByLink serves file systems, such as NFS, whose rename always replaces.
// A link never replaces, and neither does the rename of a directory onto one
// that holds anything.
func renameByLink(from, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return syscall.EEXIST
	}
	switch err := syscall.Link(from, to); {
	case err == nil:
		return syscall.Unlink(from)
	case errors.Is(err, fs.ErrExist):
		return err
	}
	return syscall.Rename(from, to)
}

func identity(_ string, stat fs.FileInfo) string {
	inode, ok := stat.Sys().(*syscall.Stat_t)
	if !ok {
		return ""
	}
	return strconv.FormatUint(uint64(inode.Dev), 16) + ":" + strconv.FormatUint(inode.Ino, 16) //nolint:unconvert // Dev is signed on macOS.
}
