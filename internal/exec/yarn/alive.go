package yarn

import (
	"context"
	"os"

	"github.com/marfil/marfil/internal/exec/yarn/link"
)

// Alive tells Hadoop that the task is at work, though no record may have passed.
func (t *Task) Alive(ctx context.Context) {
	_ = t.link.Do(ctx, link.Alive) // a broken link shows elsewhere
}

// AttemptID returns Hadoop's name for the attempt that this process makes, or "".
func AttemptID() string { return os.Getenv("MARFIL_YARN_ATTEMPT") }
