package listing

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/storage"
)

// Properties is what Configure reads: a *task.Conf.
type Properties interface {
	Bool(name string, fallback bool) (bool, error)
}

// Configure adds what a job's properties say.
func (l *Lister) Configure(conf Properties) (err error) {
	for name, setting := range map[string]*bool{
		property.Recursive: &l.Recursive, property.IgnoreSubdirs: &l.IgnoreFolders, property.IgnoreTableLog: &l.IgnoreLogs,
	} {
		on, failed := conf.Bool(name, false)
		*setting, err = *setting || on, errors.Join(err, failed)
	}
	return err
}

// Inputs finds a job's files as Hadoop does, sorted by path. Each path is a file,
// a folder, a glob, or several of these between commas.
func (l *Lister) Inputs(ctx context.Context, paths []string) ([]Entry, error) {
	matches := make([][]storage.Info, len(paths))
	if err := parallel.Each(ctx, Concurrency, len(paths), func(_, i int) (err error) {
		matches[i], err = l.match(ctx, paths[i])
		return err
	}); err != nil {
		return nil, err
	}
	var unmatched []string
	for i := range matches {
		if matches[i] = slices.DeleteFunc(matches[i], l.Hides); len(matches[i]) == 0 {
			unmatched = append(unmatched, paths[i])
		}
	}
	// A shell's out/* names _SUCCESS too, so this is fatal only if nothing is left.
	const why = "names that start with _ or . are not input"
	if len(unmatched) == len(paths) {
		return nil, fmt.Errorf("input %s: %w (%s)", paths[0], fs.ErrNotExist, why)
	}
	for _, path := range unmatched {
		if name := storage.Base(path); name != "_SUCCESS" && name != "_temporary" && IsHidden(name) {
			l.Warn("%s is skipped: %s", path, why)
		}
	}
	files, err := l.Walk(ctx, slices.Concat(matches...))
	slices.SortFunc(files, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return files, err
}

// match expands one path. Commas separate paths only if the whole names nothing.
func (l *Lister) match(ctx context.Context, path string) ([]storage.Info, error) {
	if path == "" {
		return nil, errors.New("an input path is empty")
	}
	infos, err := storage.Glob(ctx, l.FS, path)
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

// Argument finds the files of a command's argument, folder by folder in order of
// name. A hidden name counts where it is spelt out.
func (l *Lister) Argument(ctx context.Context, path string) ([]Entry, error) {
	matches, err := storage.Glob(ctx, l.FS, path)
	if err != nil {
		return nil, err
	}
	if !IsHidden(path) {
		matches = slices.DeleteFunc(matches, l.Hides)
	}
	files, err := l.Walk(ctx, matches)
	slices.SortFunc(files, func(a, b Entry) int { return compareByFolder(a.Path, b.Path) })
	return files, err
}

// compareByFolder orders paths as if a slash came before every other byte.
func compareByFolder(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/' || b[i] != '/' && a[i] < b[i]:
			return -1
		default:
			return 1
		}
	}
	return len(a) - len(b)
}
