package engine

import (
	"context"
	"io"

	"github.com/marfil/marfil/internal/exec/shuffle"
)

// RunMap runs one map task over the given splits of a planned stage; the plan's
// own list of splits is not needed. A map-only stage writes its parts through
// env. Any other passes one sorted run to send, in chunks, by ascending partition.
func (j *Job) RunMap(ctx context.Context, stage int, plan *Plan, splits []Split, env *Env, send func(partition int, chunk []byte) error) error {
	r := j.newStageRun(ctx, stage, env)
	defer r.stop(nil)
	if r.Shuffle == nil {
		return r.mapToParts(splits)
	}
	return r.withShuffle(plan.Reducers, plan.Cuts,
		func(s *shuffle.Shuffle) error { return r.mapToShuffle(splits, s) },
		func(s *shuffle.Shuffle) error { return s.Export(send) })
}

// RunReduce runs one reduce task, and writes its part through env. Receive
// returns the partition's chunks, those of each run together and in order, with
// startsRun set on a run's first, and then io.EOF.
func (j *Job) RunReduce(ctx context.Context, stage, partition int, env *Env, receive func() (chunk []byte, startsRun bool, err error)) error {
	r := j.newStageRun(ctx, stage, env)
	defer r.stop(nil)
	fill := func(s *shuffle.Shuffle) error {
		for {
			chunk, startsRun, err := receive()
			if err == io.EOF { //nolint:errorlint // A wrapped EOF is a broken link.
				return nil
			}
			if err == nil {
				err = s.Import(chunk, startsRun)
			}
			if err != nil {
				return err
			}
			env.Monitor.advance(0)
		}
	}
	return r.withShuffle(1, nil, fill, func(s *shuffle.Shuffle) error { return r.reduce(s, partition, 1) })
}
