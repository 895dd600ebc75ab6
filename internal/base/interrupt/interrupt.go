// Package interrupt turns Ctrl-C and SIGTERM into the end of a context.
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// echo is how long further signals count as the first. A terminal and a wrapper
// such as timeout or sudo often both deliver it.
const echo = time.Second

// Context returns a context that the first signal ends, so that the program can
// clean up. A later one ends the program at once. It is for main, to call once.
func Context() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { time.AfterFunc(echo, stop) })
	// A closed stderr must not kill a job. Ignoring the signal instead would be
	// inherited by the scripts of a Streaming job.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return ctx
}
