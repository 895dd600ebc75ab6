package faultfs

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// PowerLoss rewrites the files under the root as a power loss would leave them.
// With a nil random, only what was synced survives. Otherwise so does a random
// share of the rest: some of a file's later bytes, and some of the changes to
// names. A rename survives whole or not at all, and the changes to any one name
// keep their order; nothing else is assumed of the disk.
func (f *FS) PowerLoss(random *rand.Rand) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := os.RemoveAll(f.journal.rootPath); err != nil {
		return err
	}
	return materialise(f.journal.rootPath, f.journal.root, f.journal.survivors(random), random)
}

// node is a file or, if it has entries, a directory.
type node struct {
	entries map[string]*node
	data    []byte
	synced  int
}

// entry is a name in a directory.
type entry struct {
	dir  *node
	name string
}

// change sets entries, to nil for removal, in one step.
type change struct {
	sets   map[entry]*node
	synced bool
}

// journal is the tree under a root as it is now, and the changes that led to it.
type journal struct {
	rootPath string
	root     *node
	changes  []*change
}

func newJournal(root string) (*journal, error) {
	j := &journal{rootPath: root, root: &node{entries: map[string]*node{}}}
	err := filepath.WalkDir(root, func(path string, d os.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			j.locate(filepath.Join(path, "any"), true)
			return err
		}
		file := j.file(path)
		file.data, err = os.ReadFile(path)
		file.synced = len(file.data)
		return err
	})
	for _, c := range j.changes {
		c.synced = true
	}
	return j, err
}

func (j *journal) apply(sets map[entry]*node) {
	for e, n := range sets {
		if e.dir.entries[e.name] = n; n == nil {
			delete(e.dir.entries, e.name)
		}
	}
	j.changes = append(j.changes, &change{sets: sets})
}

// locate returns a path's entry. It reports false for a path outside the root,
// or for a missing parent unless it is to make those.
func (j *journal) locate(path string, makeParents bool) (entry, bool) {
	below, inside := strings.CutPrefix(filepath.Clean(path), j.rootPath+string(filepath.Separator))
	if !inside {
		return entry{}, false
	}
	names := strings.Split(below, string(filepath.Separator))
	dir := j.root
	for _, name := range names[:len(names)-1] {
		if dir.entries[name] == nil && makeParents {
			j.apply(map[entry]*node{{dir, name}: {entries: map[string]*node{}}})
		}
		if dir = dir.entries[name]; dir == nil {
			return entry{}, false
		}
	}
	return entry{dir, names[len(names)-1]}, true
}

// file returns the file at path, which it makes if need be.
func (j *journal) file(path string) *node {
	e, ok := j.locate(path, true)
	if !ok {
		return new(node)
	}
	if e.dir.entries[e.name] == nil {
		j.apply(map[entry]*node{e: {}})
	}
	return e.dir.entries[e.name]
}

func (j *journal) rename(from, to string) {
	source, fromInside := j.locate(from, false)
	target, toInside := j.locate(to, false)
	if fromInside && toInside {
		j.apply(map[entry]*node{source: nil, target: source.dir.entries[source.name]})
	}
}

// remove takes a tree away entry by entry, so that a part of it can survive.
func (j *journal) remove(path string) {
	e, ok := j.locate(path, false)
	if !ok || e.dir.entries[e.name] == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(e.dir.entries[e.name].entries)) {
		j.remove(filepath.Join(path, name))
	}
	j.apply(map[entry]*node{e: nil})
}

func (j *journal) syncDir(dir string) {
	inside, _ := j.locate(filepath.Join(dir, "any"), false)
	for _, c := range j.changes {
		for e := range c.sets {
			c.synced = c.synced || e.dir == inside.dir
		}
	}
}

// survivors chooses the changes that reached the disk, and returns each
// directory's entries after them.
func (j *journal) survivors(random *rand.Rand) map[*node]map[string]*node {
	dirs := map[*node]map[string]*node{}
	for _, c := range slices.Backward(j.changes) {
		keep := c.synced || random != nil && random.IntN(3) == 0
		for e := range c.sets {
			_, changedLater := dirs[e.dir][e.name]
			keep = keep || changedLater
		}
		for e, n := range c.sets {
			if _, changedLater := dirs[e.dir][e.name]; !keep || changedLater {
				continue
			}
			if dirs[e.dir] == nil {
				dirs[e.dir] = map[string]*node{}
			}
			dirs[e.dir][e.name] = n
		}
	}
	return dirs
}

func materialise(path string, n *node, dirs map[*node]map[string]*node, random *rand.Rand) error {
	switch {
	case n == nil:
		return nil
	case n.entries == nil && random == nil:
		return os.WriteFile(path, n.data[:n.synced], 0o666)
	case n.entries == nil:
		return os.WriteFile(path, n.data[:n.synced+random.IntN(len(n.data)-n.synced+1)], 0o666)
	}
	if err := os.Mkdir(path, 0o777); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(dirs[n])) {
		if err := materialise(filepath.Join(path, name), dirs[n][name], dirs, random); err != nil {
			return err
		}
	}
	return nil
}
