package har

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"syscall"

	"github.com/marfil/marfil/internal/fs/fsext"
)

// keptArchives is how many indexes stay in memory.
const keptArchives = 32

type archive struct {
	dir       string
	version   string // of the index
	blockSize int64

	parsing sync.Mutex
	entries index
}

// recent holds the archives that were used last, the latest at the end.
type recent struct {
	mu       sync.Mutex
	archives []*archive
}

func (r *recent) use(dir string, index info) *archive {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := &archive{dir: dir, version: index.Version, blockSize: index.BlockSize}
	if i := slices.IndexFunc(r.archives, func(a *archive) bool { return a.dir == dir && a.version == index.Version }); i >= 0 {
		a = r.archives[i]
		r.archives = slices.Delete(r.archives, i, i+1)
	} else if len(r.archives) == keptArchives {
		r.archives = slices.Delete(r.archives, 0, 1)
	}
	r.archives = append(r.archives, a)
	return a
}

// load returns the archive in dir, or nil if that is anything else, such as a web
// browser's file of the same ending.
func (f *FS[I]) load(ctx context.Context, dir string) (*archive, error) {
	stat, err := f.base.Stat(ctx, dir+"/"+indexName)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		if _, masterErr := f.base.Stat(ctx, dir+"/"+masterName); masterErr != nil {
			return nil, nil //nolint:nilerr // it has neither file
		}
		err = errors.New("its " + indexName + " is missing")
	} else if err != nil {
		if whole, statErr := f.base.Stat(ctx, dir); statErr != nil || !info(whole).Dir {
			return nil, nil //nolint:nilerr // the base will say what is wrong, if anything is
		}
	}
	if err == nil {
		a := f.use(dir, info(stat))
		if err = f.parse(ctx, a, info(stat).Size); err == nil {
			return a, nil
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// Not wrapped: a damaged archive must not pass for a missing one.
	return nil, fmt.Errorf("the Hadoop archive %s cannot be read: %s", dir, err.Error())
}

// parse reads the index, unless that has been done.
func (f *FS[I]) parse(ctx context.Context, a *archive, indexSize int64) error {
	a.parsing.Lock()
	defer a.parsing.Unlock()
	if a.entries != nil {
		return nil
	}
	var version int
	var wantedSize int64
	err := f.read(ctx, a.dir, masterName, func(r io.Reader) (err error) {
		version, wantedSize, err = parseMaster(r)
		return err
	})
	if err != nil {
		return err
	}
	if indexSize != wantedSize {
		return fmt.Errorf("%s has %d bytes, but %s says %d", indexName, indexSize, masterName, wantedSize)
	}
	return f.read(ctx, a.dir, indexName, func(r io.Reader) error {
		entries, err := parseIndex(r, version)
		if err == nil {
			a.entries = entries
		}
		return err
	})
}

func (f *FS[I]) read(ctx context.Context, dir, name string, parse func(io.Reader) error) error {
	file, err := f.base.Open(ctx, dir+"/"+name)
	if err != nil {
		return err
	}
	if err := errors.Join(parse(file), file.Close()); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// reader reads one file's stretch of a part.
type reader struct {
	part   io.ReadSeekCloser
	member *member
	path   string
	offset int64
	moved  bool // so the part is elsewhere
}

func (r *reader) Version() string { return r.member.fileVersion() }

func (r *reader) Read(p []byte) (int, error) {
	m := r.member
	if r.offset >= m.length {
		return 0, io.EOF
	}
	if r.moved {
		if _, err := r.part.Seek(m.start+r.offset, io.SeekStart); err != nil {
			return 0, err
		}
		r.moved = false
	}
	n, err := r.part.Read(p[:min(int64(len(p)), m.length-r.offset)])
	if r.offset += int64(n); errors.Is(err, io.EOF) && r.offset < m.length {
		cause := fmt.Errorf("the archive's %s is cut short: it lacks the file's bytes from %d on", m.part, r.offset)
		return n, &fs.PathError{Op: "read", Path: r.path, Err: cause}
	}
	return n, err
}

func (r *reader) Seek(offset int64, whence int) (int64, error) {
	offset, err := fsext.Seek(r.offset, r.member.length, offset, whence)
	r.offset, r.moved = offset, r.moved || offset != r.offset
	return offset, err
}

func (r *reader) Close() error { return r.part.Close() }
