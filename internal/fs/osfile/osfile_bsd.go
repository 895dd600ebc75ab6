//go:build unix && !linux && !darwin

package osfile

import (
	"errors"
	"os"
)

func renameNoReplace(from, to string) error { return renameByLink(from, to) }

func lockReservedByte(*os.File, bool) error { return errors.ErrUnsupported }

func unlockReservedByte(*os.File) {}
