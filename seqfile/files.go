package seqfile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/storage"
)

func createFile(ctx context.Context, fsys storage.FileSystem, path string) (io.WriteCloser, error) {
	file, err := fsys.Create(ctx, path)
	if err != nil {
		return nil, err
	}
	// The wait is short: an append that got in first refuses the empty file.
	release, err := fsext.Reserve(fsys, path, true)
	if err == nil {
		file = reservedFile{file, release}
		err = removeChecksums(ctx, fsys, path)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close(), storage.Remove(ctx, fsys, path))
	}
	return newFile{file, func() error { return storage.SyncDir(ctx, fsys, storage.Dir(path)) }}, nil
}

// reservedFile keeps other writers out until it is closed.
type reservedFile struct {
	io.WriteCloser
	release func()
}

func (f reservedFile) Sync() error { return syncFile(f.WriteCloser) }

func (f reservedFile) Close() error {
	defer f.release()
	return f.WriteCloser.Close()
}

// newFile is a file whose name must be synced as well as its bytes.
type newFile struct {
	io.WriteCloser
	syncName func() error
}

func (f newFile) Sync() error {
	if err := syncFile(f.WriteCloser); err != nil {
		return err
	}
	return f.syncName()
}

func syncFile(file io.Closer) error {
	if syncer, ok := file.(interface{ Sync() error }); ok {
		return syncer.Sync()
	}
	return nil
}

// closeFile syncs a file unless writing it failed with err, and closes it.
func closeFile(file io.Closer, err error) error {
	if err == nil {
		err = syncFile(file)
	}
	return cmp.Or(err, file.Close())
}

// removeChecksums deletes the .crc file that Hadoop keeps beside a local file.
// Hadoop does without one, but fails on one that is stale.
func removeChecksums(ctx context.Context, fsys storage.FileSystem, path string) error {
	name, possible := fsext.ChecksumName(storage.Base(path))
	if !possible {
		return nil
	}
	crc := storage.Join(storage.Dir(path), name)
	if _, err := fsys.Stat(ctx, crc); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if err != nil {
		return nil
	}
	if err := storage.Remove(ctx, fsys, crc); err != nil {
		return err
	}
	return storage.SyncDir(ctx, fsys, storage.Dir(path))
}
