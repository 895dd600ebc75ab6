// Package parallel runs work on several goroutines, and turns panics into errors.
package parallel

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
)

// Each calls do for items 0 to n-1, handed out in order to at most the given
// number of workers. It stops at the first error or panic, or when ctx ends.
func Each(ctx context.Context, workers, n int, do func(worker, item int) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var next atomic.Int64
	var group sync.WaitGroup
	for worker := range min(workers, n) {
		group.Go(func() {
			err := ErrGoexit
			defer func() {
				if err != nil {
					stop(err)
				}
			}()
			err = Guard(func() error {
				for item := int(next.Add(1)) - 1; item < n && ctx.Err() == nil; item = int(next.Add(1)) - 1 {
					if err := do(worker, item); err != nil {
						return err
					}
				}
				return nil
			})
		})
	}
	group.Wait()
	return context.Cause(ctx)
}

// ErrGoexit stands for a function that ended its goroutine, as t.Fatal does.
var ErrGoexit error = Panic{Value: "a function called runtime.Goexit"}

// Panic is a recovered panic.
type Panic struct {
	Value any
	// Stack holds the frames from the panic down to the first one of the engine's.
	Stack string
}

// Error gives the panic's value and stack.
func (p Panic) Error() string {
	return strings.TrimSpace(fmt.Sprintf("panic: %v\n%s", p.Value, p.Stack))
}

// Guard calls do, and returns a panic in it as a Panic.
func Guard(do func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = Recovered(value)
		}
	}()
	return do()
}

// Recovered describes the value that recover has just returned.
func Recovered(value any) Panic {
	lines := strings.Split(string(debug.Stack()), "\n")
	var kept []string
	for i, panicked := 1, false; i+1 < len(lines); i += 2 {
		function := lines[i]
		switch {
		case strings.HasPrefix(function, "panic("):
			panicked, kept = true, nil
		case !panicked:
		case len(kept) > 0 && strings.Contains(function, "/marfil/internal/"):
			panicked = false
		case len(kept) == 0 || !strings.Contains(function, "/marfil."):
			kept = append(kept, function, lines[i+1])
		}
	}
	return Panic{Value: value, Stack: strings.Join(kept, "\n")}
}
