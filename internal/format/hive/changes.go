package hive

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/format/hive/serde"
	"github.com/marfil/marfil/task"
)

// changes has each serde.Change's counter, and what is said of a value or row that it befell.
var changes = [...]struct{ counter, ofValue, ofRow string }{
	serde.Nulled:    {"HIVE_NULLED_VALUES", "read as NULL", "read as all NULL"},
	serde.Altered:   {"HIVE_CHANGED_VALUES", "read as another value", "read as other values"},
	serde.Dropped:   {"HIVE_DROPPED_FIELDS", "read without some part", "read without the fields that the table lacks"},
	serde.Repaired:  {"HIVE_REPAIRED_TEXTS", "read with U+FFFD for broken text", "read with U+FFFD for broken text"},
	serde.Shortened: {"HIVE_SHORTENED_TIMESTAMPS", "cut to microseconds", "cut to microseconds"},
}

// Tally counts one kind of change to one column.
type Tally struct {
	// Table is DB.TABLE. Column is empty where the change is to whole rows.
	Table, Column string
	// What became of them, as in "read as NULL".
	What  string
	Count int64
	// Sample is the start of the first of them, which is in the file at Path, at Place.
	Sample, Path, Place string

	offset int64
}

// String returns the warning.
func (t Tally) String() string {
	subject := fmt.Sprintf("%s: %d row(s)", t.Table, t.Count)
	if t.Column != "" {
		subject = fmt.Sprintf("%s, column %s: %d value(s)", t.Table, t.Column, t.Count)
	}
	where := t.Path
	if t.Place != "" {
		where += ", " + t.Place
	}
	return fmt.Sprintf("%s %s, such as %q (%s)", subject, t.What, t.Sample, where)
}

type tallyKey struct{ table, column, what string }

// ledgers has the tallies of each run, which its counters stand for, until it ends.
var ledgers = struct {
	sync.Mutex
	of map[*task.Counters]map[tallyKey]*Tally
}{of: map[*task.Counters]map[tallyKey]*Tally{}}

// Tallies returns what a run has counted so far in this process. It warns of them when it ends.
func Tallies(env *task.Env) (tallies []Tally) {
	ledgers.Lock()
	defer ledgers.Unlock()
	for t := range maps.Values(ledgers.of[env.Counters]) {
		tallies = append(tallies, *t)
	}
	slices.SortFunc(tallies, func(a, b Tally) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Column, b.Column), cmp.Compare(a.What, b.What))
	})
	return tallies
}

// record adds to a run's tallies. Where nothing tells of the run's end, it warns at once.
func record(env *task.Env, t Tally) {
	if env.OnEnd == nil || env.OnWarning == nil {
		env.Warnf("%v", t)
		return
	}
	ledgers.Lock()
	ledger, begun := ledgers.of[env.Counters]
	if !begun {
		ledger = map[tallyKey]*Tally{}
		ledgers.of[env.Counters] = ledger
	}
	key := tallyKey{t.Table, t.Column, t.What}
	if known := ledger[key]; known == nil {
		ledger[key] = &t
	} else if known.Count += t.Count; cmp.Or(cmp.Compare(t.Path, known.Path), cmp.Compare(t.offset, known.offset)) < 0 {
		t.Count = known.Count
		*known = t
	}
	ledgers.Unlock()
	if !begun {
		env.OnEnd(func() { closeLedger(env) })
	}
}

func closeLedger(env *task.Env) {
	for _, t := range Tallies(env) {
		env.Warnf("%v", t)
	}
	ledgers.Lock()
	defer ledgers.Unlock()
	delete(ledgers.of, env.Counters)
}

// reading is how a table is read in a run.
type reading struct {
	env      *task.Env
	table    *catalog.Table
	era      era.Settings
	settings serde.Settings
	strict   bool
	// names are those of the wanted columns.
	names []string
}

func newReading(env *task.Env, t *catalog.Table) (r reading, err error) {
	r = reading{env: env, table: t}
	if r.era, err = era.Read(env); err != nil {
		return r, err
	}
	r.settings = serde.Settings{Hive: r.era.Hive, Zone: r.era.Stated}
	if r.strict, err = env.Conf.Bool(Strict.Property, false); err == nil {
		r.settings.Nanoseconds, err = env.Conf.Bool(Nanoseconds, false)
	}
	return r, err
}

func (r *reading) tally(e serde.Event) Tally {
	t := Tally{Table: r.table.FullName(), What: changes[e.Change].ofRow, Sample: string(e.Sample)}
	if e.Column != serde.WholeRow {
		t.Column, t.What = r.names[e.Column], changes[e.Change].ofValue
	}
	return t
}

// refuse is what --strict makes of an event.
func (r *reading) refuse(e serde.Event) error {
	t := r.tally(e)
	if t.Column == "" {
		return fmt.Errorf("the row would be %s (%q), which --strict forbids", t.What, t.Sample)
	}
	return fmt.Errorf("column %s: %q would be %s, which --strict forbids", t.Column, t.Sample, t.What)
}

// count moves a decoder's events to the run's tallies. Locate, if set, says where a row is.
func (r *reading) count(d *serde.Decoder, path string, locate func(row int) (offset int64, place string)) {
	if len(d.Events) == 0 {
		return
	}
	counts := make([][len(changes)]int64, len(r.names)+1)
	for _, e := range d.Events {
		counts[e.Column+1][e.Change]++
	}
	for _, e := range d.Events {
		if n := &counts[e.Column+1][e.Change]; *n > 0 {
			t := r.tally(e)
			if t.Count, t.Path, *n = *n, path, 0; locate != nil {
				t.offset, t.Place = locate(e.Row)
			}
			r.env.Counters.Add(changes[e.Change].counter, t.Count)
			record(r.env, t)
		}
	}
	d.Forget()
}
