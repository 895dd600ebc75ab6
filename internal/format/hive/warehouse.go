package hive

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/format/database"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/format/hive/ddl"
	"github.com/marfil/marfil/internal/format/hive/metastore"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// maxDDLSize is the most that a file of statements may hold.
const maxDDLSize = 256 << 20

// Warehouse is the tables of --ddl or --metastore. It may be shared, and must not be changed.
type Warehouse struct {
	// Tables are in the order of their names. Their columns are those that Hive
	// shows, and each that cannot be read has a Refusal.
	Tables []*catalog.Table

	origin  string
	encoded []byte
	byName  map[string]*catalog.Table
	index   func() *index
	// shapes has each table's columns by shapeKey, so that all its files share them.
	shapes sync.Map
}

// recent spares each split the decoding of the catalog.
var recent struct {
	sync.Mutex
	loads [8]struct {
		conf *task.Conf
		*Warehouse
	}
	next int
}

// Load reads the tables once in a run. On a cluster they travel to the tasks.
func Load(ctx context.Context, env *task.Env) (*Warehouse, error) {
	recent.Lock()
	defer recent.Unlock()
	for _, load := range recent.loads {
		if load.Warehouse != nil && load.conf == env.Conf {
			return load.Warehouse, nil
		}
	}
	w, err := load(ctx, env)
	if err == nil {
		recent.next = (recent.next + 1) % len(recent.loads)
		recent.loads[recent.next].conf, recent.loads[recent.next].Warehouse = env.Conf, w
	}
	return w, err
}

func load(ctx context.Context, env *task.Env) (w *Warehouse, err error) {
	paths, url := option.Values(env.Conf.String(DDL.Property, "")), env.Conf.String(Metastore.Property, "")
	if (len(paths) > 0) == (url != "") {
		return nil, exit.Usagef("a Hive table needs either --ddl or --metastore")
	}
	w = &Warehouse{origin: strings.Join(paths, ", "), byName: map[string]*catalog.Table{}}
	if url != "" {
		w.origin = "the metastore"
	}
	w.encoded, err = taskext.Once(ctx, "Hive tables of "+w.origin+database.Redact(strings.TrimPrefix(url, "jdbc:")), func() ([]byte, error) {
		tables, err := readTables(ctx, env.FS, paths, url)
		if err != nil {
			return nil, err
		}
		if len(tables) == 0 {
			return nil, fmt.Errorf("%s defines no table", w.origin)
		}
		for _, t := range tables {
			settle(t)
		}
		return json.Marshal(tables)
	})
	if err != nil {
		return nil, err
	}
	for _, load := range recent.loads {
		if load.Warehouse != nil && load.origin == w.origin && bytes.Equal(load.encoded, w.encoded) {
			return load.Warehouse, nil
		}
	}
	err = json.Unmarshal(w.encoded, &w.Tables)
	for _, t := range w.Tables {
		w.byName[t.FullName()] = t
	}
	w.index = sync.OnceValue(func() *index { return newIndex(w.Tables...) })
	return w, err
}

func readTables(ctx context.Context, fsys storage.FileSystem, paths []string, url string) ([]*catalog.Table, error) {
	if url != "" {
		return metastore.Read(ctx, url)
	}
	var files []ddl.File
	for _, path := range paths {
		content, err := readDDL(ctx, fsys, path)
		if err != nil {
			return nil, fmt.Errorf("--ddl: %w", err)
		}
		files = append(files, ddl.File{Name: path, Content: content})
	}
	return ddl.Parse(files...)
}

func readDDL(ctx context.Context, fsys storage.FileSystem, path string) ([]byte, error) {
	file, err := fsys.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, maxDDLSize+1))
	if len(content) > maxDDLSize {
		err = fmt.Errorf("%s is larger than 256 MiB", path)
	}
	return content, errors.Join(err, file.Close())
}

type shapeKey struct {
	table *catalog.Table
	unit  shape.Unit
}

func (w *Warehouse) columns(t *catalog.Table, unit shape.Unit) []shape.Field {
	fields, ok := w.shapes.Load(shapeKey{t, unit})
	if !ok {
		fields, _ = w.shapes.LoadOrStore(shapeKey{t, unit}, catalog.Shapes(t.Columns, unit))
	}
	return slices.Clone(fields.([]shape.Field))
}

// Find returns the table called DB.TABLE or, if only one database has it, TABLE.
func (w *Warehouse) Find(name string) (*catalog.Table, error) {
	wanted := strings.ToLower(strings.ReplaceAll(strings.TrimSpace(name), "`", ""))
	if t := w.byName[wanted]; t != nil {
		return t, nil
	}
	// Statements that name no database may be those of any.
	_, bare, _ := strings.Cut(wanted, ".")
	found := slices.DeleteFunc(slices.Clone(w.Tables), func(t *catalog.Table) bool {
		return t.Name != wanted && (t.Name != bare || t.Database != "default" || t.AllPartitions)
	})
	switch len(found) {
	case 0:
		return nil, exit.Usagef("%s has no table %s, but has %s", w.origin, name, listNames(w.Tables))
	case 1:
		return found[0], nil
	}
	return nil, exit.Usagef("--table %s could be any of %s", name, listNames(found))
}
