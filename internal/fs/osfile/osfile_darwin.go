package osfile

import (
	"errors"

	"golang.org/x/sys/unix"
)

// These are F_OFD_SETLK and F_OFD_SETLKW, which package unix lacks on macOS.
const setLock, awaitLock = 90, 91

func renameNoReplace(from, to string) error {
	err := unix.RenamexNp(from, to, unix.RENAME_EXCL)
	if errors.Is(err, errors.ErrUnsupported) {
		return renameByLink(from, to)
	}
	return err
}
