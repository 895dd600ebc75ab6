package engine

import (
	"io"
	"sync"
	"sync/atomic"

	"github.com/marfil/marfil/internal/fs/pin"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// Env is what a stage's tasks run in.
type Env struct {
	task.Env
	// Memory is the budget in bytes.
	Memory int64
	// Reducers is the default number; 0 asks for none.
	Reducers int
	// Cluster means that tasks run on other machines.
	Cluster bool
	// Attempt is unique to this run, or to a cluster task's try.
	Attempt string

	// Files takes the files of the job's outputs.
	Files Files
	// Store holds the results that stages leave for each other.
	Store storage.FileSystem
	// Scratch holds what does not fit in memory.
	Scratch *Scratch
	// Skipped is nil unless bad records are to be skipped.
	Skipped *Skipped
	Monitor *Monitor
	Memo    *Memo
	// Witness, if set, notes the files that side values are made from.
	Witness *Witness
	// Trial is set in a unit test of a job.
	Trial *Trial

	shared    *sharedValues
	lastSlots *atomic.Int64
}

// Files is where tasks write the outputs, which it knows by their index.
type Files interface {
	Create(output int, name string) (io.WriteCloser, error)
	// Finished is told the attempt name of each part that is complete.
	Finished(output int, attempt string)
}

// storeEnv is what the engine's own files are read and written with. The job's
// properties do not apply to them.
func (e *Env) storeEnv() *task.Env {
	return &task.Env{FS: e.Store, SplitSize: e.SplitSize, Workers: e.Workers}
}

// pinned returns surroundings in which a split's file is the one that was planned.
func pinned(env *task.Env, split task.Split) *task.Env {
	if split.Version == "" {
		return env
	}
	own := *env
	own.FS = pin.FS(env.FS, split.Path, split.Version)
	return &own
}

// sharedValues are side values, by their definition.
type sharedValues struct{ loads sync.Map }

func (s *sharedValues) get(key any, load func() (any, error)) (any, error) {
	once, ok := s.loads.Load(key)
	if !ok {
		once, _ = s.loads.LoadOrStore(key, sync.OnceValues(load))
	}
	return once.(func() (any, error))()
}
