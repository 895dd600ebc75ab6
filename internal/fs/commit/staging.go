package commit

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/storage"
)

// The runs that write the output OUT share one hidden folder beside it, so that
// finding the dead ones takes no listing of OUT's parent:
//
//	.OUT.marfil/ID.lock  held while the run lives; made first and removed last
//	.OUT.marfil/ID.new   the output, until it is renamed to OUT
//	.OUT.marfil/ID.old   what it replaces, from just before that rename
//
// ID.old beside ID.new is therefore a whole output that was moved aside and not
// yet replaced, and is put back. Without ID.new it is rubbish.
const (
	lockSuffix = ".lock"
	newSuffix  = ".new"
	oldSuffix  = ".old"
	idLength   = 16
)

// staging is one run's share of the hidden folder.
type staging struct {
	target
	holder string // the hidden folder
	run    string // holder/ID
	unlock func()

	mu   sync.Mutex
	dirs map[string]map[string]bool // the names made in each folder of the output
}

// HiddenFolder returns the path of the folder in which an output is built.
func HiddenFolder(output string) string {
	name := storage.Base(output)
	if len(name) > 200 { // most file systems allow 255 bytes
		name = fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	}
	return storage.Join(storage.Dir(output), "."+name+".marfil")
}

func beginStaging(ctx context.Context, t target) (*staging, error) {
	s := &staging{target: t, holder: HiddenFolder(t.path), dirs: map[string]map[string]bool{}}
	if err := s.sweep(ctx); err != nil {
		return nil, err
	}
	if err := s.check(ctx); err != nil {
		return nil, err
	}
	changed, err := s.parentsToSync(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.lock(ctx); err != nil {
		s.prune(ctx)
		return nil, fileError("create", s.path, err)
	}
	if err := s.syncDirs(ctx, changed...); err != nil {
		_ = s.release(ctx)
		return nil, err
	}
	return s, nil
}

// parentsToSync returns the folders that gain an entry when the output's
// missing parents are made.
func (s *staging) parentsToSync(ctx context.Context) ([]string, error) {
	var changed []string
	for dir := storage.Dir(s.path); !s.NoSync && dir != storage.Dir(dir); dir = storage.Dir(dir) {
		if found, err := exists(ctx, s.fsys, dir); found || err != nil {
			return changed, err
		}
		changed = append(changed, storage.Dir(dir))
	}
	return changed, nil
}

func (s *staging) lock(ctx context.Context) (err error) {
	for {
		s.run = storage.Join(s.holder, rand.Text()[:idLength])
		s.unlock, err = fsext.Lock(ctx, s.fsys, s.run+lockSuffix)
		if errors.Is(err, errors.ErrUnsupported) {
			s.unlock = func() {} // where nothing locks, nothing is swept
			return nil
		}
		// Another run's sweep may see the lock file before we have locked it.
		if !errors.Is(err, fsext.ErrLocked) {
			return err
		}
	}
}

// sweep clears what dead runs left, and puts back what they had moved aside.
func (s *staging) sweep(ctx context.Context) error {
	entries, err := s.fsys.List(ctx, s.holder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fileError("create", s.path, err)
	}
	var runs []string
	for _, entry := range entries {
		if id, _, _ := strings.Cut(storage.Base(entry.Path), "."); len(id) == idLength {
			runs = append(runs, storage.Join(s.holder, id))
		}
	}
	for _, run := range slices.Compact(runs) {
		unlock, err := fsext.Lock(ctx, s.fsys, run+lockSuffix)
		if errors.Is(err, fsext.ErrLocked) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) {
			continue
		}
		if err == nil {
			err = s.clear(ctx, run)
			unlock()
		}
		if err != nil {
			return fmt.Errorf("clear what an earlier run left of %s: %w", s.path, err)
		}
	}
	s.prune(ctx)
	return nil
}

// clear removes a run's files, but puts back an output that it did not replace.
func (s *staging) clear(ctx context.Context, run string) error {
	displaced, err := exists(ctx, s.fsys, run+oldSuffix)
	if err != nil {
		return err
	}
	if displaced {
		if err := s.restore(ctx, run); err != nil {
			return err
		}
	}
	if err := storage.Remove(ctx, s.fsys, run+newSuffix); err != nil || !displaced {
		return err
	}
	// A half-removed ID.old must never be found beside ID.new.
	if err := s.syncDirs(ctx, s.holder); err != nil {
		return err
	}
	return storage.Remove(ctx, s.fsys, run+oldSuffix)
}

func (s *staging) restore(ctx context.Context, run string) error {
	unpublished, err := exists(ctx, s.fsys, run+newSuffix)
	if err == nil && unpublished {
		err = s.move(ctx, run+oldSuffix, s.path)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) { // else another run has replaced it
		return err
	}
	return s.syncDirs(ctx, storage.Dir(s.path))
}

func (s *staging) release(ctx context.Context) error {
	err := s.clear(ctx, s.run)
	if err != nil {
		err = s.clear(ctx, s.run) // the fault may have passed
	}
	s.unlock()
	s.prune(ctx)
	return err
}

// prune removes the hidden folder unless another run is using it.
func (s *staging) prune(ctx context.Context) {
	if err := fsext.Prune(ctx, s.fsys, s.holder); errors.Is(err, errors.ErrUnsupported) {
		if entries, err := s.fsys.List(ctx, s.holder); err == nil && len(entries) == 0 {
			_ = storage.Remove(ctx, s.fsys, s.holder)
		}
	}
}

func (s *staging) create(ctx context.Context, name string) (io.WriteCloser, error) {
	s.mu.Lock()
	for entry := name; entry != "" && entry != "."; entry = path.Dir(entry) {
		dir := path.Dir(entry)
		if s.dirs[dir] == nil {
			s.dirs[dir] = map[string]bool{}
		}
		s.dirs[dir][path.Base(entry)] = true
	}
	s.mu.Unlock()
	return s.fsys.Create(ctx, storage.Join(s.run+newSuffix, name))
}

func (s *staging) publish(ctx context.Context) error {
	if err := s.seal(ctx); err != nil {
		return fileError("commit", s.path, err)
	}
	ctx, cancel := detach(ctx)
	defer cancel()
	err := s.swap(ctx)
	if errors.Is(err, fs.ErrExist) {
		return s.lostRace()
	}
	if err != nil {
		return fmt.Errorf("commit %s: %w", s.path, err)
	}
	return nil
}

// seal marks the staged folder, and makes sure that it is whole and durable.
func (s *staging) seal(ctx context.Context) error {
	if err := s.mark(ctx); err != nil {
		return err
	}
	for dir, names := range s.dirs {
		if dir == "." {
			dir = ""
		}
		dir = storage.Join(s.run+newSuffix, dir)
		// Create makes missing parents, so it hides that someone removed them.
		entries, err := s.fsys.List(ctx, dir)
		if err != nil {
			return err
		}
		if len(entries) < len(names) {
			return fmt.Errorf("files were removed from %s while it was being written", dir)
		}
		if err := s.syncDirs(ctx, dir); err != nil {
			return err
		}
	}
	return s.removeChecksum(ctx)
}

func (s *staging) mark(ctx context.Context) error {
	empty := s.isDir && len(s.dirs) == 0
	if !s.marked() && !empty {
		return nil
	}
	w, err := s.create(ctx, Marker)
	if err != nil {
		return err
	}
	if err := w.Close(); err != nil || s.marked() {
		return err
	}
	// The marker served only to make the empty folder.
	clear(s.dirs)
	return storage.Remove(ctx, s.fsys, storage.Join(s.run+newSuffix, Marker))
}

// swap moves the old output aside and the new one in. If it fails, release
// puts the old one back.
func (s *staging) swap(ctx context.Context) error {
	parent := storage.Dir(s.path)
	if s.IfExists == Replace {
		// The old output must stay reachable after a power loss.
		if err := s.syncDirs(ctx, s.holder, parent); err != nil {
			return err
		}
		if err := s.move(ctx, s.path, s.run+oldSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	} else if s.isVacant(ctx) {
		if err := fsext.Prune(ctx, s.fsys, s.path); err != nil {
			return err
		}
	}
	if err := s.move(ctx, s.run+newSuffix, s.path); err != nil {
		return err
	}
	err := s.syncDirs(ctx, parent)
	if err != nil {
		_ = s.move(ctx, s.path, s.run+newSuffix) // failing that, the output is at least whole
	}
	return err
}

// move renames, and looks at the outcome if that fails: a server may have done
// the work and lost its reply, and then refuse the request when it is repeated.
func (s *staging) move(ctx context.Context, from, to string) error {
	err := storage.Rename(ctx, s.fsys, from, to)
	if err == nil {
		return nil
	}
	if left, statErr := exists(ctx, s.fsys, from); left || statErr != nil {
		return err
	}
	// Our files being gone is also what someone removing them looks like.
	if errors.Is(err, fs.ErrNotExist) && to == s.path && !s.holdsLock(ctx) {
		return err
	}
	if arrived, _ := exists(ctx, s.fsys, to); arrived {
		return nil
	}
	return err
}

func (s *staging) holdsLock(ctx context.Context) bool {
	found, _ := exists(ctx, s.fsys, s.run+lockSuffix)
	return found
}

func (s *staging) syncDirs(ctx context.Context, dirs ...string) error {
	if s.NoSync {
		return nil
	}
	for _, dir := range dirs {
		if err := storage.SyncDir(ctx, s.fsys, dir); err != nil {
			return err
		}
	}
	return nil
}
