package storagetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"testing"

	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/storage"
)

// Stage begins an output on the default file system and writes its files.
func Stage(t testing.TB, dir string, policy commit.Policy, files map[string]string) *commit.Dir {
	t.Helper()
	out, err := commit.BeginDir(t.Context(), storage.Default(), dir, commit.Options{IfExists: policy})
	Must(t, err)
	for name, data := range files {
		w, err := out.Create(name)
		Must(t, err)
		_, err = io.WriteString(w, data)
		Must(t, errors.Join(err, w.Close()))
	}
	return out
}

// StageFile is Stage for an output that is one file.
func StageFile(t testing.TB, path string, policy commit.Policy, data string) *commit.File {
	t.Helper()
	out, err := commit.BeginFile(t.Context(), storage.Default(), path, commit.Options{IfExists: policy})
	Must(t, err)
	_, err = io.WriteString(out, data)
	Must(t, err)
	return out
}

func checkPolicies(t *testing.T, root string) {
	ctx, dir := t.Context(), storage.Join(root, "out")
	begin := func(policy commit.Policy) error {
		_, err := commit.BeginDir(ctx, storage.Default(), dir, commit.Options{IfExists: policy})
		return err
	}
	first := Stage(t, dir+"/", commit.Skip, map[string]string{"a": "1", "sub/b": "2", "empty": ""})
	WantTree(t, dir, nil)
	Must(t, first.Commit(ctx))
	Must(t, first.Abort(ctx))
	old := map[string]string{"a": "1", "sub/b": "2", "empty": "", "_SUCCESS": ""}
	WantTree(t, dir, old)

	WantError(t, begin(commit.Fail), fs.ErrExist)
	WantError(t, begin(commit.Skip), commit.ErrFinished)
	second := Stage(t, dir, commit.Replace, map[string]string{"a": "3", "c": "4"})
	WantTree(t, dir, old)
	Must(t, second.Commit(ctx))
	WantTree(t, root, map[string]string{"out/a": "3", "out/c": "4", "out/_SUCCESS": ""})

	Must(t, storage.Remove(ctx, storage.Default(), storage.Join(dir, commit.Marker)))
	WantMessage(t, begin(commit.Skip), "has no _SUCCESS")
	dir = storage.Join(dir, "a")
	WantMessage(t, begin(commit.Replace), "as a file")
}

func checkFileOutput(t *testing.T, root string) {
	ctx, path := t.Context(), storage.Join(root, "out.seq")
	begin := func(path string, policy commit.Policy) error {
		_, err := commit.BeginFile(ctx, storage.Default(), path, commit.Options{IfExists: policy})
		return err
	}
	Must(t, StageFile(t, path, commit.Fail, "old").Commit(ctx))
	WantError(t, begin(path, commit.Fail), fs.ErrExist)
	WantError(t, begin(path, commit.Skip), commit.ErrFinished)
	WantMessage(t, begin(root, commit.Replace), "as a folder")
	Must(t, StageFile(t, path, commit.Replace, "dropped").Abort(ctx))
	WantTree(t, root, map[string]string{"out.seq": "old"})
	Must(t, StageFile(t, path, commit.Replace, "").Commit(ctx))
	WantTree(t, root, map[string]string{"out.seq": ""})
}

func checkAbort(t *testing.T, root string) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	out, err := commit.BeginDir(ctx, storage.Default(), storage.Join(root, "out"), commit.Options{})
	Must(t, err)
	w, err := out.Create("still-open")
	Must(t, err)
	_, err = w.Write(Random(100_000))
	Must(t, err)
	cancel()
	Must(t, out.Abort(ctx))
	_, err = w.Write([]byte("late"))
	WantError(t, err, fs.ErrClosed)
	_, err = out.Create("late")
	WantMessage(t, err, "aborted")

	WantError(t, Stage(t, storage.Join(root, "out"), commit.Fail, map[string]string{"a": "1"}).Commit(ctx), context.Canceled)
	WantTree(t, root, nil)
}

func checkRace(t *testing.T, root string) {
	for round := range 3 {
		dir := storage.Join(root, fmt.Sprint(round))
		var folders, files []func(context.Context) error
		for racer := range 4 {
			id := fmt.Sprint(racer)
			folders = append(folders, Stage(t, dir+"/folder", commit.Fail, map[string]string{"part": id, id: ""}).Commit)
			files = append(files, StageFile(t, dir+"/file", commit.Fail, id).Commit)
		}
		folder, file := race(t, folders), race(t, files)
		WantTree(t, dir, map[string]string{"folder/part": folder, "folder/" + folder: "", "folder/_SUCCESS": "", "file": file})
	}
}

// race commits all at once, and returns the number of the only winner.
func race(t *testing.T, commits []func(context.Context) error) string {
	errs := make([]error, len(commits))
	var racing sync.WaitGroup
	for i, commit := range commits {
		racing.Go(func() { errs[i] = commit(t.Context()) })
	}
	racing.Wait()
	var winners []string
	for i, err := range errs {
		if err == nil {
			winners = append(winners, fmt.Sprint(i))
		} else {
			WantError(t, err, fs.ErrExist)
		}
	}
	if len(winners) != 1 {
		t.Fatalf("the winners are %v, want exactly one", winners)
	}
	return winners[0]
}

func checkContains(t *testing.T, root string) {
	Write(t, root+"/out/sub/a", "")
	Write(t, root+"/out2/a", "")
	for path, want := range map[string]bool{"out": true, "out/sub/a": true, "out/sub/": true, "out2/a": false, "": false} {
		got, err := commit.Contains(t.Context(), storage.Default(), root+"/out/", storage.Join(root, path))
		Must(t, err)
		if got != want {
			t.Errorf("Contains(out, %q) = %v, want %v", path, got, want)
		}
	}
}
