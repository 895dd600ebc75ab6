package osfile

import (
	"errors"
	"io/fs"
	"os"
)

// reservedByte is the byte that writers lock. It is past the end of any file,
// since on Windows and SMB a locked range shuts out readers too.
const reservedByte = 1 << 62

// Reserve is the local form of fsext.Reserver. Where nothing locks, it does nothing.
func Reserve(name string, wait bool) (release func(), err error) {
	f, err := os.OpenFile(name, os.O_WRONLY|noPoll, 0)
	if err != nil {
		return nil, err
	}
	if err := lockReservedByte(f, wait); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		_ = f.Close()
		return nil, &fs.PathError{Op: "lock", Path: name, Err: err}
	}
	return func() {
		// Closing alone can take effect late, as when a child is being started.
		unlockReservedByte(f)
		_ = f.Close()
	}, nil
}
