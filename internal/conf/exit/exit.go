// Package exit maps errors to the exit statuses of every marfil program.
package exit

import (
	"errors"
	"fmt"
)

// Exit statuses.
const (
	OK      = 0
	Failure = 1
	Usage   = 2
)

// Reported is an exit status whose cause has been printed already.
type Reported int

// Error states the status.
func (r Reported) Error() string { return fmt.Sprintf("exit status %d", int(r)) }

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usagef returns an error that stands for a wrong command line.
func Usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// Status returns the exit status for err.
func Status(err error) int {
	var reported Reported
	switch {
	case err == nil:
		return OK
	case errors.As(err, &reported):
		return int(reported)
	case errors.As(err, new(usageError)):
		return Usage
	}
	return Failure
}
