package migrate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/marfil/marfil/internal/exec/migrate/digest"
	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/fs/scratch"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// mover works on one group.
type mover struct {
	*Migration
	group   *group
	env     *task.Env
	store   store
	tempDir string
	skipBad int64
	cores   func() int
	// progress is how many bytes of the group have been read.
	progress atomic.Int64
	scratch  *scratch.Dir

	// carried, if set, lists the parts that are taken from the one item, an earlier
	// output. Keeps tells their rows.
	carried []manifest.Part
	keeps   func(row int64) bool
}

func (r *run) newMover(env *task.Env, g *group) *mover {
	return &mover{
		Migration: r.Migration, group: g, env: env, store: store{env.FS, r.Out, r.flags.NoSync},
		tempDir: r.flags.TempDir, skipBad: r.flags.SkipBad, cores: func() int { return env.Workers },
	}
}

// localPath returns a new name in a local folder that tidy removes.
func (m *mover) localPath() (_ string, err error) {
	if m.scratch == nil {
		if m.scratch, err = scratch.New(m.tempDir); err != nil {
			return "", err
		}
	}
	return storage.Join(m.scratch.Path(), rand.Text()), nil
}

func (m *mover) tidy() {
	if m.scratch != nil {
		_ = m.scratch.Remove() // the next run sweeps what stays
	}
}

// draft is an output that is not published yet.
type draft struct {
	fsys storage.FileSystem
	path string
	// local marks one for an object store, where a file cannot be renamed.
	local bool
}

func (m *mover) newDraft() (d draft, err error) {
	if fsext.StoreOf(m.env.FS, m.Out) == nil {
		return draft{fsys: m.env.FS, path: storage.Join(m.store.at(m.group.Folder), "_part-"+rand.Text()+".tmp")}, nil
	}
	d = draft{fsys: storage.Default(), local: true}
	d.path, err = m.localPath()
	return d, err
}

func (d draft) remove(ctx context.Context) error {
	return storage.Remove(context.WithoutCancel(ctx), d.fsys, d.path)
}

// move makes the group's output. A fault of a source file is in the result, and any other is an error.
func (m *mover) move(ctx context.Context) (r result, _ error) {
	defer m.tidy()
	for _, it := range m.group.Items {
		it.allowance = m.skipBad
	}
	d, err := m.newDraft()
	if err != nil {
		return r, err
	}
	defer d.remove(ctx) //nolint:errcheck // the end of the run sweeps what stays
	o, err := m.fill(ctx, d)
	if err == nil && o != nil {
		err = m.prove(ctx, d, o)
	}
	if err == nil && len(m.sound()) > 0 {
		r.Output, err = o, m.publish(ctx, d, o)
	}
	r.Failures = m.failures()
	return r, err
}

func (m *mover) sound() []*item {
	return slices.DeleteFunc(slices.Clone(m.group.Items), func(it *item) bool { return it.failure != nil })
}

func (m *mover) failures() (all []failure) {
	for _, it := range m.group.Items {
		if it.failure != nil {
			all = append(all, failure{Path: it.Source, Why: cause(string(it.Path), it.failure)})
		}
	}
	return all
}

// counting is a writer that counts.
type counting int64

func (c *counting) Write(p []byte) (int, error) {
	*c += counting(len(p))
	return len(p), nil
}

// fill writes the draft, anew after any trouble, so that it holds no row of a file
// that has failed. It gives nil if all have.
func (m *mover) fill(ctx context.Context, d draft) (o *manifest.Output, err error) {
	for len(m.sound()) > 0 {
		var size counting
		var sum manifest.Checksum
		err = write(ctx, d.fsys, d.path, !m.store.noSync && !d.local, func(file io.Writer) (err error) {
			o, err = m.pass(ctx, io.MultiWriter(file, &sum, &size))
			return err
		})
		if err == nil {
			o.Size, o.Checksum = int64(size), sum
			return o, nil
		} else if !errors.Is(err, errTrouble) {
			return nil, err
		} else if err := d.remove(ctx); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// prove reads the draft back. If its values are not the source's, the group's files fail.
func (m *mover) prove(ctx context.Context, d draft, o *manifest.Output) error {
	back, err := m.readBack(ctx, d.fsys, storage.Info{Path: d.path, Size: o.Size})
	if err != nil {
		return fmt.Errorf("reading the copy back: %w", err)
	}
	if o.Figures = back.Figures; differences(back, o) != "" {
		for _, it := range m.sound() {
			it.failure = fmt.Errorf("its copy does not read back as it was written: %s", differences(back, o))
		}
	}
	return nil
}

func (m *mover) publish(ctx context.Context, d draft, o *manifest.Output) error {
	// The name follows from the content, so two attempts at a group make one file.
	name := "part-" + fingerprint(o.Parts, o.Size, o.Checksum, o.Digest) + ".parquet"
	o.Table, o.Path = m.group.Table, manifest.Path(path.Join(string(m.group.Folder), name))
	if err := m.store.move(ctx, d.fsys, d.path, m.store.at(o.Path)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := m.env.FS.Stat(ctx, m.store.at(o.Path))
	if err != nil {
		return err
	} else if info.Size != o.Size {
		return fmt.Errorf("%s has %d bytes, but %d were written", info.Path, info.Size, o.Size)
	}
	if o.Stamp = info.Version; m.carried != nil {
		return nil // the output that it comes from stays until the manifest is written
	}
	return m.store.writeReceipt(ctx, o)
}

// describe returns an output that has just a digest.
func describe(d digest.Digest, names []string) *manifest.Output {
	o := &manifest.Output{Rows: d.Rows, Digest: manifest.Sum(d.Whole), Columns: make([]manifest.Column, len(names))}
	for i, name := range names {
		if o.Columns[i].Name = name; i < len(d.Columns) {
			o.Columns[i].Digest = manifest.Sum(d.Columns[i])
		}
	}
	return o
}

func columnNames(route *records.Route) (names []string) {
	for _, c := range route.Sink.Columns() {
		names = append(names, c.Name)
	}
	return names
}

// differences says how two digests differ, or gives "".
func differences(got, want *manifest.Output) string {
	var names []string
	for _, pair := range [][2][]manifest.Column{{want.Columns, got.Columns}, {got.Columns, want.Columns}} {
		other := map[manifest.Column]bool{}
		for _, c := range pair[1] {
			other[c] = true
		}
		for _, c := range pair[0] {
			if !other[c] && !slices.Contains(names, c.Name) {
				names = append(names, c.Name)
			}
		}
	}
	switch {
	case got.Rows != want.Rows:
		return fmt.Sprintf("%s, not %d", plural(got.Rows, "row"), want.Rows)
	case len(names) == 1:
		return "column " + names[0] + " differs"
	case len(names) > 1:
		return "columns " + strings.Join(names, ", ") + " differ"
	case got.Digest != want.Digest:
		return "values have moved to other rows or columns"
	}
	return ""
}
