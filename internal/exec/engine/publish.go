package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// publication is a job's output from set-up until commit or abort.
type publication struct {
	env       *Env
	dir       *commit.Dir
	committer task.Committer
	// skipped lists the skipped records of an output that has no folder.
	skipped   *commit.File
	committed bool

	mu       sync.Mutex
	attempts []string
}

// begin readies the output, and points env at it.
func (p *publication) begin(ctx context.Context, stage *Stage, options commit.Options) (err error) {
	env, dir := p.env, stage.Output.Dir()
	env.Create = func(string) (io.WriteCloser, error) { return nil, ErrNoFolder }
	if dir != "" {
		if p.dir, err = commit.BeginDir(ctx, env.FS, dir, options); err != nil {
			return err
		}
		env.Create = p.dir.Create
		if options.IfExists == commit.Replace {
			env.CheckInput = RefuseInside(ctx, env, dir)
		}
	}
	if env.Skipped != nil {
		env.Skipped.Create = func() (io.WriteCloser, error) { return p.createSkipped(ctx, stage.Output, options) }
	}
	if committer, ok := stage.Output.(task.Committer); ok {
		told := env.Env
		told.Conf = told.Conf.With(map[string]string{
			property.IfExists: options.IfExists.String(), taskext.NoSyncProperty: strconv.FormatBool(options.NoSync),
		})
		if env.Token, err = committer.Setup(ctx, &told, stage.Key, stage.Value); err != nil {
			return err
		}
		p.committer = committer
		env.OnPart = func(attempt string) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.attempts = append(p.attempts, attempt)
		}
	}
	return nil
}

// RefuseInside returns an Env.CheckInput for a job that is to replace dir.
func RefuseInside(ctx context.Context, env *Env, dir string) func(path string) error {
	contains := commit.ContainsFunc(ctx, env.FS, dir)
	return func(path string) error {
		if path == "" {
			return nil
		}
		inside, err := contains(path)
		if err == nil && inside {
			return fmt.Errorf("refusing to replace %s, which holds the input %s", dir, path)
		}
		return err
	}
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

func (p *publication) createSkipped(ctx context.Context, output task.Output, options commit.Options) (_ io.WriteCloser, err error) {
	if p.dir != nil {
		return p.dir.Create(SkippedName)
	}
	name := ".marfil-" + p.env.Attempt + SkippedName
	if single, ok := output.(taskext.SingleFile); ok && single.File() != "" {
		name = storage.Join(storage.Dir(single.File()), "_"+storage.Base(single.File())+SkippedName)
	}
	if p.skipped, err = commit.BeginFile(ctx, p.env.FS, name, commit.Options{IfExists: commit.Replace, NoSync: options.NoSync}); err != nil {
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
	if p.committer != nil {
		slices.Sort(p.attempts)
		if err := p.committer.Commit(ctx, &p.env.Env, p.env.Token, p.attempts); err != nil {
			return err
		}
		p.committed = true
	}
	if p.dir != nil {
		return p.dir.Commit(ctx)
	}
	return nil
}

// abort drops what has not been committed.
func (p *publication) abort(ctx context.Context) (err error) {
	ctx = context.WithoutCancel(ctx)
	if p.committer != nil && !p.committed {
		err = p.committer.Abort(ctx, &p.env.Env, p.env.Token)
	}
	if p.skipped != nil {
		err = errors.Join(err, p.skipped.Abort(ctx))
	}
	if p.dir != nil {
		err = errors.Join(err, p.dir.Abort(ctx))
	}
	return err
}
