// Package faultfs is a file system for tests. It passes operations to the local
// disk, makes a chosen one fail, and can afterwards undo what a power loss would.
package faultfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/storage"
)

// ErrInjected is the cause of every fault but a full disk.
var ErrInjected = errors.New("injected fault")

// Mode is what happens at the chosen operation.
type Mode string

// The modes.
const (
	// Once fails the operation, which has no effect.
	Once Mode = "once"
	// Persistent fails the operation and all that follow, as does a server that
	// stops or, to the files, a process that is killed.
	Persistent Mode = "persistent"
	// Short lets half of a read or write happen before it fails.
	Short Mode = "short"
	// LostReply carries the operation out, and then reports failure.
	LostReply Mode = "lost-reply"
	// FullDisk leaves no room from the operation on; what needs none still works.
	FullDisk Mode = "full-disk"
	// Cancel calls Fault.Cancel, as Ctrl-C would, and lets the operation go on.
	Cancel Mode = "cancel"
)

// Fault chooses an operation, counting from 0, and its fate.
type Fault struct {
	At     int
	Mode   Mode
	Cancel func()
}

// FS is a storage.FileSystem with all that the local one can do.
type FS struct {
	disk  storage.FileSystem
	fault Fault

	mu      sync.Mutex // held through each operation, so that they have an order
	ops     int
	struck  string
	written []string
	open    map[*file]struct{}
	journal *journal
}

// New returns a file system with one fault. It follows what happens to the files
// under root, an absolute path, which all count as synced at first.
func New(root string, fault Fault) (*FS, error) {
	j, err := newJournal(root)
	return &FS{disk: storage.Default(), fault: fault, open: map[*file]struct{}{}, journal: j}, err
}

// Struck describes the first operation that the fault changed; it is empty if
// there was none.
func (f *FS) Struck() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.struck
}

// Reached reports whether there were enough operations to reach the chosen one.
func (f *FS) Reached() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.ops > f.fault.At
}

// Wrote reports whether any file under dir was opened for writing.
func (f *FS) Wrote(dir string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.ContainsFunc(f.written, func(path string) bool { return strings.HasPrefix(path, dir) })
}

// Close closes the files that were left open, and names them in an error.
func (f *FS) Close() (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for file := range f.open {
		_ = file.real.Close()
		err = errors.Join(err, fmt.Errorf("%s was left open", file.path))
	}
	clear(f.open)
	return err
}

// extent is how much of an operation happens.
type extent int

const (
	nothing extent = iota
	half
	whole
)

// fate counts an operation and decides it.
func (f *FS) fate(op string) (extent, error) {
	now, since := f.ops == f.fault.At, f.ops >= f.fault.At
	f.ops++
	switch mode := f.fault.Mode; {
	case mode == Once && now, mode == Persistent && since:
		return nothing, ErrInjected
	case mode == Short && now && (op == "read" || op == "write"):
		return half, ErrInjected
	case mode == LostReply && now && changes[op]:
		return whole, ErrInjected
	case mode == FullDisk && now && op == "write":
		return half, syscall.ENOSPC
	case mode == FullDisk && since && needsRoom[op]:
		return nothing, syscall.ENOSPC
	case mode == Cancel && now:
		f.struck = op
		f.fault.Cancel()
	}
	return whole, nil
}

var (
	needsRoom = map[string]bool{"create": true, "lock": true, "write": true, "sync": true}
	changes   = map[string]bool{"create": true, "write": true, "sync": true, "syncdir": true, "rename": true, "remove": true, "prune": true}
)

// do runs as much of an operation as its fate allows.
func (f *FS) do(op, path string, run func(extent) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	extent, fault := f.fate(op)
	var err error
	if extent != nothing {
		err = run(extent)
	}
	if fault == nil {
		return err
	}
	if f.struck == "" {
		f.struck = op + " " + path
	}
	return &fs.PathError{Op: op, Path: path, Err: fault}
}

// Stat implements storage.FileSystem.
func (f *FS) Stat(ctx context.Context, path string) (info storage.Info, err error) {
	err = f.do("stat", path, func(extent) (err error) {
		info, err = f.disk.Stat(ctx, path)
		return err
	})
	return info, err
}

// List implements storage.FileSystem.
func (f *FS) List(ctx context.Context, dir string) (infos []storage.Info, err error) {
	err = f.do("list", dir, func(extent) (err error) {
		infos, err = f.disk.List(ctx, dir)
		return err
	})
	return infos, err
}

// Open implements storage.FileSystem.
func (f *FS) Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	opened, err := f.openFile("open", path, func() (io.Closer, error) { return f.disk.Open(ctx, path) })
	if err != nil {
		return nil, err
	}
	return reader{opened}, nil
}

// Create implements storage.FileSystem.
func (f *FS) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	return f.openWriter("create", path, func() (io.Closer, error) { return f.disk.Create(ctx, path) })
}

// Append implements storage.Appender.
func (f *FS) Append(_ context.Context, path string) (io.WriteCloser, error) {
	return f.openWriter("append", path, func() (io.Closer, error) { return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0) })
}

// Rename implements storage.Renamer.
func (f *FS) Rename(ctx context.Context, from, to string) error {
	return f.do("rename", from, func(extent) error {
		err := storage.Rename(ctx, f.disk, from, to)
		if err == nil {
			f.journal.rename(from, to)
		}
		return err
	})
}

// Remove implements storage.Remover.
func (f *FS) Remove(ctx context.Context, path string) error {
	return f.do("remove", path, func(extent) error { return f.removed(path, storage.Remove(ctx, f.disk, path)) })
}

// Prune implements fsext.Pruner.
func (f *FS) Prune(ctx context.Context, dir string) error {
	return f.do("prune", dir, func(extent) error { return f.removed(dir, fsext.Prune(ctx, f.disk, dir)) })
}

func (f *FS) removed(path string, err error) error {
	if err == nil {
		f.journal.remove(path)
	}
	return err
}

// SyncDir implements storage.Syncer. Like a file's Sync, it only takes note.
func (f *FS) SyncDir(_ context.Context, dir string) error {
	return f.do("syncdir", dir, func(extent) error {
		f.journal.syncDir(dir)
		_, err := os.Stat(dir)
		return err
	})
}

// Lock implements fsext.Locker. An unlock that fails leaves the file behind, as
// a dead process does.
func (f *FS) Lock(ctx context.Context, path string) (func(), error) {
	var unlock func()
	err := f.do("lock", path, func(extent) (err error) {
		if unlock, err = fsext.Lock(ctx, f.disk, path); err == nil {
			f.journal.file(path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return func() {
		unlock()
		if f.do("unlock", path, func(extent) error { return f.removed(path, nil) }) != nil {
			_ = os.WriteFile(path, nil, 0o666)
		}
	}, nil
}
