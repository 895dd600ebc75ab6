package convert

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// output is a taskext.Whole: one file, standard output, or a table.
type output struct {
	*plan
	codec  *compress.Codec
	staged format.Staged
	// attempts is where a cluster's tasks write. It is never committed.
	attempts *commit.Dir
}

func (*output) Dir() string { return "" }

// File implements taskext.SingleFile.
func (o *output) File() string {
	if _, stages := o.route.Sink.(format.Stager); stages || o.Output == format.Standard {
		return ""
	}
	return o.Output
}

func (o *output) Remote() bool { return o.File() != "" }

func (*output) Check(context.Context, *task.Env, *writable.Descriptor, *writable.Descriptor) error {
	return nil
}

func (o *output) Setup(ctx context.Context, env *task.Env, _, _ *writable.Descriptor) (token string, err error) {
	var options commit.Options
	if options.NoSync, err = env.Conf.Bool(taskext.NoSyncProperty, false); err == nil {
		err = options.IfExists.Set(env.Conf.String(property.IfExists, ""))
	}
	if err != nil || o.Output == format.Standard {
		return "", err
	}
	if stager, ok := o.route.Sink.(format.Stager); ok {
		o.staged, err = stager.Stage(ctx, o.Output, options.IfExists)
		return "", err
	}
	var inputs []string
	for _, split := range o.splits {
		inputs = append(inputs, chunks{o.plan}.FileBehind(split))
	}
	if o.staged, err = beginFile(ctx, env.FS, o.Output, options, inputs); err != nil || !o.Cluster {
		return "", err
	}
	if o.attempts, err = commit.BeginDir(ctx, env.FS, o.Output+".attempts", commit.Options{}); err != nil {
		return "", errors.Join(err, o.staged.Abort(ctx))
	}
	return o.attempts.Staging(), nil
}

// beginFile starts an output that is not, and does not hold, one of the inputs.
func beginFile(ctx context.Context, fsys storage.FileSystem, path string, options commit.Options, inputs []string) (*commit.File, error) {
	if _, err := fsys.Stat(ctx, path); options.IfExists == commit.Replace && !errors.Is(err, fs.ErrNotExist) {
		contains := commit.ContainsFunc(ctx, fsys, path)
		for _, input := range inputs {
			if input == "" {
				continue
			}
			if holds, err := contains(input); err != nil {
				return nil, err
			} else if holds {
				return nil, exit.Usagef("will not replace %s, since it is, or holds, the input %s", path, input)
			}
		}
	}
	return commit.BeginFile(ctx, fsys, path, options)
}

func (o *output) NewWriter(ctx context.Context, env *task.Env, part task.Part) (_ task.RecordWriter, err error) {
	w, dst := new(chunkWriter), io.Writer(o.staged)
	if o.Output == format.Standard {
		dst = o.Stdout
	} else if part.Token != "" {
		if w.attempt, err = env.FS.Create(ctx, storage.Join(part.Token, part.Attempt)); err != nil {
			return nil, err
		}
		dst = w.attempt
	}
	w.out, err = records.Begin(o.route.Sink, dst, o.codec, env.Workers)
	return w, err
}

func (o *output) Commit(ctx context.Context, _ *task.Env, token string, attempts []string) error {
	if o.staged == nil {
		return nil
	}
	if token != "" {
		if err := errors.Join(o.staged.(*commit.File).Adopt(ctx, storage.Join(token, attempts[0])), o.attempts.Abort(ctx)); err != nil {
			return err
		}
	}
	return o.staged.Commit(ctx)
}

func (o *output) Abort(ctx context.Context, _ *task.Env, _ string) (err error) {
	if o.attempts != nil {
		err = o.attempts.Abort(ctx)
	}
	if o.staged != nil {
		err = errors.Join(err, o.staged.Abort(ctx))
	}
	return err
}

// chunkWriter is a task.BatchWriter.
type chunkWriter struct {
	out io.WriteCloser
	// attempt is the file under out, in a cluster's task.
	attempt io.WriteCloser
}

func (*chunkWriter) AppendRecord(batch, _, chunk []byte) ([]byte, error) {
	return append(batch, chunk...), nil
}

func (w *chunkWriter) Write(_, chunk []byte) error { return w.WriteBatch(chunk) }

func (w *chunkWriter) WriteBatch(chunks []byte) error {
	_, err := w.out.Write(chunks)
	return err
}

func (w *chunkWriter) Close() error {
	if w.attempt == nil {
		return w.out.Close()
	}
	return cmp.Or(w.out.Close(), fsext.Sync(w.attempt), w.attempt.Close())
}
