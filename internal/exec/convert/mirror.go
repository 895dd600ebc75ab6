package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/detect"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// Tally counts what became of a tree's files.
type Tally struct{ Converted, Skipped, Failed int }

// Mirror converts each input to a file of its own under the folder Output, and
// commits each by itself. With keepGoing, a file's failure goes to that function,
// one call at a time, rather than stopping the rest.
func (c *Conversion) Mirror(ctx context.Context, env *task.Env, options commit.Options, keepGoing func(error)) (tally Tally, _ error) {
	files, err := detect.List(ctx, env, c.Inputs, nil)
	if err != nil {
		return tally, err
	}
	outputs, err := c.mirrorPaths(ctx, env, files)
	if err != nil {
		return tally, err
	}
	book, err := readLedger(ctx, env.FS, c.Output)
	if err != nil {
		return tally, err
	}
	each := *env
	each.Workers = max(1, env.Workers/len(files))
	var mu sync.Mutex
	var formats []*format.Format
	err = parallel.Each(ctx, env.Workers, len(files), func(_, i int) error {
		p := &plan{Conversion: c, union: records.Union{To: c.To}}
		err := p.mirrorFile(ctx, &each, files[i], outputs[i], options, book)
		mu.Lock()
		defer mu.Unlock()
		switch formats = append(formats, p.formats...); {
		case err == nil:
			tally.Converted++
		case errors.Is(err, commit.ErrFinished):
			tally.Skipped++
		case keepGoing == nil || ctx.Err() != nil:
			tally.Failed++
			return err
		default:
			tally.Failed++
			keepGoing(err)
		}
		return nil
	})
	if formats != nil {
		c.OnFormats(formats)
	}
	if saveErr := book.save(context.WithoutCancel(ctx), options); saveErr != nil {
		env.Warnf("the next run will read the outputs again to see that they are whole: %v", saveErr)
	}
	return tally, err
}

func (p *plan) mirrorFile(ctx context.Context, env *task.Env, in detect.File, out string, options commit.Options, book *ledger) (err error) {
	if options.IfExists == commit.Skip {
		if options.IfExists, err = p.judge(ctx, env, in, out, book); err != nil {
			return err
		}
	}
	if err = p.copyWithIndex(ctx, env, in, out, options); err == nil {
		book.note(ctx, in.Info, out)
	}
	return err
}

func (p *plan) copyWithIndex(ctx context.Context, env *task.Env, in detect.File, out string, options commit.Options) error {
	err := p.copyFile(ctx, env, in, out, options)
	if in.MapDir == "" || p.To != seq.Format {
		return err
	}
	// A MapFile's index holds positions, so an old one must not outlive its data.
	index := storage.Join(storage.Dir(out), seqfile.MapIndex)
	if errors.Is(err, commit.ErrFinished) {
		if _, missing := env.FS.Stat(ctx, index); missing != nil {
			err = nil
		}
	} else if err == nil {
		if err = storage.Remove(ctx, env.FS, index); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	return seqfile.RebuildIndex(ctx, storage.Dir(out), seqfile.WriterOptions{FS: env.FS})
}

func (p *plan) copyFile(ctx context.Context, env *task.Env, file detect.File, out string, options commit.Options) error {
	codec, err := p.wholeCodec(env, out)
	if err != nil {
		return err
	}
	staged, err := beginFile(ctx, env.FS, out, options, []string{file.Path})
	if err != nil {
		return err
	}
	if _, err := p.fill(ctx, env, file, codec, staged); err != nil {
		return errors.Join(err, staged.Abort(ctx))
	}
	return staged.Commit(ctx)
}

// fill returns how many records it has written.
func (p *plan) fill(ctx context.Context, env *task.Env, file detect.File, codec *compress.Codec, dst io.Writer) (count int64, err error) {
	found, err := file.Format(ctx, env)
	if err != nil {
		return 0, err
	}
	in, err := file.Open(ctx, env, found)
	if err != nil {
		return 0, err
	}
	defer func() { err = cmp.Or(err, in.Close()) }()
	if err := p.add(env, surveyed{input: in}); err != nil {
		return 0, err
	}
	if err := p.findRoute(ctx, env, false); err != nil {
		return 0, file.Wrap(err)
	}
	passage, err := p.route.Read(env, in, file.Whole())
	if err != nil {
		return 0, err
	}
	w, err := records.Begin(p.route.Sink, dst, codec, env.Workers)
	if err != nil {
		return 0, err
	}
	count, err = passage.Copy(ctx, w, env.Workers, -1)
	return count, cmp.Or(err, w.Close())
}

// mirrorPaths names each input's output. Of several folders or files that the
// user named, each keeps its name under the output folder.
func (c *Conversion) mirrorPaths(ctx context.Context, env *task.Env, inputs []detect.File) ([]string, error) {
	several := slices.ContainsFunc(inputs, func(in detect.File) bool { return in.Root != inputs[0].Root })
	outputs, sources := make([]string, len(inputs)), map[string]string{}
	for i, in := range inputs {
		if i == 0 || in.Root != inputs[i-1].Root {
			if err := refuseNesting(ctx, env.FS, in.Root, c.Output); err != nil {
				return nil, err
			}
		}
		path := in.Path
		if in.MapDir != "" && c.To != seq.Format {
			path = in.MapDir
		}
		names := format.Below(in.Root, path)
		if several || len(names) == 0 {
			names = slices.Insert(names, 0, storage.Base(in.Root))
		}
		if slices.Contains(names, "..") {
			return nil, exit.Usagef("%s has no name of its own to keep under %s; name it by its full path", in.Root, c.Output)
		}
		names[len(names)-1] = c.mirrorName(env, names[len(names)-1])
		outputs[i] = storage.Join(c.Output, names...)
		if other, taken := sources[outputs[i]]; taken {
			return nil, fmt.Errorf("%s and %s would both become %s", other, in.Path, outputs[i])
		}
		sources[outputs[i]] = in.Path
	}
	return outputs, nil
}

// mirrorName gives a name the output's extension. SequenceFiles keep their names as SequenceFiles.
func (c *Conversion) mirrorName(env *task.Env, name string) string {
	named, stem := format.ByExtension(name)
	if from := cmp.Or(detect.Stated(env), named, seq.Format); from == seq.Format && c.To == seq.Format {
		return name
	}
	name = stem + c.To.Extensions[0]
	if codec, _ := c.wholeCodec(env, ""); codec != nil {
		name += codec.Extension()
	}
	return name
}

// refuseNesting keeps a second run from reading the first one's output.
func refuseNesting(ctx context.Context, fsys storage.FileSystem, root, dir string) error {
	nested, err := commit.Contains(ctx, fsys, root, dir)
	if nested {
		return exit.Usagef("the output folder %s is inside the input %s", dir, root)
	}
	return err
}
