// Package listing finds the files that a path stands for, for jobs and commands alike.
package listing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/storage"
)

const (
	// Concurrency is how many requests at a time hide the latency of a remote store.
	Concurrency = 16
	// maxDepth stops a loop of links where folders have no identity.
	maxDepth = 100
)

// Lister walks folders. As in Hadoop, it leaves out names that start with _ or .
type Lister struct {
	FS   storage.FileSystem
	Warn func(format string, args ...any)
	// Recursive enters the folders inside a folder, and Partitions those called
	// name=value. Any other is an error, unless IgnoreFolders is set.
	Recursive, Partitions, IgnoreFolders bool
	// MapFiles lists only the data of a MapFile.
	MapFiles bool
	// IgnoreLogs reads a folder whose table log says which of its files count.
	IgnoreLogs bool
	// Leaves, if set, says what to leave out, in place of the rules on names.
	Leaves func(storage.Info) bool
	// PassedOver, if set, is told of each file or folder that is left out. A table
	// with a log is then left out, rather than refused.
	PassedOver func(info storage.Info, why error)
}

// Entry is a file that was found.
type Entry struct {
	storage.Info
	// Root is the file or folder that the walk began at.
	Root string
	// MapDir is the MapFile's folder, if this is the data of one.
	MapDir string
}

type folder struct {
	storage.Info
	root   string
	parent *folder
}

// Walk returns the files that are, or lie under, the roots, in no order.
func (l *Lister) Walk(ctx context.Context, roots []storage.Info) (found []Entry, err error) {
	var level []*folder
	for _, root := range roots {
		if root.Dir {
			level = append(level, &folder{Info: root, root: root.Path})
		} else {
			found = append(found, Entry{Info: root, Root: root.Path})
		}
	}
	for depth := 0; len(level) > 0; depth++ {
		if depth > maxDepth {
			return nil, fmt.Errorf("%s: folders nest more than %d deep", level[0].Path, maxDepth)
		}
		listings := make([][]storage.Info, len(level))
		if err := parallel.Each(ctx, Concurrency, len(level), func(_, i int) (err error) {
			listings[i], err = l.FS.List(ctx, level[i].Path)
			return err
		}); err != nil {
			return nil, err
		}
		var next []*folder
		for i, dir := range level {
			files, folders, err := l.visit(ctx, dir, listings[i])
			if err != nil {
				return nil, err
			}
			found, next = append(found, files...), append(next, folders...)
		}
		level = next
	}
	return found, nil
}

func (l *Lister) visit(ctx context.Context, dir *folder, entries []storage.Info) (files []Entry, folders []*folder, err error) {
	if err := l.refuseLog(ctx, dir.Path, entries); err != nil && l.PassedOver != nil && errors.Is(err, ErrTableLog) {
		l.PassedOver(dir.Info, err)
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	entries = slices.DeleteFunc(entries, l.Hides)
	if data, ok := mapFileData(entries, dir.parent != nil || l.Recursive); ok && l.MapFiles {
		return []Entry{{data, dir.root, dir.Path}}, nil, nil
	}
	if dir.parent != nil && !l.enters(dir.Path) {
		return nil, nil, errSubfolder(dir.Path)
	}
	files = make([]Entry, 0, len(entries))
	for _, entry := range entries {
		switch {
		case !entry.Dir:
			files = append(files, Entry{Info: entry, Root: dir.root})
		case l.IgnoreFolders && !l.Recursive:
		case !l.enters(entry.Path) && !l.MapFiles:
			return nil, nil, errSubfolder(entry.Path)
		default:
			for above := dir; above != nil && entry.Version != ""; above = above.parent {
				if above.Version == entry.Version {
					return nil, nil, fmt.Errorf("%s is a link to a folder that holds it, so the folders never end", entry.Path)
				}
			}
			folders = append(folders, &folder{entry, dir.root, dir})
		}
	}
	return files, folders, nil
}

func (l *Lister) enters(path string) bool {
	return l.Recursive || l.Partitions && strings.Index(storage.Base(path), "=") > 0 || strings.HasSuffix(path, ".har")
}

func errSubfolder(path string) error {
	return fmt.Errorf("%s is a folder inside an input folder: read it too with -D %s=true, or pass over it with -D %s=true",
		path, property.Recursive, property.IgnoreSubdirs)
}

// IsHidden reports whether a path's name starts with _ or .
func IsHidden(path string) bool {
	name := storage.Base(path)
	return name != "." && name != ".." && (strings.HasPrefix(name, "_") || strings.HasPrefix(name, "."))
}

// Hides reports whether an entry holds no input, and warns if it shows an unfinished job.
func (l *Lister) Hides(info storage.Info) bool {
	if l.Leaves != nil {
		return l.Leaves(info)
	}
	var why error
	switch name := storage.Base(info.Path); {
	case name == "_temporary" || name == "_temporary.marfil": // Hadoop's, and ours on S3
		l.Warn("%s holds _temporary: the job that wrote it failed or is still running, so parts may be missing", storage.Dir(info.Path))
		why = errUnfinished
	case IsHidden(info.Path):
		why = errHidden
	case !info.Dir && info.Size == 0 && strings.HasSuffix(name, "_$folder$"):
		why = errMarker
	}
	if why != nil && l.PassedOver != nil {
		l.PassedOver(info, why)
	}
	return why != nil
}

var (
	errUnfinished = errors.New("an unfinished job left it")
	errHidden     = errors.New("its name starts with _ or a dot")
	errMarker     = errors.New("it only marks a folder on S3")
)

func mapFileData(entries []storage.Info, mayLackIndex bool) (data storage.Info, ok bool) {
	var names []string
	for _, entry := range entries[:min(len(entries), 4)] {
		if entry.Dir {
			return data, false
		}
		if names = append(names, storage.Base(entry.Path)); storage.Base(entry.Path) == "data" {
			data = entry
		}
	}
	all := strings.Join(names, "/")
	return data, all == "data/index" || all == "bloom/data/index" || (all == "data" || all == "bloom/data") && mayLackIndex
}
