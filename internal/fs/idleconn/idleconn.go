// Package idleconn dials connections that fail when the other end falls silent,
// so that a server that hangs cannot hang a job.
package idleconn

import (
	"context"
	"net"
	"time"
)

// connectTime is Hadoop's default for ipc.client.connect.timeout.
const connectTime = 20 * time.Second

// Dialer returns a dial function whose connections let a read or write wait for
// at most limit since the last one began.
func Dialer(limit time.Duration) func(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: min(limit, connectTime)}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		c, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return conn{c, limit}, nil
	}
}

type conn struct {
	net.Conn
	limit time.Duration
}

// Both directions move both deadlines: a reply is not late while its request is
// still being sent. SetDeadline fails only where the call after it does too.

func (c conn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit))
	return c.Conn.Read(p)
}

func (c conn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit))
	return c.Conn.Write(p)
}
