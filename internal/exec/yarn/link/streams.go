package link

import (
	"context"
	"errors"
	"io/fs"
)

// stream is a file that is open in the JVM.
type stream struct {
	ctx    context.Context
	link   *Link
	path   string
	handle int64
	closed bool
}

func (s *stream) call(verb string, op Op, read func(*Reply), fields ...any) error {
	if s.closed {
		return pathError(verb, s.path, fs.ErrClosed)
	}
	return pathError(verb, s.path, s.link.Call(s.ctx, op, read, append([]any{s.handle}, fields...)...))
}

func (s *stream) Close() error {
	s.ctx = context.WithoutCancel(s.ctx)
	err := s.call("close", opClose, nil)
	s.closed = true
	return err
}

// writer gathers small writes, since each request costs a round trip.
type writer struct {
	stream
	pending []byte
	err     error
}

func (f *writer) Write(p []byte) (int, error) {
	if f.closed {
		return 0, pathError("write", f.path, fs.ErrClosed)
	}
	written := 0
	for written < len(p) && f.err == nil {
		n := min(len(p)-written, PieceSize-len(f.pending))
		f.pending = append(f.pending, p[written:written+n]...)
		written += n
		if len(f.pending) == PieceSize {
			f.flush()
		}
	}
	return written, f.err
}

func (f *writer) flush() {
	if f.err == nil && len(f.pending) > 0 {
		f.err = f.call("write", opWrite, nil, f.pending)
	}
	f.pending = f.pending[:0]
}

// Sync makes the bytes durable, where the file system can.
func (f *writer) Sync() error {
	if f.flush(); f.err == nil {
		f.err = f.call("sync", opSync, nil)
	}
	return f.err
}

func (f *writer) Close() error {
	f.flush()
	return errors.Join(f.err, f.stream.Close())
}
