// Package hdfs adds hdfs:// paths to [storage.Default]. Import it for that
// effect:
//
//	import _ "github.com/marfil/marfil/storage/hdfs"
//
// A path names a namenode (hdfs://host:8020/data), a name service
// (hdfs://main/data) or neither (hdfs:///data, for fs.defaultFS). Settings come
// from the XML files in HADOOP_CONF_DIR, which are read when a cluster is first
// used.
//
// With simple authentication the user is HADOOP_USER_NAME or the login name.
// With Kerberos it is the owner of the keytab in KRB5_CLIENT_KTNAME or
// KRB5KEYTAB, or else of the ticket cache. Delegation tokens are not supported.
//
// Erasure-coded files can be neither read nor written.
package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/storage"
)

func init() { storage.Register("hdfs", new(fileSystem)) }

type fileSystem struct{ clusters clusters }

// file is a path on a cluster, which need not exist.
type file struct {
	*cluster
	uri  string
	name string // as the namenode knows it
}

// at calls op for the file at uri, and names both in any error.
func at[T any](ctx context.Context, f *fileSystem, verb, uri string, op func(file) (T, error)) (result T, err error) {
	parsed, _ := fsext.ParseURI(uri)
	c, err := f.clusters.get(ctx, parsed.Authority)
	target := file{cluster: c, uri: uri, name: path.Clean("/" + parsed.Path)}
	if err == nil {
		result, err = op(target)
	}
	return result, target.error(verb, err)
}

// do is at for an operation without a result.
func do(ctx context.Context, f *fileSystem, verb, uri string, op func(file) error) error {
	_, err := at(ctx, f, verb, uri, func(t file) (struct{}, error) { return struct{}{}, op(t) })
	return err
}

func (f file) error(verb string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: verb, Path: f.uri, Err: explain(err)}
}

func (f file) stat(ctx context.Context) (*hdfs.FileStatus, error) {
	info, err := call(ctx, f.cluster, func() (fs.FileInfo, error) { return f.client.Stat(f.name) })
	if err != nil {
		return nil, err
	}
	return info.Sys().(*hdfs.FileStatus), nil
}

func version(status *hdfs.FileStatus, size int64) string {
	id := strconv.FormatUint(status.GetFileId(), 10)
	if status.GetBlocksize() == 0 { // a directory
		return id
	}
	return fsext.Version{ID: id, Size: size, Modified: int64(status.GetModificationTime())}.String()
}

func (f *fileSystem) Stat(ctx context.Context, uri string) (storage.Info, error) {
	return at(ctx, f, "stat", uri, func(t file) (storage.Info, error) {
		info, err := call(ctx, t.cluster, func() (fs.FileInfo, error) { return t.client.Stat(t.name) })
		if err != nil {
			return storage.Info{}, err
		}
		return t.describe(ctx, info, true), nil
	})
}

func (f *fileSystem) List(ctx context.Context, dir string) ([]storage.Info, error) {
	return at(ctx, f, "list", dir, func(t file) ([]storage.Info, error) {
		// The client fetches every page.
		entries, err := call(ctx, t.cluster, func() ([]fs.FileInfo, error) {
			opened, err := t.client.Open(t.name)
			if err != nil {
				return nil, err
			}
			if !opened.Stat().IsDir() {
				return nil, syscall.ENOTDIR
			}
			return opened.Readdir(0)
		})
		if err != nil {
			return nil, err
		}
		infos, err := t.describeAll(ctx, entries)
		slices.SortFunc(infos, func(a, b storage.Info) int { return strings.Compare(a.Path, b.Path) })
		return infos, err
	})
}

func (f *fileSystem) Remove(ctx context.Context, uri string) error {
	return do(ctx, f, "remove", uri, func(t file) error {
		return t.run(ctx, func() error { return t.client.RemoveAll(t.name) })
	})
}

func (f *fileSystem) Prune(ctx context.Context, dir string) error {
	return do(ctx, f, "remove", dir, func(t file) error {
		return t.run(ctx, func() error { return t.client.Remove(t.name) })
	})
}

func (f *fileSystem) Identity(ctx context.Context, uri string) (string, error) {
	return at(ctx, f, "stat", uri, func(t file) (string, error) {
		status, err := t.stat(ctx)
		// A cluster has many names, so the inode number stands in for it.
		return fmt.Sprintf("hdfs:%d:%s", status.GetFileId(), t.name), err
	})
}

func (f *fileSystem) Rename(ctx context.Context, from, to string) error {
	source, err := at(ctx, f, "rename", from, func(t file) (file, error) { return t, nil })
	if err != nil {
		return err
	}
	return do(ctx, f, "rename "+from+" to", to, func(t file) error {
		if t.cluster != source.cluster {
			return errors.New("the two paths name their cluster differently")
		}
		return source.rename(ctx, t)
	})
}

// rename makes up for the client's, which replaces a file or an empty
// directory. A directory that holds anything is safe from it; renames of files
// take turns.
func (f file) rename(ctx context.Context, to file) error {
	status, err := f.stat(ctx)
	if err != nil {
		return err
	}
	if isFile := status.GetBlocksize() > 0; isFile {
		unlock, err := to.awaitTurn(ctx)
		if err != nil {
			return err
		}
		defer unlock()
	}
	return f.run(ctx, func() error {
		if _, err := f.client.Stat(to.name); !errors.Is(err, fs.ErrNotExist) {
			return cmp.Or(err, fs.ErrExist)
		}
		err := f.client.Rename(f.name, to.name)
		if remote, ok := errors.AsType[remoteError](err); ok && strings.Contains(remote.Message(), "is not empty") {
			return fs.ErrExist
		}
		return err
	})
}

// awaitTurn locks a file's name. It waits long enough to outlast a dead holder.
func (f file) awaitTurn(ctx context.Context) (unlock func(), err error) {
	f.name = path.Join(path.Dir(f.name), fmt.Sprintf(".marfil-rename-%08x", crc32.ChecksumIEEE([]byte(f.name))))
	for start := time.Now(); ; {
		unlock, err = f.lock(ctx)
		if !errors.Is(err, fsext.ErrLocked) || time.Since(start) > leaseTime*3/2 {
			return unlock, err
		}
		if err := fsext.Sleep(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}
