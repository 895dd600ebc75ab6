// Package fsext holds what marfil's own file systems share beyond the public
// storage interfaces: the syntax of paths, and the operations that committing
// an output needs.
package fsext

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"
)

// ErrLocked means that a live process holds a lock.
var ErrLocked = errors.New("in use by a running process")

// Locker is a file system with locks that end when their process does.
type Locker interface {
	// Lock makes the file at path and its parents if they are missing, and
	// locks it or reports ErrLocked. Unlocking removes the file.
	Lock(ctx context.Context, path string) (unlock func(), err error)
}

// Reserver is a file system that lets two writers open one file, unless they
// both ask it not to. HDFS needs no asking.
type Reserver interface {
	// Reserve claims an existing file until release is called or the process
	// ends. If another has it, Reserve waits or reports ErrLocked. Readers are
	// not held up.
	Reserve(path string, wait bool) (release func(), err error)
}

// Pruner is a file system that can remove a directory only if it is empty.
type Pruner interface {
	// Prune removes an empty directory, and fails for any other.
	Prune(ctx context.Context, dir string) error
}

// Identifier is a file system on which one file can have several paths.
type Identifier interface {
	// Identity is equal for two paths if they name the same file or directory.
	Identity(ctx context.Context, path string) (string, error)
}

// Qualifier is a file system on which a plain path need not be a local one.
type Qualifier interface {
	// Qualify returns the URI that path stands for.
	Qualify(ctx context.Context, path string) (string, error)
}

// ObjectStorer is a file system that has no rename for some of its paths.
type ObjectStorer interface {
	// ObjectStore returns the store that holds path, or nil if path can be renamed.
	ObjectStore(path string) ObjectStore
}

// ObjectStore publishes files by completing uploads.
type ObjectStore interface {
	// CheckWritable refuses a path that cannot take an output, without asking the store.
	CheckWritable(path string) error
	// Upload starts a file that stays invisible until it is completed.
	Upload(ctx context.Context, path string) (Upload, error)
	// AbortUploads drops the unfinished uploads of any process at or under path.
	AbortUploads(ctx context.Context, path string) error
	// Files lists every file under dir, at any depth, by its name below dir.
	Files(ctx context.Context, dir string) ([]string, error)
	// Delete removes one file. A missing one is no error.
	Delete(ctx context.Context, path string) error
	// Claim makes the file at path, and keeps it fresh until stop is called. If
	// the file exists, it reports ErrLocked or, if nobody keeps it fresh, takes
	// it over.
	Claim(ctx context.Context, path string) (stop func(), tookOver bool, err error)
}

// Upload is a file on its way to an ObjectStore. Close sends the last bytes.
type Upload interface {
	io.WriteCloser
	// Check reports an error if the store no longer has the upload.
	Check(ctx context.Context) error
	// Complete makes the closed file visible. Unless replace is set, it reports
	// fs.ErrExist if there is one already.
	Complete(ctx context.Context, replace bool) error
	// Abort drops the upload.
	Abort(ctx context.Context) error
}

// Unseener is the writer of a new file that has a quicker form, for a file that
// nobody reads before it is closed.
type Unseener interface {
	// Unseen returns the writer to use from the start, in place of this one.
	Unseen() io.WriteCloser
}

// WriteBacker is a writer that can start a Sync without waiting for it.
type WriteBacker interface {
	// StartWriteBack begins to send what has been written to the disk.
	StartWriteBack()
}

// Lock calls fsys's Locker method, or reports errors.ErrUnsupported.
func Lock(ctx context.Context, fsys any, path string) (unlock func(), err error) {
	if l, ok := fsys.(Locker); ok {
		return l.Lock(ctx, path)
	}
	return nil, &fs.PathError{Op: "lock", Path: path, Err: errors.ErrUnsupported}
}

// Reserve calls fsys's Reserver method, and elsewhere does nothing.
func Reserve(fsys any, path string, wait bool) (release func(), err error) {
	if r, ok := fsys.(Reserver); ok {
		return r.Reserve(path, wait)
	}
	return func() {}, nil
}

// Prune calls fsys's Pruner method, or reports errors.ErrUnsupported.
func Prune(ctx context.Context, fsys any, dir string) error {
	if p, ok := fsys.(Pruner); ok {
		return p.Prune(ctx, dir)
	}
	return &fs.PathError{Op: "prune", Path: dir, Err: errors.ErrUnsupported}
}

// Identity calls fsys's Identifier method. Elsewhere a path is its own identity.
func Identity(ctx context.Context, fsys any, path string) (string, error) {
	if i, ok := fsys.(Identifier); ok {
		return i.Identity(ctx, path)
	}
	return path, nil
}

// StoreOf calls fsys's ObjectStorer method, or returns nil.
func StoreOf(fsys any, path string) ObjectStore {
	if o, ok := fsys.(ObjectStorer); ok {
		return o.ObjectStore(path)
	}
	return nil
}

// Sync makes the bytes written to w durable, if w has a way to.
func Sync(w io.Writer) error {
	if s, ok := w.(interface{ Sync() error }); ok {
		return s.Sync()
	}
	return nil
}

// Seek returns the offset that an io.Seeker's arguments stand for.
func Seek(current, size, offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += current
	case io.SeekEnd:
		offset += size
	}
	if offset < 0 || whence < io.SeekStart || whence > io.SeekEnd {
		return current, errors.New("seek to an invalid offset")
	}
	return offset, nil
}

// Sleep waits for d, or returns the cause of ctx's end.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
