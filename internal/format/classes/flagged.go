package classes

import (
	"context"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/task"
)

// Flagged returns the key's and the value's class, or nil where the flags say nothing.
func Flagged(ctx context.Context, env *task.Env) (both [2]*datum.Class, err error) {
	flags, err := Read(ctx, env)
	for side := 0; side < len(both) && err == nil; side++ {
		both[side], err = flags.Class(side, "", "")
	}
	return both, err
}
