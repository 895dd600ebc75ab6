package engine

import (
	"context"

	"github.com/marfil/marfil/internal/exec/shuffle"
)

// RunMap runs one map task over a plan's splits. A map-only stage writes its parts
// through env. Any other passes one sorted run to send, in chunks, by ascending partition.
func (j *Job) RunMap(ctx context.Context, plan *Plan, env *Env, send func(partition int, chunk []byte) error) error {
	r := j.newStageRun(ctx, plan, env)
	defer r.release()
	if r.Shuffle == nil {
		return r.mapToParts()
	}
	return r.withShuffle(plan.Reducers, func(s *shuffle.Shuffle) error {
		if err := r.mapToShuffle(s); err != nil {
			return err
		}
		return r.sorting(s, func() error { return s.Export(send) })
	})
}

// RunReduce runs one reduce task, and writes its part through env. Receive
// returns the partition's chunks, those of each run together and in order, with
// startsRun set on a run's first, and then io.EOF.
func (j *Job) RunReduce(ctx context.Context, plan *Plan, partition int, env *Env, receive func() (chunk []byte, startsRun bool, err error)) error {
	r := j.newStageRun(ctx, plan, env)
	defer r.release()
	return r.withShuffle(1, func(s *shuffle.Shuffle) error {
		for {
			chunk, startsRun, err := receive()
			if isEOF(err) {
				return r.sorting(s, func() error { return r.reduce(s, partition, 1) })
			}
			if err == nil {
				err = s.Import(chunk, startsRun)
			}
			if err != nil {
				return err
			}
			env.Monitor.advance(0)
		}
	})
}
