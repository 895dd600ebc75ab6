package commit_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/testing/faultfs"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/storage"
)

// What all file systems share is in package storagetest, and faults are swept in
// package crashtest.

func TestUnsuitablePaths(t *testing.T) {
	t.Chdir(t.TempDir())
	st.Write(t, "file", "")
	for path, want := range map[string]string{
		"": "is empty", ".": "cannot be an output", "a/..": "cannot be an output", "/": "cannot be an output",
		"-": "standard output", "a/": "names a folder", "file/a": "file",
	} {
		_, err := commit.BeginFile(t.Context(), storage.Default(), path, commit.Options{IfExists: commit.Replace})
		st.WantMessage(t, err, want)
	}
	st.WantTree(t, ".", map[string]string{"file": ""})
}

func TestLongestName(t *testing.T) {
	t.Chdir(t.TempDir())
	name := strings.Repeat("n", 255)
	st.Must(t, st.StageFile(t, name, commit.Fail, "data").Commit(t.Context()))
	st.WantTree(t, ".", map[string]string{name: "data"})
}

func TestStaleChecksumIsRemoved(t *testing.T) {
	t.Chdir(t.TempDir())
	st.Write(t, "out", "old")
	st.Write(t, ".out.crc", "old")
	st.Must(t, st.StageFile(t, "out", commit.Replace, "new").Commit(t.Context()))
	st.WantTree(t, ".", map[string]string{"out": "new"})
}

func TestOverlookedFailureStopsTheCommit(t *testing.T) {
	root := t.TempDir()
	for at := 0; ; at++ {
		fsys, err := faultfs.New(root, faultfs.Fault{At: at, Mode: faultfs.Short})
		st.Must(t, err)
		out, err := commit.BeginFile(t.Context(), fsys, root+"/out", commit.Options{})
		st.Must(t, err)
		if _, _ = out.Write([]byte("data")); fsys.Struck() != "" {
			st.WantMessage(t, out.Commit(t.Context()), "write "+root+"/out: injected fault")
			break
		}
		st.Must(t, out.Abort(t.Context()))
	}
	st.WantTree(t, root, nil)
}

func TestStagedFilesRemovedBySomeoneElse(t *testing.T) {
	t.Chdir(t.TempDir())
	out := st.Stage(t, "out", commit.Fail, map[string]string{"a": "1"})
	st.Must(t, os.RemoveAll(commit.HiddenFolder("out")))
	st.WantMessage(t, out.Commit(t.Context()), "were removed")

	file := st.StageFile(t, "out", commit.Fail, "mine")
	st.Must(t, os.RemoveAll(commit.HiddenFolder("out")))
	st.Write(t, "out", "another's")
	st.WantMessage(t, file.Commit(t.Context()), "out")
	st.WantTree(t, ".", map[string]string{"out": "another's"})
}

func TestFileSystemWithOnlyThePublicInterfaces(t *testing.T) {
	root, disk := t.TempDir(), storage.Default()
	plain := struct {
		storage.FileSystem
		storage.Renamer
		storage.Remover
	}{disk, disk.(storage.Renamer), disk.(storage.Remover)}
	out, err := commit.BeginDir(t.Context(), plain, root+"/out", commit.Options{})
	st.Must(t, err)
	st.Must(t, out.Commit(t.Context()))
	st.WantTree(t, root, map[string]string{"out/_SUCCESS": ""})
}

// Racers that replace may win in turn, but the output is always one run's.
func TestRacersThatReplace(t *testing.T) {
	root := t.TempDir()
	for range 30 {
		var racing sync.WaitGroup
		errs := make([]error, 4)
		for i := range errs {
			racing.Go(func() {
				out, err := commit.BeginDir(t.Context(), storage.Default(), root+"/out", commit.Options{IfExists: commit.Replace, NoSync: true})
				if errs[i] = err; err == nil {
					_, _ = out.Create(fmt.Sprint(i))
					errs[i] = out.Commit(t.Context())
				}
			})
		}
		racing.Wait()
		winner := -1
		for i, err := range errs {
			if err != nil {
				st.WantError(t, err, fs.ErrExist)
			} else if _, err := os.Stat(fmt.Sprint(root, "/out/", i)); err == nil {
				winner = i
			}
		}
		st.WantTree(t, root, map[string]string{fmt.Sprint("out/", winner): "", "out/_SUCCESS": ""})
	}
}

func TestContainsSeesThroughLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	st.Write(t, "out/sub/a", "")
	st.Write(t, "elsewhere/b", "")
	for link, target := range map[string]string{"to-out": "out", "to-a": "out/sub/a", "out/away": "../elsewhere"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	for _, c := range []struct {
		dir, path string
		want      bool
	}{
		{"out", "to-out/sub/a", true},
		{"to-out", "out/sub/a", true},
		{"out", "to-a", true},
		{"out", "out/away/b", true},
		{"out", "elsewhere/../out/sub/*", true},
		{"..", "to-a", true},
		{"out", "out/../elsewhere/b", false},
		{"out", "elsewhere/b", false},
		{"missing", "missing/a", false},
		{"out", "s3://bucket/out/a", false},
	} {
		if got, err := commit.Contains(t.Context(), storage.Default(), c.dir, c.path); got != c.want || err != nil {
			t.Errorf("Contains(%s, %s) = %v, %v", c.dir, c.path, got, err)
		}
		if got, err := commit.ContainsFunc(t.Context(), storage.Default(), c.dir)(c.path); got != c.want || err != nil {
			t.Errorf("ContainsFunc(%s)(%s) = %v, %v", c.dir, c.path, got, err)
		}
	}
	// An input given by its full path is not in the working folder's output.
	outside := t.TempDir()
	t.Chdir("out")
	for _, path := range []string{outside, "../elsewhere/b"} {
		if got, _ := commit.Contains(t.Context(), storage.Default(), "../out", path); got {
			t.Errorf("the working folder contains %s", path)
		}
	}
}
