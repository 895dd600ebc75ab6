package database_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/testing/dbtest"
	"github.com/marfil/marfil/output"
)

// testIndexedSplitColumns has types that an index may compare otherwise than a scan.
func testIndexedSplitColumns(t *testing.T, db *dbtest.DB) {
	if db.Kind != dbtest.MariaDB {
		return
	}
	const n = 3000
	for i, c := range [][2]string{
		{"BIT(1)", "id % 2"}, {"BIT(16)", "id * 17"}, {"BIT(64)", "~(id * 3)"}, {"BIT(64)", "id << 52"},
		{"SET('z', 'b', 'm', 'a')", "id % 16"}, {"ENUM('z', '2', 'm', '1')", "1 + id % 4"}, {"YEAR", "IF(id % 9, 1901 + id % 200, 0)"},
		{"TIME(3)", "sec_to_time(id * 1000.5 - 1500000)"}, {"FLOAT", "id / 7"}, {"BINARY(3)", "unhex(hex(id * 4099))"},
		{"INET6", "concat('1::', hex(id))"}, {"UUID", "md5(id)"},
	} {
		table := fmt.Sprint("indexed", i)
		db.Run(t, fmt.Sprintf("CREATE TABLE %s (id INTEGER PRIMARY KEY, v %s, KEY (v))", table, c[0]),
			fmt.Sprintf("INSERT IGNORE INTO %s SELECT id, %s FROM (SELECT CAST(seq AS SIGNED) AS id FROM seq_0_to_%d) AS ids", table, c[1], n-1))
		t.Run(c[0], func(t *testing.T) {
			wantEachOnce(t, db, table, "v", 3, n)
			wantEachOnce(t, db, table, "v", 11, n)
		})
	}
}

func testGeneratedKeys(t *testing.T, db *dbtest.DB) {
	db.Run(t, "CREATE TABLE serial_ids (id "+pick(db, "INTEGER", "INT GENERATED ALWAYS AS IDENTITY", "INT AUTO_INCREMENT")+" PRIMARY KEY)")
	must(t, writeAll(t, output.Table(db.URL, "serial_ids"), id{0}, id{7}))
	db.Want(t, "SELECT id FROM serial_ids ORDER BY id", "0;7")
}

func testNoRounding(t *testing.T, db *dbtest.DB) {
	if db.Kind == dbtest.SQLite {
		return // its columns keep what they are given
	}
	db.Run(t, "CREATE TABLE coarse (whole INT, price DECIMAL(10,2), day DATE, moment "+pick(db, "", "TIMESTAMP(1)", "DATETIME(1)")+", clock TIME(0))")
	noon, tenth := time.Date(2024, 1, 31, 12, 0, 0, 0, time.UTC), 0.1
	to := func(column string, value any) error {
		out := output.Table(db.URL, "coarse", column)
		switch v := value.(type) {
		case float64:
			return writeAll(t, out, v)
		case float32:
			return writeAll(t, out, v)
		case time.Time:
			return writeAll(t, out, v)
		}
		return writeAll(t, out, value.(string))
	}
	for column, c := range map[string]struct{ exact, rounded []any }{
		"whole":  {[]any{2.0, "3"}, []any{1.5, float32(0.5), "1.5", " 15e-1"}},
		"price":  {[]any{tenth + 0.2, float32(0.1), "1.2500", "1234e-2", "0.000"}, []any{1.005, "0.001", "1e-9"}},
		"day":    {[]any{noon.Add(12 * time.Hour), "2024-01-31"}, []any{noon, "2024-01-31 00:00:01"}},
		"moment": {[]any{noon.Add(time.Second / 10)}, []any{noon.Add(time.Millisecond), "2024-01-31 12:00:00.25"}},
		"clock":  {[]any{"12:00:00.000"}, []any{"12:00:00.5"}},
	} {
		for _, value := range c.exact {
			must(t, to(column, value))
		}
		for _, value := range c.rounded {
			wantError(t, to(column, value), "column "+column, "would round")
		}
	}
	db.Want(t, "SELECT count(*), sum(whole), sum(price) FROM coarse", "11|5|13.99")
}

func testReplaceSparesOtherTables(t *testing.T, db *dbtest.DB) {
	url := db.URL + pick(db, "&_fk=1", "", "")
	for i, rule := range []string{"CASCADE", "SET NULL"} {
		parent, child := fmt.Sprint("parent", i), fmt.Sprint("child", i)
		db.Run(t, "CREATE TABLE "+parent+" (id INTEGER PRIMARY KEY, boss INTEGER, FOREIGN KEY (boss) REFERENCES "+parent+" (id) ON DELETE "+rule+")",
			"CREATE TABLE "+child+" (id INTEGER, FOREIGN KEY (id) REFERENCES "+parent+" (id) ON DELETE "+rule+")", "INSERT INTO "+parent+" (id) VALUES (5)")
		out := output.With(output.Table(url, parent), output.ReplaceRows())
		must(t, writeAll(t, out, id{1}))
		late, err := setUp[id](t, out)
		must(t, err)
		db.Run(t, "INSERT INTO "+child+" VALUES (1)")
		wantError(t, late.commit(), child, "ON DELETE")
		must(t, late.abort())
		wantError(t, writeAll(t, out, id{1}), child, "ON DELETE")
		db.Want(t, "SELECT id FROM "+child, "1")
	}
}

func testOtherEncoding(t *testing.T, db *dbtest.DB) {
	if db.Kind != dbtest.Postgres {
		return
	}
	db.Run(t, "CREATE DATABASE western ENCODING 'LATIN1' TEMPLATE template0")
	url := strings.TrimSuffix(db.URL, "postgres") + "western"
	must(t, writeAll(t, output.Table(url, "words"), "año"))
	if got, _ := readAll(t, input.Query[pair](url, "SELECT chr(241) AS name, length(value) AS count FROM words")); got[0] != (pair{"ñ", 3}) {
		t.Errorf("got %q and a length of %d", got[0].Name, got[0].Count)
	}
	wantError(t, writeAll(t, output.Table(url, "words"), "🐘"), "LATIN1")
}

func testJDBCParameters(t *testing.T, db *dbtest.DB) {
	if db.Kind == dbtest.SQLite {
		return
	}
	db.Run(t, "CREATE SCHEMA elsewhere", "CREATE TABLE elsewhere.far (id INTEGER)", "INSERT INTO elsewhere.far VALUES (4)")
	url := "jdbc:" + db.URL + "?" + pick(db, "",
		"currentSchema=elsewhere&ssl=false&ApplicationName=my+job&connectTimeout=10&tcpKeepAlive=true&targetServerType=primary&stringtype=unspecified",
		"useSSL=false&amp;useUnicode=true&characterEncoding=UTF-8&serverTimezone=UTC&connectTimeout=9000&createDatabaseIfNotExist=true&sessionVariables=wait_timeout=77")
	query := pick(db, "", "SELECT concat(id, current_setting('application_name')) FROM far", "SELECT concat(id, @@wait_timeout) FROM elsewhere.far")
	if got, _ := readAll(t, input.Query[string](url, query)); got[0] != pick(db, "", "4my job", "477") {
		t.Errorf("got %q", got)
	}
	// The servers have no certificate, and a demand for one is not dropped.
	_, err := input.Query[string]("jdbc:"+db.URL+pick(db, "", "?ssl=true", "?useSSL=true"), query).Splits(t.Context(), jobEnv(t))
	wantError(t, err, "TLS")
}

func TestQuestionMarkInASQLiteName(t *testing.T) {
	for url, want := range map[string]string{"what?.db": "what?.db", "why?": "why?", "a?b?.db?_sync=0": "a?b?.db", "plain?_sync=0": "plain"} {
		dir := t.TempDir()
		must(t, writeAll(t, output.Table("sqlite:"+filepath.Join(dir, url), "t"), id{1}))
		if entries, _ := os.ReadDir(dir); len(entries) != 1 || entries[0].Name() != want {
			t.Errorf("%s made %v", url, entries)
		}
	}
	wantError(t, writeAll(t, output.Table("sqlite:"+filepath.Join(t.TempDir(), "is?a=b.db"), "t"), id{1}), `no setting "a"`)
}

func TestBytesInsideJSON(t *testing.T) {
	type parts struct {
		Name  string
		Blobs map[string][][]byte
	}
	db := dbtest.New(t, dbtest.SQLite)
	read := func(cell string, options ...input.Option) ([]struct{ V parts }, error) {
		in := input.With(input.Query[struct{ V parts }](db.URL, "SELECT ? AS v", `{"Name":"cafe","Blobs":{"k":[`+cell+`]}}`), options...)
		splits, err := in.Splits(t.Context(), jobEnv(t))
		must(t, err)
		return readSplit(t, in, splits[0])
	}
	for _, c := range []struct {
		cell, spelling string
		want           [][]byte
	}{
		{`"AP8=","00ff"`, "", [][]byte{{0, 0xff}, {0xd3, 0x47, 0xdf}}},
		{`"00ff","01"`, "", [][]byte{{0, 0xff}, {1}}},
		{`"0001020304050607"`, "", [][]byte{{0, 1, 2, 3, 4, 5, 6, 7}}},
		{`"00ff"`, "hex", [][]byte{{0, 0xff}}},
		{`"00ff"`, "base64", [][]byte{{0xd3, 0x47, 0xdf}}},
	} {
		got, err := read(c.cell, input.Property("marfil.input.json.bytes", c.spelling))
		if want := (parts{"cafe", map[string][][]byte{"k": c.want}}); err != nil || !reflect.DeepEqual(got[0].V, want) {
			t.Errorf("%s: got %v, %v", c.cell, got, err)
		}
	}
	_, err := read(`"00ff"`)
	wantError(t, err, "hex or base64")
}
