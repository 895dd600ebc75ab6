package cli_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/internal/testing/testenv"
)

func duckdb(t *testing.T, query string) string {
	t.Helper()
	testenv.Real(t, "DuckDB")
	const settings = "SET autoinstall_known_extensions = false; SET threads = 1; "
	printed, err := exec.Command(testenv.Tool(t, "duckdb"), "-list", "-noheader", "-nullvalue", "NULL", "-c", settings+query).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", query, err, printed)
	}
	return strings.TrimSpace(string(printed))
}

func typesOf(t *testing.T, file string) string {
	return duckdb(t, fmt.Sprintf("SELECT column_name, column_type FROM (DESCRIBE FROM '%s')", file))
}

func TestDuckDBReadsHiveRowsAsTwoTypedColumns(t *testing.T) {
	in := testenv.PublicFiles(t, "hive-kv1.seq")
	t.Chdir(t.TempDir())
	convert(t, "--values-only", "--value-schema", "hive{key:i32,value:text}", in, "kv.parquet")
	wantSame(t, "the types", typesOf(t, "kv.parquet"), "key|INTEGER\nvalue|VARCHAR")
	wantSame(t, "the rows", duckdb(t, "SELECT count(*), sum(key), bool_and(value = 'val_' || key) FROM 'kv.parquet'"), "500|130091|true")
}

func TestDuckDBReadsOurParquet(t *testing.T) {
	t.Chdir(t.TempDir())
	const schema = `z:u8, n:vlong, c:char, price:nullable(decimal(7,2)), free:decimal, at:timestamp(sqoop), day:date, clock:time,
		tags:list(i32?, optional(utf)), sizes:map(text, {w:f32, h:f64}), raw:bytes`
	storagetest.Write(t, "in.jsonl", `{"key":"a","value":{"z":255,"n":-9223372036854775808,"c":"é","price":"-0.5","free":"1.230","at":"1969-12-31T23:59:59.000001Z",`+
		`"day":"2024-02-29","clock":"13:45:00.5","tags":["x",null],"sizes":{"s":{"w":0.1,"h":"NaN"}},"raw":"00ff"}}
{"key":"","value":{"z":0,"n":1,"c":"x","price":null,"free":"7","at":"9999-12-31T00:00:00Z","day":"0001-01-01","clock":"00:00:00","tags":null,"sizes":{},"raw":""}}`)
	convert(t, "--key-class", "Text", "--value-schema", schema, "in.jsonl", "in.seq")
	for _, codec := range []string{"snappy", "gzip", "zstd", "lz4"} {
		convert(t, "--codec", codec, "in.seq", codec+".parquet")
		wantSame(t, codec, duckdb(t, `SELECT * REPLACE (epoch_us("at") AS "at") FROM (SELECT key, value.* FROM '`+codec+".parquet')"),
			`a|255|-9223372036854775808|é|-0.50|1.230|-999999|2024-02-29|13:45:00.5|[x, NULL]|{s={'w': 0.1, 'h': nan}}|\x00\xFF`+"\n"+
				`|0|1|x|NULL|7|253402214400000000|0001-01-01|00:00:00|NULL|{}|`)
	}
	convert(t, "--values-only", "in.seq", "flat.parquet")
	wantSame(t, "the types", typesOf(t, "flat.parquet"), `z|UTINYINT
n|BIGINT
c|VARCHAR
price|DECIMAL(7,2)
free|VARCHAR
at|TIMESTAMP WITH TIME ZONE
day|DATE
clock|TIME
tags|VARCHAR[]
sizes|MAP(VARCHAR, STRUCT(w FLOAT, h DOUBLE))
raw|BLOB`)
}

// everyType has NULLs at each level, empty collections, and values that repeat or do not.
const everyType = `SELECT i, (i % 256 - 128)::TINYINT AS i8, (-i)::SMALLINT AS i16, nullif(i % 5, 0)::INTEGER AS i32, (4294967295 - i)::UINTEGER AS u32,
	(18446744073709551615 - i::UBIGINT)::UBIGINT AS u64, (i / 7)::FLOAT AS f32, i / 7 AS f64, nullif(i % 3, 2) = 1 AS flag,
	(i / 3)::DECIMAL(9,2) AS d9, (-i * 1e9 / 3)::DECIMAL(18,4) AS d18, ((i - 50) * 1e20 / 3)::DECIMAL(38,10) AS d38,
	'é' || i AS word, nullif(['a', '', 'c'][i % 3 + 1], 'c') AS kind, ('\x00\xFF' || i)::BLOB AS raw,
	DATE '1969-12-01' + i::INTEGER AS day, TIME '23:59:59.000001' AS clock, TIMESTAMP '1969-12-31 23:59:59.999999' + to_seconds(i) AS wall,
	TIMESTAMPTZ '2024-01-01 00:00:00+02' AS instant, TIMESTAMP_NS '2024-01-01 00:00:00.123456789' AS fine,
	CASE i % 4 WHEN 0 THEN [] WHEN 1 THEN [NULL, [], [i, NULL]] WHEN 2 THEN [range(i % 50)] END AS lists,
	CASE WHEN i % 3 > 0 THEN {a: nullif(i % 2, 0), b: [{c: 'x', d: MAP {i: [1.5]}}, NULL]} END AS nested,
	CASE i % 3 WHEN 0 THEN MAP {} WHEN 1 THEN MAP {'k': i, 'none': NULL} END AS pairs
	FROM range(5000) AS t(i)`

func TestWeReadDuckDBsParquet(t *testing.T) {
	t.Chdir(t.TempDir())
	for i, options := range []string{
		"COMPRESSION snappy, ROW_GROUP_SIZE 2048", "COMPRESSION zstd, PARQUET_VERSION v2", "COMPRESSION gzip", "COMPRESSION lz4", "COMPRESSION brotli",
	} {
		theirs, ours, seq := fmt.Sprint(i, "-theirs.parquet"), fmt.Sprint(i, "-ours.parquet"), fmt.Sprint(i, ".seq")
		duckdb(t, fmt.Sprintf("COPY (%s) TO '%s' (%s)", everyType, theirs, options))
		convert(t, theirs, seq)
		if i > 0 {
			wantSame(t, options, hexOf(t, seq), hexOf(t, "0.seq"))
			continue
		}
		convert(t, "--values-only", seq, ours)
		wantSame(t, "the types", typesOf(t, ours), typesOf(t, theirs))
		wantSame(t, "the rows", duckdb(t, "FROM '"+ours+"'"), duckdb(t, "FROM '"+theirs+"'"))
	}

	// Columns called key and value, with no NULL, become Hadoop's own classes.
	duckdb(t, "COPY (SELECT 'a' AS key, 7 AS value) TO 'pair.parquet'; COPY (SELECT 'a' AS key, NULL::INTEGER AS value) TO 'null.parquet'")
	convert(t, "pair.parquet", "pair.seq")
	if h := headerOf(t, "pair.seq"); !strings.HasSuffix(h.KeyClass, ".Text") || !strings.HasSuffix(h.ValueClass, ".IntWritable") {
		t.Errorf("the classes are %s and %s", h.KeyClass, h.ValueClass)
	}
	convert(t, "--value-class", "LongWritable", "pair.parquet", "long.seq")
	wantSame(t, "widened", hexOf(t, "long.seq"), "0161\t0000000000000007\n")
	if _, message := run(t, 1, "convert", "--value-class", "IntWritable", "null.parquet", "null.seq"); !strings.Contains(message, "row 1: column value: it is NULL") {
		t.Error(message)
	}
}
