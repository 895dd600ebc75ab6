// Package link is the channel between a Go process and the Java shim, and the
// file system that the shim lends over it.
//
// Go sends a request and Java answers it, one at a time, over a pair of pipes.
// Each is a frame: a 4-byte length, a byte that is the request's Op or the
// reply's status, and that many bytes of fields. A field is an 8-byte number, or
// a number followed by that many bytes. Numbers are big-endian.
package link

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/fs/har"
	"github.com/marfil/marfil/storage"
)

const (
	headerSize = 5
	maxFrame   = 16 << 20
	// PieceSize is how much bulk data one frame should carry.
	PieceSize = 256 << 10
)

// ErrClosed means that the JVM has ended, or broken the protocol.
var ErrClosed = errors.New("lost the link to Hadoop's JVM")

var errMalformed = errors.New("malformed reply from Hadoop's JVM")

// Link is Go's end of the channel. It is safe for concurrent use.
type Link struct {
	w       io.Writer
	turn    chan struct{} // held from a request until its reply is used
	request []byte
	replies chan *frame
	closed  context.Context

	archives *har.FS[storage.Info]
}

type frame struct {
	status byte
	body   bytes.Buffer
}

var frames = sync.Pool{New: func() any { return new(frame) }}

// New starts a link that sends requests to w and reads replies from r, until
// r ends.
func New(r io.Reader, w io.Writer) *Link {
	closed, closeWith := context.WithCancelCause(context.Background())
	l := &Link{w: w, turn: make(chan struct{}, 1), replies: make(chan *frame), closed: closed}
	l.archives = har.Over[storage.Info](plainFS{FS{l}})
	// Reading all the time notices the JVM's death even while Go only computes.
	go func() {
		for {
			f, err := readFrame(r)
			if err != nil {
				closeWith(fmt.Errorf("%w: %v", ErrClosed, err)) //nolint:errorlint // it must never pass for a file's io.EOF
				return
			}
			l.replies <- f
		}
	}()
	return l
}

// Context is cancelled when the link closes.
func (l *Link) Context() context.Context { return l.closed }

func readFrame(r io.Reader) (*frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size > maxFrame {
		return nil, fmt.Errorf("a reply claims %d bytes", size)
	}
	f := frames.Get().(*frame)
	f.status = header[4]
	f.body.Reset()
	_, err := io.CopyN(&f.body, r, int64(size))
	return f, err
}

// Do sends a request whose reply has no fields.
func (l *Link) Do(ctx context.Context, op Op, fields ...any) error {
	return l.Call(ctx, op, nil, fields...)
}

// Call sends a request, whose fields are of type int, int64, string or []byte,
// and passes the reply to read, which must not use the link.
func (l *Link) Call(ctx context.Context, op Op, read func(*Reply), fields ...any) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	select {
	case l.turn <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := l.send(op, fields); err != nil {
		<-l.turn
		return err
	}
	select {
	case f := <-l.replies:
		defer l.finish(f)
		return f.decode(read)
	case <-l.closed.Done():
		<-l.turn
		return context.Cause(l.closed)
	case <-ctx.Done():
		go l.dropReply()
		return context.Cause(ctx)
	}
}

func (l *Link) finish(f *frame) {
	frames.Put(f)
	<-l.turn
}

// dropReply keeps an abandoned request's reply from answering the next request.
func (l *Link) dropReply() {
	select {
	case f := <-l.replies:
		l.finish(f)
	case <-l.closed.Done():
		<-l.turn
	}
}

func (l *Link) send(op Op, fields []any) error {
	b := appendFields(append(l.request[:0], 0, 0, 0, 0, byte(op)), fields...)
	if len(b)-headerSize > maxFrame {
		return fmt.Errorf("a request to Hadoop of %d bytes is over the limit of %d", len(b), maxFrame)
	}
	binary.BigEndian.PutUint32(b, uint32(len(b)-headerSize))
	l.request = b
	if _, err := l.w.Write(b); err != nil {
		return fmt.Errorf("%w: %w", ErrClosed, err)
	}
	return nil
}

func appendFields(b []byte, fields ...any) []byte {
	for _, field := range fields {
		switch v := field.(type) {
		case int:
			b = binary.BigEndian.AppendUint64(b, uint64(v))
		case int64:
			b = binary.BigEndian.AppendUint64(b, uint64(v))
		case string:
			b = append(binary.BigEndian.AppendUint64(b, uint64(len(v))), v...)
		case []byte:
			b = append(binary.BigEndian.AppendUint64(b, uint64(len(v))), v...)
		default:
			panic(fmt.Sprintf("link: a field of type %T", field))
		}
	}
	return b
}

// kinds are the errors that statuses stand for, in the order of Link.Status.
var kinds = map[byte]error{2: fs.ErrNotExist, 3: fs.ErrExist, 4: fs.ErrPermission, 5: errors.ErrUnsupported, 6: fsext.ErrLocked}

// javaError is an exception that a request caused.
type javaError struct {
	message string
	kind    error
}

func (e *javaError) Error() string { return e.message }
func (e *javaError) Unwrap() error { return e.kind }

func (f *frame) decode(read func(*Reply)) error {
	r := &Reply{rest: f.body.Bytes()}
	if f.status != 0 {
		return &javaError{r.Text(), kinds[f.status]}
	}
	if read != nil {
		read(r)
	}
	if r.malformed || r.More() {
		return errMalformed
	}
	return nil
}

// Reply holds a reply's unread fields. Reading a field that is not there gives
// its zero value, and makes the call fail.
type Reply struct {
	rest      []byte
	malformed bool
}

// More reports whether fields remain.
func (r *Reply) More() bool { return len(r.rest) > 0 }

func (r *Reply) take(n int64) []byte {
	if n < 0 || n > int64(len(r.rest)) {
		*r = Reply{malformed: true}
		return nil
	}
	field := r.rest[:n:n]
	r.rest = r.rest[n:]
	return field
}

// Int reads a number.
func (r *Reply) Int() int64 {
	if b := r.take(8); b != nil {
		return int64(binary.BigEndian.Uint64(b))
	}
	return 0
}

// Size reads a number that cannot be negative.
func (r *Reply) Size() int64 {
	n := r.Int()
	if n < 0 {
		*r = Reply{malformed: true}
	}
	return max(n, 0)
}

// Bytes reads a field, which is valid only until the call returns.
func (r *Reply) Bytes() []byte { return r.take(r.Int()) }

// Text reads a string.
func (r *Reply) Text() string { return string(r.Bytes()) }
