package database_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/testing/dbtest"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// copyJob copies a table's pairs, and calls visit for each.
func copyJob(db *dbtest.DB, table string, ranges int, out task.Output, visit func(pair) error) marfil.Job {
	rows := input.With(input.Table[pair](db.URL, table), input.Ranges(ranges))
	return marfil.Write(marfil.Map(rows, func(_ int64, p pair, out *marfil.Emitter[writable.Null, pair]) error {
		out.Emit(writable.Null{}, p)
		return visit(p)
	}), out)
}

func testJob(t *testing.T, db *dbtest.DB) {
	db.Run(t, "CREATE TABLE stock (count INTEGER PRIMARY KEY, name TEXT)", "CREATE TABLE copied (count INTEGER, name TEXT)")
	insert(t, db, "stock", 1000, func(int) string { return "'" + strings.Repeat("x", 2500) + "'" })
	run := func(out task.Output, ifExists marfil.IfExists, failAt int32) error {
		// One range fills a batch while it is still being read.
		ranges := 1
		if ifExists == marfil.Replace {
			ranges = 2
		}
		_, err := marfil.Run(t.Context(), copyJob(db, "stock", ranges, out, func(p pair) error {
			if p.Count == failAt {
				return errors.New("the mapper fails")
			}
			return nil
		}), marfil.Options{Workers: 2, IfExists: ifExists, NoFsync: true})
		return err
	}
	table := output.Table(db.URL, "copied")
	for _, step := range []struct {
		ifExists marfil.IfExists
		want     string
	}{{marfil.Skip, "1000"}, {marfil.Fail, "2000"}, {marfil.Skip, "2000"}, {marfil.Replace, "1000"}} {
		must(t, run(table, step.ifExists, -1))
		db.Want(t, "SELECT count(*) FROM copied", step.want)
	}
	wantError(t, run(table, marfil.Replace, 999), "the mapper fails", "table stock, count >= ")
	db.Want(t, "SELECT count(*), sum(count) FROM copied", "1000|499500")
	wantNoStages(t, db)

	must(t, run(output.Text(t.TempDir()), marfil.Replace, -1))
	if file, ok := strings.CutPrefix(db.URL, "sqlite:"); ok {
		wantError(t, run(output.Text(filepath.Dir(file)), marfil.Replace, -1), "holds the input")
	}
}

func testServerStops(t *testing.T, db *dbtest.DB) {
	if db.Kind == dbtest.SQLite {
		return
	}
	// It is one split, and far more than a socket holds, so the result is cut in the middle.
	db.Run(t, "CREATE TABLE wide (count INTEGER PRIMARY KEY, name TEXT)", "CREATE TABLE kept (count INTEGER, name TEXT)", "INSERT INTO kept VALUES (1, 'old')")
	insert(t, db, "wide", 20_000, func(int) string { return "repeat('x', 3000)" })
	dir := filepath.Join(t.TempDir(), "out")
	for _, out := range []task.Output{output.Text(dir), output.With(output.Table(db.URL, "kept"), output.ReplaceRows())} {
		stop := sync.OnceFunc(db.Stop)
		_, err := marfil.Run(t.Context(), copyJob(db, "wide", 1, out, func(p pair) error {
			if p.Count >= 5000 {
				stop()
			}
			return nil
		}), marfil.Options{Workers: 1, NoFsync: true})
		wantError(t, err, "tester@127.0.0.1")
		stop()
		db.Start(t)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("the failed job left its folder")
	}
	db.Want(t, "SELECT * FROM kept", "1|old")
	if n := db.Stages(t); n != "1" {
		t.Errorf("the failed job had %s stages", n)
	}
	must(t, writeAll(t, output.Table(db.URL, "kept"), pair{"new", 2}))
	db.Want(t, "SELECT * FROM kept ORDER BY count", "1|old;2|new")
	wantNoStages(t, db)
}

// convert runs the command, and returns what it prints.
func convert(t *testing.T, status int, args ...string) string {
	t.Helper()
	stdout, stderr, got := testenv.RunMarfil(t, append([]string{"convert", "--no-fsync"}, args...)...)
	if got != status {
		t.Fatalf("convert %v: exit status %d: %s", args, got, stderr)
	}
	return stdout + stderr
}

func testConvert(t *testing.T, db *dbtest.DB) {
	db.Run(t, fmt.Sprintf(`CREATE TABLE goods (id BIGINT PRIMARY KEY, "Full name" VARCHAR(20), price DECIMAL(10,2), exact %s, weight FLOAT8,
		sold BOOLEAN, day DATE, seen %s, photo %s)`,
		pick(db, "DECIMAL_TEXT(30,5)", "NUMERIC(30,5)", "DECIMAL(30,5)"), pick(db, "TIMESTAMP", "TIMESTAMP", "DATETIME(6)"), pick(db, "BLOB", "BYTEA", "BLOB")),
		`INSERT INTO goods VALUES (2, '', 12.5, '-1234567890123456789012345.67890', 0.1, TRUE, '1969-12-31', '2024-02-29 23:59:58.123456', `+
			pick(db, "x'00ff'", `'\x00ff'`, "x'00ff'")+`), (1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`)
	want := "id,Full name,price,exact,weight,sold,day,seen,photo\n1,,,,,,,,\n" +
		`2,"",12.50,-1234567890123456789012345.67890,0.1,` + pick(db, "true", "true", "1") + ",1969-12-31,2024-02-29T23:59:58.123456" +
		pick(db, "Z", "", "") + ",00ff\n"
	wantTable := func(args ...string) {
		t.Helper()
		if got := convert(t, 0, append(args, "--output-format", "csv", db.URL, "-")...); got != want {
			t.Errorf("%v:\n%s\nwant\n%s", args, got, want)
		}
	}
	wantTable("--table", "goods")
	wantTable("--query", "SELECT * FROM goods ORDER BY id")
	for _, name := range []string{"goods.seq", "goods.parquet"} {
		file, table := filepath.Join(t.TempDir(), name), strings.ReplaceAll(name, ".", "_")
		convert(t, 0, "--table", "goods", "--split-by", "price", db.URL, file)
		convert(t, 0, "--table", table, file, db.URL)
		wantTable("--table", table, "--split-by", "id")

		if refusal := convert(t, 1, "--table", table, file, db.URL); !strings.Contains(refusal, "has rows already") {
			t.Error(refusal)
		}
		if notice := convert(t, 0, "--table", table, "--if-exists", "skip", file, db.URL); strings.Contains(notice, "s3cr") {
			t.Error(notice)
		}
		convert(t, 0, "--table", table, "--append", file, db.URL)
		db.Want(t, "SELECT count(*) FROM "+table, "4")
		convert(t, 0, "--table", "goods", "--if-exists", "replace", file, db.URL)
		wantTable("--table", "goods")
	}
	convert(t, 0, "--query", "SELECT * FROM goods", "--table", "goods_again", db.URL, db.URL)
	wantTable("--table", "goods_again", "--split-by", "id")
	wantNoStages(t, db)
}
