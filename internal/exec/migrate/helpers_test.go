package migrate

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/marfil/marfil/internal/conf/jobflags"
	"github.com/marfil/marfil/internal/exec/driver"
	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/format"
	_ "github.com/marfil/marfil/internal/format/csv"
	"github.com/marfil/marfil/internal/format/parquet"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// estate is a source and its copy.
type estate struct {
	*testing.T
	Migration
	flags      jobflags.Flags
	properties map[string]string
	// opened lists the files that the last run has opened.
	opened []string
}

func newEstate(t *testing.T) *estate {
	t.Parallel()
	return estateAt(t, t.TempDir())
}

func estateAt(t *testing.T, source string) *estate {
	return &estate{T: t, Migration: Migration{Source: source, Out: filepath.Join(t.TempDir(), "out"), TargetSize: DefaultTargetSize}, flags: jobflags.Flags{NoSync: true}}
}

// put writes a SequenceFile whose records are given as key=value.
func (e *estate) put(name string, records ...string) {
	path := filepath.Join(e.Source, name)
	st.Must(e, os.RemoveAll(path))
	w, err := seqfile.Create[string, string](e.Context(), path, seqfile.WriterOptions{SyncInterval: 2000})
	st.Must(e, err)
	for _, record := range records {
		key, value, _ := strings.Cut(record, "=")
		st.Must(e, w.Write(key, value))
	}
	st.Must(e, w.Close())
}

func numbered(count int) (records []string) {
	for i := range count {
		records = append(records, fmt.Sprintf("%05d=value %d", i, i))
	}
	return records
}

// watchedFS tells of each file that is opened.
type watchedFS struct {
	storage.FileSystem
	storage.Renamer
	storage.Remover
	onOpen func(path string)
}

func (w watchedFS) Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	w.onOpen(path)
	return w.FileSystem.Open(ctx, path)
}

func (e *estate) try(m Migration, fsys storage.FileSystem) (*Report, error) {
	return m.Run(e.Context(), driver.Command{FS: fsys, Stderr: io.Discard, Flags: &e.flags, Properties: e.properties, Discreet: true})
}

func (e *estate) runAs(m Migration) *Report {
	e.Helper()
	var mu sync.Mutex
	disk := storage.Default()
	e.opened = nil
	report, err := e.try(m, watchedFS{disk, disk.(storage.Renamer), disk.(storage.Remover), func(path string) {
		mu.Lock()
		defer mu.Unlock()
		e.opened = append(e.opened, path)
	}})
	st.Must(e, err)
	return report
}

// move runs the migration, which must move so many files and have problems that hold the given texts.
func (e *estate) move(moved int64, problems ...string) *Report {
	e.Helper()
	report := e.runAs(e.Migration)
	if e.expect(report, problems); report.Total.MovedNow != moved {
		e.Fatalf("%s; want %d moved", report.Summary(), moved)
	}
	return report
}

func (e *estate) check(problems ...string) {
	e.Helper()
	m := e.Migration
	m.Check, m.RemoveVanished = true, false
	e.expect(e.runAs(m), problems)
}

func (e *estate) expect(report *Report, problems []string) {
	e.Helper()
	if report.OK != (len(problems) == 0) || !slices.EqualFunc(report.Problems, problems, func(p Problem, want string) bool {
		return strings.Contains(filepath.ToSlash(p.Path)+": "+p.Why, want)
	}) {
		e.Fatalf("the problems are %q, want %q", report.Problems, problems)
	}
}

// outputs returns the Parquet files under a folder of the copy.
func (e *estate) outputs(dir string) (paths []string) {
	st.Must(e, filepath.WalkDir(filepath.Join(e.Out, dir), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".parquet") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// rows reads a folder of the copy, whose columns are two texts.
func (e *estate) rows(dir string) (rows []string) {
	for _, path := range e.outputs(dir) {
		info, err := storage.Default().Stat(e.Context(), path)
		st.Must(e, err)
		file := format.File{Info: info}
		source, err := parquet.Format.Open(e.Context(), &task.Env{FS: storage.Default(), Conf: task.NewConf(nil)}, file)
		st.Must(e, err)
		columns := source.Header().Columns
		reader, err := source.Read(file.Whole(), []format.Wanted{{Index: 0, Type: columns[0].Type}, {Index: 1, Type: columns[1].Type}})
		st.Must(e, err)
		st.Must(e, drain(e.Context(), reader.Next, func(b *format.Batch) error {
			for row := range b.Len() {
				rows = append(rows, fmt.Sprintf("%s=%s", b.Columns[0].Bytes(row), b.Columns[1].Bytes(row)))
			}
			return nil
		}))
		st.Must(e, source.Close())
	}
	slices.Sort(rows)
	return rows
}

func (e *estate) wantRows(dir string, want ...string) {
	e.Helper()
	if got := e.rows(dir); !slices.Equal(got, want) {
		e.Fatalf("%s has %d rows, %.300s, want %d, %.300s", dir, len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
	}
}

func (e *estate) files() map[string]*manifest.File {
	m, err := manifest.Read(strings.NewReader(st.Read(e, filepath.Join(e.Out, manifestName))))
	st.Must(e, err)
	files := map[string]*manifest.File{}
	for _, f := range m.Files {
		files[string(f.Path)] = f
	}
	return files
}
