package osfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// noPoll means nothing for a regular file, but spares package os four system
// calls per open, with which it would set the flag and clear it again.
const noPoll = unix.O_NONBLOCK

const setLock, awaitLock = unix.F_OFD_SETLK, unix.F_OFD_SETLKW

// Open is os.Open without the five system calls that try to make a file pollable,
// which cost as much as reading a small one.
func Open(name string) (*os.File, error) {
	for {
		fd, err := unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err == nil {
			return os.NewFile(uintptr(fd), name), nil
		} else if !errors.Is(err, unix.EINTR) {
			return nil, &os.PathError{Op: "open", Path: name, Err: err}
		}
	}
}

func renameNoReplace(from, to string) error {
	err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return renameByLink(from, to)
	}
	return err
}
