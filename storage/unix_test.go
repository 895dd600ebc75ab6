//go:build unix

package storage_test

import (
	"os"
	"slices"
	"syscall"
	"testing"

	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/storage"
)

func TestLinksAndPipes(t *testing.T) {
	t.Chdir(t.TempDir())
	st.Write(t, "dir/file", "12345")
	st.Must(t, os.Symlink("dir", "to-dir"))
	st.Must(t, os.Symlink("dir/file", "to-file"))
	st.Must(t, os.Symlink("gone", "broken"))
	st.Must(t, syscall.Mkfifo("pipe", 0o666))

	got, err := storage.Default().List(t.Context(), ".")
	st.Must(t, err)
	if got[1].Version == "" || got[1].Version != got[2].Version {
		t.Errorf("a folder and a link to it have the versions %q and %q", got[1].Version, got[2].Version)
	}
	for i := range got {
		got[i].Version = ""
	}
	want := []storage.Info{{Path: "broken", Size: 4}, {Path: "dir", Dir: true}, {Path: "to-dir", Dir: true}, {Path: "to-file", Size: 5}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	_, err = storage.Default().Stat(t.Context(), "pipe")
	st.WantMessage(t, err, "not a regular file")
	go os.WriteFile("pipe", []byte("streamed"), 0) //nolint:errcheck // the read shows it
	if got := st.Read(t, "pipe"); got != "streamed" {
		t.Errorf("the pipe gave %q", got)
	}
}
