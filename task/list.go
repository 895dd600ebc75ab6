package task

import (
	"context"
	"errors"
	"slices"

	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/storage"
)

// FileRules say how a format's files are listed and cut. The zero value suits a
// format that can start reading anywhere.
type FileRules struct {
	// Recursive reads the folders inside an input folder too, whatever the
	// job's properties say.
	Recursive bool
	// MapFiles takes a folder that holds "data" and "index" for a MapFile, and
	// lists only its data.
	MapFiles bool
	// MinSize is the smallest split in bytes, unless Env.SplitSize is set.
	MinSize int64
	// Splittable reports whether a file may be cut. If it is nil, all may.
	Splittable func(path string) bool
}

// ErrNoPaths is the error for an input that was given no path.
var ErrNoPaths = errors.New("no input path is given")

// ListFiles finds the files that paths name, sorted by path. Each path is a file,
// a folder, a glob, or several of these between commas. As in Hadoop, names that
// start with _ or . are left out, and a file that is named twice is listed twice.
func ListFiles(ctx context.Context, env *Env, paths []string, rules FileRules) ([]storage.Info, error) {
	if len(paths) == 0 {
		return nil, ErrNoPaths
	}
	lister := listing.Lister{FS: env.FS, Warn: env.Warnf, Recursive: rules.Recursive, MapFiles: rules.MapFiles}
	if err := lister.Configure(env.Conf); err != nil {
		return nil, err
	}
	entries, err := lister.Inputs(ctx, paths)
	files := slices.Grow([]storage.Info(nil), len(entries))
	for _, entry := range entries {
		files = append(files, entry.Info)
	}
	return files, err
}
