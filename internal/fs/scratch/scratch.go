// Package scratch gives a run a local folder for its temporary files, and
// clears the folders of runs that died.
//
// A folder has a lock file beside it, which is made before it and removed after
// it. So a folder whose lock can be taken belongs to nobody.
package scratch

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/fs/osfile"
)

const (
	prefix     = "marfil-scratch-"
	idLength   = 16
	lockSuffix = ".lock"
)

// Dir is a private folder that no other run will touch while this process lives.
type Dir struct {
	path   string
	unlock func()
}

// New sweeps parent and makes a folder in it. An empty parent means the
// system's temporary folder. A run that may need no folder calls Sweep at its
// start, and New when it does need one.
func New(parent string) (*Dir, error) {
	parent = cmp.Or(parent, os.TempDir())
	if !fsext.IsLocal(parent) {
		return nil, fmt.Errorf("the folder for temporary files must be local, not %s", parent)
	}
	Sweep(parent)
	for {
		d, err := claim(parent)
		if errors.Is(err, fsext.ErrLocked) {
			continue // another run's sweep saw the lock file before we had locked it
		}
		if err != nil {
			return nil, fmt.Errorf("make a folder for temporary files: %w", err)
		}
		return d, nil
	}
}

func claim(parent string) (*Dir, error) {
	parent, err := fsext.LocalName(parent)
	if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(filepath.Join(parent, prefix+rand.Text()[:idLength]))
	if err != nil {
		return nil, err
	}
	unlock, err := osfile.Lock(path + lockSuffix)
	if errors.Is(err, errors.ErrUnsupported) {
		unlock, err = func() {}, nil // where nothing locks, nothing is swept
	}
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(path, 0o700); err != nil {
		unlock()
		return nil, err
	}
	return &Dir{path: path, unlock: sync.OnceFunc(unlock)}, nil
}

// Path returns the folder's absolute path.
func (d *Dir) Path() string { return d.path }

// Remove deletes the folder and all that it holds. It may be called again.
func (d *Dir) Remove() error {
	defer d.unlock()
	return os.RemoveAll(d.path)
}

// Sweep removes the folders that dead runs left in parent, or in the system's
// temporary folder if parent is empty. What it may not remove, such as another
// user's, stays.
func Sweep(parent string) {
	parent, err := fsext.LocalName(cmp.Or(parent, os.TempDir()))
	if err != nil {
		return
	}
	f, err := os.Open(parent)
	if err != nil {
		return
	}
	names, _ := f.Readdirnames(-1)
	_ = f.Close()
	for _, name := range names {
		name = strings.TrimSuffix(name, lockSuffix)
		if !strings.HasPrefix(name, prefix) || len(name) != len(prefix)+idLength {
			continue
		}
		path := filepath.Join(parent, name)
		if unlock, err := osfile.Lock(path + lockSuffix); err == nil {
			_ = os.RemoveAll(path)
			unlock()
		}
	}
}
