package task

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/marfil/marfil/internal/conf/property"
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

const (
	// concurrentListings hides the latency of a remote store.
	concurrentListings = 16
	// maxFolderDepth stops a symbolic link that leads to its own parent.
	maxFolderDepth = 100
)

// ErrNoPaths is the error for an input that was given no path.
var ErrNoPaths = errors.New("no input path is given")

// ListFiles finds the files that paths name, sorted by path. Each path is a file,
// a folder, a glob, or several of these between commas. As in Hadoop, names that
// start with _ or . are left out, and a file that is named twice is listed twice.
func ListFiles(ctx context.Context, env *Env, paths []string, rules FileRules) ([]storage.Info, error) {
	if len(paths) == 0 {
		return nil, ErrNoPaths
	}
	recursive, recursiveErr := env.Conf.Bool(property.Recursive, false)
	ignore, ignoreErr := env.Conf.Bool(property.IgnoreSubdirs, false)
	if err := errors.Join(recursiveErr, ignoreErr); err != nil {
		return nil, err
	}
	rules.Recursive = rules.Recursive || recursive
	l := lister{env: env, rules: rules, ignoreSubdirs: ignore}
	folders, err := l.addMatches(ctx, paths)
	for depth := 0; len(folders) > 0 && err == nil; depth++ {
		folders, err = l.addFolders(ctx, folders, depth)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(l.files, func(a, b storage.Info) int { return strings.Compare(a.Path, b.Path) })
	return l.files, nil
}

type lister struct {
	env           *Env
	rules         FileRules
	ignoreSubdirs bool
	files         []storage.Info
}

// addMatches adds the files that paths name, and returns the folders.
func (l *lister) addMatches(ctx context.Context, paths []string) (folders []string, err error) {
	matches, err := describeAll(ctx, paths, l.match)
	if err != nil {
		return nil, err
	}
	var unmatched []string
	for i, infos := range matches {
		files, subfolders := l.sortOut(infos)
		l.files, folders = append(l.files, files...), append(folders, subfolders...)
		if len(files)+len(subfolders) == 0 {
			unmatched = append(unmatched, paths[i])
		}
	}
	// A shell's out/* names _SUCCESS too, so this is fatal only if nothing is left.
	const why = "names that start with _ or . are not input"
	if len(unmatched) == len(paths) {
		return nil, fmt.Errorf("input %s: %w (%s)", paths[0], fs.ErrNotExist, why)
	}
	for _, path := range unmatched {
		if name := storage.Base(path); name != "_SUCCESS" && name != "_temporary" {
			l.env.Warnf("%s is skipped: %s", path, why)
		}
	}
	return folders, nil
}

// match expands one path. Commas separate paths only if the whole names nothing.
func (l *lister) match(ctx context.Context, path string) ([]storage.Info, error) {
	if path == "" {
		return nil, errors.New("an input path is empty")
	}
	infos, err := storage.Glob(ctx, l.env.FS, path)
	parts := splitAtCommas(path)
	if err == nil || len(parts) == 1 {
		return infos, err
	}
	for _, part := range parts {
		more, err := l.match(ctx, part)
		if err != nil {
			return nil, fmt.Errorf("input %s: %w", path, err)
		}
		infos = append(infos, more...)
	}
	return infos, nil
}

func splitAtCommas(path string) (parts []string) {
	depth, start := 0, 0
	for i, c := range path {
		switch {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == ',' && depth <= 0:
			parts, start = append(parts, path[start:i]), i+1
		}
	}
	return append(parts, path[start:])
}

// addFolders adds the files of one level of folders, and returns the next level.
func (l *lister) addFolders(ctx context.Context, folders []string, depth int) (next []string, err error) {
	if depth > maxFolderDepth {
		return nil, fmt.Errorf("%s: folders nest more than %d deep", folders[0], maxFolderDepth)
	}
	listings, err := describeAll(ctx, folders, l.env.FS.List)
	if err != nil {
		return nil, err
	}
	for i, entries := range listings {
		files, subfolders := l.sortOut(entries)
		switch {
		case l.rules.MapFiles && len(subfolders) == 0 && isMapFile(files, depth > 0):
			files = slices.DeleteFunc(files, func(file storage.Info) bool { return storage.Base(file.Path) != "data" })
		case depth > 0 && !l.rules.Recursive:
			return nil, errSubfolder(folders[i])
		case l.rules.Recursive:
		case l.ignoreSubdirs:
			subfolders = nil
		case len(subfolders) > 0 && !l.rules.MapFiles:
			return nil, errSubfolder(subfolders[0])
		}
		l.files, next = append(l.files, files...), append(next, subfolders...)
	}
	return next, nil
}

func isMapFile(files []storage.Info, mayLackIndex bool) bool {
	var names []string
	for _, file := range files[:min(len(files), 4)] {
		names = append(names, storage.Base(file.Path))
	}
	all := strings.Join(names, "/")
	return all == "data/index" || all == "bloom/data/index" || all == "data" && mayLackIndex
}

func errSubfolder(path string) error {
	return fmt.Errorf("%s is a folder inside an input folder: read it too with -D %s=true, or pass over it with -D %s=true",
		path, property.Recursive, property.IgnoreSubdirs)
}

// sortOut parts files from folders, and leaves hidden names out.
func (l *lister) sortOut(infos []storage.Info) (files []storage.Info, folders []string) {
	files = make([]storage.Info, 0, len(infos))
	for _, info := range infos {
		switch name := storage.Base(info.Path); {
		case name == "_temporary" || name == "_temporary.marfil": // Hadoop's, and ours on S3
			l.env.Warnf("%s holds _temporary: the job that wrote it failed or is still running, so parts may be missing",
				storage.Dir(info.Path))
		case name != "." && name != ".." && (strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")):
		case info.Dir:
			folders = append(folders, info.Path)
		default:
			files = append(files, info)
		}
	}
	return files, folders
}

// describeAll calls describe for several paths at a time, and returns the results in order.
func describeAll(ctx context.Context, paths []string, describe func(context.Context, string) ([]storage.Info, error)) ([][]storage.Info, error) {
	results := make([][]storage.Info, len(paths))
	return results, forEach(ctx, len(paths), func(ctx context.Context, i int) (err error) {
		results[i], err = describe(ctx, paths[i])
		return err
	})
}

// forEach calls do for 0 to n-1, several at a time, until one fails.
func forEach(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for first := range min(n, concurrentListings) {
		group.Go(func() (err error) {
			for i := first; i < n && err == nil; i += concurrentListings {
				if err = ctx.Err(); err == nil {
					err = do(ctx, i)
				}
			}
			return err
		})
	}
	return group.Wait()
}
