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

// StartWriteBack begins to write a file's dirty pages without waiting for them.
func StartWriteBack(f *os.File) {
	// Only a hint: the fsync that follows reports any failure.
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}

func renameNoReplace(from, to string) error {
	err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return renameByLink(from, to)
	}
	return err
}
