package compress

import (
	"io"
	"io/fs"
)

// pieceSize is how much of a whole file is compressed at a time. It fits one
// bzip2 block, and is large enough that starting afresh costs little.
const pieceSize = 896_000

// joiner makes one file of pieces that are compressed independently.
type joiner interface {
	// header starts the file.
	header() []byte
	// piece appends compressed src. It may be called concurrently.
	piece(dst, src []byte) ([]byte, error)
	// account is told of all the content, in order.
	account(src []byte)
	// trailer ends the file.
	trailer() []byte
}

// concatenator joins pieces that are complete streams.
type concatenator struct{ format }

func (concatenator) header() []byte                          { return nil }
func (c concatenator) piece(dst, src []byte) ([]byte, error) { return c.compress(dst, src) }
func (concatenator) account([]byte)                          {}
func (concatenator) trailer() []byte                         { return nil }

// NewWriter compresses a whole file on the calling goroutine. Close finishes the
// file and does not close w. The bytes depend only on the content, not on how it
// is cut into writes.
func (c *Codec) NewWriter(w io.Writer) (io.WriteCloser, error) {
	return c.NewParallelWriter(w, 1)
}

// NewParallelWriter is NewWriter on up to the given number of cores. It writes
// the same bytes.
func (c *Codec) NewParallelWriter(w io.Writer, workers int) (io.WriteCloser, error) {
	var join joiner = concatenator{c.format}
	switch f := c.format.(type) {
	case *deflateFormat:
		join = f.newJoiner()
	case xzFormat:
		return nil, c.explain(errReadOnly)
	case *groupFormat:
		if f.encode == nil {
			return nil, c.explain(errReadOnly)
		}
	}
	return &writer{out: w, join: join, workers: workers, filling: &piece{packed: join.header()}}, nil
}

type piece struct {
	plain, packed []byte
	done          chan error
}

type writer struct {
	out     io.Writer
	join    joiner
	workers int
	filling *piece
	queue   []*piece // being compressed, oldest first
	err     error
}

func (w *writer) Write(p []byte) (int, error) {
	written := 0
	for written < len(p) && w.err == nil {
		// A full piece waits for more, so that the last one is never empty.
		if len(w.filling.plain) == pieceSize {
			w.submit()
			continue
		}
		n := min(len(p)-written, pieceSize-len(w.filling.plain))
		w.filling.plain = append(w.filling.plain, p[written:written+n]...)
		written += n
	}
	return written, w.err
}

// submit starts compressing the current piece, and finds room for the next.
func (w *writer) submit() {
	p := w.filling
	w.join.account(p.plain)
	p.done = make(chan error, 1)
	compress := func() {
		var err error
		p.packed, err = w.join.piece(p.packed, p.plain)
		p.done <- err
	}
	w.queue = append(w.queue, p)
	if w.workers > 1 {
		go compress()
	} else {
		compress()
	}
	if len(w.queue) < w.workers {
		w.filling = new(piece)
	} else {
		w.filling = w.writeOldest()
	}
}

// writeOldest writes the oldest piece out, and returns it empty.
func (w *writer) writeOldest() *piece {
	p := w.queue[0]
	w.queue = w.queue[1:]
	if err := <-p.done; w.err == nil {
		w.err = err
	}
	w.emit(p.packed)
	p.plain, p.packed = p.plain[:0], p.packed[:0]
	return p
}

func (w *writer) emit(p []byte) {
	if w.err == nil && len(p) > 0 {
		_, w.err = w.out.Write(p)
	}
}

func (w *writer) Close() error {
	if w.filling == nil {
		return w.err
	}
	if w.err == nil {
		w.submit()
	}
	for len(w.queue) > 0 {
		w.writeOldest()
	}
	w.emit(w.join.trailer())
	err := w.err
	w.filling, w.err = nil, fs.ErrClosed
	return err
}
