package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/task"
)

// Plan is how a stage divides into tasks. It holds only data, so that it can travel.
type Plan struct {
	// Splits are in order of task number.
	Splits []Split
	// Reducers is 0 for a map-only stage.
	Reducers int
	// Cuts are the first keys of the partitions after the first, for a total order.
	Cuts [][]byte
}

// Split is the input of one map task.
type Split struct {
	task.Split
	// Input is the index in Stage.Inputs.
	Input int
	// Rank is the place in input order, which orders the values of a key.
	Rank int
	// Task is the place by falling size, which names the task's files.
	Task int
}

func (s Split) String() string { return fmt.Sprintf("%s:%d+%d", s.Path, s.Start, s.Length) }

// Plan cuts a stage's inputs into splits. Earlier stages must have finished.
func (j *Job) Plan(ctx context.Context, stage int, env *Env) (*Plan, error) {
	s := j.Stages[stage]
	hidden := (s.Shuffle != nil || s.whole()) && !env.Cluster && env.SplitSize == 0 && len(j.Named) == 0
	splits, err := s.splits(ctx, env, hidden)
	if err != nil {
		return nil, err
	}
	if err := checkInputs(s, splits, env); err != nil {
		return nil, err
	}
	if !s.gathers {
		env.Counters.Add(InputSplits, int64(len(splits)))
	}
	slices.SortStableFunc(splits, func(a, b Split) int { return cmp.Compare(b.Length, a.Length) })
	for i := range splits {
		splits[i].Task = i
	}
	plan := &Plan{Splits: splits}
	if s.Shuffle == nil {
		return plan, nil
	}
	plan.Reducers = cmp.Or(s.Shuffle.Reducers, env.Reducers, 1)
	if err := CheckReducers(plan.Reducers); err != nil {
		return nil, err
	}
	if s.Shuffle.NewPartitioner == nil && plan.Reducers > 1 {
		plan.Cuts, err = j.sampleCuts(ctx, stage, env, plan.Reducers)
	}
	return plan, err
}

// splits lists a stage's splits in input order.
func (s *Stage) splits(ctx context.Context, env *Env, hidden bool) (all []Split, err error) {
	for i, input := range s.Inputs {
		ctx := ctx
		if hidden && !input.Whole {
			ctx = taskext.HideSplits(ctx)
		}
		splits, err := input.Splits(ctx, env.formatEnv(input.Stored != ""))
		if err != nil {
			return nil, err
		}
		all = slices.Grow(all, len(splits))
		for _, split := range splits {
			all = append(all, Split{Split: split, Input: i, Rank: len(all)})
		}
	}
	return all, nil
}

func checkInputs(s *Stage, splits []Split, env *Env) error {
	for i, split := range splits {
		input := s.Inputs[split.Input]
		if env.CheckInput != nil && input.Stored == "" && (i == 0 || split.Path != splits[i-1].Path) {
			if err := env.CheckInput(input.FileBehind(split.Split)); err != nil {
				return err
			}
		}
	}
	return nil
}

// FileBehind returns the function that tells which file holds a split of the input.
func FileBehind(input any) func(task.Split) string {
	if backed, ok := input.(taskext.FileBacked); ok {
		return backed.FileBehind
	}
	return func(split task.Split) string { return split.Path }
}

// CheckReducers refuses more reducers than a shuffle has partitions.
func CheckReducers(n int) error {
	if n > shuffle.MaxPartitions {
		return fmt.Errorf("%d reducers are more than the limit of %d", n, shuffle.MaxPartitions)
	}
	return nil
}
