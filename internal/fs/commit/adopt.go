package commit

import (
	"context"
	"errors"

	"github.com/marfil/marfil/storage"
)

// Adopt makes the file's content that of a finished file on the same file system,
// which it moves. Nothing must have been written.
func (f *File) Adopt(ctx context.Context, path string) error {
	staged := f.dir.Staging()
	if staged == "" {
		return errors.ErrUnsupported
	}
	if err := errors.Join(f.w.Close(), storage.Remove(ctx, f.dir.fsys, staged)); err != nil {
		return err
	}
	return storage.Rename(ctx, f.dir.fsys, path, staged)
}
