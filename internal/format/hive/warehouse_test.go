package hive

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

func inNewYork(ddl string) map[string]string {
	return map[string]string{DDL.Property: ddl, era.SourceZone.Property: "America/New_York"}
}

func TestWarehouse(t *testing.T) {
	dir := unpackWarehouse(t)
	expected, err := os.ReadDir(filepath.Join(dir, "expected"))
	if check(t, err); len(expected) != 36 {
		t.Fatalf("there are %d tables", len(expected))
	}
	for _, file := range expected {
		name := strings.TrimSuffix(file.Name(), ".jsonl")
		folder := filepath.Join(dir, "data", strings.Replace(name, ".", ".db/", 1))
		for _, r := range []*run{
			{properties: inNewYork(filepath.Join(dir, "ddl-hive.sql"))},
			{properties: inNewYork(filepath.Join(dir, "ddl.sql")), splitSize: 997},
			{properties: inNewYork(filepath.Join(dir, "ddl.sql")), columns: []int{1, 3}},
			{properties: inNewYork(filepath.Join(dir, "ddl.sql")), columns: []int{}},
		} {
			if err := r.read(folder); err != nil || r.bad != nil {
				t.Errorf("%s: %v %q", name, err, r.bad)
				break
			}
			sameRows(t, name, sorted(r.rows), sorted(r.expected(t, readFile(t, dir, "expected", file.Name()))))
		}
	}
}

func TestAWholeEstateIsMatched(t *testing.T) {
	dir := unpackWarehouse(t)
	writeFiles(t, dir, map[string]string{"data/notes/readme": "x", "data/other.db/orders/000000_0": "x", "data/backup/orders/000000_0": "x"})
	env := &task.Env{FS: storage.Default(), Conf: task.NewConf(inNewYork(filepath.Join(dir, "ddl.sql")))}
	w, err := Load(context.Background(), env)
	check(t, err)
	files, err := format.List(context.Background(), env, filepath.Join(dir, "data"))
	check(t, err)
	for _, m := range w.Match(env, files) {
		names, got, want := format.Below(filepath.Join(dir, "data"), m.File.Path), "", ""
		if names[0] == "shop.db" || names[0] == "weblogs.db" {
			want = strings.TrimSuffix(names[0], "db") + names[1]
		}
		if m.Table != nil {
			got = m.Table.FullName()
		}
		if got != want || m.Err != nil {
			t.Errorf("%s is of %q, want %q: %v", m.File.Path, got, want, m.Err)
		}
	}
}

// Neither an RCFile nor STORED AS RCFILE says which SerDe wrote the cells.
func TestTheSerDeOfAnRCFileIsFound(t *testing.T) {
	dir := unpackWarehouse(t)
	ddl := readFile(t, dir, "ddl.sql")
	for _, class := range []string{"ColumnarSerDe", "LazyBinaryColumnarSerDe"} {
		ddl = strings.ReplaceAll(ddl, "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.columnar."+class+"'", "")
	}
	writeFiles(t, dir, map[string]string{"ddl.sql": ddl})
	for _, name := range []string{"shop.stock", "weblogs.stock_moves", "shop.invoices", "shop.invoice_lines"} {
		r := run{properties: inNewYork(filepath.Join(dir, "ddl.sql"))}
		check(t, r.read(filepath.Join(dir, "data", strings.Replace(name, ".", ".db/", 1))))
		sameRows(t, name, sorted(r.rows), sorted(r.expected(t, readFile(t, dir, "expected", name+".jsonl"))))
	}
}
