package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/task"
)

// Report is the outcome of a run. Its JSON is what --json prints.
type Report struct {
	// Mode is migrate, dry-run or check.
	Mode     string         `json:"mode"`
	Source   string         `json:"source"`
	Out      string         `json:"out"`
	OK       bool           `json:"ok"`
	Seconds  float64        `json:"seconds"`
	Total    Counts         `json:"total"`
	Tables   []*TableReport `json:"tables"`
	Problems []Problem      `json:"problems"`
	// Vanished are the files whose rows are in the copy, though they are no longer in the source.
	Vanished []string `json:"vanished"`
	Warnings []string `json:"warnings"`
}

// Counts are those of a table, or of the whole.
type Counts struct {
	// Files and Bytes are those of the source, but for what is passed over.
	Files       int64 `json:"files"`
	Bytes       int64 `json:"bytes"`
	Rows        int64 `json:"rows"`
	Outputs     int64 `json:"outputs"`
	OutputBytes int64 `json:"output_bytes"`
	// MovedNow counts the files that this run has moved, and Pending those that one would.
	MovedNow    int64 `json:"moved_now"`
	Pending     int64 `json:"pending"`
	PassedOver  int64 `json:"passed_over"`
	Failed      int64 `json:"failed"`
	LostRecords int64 `json:"lost_records"`
	LostBytes   int64 `json:"lost_bytes"`
}

// TableReport is the outcome for one table.
type TableReport struct {
	Name       string `json:"name"`
	Path       string `json:"path"`
	Format     string `json:"format"`
	KeyClass   string `json:"key_class"`
	ValueClass string `json:"value_class"`
	// State is complete, salvaged, incomplete, pending or "no files".
	State string `json:"state"`
	Counts
	Warnings []string `json:"warnings"`
}

// Problem is a file of the source or of the copy, and what is wrong with it.
type Problem struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

const (
	incomplete = "incomplete"
	noFiles    = "no files"
)

// warnings is a list of distinct messages.
type warnings struct {
	mu   sync.Mutex
	list []string
}

func (w *warnings) add(message string) {
	const most = 20
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.list) == most {
		w.list = append(w.list, "and there are more warnings")
	} else if len(w.list) < most && !slices.Contains(w.list, message) {
		w.list = append(w.list, message)
	}
}

// collect returns surroundings whose warnings go to the list.
func (w *warnings) collect(env *task.Env) *task.Env {
	own := *env
	own.Counters, own.OnWarning, own.OnEnd = new(task.Counters), w.add, nil
	return &own
}

func (r *run) newReport(files []*manifest.File) *Report {
	report := &Report{Mode: "migrate", Source: r.Source, Out: r.Out, Tables: []*TableReport{}, Problems: append([]Problem{}, r.problems...), Vanished: []string{}}
	tables := r.tablesInUse()
	if r.DryRun {
		report.Mode = "dry-run"
	} else if r.Check {
		report.Mode, tables = "check", r.state.Tables
	}
	byPath, outputs := map[manifest.Path]*TableReport{}, r.outputsByTable()
	for _, t := range tables {
		byPath[t.Path] = r.newTableReport(t, outputs[t.Path])
		report.Tables = append(report.Tables, byPath[t.Path])
	}
	for _, o := range r.state.Outputs {
		report.Total.addOutput(o)
	}
	for _, f := range files {
		s := r.byName[f.Path]
		t := byPath[f.Table]
		if t == nil || s != nil && s.folder == nil {
			t = new(TableReport)
		}
		report.addFile(t, f, s)
	}
	var empty []string
	for _, t := range report.Tables {
		if t.conclude(); t.State == noFiles {
			empty = append(empty, t.Name)
		}
	}
	if len(empty) > 0 {
		r.env.Warnf("the source holds no files of %s, such as %s; if one lies elsewhere, migrate that folder too", plural(int64(len(empty)), "table"), empty[0])
	}
	if n := len(report.Vanished); n > 0 {
		r.env.Warnf("the copy keeps the rows of %s that vanished from the source, such as %s; --remove-vanished removes them", plural(int64(n), "file"), report.Vanished[0])
	}
	if report.Total.Files+report.Total.Outputs == 0 {
		r.env.Warnf("%s holds no file to move", r.Source)
	}
	report.OK, report.Warnings = len(report.Problems) == 0, append([]string{}, r.warnings.list...)
	return report
}

func (r *run) newTableReport(t *manifest.Table, outputs []*manifest.Output) *TableReport {
	report := &TableReport{Name: string(t.Name), Path: string(t.Path), Format: strings.Join(t.Formats, ", ")}
	if t.Layout != nil && !t.Hive && slices.Contains(t.Formats, "seq") {
		report.KeyClass, report.ValueClass = t.Layout.Classes[format.Key], t.Layout.Classes[format.Value]
	}
	if slices.Contains(r.faulty, t.Path) {
		report.State = incomplete
	}
	notes := warnings{list: append([]string{}, t.Warnings...)}
	var changes []manifest.Change
	for _, o := range outputs {
		report.addOutput(o)
		for _, warning := range o.Warnings {
			notes.add(warning)
		}
		for _, c := range o.Changes {
			if i := slices.IndexFunc(changes, func(known manifest.Change) bool { return known.Column == c.Column && known.What == c.What }); i >= 0 {
				changes[i].Count += c.Count
			} else {
				changes = append(changes, c)
			}
		}
	}
	report.Warnings = notes.list
	for _, c := range changes {
		subject := plural(c.Count, "row")
		if c.Column != "" {
			subject = "column " + c.Column + ": " + plural(c.Count, "value")
		}
		report.Warnings = append(report.Warnings, fmt.Sprintf("%s %s, such as %q (%s)", subject, c.What, c.Sample, strings.TrimSpace(c.Place)))
	}
	return report
}

func (c *Counts) addOutput(o *manifest.Output) {
	c.Rows, c.Outputs, c.OutputBytes = c.Rows+o.Rows, c.Outputs+1, c.OutputBytes+o.Size
}

// addFile counts a file. Its source is nil if it is gone.
func (r *Report) addFile(t *TableReport, f *manifest.File, s *source) {
	path := store{root: r.Source}.at(f.Path)
	if s != nil {
		path = s.Path
	}
	if f.State == manifest.Failed || f.State == manifest.Vanished && f.Why != "" {
		r.Problems, t.State = append(r.Problems, Problem{path, f.Why}), incomplete
	} else if f.State == manifest.Vanished {
		r.Vanished = append(r.Vanished, path)
	}
	for _, c := range []*Counts{&t.Counts, &r.Total} {
		c.LostRecords, c.LostBytes = c.LostRecords+f.Lost.Records, c.LostBytes+f.Lost.Bytes
		switch {
		case f.State == manifest.PassedOver:
			c.PassedOver++
			continue
		case f.State == manifest.Vanished:
			continue
		case f.State == manifest.Failed:
			c.Failed++
		case f.State == pending:
			c.Pending++
		case s != nil && s.planned:
			c.MovedNow++
		}
		c.Files, c.Bytes = c.Files+1, c.Bytes+f.Size
	}
}

func (t *TableReport) conclude() {
	lost := t.LostRecords+t.LostBytes > 0
	if t.LostRecords > 0 {
		t.Warnings = slices.Insert(t.Warnings, 0, "the copy lacks "+plural(t.LostRecords, "bad record")+"; the manifest says which")
	}
	if t.LostBytes > 0 {
		t.Warnings = slices.Insert(t.Warnings, 0, "the copy lacks what was in "+plural(t.LostBytes, "damaged byte")+"; the manifest says where")
	}
	switch {
	case t.Pending > 0:
		t.State = cmp.Or(t.State, string(pending))
	case lost:
		t.State = cmp.Or(t.State, "salvaged")
	case t.Files+t.Outputs == 0:
		t.State = cmp.Or(t.State, noFiles)
	default:
		t.State = cmp.Or(t.State, "complete")
	}
}

func plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
