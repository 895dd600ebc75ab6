// Package storagetest holds the checks that every file system must pass, alone
// and under package commit.
package storagetest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/fs/pin"
	"github.com/marfil/marfil/storage"
)

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Random returns bytes that depend on size alone.
func Random(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 8)}).Read(data)
	return data
}

// Write makes a file on the default file system.
func Write(t testing.TB, path, data string) {
	t.Helper()
	w, err := storage.Default().Create(t.Context(), path)
	Must(t, err)
	_, err = io.WriteString(w, data)
	Must(t, errors.Join(err, w.Close()))
}

// Read returns a file on the default file system.
func Read(t testing.TB, path string) string {
	t.Helper()
	r, err := storage.Default().Open(t.Context(), path)
	Must(t, err)
	data, err := io.ReadAll(r)
	Must(t, errors.Join(err, r.Close()))
	return string(data)
}

// Tree returns the files under dir by their names below it, hidden ones too.
func Tree(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	entries, err := storage.Default().List(t.Context(), dir)
	if !errors.Is(err, fs.ErrNotExist) {
		Must(t, err)
	}
	for _, entry := range entries {
		name := storage.Base(entry.Path)
		if !entry.Dir {
			files[name] = Read(t, entry.Path)
			continue
		}
		below := Tree(t, entry.Path)
		if len(below) == 0 && strings.Contains(name, "marfil") {
			files[name+"/"] = "" // even an empty folder of ours is litter
		}
		for inner, data := range below {
			files[name+"/"+inner] = data
		}
	}
	return files
}

// WantTree fails the test unless dir holds exactly the given files.
func WantTree(t testing.TB, dir string, want map[string]string) {
	t.Helper()
	if got := Tree(t, dir); !maps.Equal(got, want) {
		t.Fatalf("%s holds %.40q, want %.40q", dir, got, want)
	}
}

// WantError fails the test unless err matches want.
func WantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

// WantMessage fails the test unless err's message holds want.
func WantMessage(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want one that says %q", err, want)
	}
}

// Run checks the default file system under root, which must be empty or missing.
// A file of bigSize bytes should span several of the store's blocks or parts.
func Run(t *testing.T, root string, bigSize int) {
	for name, check := range map[string]func(*testing.T, string){
		"files":    checkFiles,
		"versions": checkVersions,
		"listing":  checkListing,
		"seeking":  func(t *testing.T, dir string) { checkSeeking(t, dir, bigSize) },
		"policies": checkPolicies,
		"file":     checkFileOutput,
		"abort":    checkAbort,
		"race":     checkRace,
		"contains": checkContains,
	} {
		t.Run(name, func(t *testing.T) { check(t, storage.Join(root, name)) })
	}
}

func checkFiles(t *testing.T, dir string) {
	ctx, fsys := t.Context(), storage.Default()
	want := map[string]string{"a/b/c": "deep", "empty": "", "año 100% +&=#": "odd name"}
	for name, data := range want {
		Write(t, storage.Join(dir, name), data)
	}
	WantTree(t, dir, want)

	_, err := fsys.Create(ctx, storage.Join(dir, "empty"))
	WantError(t, err, fs.ErrExist)
	missing := storage.Join(dir, "emp")
	_, err = fsys.Open(ctx, missing)
	WantError(t, err, fs.ErrNotExist)
	WantMessage(t, err, "emp")
	_, err = fsys.Stat(ctx, missing)
	WantError(t, err, fs.ErrNotExist)
	_, err = fsys.List(ctx, missing)
	WantError(t, err, fs.ErrNotExist)
	Must(t, storage.Remove(ctx, fsys, missing))

	for name, want := range map[string]storage.Info{"a": {Dir: true}, "a/": {Dir: true}, "a/b/c": {Size: 4}, "empty": {}} {
		got, err := fsys.Stat(ctx, storage.Join(dir, name))
		Must(t, err)
		if got.Dir != want.Dir || got.Size != want.Size {
			t.Errorf("Stat(%s) = %+v, want %+v", name, got, want)
		}
	}
	Must(t, storage.Remove(ctx, fsys, storage.Join(dir, "a")))
	delete(want, "a/b/c")
	WantTree(t, dir, want)
}

func checkListing(t *testing.T, dir string) {
	for _, name := range []string{"b", "a-1", "a/x", "a/y", "a.1", "B", "c/x"} {
		Write(t, storage.Join(dir, name), name)
	}
	for pattern, want := range map[string]string{
		"*": "B a a-1 a.1 b c", "*/x": "a/x c/x", "{a/y,b,nothing}": "a/y b", "a?[0-9]": "a-1 a.1",
	} {
		matches, err := storage.Glob(t.Context(), storage.Default(), storage.Join(dir, pattern))
		Must(t, err)
		var got []string
		for _, match := range matches {
			got = append(got, strings.ReplaceAll(match.Path[len(dir)+1:], `\`, "/"))
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s matches %q, want %s", pattern, got, want)
		}
	}
}

func checkSeeking(t *testing.T, dir string, size int) {
	path, data := storage.Join(dir, "big"), Random(size)
	Write(t, path, string(data))
	if Read(t, path) != string(data) {
		t.Fatal("the file reads back differently")
	}
	r, err := storage.Default().Open(t.Context(), path)
	Must(t, err)
	defer func() { Must(t, r.Close()) }()
	random := rand.New(rand.NewPCG(1, 2))
	offset := 0
	for range 40 {
		// Hops of a whole MiB, give or take, confuse a reader that mixes up blocks.
		hop := (random.IntN(5)-2)<<20 + random.IntN(1<<random.IntN(17))
		offset = min(max(offset+hop, 0), size+10)
		_, err := r.Seek(int64(offset-size), io.SeekEnd)
		Must(t, err)
		got, err := io.ReadAll(io.LimitReader(r, int64(1+random.IntN(3000))))
		Must(t, err)
		if rest := data[min(offset, size):]; !bytes.HasPrefix(rest, got) || len(got) == 0 && len(rest) > 0 {
			t.Fatalf("wrong bytes at offset %d", offset)
		}
	}
}

func checkVersions(t *testing.T, dir string) {
	ctx, fsys, path := t.Context(), storage.Default(), storage.Join(dir, "file")
	Write(t, path, "old")
	info, err := fsys.Stat(ctx, path)
	Must(t, err)
	listed, err := fsys.List(ctx, dir)
	if Must(t, err); info.Version == "" || listed[0].Version != info.Version {
		t.Fatalf("Stat gives the version %q, and List %q", info.Version, listed[0].Version)
	}
	version := pin.Mark(ctx, fsys, info)
	file, err := pin.Open(ctx, fsys, path, version)
	Must(t, err)
	Must(t, errors.Join(file.Close(), storage.Remove(ctx, fsys, path)))
	Write(t, path, "new, and longer")
	_, err = pin.Open(ctx, fsys, path, version)
	WantError(t, err, pin.ErrChanged)
	WantMessage(t, err, "file")
}
