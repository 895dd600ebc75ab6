package database_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/testing/dbtest"
	"github.com/marfil/marfil/task"
)

type id struct{ ID int }

// wantEachOnce reads a table whose ids are 0 to n-1, and returns the splits' sizes.
func wantEachOnce(t *testing.T, db *dbtest.DB, table, column string, ranges, n int) []int {
	t.Helper()
	rows, sizes := readAll(t, input.With(input.Table[id](db.URL, table), input.SplitBy(column), input.Ranges(ranges)))
	slices.SortFunc(rows, func(a, b id) int { return a.ID - b.ID })
	for i, row := range rows {
		if row.ID != i {
			t.Fatalf("by %s in %d ranges: row %d is lost or repeated", column, ranges, min(i, row.ID))
		}
	}
	if len(rows) != n {
		t.Fatalf("by %s in %d ranges: %d rows, want %d", column, ranges, len(rows), n)
	}
	return sizes
}

func testEachRowOnce(t *testing.T, db *dbtest.DB) {
	const n = 600
	caseless := pick(db, "TEXT COLLATE NOCASE", `TEXT COLLATE "und-x-icu"`, "VARCHAR(20) COLLATE utf8mb4_unicode_ci")
	db.Run(t, `CREATE TABLE skewed (id INTEGER PRIMARY KEY, number BIGINT, word `+caseless+`, moment `+
		pick(db, "DATETIME", "TIMESTAMPTZ", "DATETIME(6)")+`, day DATE, ratio `+pick(db, "REAL", "REAL", "FLOAT")+`, price DECIMAL(30,10), blank INTEGER)`)
	words := []string{"", " ", "a", "A", "a ", "á", "b", "B", "ß", "ss", "Z", "z", "it''s", `back\`, "%", "10", "9", "🐘", "ｚ"}
	random := rand.New(rand.NewPCG(1, 2))
	insert(t, db, "skewed", n, func(i int) string {
		if i%7 == 0 {
			return "NULL, NULL, NULL, NULL, NULL, NULL, NULL"
		}
		number := []int64{5, 5, 5, int64(i), -1 << 63, 1<<63 - 1}[random.IntN(6)]
		return fmt.Sprintf("%d, '%s', '2024-03-%02d 01:02:03.%06d', '2024-03-%02[3]d', %[5]g, 1000000000000000000.%010[4]d, NULL",
			number, words[random.IntN(len(words))], 1+random.IntN(3), random.IntN(40), float64(random.IntN(30))/10)
	})
	for _, column := range []string{"id", "number", "word", "moment", "day", "ratio", "price", "blank"} {
		for _, ranges := range []int{1, 2, 13} {
			sizes := wantEachOnce(t, db, "skewed", column, ranges, n)
			if nulls := sizes[len(sizes)-1]; column != "id" && column != "blank" && nulls != (n+6)/7 {
				t.Errorf("by %s: the last split has %d rows, not the NULLs", column, nulls)
			}
			// Only one value's rows cannot be parted, and the commonest has half.
			if ranges == 13 && column != "blank" && column != "price" && slices.Max(sizes) > n/2 {
				t.Errorf("by %s: the splits are uneven: %v", column, sizes)
			}
		}
	}
	// The primary key is the default, and gives the order.
	rows, sizes := readAll(t, input.With(input.Table[id](db.URL, "skewed"), input.Ranges(4)))
	if !slices.Equal(sizes, []int{150, 150, 150, 150}) || !slices.IsSortedFunc(rows, func(a, b id) int { return a.ID - b.ID }) {
		t.Errorf("by the primary key: splits of %v, or out of order", sizes)
	}
	db.Run(t, "CREATE TABLE vacant (id INTEGER PRIMARY KEY)")
	wantEachOnce(t, db, "vacant", "id", 5, 0)
}

// testOddSplitColumns has the columns that each database compares in a surprising way.
func testOddSplitColumns(t *testing.T, db *dbtest.DB) {
	var values [][]string
	switch db.Kind {
	case dbtest.SQLite:
		db.Run(t, "CREATE TABLE odd (id INTEGER, a, b DATETIME, c INTEGER, d TEXT COLLATE RTRIM)")
		mixed := []string{"1", "2.5", "'2'", "'x'", "x''", "x'00'", "NULL", "9007199254740993", "9007199254740992.0", "''"}
		values = [][]string{mixed, {"'2024-01-01T10:00:00+02:00'", "'2024-01-01 09:00'", "1704067200", "'2024-01-01'"}, mixed, {"'a'", "'a '", "'b'"}}
	case dbtest.Postgres:
		db.Run(t, "CREATE TYPE size AS ENUM ('small', 'medium', 'large')", "CREATE TABLE odd (id INTEGER, a size, b TIMESTAMP, c FLOAT8, d BYTEA)")
		values = [][]string{
			{"'small'", "'medium'", "'large'"}, {"'infinity'", "'-infinity'", "'2024-01-01'", "'0044-03-15 BC'"},
			{"'NaN'", "'Infinity'", "0.1", "'-0'", "0"}, {`'\x'`, `'\x00'`, `'\xff'`, `'\x5c'`},
		}
	default:
		db.Run(t, "CREATE TABLE odd (id INTEGER, a ENUM('small', 'medium', 'large', 'huge'), b DATE NOT NULL, c BIGINT UNSIGNED, d VARBINARY(4), KEY (a), KEY (b), KEY (c), KEY (d))")
		values = [][]string{
			{"'small'", "'medium'", "'large'", "'huge'"}, {"'0000-00-00'", "'2024-01-01'", "'2024-00-00'"},
			{"18446744073709551615", "18446744073709551614", "9223372036854775808", "1"}, {"x''", "x'00'", "x'ff'", "x'c3'", "NULL"},
		}
	}
	insert(t, db, "odd", 120, func(i int) string {
		return fmt.Sprintf("%s, %s, %s, %s", values[0][i%len(values[0])], values[1][i%len(values[1])], values[2][i%len(values[2])], values[3][i%len(values[3])])
	})
	for _, column := range []string{"a", "b", "c", "d"} {
		wantEachOnce(t, db, "odd", column, 3, 120)
		wantEachOnce(t, db, "odd", column, 40, 120)
	}
	db.Run(t, "CREATE TABLE many (id INTEGER, twice INTEGER)")
	insert(t, db, "many", 256, func(i int) string { return fmt.Sprint(i * i) })
	splits, err := input.With(input.Table[id](db.URL, "many"), input.SplitBy("twice"), input.Ranges(256)).Splits(t.Context(), jobEnv(t))
	must(t, err)
	if rows, err := readSplit(t, input.Table[id](db.URL, "many"), splits[255]); err != nil || !slices.Equal(rows, []id{{255}}) {
		t.Errorf("the last of the most ranges holds %v, %v", rows, err)
	}
	_, err = input.With(input.Table[id](db.URL, "many"), input.Ranges(257)).Splits(t.Context(), jobEnv(t))
	wantError(t, err, "the limit is 256")
}

func testQuery(t *testing.T, db *dbtest.DB) {
	db.Run(t, "CREATE TABLE notes (id INTEGER PRIMARY KEY, body VARCHAR(40))")
	insert(t, db, "notes", 30, func(i int) string { return []string{"'x'", "'x'' OR ''1''=''1'"}[i%2] })
	query := "SELECT body, id FROM notes WHERE body = " + pick(db, "?", "$1", "?") + " ORDER BY id DESC -- odd ones"
	in := input.Query[id](db.URL, query+"\n;\n", "x' OR '1'='1")
	rows, sizes := readAll(t, in)
	if len(sizes) != 1 || len(rows) != 15 || rows[0].ID != 29 || rows[14].ID != 1 {
		t.Errorf("unsplit: %v", rows)
	}
	rows, sizes = readAll(t, input.With(in, input.SplitBy("ID"), input.Ranges(3)))
	if len(sizes) != 3 || len(rows) != 15 || rows[0].ID != 1 || rows[14].ID != 29 {
		t.Errorf("split in %v: %v", sizes, rows)
	}
	if totals, _ := readAll(t, input.Query[int64](db.URL, "SELECT sum(id) FROM notes")); !slices.Equal(totals, []int64{435}) {
		t.Errorf("one column: %v", totals)
	}
	for message, in := range map[string]task.Input[int64, id]{
		`no column "ID" among body`: input.Query[id](db.URL, "SELECT body FROM notes"),
		`cannot split: no column`:   input.With(input.Table[id](db.URL, "notes"), input.SplitBy("id; DROP TABLE notes")),
		"absent":                    input.Table[id](db.URL, "absent"),
		"query":                     input.Query[id](db.URL, "DELETE FROM notes"),
	} {
		_, err := in.Splits(t.Context(), jobEnv(t))
		wantError(t, err, message)
	}
	db.Want(t, "SELECT count(*) FROM notes", "30")
}

func testSnapshot(t *testing.T, db *dbtest.DB) {
	if db.Kind != dbtest.Postgres {
		return // only PostgreSQL shares one
	}
	db.Run(t, "CREATE TABLE moving (id INTEGER, place INTEGER)")
	insert(t, db, "moving", 100, func(i int) string { return fmt.Sprint(i) })
	in := input.With(input.Table[id](db.URL, "moving"), input.SplitBy("place"), input.Ranges(2))
	var release func()
	splits, err := in.Splits(t.Context(), &task.Env{OnEnd: func(f func()) { release = f }})
	must(t, err)
	first, err := readSplit(t, in, splits[0])
	must(t, err)
	db.Run(t, "UPDATE moving SET place = 99 - place", "INSERT INTO moving VALUES (100, 100)")
	second, err := readSplit(t, in, splits[1])
	must(t, err)
	if len(first) != 50 || len(second) != 50 || second[0].ID != 50 || second[49].ID != 99 {
		t.Errorf("the splits saw different tables: %v, %v", first, second)
	}
	release()
	for db.Text(t, "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'SELECT pg_export%'") != "0" {
		continue // the server notices a closed connection in its own time
	}
	_, err = readSplit(t, in, splits[1])
	wantError(t, err, "snapshot")
}

func testBadRows(t *testing.T, db *dbtest.DB) {
	type small struct {
		ID   int
		Size int8
	}
	db.Run(t, "CREATE TABLE sizes (id INTEGER PRIMARY KEY, size FLOAT8)", "INSERT INTO sizes VALUES (0, NULL), (1, 128), (2, 1.5), (3, 7)")
	in := input.Table[small](db.URL, "sizes")
	splits, err := in.Splits(t.Context(), jobEnv(t))
	must(t, err)
	reader, err := in.Open(t.Context(), jobEnv(t), splits[0])
	must(t, err)
	defer func() { must(t, reader.Close()) }()
	batch := make([]task.Record[int64, small], 1)
	for i, cause := range []string{"NULL does not fit int8; make the field a *int8", "out of range", `"1.5" does not fit`} {
		var bad *task.BadRecord
		if _, err = reader.Read(batch); !errors.As(err, &bad) || bad.Offset != int64(i) {
			t.Fatalf("row %d: %v", i, err)
		}
		wantError(t, err, "table sizes", "column size", cause)
	}
	if n, _ := reader.Read(batch); n != 1 || batch[0].Value != (small{3, 7}) || batch[0].Key != 3 {
		t.Errorf("after the bad rows: %v", batch[:n])
	}
}
