package har_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/fs/har"
	"github.com/marfil/marfil/internal/fs/pin"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/storage"
)

const lastFile = "/day=2024-02-29/store=a%2Fb/000000_0"

// copied returns a copy of an archive that Hadoop 3.4.2 made, in a folder of its own.
func copied(t *testing.T) string {
	archive := filepath.ToSlash(filepath.Join(t.TempDir(), "old.har", "sales.har"))
	st.Must(t, os.CopyFS(archive, os.DirFS("testdata/daily_sales.har")))
	return archive
}

func TestAnArchiveShowsItsFiles(t *testing.T) {
	archive, expected := copied(t), st.Read(t, "testdata/expected.tsv")
	for root, prefix := range map[string]string{
		archive: "", storage.Dir(archive): "sales.har/", "har://" + archive: "", "har://file-localhost" + archive + "/": "",
	} {
		files := st.Tree(t, root)
		if len(files) != strings.Count(expected, "000000_0") {
			t.Errorf("%s holds %d files", root, len(files))
		}
		for name, data := range files {
			line := fmt.Sprintf("%s\t%d\t%x\n", strings.TrimPrefix(name, prefix), len(data), sha256.Sum256([]byte(data)))
			if !strings.Contains(expected, line) {
				t.Errorf("%s holds %s", root, line)
			}
		}
	}
	found, err := storage.Glob(t.Context(), storage.Default(), "har://"+archive+"/day=2024-02*/store=a*/*")
	st.Must(t, err)
	file, err := pin.Open(t.Context(), storage.Default(), found[0].Path, found[0].Version)
	st.Must(t, err)
	st.Must(t, iotest.TestReader(file, []byte(st.Read(t, archive+"/part-0")[1943:])))
	st.Must(t, file.Close())
}

func TestRefusals(t *testing.T) {
	ctx, fsys, archive := t.Context(), storage.Default(), copied(t)
	for _, root := range []string{archive, "har://" + archive} {
		_, err := commit.BeginFile(ctx, fsys, root+"/new", commit.Options{})
		st.WantError(t, err, har.ErrReadOnly)
		_, err = fsys.Stat(ctx, root+"/missing")
		st.WantError(t, err, fs.ErrNotExist)
		if held, err := commit.Contains(ctx, fsys, storage.Dir(archive), root+lastFile); !held || err != nil {
			t.Errorf("%s is not in the folder that holds its archive: %v", root+lastFile, err)
		}
	}
	_, err := fsys.List(ctx, "har://"+storage.Dir(archive))
	st.WantMessage(t, err, "leads into no Hadoop archive")

	browsers := filepath.Join(t.TempDir(), "requests.har")
	st.Write(t, browsers, "{}")
	st.WantTree(t, filepath.Dir(browsers), map[string]string{"requests.har": "{}"})
}

func TestDamage(t *testing.T) {
	for want, damage := range map[string]func(archive string) error{
		"part-0 is cut short":    func(a string) error { return os.Truncate(a+"/part-0", 2000) },
		"part-0":                 func(a string) error { return os.Remove(a + "/part-0") },
		"_masterindex says 1868": func(a string) error { return os.Truncate(a+"/_index", 125) },
		"_index is missing":      func(a string) error { return os.Remove(a + "/_index") },
		"_masterindex":           func(a string) error { return os.Remove(a + "/_masterindex") },
		"version 4":              func(a string) error { return os.WriteFile(a+"/_masterindex", []byte("4 \n"), 0o600) },
	} {
		archive := copied(t)
		st.Must(t, damage(archive))
		file, err := storage.Default().Open(t.Context(), archive+lastFile)
		if err == nil {
			_, err = io.ReadAll(file)
			st.Must(t, file.Close())
		}
		st.WantMessage(t, err, want)
		st.WantMessage(t, err, "sales.har")
	}
}
