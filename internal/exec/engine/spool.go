package engine

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/storage"
)

// spoolRoot is the folder, in a spool, where stages store their results.
const spoolRoot = "/stages"

// spool is the file system between the stages of a job on one machine. Its
// files stay in memory while they fit, and continue in the scratch folder.
type spool struct {
	scratch *Scratch
	room    atomic.Int64

	mu    sync.Mutex
	files map[string]*spoolFile
}

type spoolFile struct {
	spool *spool
	ctx   context.Context
	// Block i holds the bytes from starts[i] on; the rest are in the tail file.
	blocks   [][]byte
	starts   []int64
	inMemory int64
	size     int64
	tailPath string
	tail     io.WriteCloser
}

func newSpool(scratch *Scratch, memory int64) *spool {
	s := &spool{scratch: scratch, files: map[string]*spoolFile{}}
	s.room.Store(memory)
	return s
}

func (s *spool) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[path] = &spoolFile{spool: s, ctx: ctx}
	return s.files[path], nil
}

func (s *spool) Stat(_ context.Context, path string) (storage.Info, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.files[path]; f != nil {
		return storage.Info{Path: path, Size: f.size}, nil
	}
	return storage.Info{}, &fs.PathError{Op: "stat", Path: path, Err: fs.ErrNotExist}
}

func (s *spool) List(_ context.Context, dir string) (infos []storage.Info, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, f := range s.files {
		if storage.Dir(path) == dir {
			infos = append(infos, storage.Info{Path: path, Size: f.size})
		}
	}
	slices.SortFunc(infos, func(a, b storage.Info) int { return strings.Compare(a.Path, b.Path) })
	return infos, nil
}

func (s *spool) Open(ctx context.Context, path string) (_ io.ReadSeekCloser, err error) {
	s.mu.Lock()
	f := s.files[path]
	s.mu.Unlock()
	if f == nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	r := &spoolReader{file: f}
	r.SectionReader = io.NewSectionReader(spoolBytes{r}, 0, f.size)
	if f.tailPath != "" {
		r.tail, err = s.scratch.FS.Open(ctx, f.tailPath)
	}
	return r, err
}

// Remove drops the files of a folder. None may be open.
func (s *spool) Remove(ctx context.Context, dir string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, f := range s.files {
		if strings.HasPrefix(path, dir+"/") {
			for _, block := range f.blocks {
				s.room.Add(int64(len(block)))
				mem.Free(block)
			}
			if f.tailPath != "" {
				_ = storage.Remove(context.WithoutCancel(ctx), s.scratch.FS, f.tailPath) // It goes with the scratch folder anyway.
			}
			delete(s.files, path)
		}
	}
	return nil
}

func (f *spoolFile) Write(p []byte) (n int, err error) {
	for n < len(p) && f.tail == nil {
		last := len(f.blocks) - 1
		if last >= 0 && f.inMemory < f.starts[last]+int64(len(f.blocks[last])) {
			copied := copy(f.blocks[last][f.inMemory-f.starts[last]:], p[n:])
			n, f.inMemory = n+copied, f.inMemory+int64(copied)
		} else if err := f.grow(); err != nil {
			return n, err
		}
	}
	f.size += int64(len(p))
	if n < len(p) {
		if _, err := f.tail.Write(p[n:]); err != nil {
			return n, err
		}
	}
	return len(p), nil
}

// grow adds a block three times as large as the file so far, or starts the tail.
func (f *spoolFile) grow() (err error) {
	size := min(max(3*f.inMemory, 4<<10), 2<<20)
	if f.spool.room.Add(-size) >= 0 {
		block, err := mem.Alloc(int(size))
		if err == nil {
			f.blocks, f.starts = append(f.blocks, block), append(f.starts, f.inMemory)
		}
		return err
	}
	f.spool.room.Add(size)
	if f.tailPath, err = f.spool.scratch.NewPath(); err == nil {
		f.tail, err = f.spool.scratch.FS.Create(f.ctx, f.tailPath)
	}
	return err
}

func (f *spoolFile) Close() error {
	if f.tail == nil {
		return nil
	}
	return f.tail.Close()
}

type spoolReader struct {
	*io.SectionReader
	file *spoolFile
	tail io.ReadSeekCloser
}

func (r *spoolReader) Close() error {
	if r.tail == nil {
		return nil
	}
	return r.tail.Close()
}

type spoolBytes struct{ *spoolReader }

func (r spoolBytes) ReadAt(p []byte, offset int64) (n int, err error) {
	f := r.file
	for n < len(p) && offset < f.inMemory {
		i := sort.Search(len(f.starts), func(i int) bool { return f.starts[i] > offset }) - 1
		copied := copy(p[n:], f.blocks[i][offset-f.starts[i]:])
		n, offset = n+copied, offset+int64(copied)
	}
	if n == len(p) {
		return n, nil
	}
	if _, err := r.tail.Seek(offset-f.inMemory, io.SeekStart); err != nil {
		return n, err
	}
	read, err := io.ReadFull(r.tail, p[n:])
	return n + read, err
}
