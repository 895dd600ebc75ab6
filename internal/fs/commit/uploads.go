package commit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/storage"
)

// claimName is the file that a folder on an object store holds while a run
// completes its uploads there. Left behind without a Marker, it shows that the
// folder is a dead run's torn work, which the next run may overwrite.
const claimName = "_temporary.marfil"

// requests is how many calls to the store are made at a time.
const requests = 16

// uploads is an output on an object store.
type uploads struct {
	target
	store fsext.ObjectStore

	mu        sync.Mutex
	files     map[string]fsext.Upload
	published bool
}

func beginUploads(ctx context.Context, t target, store fsext.ObjectStore) (*uploads, error) {
	if err := store.CheckWritable(t.path); err != nil {
		return nil, fileError("create", t.path, err)
	}
	u := &uploads{target: t, store: store, files: map[string]fsext.Upload{}}
	if t.isDir {
		names, err := store.Files(ctx, t.path)
		if err != nil {
			return nil, err
		}
		claimed := slices.Contains(names, claimName)
		if claimed && !slices.Contains(names, Marker) {
			return u, nil // torn or being committed: publish will find out which
		}
		if claimed && t.IfExists != Replace {
			u.dropDeadClaim(ctx)
		}
		if info, err := t.fsys.Stat(ctx, t.path); len(names) == 0 && err == nil && info.Dir {
			return u, nil // some stores keep a folder after its last file has gone
		}
	}
	return u, u.check(ctx)
}

// dropDeadClaim tidies up after a run that died just after it had finished.
func (u *uploads) dropDeadClaim(ctx context.Context) {
	stop, _, err := u.store.Claim(ctx, u.child(claimName))
	if err != nil {
		return
	}
	stop()
	if finished, _ := exists(ctx, u.fsys, u.child(Marker)); finished {
		_ = u.store.Delete(ctx, u.child(claimName))
	}
}

func (u *uploads) child(name string) string { return storage.Join(u.path, name) }

func (u *uploads) create(ctx context.Context, name string) (io.WriteCloser, error) {
	if name == claimName {
		return nil, errors.New("the name is reserved")
	}
	upload, err := u.store.Upload(ctx, u.child(name))
	if err != nil {
		return nil, err
	}
	u.mu.Lock()
	_, taken := u.files[name]
	if !taken {
		u.files[name] = upload
	}
	u.mu.Unlock()
	if taken {
		_ = upload.Abort(ctx)
		return nil, fs.ErrExist
	}
	return upload, nil
}

func (u *uploads) publish(ctx context.Context) error {
	// Stopping half-way would tear the output. The store bounds each request.
	ctx = context.WithoutCancel(ctx)
	var err error
	if u.isDir {
		err = u.publishDir(ctx)
	} else if err = u.files[""].Complete(ctx, u.IfExists == Replace); err == nil {
		u.finish(ctx)
	}
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fsext.ErrLocked) {
		return u.lostRace()
	}
	if err != nil {
		return fmt.Errorf("commit %s: %w", u.path, err)
	}
	return nil
}

// finish drops all other uploads for the output: their runs are dead or have lost.
func (u *uploads) finish(ctx context.Context) {
	u.published = true
	_ = u.store.AbortUploads(ctx, u.path) // needs a permission that writing does not
}

func (u *uploads) publishDir(ctx context.Context) error {
	stop, tookOver, err := u.store.Claim(ctx, u.child(claimName))
	if err != nil {
		return err
	}
	torn, err := u.fill(ctx, tookOver)
	stop()
	if !torn {
		_ = u.store.Delete(ctx, u.child(claimName)) // the next run clears what this leaves
	}
	return err
}

// fill makes the claimed folder hold the new files alone. It reports whether a
// failure has left the folder torn.
func (u *uploads) fill(ctx context.Context, tookOver bool) (torn bool, err error) {
	old, err := u.store.Files(ctx, u.path)
	if err != nil {
		return tookOver, err
	}
	old = slices.DeleteFunc(old, func(name string) bool { return name == claimName })
	finished := slices.Contains(old, Marker)
	torn = tookOver && !finished
	if len(old) > 0 && !torn && u.IfExists != Replace {
		return false, fs.ErrExist
	}
	names := slices.Collect(maps.Keys(u.files))
	// Another run that has won since we began has also dropped our uploads.
	if len(old) > 0 && len(names) > 0 {
		if err := u.files[names[0]].Check(ctx); err != nil {
			return torn, err
		}
	}
	if err = u.overwrite(ctx, old, names); err == nil {
		u.finish(ctx)
		return false, nil
	}
	if len(old) > 0 {
		return true, fmt.Errorf("%w; the old output may be partly replaced, so run the job again", err)
	}
	return u.deleteAll(ctx, []string{Marker}) != nil || u.deleteAll(ctx, names) != nil, err
}

func (u *uploads) overwrite(ctx context.Context, old, names []string) error {
	if slices.Contains(old, Marker) {
		if err := u.store.Delete(ctx, u.child(Marker)); err != nil {
			return err
		}
	}
	err := each(names, func(name string) error { return u.files[name].Complete(ctx, true) })
	if err != nil {
		return err
	}
	stale := slices.DeleteFunc(slices.Clone(old), func(name string) bool { return u.files[name] != nil })
	if err := u.deleteAll(ctx, stale); err != nil || !u.marked() {
		return err
	}
	marker, err := u.fsys.Create(ctx, u.child(Marker))
	if err != nil {
		return err
	}
	return marker.Close()
}

func (u *uploads) deleteAll(ctx context.Context, names []string) error {
	return each(names, func(name string) error { return u.store.Delete(ctx, u.child(name)) })
}

func (u *uploads) release(ctx context.Context) error {
	if u.published {
		return nil
	}
	return each(slices.Collect(maps.Keys(u.files)), func(name string) error { return u.files[name].Abort(ctx) })
}

// each calls op for several names at a time. After a failure it starts no more,
// but lets those under way end, so that their outcome is known.
func each(names []string, op func(name string) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(requests)
	for _, name := range names {
		group.Go(func() error {
			if failed.Err() != nil {
				return nil
			}
			return op(name)
		})
	}
	return group.Wait()
}
