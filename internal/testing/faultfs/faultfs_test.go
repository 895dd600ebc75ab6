package faultfs_test

import (
	"errors"
	"io"
	"syscall"
	"testing"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/testing/faultfs"
	st "github.com/marfil/marfil/internal/testing/storagetest"
)

func TestModes(t *testing.T) {
	for mode, want := range map[faultfs.Mode]struct {
		data string
		err  error
	}{
		faultfs.Once:       {"5678", faultfs.ErrInjected},
		faultfs.Persistent: {"", faultfs.ErrInjected},
		faultfs.Short:      {"125678", faultfs.ErrInjected},
		faultfs.LostReply:  {"12345678", faultfs.ErrInjected},
		faultfs.FullDisk:   {"12", syscall.ENOSPC},
	} {
		root := t.TempDir()
		fsys, err := faultfs.New(root, faultfs.Fault{At: 1, Mode: mode})
		st.Must(t, err)
		w, err := fsys.Create(t.Context(), root+"/a")
		st.Must(t, err)
		_, err = io.WriteString(w, "1234")
		st.WantError(t, err, want.err)
		_, _ = io.WriteString(w, "5678")
		st.WantMessage(t, fsys.Close(), "was left open")
		st.WantTree(t, root, map[string]string{"a": want.data})
	}
}

func TestPowerLossKeepsOnlyWhatWasSynced(t *testing.T) {
	ctx, root := t.Context(), t.TempDir()
	st.Write(t, root+"/before", "kept")
	fsys, err := faultfs.New(root, faultfs.Fault{})
	st.Must(t, err)
	write := func(name string) {
		w, err := fsys.Create(ctx, root+name)
		st.Must(t, err)
		_, first := io.WriteString(w, "synced")
		st.Must(t, fsext.Sync(w))
		_, second := io.WriteString(w, " and not")
		st.Must(t, errors.Join(first, second, w.Close()))
	}
	write("/named")
	st.Must(t, fsys.SyncDir(ctx, root))
	write("/unnamed")
	write("/unnamed-folder/a")
	st.Must(t, fsys.SyncDir(ctx, root+"/unnamed-folder"))
	st.Must(t, fsys.Rename(ctx, root+"/named", root+"/renamed"))
	st.Must(t, fsys.Remove(ctx, root+"/before"))
	st.Must(t, fsys.PowerLoss(nil))
	st.WantTree(t, root, map[string]string{"before": "kept", "named": "synced"})
}
