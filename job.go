package marfil

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/task"
)

// Job is a description of work, which Run or Main carries out. It can be run
// any number of times.
type Job struct {
	write func(*compiler) error
	named []Named
	err   error
}

// Write returns the job that sends a source's records to an output. If nothing
// was shuffled, there is one part for each split, in input order. Named lists the
// named outputs that the job's functions emit to.
func Write[K, V any](src task.Source[K, V], out task.Output, named ...Named) Job {
	d := unshuffled(src, "Write")
	return Job{err: d.err, named: named, write: func(c *compiler) error {
		f, err := d.compile(c)
		if err == nil {
			f.write(c, out)
		}
		return err
	}}
}

// Err returns the mistake, if any, that showed while the job was being built,
// such as a key type with a channel in it. Run returns it too.
func (j Job) Err() error {
	if j.write == nil {
		return errors.New("the job is empty: Write makes one")
	}
	return j.err
}

// prepare compiles the job for a process that is to run some of it. Stages store
// their results under stageRoot.
func (j Job) prepare(ctx context.Context, env *engine.Env, stageRoot string) (*engine.Job, error) {
	if err := j.Err(); err != nil {
		return nil, err
	}
	c := &compiler{ctx: ctx, env: &env.Env, stageRoot: stageRoot}
	if err := j.write(c); err != nil {
		return nil, err
	}
	job := &engine.Job{Stages: c.stages}
	names := map[string]bool{"part": true}
	for _, output := range j.named {
		named, err := output.compile(job.Output().Dir())
		if err != nil {
			return nil, err
		}
		if names[strings.ToLower(named.Name)] {
			return nil, fmt.Errorf("named output %q: the name is taken", named.Name)
		}
		names[strings.ToLower(named.Name)] = true
		job.Named = append(job.Named, named)
	}
	return job, job.Prepare(ctx, env)
}
