package driver

import (
	"bytes"
	"context"
	"encoding/gob"
	"os"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/exec/yarn"
	"github.com/marfil/marfil/internal/format/taskext"
)

// A cluster task starts with no arguments, because a node shows command lines to
// everyone. It gets them here, in time for a main that picks its job by them.
func init() {
	if t := yarn.Current(); t != nil {
		os.Args = t.Command.Process
	}
}

// Arguments returns own, but in a cluster's task the submitting Command's.
func Arguments(own []string) []string {
	if t := yarn.Current(); t != nil {
		return t.Command.Arguments
	}
	return own
}

// replay runs the program in a task, up to the job that the task belongs to. It
// does not return.
func (s *Session) replay(program func(*Session) (Job, error)) {
	s.task.Serve(func() error {
		if err := gob.NewDecoder(bytes.NewReader(s.task.Rounds())).Decode(&s.rounds); err != nil {
			return err
		}
		job, err := program(s)
		if err != nil {
			return err
		}
		return s.serve(job)
	})
}

// serve does this process's share of a job.
func (s *Session) serve(job Job) error {
	env := s.env
	// A signal means that YARN is taking the container away, not that the task has failed.
	ctx := taskext.WithMemo(context.WithoutCancel(s.ctx), env.Memo)
	if err := s.task.Adapt(ctx, env); err != nil {
		return err
	}
	defer collectReleases(env)()
	defer tuneCollector(env.Memory, false)()
	prepared, err := job.prepare(ctx, env)
	if err != nil {
		return err
	}
	return s.task.Run(ctx, prepared, env)
}

func (s *Session) connect() (err error) {
	if s.client == nil {
		s.client, err = yarn.Connect(s.ctx, yarn.Settings{
			Command: yarn.Command{Name: s.Name, Process: os.Args, Arguments: s.Arguments},
			Conf:    s.env.Conf, Memory: s.options.Memory, Workers: s.options.Workers, TempDir: s.options.TempDir,
			Note: s.display.Note,
		})
	}
	return err
}

func (s *Session) disconnect() {
	if s.client != nil {
		s.client.Close()
	}
}

func (s *Session) runOnCluster(ctx context.Context, job Job, local *engine.Env, options Options) error {
	if err := s.connect(); err != nil {
		return err
	}
	var rounds bytes.Buffer
	if err := gob.NewEncoder(&rounds).Encode(s.rounds); err != nil {
		return err
	}
	s.client.Rounds = rounds.Bytes()
	env := *local // The report is still written to a local file.
	env.FS, env.Cluster = s.client.FS(), true
	prepared, err := job.prepare(ctx, &env)
	if err != nil {
		return err
	}
	return s.client.Explain(runOn(ctx, s.client.NewExecutor(options.NoSync), prepared, &env, options))
}
