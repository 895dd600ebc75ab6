package records

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/marfil/marfil/internal/base/parallel"
)

// encoded is what a call of Piece.Encode gave.
type encoded struct {
	data []byte
	kept int64
	err  error
}

// lookAhead is how many batches a piece may be ahead of the writing.
const lookAhead = 4

var buffers = sync.Pool{New: func() any { return new(encoded) }}

// Copy writes the records in order, at most so many if that is not negative, and
// returns their number. It encodes on several cores. What comes before a fault is written.
func (p *Passage) Copy(ctx context.Context, dst io.Writer, workers int, most int64) (written int64, _ error) {
	if most >= 0 {
		return p.copySome(ctx, dst, most)
	}
	ctx, stop := context.WithCancel(ctx)
	pieces := make(chan chan *encoded, workers)
	go p.start(ctx, pieces)
	defer func() {
		// The reader must be left alone before its file is closed, unless it is a pipe that has stalled.
		for stop(); p.in.File.Stream == nil && <-pieces != nil; {
		}
	}()
	for {
		batches, err := receive(ctx, pieces)
		if batches == nil {
			return written, err
		}
		for {
			e, err := receive(ctx, batches)
			if e == nil && err == nil {
				break
			} else if err == nil && len(e.data) > 0 {
				_, err = dst.Write(e.data)
			}
			if err != nil {
				return written, err
			} else if written += e.kept; e.err != nil {
				return written, e.err
			}
			buffers.Put(e)
		}
	}
}

// receive gives the zero value when the channel is closed.
func receive[T any](ctx context.Context, from <-chan T) (item T, _ error) {
	select {
	case item = <-from:
	case <-ctx.Done():
	}
	return item, context.Cause(ctx)
}

func send[T any](ctx context.Context, to chan<- T, item T) bool {
	select {
	case to <- item:
		return true
	case <-ctx.Done():
		return false
	}
}

// start has a goroutine encode each piece, and passes on their results in order.
func (p *Passage) start(ctx context.Context, pieces chan<- chan *encoded) {
	defer close(pieces)
	for {
		var piece *Piece
		err := parallel.Guard(func() (err error) { piece, err = p.Next(); return err })
		batches := make(chan *encoded, lookAhead)
		if err == io.EOF || !send(ctx, pieces, batches) {
			return
		} else if err != nil {
			batches <- &encoded{err: err}
			return
		}
		go piece.encodeAll(ctx, batches)
	}
}

func (p *Piece) encodeAll(ctx context.Context, batches chan<- *encoded) {
	defer close(batches)
	for {
		e := buffers.Get().(*encoded)
		var chunk Chunk
		err := parallel.Guard(func() (err error) { e.data, chunk, err = p.Encode(e.data[:0]); return err })
		if err == io.EOF {
			buffers.Put(e)
			return
		}
		if e.kept, e.err = chunk.Kept, err; !send(ctx, batches, e) || err != nil {
			return
		}
	}
}

func (p *Passage) copySome(ctx context.Context, dst io.Writer, most int64) (written int64, _ error) {
	var data []byte
	for written < most {
		piece, err := p.Next()
		if err == io.EOF {
			break
		}
		for err == nil && written < most {
			var chunk Chunk
			piece.Most = most - written
			if data, chunk, err = piece.Encode(data[:0]); err == nil {
				_, err = dst.Write(data)
				written, err = written+chunk.Kept, errors.Join(err, context.Cause(ctx))
			}
		}
		if err != nil && err != io.EOF {
			return written, err
		}
	}
	return written, nil
}
