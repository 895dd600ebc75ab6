package yarn

import (
	"bytes"
	"encoding/gob"
	"strconv"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/storage"
)

// The files that are shipped to each task's working directory.
const (
	binaryName = "marfil-job"
	specName   = "marfil-stage"
)

// privateDir is where, beside the parts, tasks put what is not output. It goes
// before the commit.
const privateDir = "_marfil"

func reportPath(private string, task int) string {
	return storage.Join(private, "reports", strconv.Itoa(task))
}

// Command is what a task needs to rebuild the job. It may hold passwords, so it
// travels among the job's credentials.
type Command struct {
	// Name is the job's name.
	Name string
	// Process is os.Args, and Arguments the job's own share of it.
	Process, Arguments []string
}

// encode uses gob, because an argument or a path need not be UTF-8.
func encode(value any) ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(value)
	return b.Bytes(), err
}

func decode(data []byte, value any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(value) }

// stageSpec is what all tasks of a stage have in common.
type stageSpec struct {
	// Shape guards against a binary that builds another job.
	Shape string
	Plan  engine.Plan // without its splits
	// Home is the folder that Hadoop commits the tasks' files to, and Private the
	// one in it for what is not output.
	Home, Private     string
	NoSync, Witnessed bool
	// Memo is what the client has worked out for this job, and Rounds what came
	// of the jobs that the program ran before it.
	Memo, Rounds []byte

	Map, Reduce container
}

func shapeOf(job *engine.Job, env *engine.Env) string {
	return "shim " + shimVersion() + "\n" + job.Outline(env).String()
}
