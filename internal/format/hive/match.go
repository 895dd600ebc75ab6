package hive

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// ErrUnseen marks a file that lies in a table's folder, but is no part of the table.
var ErrUnseen = errors.New("Hive does not read it") //nolint:staticcheck // Hive is a name

// Match is what a file is to the warehouse.
type Match struct {
	// File, if it has a Table and no Err, is ready for Format.Open, and its Partition
	// has the table's partition columns. Otherwise it is as it was listed.
	File format.File
	// Table is nil for a file of no table.
	Table *catalog.Table
	// Below are the folders between the table's and the file. Outside marks a file of
	// a partition that lies elsewhere; they then start at the partition's folder.
	Below   []string
	Outside bool
	// Err says why the file is not to be read. It matches ErrUnseen where that is no fault.
	Err error

	// partition is an index of the table's Partitions, or -1.
	partition int
}

// Match finds the table and the partition of each file, by the longest suffix that one
// of its folders has in common with a LOCATION. Of several folders that suit one
// LOCATION, only the best are the table's. It reads no file.
func (w *Warehouse) Match(env *task.Env, files []format.File) []Match {
	return newMatcher(env, w.index()).match(files)
}

type matcher struct {
	env        *task.Env
	index      *index
	partitions map[*catalog.Table]*partitions
}

func newMatcher(env *task.Env, x *index) *matcher {
	return &matcher{env: env, index: x, partitions: map[*catalog.Table]*partitions{}}
}

// folder is one that holds files.
type folder struct {
	path  string
	names []string
	finding
	files []int
}

func foldersOf(files []format.File) (folders []*folder) {
	byPath := map[string]*folder{}
	for i, file := range files {
		path := storage.Dir(file.Path)
		if byPath[path] == nil {
			byPath[path] = &folder{path: path, names: segments(path)}
			folders = append(folders, byPath[path])
		}
		byPath[path].files = append(byPath[path].files, i)
	}
	return folders
}

func (m *matcher) match(files []format.File) []Match {
	folders, best := foldersOf(files), map[place]int{}
	for _, f := range folders {
		root := files[f.files[0]].Root
		if f.finding = m.index.find(f.names, len(segments(root))); f.place != nil {
			key := place{table: f.table, partition: f.partition}
			best[key] = max(best[key], f.score)
		}
	}
	matches := make([]Match, len(files))
	for _, f := range folders {
		var found Match
		if f.rivals != nil {
			found.Err = fmt.Errorf("its folder suits both %s and %s: copy it with more of its path, or name the table with --table", f.rivals[0], f.rivals[1])
		} else if f.place != nil && f.score == best[place{table: f.table, partition: f.partition}] {
			found = m.within(f.table, f.partition, f.names[f.depth:], f.path, false)
		}
		found.spread(f, files, matches)
	}
	return matches
}

// assume takes all files for a table's, though no folder has its name.
func (m *matcher) assume(t *catalog.Table, files []format.File) []Match {
	matches := make([]Match, len(files))
	for _, f := range foldersOf(files) {
		m.within(t, -1, f.names, f.path, true).spread(f, files, matches)
	}
	return matches
}

// spread gives a folder's match to each of its files.
func (m Match) spread(f *folder, files []format.File, matches []Match) {
	for _, i := range f.files {
		matches[i] = m
		if matches[i].File = files[i]; m.Table != nil && m.Err == nil {
			matches[i].File.Partition, matches[i].File.Note = m.File.Partition, m.File.Note
		}
		matches[i].Err = files[i].Wrap(m.Err)
	}
}

func (p *place) String() string {
	if p.partition < 0 {
		return p.table.FullName()
	}
	return fmt.Sprintf("the partition %s of %s", partitionName(p.table, p.partition), p.table.FullName())
}

var transactionFolder = lazy.Regexp(`^(base_\d{7,}|(delete_)?delta_\d{7,}_\d{7,})(_\w+)?$`)

// within matches a folder that lies below that of a table, or of one of its partitions.
func (m *matcher) within(t *catalog.Table, partition int, below []string, path string, assumed bool) Match {
	found := Match{Table: t, Below: below, Outside: partition >= 0, partition: partition}
	if t.Refusal != "" {
		found.Err = refusal(t)
		return found
	}
	if slices.ContainsFunc(below, transactionFolder().MatchString) {
		found.Err = fmt.Errorf("it lies in a folder of a transactional (ACID) table, so the files of %s do not tell which rows count", t.FullName())
		return found
	}
	var values []string
	if partition < 0 && len(t.Keys) > 0 {
		if m.partitions[t] == nil {
			m.partitions[t] = newPartitions(t)
		}
		values, found.partition, found.Err = m.partitions[t].find(below, assumed)
	}
	layout := 0
	if found.partition >= 0 {
		values, layout = t.Partitions[found.partition].Values, t.Partitions[found.partition].Layout
	}
	if found.File.Note = note(t, layout); found.Err == nil {
		found.File.Partition, found.Err = typedPartition(m.env, t, values, path)
	}
	return found
}

// WarnOfAbsent tells of a table's partitions that lie outside its folder, and of
// which the matches hold no file. Their LOCATION is never contacted.
func WarnOfAbsent(env *task.Env, t *catalog.Table, matches []Match) {
	outside := map[int]bool{}
	for i, p := range t.Partitions {
		if p.Location != "" && inside(t, locationSegments(p.Location)) == nil {
			outside[i] = true
		}
	}
	for i, first := 0, true; i < len(matches) && len(outside) > 0; i++ {
		if m := matches[i]; m.Table == t && m.Err == nil {
			if first && len(segments(m.File.Root)) >= len(segments(m.File.Path))-len(m.Below) {
				return // the user named only a part of the table
			}
			first = false
			delete(outside, m.partition)
		}
	}
	absent := slices.Sorted(maps.Keys(outside))
	if len(absent) > 0 {
		env.Warnf("%d partition(s) of %s lie outside its folder and are not among the files read; for one, %s is at %s",
			len(absent), t.FullName(), partitionName(t, absent[0]), t.Partitions[absent[0]].Location)
	}
}

func partitionName(t *catalog.Table, partition int) string {
	names := make([]string, len(t.Keys))
	for i, key := range t.Keys {
		names[i] = key.Name + "=" + t.Partitions[partition].Values[i]
	}
	return strings.Join(names, "/")
}
