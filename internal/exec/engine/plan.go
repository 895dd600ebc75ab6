package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/task"
)

// Plan is one run of a stage. It holds only data, so that it can travel.
type Plan struct {
	// Stage is the index in Job.Stages. Round counts from 1 in a loop, and is 0 outside.
	Stage, Round int
	// Step counts the stages that have run, this one too.
	Step int
	// Splits are in order of task number.
	Splits []Split
	// Reducers is 0 for a map-only stage.
	Reducers int
	// Cuts are the first keys of the partitions after the first, for a total order.
	Cuts [][]byte
	// Sides are the files of the stages that it reads as side values.
	Sides map[int][]task.Split

	// Dir is a new folder in the store, where the stage's records go under DataName.
	Dir string
	// Aside, if set, is the folder in the store that takes skipped records, and the
	// files for other outputs than the stage's own. The scheduler delivers them.
	Aside string
	// Token is what the Setup of the stage's output returned.
	Token string
	// Replaced are the folders that the job replaces, and so must not read.
	Replaced []string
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
	// Source, in a stored result, tells of the task that wrote the file.
	Source *Source
}

// Source is the task that wrote a stored file.
type Source struct {
	Reducing bool
	Number   int
	// Split is the input of a map task.
	Split task.Split
}

func (s Split) String() string { return fmt.Sprintf("%s:%d+%d", s.Path, s.Start, s.Length) }

// shown is the split as a user's function sees it.
func (s Split) shown() task.Split {
	if s.Source != nil {
		return s.Source.Split
	}
	return s.Split
}

// planner cuts one stage's inputs into splits.
type planner struct {
	job     *Job
	stage   *Stage
	results map[int]*result
}

func (p planner) fill(ctx context.Context, plan *Plan, env *Env) (err error) {
	s := p.stage
	if plan.Splits, err = p.splits(ctx, env, p.hidesSplits(env)); err != nil {
		return err
	}
	for i, input := range s.Inputs {
		if input.Stored == nil && len(plan.Replaced) > 0 {
			if err := refuseReplaced(ctx, env, plan.Replaced, splitsOf(plan.Splits, i), input.FileBehind); err != nil {
				return err
			}
		}
	}
	if !s.gathers {
		env.Counters.Add(InputSplits, int64(len(plan.Splits)))
	}
	slices.SortFunc(plan.Splits, func(a, b Split) int { return cmp.Or(cmp.Compare(b.shown().Length, a.shown().Length), byRank(a, b)) })
	for i := range plan.Splits {
		plan.Splits[i].Task = i
	}
	plan.Sides = map[int][]task.Split{}
	for _, side := range s.Sides {
		plan.Sides[side] = p.results[side].files()
	}
	if s.Shuffle == nil {
		return nil
	}
	plan.Reducers = s.Shuffle.reducers(env)
	if err := CheckReducers(plan.Reducers); err != nil {
		return err
	}
	if s.Shuffle.NewPartitioner == nil && plan.Reducers > 1 {
		plan.Cuts, err = p.sampleCuts(ctx, plan, env)
	}
	return err
}

func (s *Shuffle) reducers(env *Env) int { return cmp.Or(s.Reducers, env.Reducers, 1) }

func (p planner) hidesSplits(env *Env) bool {
	return (p.stage.Shuffle != nil || p.job.whole(p.stage)) && !env.Cluster && env.SplitSize == 0 && len(p.job.Named) == 0
}

// splits lists the stage's splits in input order.
func (p planner) splits(ctx context.Context, env *Env, hidden bool) (all []Split, err error) {
	for i, input := range p.stage.Inputs {
		var splits []Split
		if input.Stored != nil {
			splits, err = p.results[input.Stored.Stage].splits(ctx, env.storeEnv(), input.Stored.Cut)
		} else {
			splits, err = input.list(ctx, env, hidden)
		}
		if err != nil {
			return nil, err
		}
		all = slices.Grow(all, len(splits))
		for _, split := range splits {
			split.Input, split.Rank = i, len(all)
			all = append(all, split)
		}
	}
	return all, nil
}

func (in Input) list(ctx context.Context, env *Env, hidden bool) ([]Split, error) {
	if hidden && !in.Whole {
		ctx = taskext.HideSplits(ctx)
	}
	own, err := in.Splits(ctx, &env.Env)
	splits := make([]Split, len(own))
	for i, split := range own {
		splits[i].Split = split
	}
	return splits, err
}

func splitsOf(splits []Split, input int) (own []task.Split) {
	for _, split := range splits {
		if split.Input == input {
			own = append(own, split.Split)
		}
	}
	return own
}

// refuseReplaced keeps a job from replacing a folder that holds one of its inputs.
func refuseReplaced(ctx context.Context, env *Env, dirs []string, splits []task.Split, fileBehind func(task.Split) string) error {
	for _, dir := range dirs {
		contains := commit.ContainsFunc(ctx, env.FS, dir)
		for i, split := range splits {
			path := fileBehind(split)
			if path == "" || i > 0 && split.Path == splits[i-1].Path {
				continue
			}
			if inside, err := contains(path); err != nil {
				return err
			} else if inside {
				return fmt.Errorf("refusing to replace %s, which holds the input %s", dir, path)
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
	return func(split task.Split) string {
		file, _ := taskext.FileBehind(split)
		return file
	}
}

// CheckReducers refuses more reducers than a shuffle has partitions.
func CheckReducers(n int) error {
	if n > shuffle.MaxPartitions {
		return fmt.Errorf("%d reducers are more than the limit of %d", n, shuffle.MaxPartitions)
	}
	return nil
}
