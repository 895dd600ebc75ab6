// Package commit makes an output, a folder or a single file, appear whole and
// synced or not at all.
//
// Where the file system can rename, the output is built in a hidden folder
// beside its place and moved there (staging.go). On an object store its files
// are uploads that are completed together (uploads.go).
package commit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/storage"
)

// Marker is the empty file that shows a folder to be finished.
const Marker = "_SUCCESS"

// cleanupTime bounds the work that goes on after a context is cancelled.
const cleanupTime = 2 * time.Minute

var errEnded = errors.New("the output is already committed or aborted")

// A publisher keeps an output's files out of sight, and then shows them.
type publisher interface {
	// create makes a file in a folder output or, given "", the file output.
	create(ctx context.Context, name string) (io.WriteCloser, error)
	// publish shows the closed files.
	publish(ctx context.Context) error
	// release removes all that is not published.
	release(ctx context.Context) error
}

// Dir is a folder that is being written.
type Dir struct {
	ctx context.Context // of the files
	target
	publisher publisher

	creating sync.RWMutex // held for writing to end the output
	ended    bool

	mu   sync.Mutex
	open map[*writer]struct{}
	err  error // the first failure of any file
}

// BeginDir starts the folder dir. It first clears what dead runs left for the
// same output, and then applies opts.IfExists, which may give ErrFinished.
// The caller must end with Commit or Abort.
func BeginDir(ctx context.Context, fsys storage.FileSystem, dir string, opts Options) (*Dir, error) {
	return begin(ctx, target{fsys: fsys, path: dir, isDir: true, Options: opts})
}

func begin(ctx context.Context, t target) (*Dir, error) {
	if err := t.normalize(); err != nil {
		return nil, err
	}
	d := &Dir{ctx: ctx, target: t, open: map[*writer]struct{}{}}
	var err error
	if store := fsext.StoreOf(t.fsys, t.path); store != nil {
		d.publisher, err = beginUploads(ctx, t, store)
	} else {
		d.publisher, err = beginStaging(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// Create makes a file in the folder; the name may hold slashes. It may be
// called concurrently. Closing the file syncs it.
func (d *Dir) Create(name string) (io.WriteCloser, error) {
	if !filepath.IsLocal(name) || filepath.Clean(name) == "." {
		return nil, fmt.Errorf("%q is not a name inside the output %s", name, d.path)
	}
	w, err := d.create(filepath.ToSlash(filepath.Clean(name)))
	if err != nil {
		return nil, err
	}
	return w, nil
}

// Staging returns the hidden folder that Commit will publish, so that other
// processes can fill it. It is empty on an object store, which has none.
func (d *Dir) Staging() string {
	if s, ok := d.publisher.(*staging); ok {
		return s.run + newSuffix
	}
	return ""
}

func (d *Dir) create(name string) (*writer, error) {
	d.creating.RLock()
	defer d.creating.RUnlock()
	if d.ended {
		return nil, errEnded
	}
	path := storage.Join(d.path, name)
	file, err := d.publisher.create(d.ctx, name)
	if err != nil {
		return nil, d.fail(fileError("create", path, err))
	}
	if local, ok := file.(fsext.Unseener); ok {
		file = local.Unseen()
	}
	w := &writer{dir: d, path: path, file: file}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open[w] = struct{}{}
	return w, nil
}

// fail notes an error that must keep the output from committing, even if the
// caller overlooks it.
func (d *Dir) fail(err error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.err == nil {
		d.err = err
	}
	return err
}

// end refuses further files, and returns those still open. It reports false if
// the output had ended before.
func (d *Dir) end() (open []*writer, first bool) {
	d.creating.Lock()
	defer d.creating.Unlock()
	d.mu.Lock()
	defer d.mu.Unlock()
	for w := range d.open {
		open = append(open, w)
	}
	first, d.ended = !d.ended, true
	return open, first
}

// Commit closes any files still open, adds the Marker and publishes the folder.
// If it fails, what was there before stays. An error that matches fs.ErrExist
// means that another run got there first.
func (d *Dir) Commit(ctx context.Context) error {
	open, first := d.end()
	if !first {
		return errEnded
	}
	for _, w := range open {
		_ = w.Close() // noted in d.err
	}
	err := d.fail(context.Cause(ctx))
	if d.err != nil {
		err = d.err
	}
	if err == nil {
		err = d.publisher.publish(ctx)
	}
	ctx, cancel := detach(ctx)
	defer cancel()
	_ = d.publisher.release(ctx) // the next run clears what this leaves
	return err
}

// Abort drops what was written. It works after ctx is cancelled, and does
// nothing after Commit, so it can be deferred.
func (d *Dir) Abort(ctx context.Context) error {
	open, first := d.end()
	if !first {
		return nil
	}
	for _, w := range open {
		_ = w.close(false)
	}
	ctx, cancel := detach(ctx)
	defer cancel()
	return d.publisher.release(ctx)
}

// detach returns a context for work that must not stop half-way.
func detach(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
}

// File is a single file that is being written. It does no buffering.
type File struct {
	dir *Dir
	w   *writer
}

// BeginFile is BeginDir for an output that is one file.
func BeginFile(ctx context.Context, fsys storage.FileSystem, path string, opts Options) (*File, error) {
	d, err := begin(ctx, target{fsys: fsys, path: path, Options: opts})
	if err != nil {
		return nil, err
	}
	w, err := d.create("")
	if err != nil {
		_ = d.Abort(ctx)
		return nil, err
	}
	return &File{dir: d, w: w}, nil
}

// Write adds bytes to the file.
func (f *File) Write(p []byte) (int, error) { return f.w.Write(p) }

// Commit syncs, closes and publishes the file, as Dir.Commit does a folder.
func (f *File) Commit(ctx context.Context) error { return f.dir.Commit(ctx) }

// Abort drops the file, as Dir.Abort does a folder.
func (f *File) Abort(ctx context.Context) error { return f.dir.Abort(ctx) }

// writeBackBytes is how much is written between requests to start syncing, so
// that the disk works while the job does.
const writeBackBytes = 8 << 20

// writer is one file of an output.
type writer struct {
	dir  *Dir
	path string // where the file will be

	mu       sync.Mutex // Abort may close the file under its writer
	file     io.WriteCloser
	unsynced int
	closed   bool
	err      error
}

func (w *writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return 0, fileError("write", w.path, fs.ErrClosed)
	}
	if w.err != nil {
		return 0, w.err
	}
	n, err := w.file.Write(p)
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	w.note("write", err)
	if w.unsynced += n; w.unsynced >= writeBackBytes && !w.dir.NoSync {
		if file, ok := w.file.(fsext.WriteBacker); ok {
			file.StartWriteBack()
		}
		w.unsynced = 0
	}
	return n, w.err
}

func (w *writer) Close() error { return w.close(!w.dir.NoSync) }

func (w *writer) close(sync bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return w.err
	}
	w.closed = true
	if sync && w.err == nil && w.dir.ctx.Err() == nil {
		w.note("sync", fsext.Sync(w.file))
	} else if sync {
		w.note("sync", context.Cause(w.dir.ctx))
	}
	w.note("close", w.file.Close())
	w.dir.mu.Lock()
	defer w.dir.mu.Unlock()
	delete(w.dir.open, w)
	return w.err
}

func (w *writer) note(op string, err error) {
	if err != nil && w.err == nil {
		w.err = w.dir.fail(fileError(op, w.path, err))
	}
}

// fileError names a file as the user knows it, not by its hidden path.
func fileError(op, path string, err error) error {
	if inner, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapper may say more
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
