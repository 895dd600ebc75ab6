package osfile

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/marfil/marfil/internal/fs/fsext"
)

// SyncDir does nothing: Windows cannot sync a directory, so Rename writes through.
func SyncDir(string) error { return nil }

// Lock is the local form of fsext.Locker.
func Lock(name string) (unlock func(), err error) {
	var handle windows.Handle
	wide, err := windows.UTF16PtrFromString(name)
	if err == nil {
		err = withParents(name, func() (err error) {
			const shareNothing = 0
			handle, err = windows.CreateFile(wide, windows.GENERIC_WRITE, shareNothing, nil,
				windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
			return err
		})
	}
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		err = fsext.ErrLocked
	}
	if err != nil {
		return nil, &fs.PathError{Op: "lock", Path: name, Err: err}
	}
	return func() { _ = windows.CloseHandle(handle) }, nil
}

func renameNoReplace(from, to string) error {
	wideFrom, err := windows.UTF16PtrFromString(from)
	if err != nil {
		return err
	}
	wideTo, err := windows.UTF16PtrFromString(to)
	if err != nil {
		return err
	}
	return windows.MoveFileEx(wideFrom, wideTo, windows.MOVEFILE_WRITE_THROUGH)
}

// identity does without the file's index, which only an open handle gives.
func identity(name string, stat fs.FileInfo) string {
	if attributes, ok := stat.Sys().(*syscall.Win32FileAttributeData); ok && !stat.IsDir() {
		return strconv.FormatInt(attributes.CreationTime.Nanoseconds(), 16)
	}
	name, _ = filepath.Abs(name)
	resolved, _ := filepath.EvalSymlinks(name) // empty, and so unknown, after a failure
	return resolved
}
