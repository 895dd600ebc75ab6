package link

import (
	"io"
	"runtime"

	"github.com/marfil/marfil/internal/fs/fsext"
)

// readSize is the most that one request reads. Its reply fits an enlarged pipe,
// so the JVM need not wait for Go to take it.
const readSize = 512 << 10

// reader asks for more at a time the longer it is read in order, and then has the
// JVM fetch the next piece while Go works on the last.
type reader struct {
	stream
	size, offset int64
	current      piece
	ahead        chan piece // nil unless a piece is on its way
}

type piece struct {
	start int64
	data  []byte
	err   error
}

func (p piece) end() int64 { return p.start + int64(len(p.data)) }

func (p piece) holds(offset int64) bool { return p.start <= offset && offset < p.end() }

func (f *reader) Read(p []byte) (int, error) {
	// Hadoop refuses to seek past the end.
	if f.offset >= f.size {
		return 0, io.EOF
	}
	if !f.current.holds(f.offset) {
		if f.advance(max(len(p), 1)); f.current.err != nil {
			return 0, f.current.err
		}
	}
	n := copy(p, f.current.data[f.offset-f.current.start:])
	f.offset += int64(n)
	return n, nil
}

// advance makes current the piece at the reader's offset.
func (f *reader) advance(wanted int) {
	last := f.current
	inOrder := f.offset == last.end() && len(last.data) > 0
	if inOrder {
		wanted = max(wanted, 2*len(last.data))
	}
	if f.current = f.takeAhead(); !f.current.holds(f.offset) {
		f.current = f.fetch(f.offset, wanted, f.current.data)
	}
	if next := f.current.end(); inOrder && len(f.current.data) == readSize && next < f.size {
		ahead := make(chan piece, 1)
		f.ahead = ahead
		go func() { ahead <- f.fetch(next, readSize, last.data) }()
		runtime.Gosched() // a task has one core, and the request should leave now
	}
}

func (f *reader) takeAhead() (p piece) {
	if f.ahead != nil {
		p, f.ahead = <-f.ahead, nil
	}
	return p
}

func (f *reader) fetch(start int64, size int, buffer []byte) piece {
	p, size := piece{start: start}, int(min(int64(size), readSize, f.size-start))
	p.err = f.call("read", opRead, func(r *Reply) { p.data = append(buffer[:0], r.Bytes()...) }, start, size)
	if p.err == nil && len(p.data) != size {
		p.err = pathError("read", f.path, errMalformed)
	}
	if p.err != nil {
		p.data = nil
	}
	return p
}

func (f *reader) Seek(offset int64, whence int) (_ int64, err error) {
	f.offset, err = fsext.Seek(f.offset, f.size, offset, whence)
	return f.offset, pathError("seek", f.path, err)
}

func (f *reader) Close() error {
	f.takeAhead()
	f.current = piece{}
	return f.stream.Close()
}
