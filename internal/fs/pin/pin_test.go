package pin_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/marfil/marfil/internal/fs/pin"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/storage"
)

var old = strings.Repeat("old\n", 5000)

func write(path, text string) error { return os.WriteFile(path, []byte(text), 0o600) }

func extend(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

// listed makes a file, and returns its path and marked version.
func listed(t *testing.T) (path, version string) {
	path = filepath.Join(t.TempDir(), "log")
	st.Must(t, errors.Join(write(path, old), os.Chtimes(path, time.Time{}, time.Unix(1e9, 0))))
	info, err := storage.Default().Stat(t.Context(), path)
	st.Must(t, err)
	return path, pin.Mark(t.Context(), storage.Default(), info)
}

func TestAChangedFileIsAnError(t *testing.T) {
	for name, change := range map[string]func(path string) error{
		"cut":       func(path string) error { return os.Truncate(path, 8) },
		"same size": func(path string) error { return write(path, old[:8000]+"new\n"+old[8004:]) },
		"longer":    func(path string) error { return write(path, strings.Repeat("new\n", 9000)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, version := listed(t)
			fsys := pin.FS(storage.Default(), path, version)
			early, err := fsys.Open(t.Context(), path)
			st.Must(t, err)
			st.Must(t, change(path))
			got, err := io.ReadAll(early)
			st.WantError(t, err, pin.ErrChanged)
			st.WantMessage(t, err, path)
			if st.Must(t, early.Close()); len(got) > 0 {
				t.Errorf("got %d bytes of another version", len(got))
			}
			_, err = fsys.Open(t.Context(), path)
			st.WantError(t, err, pin.ErrChanged)
			st.WantMessage(t, err, path)
		})
	}
}

func TestAReplacedFileIsAnError(t *testing.T) {
	path, version := listed(t)
	st.Must(t, errors.Join(write(path+".new", old+old), os.Rename(path+".new", path)))
	_, err := pin.Open(t.Context(), storage.Default(), path, version)
	st.WantMessage(t, err, "another file has taken its place")
}

func TestAGrowingLogReads(t *testing.T) {
	path, version := listed(t)
	st.Must(t, extend(path, "more\n"))
	file, err := pin.Open(t.Context(), storage.Default(), path, version)
	st.Must(t, err)
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 2000 && err == nil; i++ {
			err = extend(path, "more\n")
		}
		done <- err
	}()
	got := make([]byte, len(old))
	for i := range got {
		_, err := file.Read(got[i : i+1])
		st.Must(t, err)
	}
	if st.Must(t, errors.Join(<-done, file.Close())); string(got) != old {
		t.Error("the listed bytes read back differently")
	}
}

// opaque hides what kind of file it opens.
type opaque struct{ storage.FileSystem }

func (o opaque) Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	file, err := o.FileSystem.Open(ctx, path)
	return struct{ io.ReadSeekCloser }{file}, err
}

func TestOtherFileSystemsAreAskedAtTheEnd(t *testing.T) {
	path, version := listed(t)
	file, err := pin.Open(t.Context(), opaque{storage.Default()}, path, version)
	st.Must(t, err)
	st.Must(t, os.Truncate(path, 8))
	_, err = io.ReadAll(file)
	st.WantError(t, err, pin.ErrChanged)
	st.WantError(t, file.Close(), pin.ErrChanged)
}

// numbered opens local files, but has versions of its own.
type numbered struct {
	storage.FileSystem
	version string
}

func (n numbered) Stat(context.Context, string) (storage.Info, error) {
	return storage.Info{Version: n.version}, nil
}

func TestAnotherMakersVersions(t *testing.T) {
	path, _ := listed(t)
	file, err := pin.Open(t.Context(), numbered{storage.Default(), "1"}, path, "1")
	st.Must(t, err)
	st.Must(t, file.Close())
	_, err = pin.Open(t.Context(), numbered{storage.Default(), "2"}, path, "1")
	st.WantError(t, err, pin.ErrChanged)
}

func TestOfManyFilesOnlyTheNewestMayGrow(t *testing.T) {
	dir := t.TempDir()
	for i := range 1001 {
		st.Must(t, write(filepath.Join(dir, strconv.Itoa(i)), "old\n"))
	}
	oldest, newest := filepath.Join(dir, "5"), filepath.Join(dir, "999")
	st.Must(t, os.Chtimes(oldest, time.Time{}, time.Unix(1e9, 0)))
	files, err := storage.Default().List(t.Context(), dir)
	st.Must(t, errors.Join(err, pin.MarkAll(t.Context(), storage.Default(), files)))
	st.Must(t, errors.Join(write(oldest, "another\n"), extend(newest, "more\n")))
	for _, info := range files {
		file, err := pin.Open(t.Context(), storage.Default(), info.Path, info.Version)
		if info.Path == oldest {
			st.WantMessage(t, err, "it has grown")
			continue
		}
		st.Must(t, err)
		st.Must(t, file.Close())
	}
}
