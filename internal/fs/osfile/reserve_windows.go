package osfile

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"

	"github.com/marfil/marfil/internal/fs/fsext"
)

func lockReservedByte(f *os.File, wait bool) error {
	flags := uint32(windows.LOCKFILE_EXCLUSIVE_LOCK)
	if !wait {
		flags |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: reservedByte >> 32})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return fsext.ErrLocked
	}
	return err
}

func unlockReservedByte(f *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(f.Fd()), 0, 1, 0, &windows.Overlapped{OffsetHigh: reservedByte >> 32})
}
