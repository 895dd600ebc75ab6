package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"sort"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/parquet"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/storage"
)

// settle leaves each row in the copy once, and writes the accounts. An output goes
// only when a manifest without it is safe on the disk.
func (r *run) settle(ctx context.Context, results []result) error {
	var made []*manifest.Output
	for _, result := range results {
		if result.Output != nil {
			made = append(made, result.Output)
		}
		for _, f := range result.Failures {
			if s := r.byName[f.Path]; !s.torn {
				s.state, s.why, s.torn = manifest.Failed, f.Why, true
			}
		}
	}
	r.state.Outputs = withNewer(r.state.Outputs, made)
	if err := r.retire(ctx); err != nil {
		return err
	}
	r.state.Files, r.state.Tables, r.state.Finished = r.accounts(), r.tablesInUse(), true
	if err := r.store.writeManifest(ctx, r.state); err != nil {
		return err
	}
	files, err := r.store.list(ctx)
	if err != nil {
		return err
	}
	if err := r.store.sweep(ctx, files, r.state.Outputs); err != nil {
		return err
	}
	for _, name := range leftovers(files, r.state.Outputs) {
		if !listing.IsHidden(string(name)) && !ours().MatchString(path.Base(string(name))) {
			r.env.Warnf("%s is no part of the migration, and is left as it is", r.store.at(name))
		}
	}
	return r.writeReports(ctx)
}

// retire takes out the outputs that hold rows which no longer count, and makes the rest durable.
func (r *run) retire(ctx context.Context) error {
	r.held = manifest.Hold(r.state.Outputs)
	maps.DeleteFunc(r.held, func(name manifest.Path, held *manifest.Holding) bool {
		return r.dropped(name) || !held.Complete() && r.byName[name] != nil && r.byName[name].torn
	})
	var kept []*manifest.Output
	var paths []manifest.Path
	for _, o := range r.state.Outputs {
		left, err := r.trim(ctx, o)
		if err != nil {
			return err
		} else if left != nil {
			if kept = append(kept, left); left != o || !r.state.Finished {
				paths = append(paths, left.Path)
			}
		}
	}
	if !slices.Equal(kept, r.state.Outputs) {
		r.state.Outputs = withNewer(kept, nil)
		r.held = manifest.Hold(r.state.Outputs)
	}
	return r.store.sync(ctx, foldersAbove(paths))
}

// trim returns an output of those rows of o that count, or nil if none does. Rows whose
// source cannot be read again are carried over to a new file.
func (r *run) trim(ctx context.Context, o *manifest.Output) (*manifest.Output, error) {
	var parts []manifest.Part
	var bounds []int64 // the start and the end of each
	var row int64
	for i, p := range o.Parts {
		if row += p.Rows; r.held.Counts(&o.Parts[i]) {
			parts, bounds = append(parts, p), append(bounds, row-p.Rows, row)
		}
	}
	if len(parts) == 0 {
		return nil, nil
	} else if len(parts) == len(o.Parts) {
		return o, nil
	}
	env := ownFiles(r.env, r.env.FS, property.Compress, property.CompressCodec, property.CompressType, scaled.Nanoseconds.Property)
	whole := &item{Path: manifest.Path(r.store.at(o.Path)), Part: manifest.Part{Format: parquet.Format.Name, Edition: manifest.Edition{Size: o.Size, Count: 1}}}
	in, err := records.Open(ctx, env, parquet.Format, whole.file())
	if err != nil {
		return nil, err
	}
	union := records.Union{To: parquet.Format}
	if err := cmp.Or(union.Add(env, in), in.Close()); err != nil {
		return nil, err
	}
	m := r.newMover(env, &group{Table: o.Table, Folder: manifest.Path(path.Dir(string(o.Path))), Layout: layoutOf(&union), Items: []*item{whole}})
	m.Migration, m.skipBad, m.carried = &Migration{Out: r.Out}, 0, parts
	m.keeps = func(row int64) bool {
		return sort.Search(len(bounds), func(i int) bool { return bounds[i] > row })%2 == 1
	}
	result, err := m.move(ctx)
	return result.Output, errors.Join(err, format.File{Info: storage.Info{Path: string(whole.Path)}}.Wrap(whole.failure))
}

// tablesInUse returns the tables that the source has, and those that have outputs.
func (r *run) tablesInUse() []*manifest.Table {
	used := map[*manifest.Table]bool{}
	for _, f := range r.folders {
		for _, t := range f.tables {
			used[r.tables[t.Path]] = true
		}
	}
	for _, o := range r.state.Outputs {
		used[r.tables[o.Table]] = true
	}
	delete(used, nil)
	return slices.SortedFunc(maps.Keys(used), func(a, b *manifest.Table) int { return cmp.Compare(a.Path, b.Path) })
}

// pending is the state, in a survey, of a file that a run would move.
const pending manifest.State = "pending"

// accounts says what has become of every file, also of those that are gone.
func (r *run) accounts() (files []*manifest.File) {
	for _, s := range r.sources {
		files = append(files, r.account(s))
	}
	gone := map[manifest.Path]*manifest.File{}
	for _, was := range r.state.Files {
		if r.byName[was.Path] == nil && (was.State == manifest.Moved || was.State == manifest.Vanished) && !r.dropped(was.Path) {
			gone[was.Path] = &manifest.File{Path: was.Path, State: manifest.Vanished, Size: was.Size, Table: was.Table, Why: rowsLost}
		}
	}
	for name, held := range r.held {
		if r.byName[name] == nil {
			f := &manifest.File{Path: name, State: manifest.Vanished, Size: held.Size, Stamp: held.Stamp}
			if held.Describe(f); !held.Complete() {
				f.Why = rowsLost
			} else if !r.vanished(name) {
				f.State = manifest.Moved
			}
			gone[name] = f
		}
	}
	files = slices.AppendSeq(files, maps.Values(gone))
	slices.SortFunc(files, func(a, b *manifest.File) int { return cmp.Compare(a.Path, b.Path) })
	return files
}

const rowsLost = "it is no longer in the source, and rows of it were in an output that is missing or damaged; put either back, or pass --remove-vanished"

func (r *run) account(s *source) *manifest.File {
	f := &manifest.File{Path: s.name, State: cmp.Or(s.state, manifest.Moved), Why: s.why, Size: s.Size, Stamp: s.Version}
	held := r.held[s.name]
	if held != nil && (!r.DryRun || !s.planned) {
		held.Describe(f)
	}
	if s.table != nil {
		f.Table = s.table.Path
	} else if held == nil && s.folder != nil {
		f.Table = s.folder.path
	}
	switch {
	case r.DryRun && s.planned:
		f.State = pending
	case f.State == manifest.Moved && f.Checksum == nil && !r.Check:
		f.State, f.Why = manifest.Failed, "no task has told of it"
	case s.filtered && f.Checksum != nil:
		f.State, f.Why = manifest.Moved, ""
	case held != nil && r.vanished(s.name):
		f.State, f.Why = manifest.Vanished, ""
	case held != nil && f.State == manifest.Failed && !r.Check:
		f.Why = fmt.Sprintf("%s (the copy keeps %s that an earlier run moved)", f.Why, plural(f.Rows, "row"))
	}
	return f
}

// writeReports writes the SQL, the page and, if all is well, the marker.
func (r *run) writeReports(ctx context.Context) error {
	texts, err := r.statements(ctx)
	if err != nil {
		return err
	}
	r.report = r.newReport(r.state.Files)
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if err := r.store.replace(ctx, name, func(w io.Writer) error { _, err := io.WriteString(w, texts[name]); return err }); err != nil {
			return err
		}
	}
	if err := r.store.replace(ctx, pageName, r.report.writePage); err != nil {
		return err
	}
	if !r.report.OK {
		return storage.Remove(ctx, r.env.FS, r.store.at(commit.Marker))
	}
	return r.store.replace(ctx, commit.Marker, func(io.Writer) error { return nil })
}
