package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/storage"
)

// Partitions is a folder in which only the partitions that are written are
// replaced, each in one step. The folder lacks its Marker while that goes on.
type Partitions struct {
	ctx context.Context
	target
	depth int
	// staged holds all files until Commit. It is nil on an object store, where each
	// partition has uploads of its own.
	staged *Dir

	mu      sync.Mutex
	uploads map[string]*Dir
}

// BeginPartitions is BeginDir for a folder whose partitions lie depth levels down.
func BeginPartitions(ctx context.Context, fsys storage.FileSystem, dir string, depth int, opts Options) (_ *Partitions, err error) {
	opts.IfExists = Replace
	p := &Partitions{ctx: ctx, target: target{fsys: fsys, path: dir, isDir: true, Options: opts}, depth: depth, uploads: map[string]*Dir{}}
	if err := p.normalize(); err != nil {
		return nil, err
	}
	if fsext.StoreOf(fsys, p.path) == nil {
		p.staged, err = BeginDir(ctx, fsys, dir, opts)
	}
	return p, err
}

// Staging is as for a Dir.
func (p *Partitions) Staging() string {
	if p.staged == nil {
		return ""
	}
	return p.staged.Staging()
}

// Create is as for a Dir.
func (p *Partitions) Create(name string) (io.WriteCloser, error) {
	if p.staged != nil {
		return p.staged.Create(name)
	}
	entry, inside := name, ""
	if steps := strings.SplitN(name, "/", p.depth+1); len(steps) > p.depth {
		entry, inside = strings.Join(steps[:p.depth], "/"), steps[p.depth]
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.uploads[entry] == nil {
		d, err := p.beginEntry(p.ctx, entry, inside != "")
		if err != nil {
			return nil, err
		}
		p.uploads[entry] = d
	}
	w, err := p.uploads[entry].create(inside)
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (p *Partitions) beginEntry(ctx context.Context, name string, isDir bool) (*Dir, error) {
	return begin(ctx, target{fsys: p.fsys, path: storage.Join(p.path, name), isDir: isDir, Options: Options{IfExists: Replace, NoSync: p.NoSync, NoMarker: true}})
}

// Commit replaces the partitions, and any files that were written beside them.
func (p *Partitions) Commit(ctx context.Context) error {
	if p.staged != nil {
		if found, err := exists(ctx, p.fsys, p.path); err != nil {
			return err
		} else if !found {
			return p.staged.Commit(ctx)
		}
		if err := p.staged.fail(context.Cause(ctx)); p.staged.err != nil {
			return cmp.Or(p.staged.err, err)
		}
	}
	ctx = context.WithoutCancel(ctx)
	marker := storage.Join(p.path, Marker)
	if err := cmp.Or(storage.Remove(ctx, p.fsys, marker), p.sync(ctx, p.path)); err != nil {
		return err
	}
	err := p.replaceAll(ctx)
	if err == nil {
		var file io.WriteCloser
		if file, err = p.fsys.Create(ctx, marker); err == nil {
			err = cmp.Or(file.Close(), p.sync(ctx, p.path))
		}
	}
	if err != nil {
		return fmt.Errorf("%w; only some partitions of %s may be replaced, so run the job again", err, p.path)
	}
	return nil
}

func (p *Partitions) sync(ctx context.Context, dir string) error {
	if p.NoSync {
		return nil
	}
	return storage.SyncDir(ctx, p.fsys, dir)
}

func (p *Partitions) replaceAll(ctx context.Context) error {
	if p.staged != nil {
		return p.moveIn(ctx, "", p.depth)
	}
	for _, name := range slices.Sorted(maps.Keys(p.uploads)) {
		if err := p.uploads[name].Commit(ctx); err != nil {
			return err
		}
	}
	return nil
}

// moveIn publishes what is staged in a folder that is levels above the partitions' files.
func (p *Partitions) moveIn(ctx context.Context, dir string, levels int) error {
	entries, err := p.fsys.List(ctx, storage.Join(p.Staging(), dir))
	if errors.Is(err, fs.ErrNotExist) && len(p.staged.publisher.(*staging).dirs) == 0 {
		return nil // No record was written.
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		name := strings.TrimPrefix(dir+"/"+storage.Base(entries[i].Path), "/")
		if entries[i].Dir && levels > 1 {
			err = p.moveIn(ctx, name, levels-1)
		} else {
			err = p.replace(ctx, name, entries[i])
		}
	}
	return err
}

// replace gives a staged partition or file to a commit of its own.
func (p *Partitions) replace(ctx context.Context, name string, staged storage.Info) error {
	d, err := p.beginEntry(ctx, name, staged.Dir)
	if err != nil {
		return err
	}
	s := d.publisher.(*staging)
	if staged.Dir {
		s.dirs["."] = nil // So it is synced, and not taken for an empty output.
	}
	// Where nothing locks, nothing has made the hidden folder yet.
	found, err := exists(ctx, p.fsys, s.holder)
	if err == nil && !found {
		var file io.WriteCloser
		if file, err = p.fsys.Create(ctx, s.run+lockSuffix); err == nil {
			err = cmp.Or(file.Close(), storage.Remove(ctx, p.fsys, s.run+lockSuffix))
		}
	}
	if err == nil {
		err = s.move(ctx, staged.Path, d.Staging())
	}
	if err == nil {
		err = d.Commit(ctx)
	}
	return cmp.Or(err, d.Abort(ctx))
}

// Abort drops what has not been published.
func (p *Partitions) Abort(ctx context.Context) (err error) {
	if p.staged != nil {
		return p.staged.Abort(ctx)
	}
	for _, d := range p.uploads {
		err = errors.Join(err, d.Abort(ctx))
	}
	return err
}
