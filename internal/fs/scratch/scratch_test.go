package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	st "github.com/marfil/marfil/internal/testing/storagetest"
)

func TestOnlyDeadRunsAreSwept(t *testing.T) {
	parent := filepath.Join(t.TempDir(), "made", "on", "demand")
	live, err := New(parent)
	st.Must(t, err)
	st.Write(t, filepath.Join(live.Path(), "run"), "live")
	st.Write(t, filepath.Join(parent, prefix+"notes"), "a user's")
	want := st.Tree(t, parent)

	for _, name := range []string{"AAAAAAAAAAAAAAAA/run", "AAAAAAAAAAAAAAAA.lock", "BBBBBBBBBBBBBBBB/run", "CCCCCCCCCCCCCCCC.lock"} {
		st.Write(t, filepath.Join(parent, prefix+name), "")
	}
	Sweep(parent)
	st.WantTree(t, parent, want)
	st.Must(t, live.Remove())
	st.Must(t, live.Remove())
	st.WantTree(t, parent, map[string]string{prefix + "notes": "a user's"})
}

func TestRunsThatStartTogetherKeepTheirFolders(t *testing.T) {
	parent := t.TempDir()
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			for range 50 {
				d, err := New(parent)
				if err == nil {
					err = errors.Join(os.WriteFile(filepath.Join(d.Path(), "run"), nil, 0o666), d.Remove())
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	runs.Wait()
	st.WantTree(t, parent, nil)
}
