package convert

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
)

// Tally counts what became of a tree's files.
type Tally struct{ Converted, Skipped, Failed int }

// Mirror converts each input to a file of its own under dir, in the format To,
// and commits each by itself. With keepGoing, a file's failure goes to that
// function, one call at a time, rather than stopping the rest.
func (s *Settings) Mirror(ctx context.Context, inputs []Input, dir string, keepGoing func(error)) (Tally, error) {
	var tally Tally
	outputs, err := s.mirrorPaths(ctx, inputs, dir)
	if err != nil {
		return tally, err
	}
	each := *s
	each.Workers = max(1, s.Workers/len(inputs))
	var mu sync.Mutex
	err = parallel.Each(ctx, s.Workers, len(inputs), func(_, i int) error {
		err := each.mirrorFile(ctx, inputs[i], outputs[i])
		mu.Lock()
		defer mu.Unlock()
		switch {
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
	return tally, err
}

func (s *Settings) mirrorFile(ctx context.Context, in Input, out string) error {
	if in.MapDir == "" || s.To != Seq {
		return s.Merge(ctx, []Input{in}, out)
	}
	// A MapFile's index holds positions, so an old one must not outlive its data.
	index := storage.Join(storage.Dir(out), seqfile.MapIndex)
	if s.Commit.IfExists == commit.Replace {
		if err := storage.Remove(ctx, s.FS, index); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	err := s.Merge(ctx, []Input{in}, out)
	if errors.Is(err, commit.ErrFinished) {
		if _, missing := s.FS.Stat(ctx, index); missing != nil {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	return seqfile.RebuildIndex(ctx, storage.Dir(out), seqfile.WriterOptions{FS: s.FS})
}

// mirrorPaths names each input's output. Of several folders or files that the
// user named, each keeps its name under dir.
func (s *Settings) mirrorPaths(ctx context.Context, inputs []Input, dir string) ([]string, error) {
	several := slices.ContainsFunc(inputs, func(in Input) bool { return in.Root != inputs[0].Root })
	outputs, sources := make([]string, len(inputs)), map[string]string{}
	for i, in := range inputs {
		if i == 0 || in.Root != inputs[i-1].Root {
			if err := s.refuseNesting(ctx, in.Root, dir); err != nil {
				return nil, err
			}
		}
		path := in.Path
		if in.MapDir != "" && s.To != Seq {
			path = in.MapDir
		}
		names := namesUpwards(path)
		names = names[:max(0, len(names)-len(namesUpwards(in.Root)))]
		if several || len(names) == 0 {
			names = append(names, storage.Base(in.Root))
		}
		slices.Reverse(names)
		if slices.Contains(names, "..") {
			return nil, exit.Usagef("%s has no name of its own to keep under %s; name it by its full path", in.Root, dir)
		}
		if last := len(names) - 1; s.To != Seq || s.From.Or(in.Path) != Seq {
			names[last] = s.mirrorName(names[last])
		}
		outputs[i] = storage.Join(dir, names...)
		if other, taken := sources[outputs[i]]; taken {
			return nil, fmt.Errorf("%s and %s would both become %s", other, in.Path, outputs[i])
		}
		sources[outputs[i]] = in.Path
	}
	return outputs, nil
}

// namesUpwards lists a path's names, from the last to the first.
func namesUpwards(path string) (names []string) {
	for ; storage.Dir(path) != path; path = storage.Dir(path) {
		names = append(names, storage.Base(path))
	}
	return names
}

func (s *Settings) mirrorName(name string) string {
	stem, _ := splitName(name)
	name = stem + "." + string(s.To)
	if codec, err := compress.ByName(s.Codec); err == nil && s.To.IsText() && s.Codec != "" {
		name += codec.Extension()
	}
	return name
}

// refuseNesting keeps a second run from reading the first one's output.
func (s *Settings) refuseNesting(ctx context.Context, root, dir string) error {
	nested, err := commit.Contains(ctx, s.FS, root, dir)
	if nested {
		return exit.Usagef("the output folder %s is inside the input %s", dir, root)
	}
	return err
}
