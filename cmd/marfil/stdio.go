package main

import (
	"context"
	"errors"
	"os"
	"syscall"
)

// brokenPipeStatus is what a shell reports for a process that SIGPIPE ended.
const brokenPipeStatus = 128 + 13

// stdout ends the program quietly once its reader has gone, as in
// `marfil cat FILE | head`. After an interrupt it takes no more data, and does
// not wait for a reader that has stalled.
type stdout struct {
	ctx     context.Context
	canWait bool
}

func newStdout(ctx context.Context) stdout {
	info, err := os.Stdout.Stat()
	return stdout{ctx, err == nil && info.Mode().IsRegular()}
}

func (s stdout) Write(p []byte) (int, error) {
	if s.ctx.Err() != nil {
		return 0, context.Cause(s.ctx)
	}
	if s.canWait {
		return os.Stdout.Write(p)
	}
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = os.Stdout.Write(p)
		done <- err
	}()
	select {
	case err := <-done:
		if errors.Is(err, syscall.EPIPE) {
			os.Exit(brokenPipeStatus)
		}
		return n, err
	case <-s.ctx.Done():
		// The abandoned write only reads p, and the program is about to end.
		return 0, context.Cause(s.ctx)
	}
}

// stdin lets an interrupt end a read from a silent pipe or terminal.
type stdin struct {
	ctx context.Context
	// An abandoned read may still finish, so it never gets the caller's buffer.
	buf [64 << 10]byte
}

func (s *stdin) Read(p []byte) (int, error) {
	if s.ctx.Err() != nil {
		return 0, context.Cause(s.ctx)
	}
	var (
		buf  = s.buf[:min(len(p), len(s.buf))]
		done = make(chan error, 1)
		n    int
	)
	go func() {
		var err error
		n, err = os.Stdin.Read(buf)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, buf[:n]), err
	case <-s.ctx.Done():
		return 0, context.Cause(s.ctx)
	}
}
