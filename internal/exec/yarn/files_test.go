package yarn

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"

	"github.com/marfil/marfil/internal/exec/yarn/link"
	"github.com/marfil/marfil/internal/testing/testenv"
)

// TestFilesThroughTheShim uses Hadoop's local file system; the cluster tests use HDFS.
func TestFilesThroughTheShim(t *testing.T) {
	testenv.Real(t, "Java and Hadoop's jars")
	t.Setenv("PATH", filepath.Join(testenv.Root(t), "interop")+string(os.PathListSeparator)+os.Getenv("PATH"))
	ctx, dir := t.Context(), t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	jar, err := shimJar(ctx, "", dir)
	must(err)
	j, err := startJVM("hadoop", jar, dir)
	must(err)
	defer j.stop()
	files := link.FS{Link: j.Link}

	path, content := filepath.Join(dir, "año 2%", "a b#?"), make([]byte, 3000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	for _, content := range [][]byte{bytes.Repeat(content, 300), content} {
		must(files.Remove(ctx, path))
		w, err := files.Create(ctx, path)
		must(err)
		_, err = w.Write(content)
		must(errors.Join(err, w.Close()))
		r, err := files.Open(ctx, path)
		must(err)
		if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, content) {
			t.Errorf("read %d bytes of %d: %v", len(got), len(content), err)
		}
		must(r.Close())
	}
	r, err := files.Open(ctx, path)
	must(err)
	must(errors.Join(iotest.TestReader(r, content), r.Close()))

	many := filepath.Join(dir, "many")
	must(os.Mkdir(many, 0o777))
	for i := range 2001 {
		must(os.WriteFile(filepath.Join(many, fmt.Sprintf("%04d", i)), nil, 0o666))
	}
	if entries, err := files.List(ctx, many); err != nil || len(entries) != 2001 || entries[2000].Path != filepath.Join(many, "2000") {
		t.Errorf("listed %d entries: %v", len(entries), err)
	}

	_, createErr := files.Create(ctx, path)
	_, openErr := files.Open(ctx, path+"x")
	_, listErr := files.List(ctx, path+"x")
	for i, c := range []struct{ got, want error }{
		{createErr, fs.ErrExist}, {openErr, fs.ErrNotExist}, {listErr, fs.ErrNotExist},
		{files.Rename(ctx, filepath.Dir(path), many), fs.ErrExist}, {files.Rename(ctx, path+"x", path+"y"), fs.ErrNotExist},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("case %d: got %v, want %v", i, c.got, c.want)
		}
	}
	if files.Prune(ctx, many) == nil {
		t.Error("pruned a folder that is not empty")
	}
}
