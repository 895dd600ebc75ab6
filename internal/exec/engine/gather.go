package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// whole reports whether the stage writes all its records as one part.
func (s *Stage) whole() bool {
	_, ok := s.Output.(taskext.Whole)
	return ok
}

// gather arranges for the last stage's records to reach one writer. A cluster's
// tasks cannot share one, so they store their records for a further stage to
// copy. It returns the stage that writes the output.
func (j *Job) gather(output taskext.Whole, env *Env) *Stage {
	last := j.Stages[len(j.Stages)-1]
	if last.Shuffle != nil {
		last.Shuffle.Reducers = 1
	}
	if !env.Cluster || last.Shuffle != nil && output.Remote() {
		return last
	}
	dir := StageDir(SpoolRoot, len(j.Stages)-1)
	last.Output = StoredOutput(dir)
	copier := &Stage{
		Inputs: []Input{{Stored: dir, Whole: true, Splits: func(ctx context.Context, env *task.Env) ([]task.Split, error) {
			files, err := storedFiles(ctx, env, dir)
			all := task.Split{Path: dir}
			for _, file := range files {
				all.Length += file.Size
			}
			return []task.Split{all}, err
		}}},
		Map: func(t *Task, to Sink) Mapper {
			return Mapper{Run: func(int) error { return t.copyStored(dir, to) }}
		},
		MapKey: last.Key, MapValue: last.Value, Key: last.Key, Value: last.Value,
		Output: output, Here: !output.Remote(), gathers: true,
	}
	j.Stages = append(j.Stages, copier)
	return copier
}

// storedFiles lists a stage's files by their number.
func storedFiles(ctx context.Context, env *task.Env, dir string) ([]storage.Info, error) {
	files, err := env.FS.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // The stage had no task.
	}
	slices.SortFunc(files, func(a, b storage.Info) int { return cmp.Or(len(a.Path)-len(b.Path), cmp.Compare(a.Path, b.Path)) })
	return files, err
}

func (t *Task) copyStored(dir string, to Sink) error {
	env := t.run.env.formatEnv(true)
	files, err := storedFiles(t.Context(), env, dir)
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
		var key, value []byte
		if key, value, err = file.Borrow(); err == nil {
			err = cmp.Or(to(key, value), t.failure())
			t.run.env.Monitor.advance(int64(len(key) + len(value)))
		}
	}
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a cut file.
		err = nil
	}
	return cmp.Or(err, file.Close())
}
