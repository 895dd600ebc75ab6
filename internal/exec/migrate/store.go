package migrate

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/storage"
)

// Our own files in the output folder.
const (
	manifestName = "_manifest.jsonl"
	pageName     = "_report.html"
	lockName     = "_lock"
	// receiptsName is a folder. Each file in it is an output's entry that the manifest may lack.
	receiptsName = "_receipts"
)

// ours matches the names of outputs, and of those that are being written. One that
// is in no manifest or receipt is what a dead run left, or has been replaced.
var ours = lazy.Regexp(`^(part-[0-9a-f]{20}\.parquet|_part-\w{26}\.tmp)$`)

// store is the output folder.
type store struct {
	fsys   storage.FileSystem
	root   string
	noSync bool
}

func (s store) at(name manifest.Path) string {
	if name == "" || name == "." {
		return s.root
	}
	return storage.Join(s.root, strings.Split(string(name), "/")...)
}

// lock keeps other runs out until unlock is called, or this process ends.
func (s store) lock(ctx context.Context) (unlock func(), err error) {
	if objects := fsext.StoreOf(s.fsys, s.root); objects != nil {
		var stop func()
		var tookOver bool
		if stop, tookOver, err = objects.Claim(ctx, s.at(lockName)); tookOver {
			_ = objects.AbortUploads(ctx, s.root) // needs a permission that writing does not
		}
		unlock = func() {
			stop()
			_ = objects.Delete(context.WithoutCancel(ctx), s.at(lockName)) // the next run takes over what stays
		}
	} else if unlock, err = fsext.Lock(ctx, s.fsys, s.at(lockName)); errors.Is(err, errors.ErrUnsupported) {
		return func() {}, nil
	}
	if errors.Is(err, fsext.ErrLocked) {
		err = fmt.Errorf("another run is at work: %s is %w", s.root, fsext.ErrLocked)
	}
	return unlock, err
}

// list returns the files in the folder and below it, but for those in hidden folders.
func (s store) list(ctx context.Context) (map[manifest.Path]storage.Info, error) {
	files := map[manifest.Path]storage.Info{}
	add := func(info storage.Info, _ error) {
		if !info.Dir {
			files[manifest.Path(strings.Join(format.Below(s.root, info.Path), "/"))] = info
		}
	}
	root, err := s.fsys.Stat(ctx, s.root)
	if errors.Is(err, fs.ErrNotExist) {
		return files, nil
	} else if err == nil && !root.Dir {
		return nil, fmt.Errorf("%s is a file, but the copy is a folder", s.root)
	} else if err != nil {
		return nil, err
	}
	lister := listing.Lister{FS: s.fsys, Warn: func(string, ...any) {}, Recursive: true, IgnoreLogs: true, PassedOver: add}
	entries, err := lister.Walk(ctx, []storage.Info{root})
	for _, entry := range entries {
		add(entry.Info, nil)
	}
	return files, err
}

// read passes an open file to use.
func read(ctx context.Context, fsys storage.FileSystem, path string, use func(io.ReadSeeker) error) error {
	file, err := fsys.Open(ctx, path)
	if err != nil {
		return err
	}
	return cmp.Or(use(file), file.Close())
}

// write has fill write a new file.
func write(ctx context.Context, fsys storage.FileSystem, path string, sync bool, fill func(io.Writer) error) error {
	// After a failure, the cancelled context keeps an object store from showing a part of the file.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	file, err := fsys.Create(ctx, path)
	if err != nil {
		return err
	}
	if err = fill(file); err == nil && sync {
		err = fsext.Sync(file)
	}
	if err != nil {
		cancel()
	}
	return cmp.Or(err, file.Close())
}

// replace writes one of our own files, whole or not at all.
func (s store) replace(ctx context.Context, name manifest.Path, fill func(io.Writer) error) error {
	file, err := commit.BeginFile(ctx, s.fsys, s.at(name), commit.Options{IfExists: commit.Replace, NoSync: s.noSync})
	if err != nil {
		return err
	}
	if err = fill(file); err == nil {
		err = file.Commit(ctx)
	}
	return cmp.Or(err, file.Abort(ctx))
}

// restore puts back a manifest that a run had moved aside when it died.
func (s store) restore(ctx context.Context) error {
	if _, err := s.fsys.Stat(ctx, commit.HiddenFolder(s.at(manifestName))); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	file, err := commit.BeginFile(ctx, s.fsys, s.at(manifestName), commit.Options{IfExists: commit.Replace})
	if err != nil {
		return err
	}
	return file.Abort(ctx)
}

func (s store) readManifest(ctx context.Context) (m *manifest.Manifest, err error) {
	err = read(ctx, s.fsys, s.at(manifestName), func(file io.ReadSeeker) (err error) {
		if m, err = manifest.Read(file); err != nil {
			return fmt.Errorf("%s: %w", s.at(manifestName), err)
		}
		return nil
	})
	return m, err
}

// writeManifest also removes the receipts, which it must hold.
func (s store) writeManifest(ctx context.Context, m *manifest.Manifest) error {
	if err := s.replace(ctx, manifestName, m.Write); err != nil {
		return err
	}
	return storage.Remove(ctx, s.fsys, s.at(receiptsName))
}

// writeReceipt does not sync, since losing a receipt only makes for more work.
func (s store) writeReceipt(ctx context.Context, o *manifest.Output) error {
	name := manifest.Path(receiptsName + "/_" + rand.Text() + ".json")
	return write(ctx, s.fsys, s.at(name), false, func(w io.Writer) error { return json.NewEncoder(w).Encode(o) })
}

// readReceipts leaves out any that was being written when its run died.
func (s store) readReceipts(ctx context.Context) ([]*manifest.Output, error) {
	infos, err := s.fsys.List(ctx, s.at(receiptsName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	receipts := make([]*manifest.Output, len(infos))
	err = parallel.Each(ctx, listing.Concurrency, len(infos), func(_, i int) error {
		return read(ctx, s.fsys, infos[i].Path, func(file io.ReadSeeker) error {
			data, err := io.ReadAll(file)
			if o := new(manifest.Output); json.Unmarshal(data, o) == nil && o.Validate() == nil {
				receipts[i] = o
			}
			return err
		})
	})
	return slices.DeleteFunc(receipts, func(o *manifest.Output) bool { return o == nil }), err
}

// withNewer returns old and then newer, without the older of two that have one path.
func withNewer(old, newer []*manifest.Output) []*manifest.Output {
	all, last := slices.Concat(old, newer), map[manifest.Path]*manifest.Output{}
	for _, o := range all {
		last[o.Path] = o
	}
	return slices.DeleteFunc(all, func(o *manifest.Output) bool { return last[o.Path] != o })
}

// move gives a file a new name. On an object store, it may come from another file system.
func (s store) move(ctx context.Context, fsys storage.FileSystem, from, to string) error {
	if fsext.StoreOf(s.fsys, to) == nil {
		return storage.Rename(ctx, s.fsys, from, to)
	}
	if err := read(ctx, fsys, from, func(src io.ReadSeeker) error {
		return write(ctx, s.fsys, to, false, func(dst io.Writer) error { _, err := io.Copy(dst, src); return err })
	}); err != nil {
		return err
	}
	return storage.Remove(ctx, fsys, from)
}

// sweep removes those of our files that are not among the outputs, and the folders that they leave empty.
func (s store) sweep(ctx context.Context, files map[manifest.Path]storage.Info, outputs []*manifest.Output) error {
	left := leftovers(files, outputs)
	left = slices.DeleteFunc(left, func(name manifest.Path) bool { return !ours().MatchString(path.Base(string(name))) })
	if err := parallel.Each(ctx, listing.Concurrency, len(left), func(_, i int) error {
		return storage.Remove(ctx, s.fsys, s.at(left[i]))
	}); err != nil {
		return err
	}
	dirs := foldersAbove(left)
	if err := s.sync(ctx, dirs); err != nil {
		return err
	}
	for _, dir := range slices.Backward(dirs) {
		if dir != "" {
			_ = fsext.Prune(ctx, s.fsys, s.at(dir)) // it fails for a folder that is not empty
		}
	}
	return nil
}

// leftovers returns the files that are not among the outputs, in order.
func leftovers(files map[manifest.Path]storage.Info, outputs []*manifest.Output) (left []manifest.Path) {
	known := map[manifest.Path]bool{}
	for _, o := range outputs {
		known[o.Path] = true
	}
	for name := range files {
		if !known[name] {
			left = append(left, name)
		}
	}
	slices.Sort(left)
	return left
}

// foldersAbove returns the folders that lead to some files, each before those inside it.
func foldersAbove(files []manifest.Path) (dirs []manifest.Path) {
	for _, name := range files {
		for name != "" {
			name = name[:max(strings.LastIndexByte(string(name), '/'), 0)]
			dirs = append(dirs, name)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func (s store) sync(ctx context.Context, dirs []manifest.Path) error {
	if s.noSync {
		return nil
	}
	return parallel.Each(ctx, listing.Concurrency, len(dirs), func(_, i int) error { return storage.SyncDir(ctx, s.fsys, s.at(dirs[i])) })
}

// syncParents makes the folder itself durable, and any above it that were made for it.
func (s store) syncParents(ctx context.Context) error {
	for dir := s.root; !s.noSync && dir != storage.Dir(dir); dir = storage.Dir(dir) {
		if err := storage.SyncDir(ctx, s.fsys, storage.Dir(dir)); err != nil && dir == s.root && !errors.Is(err, fs.ErrPermission) {
			return err // those further up may not be ours to open
		}
	}
	return nil
}

// checksum reads so many bytes of a file from an offset, or all that are left if that is fewer.
func checksum(ctx context.Context, fsys storage.FileSystem, path string, start, length int64) (sum manifest.Checksum, err error) {
	err = read(ctx, fsys, path, func(file io.ReadSeeker) error {
		_, err := file.Seek(start, io.SeekStart)
		for buffer := make([]byte, min(length, 256<<10)); err == nil && length > 0; {
			var n int
			n, err = file.Read(buffer[:min(length, int64(len(buffer)))])
			_, _ = sum.Write(buffer[:n])
			length, err = length-int64(n), cmp.Or(err, context.Cause(ctx))
		}
		if err == io.EOF {
			return nil
		}
		return err
	})
	return sum, err
}
