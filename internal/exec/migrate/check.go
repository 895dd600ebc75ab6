package migrate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/fs/commit"
	"github.com/marfil/marfil/internal/fs/listing"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// planCheck makes a split of each output and its sources, and finds what is in neither.
func (r *run) planCheck(ctx context.Context) error {
	if !r.state.Finished {
		return fmt.Errorf("the last run on %s did not finish; run it again, and then check", r.Out)
	}
	files, err := r.store.list(ctx)
	if err != nil {
		return err
	}
	r.held = manifest.Hold(r.state.Outputs)
	for _, name := range leftovers(files, r.state.Outputs) {
		if !listing.IsHidden(string(name)) {
			r.problems = append(r.problems, Problem{r.store.at(name), "it is not in the manifest, so its rows do not belong"})
		}
	}
	r.recallAll(ctx)
	var groups []*group
	splits := map[*source][]task.Split{}
	for _, o := range r.state.Outputs {
		t := r.tables[o.Table]
		if t == nil || t.Layout == nil {
			return fmt.Errorf("%s lacks the table of %s", r.store.at(manifestName), o.Path)
		}
		g := &group{Table: o.Table, Folder: manifest.Path(path.Dir(string(o.Path))), Layout: t.Layout, Checked: o}
		for _, p := range o.Parts {
			if it := r.itemToCheck(ctx, p, splits); it != nil {
				g.add(it)
			}
		}
		if slices.ContainsFunc(o.Parts, func(p manifest.Part) bool { return r.filter.refusal(p.Source, string(t.Name)) == "" }) {
			groups = append(groups, g)
		}
	}
	return r.makeSplits(ctx, groups)
}

// recallAll gives each file the table and format that it was moved with, and fails one that was not.
func (r *run) recallAll(ctx context.Context) {
	earlier, settings := map[manifest.Path]*manifest.File{}, r.readSettings(ctx)
	for _, f := range r.state.Files {
		earlier[f.Path] = f
	}
	for _, s := range r.sources {
		held, was := r.held[s.name], earlier[s.name]
		switch same := was != nil && was.Size == s.Size; {
		case s.state != "":
		case same && was.Why == noColumns:
			s.passOver(noColumns)
		case same && was.State == manifest.Failed && !held.Complete():
			s.fail(errors.New(was.Why))
		case !held.Complete():
			s.fail(errors.New("it has not been moved"))
		default:
			s.table, s.format = r.tables[held.Places[0].Output.Table], held.Places[0].Format
		}
	}
	for _, f := range r.folders {
		if t := r.tables[f.path]; t != nil && t.Recipe != "" && t.Layout != nil && t.Recipe != settings.recipe(f.hive, t) {
			r.env.Warnf("the flags or the tables' definitions are not those that the copy was made with")
		}
	}
}

// itemToCheck returns nil for a part whose source cannot be read as it was.
func (r *run) itemToCheck(ctx context.Context, p manifest.Part, splits map[*source][]task.Split) *item {
	s := r.byName[p.Source]
	if !r.readable(p.Source) || s.table == nil || format.ByName(s.format) == nil {
		return nil
	}
	it := s.item(p.Edition)
	if it.Index, it.Lost, it.Checksum = p.Index, p.Lost, p.Checksum; p.Count == 1 {
		return it
	}
	var err error
	if splits[s] == nil {
		splits[s], err = r.splitsOf(ctx, s, p.Cut)
	}
	if err == nil && (s.Size != p.Size || len(splits[s]) != p.Count) {
		err = errors.New(sourceChanged)
	}
	if err != nil {
		s.fail(err)
		return nil
	}
	it.Split = &splits[s][p.Index]
	return it
}

const sourceChanged = "it has changed since it was moved"

// check compares both an output and its sources with the manifest.
func (m *mover) check(ctx context.Context) (r result, _ error) {
	defer m.tidy()
	ofSources, err := m.checkSources(ctx)
	if why := m.checkCopy(ctx); why != "" {
		r.Failures = append(r.Failures, failure{m.group.Checked.Path, true, why})
	}
	if r.Failures = append(r.Failures, ofSources...); len(r.Failures) > 0 {
		r.Output = m.group.Checked
	}
	return r, errors.Join(err, context.Cause(ctx))
}

func (m *mover) checkCopy(ctx context.Context) (why string) {
	want, name := m.group.Checked, m.store.at(m.group.Checked.Path)
	info, err := m.env.FS.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return "it is missing"
	} else if err != nil {
		return cause(name, err)
	}
	got, err := m.readBack(ctx, m.env.FS, info)
	if err != nil {
		return cause(name, err)
	} else if why := differences(got, want); why != "" {
		return "it is not as it was written: " + why
	}
	if sum, err := checksum(ctx, m.env.FS, name, 0, info.Size); err != nil {
		return cause(name, err)
	} else if sum != want.Checksum {
		return "it has been rewritten, though its values are the same"
	}
	return ""
}

func (m *mover) checkSources(ctx context.Context) (failures []failure, err error) {
	want, sums := m.group.Checked, map[*item]manifest.Checksum{}
	for _, it := range m.group.Items {
		it.allowance, it.careful, sums[it] = it.Lost.Count(), it.Lost.Records > 0, it.Checksum
	}
	var got *manifest.Output
	for err = errTrouble; errors.Is(err, errTrouble); {
		got, err = m.pass(ctx, nil)
	}
	if err != nil {
		return []failure{{want.Path, true, "its sources cannot be read: " + err.Error()}}, context.Cause(ctx)
	}
	// Without all of its sources, only their bytes can be compared.
	why := ""
	if len(got.Parts) == len(want.Parts) {
		why = differences(got, want)
	}
	failures = m.failures()
	for _, it := range m.sound() {
		if it.Checksum != sums[it] {
			failures = append(failures, failure{Path: it.Source, Why: strings.TrimSuffix(sourceChanged+": "+why, ": ")})
		}
	}
	if why != "" && len(failures) == 0 {
		failures = append(failures, failure{want.Path, true, "its sources now give other values: " + why})
	}
	return failures, nil
}

// concludeCheck leaves word for the next run of what it must make again.
func (r *run) concludeCheck(ctx context.Context, results []result) error {
	var err error
	for _, result := range results {
		for _, f := range result.Failures {
			if f.InCopy {
				r.problems = append(r.problems, Problem{r.store.at(f.Path), f.Why})
			} else {
				r.byName[f.Path].fail(errors.New(f.Why))
			}
		}
		if o := result.Output; o != nil && err == nil {
			o.Suspect, r.faulty = true, append(r.faulty, o.Table)
			err = errors.Join(r.store.writeReceipt(ctx, o), storage.Remove(ctx, r.env.FS, r.store.at(commit.Marker)))
		} else if o != nil {
			r.faulty = append(r.faulty, o.Table)
		}
	}
	if err != nil {
		r.env.Warnf("the next run may not know what this check has found: %v", err)
	}
	r.report = r.newReport(r.accounts())
	return nil
}
