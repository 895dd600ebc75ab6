// Package hive is the format of Hive tables: it finds the table and the partition
// of each file, and reads the file as Hive would.
//
// Package catalog describes tables, which ddl and metastore learn of. Package serde
// makes a table's values of what a file holds.
package hive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	_ "time/tzdata" // a machine may have no zone files

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// The options that make inputs into tables.
var (
	DDL = option.Declare(option.Option{
		Flag: "ddl", Property: "marfil.hive.ddl", Repeats: true, Jobs: true,
		Help: "read the input as Hive tables, which the CREATE TABLE statements in this `file` define",
	})
	Metastore = option.Declare(option.Option{
		Flag: "metastore", Property: "marfil.hive.metastore", Jobs: true,
		Help: "read the input as Hive tables, which the metastore's database at this `URL` defines",
	})
	Strict = option.Declare(option.Option{
		Flag: "strict", Property: "marfil.hive.strict", Switch: true, Jobs: true,
		Help: "refuse a row of a Hive table in which Hive would change or drop a value",
	})
)

// Nanoseconds is the property by which a client says that it keeps all nine digits
// of a timestamp. Without it, timestamps end at microseconds.
const Nanoseconds = property.KeepsNanoseconds

// Format is the entry of the registry.
var Format = format.Register(format.Format{
	Name: "hive", Title: "a Hive table",
	Reading: slices.Concat([]*option.Option{DDL, Metastore, format.Table, Strict}, era.Options, format.LimitOptions),
	Claims:  func(env *task.Env, _ string) bool { return HasCatalog(env.Conf) },
	List:    list, Open: open,
})

// HasCatalog reports whether --ddl or --metastore is given.
func HasCatalog(conf *task.Conf) bool {
	return conf.String(DDL.Property, "") != "" || conf.String(Metastore.Property, "") != ""
}

// list returns the files of the one table that a path stands for.
func list(ctx context.Context, env *task.Env, path string) ([]format.File, error) {
	w, err := Load(ctx, env)
	if err != nil {
		return nil, err
	}
	named, err := w.named(env.Conf)
	if err != nil {
		return nil, err
	}
	if named != nil && named.Refusal != "" {
		return nil, refusal(named)
	}
	files, err := format.List(ctx, env, path)
	if errors.Is(err, fs.ErrNotExist) {
		if t := w.tableWithoutFolder(ctx, env, path, named); t != nil {
			env.Warnf("%s does not exist, so the table %s is empty", path, t.FullName())
			return emptyTable(t, path)
		}
	}
	if err != nil {
		return nil, err
	}
	t, matches, err := w.matchOne(env, path, files, named)
	if err != nil {
		return nil, err
	}
	if files, err = seenFiles(env, t, matches); err != nil {
		return nil, err
	}
	WarnOfAbsent(env, t, matches)
	if len(files) == 0 {
		return emptyTable(t, path)
	}
	return files, nil
}

// named returns the table of --table, or nil.
func (w *Warehouse) named(conf *task.Conf) (*catalog.Table, error) {
	if name := conf.String(format.Table.Property, ""); name != "" {
		return w.Find(name)
	}
	return nil, nil
}

// matchOne is Match for files that are to be of one table, whatever their folder is called.
func (w *Warehouse) matchOne(env *task.Env, path string, files []format.File, t *catalog.Table) (*catalog.Table, []Match, error) {
	if t == nil && len(w.Tables) == 1 {
		t = w.Tables[0]
	}
	if t != nil {
		m := newMatcher(env, newIndex(t))
		matches := m.match(files)
		if len(tablesOf(matches)) == 0 && len(tablesOf(newMatcher(&task.Env{Conf: env.Conf}, w.index()).match(files))) < 2 {
			matches = m.assume(t, files)
		}
		return t, matches, nil
	}
	matches := w.Match(env, files)
	switch found := tablesOf(matches); len(found) {
	case 1:
		return found[0], matches, nil
	case 0:
		best := w.index().find(segments(path), 0)
		if best.place != nil && len(files) == 0 {
			return best.table, nil, nil
		}
		if i := slices.IndexFunc(matches, func(m Match) bool { return m.Err != nil }); i >= 0 {
			return nil, nil, matches[i].Err
		}
		return nil, nil, exit.Usagef("%s is not the folder of any table in %s: name the table with --table", path, w.origin)
	default:
		return nil, nil, exit.Usagef("%s holds the tables %s: name one with --table, or move them all with marfil migrate", path, listNames(found))
	}
}

func tablesOf(matches []Match) (tables []*catalog.Table) {
	seen := map[*catalog.Table]bool{nil: true}
	for _, m := range matches {
		if !seen[m.Table] {
			seen[m.Table], tables = true, append(tables, m.Table)
		}
	}
	return tables
}

func listNames(tables []*catalog.Table) string {
	const most = 5
	var names []string
	for _, t := range tables[:min(most, len(tables))] {
		names = append(names, t.FullName())
	}
	if len(tables) > most {
		names = append(names, fmt.Sprintf("and %d more", len(tables)-most))
	}
	return strings.Join(names, ", ")
}

// seenFiles returns the files that Hive reads as t's, and warns of the rest.
func seenFiles(env *task.Env, t *catalog.Table, matches []Match) (files []format.File, err error) {
	var left []Match
	for _, m := range matches {
		switch {
		case m.Table == t && m.Err == nil:
			files = append(files, m.File)
		case m.Table == t && !errors.Is(m.Err, ErrUnseen):
			return nil, m.Err
		case m.File.Size > 0:
			left = append(left, m)
		}
	}
	if len(left) == 0 {
		return files, nil
	}
	if i := slices.IndexFunc(left, func(m Match) bool { return m.Table == t }); i >= 0 {
		if err = left[i].Err; len(files) == 0 {
			return nil, err
		}
	} else {
		err = fmt.Errorf("%s lies outside the table's folders", left[0].File.Name())
	}
	env.Warnf("%d file(s) are not read as part of %s; for one, %v", len(left), t.FullName(), err)
	return files, nil
}

// tableWithoutFolder returns the table whose folder a missing path would be, if the
// warehouse around it is there.
func (w *Warehouse) tableWithoutFolder(ctx context.Context, env *task.Env, path string, named *catalog.Table) *catalog.Table {
	within, names := w.index(), segments(path)
	if named != nil {
		within = newIndex(named)
	}
	found := within.find(names, len(names))
	if found.place == nil || found.depth != len(names) || found.partition >= 0 {
		return nil
	}
	parent := storage.Dir(strings.TrimRight(path, "/"))
	if found.score > 1 {
		parent = storage.Dir(parent)
	}
	if _, err := env.FS.Stat(ctx, parent); err != nil {
		return nil
	}
	return found.table
}

// emptyTable returns a file without bytes, which gives the table's columns.
func emptyTable(t *catalog.Table, path string) ([]format.File, error) {
	if t.Refusal != "" {
		return nil, refusal(t)
	}
	file := format.File{Info: storage.Info{Path: path}, Root: path, Note: note(t, 0)}
	for _, key := range t.Keys {
		file.Partition = append(file.Partition, nullPartition(key))
	}
	return []format.File{file}, nil
}
