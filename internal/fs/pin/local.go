package pin

import (
	"cmp"
	"context"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/fs/osfile"
	"github.com/marfil/marfil/storage"
)

const (
	markSeparator = "#mark="
	noMark        = "none"
	maxMarked     = 1000
	// markedBytes is how much of each end of a file goes into its mark.
	markedBytes = 2048
	// appendLag is how long an append may take to change the size, once it has changed the time.
	appendLag = 200 * time.Millisecond
)

// Mark returns a file's version for a plan. A local file that is overwritten
// with more bytes looks like one that was appended to, so its version gains a
// checksum of both its ends. Any failure is left for the reader to meet.
func Mark(ctx context.Context, fsys storage.FileSystem, info storage.Info) string {
	if _, ok := markable(fsys, info); !ok {
		return info.Version
	}
	file, err := fsys.Open(ctx, info.Path)
	if err != nil {
		return info.Version
	}
	defer file.Close() //nolint:errcheck // only read
	if local, ok := file.(*os.File); ok {
		if mark, err := markOf(local, info.Size); err == nil {
			return info.Version + markSeparator + mark
		}
	}
	return info.Version
}

func markable(fsys storage.FileSystem, info storage.Info) (fsext.Version, bool) {
	_, remote := fsys.(fsext.Qualifier)
	version, ours := fsext.ParseVersion(info.Version)
	return version, ours && !remote && info.Size > 0 && fsext.IsLocal(info.Path)
}

// MarkAll replaces each file's version by its [Mark]. That opens a file once more,
// so of many, only the ones written last are marked, and the others may not grow.
func MarkAll(ctx context.Context, fsys storage.FileSystem, files []storage.Info) error {
	type aged struct {
		*storage.Info
		modified int64
	}
	marked := make([]aged, 0, len(files))
	for i := range files {
		if version, ok := markable(fsys, files[i]); ok {
			marked = append(marked, aged{&files[i], version.Modified})
		}
	}
	if len(marked) > maxMarked {
		slices.SortFunc(marked, func(a, b aged) int { return cmp.Compare(b.modified, a.modified) })
		for _, file := range marked[maxMarked:] {
			file.Version += markSeparator + noMark
		}
	}
	const workers = 8 // to hide a cold disk's latency
	return parallel.Each(ctx, workers, min(len(marked), maxMarked), func(_, i int) error {
		marked[i].Version = Mark(ctx, fsys, *marked[i].Info)
		return nil
	})
}

// markOf sums both ends of a file's first size bytes.
func markOf(file *os.File, size int64) (string, error) {
	ends := make([]byte, min(size, 2*markedBytes))
	head := len(ends)
	if size > int64(head) {
		head = markedBytes
	}
	_, err := file.ReadAt(ends[:head], 0)
	if err == nil {
		_, err = file.ReadAt(ends[head:], size-int64(len(ends)-head))
	}
	if err == io.EOF {
		err = errShrunk
	}
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE(ends)), 16), err
}

// localFile looks at its file after every read, since that can change in place.
type localFile struct {
	file   *os.File
	listed fsext.Version
	mark   string
	offset int64
	atEnd  bool

	mu   sync.Mutex
	seen fsext.Version // the last that passed
}

func watch(file *os.File, version, mark string) (_ *localFile, err error) {
	f := &localFile{file: file, mark: mark}
	f.listed, _ = fsext.ParseVersion(version)
	f.seen = f.listed
	stat, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if err := compare(version, osfile.Version(file.Name(), stat)); err != nil {
		return nil, err
	}
	if mark == "" {
		if f.mark, err = markOf(file, f.listed.Size); err != nil {
			return nil, err
		}
	}
	return f, f.accept(stat)
}

// accept passes a file that is as it was last seen, or has been appended to.
func (f *localFile) accept(stat fs.FileInfo) (err error) {
	if stat.Size() == f.seen.Size && stat.ModTime().UnixNano() == f.seen.Modified {
		return nil
	}
	for start := time.Now(); stat.Size() == f.seen.Size; {
		if time.Since(start) > appendLag {
			return errRewritten
		}
		time.Sleep(time.Millisecond)
		if stat, err = f.file.Stat(); err != nil {
			return err
		}
	}
	if stat.Size() < f.seen.Size {
		return errShrunk
	}
	if f.mark == noMark {
		return errGrown
	}
	switch mark, err := markOf(f.file, f.listed.Size); {
	case err != nil:
		return err
	case mark != f.mark:
		return errRewritten
	}
	f.seen.Size, f.seen.Modified = stat.Size(), stat.ModTime().UnixNano()
	return nil
}

// vouch returns the result of a read, unless the file has changed.
func (f *localFile) vouch(n int, readErr error) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	stat, err := f.file.Stat()
	if err == nil {
		err = f.accept(stat)
	}
	if err != nil {
		return 0, named(f.file.Name(), err)
	}
	return n, readErr
}

// Read ends where the file was last seen to, which spares a small one two system calls.
func (f *localFile) Read(p []byte) (int, error) {
	if f.atEnd {
		f.atEnd = false
		return 0, io.EOF
	}
	n, err := f.vouch(f.file.Read(p))
	f.offset += int64(n)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.atEnd = n > 0 && n < len(p) && f.offset == f.seen.Size
	return n, err
}

func (f *localFile) Seek(offset int64, whence int) (int64, error) {
	offset, err := f.file.Seek(offset, whence)
	if err == nil {
		f.offset, f.atEnd = offset, false
	}
	return offset, err
}

func (f *localFile) Close() error { return f.file.Close() }

func (f *localFile) ReadAt(p []byte, offset int64) (int, error) {
	return f.vouch(f.file.ReadAt(p, offset))
}
