package engine

import (
	"bytes"
	"context"
	"math"
	"sync/atomic"

	"github.com/marfil/marfil/internal/base/parallel"
)

const (
	sampledSplits      = 256
	minSampleSplitSize = 4 << 10
	sampledRecords     = 1 << 17
	sampleBytes        = 8 << 20
)

// sampleCuts maps the first records of evenly spaced splits, and picks the keys
// that divide them evenly. It cuts splits of its own, so that the job's split
// size has no bearing on the parts.
func (p planner) sampleCuts(ctx context.Context, plan *Plan, jobEnv *Env) (cuts [][]byte, err error) {
	s, env := p.stage, *jobEnv
	env.Counters, env.OnWarning, env.Monitor, env.SplitSize = nil, nil, nil, math.MaxInt64/4
	if env.Skipped != nil {
		env.Skipped = &Skipped{Limit: math.MaxInt64, Damaged: env.Skipped.Damaged}
	}
	splits, err := p.splits(ctx, &env, false)
	if err != nil {
		return nil, err
	}
	env.SplitSize = max(totalLength(splits)/sampledSplits, minSampleSplitSize)
	if splits, err = p.splits(ctx, &env, false); err != nil {
		return nil, err
	}
	samples := make([]keySample, min(len(splits), sampledSplits))
	run := p.job.newStageRun(ctx, plan, &env)
	defer run.release()
	var next atomic.Int64
	err = run.eachWorker(len(samples), func(t *Task) (err error) {
		t.sampling = true
		for i := int(next.Add(1)) - 1; i < len(samples) && err == nil; i = int(next.Add(1)) - 1 {
			samples[i] = keySample{stride: 1, room: sampleBytes / len(samples)}
			f := &feed{Split: splits[i*len(splits)/len(samples)], limit: int64(sampledRecords / len(samples)), files: run.newFiles(nil, 'm', 0)}
			err = t.mapSplit(s.Map(t, samples[i].add), f)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var keys [][]byte
	for _, sample := range samples {
		keys = append(keys, sample.keys...)
	}
	err = parallel.Guard(func() error {
		cuts = s.Shuffle.Order.Cuts(keys, plan.Reducers)
		return nil
	})
	return cuts, err
}

// keySample keeps evenly spaced keys within a bound on their bytes.
type keySample struct {
	keys                     [][]byte
	seen, stride, size, room int
}

func (s *keySample) add(key, _ []byte) error {
	const overhead = 32
	if s.seen++; s.seen%s.stride != 0 {
		return nil
	}
	s.keys, s.size = append(s.keys, bytes.Clone(key)), s.size+len(key)+overhead
	if s.size > s.room && len(s.keys) > 1 {
		kept := s.keys[:0]
		for i := 1; i < len(s.keys); i += 2 {
			kept = append(kept, s.keys[i])
		}
		s.keys, s.size, s.stride = kept, s.size/2, 2*s.stride
	}
	return nil
}

func totalLength(splits []Split) (total int64) {
	for _, split := range splits {
		total += split.Length
	}
	return total
}
