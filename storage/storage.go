// Package storage is the one file system interface under all of marfil's I/O.
//
// A path is a local path or a URI. Importing storage/hdfs or storage/s3 adds
// that scheme to the default file system.
package storage

import (
	"context"
	"io"
)

// FileSystem is what every store can do. Its methods take whole paths or URIs,
// may be called concurrently, and report a missing or existing file with an
// error that matches fs.ErrNotExist or fs.ErrExist.
type FileSystem interface {
	// Open opens a file for reading. The result is for one goroutine.
	Open(ctx context.Context, path string) (io.ReadSeekCloser, error)
	// Create makes a new file, and any missing parents. It refuses an existing file.
	Create(ctx context.Context, path string) (io.WriteCloser, error)
	// Stat describes a file or directory.
	Stat(ctx context.Context, path string) (Info, error)
	// List describes a directory's entries, sorted by path.
	List(ctx context.Context, dir string) ([]Info, error)
}

// Info describes a file or directory.
type Info struct {
	// Path can be passed back to the file system.
	Path string
	// Size is a file's length in bytes.
	Size int64
	// Dir reports a directory.
	Dir bool
	// BlockSize is the default size of the file's splits; 0 means 32 MiB.
	BlockSize int64
	// Version tells this file, as it is now, from any other that has had its path.
	// A directory's is the same by whichever link it is reached, whatever it holds.
	// It is empty where the file system cannot tell.
	Version string
}

// Locator is a FileSystem that knows which machines hold a file's bytes.
type Locator interface {
	// Hosts names the machines that hold the given range, best first.
	Hosts(ctx context.Context, path string, start, length int64) ([]string, error)
}
