package ddl

import (
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/format/hive/catalog"
)

// alter follows what changes how a table is read, and passes over the rest.
func (p *parser) alter(t *table) {
	switch {
	case p.peek("partition"):
		p.alterPartition(t, t.partition(p.partitionValues(t)))
	case p.acceptAny("add if not exists", "add"):
		if p.acceptAny("columns", "column") {
			t.keepLayouts()
			t.Columns = append(t.Columns, p.columnsOrOne()...)
			p.cascade(t)
		}
		for p.peek("partition") {
			if partition := t.partition(p.partitionValues(t)); p.accept("location") {
				partition.Location = t.resolve(p.literal())
			}
			p.accept(",")
		}
	case p.acceptAny("drop if exists", "drop"):
		for p.peek("partition") {
			p.dropPartition(t)
		}
	case p.accept("replace columns"):
		t.keepLayouts()
		t.Columns = p.columns()
		p.cascade(t)
	case p.accept("change"):
		t.keepLayouts()
		p.changeColumn(&t.Layout)
		p.cascade(t)
	case p.accept("rename to"):
		p.rename(t)
	case p.accept("set location"):
		t.Location = p.literal()
	case p.accept("set tblproperties"):
		p.properties(t.Properties)
	case p.acceptAny("unset tblproperties if exists", "unset tblproperties"):
		p.list(func() { delete(t.Properties, p.value()) })
	case p.peek("set"):
		t.keepLayouts()
		p.setLayout(&t.Layout)
	}
}

func (p *parser) columnsOrOne() []catalog.Column {
	if p.peek("(") {
		return p.columns()
	}
	return []catalog.Column{p.column()}
}

func (p *parser) cascade(t *table) {
	if p.accept("cascade") {
		for i := range t.Layouts {
			t.Layouts[i].Columns = slices.Clone(t.Columns)
		}
	}
}

func (p *parser) rename(t *table) {
	p.database, t.Database = t.Database, p.database // a bare name stays in the table's database
	name := p.fullName()
	p.database, t.Database = t.Database, p.database
	delete(p.tables, t.FullName())
	t.Database, t.Name, _ = strings.Cut(name, ".")
	p.tables[name] = t
}

func (p *parser) setLayout(l *catalog.Layout) {
	switch {
	case p.accept("set fileformat"):
		p.fileFormat(l, true)
	case p.accept("set serde"):
		l.SerDe = p.literal()
	}
	if p.acceptAny("with serdeproperties", "set serdeproperties") {
		p.properties(l.SerDeProperties)
	}
}

func (p *parser) changeColumn(l *catalog.Layout) {
	find := func(name string) int {
		i := slices.IndexFunc(l.Columns, func(c catalog.Column) bool { return c.Name == name })
		if i < 0 {
			p.fail("there is no column %s", name)
		}
		return i
	}
	p.accept("column")
	at := find(p.name())
	changed := p.column()
	if p.accept("comment") {
		p.comment()
	}
	if p.err != nil {
		return
	}
	if l.Columns = slices.Delete(l.Columns, at, at+1); p.accept("first") {
		at = 0
	} else if p.accept("after") {
		at = find(p.name()) + 1
	}
	l.Columns = slices.Insert(l.Columns, at, changed)
}

func (p *parser) alterPartition(t *table, partition *catalog.Partition) {
	if p.accept("set location") {
		partition.Location = p.literal()
		return
	}
	layout := t.Layout
	if partition.Layout > 0 {
		layout = t.Layouts[partition.Layout-1]
	}
	switch layout = cloneLayout(layout); {
	case p.accept("change"):
		p.changeColumn(&layout)
	case p.accept("add columns"):
		layout.Columns = append(layout.Columns, p.columns()...)
	case p.accept("replace columns"):
		layout.Columns = p.columns()
	case p.peek("set"):
		p.setLayout(&layout)
	default:
		return
	}
	t.Layouts = append(t.Layouts, layout)
	partition.Layout = len(t.Layouts)
}

// dropPartition forgets a declared partition. Its folder, if it is still there, is read as any other.
func (p *parser) dropPartition(t *table) {
	attempt := parser{scanner: &scanner{text: p.rest()}}
	if values := attempt.partitionValues(t); attempt.err == nil { // a range names no one partition
		*t.partition(values) = catalog.Partition{}
	}
	p.expect("partition")
	p.skipToken()
	p.accept(",")
}

func (p *parser) partitionValues(t *table) []string {
	values, found := make([]string, len(t.Keys)), 0
	p.expect("partition")
	p.list(func() {
		name := p.name()
		p.expect("=")
		p.acceptAny("date", "timestamp")
		i := slices.IndexFunc(t.Keys, func(c catalog.Column) bool { return c.Name == name })
		if i < 0 {
			p.fail("%s is not a partition column", name)
			return
		}
		if p.accept("null") {
			values[i] = catalog.DefaultPartition
		} else {
			values[i] = p.value()
		}
		found++
	})
	if found != len(values) {
		p.fail("a partition needs a value for each of %d columns", len(values))
	}
	return values
}

// resolve takes a location that is not absolute to lie in the table's folder.
func (t *table) resolve(location string) string {
	if t.Location == "" || strings.HasPrefix(location, "/") || strings.Contains(location, ":/") {
		return location
	}
	return t.Location + "/" + location
}

// partition returns the partition of some values, and declares it if it is new.
func (t *table) partition(values []string) *catalog.Partition {
	key := strings.Join(values, "\x00")
	i, ok := t.places[key]
	if !ok {
		i, t.places[key] = len(t.Partitions), len(t.Partitions)
		t.Partitions = append(t.Partitions, catalog.Partition{})
	}
	t.Partitions[i].Values = values
	return &t.Partitions[i]
}

// keepLayouts lets the declared partitions keep the layout that the table is about to change.
func (t *table) keepLayouts() {
	kept := len(t.Layouts) + 1
	for i := range t.Partitions {
		if t.Partitions[i].Layout == 0 {
			if t.Partitions[i].Layout = kept; len(t.Layouts) < kept {
				t.Layouts = append(t.Layouts, cloneLayout(t.Layout))
			}
		}
	}
}
