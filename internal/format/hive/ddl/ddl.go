// Package ddl reads the statements that define Hive tables, as Hive and Spark
// print them and as people type them.
package ddl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/format/hive/catalog"
)

// File is a file of statements.
type File struct {
	Name    string
	Content []byte
}

// Parse returns the tables that the statements leave, by name. It passes over
// statements of other kinds. A table whose own statements cannot be followed has a
// Refusal, and does not hinder the others.
func Parse(files ...File) ([]*catalog.Table, error) {
	p := parser{tables: map[string]*table{}, folders: map[string]string{}}
	for _, file := range files {
		p.database = "default"
		for p.scanner = range statements(clean(decode(file.Content))) {
			if t := p.statement(); t == nil && p.err != nil {
				return nil, fmt.Errorf("%s: %w", file.Name, p.err)
			} else if p.err != nil {
				t.Refuse("%s: %v", file.Name, p.err)
			}
		}
	}
	var tables []*catalog.Table
	for _, name := range slices.Sorted(maps.Keys(p.tables)) {
		t := p.tables[name]
		t.Partitions = slices.DeleteFunc(t.Partitions, func(p catalog.Partition) bool { return p.Values == nil })
		tables = append(tables, &t.Table)
	}
	return tables, nil
}

type parser struct {
	*scanner
	database string
	tables   map[string]*table
	// folders are the databases' own locations.
	folders map[string]string
}

// table is a table that statements may still change.
type table struct {
	catalog.Table
	// places finds a partition by its values. One that was dropped has none.
	places map[string]int
}

// statement returns the table that it is about, if any.
func (p *parser) statement() *table {
	switch {
	case p.accept("use"):
		p.acceptAny("database", "schema")
		if p.database = p.name(); p.accept(".") {
			p.database = p.name()
		}
	case p.acceptAny("create database", "create schema"):
		p.createDatabase()
	case p.accept("create"):
		return p.create()
	case p.accept("alter table"):
		p.accept("if exists")
		if t := p.tables[p.fullName()]; t != nil {
			p.alter(t)
			return t
		}
	case p.accept("drop table"):
		p.accept("if exists")
		delete(p.tables, p.fullName())
	}
	return nil
}

func (p *parser) createDatabase() {
	p.accept("if not exists")
	for name := p.name(); !p.atEnd(); p.skipToken() {
		if p.accept("location") {
			p.folders[name] = p.literal()
		}
	}
}

// fullName takes [[CATALOG.]DB.]TABLE. Hive 2 prints the whole in one pair of backquotes.
func (p *parser) fullName() string {
	names := []string{p.database}
	for more := true; more; more = p.accept(".") {
		names = append(names, strings.Split(p.name(), ".")...)
	}
	return strings.Join(names[len(names)-2:], ".")
}

func (p *parser) create() *table {
	p.accept("or replace")
	t := &table{places: map[string]int{}}
	t.Properties, t.SerDeProperties = map[string]string{}, map[string]string{}
	if p.accept("transactional") {
		t.Properties["transactional"] = "true"
	}
	if p.acceptAny("external", "managed"); !p.accept("table") {
		return nil // a view, a function, a temporary table
	}
	keep := p.accept("if not exists")
	name := p.fullName()
	if p.err != nil {
		return nil
	}
	if t.Database, t.Name, _ = strings.Cut(name, "."); !keep || p.tables[name] == nil {
		p.tables[name] = t
	}
	if folder := p.folders[t.Database]; folder != "" {
		t.Location = strings.TrimRight(folder, "/") + "/" + t.Name
	}
	if p.peek("(") {
		t.Columns = p.columns()
	}
	for !p.atEnd() {
		p.clause(t)
	}
	t.InputFormat = cmp.Or(t.InputFormat, catalog.TextInput)
	if t.SerDe == "" && t.InputFormat != catalog.RCFileInput { // there, the cluster's settings chose
		t.SerDe = catalog.LazySimple
	}
	return t
}

// columns reads a list of columns. One that has only a name, as in Spark's
// PARTITIONED BY, gets no type.
func (p *parser) columns() (columns []catalog.Column) {
	p.list(func() {
		if !p.atConstraint() {
			columns = append(columns, p.column())
		}
		for !p.atEnd() && !p.peek(",") && !p.peek(")") {
			if p.accept("comment") {
				p.comment()
			} else if rest := p.rest(); rest[0] == '`' || p.atType() {
				p.expected("a comma")
			} else {
				p.acceptReference()
				p.skipToken()
			}
		}
	})
	return columns
}

func (p *parser) atConstraint() bool {
	start := p.pos
	found := p.acceptAny("primary key", "foreign key", "unique (", "check (") || p.accept("constraint") && !p.atType()
	if p.pos = start; found {
		for !p.atEnd() && !p.peek(",") && !p.peek(")") {
			p.skipToken()
		}
	}
	return found
}

// atType tells that a comma was left out, which must not lose a column in silence.
func (p *parser) atType() bool {
	defer func(pos int) { p.pos = pos }(p.pos)
	_, ok := kinds[strings.ToLower(p.word())]
	return ok
}

// acceptReference leaves the scanner before a name or a value that may be any word.
func (p *parser) acceptReference() {
	if p.acceptAny("references", "constraint", "default") {
		for start := p.pos; ; start = p.pos {
			if p.skipToken(); !p.accept(".") {
				p.pos = start
				return
			}
		}
	}
}

func (p *parser) column() catalog.Column {
	c := catalog.Column{Name: p.name()}
	if !p.peek(",") && !p.peek(")") {
		c.Type = p.columnType(0)
	}
	return c
}

func (p *parser) clause(t *table) {
	switch {
	case p.accept("comment"):
		p.comment()
	case p.accept("partitioned by spec"):
		t.Refuse("it is partitioned as only Iceberg tables are")
		p.pos = len(p.text)
	case p.accept("partitioned by"):
		p.partitionedBy(t)
	case p.acceptAny("clustered by", "sorted by", "sort by", "cluster by", "skewed by", "on", "default collation"):
		p.skipToken()
	case p.accept("into"):
		p.number()
		p.expect("buckets")
	case p.accept("stored as directories"):
	case p.accept("row format delimited"):
		p.delimiters(t.SerDeProperties)
	case p.accept("row format serde"):
		t.SerDe = p.literal()
	case p.accept("with serdeproperties"):
		p.properties(t.SerDeProperties)
	case p.accept("stored as"):
		p.fileFormat(&t.Layout, false)
	case p.accept("stored by"):
		t.Properties[catalog.StorageHandler] = p.value()
	case p.accept("using"):
		t.UseProvider(p.value())
	case p.accept("options"):
		p.options(t)
	case p.accept("location"):
		t.Location = p.literal()
	case p.accept("tblproperties"):
		p.properties(t.Properties)
	case p.accept("like"):
		p.like(t)
	case p.accept("as"):
		p.pos = len(p.text) // only the files can tell the columns of a query
	default:
		p.expected("a clause of CREATE TABLE")
	}
}

func (p *parser) partitionedBy(t *table) {
	t.Keys = p.columns()
	for i, key := range t.Keys {
		at := slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return c.Name == key.Name })
		if key.Type == nil && at >= 0 {
			t.Keys[i] = t.Columns[at]
			t.Columns = slices.Delete(t.Columns, at, at+1)
		}
	}
}

var delimiterClauses = [][2]string{
	{"fields terminated by", "field.delim"}, {"escaped by", "escape.delim"}, {"collection items terminated by", "collection.delim"},
	{"map keys terminated by", "mapkey.delim"}, {"lines terminated by", "line.delim"}, {"null defined as", "serialization.null.format"},
}

func (p *parser) delimiters(properties map[string]string) {
	for i := 0; i < len(delimiterClauses); i++ {
		if p.accept(delimiterClauses[i][0]) {
			properties[delimiterClauses[i][1]], i = p.literal(), -1
		}
	}
}

// fileFormat reads what follows STORED AS or SET FILEFORMAT. The first keeps a
// SerDe that was named before it.
func (p *parser) fileFormat(l *catalog.Layout, altering bool) {
	if p.accept("inputformat") {
		l.InputFormat = p.literal()
		p.expect("outputformat")
		if p.literal(); p.accept("serde") {
			l.SerDe = p.literal()
		}
		return
	}
	word := p.word()
	inputFormat, serDe, ok := catalog.StoredAs(word)
	if l.InputFormat = inputFormat; !ok {
		p.fail("the file format %q is unknown", word)
	}
	if altering && serDe == "" && inputFormat != catalog.RCFileInput {
		serDe = catalog.LazySimple
	}
	if altering || l.SerDe == "" {
		l.SerDe = serDe
	}
}

func (p *parser) properties(into map[string]string) {
	p.list(func() {
		var name string
		if strings.HasPrefix(p.rest(), "`") {
			name = p.name()
		} else if p.atString() { // Spark's OPTIONS need no sign between the strings
			n := quotedLength(p.rest())
			name = unescape(strings.TrimSuffix(p.rest()[1:n], p.rest()[:1]))
			p.pos += n
		} else {
			name = p.value()
		}
		p.accept("=")
		into[name] = p.value()
	})
}

// options reads Spark's OPTIONS, which for USING hive stand for ROW FORMAT and STORED AS.
func (p *parser) options(t *table) {
	given := map[string]string{}
	p.properties(given)
	renamed := map[string]string{"fielddelim": "field.delim", "escapedelim": "escape.delim", "collectiondelim": "collection.delim", "mapkeydelim": "mapkey.delim"}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch value, lower := given[name], strings.ToLower(name); lower {
		case "path":
			t.Location = value
		case "fileformat":
			var ok bool
			if t.InputFormat, t.SerDe, ok = catalog.StoredAs(value); !ok {
				p.fail("the file format %q is unknown", value)
			}
		case "inputformat":
			t.InputFormat = value
		case "serde":
			t.SerDe = value
		default:
			t.SerDeProperties[cmp.Or(renamed[lower], name)] = value
		}
	}
}

func (p *parser) like(t *table) {
	name := p.fullName()
	model := p.tables[name]
	if model == nil || model == t {
		p.fail("it is like %s, which is not defined before it", name)
		return
	}
	t.Layout, t.Keys, t.Refusal = cloneLayout(model.Layout), slices.Clone(model.Keys), model.Refusal
}

func cloneLayout(l catalog.Layout) catalog.Layout {
	l.Columns, l.SerDeProperties = slices.Clone(l.Columns), maps.Clone(l.SerDeProperties)
	return l
}
