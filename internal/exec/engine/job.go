// Package engine runs jobs. A job is a list of stages, and a stage is planned
// into splits, mapped, and reduced. Run schedules those steps on one machine;
// on a cluster, Hadoop schedules them through the functions in remote.go.
package engine

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Job is a job with its types resolved and erased.
type Job struct {
	// Stages run in order. The last writes the job's output, and each of the
	// others stores SequenceFiles for a later one.
	Stages []*Stage
	Named  []*Named
}

// Stage is one pass over data: a map, and perhaps a shuffle and a reduce.
type Stage struct {
	Inputs []Input
	// Map returns a worker's mapper that writes to a sink, with no shuffle.
	Map func(t *Task, to Sink) Mapper
	// MapKey and MapValue describe what the mappers emit.
	MapKey, MapValue *writable.Descriptor
	// Shuffle is nil in a map-only stage.
	Shuffle *Shuffle
	Output  task.Output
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
	// Stored is the folder of the earlier stage whose result this is, if it is one.
	Stored string
	// Whole means that the mapper has state, so it must see a whole split in order.
	Whole bool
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
	// Reduce turns sorted records into output.
	Reduce  func(t *Task, from *shuffle.Reader, to Sink) error
	Cutting shuffle.Cutting
	// Optional means that a job with no reducers may leave the shuffle out.
	Optional bool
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

// Named is an extra output, whose files go beside the parts.
type Named struct {
	Name       string
	Output     task.Output
	Key, Value *writable.Descriptor
}

// Env is what a stage's steps run in.
type Env struct {
	task.Env
	// Memory is the budget in bytes.
	Memory int64
	// Reducers is the default number; 0 asks for none.
	Reducers int
	// Cluster means that tasks run on other machines.
	Cluster bool
	// StageFS holds the results that stages store for each other.
	StageFS storage.FileSystem
	// Scratch holds spilled runs.
	Scratch *Scratch
	// Skipped is nil unless bad records are to be skipped.
	Skipped *Skipped
	Monitor *Monitor
	Memo    *Memo

	// Create makes a file of the job's output, for this attempt.
	Create func(name string) (io.WriteCloser, error)
	// CreateStored makes a file in the folder of a stage that is not the last.
	CreateStored func(stage int, name string) (io.WriteCloser, error)
	// Attempt and Token are passed to output formats.
	Attempt, Token string
	// CheckInput, if set, may refuse a path that the job is about to read.
	CheckInput func(path string) error
	// OnPart, if set, is told the attempt name of each finished part of the output.
	OnPart func(attempt string)

	shared *sync.Map // side data, by its definition
}

// formatEnv returns what a format sees. Stored results are the engine's own
// files, which the job's properties do not apply to.
func (e *Env) formatEnv(stored bool) *task.Env {
	if !stored {
		return &e.Env
	}
	env := e.Env
	env.FS, env.Conf, env.Counters, env.OnWarning = e.StageFS, nil, nil, nil
	return &env
}

// ErrNoFolder is the error for an output that was given no path.
var ErrNoFolder = errors.New("the output has no folder")

// Output returns the job's output.
func (j *Job) Output() task.Output { return j.Stages[len(j.Stages)-1].Output }

// Prepare settles which stages reduce, and lets the outputs refuse the job.
// Every process calls it once, before anything else.
func (j *Job) Prepare(ctx context.Context, env *Env) error {
	env.shared = new(sync.Map)
	last := j.Stages[len(j.Stages)-1]
	if s := last.Shuffle; s != nil && s.Reducers == 0 && s.Optional && env.Reducers == 0 {
		last.Shuffle, last.Key, last.Value = nil, last.MapKey, last.MapValue
	}
	if whole, ok := last.Output.(taskext.Whole); ok {
		last = j.gather(whole, env)
	}
	if _, commits := last.Output.(task.Committer); last.Output.Dir() == "" && !commits {
		return ErrNoFolder
	} else if last.Output.Dir() == "" && len(j.Named) > 0 {
		return errors.New("named outputs need a job whose output is a folder")
	}
	if _, err := baseName(env); err != nil {
		return err
	}
	for _, named := range j.Named {
		if err := named.Output.Check(ctx, &env.Env, named.Key, named.Value); err != nil {
			return err
		}
	}
	return last.Output.Check(ctx, &env.Env, last.Key, last.Value)
}
