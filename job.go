package marfil

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/exec/driver"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/task"
)

// Job is a description of work, which Run or Main carries out. It can be run
// any number of times.
type Job driver.Job

// write is one output of a job, and writes are all.
type (
	write struct {
		source    *node
		lastStage func(*compiler) (*engine.Stage, error)
		out       task.Output
		named     []Named
	}
	writes []write
)

// Write returns the job that sends a source's records to an output. If nothing
// was shuffled, there is one part for each split, in input order. Named lists the
// named outputs that the job's functions emit to.
func Write[K, V any](src task.Source[K, V], out task.Output, named ...Named) Job {
	d := unshuffled(src, "Write")
	err := d.err
	if err == nil && d.node.state != nil {
		err = errors.New("a dataset from inside a Loop cannot be written: write the Loop's result")
	}
	return Job(driver.NewJob(err, writes{{d.node, d.lastStage, out, named}}))
}

func (d *Dataset[K, V]) lastStage(c *compiler) (*engine.Stage, error) {
	f, err := d.compile(c)
	if err != nil {
		return nil, err
	}
	return f.lastStage(c), nil
}

// All returns one job that writes the outputs of several. What they have in common
// is computed once, and no output is published until all are complete.
func All(first Job, more ...Job) Job {
	var all writes
	var err error
	for _, job := range append([]Job{first}, more...) {
		own, _ := driver.Job(job).Graph().(writes)
		all, err = append(all, own...), cmp.Or(err, job.Err())
	}
	return Job(driver.NewJob(err, all))
}

// Err returns the mistake, if any, that showed while the job was being built,
// such as a key type with a channel in it. Run returns it too.
func (j Job) Err() error { return driver.Job(j).Err() }

func (w writes) Compile(ctx context.Context, env *engine.Env) (*engine.Job, error) {
	c := newCompiler(ctx, &env.Env)
	c.skipsBad = env.Skipped != nil
	for _, one := range w {
		c.count(one.source, false)
	}
	for i, one := range w {
		stage, err := one.lastStage(c)
		if err != nil {
			return nil, err
		}
		stage.Output = i
		c.writers, c.job.Outputs = append(c.writers, stage), append(c.job.Outputs, &engine.Output{Output: one.out})
		if err := c.addNamed(i, one); err != nil {
			return nil, err
		}
	}
	c.job.Stages = append(c.job.Stages, c.writers...)
	return &c.job, nil
}

func (c *compiler) addNamed(beside int, w write) error {
	for _, output := range w.named {
		named, err := output.compile(w.out.Dir())
		if err != nil {
			return err
		}
		same := func(other *engine.Named) bool { return strings.EqualFold(other.Name, named.Name) }
		if strings.EqualFold(named.Name, "part") || slices.ContainsFunc(c.job.Named, same) {
			return fmt.Errorf("named output %q: the name is taken", named.Name)
		}
		named.Beside, c.job.Named = beside, append(c.job.Named, named)
	}
	return nil
}

// Partitioned returns an output that puts each record in the folder name=value
// inside that of out, as Hive does. For a further level, pass the result to
// Partitioned again: the first name is the outer folder. Each task writes one file
// in each folder that it has records for.
func Partitioned[K, V any](out task.Output, name string, value func(key K, value V) string) task.Output {
	p, again := out.(engine.Partitioned[K, V])
	if !again {
		p.Output = out
	}
	p.Levels = append(slices.Clip(p.Levels), engine.Level[K, V]{Name: name, Value: value})
	return p
}
