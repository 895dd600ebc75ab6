// Package engine runs jobs. A job is a list of stages, of which some store their
// records for later ones and the rest write outputs. The scheduler plans each stage
// into splits and has an Executor run it: this machine's, or a cluster's, whose
// tasks come back through the functions in remote.go.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Job is a job with its types resolved and erased.
type Job struct {
	// Stages run in order. Those that write outputs come last.
	Stages  []*Stage
	Outputs []*Output
	Named   []*Named
	Loops   []Loop
}

// Output is one of a job's outputs.
type Output struct {
	task.Output
	// Key and Value describe its records. Prepare sets them.
	Key, Value *writable.Descriptor

	partitionDepth int // levels of name=value folders
}

// NoOutput is the Output of a stage that stores its records.
const NoOutput = -1

// Stage is one pass over data: a map, and perhaps a shuffle and a reduce.
type Stage struct {
	Inputs []Input
	// Sides are the stages whose results its functions read as side values.
	Sides []int
	// Map returns a worker's mapper that writes to a sink, with no shuffle.
	Map func(t *Task, to Sink) Mapper
	// MapKey and MapValue describe what the mappers emit.
	MapKey, MapValue *writable.Descriptor
	// Shuffle is nil in a map-only stage.
	Shuffle *Shuffle
	// Output is an index in Job.Outputs, or NoOutput.
	Output int
	// Key and Value describe what the stage writes.
	Key, Value *writable.Descriptor
	// Here means that the stage cannot leave the process that started the job.
	Here bool

	gathers bool // it only copies what the stage before has stored
}

// Input is one of a stage's sources.
type Input struct {
	Splits func(ctx context.Context, env *task.Env) ([]task.Split, error)
	// FileBehind is as in taskext.FileBacked.
	FileBehind func(task.Split) string
	// Stored is set, in place of those two, for an earlier stage's result.
	Stored *StoredInput
	// Whole means that the mapper has state, so it must see a whole split in order.
	Whole bool
	// Steps are what its records go through.
	Steps []Step
}

// Step is one call of the job API.
type Step struct {
	Name string
	// At is the file and line of the call, unless marfil itself made it.
	At string
}

func (s Step) String() string {
	if s.At == "" {
		return s.Name
	}
	return s.Name + " at " + s.At
}

// Blame names a user's step before its error.
func (s Step) Blame(err error) error {
	if err == nil || s.At == "" {
		return err
	}
	return fmt.Errorf("%s: %w", s, err)
}

// Shuffle is the second half of a stage.
type Shuffle struct {
	Order shuffle.Order
	// Reducers is 0 to take the job's default.
	Reducers int
	// NewPartitioner is nil when partitions are ranges of keys, found by sampling.
	NewPartitioner func(reducers int) func(key []byte) int
	// Map returns a worker's mapper that feeds the shuffle.
	Map func(t *Task, to *shuffle.Writer) Mapper
	// Reduce turns the task's sorted records into output.
	Reduce func(t *Task, to Sink) error
	// ReduceFolded is set if only a fold reads the result. It returns a worker's
	// Reduce that folds the records before they are stored, in the given memory.
	ReduceFolded func(t *Task, memory *shuffle.Writer, to Sink) Mapper
	// Join is set if the reduce is one.
	Join    *Join
	Cutting shuffle.Cutting
	// Optional means that a job with no reducers may leave the shuffle out.
	Optional bool
	// Steps are the reduce and the maps that follow it.
	Steps []Step
	// Stateful means that one of those maps has state.
	Stateful bool
}

// Mapper is one worker's side of a stage's map.
type Mapper struct {
	// Run maps the task's split, which belongs to the given input.
	Run func(input int) error
	// Flush, if set, passes on what a fold or combiner still holds.
	Flush func() error
}

// Sink receives serialised records, which it does not keep.
type Sink func(key, value []byte) error

// Named is an extra output, whose files go beside the parts of the output Beside.
type Named struct {
	Name       string
	Output     task.Output
	Beside     int
	Key, Value *writable.Descriptor
}

// Loop is a range of stages that runs again and again. After each round, the
// result of the stage Last takes the place of that of the stage State.
type Loop struct {
	Step               Step
	State, First, Last int
	MaxRounds          int
	// Done, if set, is given each round's own counters, and may end the loop.
	Done func(counters map[string]int64) bool
}

func (j *Job) loopOf(stage int) *Loop {
	for i, loop := range j.Loops {
		if loop.First <= stage && stage <= loop.Last {
			return &j.Loops[i]
		}
	}
	return nil
}

// ErrNoFolder is the error for an output that was given no path.
var ErrNoFolder = errors.New("the output has no folder")

// Prepare settles which stages reduce, and lets the outputs refuse the job.
// Every process calls it once, before anything else.
func (j *Job) Prepare(ctx context.Context, env *Env) error {
	env.shared = new(sharedValues)
	if _, err := baseName(env); err != nil {
		return err
	}
	for i, stage := range j.Stages {
		if stage.Output == NoOutput {
			continue
		}
		if env.Reducers == 0 {
			j.dropShuffle(stage, env)
		}
		out := j.Outputs[stage.Output]
		out.Key, out.Value = stage.Key, stage.Value
		if whole, ok := out.Output.(taskext.Whole); ok {
			j.gather(i, whole, env)
		}
	}
	for _, named := range j.Named {
		if j.Outputs[named.Beside].Dir() == "" {
			return errors.New("named outputs need a job whose output is a folder")
		}
		if err := named.Output.Check(ctx, &env.Env, named.Key, named.Value); err != nil {
			return err
		}
	}
	for i, out := range j.Outputs {
		if err := cmp.Or(out.check(ctx, env), checkApart(out, j.Outputs[:i])); err != nil {
			return err
		}
	}
	return nil
}

func (j *Job) dropShuffle(stage *Stage, env *Env) {
	s := stage.Shuffle
	if s == nil {
		return
	}
	if s.Reducers != 0 || !s.Optional {
		env.Warnf("asking for no reducers has no effect here: the last reduce sets its own number, or a further step needs its result")
		return
	}
	stage.Shuffle, stage.Key, stage.Value = nil, stage.MapKey, stage.MapValue
	for _, input := range stage.Inputs {
		if input.Stored != nil && j.Stages[input.Stored.Stage].Shuffle != nil {
			j.Stages[input.Stored.Stage].Shuffle.ReduceFolded = nil
		}
	}
}

func (o *Output) check(ctx context.Context, env *Env) error {
	if _, commits := o.Output.(task.Committer); o.Dir() == "" && !commits {
		return ErrNoFolder
	}
	return o.Check(context.WithValue(ctx, partitionDepthKey{}, &o.partitionDepth), &env.Env, o.Key, o.Value)
}

// checkApart refuses outputs of which one would replace or block another.
func checkApart(out *Output, others []*Output) error {
	clean := func(dir string) string {
		if absolute, err := filepath.Abs(dir); err == nil {
			dir = absolute
		}
		return path.Clean(filepath.ToSlash(dir)) + "/"
	}
	for _, other := range others {
		a, b := clean(out.Dir()), clean(other.Dir())
		if out.Dir() != "" && other.Dir() != "" && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) {
			return fmt.Errorf("the outputs %s and %s overlap: give each a folder of its own, side by side", other.Dir(), out.Dir())
		}
	}
	return nil
}
