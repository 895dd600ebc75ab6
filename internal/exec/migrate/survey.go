package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/detect"
	"github.com/marfil/marfil/internal/format/hive"
	"github.com/marfil/marfil/internal/format/parquet"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/text"
	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/task"
)

const (
	// surveyWindow bounds how many headers of a folder are held at once.
	surveyWindow = 256
	// maxKinds bounds the tables that one folder may make.
	maxKinds = 200
)

// survey finds the tables of every folder, and the format of every file.
func (r *run) survey(ctx context.Context) error {
	settings, passed := r.readSettings(ctx), map[manifest.Path]*manifest.File{}
	for _, f := range r.state.Files {
		if f.Why == noColumns {
			passed[f.Path] = f
		}
	}
	err := parallel.Each(ctx, listing.Concurrency/2, len(r.folders), func(_, i int) error {
		s := &surveyor{run: r, folder: r.folders[i], settings: settings, passed: passed}
		return s.surveyFolder(ctx)
	})
	for _, f := range r.folders {
		for _, t := range f.tables {
			if known := r.tables[t.Path]; known == nil || t.Layout != nil && (len(f.sources) > 0 || known.Name == t.Name) {
				r.tables[t.Path] = t
			}
		}
	}
	return err
}

// surveyor works on one folder.
type surveyor struct {
	*run
	*folder
	settings settings
	// passed are the files in which an earlier run found nothing.
	passed map[manifest.Path]*manifest.File
	notes  warnings
	kinds  []*kind
}

// kind is the files of a folder that one schema can hold.
type kind struct {
	union   records.Union
	sources []*source
	// formats say how they are stored.
	formats []string
}

func (k *kind) add(file *source, in *records.Input) {
	stored := in.Format.Name
	for _, fact := range in.Header().Facts {
		if fact.Name == "stored as" {
			stored += " " + strings.ToLower(fmt.Sprint(fact.Value))
		}
	}
	if k.sources = append(k.sources, file); !slices.Contains(k.formats, stored) {
		k.formats = append(k.formats, stored)
	}
}

const noColumns = "it has neither rows nor columns"

func (s *surveyor) surveyFolder(ctx context.Context) error {
	var all, unknown []*source
	basis := s.settings.basis(s.hive)
	for _, file := range s.folder.sources {
		if was := s.passed[file.name]; file.state == "" && was != nil && was.Size == file.Size && was.Stamp == file.Version {
			file.passOver(noColumns)
		}
		if file.state == "" {
			if all = append(all, file); !s.recall(file, basis) {
				unknown = append(unknown, file)
			}
		}
	}
	// Where files give the columns, a new one may widen them for all.
	if len(unknown) > 0 && (s.hive == nil || len(s.hive.Columns) == 0) {
		unknown, s.folder.tables = all, nil
	}
	env := s.notes.collect(s.env)
	if err := s.unite(ctx, env, unknown); err != nil {
		return err
	}
	slices.SortStableFunc(s.kinds, func(a, b *kind) int { return cmp.Compare(b.rank(), a.rank()) })
	for i, k := range s.kinds {
		s.addTable(ctx, env, k, i > 0, basis)
	}
	if len(s.folder.tables) == 0 && (s.hive != nil || slices.ContainsFunc(s.folder.sources, func(f *source) bool { return f.state == manifest.Failed })) {
		t := s.newTable(s.path)
		if s.folder.tables = append(s.folder.tables, t); s.hive != nil && s.hive.Refusal != "" {
			t.Warnings = []string{s.hive.Refusal}
		} else if s.hive != nil && len(all) == 0 {
			t.Layout = declaredLayout(s.hive)
		}
	}
	return nil
}

// rank is highest for the kind that is to keep the folder's name.
func (k *kind) rank() int {
	if k.sources[0].format == text.Format.Name {
		return 0
	}
	return len(k.sources)
}

// recall gives a file the table and format that an earlier run found, if they still hold.
func (s *surveyor) recall(file *source, basis string) bool {
	held := s.held[file.name]
	if held == nil || held.Size != file.Size || held.Stamp != file.Version {
		return false
	}
	t := s.run.tables[held.Places[0].Output.Table]
	if t == nil || t.Layout == nil || t.Folder != s.path || t.Basis != basis || t.Recipe != held.Recipe {
		return false
	}
	if file.table, file.format = t, held.Places[0].Format; !slices.Contains(s.folder.tables, t) {
		s.folder.tables = append(s.folder.tables, t)
	}
	return true
}

func (s *surveyor) unite(ctx context.Context, env *task.Env, files []*source) error {
	for window := range slices.Chunk(files, surveyWindow) {
		inputs, faults := make([]*records.Input, len(window)), make([]error, len(window))
		if err := parallel.Each(ctx, listing.Concurrency, len(window), func(_, i int) error {
			faults[i] = parallel.Guard(func() (err error) { inputs[i], err = s.look(ctx, env, window[i]); return err })
			return context.Cause(ctx)
		}); err != nil {
			return err
		}
		for i, file := range window {
			if file.table = nil; faults[i] == nil {
				file.format, faults[i] = inputs[i].Format.Name, s.addToKind(env, file, inputs[i])
			}
			if errors.Is(faults[i], records.ErrNoColumns) {
				file.passOver(noColumns)
			} else if faults[i] != nil {
				file.fail(faults[i])
			}
		}
	}
	return nil
}

// look reads a file's header. Text of no known format is taken as lines.
func (s *surveyor) look(ctx context.Context, env *task.Env, source *source) (*records.Input, error) {
	file := detect.File{File: source.File}
	if s.hive != nil {
		file.Claimant = hive.Format
	}
	found, err := file.Format(ctx, env)
	if err != nil {
		return nil, err
	}
	if found.Format == nil && found.Text {
		if found.Format = text.Format; !detect.DescribesLines(ctx, env) {
			env.Warnf("text of no known format is kept as whole lines; --ddl, --metastore or --input-format gives it columns")
		}
	}
	in, err := file.Open(ctx, env, found)
	if err != nil {
		return nil, err
	}
	return in, in.Close()
}

func (s *surveyor) addToKind(env *task.Env, file *source, in *records.Input) (err error) {
	for _, k := range s.kinds {
		wider := k.union
		if err = wider.Add(env, in); err == nil {
			k.union = wider
			k.add(file, in)
			return nil
		}
	}
	if err != nil && (s.hive != nil || len(s.kinds) == maxKinds) {
		return err
	}
	k := &kind{union: records.Union{To: parquet.Format}}
	if err = k.union.Add(env, in); err == nil {
		k.add(file, in)
		s.kinds = append(s.kinds, k)
	}
	return err
}

func (s *surveyor) newTable(at manifest.Path) *manifest.Table {
	t := &manifest.Table{Name: cmp.Or(at, "."), Path: at, Folder: s.path, Hive: s.hive != nil}
	if t.Hive {
		t.Name = manifest.Path(s.hive.FullName())
	}
	return t
}

// addTable makes a table of a kind. One that is apart gets a folder beside the usual one.
func (s *surveyor) addTable(ctx context.Context, env *task.Env, k *kind, apart bool, basis string) {
	t := s.newTable(s.path)
	if apart {
		name := strings.TrimPrefix(strings.TrimPrefix(string(k.sources[0].name), string(s.path)), "/")
		t = s.newTable(s.path + manifest.Path("+"+strings.NewReplacer("/", "+", "=", "-", ".", "-").Replace(name)))
		t.Warnings = append(t.Warnings, fmt.Sprintf("its files differ from the others in %s, so they make a table of their own", path.Join(s.Source, string(s.path))))
	}
	t.Layout, t.Basis, t.Formats = layoutOf(&k.union), basis, k.formats
	if s.hive != nil && len(s.folder.tables) > 0 { // its other files were not looked at again
		t.Formats = append(t.Formats, s.folder.tables[0].Formats...)
	}
	t.Formats = slices.Compact(slices.Sorted(slices.Values(t.Formats)))
	t.Recipe, t.Warnings = s.settings.recipe(s.hive, t), append(t.Warnings, s.notes.list...)
	for side, class := range k.union.Classes {
		if !class.Known() && (side == format.Value || !k.union.Keyless && class.Name != k.union.Classes[format.Value].Name) {
			t.Warnings = append(t.Warnings, fmt.Sprintf("class %s has no layout, so it stays raw bytes; give it one with --jar or --schema, or try marfil guess", class.Name))
		}
	}
	_, err := s.newRoute(ctx, env, t.Layout)
	for _, file := range k.sources {
		if file.table = t; err != nil {
			file.fail(err)
		}
	}
	if err != nil {
		t.Layout = nil
	}
	s.folder.tables = append(s.folder.tables, t)
}
