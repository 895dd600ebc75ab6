package yarn

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"strings"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/storage"
)

// The files that are shipped to each task's working directory.
const (
	binaryName = "marfil-job"
	specName   = "marfil-stage.json"
)

// privateDir is where, beside the parts, tasks put what is not output. It goes
// before the commit.
const privateDir = "_marfil"

func reportsName(stage int) string { return fmt.Sprintf("%s/reports-%d", privateDir, stage+1) }

func skippedName(stage, rank int) string {
	return fmt.Sprintf("%s/skipped-%d/%d", privateDir, stage+1, rank)
}

// storedName turns a path under engine.SpoolRoot into a name inside the output.
func storedName(path string) string { return privateDir + strings.TrimPrefix(path, engine.SpoolRoot) }

// Command is what a task needs to rebuild the job. It may hold passwords, so it
// travels among the job's credentials.
type Command struct {
	// Name is the job's name.
	Name string
	// Process is os.Args, and Arguments the job's own share of it.
	Process, Arguments []string
}

// encode uses gob, because an argument need not be UTF-8.
func (c Command) encode() ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(c)
	return b.Bytes(), err
}

func (c *Command) decode(data []byte) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(c) }

// stageSpec is what all tasks of a stage have in common.
type stageSpec struct {
	// Shape guards against a binary that builds another job.
	Shape           string
	Stage           int
	Plan            engine.Plan // without its splits
	Token           string
	Staging         string
	Replace, NoSync bool
	// Memo is what the client has worked out for this job, and Rounds what came
	// of the jobs that the program ran before it.
	Memo, Rounds []byte

	Map, Reduce container
}

// shapeOf describes a job's stages and types.
func shapeOf(job *engine.Job) string {
	shape := "shim " + shimVersion()
	for _, s := range job.Stages {
		shape += fmt.Sprintf("; %d inputs to (%s, %s)", len(s.Inputs), s.MapKey.Class, s.MapValue.Class)
		if s.Shuffle != nil {
			shape += fmt.Sprintf(" reduced to (%s, %s)", s.Key.Class, s.Value.Class)
		}
	}
	return shape
}

// stageFS shows what stages have stored in the staging folder at the paths where
// the engine looks for it.
type stageFS struct {
	fsys    storage.FileSystem
	staging string
}

func (s stageFS) real(path string) string { return storage.Join(s.staging, storedName(path)) }

func (s stageFS) Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	return s.fsys.Open(ctx, s.real(path))
}

func (s stageFS) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	return s.fsys.Create(ctx, s.real(path))
}

func (s stageFS) Stat(ctx context.Context, path string) (storage.Info, error) {
	info, err := s.fsys.Stat(ctx, s.real(path))
	info.Path = path
	return info, err
}

func (s stageFS) List(ctx context.Context, dir string) ([]storage.Info, error) {
	entries, err := s.fsys.List(ctx, s.real(dir))
	for i, entry := range entries {
		entries[i].Path = storage.Join(dir, storage.Base(entry.Path))
	}
	return entries, err
}

func (s stageFS) Hosts(ctx context.Context, path string, start, length int64) ([]string, error) {
	if locator, ok := s.fsys.(storage.Locator); ok {
		return locator.Hosts(ctx, s.real(path), start, length)
	}
	return nil, nil
}
