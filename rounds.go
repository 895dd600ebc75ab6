package marfil

import (
	"context"
	"errors"
	"fmt"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/exec/progress"
	"github.com/marfil/marfil/task"
)

// roundError is the failure of a round. Unlike build's other errors, it is not
// taken for wrong usage.
type roundError struct {
	number int
	err    error
}

func (e *roundError) Error() string { return fmt.Sprintf("round %d: %v", e.number, e.err) }

func (e *roundError) Unwrap() error { return e.err }

// runRound is Args.Run.
func (p *program) runRound(ctx context.Context, job Job, last *engine.Env) (Result, error) {
	if p.flags.Cluster != "" {
		return Result{}, errors.New("--cluster cannot run a program that has rounds (Args.Run)")
	}
	number := int(p.rounds.Add(1))
	options := p.options
	options.Report = ""
	env, err := options.env()
	if err != nil {
		return Result{}, err
	}
	// The last job warns of the properties that no job has read.
	env.Conf, env.OnWarning = last.Conf, last.OnWarning
	display := progress.New(fmt.Sprintf("%s, round %d", p.name, number), p.stderr, p.flags.Quiet)
	display.Follow(env.Monitor)
	result, err := runWith(ctx, p.name, env, options, func() error { return execute(ctx, job, env, options) })
	display.Stop()
	switch {
	case len(p.paths) < 2 && (errors.Is(err, task.ErrNoPaths) || errors.Is(err, engine.ErrNoFolder)):
		return result, p.missingPaths()
	case result.Skipped:
		// Counters of zero would end a loop early, with a wrong answer.
		err = exit.Usagef("--if-exists skip cannot skip a round, whose counters are needed; use replace")
	case err != nil && ctx.Err() != nil:
		err = fmt.Errorf("interrupted: %w", context.Cause(ctx))
	}
	if err != nil {
		return result, &roundError{number, err}
	}
	display.Summarise(result.Counters, false)
	return result, nil
}
