package engine

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/marfil/marfil/internal/fs/scratch"
	"github.com/marfil/marfil/storage"
)

// Scratch is a job's local folder, which is made only when something must spill.
type Scratch struct {
	// FS reaches local paths.
	FS storage.FileSystem
	// Parent is where the folder goes; "" means the system's place for temporary files.
	Parent string

	mu      sync.Mutex
	dir     *scratch.Dir
	files   int
	removed bool
}

// NewPath returns an unused path in the folder.
func (s *Scratch) NewPath() (path string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.removed {
		return "", errors.New("the job has ended")
	}
	if s.dir == nil {
		if s.dir, err = scratch.New(s.Parent); err != nil {
			return "", fmt.Errorf("spilling: %w", err)
		}
	}
	s.files++
	return filepath.Join(s.dir.Path(), fmt.Sprintf("spill-%d", s.files)), nil
}

// Remove deletes the folder, if it was made.
func (s *Scratch) Remove() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.removed = true
	if s.dir == nil {
		return nil
	}
	return s.dir.Remove()
}
