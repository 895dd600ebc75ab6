package marfil

import (
	"context"
	"fmt"
	"strings"

	"github.com/marfil/marfil/internal/exec/driver"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/task"
)

// Job is a description of work, which Run or Main carries out. It can be run
// any number of times.
type Job driver.Job

// Write returns the job that sends a source's records to an output. If nothing
// was shuffled, there is one part for each split, in input order. Named lists the
// named outputs that the job's functions emit to.
func Write[K, V any](src task.Source[K, V], out task.Output, named ...Named) Job {
	d := unshuffled(src, "Write")
	return Job(driver.NewJob(d.err, func(ctx context.Context, env *task.Env) (*engine.Job, error) {
		c := &compiler{ctx: ctx, env: env}
		f, err := d.compile(c)
		if err != nil {
			return nil, err
		}
		f.write(c, out)
		return c.job(named)
	}))
}

// Err returns the mistake, if any, that showed while the job was being built,
// such as a key type with a channel in it. Run returns it too.
func (j Job) Err() error { return driver.Job(j).Err() }

func (c *compiler) job(outputs []Named) (*engine.Job, error) {
	job := &engine.Job{Stages: c.stages}
	names := map[string]bool{"part": true}
	for _, output := range outputs {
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
	return job, nil
}
