package hive

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/format/hive/catalog"
)

// segments returns the names in a path or URI, from the root of its file system.
func segments(path string) []string {
	if !strings.Contains(path, ":/") {
		if absolute, err := filepath.Abs(path); err == nil {
			path = filepath.ToSlash(absolute)
		}
	}
	return locationSegments(path)
}

func locationSegments(location string) []string {
	if _, rest, ok := strings.Cut(location, "://"); ok {
		_, location, _ = strings.Cut(rest, "/")
	} else if _, rest, ok := strings.Cut(location, ":/"); ok {
		location = rest
	}
	return strings.FieldsFunc(location, func(r rune) bool { return r == '/' })
}

// spelled makes the names of a folder and of its copy or archive the same.
func spelled(name string) string { return strings.TrimSuffix(strings.ToLower(name), ".har") }

func isDatabase(name string) bool { return strings.HasSuffix(spelled(name), ".db") }

// place is a folder that a table, or one partition that lies outside it, may have.
type place struct {
	table *catalog.Table
	// partition is an index of the table's Partitions, or -1.
	partition int
	// guessed marks the default folder of a table that states another.
	guessed bool
}

// index finds places by the ends of their paths. It is a tree of names, from the last.
type index struct {
	places  []*place
	parents map[string]*index
}

func newIndex(tables ...*catalog.Table) *index {
	root := new(index)
	for _, t := range tables {
		home := locationSegments(t.Location)
		root.add(home, place{table: t, partition: -1})
		for _, database := range []string{t.Database + ".db", t.Database} {
			root.add([]string{database, t.Name}, place{table: t, partition: -1, guessed: t.Location != ""})
		}
		for i, p := range t.Partitions {
			if names := locationSegments(p.Location); inside(t, names) == nil {
				root.add(names, place{table: t, partition: i})
			}
		}
	}
	return root
}

// inside returns the names that lead from a table's folder to a partition's, or nil
// if that lies elsewhere.
func inside(t *catalog.Table, partition []string) []string {
	home := locationSegments(t.Location)
	if len(home) == 0 || len(partition) < len(home) || !slices.Equal(partition[:len(home)], home) {
		return nil
	}
	return partition[len(home):]
}

func (x *index) add(names []string, p place) {
	telling := false // names like day=1 could be any table's
	for _, name := range slices.Backward(names) {
		if x.parents == nil {
			x.parents = map[string]*index{}
		}
		if name = spelled(name); x.parents[name] == nil {
			x.parents[name] = new(index)
		}
		x = x.parents[name]
		if telling = telling || !strings.Contains(name, "="); telling {
			x.places = append(x.places, &p)
		}
	}
}

// finding is the place that suits a folder best.
type finding struct {
	// place is nil if there is none, or several, which are then the rivals.
	*place
	rivals []*place
	// depth is how many of the folder's names lead to the place, and score how many of those agree.
	depth, score int
}

// find returns the place, at or above a folder, that has the longest suffix in common
// with it. The user named the first of the names; above those, one name in common is
// taken for chance, unless only Hive's own folders follow it.
func (x *index) find(names []string, named int) (best finding) {
	ownFolders := true
	for depth := len(names); depth > 0; depth-- {
		found := x.findEnding(names[:depth])
		if found.score > best.score && (depth >= named || ownFolders || found.score > 1) {
			best = found
		}
		name := names[depth-1]
		if isDatabase(name) {
			break
		}
		ownFolders = ownFolders && (depth > named || strings.Contains(name, "=") || strings.HasPrefix(name, "HIVE_UNION_SUBDIR_"))
	}
	return best
}

func (x *index) findEnding(names []string) finding {
	found := finding{depth: len(names)}
	for _, name := range slices.Backward(names) {
		parent := x.parents[spelled(name)]
		if parent == nil && isDatabase(name) && (found.score != 1 || !x.isDefault()) {
			return finding{} // it is another database's
		} else if parent == nil {
			break
		}
		x, found.score = parent, found.score+1
	}
	last := spelled(names[len(names)-1])
	// A stated folder beats a guessed one, and among tables that share one, its namesake wins.
	rank := func(p *place) (n int) {
		if !p.guessed {
			n += 2
		}
		if p.table.Name == last {
			n++
		}
		return n
	}
	for _, p := range x.places {
		switch {
		case len(found.rivals) == 0 || rank(p) > rank(found.rivals[0]):
			found.rivals = append(found.rivals[:0], p)
		case rank(p) == rank(found.rivals[0]) && len(found.rivals) < 2 && (p.table != found.rivals[0].table || p.partition != found.rivals[0].partition):
			found.rivals = append(found.rivals, p)
		}
	}
	switch len(found.rivals) {
	case 0:
		return finding{}
	case 1:
		found.place, found.rivals = found.rivals[0], nil
	}
	return found
}

// isDefault reports whether the places are those of a table whose statement names
// neither a database nor a folder, and so may be any database's.
func (x *index) isDefault() bool {
	return !slices.ContainsFunc(x.places, func(p *place) bool { return p.table.Database != "default" || p.table.Location != "" })
}
