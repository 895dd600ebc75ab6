package engine

import (
	"cmp"

	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/task"
)

// whole reports whether a stage writes all its records as one part.
func (j *Job) whole(s *Stage) bool {
	if s.Output == NoOutput {
		return false
	}
	_, ok := j.Outputs[s.Output].Output.(taskext.Whole)
	return ok
}

// gather arranges for a stage's records to reach one writer. A cluster's tasks
// cannot share one, so they store their records for a further stage to copy.
func (j *Job) gather(index int, output taskext.Whole, env *Env) {
	stage := j.Stages[index]
	if stage.Shuffle != nil {
		stage.Shuffle.Reducers = 1
	}
	if !env.Cluster || stage.Shuffle != nil && output.Remote() {
		return
	}
	j.Stages = append(j.Stages, &Stage{
		Inputs: []Input{{Stored: &StoredInput{Stage: index, Cut: Together}, Whole: true}},
		Map: func(t *Task, to Sink) Mapper {
			return Mapper{Run: func(int) error { return t.copyStored(t.Split.Path, to) }}
		},
		MapKey: stage.Key, MapValue: stage.Value, Key: stage.Key, Value: stage.Value,
		Output: stage.Output, Here: !output.Remote(), gathers: true,
	})
	stage.Output = NoOutput
}

func (t *Task) copyStored(dir string, to Sink) error {
	env := t.run.env.storeEnv()
	files, err := listSorted(t.Context(), env.FS, dir)
	for i := 0; i < len(files) && err == nil; i++ {
		err = t.copyFile(env, files[i].Path, to)
	}
	return err
}

func (t *Task) copyFile(env *task.Env, path string, to Sink) error {
	file, err := openStored(t.Context(), env, path)
	if err != nil {
		return err
	}
	for err == nil {
		var block []byte
		if _, block, err = file.Borrow(); err == nil {
			t.passBlock(block, to)
			t.run.env.Monitor.advance(int64(len(block)))
			err = t.failure()
		}
	}
	if isEOF(err) {
		err = nil
	}
	return cmp.Or(err, file.Close())
}
