package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/hive"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/storage"
)

// source is a file in the source.
type source struct {
	format.File
	name manifest.Path
	// state is empty for a file that is to be in the copy. Otherwise why explains it.
	state manifest.State
	why   string
	// filtered says that it is passed over only for this run's --include or --exclude.
	filtered bool

	folder *folder
	// partition is its output's folder below the table's.
	partition string
	table     *manifest.Table
	format    string
	// planned says that this run is to move it, and torn that doing so has failed.
	planned, torn bool
}

func (s *source) passOver(why string) { s.state, s.why = manifest.PassedOver, why }

func (s *source) fail(err error) { s.state, s.why = manifest.Failed, cause(s.Path, err) }

// cause is an error without the path that it starts with.
func cause(path string, err error) string { return strings.TrimPrefix(err.Error(), path+": ") }

// folder is a Hive table's files, or those of a folder and of its partition folders.
type folder struct {
	path    manifest.Path
	hive    *catalog.Table
	sources []*source
	tables  []*manifest.Table
}

// lenientFS takes a folder that cannot be listed for an empty one, and tells of it.
type lenientFS struct {
	storage.FileSystem
	root   string
	failed func(dir string, err error)
}

func (l lenientFS) List(ctx context.Context, dir string) ([]storage.Info, error) {
	infos, err := l.FileSystem.List(ctx, dir)
	if err == nil || dir == l.root || ctx.Err() != nil {
		return infos, err
	}
	l.failed(dir, err)
	return nil, nil
}

// scanner accounts for every file under a root.
type scanner struct {
	*run
	lister *listing.Lister
	base   string
	mu     sync.Mutex
	// hidden are the folders that the lister has not entered, and why.
	hidden map[storage.Info]error
}

func (r *run) scan(ctx context.Context) error {
	root, err := r.env.FS.Stat(ctx, r.Source)
	if err != nil {
		return err
	}
	s := &scanner{run: r, base: root.Path, hidden: map[storage.Info]error{}}
	if r.byName = map[manifest.Path]*source{}; !root.Dir {
		s.base = storage.Dir(root.Path)
	}
	if s.lister, err = format.NewLister(r.env); err != nil {
		return err
	}
	s.lister.FS, s.lister.PassedOver = lenientFS{r.env.FS, root.Path, s.addUnlisted}, s.addHidden
	entries, err := s.lister.Walk(ctx, []storage.Info{root})
	if err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b listing.Entry) int { return strings.Compare(a.Path, b.Path) })
	if err := cmp.Or(s.sort(ctx, format.Files(entries)), s.enterHidden(ctx)); err != nil {
		return err
	}
	slices.SortFunc(r.sources, func(a, b *source) int { return cmp.Compare(a.name, b.name) })
	return nil
}

func (s *scanner) add(file format.File) *source {
	name := manifest.Path(strings.Join(format.Below(s.base, file.Path), "/"))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName[name] == nil {
		s.byName[name] = &source{File: file, name: name}
		s.sources = append(s.sources, s.byName[name])
	}
	return s.byName[name]
}

// leaveOut applies the filter, and reports whether it has.
func (s *scanner) leaveOut(file *source, table string) bool {
	if why := s.filter.refusal(file.name, table); why != "" {
		file.passOver(why)
		file.filtered = true
	}
	return file.filtered
}

func (s *scanner) addUnlisted(dir string, err error) {
	added := s.add(format.File{Info: storage.Info{Path: dir, Dir: true}})
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unlisted = append(s.unlisted, added); !s.leaveOut(added, "") {
		added.fail(err)
	}
}

func (s *scanner) addHidden(info storage.Info, why error) {
	if info.Dir {
		s.hidden[info] = why
	} else if added := s.add(format.File{Info: info}); !errors.Is(why, listing.ErrTableLog) {
		added.passOver(why.Error())
	} else if !s.leaveOut(added, "") {
		added.fail(why)
	}
}

// enterHidden names the files of the folders that are not read.
func (s *scanner) enterHidden(ctx context.Context) error {
	seen := map[string]bool{}
	for len(s.hidden) > 0 {
		level := s.hidden
		s.hidden = map[storage.Info]error{}
		for dir, why := range level {
			if dir.Version != "" && seen[dir.Version] {
				continue // links may lead in a circle
			}
			seen[dir.Version] = true
			infos, err := s.env.FS.List(ctx, dir.Path)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			} else if err != nil {
				infos = []storage.Info{{Path: dir.Path}}
			}
			for _, info := range infos {
				s.addHidden(info, why)
			}
		}
	}
	return nil
}

// paperwork matches the names of files that lie beside data, but hold no records.
var paperwork = lazy.Regexp(`(?i)^(readme|licen[sc]e|notice)(\.txt)?$|\.(md|rst|html?|pdf|png|jpe?g|sql|hql|ddl|avsc|proto|thrift|schema|xml|ya?ml|properties|jar|class|java|py|pig|sh)$`)

// sort puts each file into its folder, or says why it has none.
func (s *scanner) sort(ctx context.Context, files []format.File) error {
	var warehouse *hive.Warehouse
	var matches []hive.Match
	if hive.HasCatalog(s.env.Conf) {
		var err error
		if warehouse, err = hive.Load(ctx, s.env); err != nil {
			return err
		}
		matches = warehouse.Match(s.env, files)
	}
	byPath, byTable, ofTable := map[manifest.Path]*folder{}, map[*catalog.Table]*folder{}, map[*catalog.Table][]hive.Match{}
	for i := range files {
		match := hive.Match{File: files[i]}
		if matches != nil {
			match = matches[i]
		}
		file := s.add(match.File)
		if match.Table == nil {
			s.placePlain(file, byPath)
		} else if s.placeHive(file, match, byTable); i == 0 || storage.Dir(files[i-1].Path) != storage.Dir(file.Path) {
			ofTable[match.Table] = append(ofTable[match.Table], match)
		}
		if s.judge(file, match); file.MapDir != "" {
			s.hidden[storage.Info{Path: file.MapDir}] = errIndex
		}
	}
	if err := s.addIndexes(ctx); err != nil || warehouse == nil {
		return err
	}
	for _, t := range warehouse.Tables {
		if byTable[t] != nil {
			hive.WarnOfAbsent(s.env, t, ofTable[t])
		} else if f := (&folder{path: usualPath(t), hive: t}); s.filter.refusal(f.path, t.FullName()) == "" && byPath[f.path] == nil {
			s.folders = append(s.folders, f)
		}
	}
	return nil
}

var errIndex = errors.New("it is the index of a MapFile")

// addIndexes names the files of each MapFile but for its data.
func (s *scanner) addIndexes(ctx context.Context) error {
	for dir, why := range s.hidden {
		if !errors.Is(why, errIndex) {
			continue
		}
		delete(s.hidden, dir)
		infos, err := s.env.FS.List(ctx, dir.Path)
		if err != nil {
			return err
		}
		for _, info := range infos {
			if name := storage.Base(info.Path); name != "data" && !listing.IsHidden(name) {
				s.addHidden(info, why)
			}
		}
	}
	return nil
}

func (s *scanner) judge(file *source, match hive.Match) {
	table := ""
	if match.Table != nil {
		table = match.Table.FullName()
	}
	switch {
	case s.leaveOut(file, table):
	case errors.Is(match.Err, hive.ErrUnseen):
		file.passOver(cause(file.Path, match.Err))
		s.env.Warnf("some files in the folder of %s are passed over: %s", table, file.why)
	case file.Size == 0:
		file.passOver("it has no bytes")
	case match.Err != nil:
		file.fail(match.Err)
	case match.Table == nil && paperwork().MatchString(storage.Base(file.Path)):
		file.passOver("by its name, it holds no records")
	}
}

// above returns the folders that lead to a file, or to its MapFile.
func (s *source) above() []string {
	names := strings.Split(string(s.name), "/")
	return names[:len(names)-1]
}

func isPartition(name string) bool { return strings.Index(name, "=") > 0 }

func (s *scanner) placePlain(file *source, known map[manifest.Path]*folder) {
	names := file.above()
	if file.MapDir != "" && len(names) > 0 {
		names = names[:len(names)-1]
	}
	end := len(names)
	for end > 0 && isPartition(names[end-1]) {
		end--
	}
	dir := manifest.Path(path.Join(names[:end]...))
	if known[dir] == nil {
		known[dir] = &folder{path: dir}
		s.folders = append(s.folders, known[dir])
	}
	file.join(known[dir], names[end:])
}

func (s *source) join(f *folder, partition []string) {
	s.folder, s.partition, f.sources = f, path.Join(partition...), append(f.sources, s)
}

// usualPath is where Hive puts a table that states no LOCATION.
func usualPath(t *catalog.Table) manifest.Path {
	return manifest.Path(path.Join(escape(t.Database)+".db", escape(t.Name)))
}

func (s *scanner) placeHive(file *source, match hive.Match, known map[*catalog.Table]*folder) {
	t, names := match.Table, file.above()
	if known[t] == nil {
		known[t] = &folder{path: usualPath(t), hive: t}
		s.folders = append(s.folders, known[t])
	}
	depth := len(names) - len(match.Below)
	if !match.Outside {
		known[t].path = manifest.Path(path.Join(names[:max(depth, 0)]...))
	}
	if depth < 0 && !match.Outside { // the source is a part of the table
		file.join(known[t], slices.DeleteFunc(names, func(name string) bool { return !isPartition(name) }))
		return
	}
	// Folders below a partition's are left out, since readers do not look there.
	partition := make([]string, len(match.File.Partition))
	for i, value := range match.File.Partition {
		if partition[i] = escape(value.Name) + "=" + escape(value.Text); i < len(match.Below) && !match.Outside {
			if own, ok := format.ParsePartition(match.Below[i]); ok && strings.EqualFold(own.Name, value.Name) {
				partition[i] = match.Below[i]
			}
		}
	}
	file.join(known[t], partition)
}

var escaped = lazy.Regexp(`[\x00-\x1f\x7f"#%'*/:=?\\{\[\]^]`)

// escape spells a name or a value for a folder, as Hive does.
func escape(text string) string {
	return escaped().ReplaceAllStringFunc(text, func(c string) string { return fmt.Sprintf("%%%02X", c[0]) })
}
