package streaming

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/marfil/marfil/internal/conf/jobflags"
	"github.com/marfil/marfil/internal/exec/yarn"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/fs/scratch"
	"github.com/marfil/marfil/storage"
)

// A shipment holds local copies of a job's files. With no files it is empty,
// and tasks run in the current folder, as under Hadoop's local runner.
type shipment struct {
	// folder holds the copies. On a cluster, Hadoop takes it to each node.
	folder string
	// sources maps each name in a task's folder to what it was copied from.
	sources map[string]string
	// travels is set in the process that submits a job to a cluster.
	travels bool
	tempDir string
	scratch *scratch.Dir
}

const (
	// shippedName is the folder's name in a container.
	shippedName = "marfil-files"
	// shippedProperty is what "hadoop jar -files" sets.
	shippedProperty = "tmpfiles"
)

// prepare finds a place for the files, and returns the properties that ship it.
func (s *shipment) prepare(o *options, flags *jobflags.Flags) (_ map[string]string, err error) {
	inTask := yarn.Current() != nil
	if s.travels = flags.Cluster != "" && !inTask; !inTask {
		s.tempDir = flags.TempDir
	}
	if len(o.files) == 0 {
		return nil, nil
	}
	if s.scratch, err = scratch.New(s.tempDir); err != nil {
		return nil, err
	}
	parent := s.scratch.Path()
	if inTask {
		parent = "."
	}
	if s.folder, err = filepath.Abs(filepath.Join(parent, shippedName)); err != nil || !s.travels {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: s.folder}
	return map[string]string{shippedProperty: strings.TrimSuffix(uri.String()+","+o.properties[shippedProperty], ",")}, nil
}

// fetch copies files and folders, each given as PATH or PATH#NAME. A cluster's
// tasks have them already.
func (s *shipment) fetch(ctx context.Context, fsys storage.FileSystem, files []string) error {
	sources, err := taskext.Once(ctx, "streaming files", func() ([]byte, error) {
		if err := s.copyAll(ctx, fsys, files); err != nil {
			return nil, err
		}
		return json.Marshal(s.sources)
	})
	if err != nil || s.sources != nil {
		return err
	}
	return json.Unmarshal(sources, &s.sources)
}

func (s *shipment) copyAll(ctx context.Context, jobs storage.FileSystem, files []string) error {
	s.sources = map[string]string{}
	for _, file := range files {
		pattern, link, _ := strings.Cut(file, "#")
		fsys := jobs
		if fsext.IsLocal(pattern) { // also on a cluster, as in Hadoop
			fsys = storage.Default()
		}
		found, err := storage.Glob(ctx, fsys, pattern)
		if err == nil && len(found) == 0 {
			err = os.ErrNotExist
		}
		for _, info := range found {
			err = errors.Join(err, s.add(ctx, fsys, info, cmp.Or(link, storage.Base(info.Path))))
		}
		if err != nil {
			return fmt.Errorf("cannot ship %s: %w", file, err)
		}
	}
	return nil
}

func (s *shipment) add(ctx context.Context, fsys storage.FileSystem, info storage.Info, name string) error {
	if source, ok := s.sources[name]; ok {
		if source == info.Path {
			return nil
		}
		return fmt.Errorf("%s is also called %s; rename one with PATH#NAME", source, name)
	}
	if !filepath.IsLocal(name) || filepath.Base(name) != name || name == "." {
		return fmt.Errorf("%q is not a plain file name; give one with PATH#NAME", name)
	}
	s.sources[name] = info.Path
	return copyTree(ctx, fsys, info, filepath.Join(s.folder, name))
}

// copyTree makes every file executable, as Hadoop does.
func copyTree(ctx context.Context, fsys storage.FileSystem, from storage.Info, to string) error {
	if from.Dir {
		entries, err := fsys.List(ctx, from.Path)
		err = errors.Join(err, os.MkdirAll(to, 0o700))
		for i := 0; i < len(entries) && err == nil; i++ {
			err = copyTree(ctx, fsys, entries[i], filepath.Join(to, storage.Base(entries[i].Path)))
		}
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	source, err := fsys.Open(ctx, from.Path)
	if err != nil {
		return err
	}
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err == nil {
		_, err = io.Copy(copied, source)
		err = errors.Join(err, copied.Close())
	}
	return errors.Join(err, source.Close())
}

// taskFolder makes a folder that holds a link to each file, or returns "".
func (s *shipment) taskFolder() (string, error) {
	if s.scratch == nil {
		return "", nil
	}
	dir, err := os.MkdirTemp(s.scratch.Path(), "task-")
	for name := range s.sources {
		if err == nil {
			err = os.Symlink(filepath.Join(s.folder, name), filepath.Join(dir, name))
		}
	}
	return dir, err
}

// find returns a program's absolute path. It looks among the shipped files, by
// name and by where they came from, then in the current folder, then on PATH.
func (s *shipment) find(program string) (string, error) {
	clean := filepath.Clean(program)
	for name, source := range s.sources {
		if _, isName := s.sources[clean]; !isName && filepath.Clean(source) == clean {
			return filepath.Join(s.folder, name), nil
		}
	}
	if first, _, _ := strings.Cut(filepath.ToSlash(clean), "/"); s.sources[first] != "" {
		return exec.LookPath(filepath.Join(s.folder, clean))
	}
	local, err := filepath.Abs(program)
	if err != nil {
		return "", err
	}
	found, localErr := exec.LookPath(local)
	if localErr == nil && s.travels && !filepath.IsAbs(program) {
		return "", fmt.Errorf("%s is only on this machine; ship it with -files", program)
	}
	if localErr == nil {
		return found, nil
	}
	if found, err = exec.LookPath(program); err != nil && errors.Is(localErr, os.ErrPermission) {
		return "", fmt.Errorf("%s is not executable; ship it with -files, or chmod +x it", program)
	}
	return found, err
}

func (s *shipment) remove() error {
	if s.scratch == nil {
		return nil
	}
	return s.scratch.Remove()
}
