package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/marfil/marfil/storage"
)

// spillFile is a scratch file that is written, sealed, read and removed. The zero
// value is empty, and makes no file.
type spillFile struct {
	path string
	file io.WriteCloser
	size int64
}

// extent is a range of a spillFile.
type extent struct {
	start, size int64
	checksum    uint32
}

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = errors.New("damaged block: wrong checksum")
)

func (f *spillFile) add(r *stageRun, data []byte) (_ extent, err error) {
	if f.path == "" {
		if f.path, err = r.env.Scratch.NewPath(); err == nil {
			f.file, err = r.env.Scratch.FS.Create(r.ctx, f.path)
		}
		if err != nil {
			*f = spillFile{}
			return extent{}, err
		}
	}
	at := extent{f.size, int64(len(data)), crc32.Checksum(data, castagnoli)}
	f.size += at.size
	_, err = f.file.Write(data)
	return at, err
}

func (f *spillFile) seal() error {
	file := f.file
	if f.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

// read passes the bytes of each extent to use, which must not keep them.
func (f *spillFile) read(r *stageRun, extents []extent, use func([]byte) error) (err error) {
	if len(extents) == 0 {
		return nil
	}
	file, err := r.env.Scratch.FS.Open(r.ctx, f.path)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	var data []byte
	for i := 0; i < len(extents) && err == nil; i++ {
		data = slices.Grow(data[:0], int(extents[i].size))[:extents[i].size]
		if _, err = file.Seek(extents[i].start, io.SeekStart); err == nil {
			_, err = io.ReadFull(file, data)
		}
		if err == nil && crc32.Checksum(data, castagnoli) != extents[i].checksum {
			err = fmt.Errorf("%s at byte %d: %w", f.path, extents[i].start, errDamaged)
		}
		if err = cmp.Or(err, context.Cause(r.ctx)); err == nil {
			err = use(data)
		}
	}
	return err
}

func (f *spillFile) remove(r *stageRun) error {
	if f.path == "" {
		return nil
	}
	err := cmp.Or(f.seal(), storage.Remove(context.WithoutCancel(r.ctx), r.env.Scratch.FS, f.path))
	*f = spillFile{}
	return err
}
