package storage_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/storage"
)

func TestLocal(t *testing.T) { st.Run(t, t.TempDir(), 3<<20) }

func TestFileURI(t *testing.T) {
	dir := strings.TrimPrefix(filepath.ToSlash(t.TempDir()), "/")
	st.Run(t, "file:///"+dir, 3<<20)
	for _, prefix := range []string{"file:/", "FILE:///", "file://localhost/"} {
		if got := st.Read(t, prefix+dir+"/listing/b"); got != "b" {
			t.Errorf("%s reads %q", prefix, got)
		}
	}
}

func TestUnreachablePaths(t *testing.T) {
	for path, want := range map[string]string{
		"hdfs://main/a":     `import _ "github.com/marfil/marfil/storage/hdfs"`,
		"S3A://bucket/a*":   `import _ "github.com/marfil/marfil/storage/s3"`,
		"gs://bucket/a":     "no file system is known for gs://",
		"file://relative/a": "takes no host",
	} {
		_, err := storage.Glob(t.Context(), storage.Default(), path)
		st.WantMessage(t, err, want)
	}
	_, err := storage.Append(t.Context(), struct{ storage.FileSystem }{}, "a")
	st.WantError(t, err, errors.ErrUnsupported)
}

func TestPathHelpers(t *testing.T) {
	for _, c := range []struct{ path, dir, base, joined string }{
		{"a", ".", "a", "a/x"},
		{".", ".", ".", "x"},
		{"a/b/", "a", "b", "a/b/x"},
		{"a/../b", "a/..", "b", "a/../b/x"},
		{"/a", "/", "a", "/a/x"},
		{"/", "/", "", "/x"},
		{"at:noon", ".", "at:noon", "at:noon/x"},
		{"s3://bucket", "s3://bucket", "", "s3://bucket/x"},
		{"s3://bucket/a", "s3://bucket/", "a", "s3://bucket/a/x"},
		{"hdfs://host:8020/a/b/", "hdfs://host:8020/a", "b", "hdfs://host:8020/a/b/x"},
		{"hdfs:///a", "hdfs:///", "a", "hdfs:///a/x"},
		{"file:/a", "file:/", "a", "file:/a/x"},
	} {
		dir, base, joined := storage.Dir(c.path), storage.Base(c.path), filepath.ToSlash(storage.Join(c.path, "", "x"))
		if dir != c.dir || base != c.base || joined != c.joined {
			t.Errorf("%q gives Dir %q, Base %q, Join %q; want %v", c.path, dir, base, joined, c)
		}
	}
}

func TestGlob(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range strings.Fields("a1 a2 a- b1 _c d/e/f d/g x[1] x1 {odd é") {
		st.Write(t, name, "")
	}
	for pattern, want := range map[string]string{
		"a?": "a- a1 a2", "?": "d é", "[a-b]1": "a1 b1", "[!a]1": "b1 x1", "[^a-w]1": "x1", "a[1-]": "a- a1",
		"_*": "_c", "**/g": "d/g", "**/f": "", "*/*/f": "d/e/f", "*/": "_c a- a1 a2 b1 d x1 x[1] {odd é",
		"{a{1,2},d/{g,e/f}}": "a1 a2 d/e/f d/g", "{a1,a*1}": "a1", "a1/*": "", "{a1/x,b1}": "b1", "none/*": "",
		"x[1]": "x[1]", "{odd": "{odd", "[{]*": "{odd", "./d/*": "d/e d/g",
	} {
		matches, err := storage.Glob(t.Context(), storage.Default(), pattern)
		var got []string
		for _, match := range matches {
			got = append(got, filepath.ToSlash(match.Path))
		}
		if strings.Join(got, " ") != want || errors.Is(err, fs.ErrNotExist) != (want == "") {
			t.Errorf("%s matches %q (%v), want %s", pattern, got, err, want)
		}
	}
	for pattern, want := range map[string]string{"a[": "not a valid pattern", "{a": "lacks a }", strings.Repeat("{a,b}", 30): "more than"} {
		_, err := storage.Glob(t.Context(), storage.Default(), pattern)
		st.WantMessage(t, err, want)
	}
}

func TestAppendRemovesStaleChecksum(t *testing.T) {
	dir := t.TempDir()
	st.Write(t, dir+"/a", "one")
	st.Write(t, dir+"/.a.crc", "stale")
	w, err := storage.Append(t.Context(), storage.Default(), dir+"/a")
	st.Must(t, err)
	_, err = w.Write([]byte("two"))
	st.Must(t, errors.Join(err, w.Close()))
	st.WantTree(t, dir, map[string]string{"a": "onetwo"})
}

func TestRenameNeverReplaces(t *testing.T) {
	t.Chdir(t.TempDir())
	st.Write(t, "dir/a", "a")
	st.Write(t, "b", "b")
	st.Must(t, os.Mkdir("empty", 0o777))
	st.WantError(t, storage.Rename(t.Context(), storage.Default(), "b", "dir/a"), fs.ErrExist)
	st.WantError(t, storage.Rename(t.Context(), storage.Default(), "dir", "empty"), fs.ErrExist)
}
