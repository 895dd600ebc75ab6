//go:build linux || darwin

package osfile

import (
	"errors"
	"os"
	"syscall"

	"github.com/marfil/marfil/internal/fs/fsext"
)

// The lock belongs to the open file. One that belonged to the process would not
// part its goroutines, and would end when any reader closed the file.
func lockReservedByte(f *os.File, wait bool) error {
	command := setLock
	if wait {
		command = awaitLock
	}
	err := syscall.FcntlFlock(f.Fd(), command, &syscall.Flock_t{Type: syscall.F_WRLCK, Start: reservedByte, Len: 1})
	switch {
	case errors.Is(err, syscall.EAGAIN), errors.Is(err, syscall.EACCES):
		return fsext.ErrLocked
	case errors.Is(err, syscall.ENOLCK), errors.Is(err, syscall.EINVAL):
		return errors.ErrUnsupported
	}
	return err
}

func unlockReservedByte(f *os.File) {
	_ = syscall.FcntlFlock(f.Fd(), setLock, &syscall.Flock_t{Type: syscall.F_UNLCK, Start: reservedByte, Len: 1})
}
