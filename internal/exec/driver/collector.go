package driver

import (
	"runtime"
	"runtime/debug"
	"time"
)

// tuneCollector keeps a ballast: a block that is never touched, so it takes no memory.
// The collector, which would run for every 4 MB of input, then runs several times less
// often. Making the block would start a collection, so that is put off for as long as
// a tiny job takes. Frugal keeps garbage to a fifth of the heap.
func tuneCollector(budget int64, frugal bool) (restore func()) {
	usual := debug.SetGCPercent(-1)
	if usual < 0 {
		return func() {} // The user has turned it off, or another job for a moment.
	}
	ballast, percent, resumed := make([]byte, min(budget/16, 64<<20)), usual, make(chan struct{})
	if frugal {
		percent = 20
	}
	timer := time.AfterFunc(10*time.Millisecond, func() {
		debug.SetGCPercent(percent)
		close(resumed)
	})
	return func() {
		if !timer.Stop() {
			<-resumed
		}
		debug.SetGCPercent(usual)
		runtime.KeepAlive(ballast)
	}
}
