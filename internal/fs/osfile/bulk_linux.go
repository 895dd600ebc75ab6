package osfile

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// windowSize is how much of a file is mapped at a time: two huge pages.
	windowSize = 4 << 20
	// windowsAhead is how many cores make pages ready.
	windowsAhead = 4
	// judgedBytes is how much writing a verdict on its cost rests on.
	judgedBytes = 32 << 20
)

// bulkWriter writes a file that nobody reads before it is closed.
//
// The kernel lets one thread at a time write to a file, and most of that time goes
// into making pages. So once writing is what the program waits for, other cores map
// the file's next pages, and all that is left to do in turn is to copy into them.
type bulkWriter struct {
	file *os.File
	size int64

	// judging is set while it may still turn to mapping.
	judging    bool
	judgedFrom int64
	since      time.Time
	busy       time.Duration

	// The file has been lengthened to reserved. Window is being filled, and ahead are the next.
	reserved int64
	window   []byte
	ahead    []chan []byte
}

// Bulk returns a writer for a new file that is open for reading and writing. Until
// its Sync or Close, the file may be longer than what was written.
func Bulk(file *os.File) io.WriteCloser {
	return &bulkWriter{file: file, judging: runtime.GOMAXPROCS(0) > 2, since: time.Now()}
}

func (w *bulkWriter) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil && (w.window != nil || w.nextWindow()) {
		var copied int
		copied, err = w.copyIn(p[n:])
		if n, w.size = n+copied, w.size+int64(copied); w.size%windowSize == 0 {
			unmap(w.window)
			w.window = nil
		}
	}
	if n == len(p) || err != nil {
		return n, err
	}
	start := time.Now()
	written, err := w.file.WriteAt(p[n:], w.size)
	w.size, w.busy = w.size+int64(written), w.busy+time.Since(start)
	if w.judging && w.size-w.judgedFrom >= judgedBytes {
		if 3*w.busy > 2*time.Since(w.since) {
			w.startMapping()
		}
		w.judgedFrom, w.since, w.busy = w.size, time.Now(), 0
	}
	return n + written, err
}

// startMapping does so where reserved space cannot run out, which a copy could not report.
func (w *bulkWriter) startMapping() {
	w.judging = false
	var system unix.Statfs_t
	if unix.Fstatfs(int(w.file.Fd()), &system) != nil || system.Type != unix.EXT4_SUPER_MAGIC && system.Type != unix.XFS_SUPER_MAGIC {
		return
	}
	w.reserved = w.size - w.size%windowSize
	for range windowsAhead {
		w.prepare()
	}
}

// prepare has another core map one more window. If that fails, plain writes take
// over there, and meet the cause if it matters.
func (w *bulkWriter) prepare() {
	ready, fd, offset := make(chan []byte, 1), int(w.file.Fd()), w.reserved
	w.ahead, w.reserved = append(w.ahead, ready), offset+windowSize
	go func() {
		defer close(ready)
		if unix.Fallocate(fd, 0, offset, windowSize) != nil {
			return
		}
		window, err := unix.Mmap(fd, offset, windowSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if err != nil {
			return
		}
		_ = unix.Madvise(window, unix.MADV_HUGEPAGE) // Only a hint.
		if unix.Madvise(window, unix.MADV_POPULATE_WRITE) != nil {
			unmap(window)
			return
		}
		ready <- window
	}()
}

func (w *bulkWriter) nextWindow() bool {
	if len(w.ahead) == 0 {
		return false
	}
	if w.window, w.ahead = <-w.ahead[0], w.ahead[1:]; w.window == nil {
		w.stopMapping()
		return false
	}
	w.prepare()
	return true
}

func (w *bulkWriter) copyIn(p []byte) (_ int, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = &os.PathError{Op: "write", Path: w.file.Name(), Err: fmt.Errorf("the file was cut short, or its disk failed: %w", unix.EIO)}
		}
	}()
	return copy(w.window[w.size%windowSize:], p), nil
}

func (w *bulkWriter) stopMapping() {
	unmap(w.window)
	for _, ready := range w.ahead {
		unmap(<-ready)
	}
	w.window, w.ahead = nil, nil
}

func unmap(window []byte) {
	_ = unix.Munmap(window) // Fails only for nil. What was copied is in the file already.
}

// settle gives the file its true length.
func (w *bulkWriter) settle() error {
	if w.stopMapping(); w.reserved == 0 {
		return nil
	}
	w.reserved = 0
	return w.file.Truncate(w.size)
}

// StartWriteBack leaves out the pages that are still to be filled.
func (w *bulkWriter) StartWriteBack() {
	if filled := w.size - w.size%windowSize; filled > 0 {
		_ = unix.SyncFileRange(int(w.file.Fd()), 0, filled, unix.SYNC_FILE_RANGE_WRITE) // Only a hint: Sync reports any failure.
	}
}

func (w *bulkWriter) Sync() error  { return cmp.Or(w.settle(), w.file.Sync()) }
func (w *bulkWriter) Close() error { return cmp.Or(w.settle(), w.file.Close()) }
