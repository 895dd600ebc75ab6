package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unique"

	"github.com/marfil/marfil/internal/base/parallel"
	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// open locks the output folder until the job ends, and reads its manifest.
func (r *run) open(ctx context.Context, onEnd func(func())) (err error) {
	if r.Check {
		if _, err := r.env.FS.Stat(ctx, r.store.at(manifestName)); err != nil {
			return fmt.Errorf("%s holds no migration to check: %w", r.Out, err)
		}
	}
	if !r.DryRun {
		// A copy that cannot be written to can still be checked.
		if unlock, err := r.store.lock(ctx); err == nil {
			onEnd(unlock)
		} else if !r.Check || errors.Is(err, fsext.ErrLocked) {
			return err
		}
	}
	if !r.DryRun && !r.Check {
		if err := r.store.restore(ctx); err != nil {
			return err
		}
	}
	if r.state, err = r.store.readManifest(ctx); errors.Is(err, fs.ErrNotExist) {
		r.state, err = new(manifest.Manifest), nil
	}
	if err != nil {
		return err
	}
	for _, o := range r.state.Outputs {
		r.shareStrings(o)
	}
	r.tables = map[manifest.Path]*manifest.Table{}
	for _, t := range r.state.Tables {
		r.tables[t.Path] = t
	}
	return nil
}

// shareStrings saves memory where there are many files.
func (r *run) shareStrings(o *manifest.Output) {
	o.Parts = slices.Clone(o.Parts)
	for i := range o.Parts {
		p := &o.Parts[i]
		if s := r.byName[p.Source]; s != nil && s.Version == p.Stamp {
			p.Source, p.Stamp = s.name, s.Version
		}
		p.Recipe, p.Format = unique.Make(p.Recipe).Value(), unique.Make(p.Format).Value()
	}
}

// plan makes a split of each group of files that is yet to be moved.
func (r *run) plan(ctx context.Context) error {
	files, err := r.store.list(ctx)
	if err != nil {
		return err
	}
	receipts, err := r.store.readReceipts(ctx)
	if err != nil {
		return err
	}
	r.state.Outputs = withNewer(r.state.Outputs, receipts)
	if err := r.claim(ctx, files); err != nil {
		return err
	}
	damaged, err := r.dropDamaged(ctx, files)
	if err != nil {
		return err
	}
	r.held = manifest.Hold(r.state.Outputs)
	if err := r.survey(ctx); err != nil {
		return err
	}
	groups, err := r.group(ctx)
	if err != nil || r.DryRun {
		return err
	}
	if len(groups)+len(receipts)+len(damaged) > 0 || r.state.Version == 0 {
		err = r.begin(ctx, files, damaged)
	}
	return cmp.Or(err, r.makeSplits(ctx, groups))
}

// claim refuses a folder that holds something else than a copy of this source.
func (r *run) claim(ctx context.Context, files map[manifest.Path]storage.Info) error {
	was, known := r.state.Source, len(r.state.Outputs) == 0
	r.state.Source = manifest.Path(r.absolute(ctx, r.Source))
	for name := range files {
		if r.state.Version == 0 && !listing.IsHidden(string(name)) {
			return fmt.Errorf("%s holds %s, but no %s; the copy needs a folder of its own", r.Out, name, manifestName)
		}
	}
	// A source that was moved, or is spelt another way, is known by its files.
	for _, o := range r.state.Outputs {
		known = known || slices.ContainsFunc(o.Parts, func(p manifest.Part) bool {
			return p.Stamp != "" && r.byName[p.Source] != nil && r.byName[p.Source].Version == p.Stamp
		})
	}
	if was != r.state.Source && !known {
		return fmt.Errorf("%s is a copy of %s; another source needs a folder of its own", r.Out, was)
	}
	return nil
}

// dropDamaged takes out the outputs that are not as they were written. It reads only
// those that have been touched since, or that have failed a check.
func (r *run) dropDamaged(ctx context.Context, files map[manifest.Path]storage.Info) (damaged []*manifest.Output, _ error) {
	outputs, sound := r.state.Outputs, make([]bool, len(r.state.Outputs))
	if err := parallel.Each(ctx, listing.Concurrency, len(outputs), func(_, i int) error {
		o := outputs[i]
		info, found := files[o.Path]
		if sound[i] = found && info.Size == o.Size; !sound[i] || info.Version == o.Stamp && !o.Suspect {
			return nil
		}
		sum, err := checksum(ctx, r.env.FS, info.Path, 0, o.Size)
		sound[i], o.Stamp = sum == o.Checksum, info.Version
		return err
	}); err != nil {
		return nil, err
	}
	r.state.Outputs = nil
	for i, o := range outputs {
		if sound[i] {
			r.state.Outputs = append(r.state.Outputs, o)
		} else if damaged = append(damaged, o); r.state.Finished {
			r.env.Warnf("%s was missing or damaged", r.store.at(o.Path))
		}
	}
	return damaged, nil
}

// begin marks the copy as unfinished, and clears away what is of no use.
func (r *run) begin(ctx context.Context, files map[manifest.Path]storage.Info, damaged []*manifest.Output) error {
	if err := storage.Remove(ctx, r.env.FS, r.store.at(commit.Marker)); err != nil {
		return err
	}
	for _, o := range damaged {
		// What is left of it may be all that there is of some rows.
		if info, found := files[o.Path]; found && slices.ContainsFunc(o.Parts, func(p manifest.Part) bool { return !r.readable(p.Source) }) {
			aside := storage.Join(storage.Dir(info.Path), "_"+storage.Base(info.Path)+".damaged")
			if err := cmp.Or(storage.Remove(ctx, r.env.FS, aside), r.store.move(ctx, r.env.FS, info.Path, aside)); err != nil {
				return err
			}
		}
	}
	if r.state.Version == 0 {
		if err := r.store.syncParents(ctx); err != nil {
			return err
		}
	}
	r.state.Finished, r.state.Tables = false, r.tablesInUse()
	if err := r.store.writeManifest(ctx, r.state); err != nil {
		return err
	}
	return r.store.sweep(ctx, files, r.state.Outputs)
}

func (r *run) readable(name manifest.Path) bool {
	return r.byName[name] != nil && r.byName[name].state == ""
}

// vanished reports whether a file that has been moved is no longer there to be read.
func (r *run) vanished(name manifest.Path) bool {
	if s := r.byName[name]; s != nil {
		return s.state == manifest.PassedOver && !s.filtered
	}
	table := ""
	if held := r.held[name]; held != nil && r.tables[held.Places[0].Output.Table] != nil {
		table = string(r.tables[held.Places[0].Output.Table].Name)
	}
	return r.filter.refusal(name, table) == "" &&
		!slices.ContainsFunc(r.unlisted, func(dir *source) bool { return strings.HasPrefix(string(name), string(dir.name)+"/") })
}

// dropped reports whether this run removes the rows of a file.
func (r *run) dropped(name manifest.Path) bool { return r.RemoveVanished && r.vanished(name) }

// current reports whether the copy has all of a file as it is now.
func (r *run) current(s *source) bool {
	held := r.held[s.name]
	return held.Complete() && held.Size == s.Size && held.Stamp == s.Version && held.Recipe == s.table.Recipe
}

// choose marks the files to be moved: those that are new, and those that share an
// output with rows that are to go.
func (r *run) choose() {
	for _, s := range r.sources {
		s.planned = s.state == "" && !r.current(s)
	}
	for _, o := range r.state.Outputs {
		stale := o.Suspect
		for _, p := range o.Parts {
			stale = stale || r.readable(p.Source) && !r.current(r.byName[p.Source]) || r.dropped(p.Source)
		}
		for i, p := range o.Parts {
			if stale && r.readable(p.Source) && r.held.Counts(&o.Parts[i]) {
				r.byName[p.Source].planned = true
			}
		}
	}
}

// group packs the small files of each partition together, and cuts the large ones.
func (r *run) group(ctx context.Context) (groups []*group, _ error) {
	r.choose()
	var large []*source
	filling := map[manifest.Path]*group{}
	for _, s := range r.sources {
		if !s.planned || r.DryRun {
			continue
		}
		// Salvaging reads a file from its start.
		if s.Size > r.TargetSize+r.TargetSize/4 && r.flags.SkipBad == 0 {
			large = append(large, s)
			continue
		}
		g := filling[s.destination()]
		if g == nil || g.size+s.Size > r.TargetSize {
			g = s.newGroup()
			groups, filling[g.Folder] = append(groups, g), g
		}
		g.add(s.item(manifest.Edition{Count: 1}))
	}
	ofLarge := make([][]*group, len(large))
	err := parallel.Each(ctx, listing.Concurrency, len(large), func(_, i int) error {
		if err := parallel.Guard(func() (err error) { ofLarge[i], err = r.cut(ctx, large[i]); return err }); err != nil {
			large[i].fail(err)
		}
		return context.Cause(ctx)
	})
	return append(groups, slices.Concat(ofLarge...)...), err
}

// cut makes a group of each split of a file that the copy lacks.
func (r *run) cut(ctx context.Context, s *source) (groups []*group, _ error) {
	count := (s.Size-1)/r.TargetSize + 1
	edition := manifest.Edition{Cut: (s.Size-1)/count + 1}
	splits, err := r.splitsOf(ctx, s, edition.Cut)
	if edition.Count = len(splits); err != nil {
		return nil, err
	} else if len(splits) < 2 {
		splits, edition = make([]task.Split, 1), manifest.Edition{Count: 1}
	}
	for i := range splits {
		it := s.item(edition)
		if it.Index = i; edition.Count > 1 {
			it.Split = &splits[i]
		}
		if held := r.held[s.name]; it.Split != nil && held != nil && held.Edition == it.Edition {
			if place := held.Find(i); place.Output != nil && !place.Output.Suspect {
				continue
			}
		}
		groups = append(groups, s.newGroup().add(it))
	}
	return groups, nil
}

func (r *run) splitsOf(ctx context.Context, s *source, size int64) ([]task.Split, error) {
	env := *r.env
	env.SplitSize = size
	in, err := records.Open(ctx, &env, format.ByName(s.format), s.File)
	if err != nil {
		return nil, err
	}
	splits, err := in.Splits(ctx, &env)
	return splits, cmp.Or(err, in.Close())
}

// destination is the folder of a file's outputs.
func (s *source) destination() manifest.Path {
	return manifest.Path(path.Join(string(s.table.Path), s.partition))
}

func (s *source) newGroup() *group {
	return &group{Table: s.table.Path, Folder: s.destination(), Layout: s.table.Layout}
}

// item completes an edition that says how the file is cut.
func (s *source) item(edition manifest.Edition) *item {
	edition.Size, edition.Stamp, edition.Recipe = s.Size, s.Version, s.table.Recipe
	return &item{
		Part: manifest.Part{Source: s.name, Edition: edition, Format: s.format},
		Path: manifest.Path(s.Path), Partition: s.Partition, Note: s.Note,
	}
}
