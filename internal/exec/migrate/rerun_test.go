package migrate

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/fs/fsext"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/storage"
)

func TestTampering(t *testing.T) {
	rewrite := func(records ...string) func(*estate, string) {
		return func(e *estate, path string) {
			other := estateAt(e.T, e.TempDir())
			other.put("f", records...)
			other.move(1)
			st.Must(e, os.Rename(other.outputs("")[0], path))
		}
	}
	for want, tamper := range map[string]func(e *estate, path string){
		"column value differs": rewrite("a=1", "b=7", "c=3"),
		"2 rows, not 3":        rewrite("a=1", "c=3"),
		"4 rows, not 3":        rewrite("a=1", "b=2", "b=2", "c=3"),
		"values have moved":    rewrite("a=2", "b=1", "c=3"),
		"has been rewritten":   rewrite("c=3", "b=2", "a=1"),
		"it is missing":        func(e *estate, path string) { st.Must(e, os.Remove(path)) },
		// Only the check can find this, since the file keeps its size and its time.
		"checksum": func(e *estate, path string) {
			before, err := os.Stat(path)
			st.Must(e, err)
			damaged := strings.Replace(st.Read(e, path), "\x01\x00\x00\x00b", "\x01\x00\x00\x00x", 1)
			st.Must(e, os.WriteFile(path, []byte(damaged), 0o600))
			st.Must(e, os.Chtimes(path, before.ModTime(), before.ModTime()))
		},
	} {
		t.Run(want, func(t *testing.T) {
			e := newEstate(t)
			e.put("t/day=1/a", "a=1", "b=2")
			e.put("t/day=1/b", "c=3")
			e.put("t/day=2/a", "d=4")
			e.move(3)
			e.check()
			path := e.outputs("t/day=1")[0]
			tamper(e, path)
			e.check(want)
			e.check(filepath.Base(path))
			e.move(2)
			e.check()
			e.wantRows("t", "a=1", "b=2", "c=3", "d=4")
		})
	}
}

func TestCheckLooksAtBothSides(t *testing.T) {
	e := newEstate(t)
	e.put("t/a", "a=1")
	e.move(1)
	e.put("t/a", "a=2")
	e.put("t/late", "b=2")
	st.Write(t, e.Out+"/t/copy.parquet", st.Read(t, e.outputs("t")[0]))
	e.check("copy.parquet: it is not in the manifest", "t/a: it has changed since it was moved: column value differs", "t/late: it has not been moved")
	if report := e.move(2); !strings.Contains(fmt.Sprint(report.Warnings), "copy.parquet is no part") {
		t.Errorf("the warnings are %q", report.Warnings)
	}
	e.check("copy.parquet")
}

func TestRerunDoesOnlyWhatIsNew(t *testing.T) {
	e := newEstate(t)
	e.put("t/day=1/a", "a=1")
	e.put("t/day=1/b", "b=1")
	e.put("t/day=2/a", "c=1")
	e.move(3)
	if e.move(0); len(e.opened) != 1 || filepath.Base(e.opened[0]) != manifestName {
		t.Errorf("a run with nothing to do has opened %q", e.opened)
	}
	e.put("t/day=3/late", "d=1")
	e.move(1)
	e.put("t/day=1/a", "a=2", "a=3")
	e.move(2) // with the file that shares its output
	e.wantRows("t", "a=2", "a=3", "b=1", "c=1", "d=1")
	e.Include = []string{"day=2"}
	e.RemoveVanished = true
	e.move(0)
	e.Include = nil
	e.check()
	e.Request.Columns = []string{"value", "key"}
	e.move(4)
	e.wantRows("t", "1=b", "1=c", "1=d", "2=a", "3=a")
}

func TestVanishedRowsGoOnlyOnRequest(t *testing.T) {
	e := newEstate(t)
	for _, name := range []string{"a", "b", "c", "d"} {
		e.put("t/day=1/"+name, name+"=1", name+"=2")
	}
	e.put("t/day=2/e", "e=1")
	e.move(5)
	for _, name := range []string{"day=1/b", "day=1/d", "day=2"} {
		st.Must(t, os.RemoveAll(filepath.Join(e.Source, "t", name)))
	}
	if report := e.move(0); len(report.Vanished) != 3 || e.files()["t/day=1/b"].State != manifest.Vanished {
		t.Errorf("the vanished files are %q", report.Vanished)
	}
	e.put("t/day=1/a", "a=3")
	e.move(2)
	e.wantRows("t", "a=3", "b=1", "b=2", "c=1", "c=2", "d=1", "d=2", "e=1")
	e.check()

	lost := e.outputs("t/day=2")[0]
	st.Must(t, os.Truncate(lost, 20))
	e.move(0, "t/day=2/e: it is no longer in the source")
	e.move(0, "t/day=2/e: it is no longer in the source")
	if kept := st.Read(t, filepath.Join(filepath.Dir(lost), "_"+filepath.Base(lost)+".damaged")); len(kept) != 20 {
		t.Errorf("%d bytes of the damaged output are kept", len(kept))
	}
	e.RemoveVanished = true
	e.move(0)
	e.wantRows("t", "a=3", "c=1", "c=2")
	if e.check(); len(e.files()) != 2 {
		t.Errorf("the manifest has %v", e.files())
	}
}

func TestSourceThatBreaksKeepsItsRows(t *testing.T) {
	e := newEstate(t)
	e.put("t/a", "a=1", "a=2")
	e.put("t/b", "b=1")
	e.move(2)
	whole := st.Read(t, e.Source+"/t/a")
	st.Must(t, os.Truncate(e.Source+"/t/a", int64(len(whole)-1)))
	e.move(1, "keeps 2 rows")
	e.move(0, "keeps 2 rows")
	e.wantRows("t", "a=1", "a=2", "b=1")
}

func TestLargeFileIsCut(t *testing.T) {
	e := newEstate(t)
	records := numbered(3000)
	e.put("t/large", records...)
	e.TargetSize = 20_000
	e.move(1)
	outputs := e.outputs("t")
	want := crc32.Checksum([]byte(st.Read(t, e.Source+"/t/large")), crc32.MakeTable(crc32.Castagnoli))
	if f := e.files()["t/large"]; len(outputs) < 3 || len(f.Outputs) != len(outputs) || f.Rows != 3000 || uint32(*f.Checksum) != want {
		t.Fatalf("%d outputs, and the entry %+v", len(outputs), f)
	}
	st.Must(t, os.Remove(outputs[1]))
	e.move(1)
	if drafts := slices.DeleteFunc(e.opened, func(path string) bool { return !strings.HasSuffix(path, ".tmp") }); len(drafts) != 1 {
		t.Errorf("%d outputs were made again, want 1", len(drafts))
	}
	e.check()
	e.wantRows("t", records...)

	// No part of a file stays if another part fails.
	e.put("t/broken", records...)
	st.Must(t, os.Truncate(e.Source+"/t/broken", 50_001))
	e.move(0, "t/broken")
	e.wantRows("t", records...)
}

func TestRunsDoNotMix(t *testing.T) {
	e := newEstate(t)
	e.put("t/a", "a=1")
	refuses := func(m Migration, want string) {
		t.Helper()
		_, err := e.try(m, nil)
		st.WantMessage(t, err, want)
	}
	unlock, err := fsext.Lock(t.Context(), storage.Default(), filepath.Join(e.Out, lockName))
	st.Must(t, err)
	refuses(e.Migration, "another run is at work")
	unlock()
	e.move(1)

	other := estateAt(t, t.TempDir())
	other.put("t/a", "z=10")
	refuses(Migration{Source: other.Source, Out: e.Out, TargetSize: 100}, "another source needs a folder of its own")
	refuses(Migration{Source: e.Source, Out: other.Source, TargetSize: 100}, "the copy needs a folder of its own")
	refuses(Migration{Source: e.Source, Out: e.Source + "/t/out", TargetSize: 100}, "must be apart")

	moved := filepath.Join(t.TempDir(), "moved")
	st.Must(t, os.Rename(e.Source, moved))
	e.Source = moved
	e.move(0)
	e.wantRows("t", "a=1")
}
