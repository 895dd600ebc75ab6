package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strconv"

	"github.com/marfil/marfil/storage"
)

// AsideName is the usual name of a plan's Aside in its Dir.
const AsideName = "aside"

// SkippedPath returns the file for the records that one task of a plan skips.
func SkippedPath(plan *Plan, reducing bool, number int) string {
	kind := 'm'
	if reducing {
		kind = 'r'
	}
	return storage.Join(plan.Aside, "skipped", fmt.Sprintf("%c-%010d", kind, number))
}

// create makes a file of an output, or puts it aside for that.
func (r *stageRun) create(output int, name string) (io.WriteCloser, error) {
	if r.plan.Aside == "" || output == r.Output {
		return r.env.Files.Create(output, name)
	}
	if !filepath.IsLocal(name) {
		return nil, fmt.Errorf("%q is not a name inside the output", name)
	}
	return r.env.Store.Create(r.ctx, storage.Join(r.plan.Aside, strconv.Itoa(output), name))
}

// deliver copies what stages have put aside to where it belongs.
func (s *scheduler) deliver(ctx context.Context) error {
	for _, aside := range s.Asides {
		for output := range s.job.Outputs {
			err := walk(ctx, s.env.Store, storage.Join(aside, strconv.Itoa(output)), "", func(from, name string) error {
				to, err := s.out.Create(output, name)
				if err != nil {
					return err
				}
				return cmp.Or(copyFrom(ctx, s.env.Store, from, to), to.Close())
			})
			if err != nil {
				return err
			}
		}
		err := walk(ctx, s.env.Store, storage.Join(aside, "skipped"), "", func(from, _ string) error {
			return copyFrom(ctx, s.env.Store, from, s.env.Skipped)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// walk visits the files below dir in order, with their names inside it.
func walk(ctx context.Context, fsys storage.FileSystem, dir, prefix string, visit func(path, name string) error) error {
	entries, err := listSorted(ctx, fsys, dir)
	for i := 0; i < len(entries) && err == nil; i++ {
		if name := path.Join(prefix, storage.Base(entries[i].Path)); entries[i].Dir {
			err = walk(ctx, fsys, entries[i].Path, name, visit)
		} else {
			err = visit(entries[i].Path, name)
		}
	}
	return err
}

func copyFrom(ctx context.Context, fsys storage.FileSystem, path string, to io.Writer) error {
	from, err := fsys.Open(ctx, path)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return cmp.Or(err, from.Close())
}
