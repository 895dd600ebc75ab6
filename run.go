package marfil

import (
	"context"

	"github.com/marfil/marfil/internal/exec/driver"
)

// Result is what a run has to tell, apart from its output.
type Result struct {
	// Counters holds the built-in counters, such as MAP_INPUT_RECORDS, and the job's own.
	Counters map[string]int64
	// Skipped means that nothing was done, as the output was finished already.
	Skipped bool
}

// Run runs a job on this machine. When it returns, the output is whole, or it is
// as it was before. Run prints nothing and changes no global setting, and several
// may be under way at once.
func Run(ctx context.Context, job Job, options Options) (Result, error) {
	result, err := driver.Run(ctx, driver.Job(job), options.forDriver())
	return Result(result), err
}
