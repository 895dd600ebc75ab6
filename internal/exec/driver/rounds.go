package driver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/marfil/marfil/internal/conf/exit"
)

// RoundError is the failure of a round.
type RoundError struct {
	Number int
	Err    error
}

// Error names the round and the cause.
func (e *RoundError) Error() string { return fmt.Sprintf("round %d: %v", e.Number, e.Err) }

// Unwrap returns the cause.
func (e *RoundError) Unwrap() error { return e.Err }

// existingRound leaves out of a refusal the advice to skip, which a round cannot follow.
type existingRound struct{ error }

func (e existingRound) Error() string {
	return strings.Replace(e.error.Error(), "--if-exists skip or ", "", 1)
}

func (e existingRound) Unwrap() error { return e.error }

// round is what came of a round, as a cluster's tasks are told it.
type round struct {
	Result  Result
	Failure string
}

// Round runs a job that comes before the program's last. In a cluster's task, a
// round that has finished only returns what it returned to the client.
func (s *Session) Round(job Job) (Result, error) {
	number, err := s.beginRound()
	if err != nil {
		return Result{}, &RoundError{number, err}
	}
	if s.task != nil {
		return s.replayRound(number, job)
	}
	if s.Flags.Explain {
		return Result{}, &RoundError{number, s.explain(job)}
	}
	result, err := s.runRound(number, job)
	done := round{Result: result}
	if err != nil {
		done.Failure, err = err.Error(), &RoundError{number, err}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rounds = append(s.rounds, done)
	return result, err
}

func (s *Session) beginRound() (number int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Flags.Cluster != "" && s.started > len(s.rounds) {
		return s.started + 1, errors.New("on a cluster, rounds must run one after another")
	}
	s.started++
	return s.started, nil
}

func (s *Session) replayRound(number int, job Job) (Result, error) {
	if number > len(s.rounds) {
		s.task.Serve(func() error { return s.serve(job) })
	}
	done := s.rounds[number-1]
	if done.Failure != "" {
		return done.Result, &RoundError{number, errors.New(done.Failure)}
	}
	return done.Result, nil
}

func (s *Session) runRound(number int, job Job) (Result, error) {
	options := s.options
	if options.Report = ""; options.Resume != "" {
		return Result{}, exit.Usagef("--resume cannot go on from the rounds of Args.Run, which are jobs of their own; it can with a Loop")
	}
	env, err := options.env()
	if err != nil {
		return Result{}, err
	}
	// The last job warns of the properties that no job has read.
	env.Conf, env.OnWarning = s.env.Conf, s.env.OnWarning
	display := s.newDisplay(fmt.Sprintf("%s, round %d", s.Name, number))
	result, err := s.run(job, env, options, display)
	switch {
	case result.Skipped:
		// Counters of zero would end a loop early, with a wrong answer.
		return result, exit.Usagef("--if-exists skip cannot skip a round, whose counters are needed; use replace")
	case err != nil && s.ctx.Err() != nil:
		return result, fmt.Errorf("interrupted: %w", context.Cause(s.ctx))
	case errors.Is(err, fs.ErrExist):
		return result, existingRound{err}
	case err == nil:
		display.Summarise(result.Counters, false)
	}
	return result, err
}
