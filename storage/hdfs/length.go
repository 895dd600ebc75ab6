package hdfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"sort"

	"github.com/colinmarc/hdfs/v2"

	"github.com/marfil/marfil/storage"
)

// The namenode learns the length of a file's last block only when the file is
// closed. While it is open for writing, what has been flushed is known to the
// datanodes alone.

// flushedLength returns how much of a file can be read. The stream must be unread.
func flushedLength(stream *hdfs.FileReader) (int64, error) {
	if _, err := stream.Read(nil); err != nil && !errors.Is(err, io.EOF) { // asks the datanodes, if it must
		return 0, err
	}
	// The client keeps their answer to itself, but refuses to seek beyond it.
	known, block := stream.Stat().Size(), stream.Stat().Sys().(*hdfs.FileStatus).GetBlocksize()
	beyond := func(extra int) bool {
		_, err := stream.Seek(known+int64(extra)+1, io.SeekStart)
		return err != nil
	}
	if beyond(0) {
		return known, nil
	}
	return known + int64(sort.Search(int(block), beyond)), nil
}

// describe is Stat for a file that may be open for writing. One that cannot be
// read keeps the namenode's length, and fails when it is opened.
func (f file) describe(ctx context.Context, entry fs.FileInfo, mayBeOpen bool) storage.Info {
	status, size := entry.Sys().(*hdfs.FileStatus), entry.Size()
	if mayBeOpen && !entry.IsDir() {
		if opened, err := f.open(ctx); err == nil {
			status, size = opened.status, opened.size
		}
	}
	return storage.Info{Path: f.uri, Size: size, Dir: entry.IsDir(), BlockSize: int64(status.GetBlocksize()), Version: version(status, size)}
}

// describeAll describes a folder's entries.
func (f file) describeAll(ctx context.Context, entries []fs.FileInfo) ([]storage.Info, error) {
	mayBeOpen, infos := !f.allClosed(entries), make([]storage.Info, len(entries))
	for i, entry := range entries {
		child := file{f.cluster, storage.Join(f.uri, entry.Name()), path.Join(f.name, entry.Name())}
		infos[i] = child.describe(ctx, entry, mayBeOpen)
	}
	return infos, context.Cause(ctx)
}

// allClosed spares a folder of plain files two calls for each: an unfinished
// block is charged to the folder's quota as a full one. With folders inside,
// the namenode would walk them all.
func (f file) allClosed(entries []fs.FileInfo) bool {
	var charged int64
	for _, entry := range entries {
		if entry.IsDir() {
			return false
		}
		charged += entry.Size() * int64(entry.Sys().(*hdfs.FileStatus).GetBlockReplication())
	}
	summary, err := f.client.GetContentSummary(f.name)
	return err == nil && summary.FileCount() == len(entries) && summary.SizeAfterReplication() == charged
}
