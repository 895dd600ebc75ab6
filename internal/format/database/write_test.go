package database_test

import (
	"database/sql"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/testing/dbtest"
	"github.com/marfil/marfil/output"
)

type everything struct {
	RowID   int64
	Flag    bool
	Tiny    int8
	Count   uint32
	Single  float32
	Double  float64
	Text    string
	Blob    []byte
	Digest  [2]byte
	Moment  time.Time
	Maybe   *string
	Later   sql.NullTime
	Tags    []string
	Renamed int32 `marfil:"other_name"`
}

func testTypes(t *testing.T, db *dbtest.DB) {
	moment := time.Date(2024, 2, 29, 23, 59, 58, 123456000, time.UTC)
	want := []everything{
		{math.MinInt64, true, -128, math.MaxUint32, 1.2345678, 0.1 + 0.2, `'); DROP TABLE x; -- \x41 🐘`, []byte{0, 0xff, '\\'}, [2]byte{1, 2},
			moment, new(""), sql.NullTime{Time: moment, Valid: true}, []string{"a", `"`}, 7},
		{RowID: 1, Double: 1e300, Text: "007", Blob: []byte{}, Moment: time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC), Tags: []string{"b"}},
	}
	must(t, writeAll(t, output.Table(db.URL, "everything"), want...))
	got, _ := readAll(t, input.With(input.Table[everything](db.URL, "everything"), input.SplitBy("row_id")))
	for i := range got {
		got[i].Blob = append([]byte{}, got[i].Blob...)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	db.Want(t, `SELECT count("Blob"), count("Maybe"), count("Later"), sum(other_name) FROM everything`, "2|1|1|7")

	// A table that someone else made has other types and spellings than ours.
	type order struct {
		OrderID       int
		Price, Raw    string
		Day, Received time.Time
	}
	db.Run(t, "CREATE TABLE orders (order_id VARCHAR(5), price DECIMAL(10,2), raw "+pick(db, "BLOB", "BYTEA", "BLOB")+
		", day DATE, received "+pick(db, "TIMESTAMP", "TIMESTAMP", "TIMESTAMP(6) NULL")+", status VARCHAR(5) DEFAULT 'new' NOT NULL)")
	orders := []order{{12, "3.25", `\x41`, moment.Truncate(24 * time.Hour), moment}}
	must(t, writeAll(t, output.Table(db.URL, "orders"), orders...))
	db.Want(t, "SELECT order_id, price, raw, status FROM orders WHERE received = '2024-02-29 23:59:58.123456'", `12|3.25|\x41|new`)
	if got, _ := readAll(t, input.Table[order](db.URL, "orders")); !reflect.DeepEqual(got, orders) {
		t.Errorf("got %+v", got)
	}
}

type pair struct {
	Name  string
	Count int32
}

func testNames(t *testing.T, db *dbtest.DB) {
	const table, column = "Odd \"na`me'; --", "se\"lect` ?, $1"
	must(t, writeAll(t, output.Table(db.URL, table, column, "order"), pair{"a", 1}))
	must(t, writeAll(t, output.Table(db.URL, table, column, "ORDER"), pair{"b", 2}))
	type ordered struct{ Order int }
	rows, _ := readAll(t, input.With(input.Table[ordered](db.URL, table), input.SplitBy(column), input.Ranges(2)))
	if len(rows) != 2 || rows[1].Order != 2 {
		t.Errorf("got %v", rows)
	}
	wantError(t, writeAll(t, output.Table(db.URL, table), pair{}), `no column "Name"`)
	wantError(t, writeAll(t, output.Table(db.URL, table, "one"), pair{}), "1 columns are named, but a record has 2")
	if db.Kind != dbtest.SQLite {
		db.Run(t, `CREATE SCHEMA "Other"`)
		must(t, writeAll(t, output.Table(db.URL, "Other.pairs"), pair{"c", 3}))
		must(t, writeAll(t, output.Table(db.URL, "Other.pairs"), pair{"d", 4}))
		if rows, _ := readAll(t, input.Table[pair](db.URL, "Other.pairs")); len(rows) != 2 {
			t.Errorf("in another schema: %v", rows)
		}
	}
}

func testWinningAttempts(t *testing.T, db *dbtest.DB) {
	db.Run(t, "CREATE TABLE winners (id "+pick(db, "INTEGER", "SERIAL", "INT AUTO_INCREMENT")+" PRIMARY KEY, name TEXT, count INTEGER)")
	j, err := setUp[pair](t, output.Table(db.URL, "winners"))
	must(t, err)
	// A task in another process has only the token.
	remote := *j
	remote.out = output.Table(db.URL, "winners")
	must(t, remote.write("1-first", pair{"lost", 0}))
	must(t, remote.write("1-second", pair{"c", 3}))
	must(t, remote.write("0-first", pair{"b", 1}, pair{"a", 2}))
	db.Want(t, "SELECT count(*) FROM winners", "0")

	// Another job's sweep spares a stage that is in use.
	must(t, writeAll[pair](t, output.Table(db.URL, "winners")))
	must(t, j.commit("0-first", "1-second", "2-empty"))
	db.Want(t, "SELECT name, count FROM winners ORDER BY id", "b|1;a|2;c|3")
	must(t, writeAll(t, output.With(output.Table(db.URL, "winners"), output.ReplaceRows()), pair{"z", 9}))
	db.Want(t, "SELECT name, count FROM winners", "z|9")
	wantNoStages(t, db)
}

func wantNoStages(t *testing.T, db *dbtest.DB) {
	t.Helper()
	if n := db.Stages(t); n != "0" {
		t.Errorf("%s stages are left", n)
	}
}

func testFailedCommit(t *testing.T, db *dbtest.DB) {
	db.Run(t, "CREATE TABLE unique_names (name VARCHAR(9) PRIMARY KEY, count INTEGER)", "INSERT INTO unique_names VALUES ('old', 1)")
	j, err := setUp[pair](t, output.With(output.Table(db.URL, "unique_names"), output.ReplaceRows()))
	must(t, err)
	must(t, j.write("a", pair{"new", 2}, pair{"twice", 3}))
	must(t, j.write("b", pair{"twice", 4}))
	wantError(t, j.commit("a", "b"), "table unique_names")
	must(t, j.abort())
	db.Want(t, "SELECT * FROM unique_names", "old|1")

	j, err = setUp[pair](t, output.Table(db.URL, "never_made"))
	must(t, err)
	must(t, j.write("a", pair{"new", 2}))
	must(t, j.abort())
	if _, err := db.Exec("SELECT * FROM never_made"); err == nil {
		t.Error("an aborted job made its table")
	}
	wantNoStages(t, db)
}

func testMisfits(t *testing.T, db *dbtest.DB) {
	if db.Kind != dbtest.Postgres {
		wantError(t, writeAll(t, output.Table(db.URL, "floats"), math.NaN()), "column value", "cannot hold NaN")
	}
	if db.Kind == dbtest.SQLite {
		wantError(t, writeAll(t, output.Table(db.URL, "huge"), uint64(math.MaxUint64)), "cannot hold the integer")
		return
	}
	must(t, writeAll(t, output.Table(db.URL, "huge"), uint64(math.MaxUint64)))
	db.Want(t, "SELECT * FROM huge", "18446744073709551615")
	db.Run(t, "CREATE TABLE narrow (name VARCHAR(3), count SMALLINT)")
	wantError(t, writeAll(t, output.Table(db.URL, "narrow"), pair{"fit", 1}, pair{"too long", 1}), "too long", pick(db, "", "varying(3)", "column Name"))
	wantError(t, writeAll(t, output.Table(db.URL, "narrow"), pair{"fit", 1 << 20}), "range")
	db.Want(t, "SELECT count(*) FROM narrow", "0")
	if db.Kind == dbtest.MariaDB {
		db.Run(t, "CREATE TABLE fragile (name TEXT, count INTEGER) ENGINE = MyISAM")
		wantError(t, writeAll(t, output.Table(db.URL, "fragile"), pair{}), "MyISAM, cannot undo")
	}
}

// testLargeWrites goes past the limits on bound values and on a packet.
func testLargeWrites(t *testing.T, db *dbtest.DB) {
	rows := make([]pair, 35_000)
	for i := range rows {
		if rows[i].Count = int32(i); i < 12 {
			rows[i].Name = strings.Repeat("x", 500_000)
		}
	}
	must(t, writeAll(t, output.Table(db.URL, "large"), rows...))
	db.Want(t, `SELECT count(*), sum("Count"), sum(length("Name")) FROM large`, "35000|612482500|6000000")
}
