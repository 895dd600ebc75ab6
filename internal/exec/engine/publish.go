package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// publication is a job's outputs from set-up until commit or abort.
type publication struct {
	job     *Job
	env     *Env
	options Options
	places  []*outputPlace
	// skipped lists the skipped records of an output that has no folder.
	skipped *commit.File
}

// outputFolder is an output's folder while it is being written.
type outputFolder interface {
	Create(name string) (io.WriteCloser, error)
	Staging() string
	Commit(ctx context.Context) error
	Abort(ctx context.Context) error
}

// outputPlace is one output of a publication.
type outputPlace struct {
	*Output
	dir       outputFolder
	committer task.Committer
	token     string
	// finished means that an earlier run has written it, and committed that the
	// committer has done its work.
	finished, committed bool

	mu       sync.Mutex
	attempts []string
}

// begin readies the outputs. It returns commit.ErrFinished if all are.
func (p *publication) begin(ctx context.Context) error {
	if p.options.ReplacePartitions {
		if !slices.ContainsFunc(p.job.Outputs, func(o *Output) bool { return o.partitionDepth > 0 }) {
			return errors.New("there are no partitions to replace, as no output is Partitioned")
		}
		p.options.IfExists = commit.Replace
	}
	var first *outputPlace
	for _, out := range p.job.Outputs {
		place := &outputPlace{Output: out}
		p.places = append(p.places, place)
		if err := place.begin(ctx, p.env, p.options); errors.Is(err, commit.ErrFinished) {
			place.finished = true
		} else if err != nil {
			return err
		} else if first == nil {
			first = place
		}
	}
	if first == nil {
		return commit.ErrFinished
	}
	if p.env.Skipped != nil {
		p.env.Skipped.Create = func() (io.WriteCloser, error) { return p.createSkipped(ctx, first) }
	}
	return nil
}

func (o *outputPlace) begin(ctx context.Context, env *Env, options Options) error {
	if dir := o.Dir(); dir != "" && options.ReplacePartitions && o.partitionDepth > 0 {
		partitions, err := commit.BeginPartitions(ctx, env.FS, dir, o.partitionDepth, options.Options)
		if err != nil {
			return err
		}
		o.dir = partitions
	} else if dir != "" {
		whole, err := commit.BeginDir(ctx, env.FS, dir, options.Options)
		if err != nil {
			return err
		}
		o.dir = whole
	}
	committer, ok := o.Output.Output.(task.Committer)
	if !ok {
		return nil
	}
	told := env.Env
	told.Conf = told.Conf.With(map[string]string{
		property.IfExists: options.IfExists.String(), taskext.NoSyncProperty: strconv.FormatBool(options.NoSync),
	})
	token, err := committer.Setup(ctx, &told, o.Key, o.Value)
	if err == nil {
		o.committer, o.token = committer, token
	}
	return err
}

func (p *publication) staging() []string {
	dirs := make([]string, len(p.places))
	for i, place := range p.places {
		if place.dir != nil && !place.finished {
			dirs[i] = place.dir.Staging()
		}
	}
	return dirs
}

func (p *publication) replaced() (dirs []string) {
	for _, place := range p.places {
		if place.dir != nil && p.options.IfExists == commit.Replace {
			dirs = append(dirs, place.Dir())
		}
	}
	return dirs
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

func (p *publication) Create(output int, name string) (io.WriteCloser, error) {
	switch place := p.places[output]; {
	case place.finished:
		return unclosed{io.Discard}, nil // It has its named files already.
	case place.dir == nil:
		return nil, ErrNoFolder
	default:
		return place.dir.Create(name)
	}
}

func (p *publication) Finished(output int, attempt string) {
	place := p.places[output]
	place.mu.Lock()
	defer place.mu.Unlock()
	place.attempts = append(place.attempts, attempt)
}

func (p *publication) createSkipped(ctx context.Context, in *outputPlace) (_ io.WriteCloser, err error) {
	if in.dir != nil {
		return in.dir.Create(SkippedName)
	}
	name := ".marfil-" + p.env.Attempt + SkippedName
	if single, ok := in.Output.Output.(taskext.SingleFile); ok && single.File() != "" {
		name = storage.Join(storage.Dir(single.File()), fsext.Companion("_", storage.Base(single.File()), SkippedName))
	}
	if p.skipped, err = commit.BeginFile(ctx, p.env.FS, name, commit.Options{IfExists: commit.Replace, NoSync: p.options.NoSync}); err != nil {
		return nil, err
	}
	p.env.Skipped.Name = name
	return unclosed{p.skipped}, nil
}

func (p *publication) commit(ctx context.Context) error {
	if err := p.env.Skipped.Close(); err != nil {
		return err
	}
	if p.skipped != nil {
		if err := p.skipped.Commit(ctx); err != nil {
			return err
		}
	}
	// A database is likelier to refuse than a folder is, so it goes first.
	places := slices.DeleteFunc(slices.Clone(p.places), func(o *outputPlace) bool { return o.finished })
	slices.SortStableFunc(places, func(a, b *outputPlace) int { return min(len(a.Dir()), 1) - min(len(b.Dir()), 1) })
	var published []string
	for _, place := range places {
		if err := place.commit(ctx, p.env); err != nil && published != nil {
			return fmt.Errorf("%w; of the job's outputs, these were published: %s", err, strings.Join(published, ", "))
		} else if err != nil {
			return err
		}
		// Stopping now would leave some outputs old and some new.
		ctx = context.WithoutCancel(ctx)
		published = append(published, cmp.Or(place.Dir(), "output "+strconv.Itoa(slices.Index(p.places, place)+1)))
	}
	return nil
}

func (o *outputPlace) commit(ctx context.Context, env *Env) error {
	if o.committer != nil {
		slices.Sort(o.attempts)
		if err := o.committer.Commit(ctx, &env.Env, o.token, o.attempts); err != nil {
			return err
		}
		o.committed = true
	}
	if o.dir != nil {
		return o.dir.Commit(ctx)
	}
	return nil
}

// abort drops what has not been committed.
func (p *publication) abort(ctx context.Context) (err error) {
	ctx = context.WithoutCancel(ctx)
	if p.skipped != nil {
		err = p.skipped.Abort(ctx)
	}
	for _, o := range p.places {
		if o.committer != nil && !o.committed {
			err = errors.Join(err, o.committer.Abort(ctx, &p.env.Env, o.token))
		}
		if o.dir != nil {
			err = errors.Join(err, o.dir.Abort(ctx))
		}
	}
	return err
}
