package migrate

import (
	"archive/zip"
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/format/hive"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/internal/testing/testenv"
)

func warehouse(t *testing.T) (e *estate, expected string) {
	e = newEstate(t)
	archive, err := zip.OpenReader(filepath.Join(testenv.Root(t), "testdata", "warehouse.zip"))
	st.Must(t, err)
	st.Must(t, os.CopyFS(e.Source, archive))
	st.Must(t, archive.Close())
	e.properties = map[string]string{hive.DDL.Property: e.Source + "/ddl.sql", era.SourceZone.Property: "America/New_York"}
	expected, e.Source = e.Source+"/expected/", e.Source+"/data"
	return e, expected
}

func TestWarehouse(t *testing.T) {
	e, expected := warehouse(t)
	survey := e.Migration
	survey.DryRun = true
	pending := e.runAs(survey).Total.Pending
	if _, err := os.Stat(e.Out); err == nil {
		t.Error("a survey has made the output folder")
	}
	report := e.move(pending)
	for _, table := range report.Tables {
		if want := strings.Count(st.Read(t, expected+table.Name+".jsonl"), "\n"); table.Rows != int64(want) {
			t.Errorf("%s has %d rows, but Hive reads %d", table.Name, table.Rows, want)
		}
	}
	files := e.files()
	for name := range st.Tree(t, e.Source) {
		if files[name] == nil && !strings.HasSuffix(name, "/") {
			t.Errorf("the manifest lacks %s", name)
		}
	}
	if n := len(e.outputs("shop.db/heartbeats")); n != 1 || len(report.Tables) != 36 {
		t.Errorf("%d tables, and %d outputs of the small files", len(report.Tables), n)
	}
	if page := st.Read(t, e.Out+"/"+pageName); !strings.Contains(page, "column amount: 7 values read as NULL") {
		t.Errorf("the page does not tell what Hive changes:\n%s", page)
	}
	e.check()
	e.properties[era.SourceZone.Property] = "Asia/Tokyo"
	e.Include = []string{"shop.accounts"}
	e.check("its sources now give other values: column")
}

func TestSecondOpinion(t *testing.T) {
	testenv.Real(t, "DuckDB")
	e, _ := warehouse(t)
	st.Must(t, os.CopyFS(e.Source+"/it's [odd]", os.DirFS(testenv.Vectors(t, "seq"))))
	e.runAs(e.Migration)
	queries := st.Read(t, e.Out+"/_check_duckdb.sql")
	cmd := exec.Command(testenv.Tool(t, "duckdb"), "-csv", "-noheader", "-bail")
	cmd.Stdin, cmd.Stderr = strings.NewReader(queries), t.Output()
	printed, err := cmd.Output()
	st.Must(t, err)
	reader := csv.NewReader(strings.NewReader(string(printed)))
	reader.FieldsPerRecord = -1
	rows, err := reader.ReadAll()
	st.Must(t, err)
	statements := strings.Split(queries, "SELECT ")[1:]
	if len(rows) != len(statements) || len(rows) < 50 {
		t.Fatalf("%d answers to %d queries", len(rows), len(statements))
	}
	for i, statement := range statements {
		for j, want := range regexp.MustCompile(`(\w+) -- expect (\S+)`).FindAllStringSubmatch(statement, -1) {
			if rows[i][j+1] != want[2] {
				t.Errorf("%s: %s is %s, want %s", rows[i][0], want[1], rows[i][j+1], want[2])
			}
		}
	}
}

// Hadoop's own samples have every built-in class, and some that have no layout.
func TestEveryTypeReadsBack(t *testing.T) {
	t.Parallel()
	e := estateAt(t, testenv.Vectors(t, "seq"))
	e.Include, e.flags.SkipBad = []string{"type-*.seq"}, 20 // some Text is not UTF-8
	report := e.runAs(e.Migration)
	if !report.OK || len(report.Tables) < 20 || !strings.Contains(st.Read(t, e.Out+"/"+pageName), "IntArrayWritable has no layout") {
		t.Fatalf("%s\n%q", report.Summary(), report.Problems)
	}
	e.check()
}

func TestJarOpensWhatItHas(t *testing.T) {
	e := newEstate(t)
	for table, name := range map[string]string{"known": "persona-none.seq", "unknown": "type-IntArrayWritable.seq"} {
		st.Write(t, filepath.Join(e.Source, table, name), st.Read(t, testenv.Vectors(t, "seq", name)))
	}
	e.move(2)
	e.properties = map[string]string{"marfil.input.jars": filepath.Join(testenv.Root(t), "testdata", "jars", "app-1.jar")}
	report := e.move(1)
	if known, unknown := report.Tables[0].Warnings, report.Tables[1].Warnings; len(known) > 0 || !strings.Contains(fmt.Sprint(unknown), "raw bytes") {
		t.Errorf("the warnings are %q and %q", known, unknown)
	}
	if sql := st.Read(t, e.Out+"/_create_hive.sql"); !strings.Contains(sql, "`key` struct<`nombre`:string,") {
		t.Errorf("the statements are\n%s", sql)
	}
	e.check()
}

func TestEveryFileIsAccountedFor(t *testing.T) {
	e := newEstate(t)
	e.put("t/good", "a=1")
	e.put("t/cut", numbered(10)...)
	st.Must(t, os.Truncate(e.Source+"/t/cut", 200))
	e.put("t/_temporary/0/half", "x=1")
	e.put("t/zz", "b=2")
	e.put("maps/part-0/data", "k=v")
	e.put("maps/part-0/index", "k=0")
	e.put("delta/part-0", "old=1")
	e.put("old/a", "old=1")
	for name, content := range map[string]string{
		"t/empty": "", "t/README.md": "About", "t/people.csv": "id,name\n1,Ada\n", "junk/<script>": "\x00\x01\x02\xff",
		"delta/_delta_log/0.json": "{}", "logs/part-00000": "one\ntwo\n",
	} {
		st.Write(t, filepath.Join(e.Source, name), content)
	}
	e.Exclude = []string{"{old,older}/**"}
	report := e.move(5, "a Delta table", "a Delta table", "not a SequenceFile", "t/cut")
	var states []string
	for name, f := range e.files() {
		states = append(states, fmt.Sprint(name, " ", f.State, " ", f.Rows))
	}
	slices.Sort(states)
	if want := []string{
		"delta/_delta_log/0.json failed 0", "delta/part-0 failed 0", "junk/<script> failed 0", "logs/part-00000 moved 2",
		"maps/part-0/data moved 1", "maps/part-0/index passed over 0", "old/a passed over 0", "t/README.md passed over 0",
		"t/_temporary/0/half passed over 0", "t/cut failed 0", "t/empty passed over 0", "t/good moved 1", "t/people.csv moved 1", "t/zz moved 1",
	}; !slices.Equal(states, want) {
		t.Errorf("the manifest has\n%s", strings.Join(states, "\n"))
	}
	var tables []string
	for _, table := range report.Tables {
		tables = append(tables, table.Name+" "+table.State)
	}
	if want := []string{"junk incomplete", "logs complete", "maps complete", "t incomplete", "t+people-csv complete"}; !slices.Equal(tables, want) {
		t.Errorf("the tables are %q", tables)
	}
	e.wantRows("t", "a=1", "b=2")
	for name, content := range st.Tree(t, e.Out) {
		if name == "_SUCCESS" || strings.Contains(content, "<script>") && name == pageName || name[0] != '_' && !strings.HasSuffix(name, ".parquet") {
			t.Errorf("the copy has %s: %.100q", name, content)
		}
	}
}

func TestNamesThatAreNotUTF8(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a file system that takes any bytes")
	}
	e := newEstate(t)
	e.put("caf\xe9/k=\xff/\xfe", "a=1")
	e.move(1)
	e.move(0)
	e.check()
	e.wantRows("caf\xe9/k=\xff", "a=1")
}

func TestSkipBad(t *testing.T) {
	e := newEstate(t)
	records := numbered(1000)
	e.put("t/damaged", records...)
	whole := st.Read(t, e.Source+"/t/damaged")
	st.Must(t, os.WriteFile(e.Source+"/t/damaged", []byte(whole[:9000]+strings.Repeat("\xfe", 50)+whole[9050:]), 0o600))
	e.put("u/latin1", "a=1", "b=caf\xe9", "c=3", "d=\xff")
	e.move(0, "--skip-bad", "--skip-bad")
	e.flags.SkipBad = 1
	e.move(1, "more than 1 bad records")
	e.flags.SkipBad = 2
	report := e.move(1)
	e.wantRows("u", "a=1", "c=3")
	saved, f := e.rows("t"), e.files()["t/damaged"]
	if len(saved) < 900 || slices.ContainsFunc(saved, func(row string) bool { return !slices.Contains(records, row) }) {
		t.Errorf("%d rows are saved, or one is wrong", len(saved))
	}
	if lost := f.Lost.First; len(lost) != 1 || lost[0].Start > 9000 || lost[0].End < 9050 || report.Total.LostRecords != 2 || report.Tables[0].State != "salvaged" {
		t.Errorf("the losses are %+v, and the total %+v", f.Lost, report.Total)
	}
	e.flags.SkipBad = 0
	e.move(0)
	e.check()
}

func TestGlobs(t *testing.T) {
	for glob, want := range map[string]bool{
		"shop.db": true, "orders": true, "shop.db/orders/": true, "shop.*": true, "shop.orders": true, "day=2024-0[1-3]*": true, "*.gz": true,
		"shop.db/**/a.gz": true, "{x,shop.db}/*": true, "order": false, "orders/day=*": false, "day=2024-0[!1]*": false, "shop.db/*.gz": false,
	} {
		f, err := newFilter([]string{glob}, nil)
		if st.Must(t, err); (f.refusal("shop.db/orders/day=2024-01-31/a.gz", "shop.orders") == "") != want {
			t.Errorf("%s: want %v", glob, want)
		}
	}
	_, err := newFilter(nil, []string{"{a,b"})
	st.WantMessage(t, err, "is not a glob")
}

// The sample freezes the manifest's form, and the digest of each kind of value.
func TestFrozenManifest(t *testing.T) {
	e := newEstate(t)
	st.Must(t, os.CopyFS(e.Source, os.DirFS(filepath.Join(testenv.Root(t), "testdata", "formats", "manifest-v1"))))
	e.Source, e.Out = e.Source+"/source", e.Source+"/copy"
	e.check()
	files := e.files()
	if files["gone/a.csv"].State != manifest.Vanished || files["cut/a.seq"].Lost.Bytes == 0 || files["stamped/stamped.seq"].Rows == 0 {
		t.Errorf("the files are %+v", files)
	}
	text := st.Read(t, e.Out+"/"+manifestName)
	for want, damaged := range map[string]string{
		"needs a newer marfil": strings.Replace(text, `"version":1`, `"version":2`, 1),
		"cut short":            text[:strings.LastIndex(text, `{"end"`)],
		"taken from it":        regexp.MustCompile(`\{"file".*\n`).ReplaceAllString(text, ""),
	} {
		_, err := manifest.Read(strings.NewReader(damaged))
		st.WantMessage(t, err, want)
	}
}
