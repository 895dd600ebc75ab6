package hive

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/format/parquet"
	"github.com/marfil/marfil/internal/testing/tabletest"
)

type files = map[string]string

// scene is a DDL and some files, and what reading a path among them gives.
type scene struct {
	ddl   string
	files files
	// path defaults to t.
	path  string
	flags map[string]string
	// rows are parted by semicolons, and so are the texts that the warnings, the bad
	// records and the error must hold between them.
	rows, says string
}

func (s scene) run(t *testing.T, splitSize int64) (r *run, said string) {
	dir := t.TempDir()
	writeFiles(t, dir, s.files)
	writeFiles(t, dir, files{"_ddl.sql": s.ddl})
	r = &run{splitSize: splitSize, properties: map[string]string{DDL.Property: filepath.Join(dir, "_ddl.sql")}}
	maps.Copy(r.properties, s.flags)
	if s.path == "" {
		s.path = "t"
	}
	all := []string{}
	if err := r.read(filepath.Join(dir, s.path)); err != nil {
		all = append(all, err.Error())
	}
	return r, strings.ReplaceAll(strings.Join(append(append(all, r.bad...), r.warnings...), "\n"), dir+"/", "")
}

func play(t *testing.T, scenes map[string]scene) {
	for name, s := range scenes {
		r, said := s.run(t, 0)
		if got := strings.Join(r.rows, ";"); got != s.rows {
			t.Errorf("%s:\n got %s\nwant %s", name, got, s.rows)
		}
		for part := range strings.SplitSeq(s.says, ";") {
			if !strings.Contains(said, part) || s.says == "" && said != "" {
				t.Errorf("%s: it says %s\nwant %s", name, said, part)
			}
		}
	}
}

const commas = " row format delimited fields terminated by ',' "

var strictly = map[string]string{Strict.Property: "true"}

func serDe(class string) string { return " row format serde '" + class + "' " }

func TestFilesFindTheirTables(t *testing.T) {
	const two = "create table a.t (x int) location 'hdfs://nn/w/a.db/t'; create table b.t (x string) location 's3a://bucket/ext/t';"
	const parted = "create table t (x int) partitioned by (n int, s string) location '/w/t';"
	named := func(name string) map[string]string { return map[string]string{format.Table.Property: name} }
	play(t, map[string]scene{
		"longest suffix":  {ddl: two, files: files{"ext/t/f": "1"}, path: "ext/t", rows: `"1"`},
		"default folder":  {ddl: two, files: files{"b.db/t/f": "1"}, path: "b.db/t/f", rows: `"1"`},
		"ambiguous":       {ddl: two, files: files{"t/f": "1"}, says: "suits both a.t and b.t"},
		"named":           {ddl: two, files: files{"copy/f": "1"}, path: "copy", flags: named("A.T"), rows: "1"},
		"named ambiguous": {ddl: two, files: files{"t/f": "1"}, flags: named("t"), says: "could be any of a.t, b.t"},
		"another's":       {ddl: two, files: files{"c.db/t/f": "1"}, path: "c.db/t", says: "not the folder of any table"},
		"several":         {ddl: two, files: files{"a.db/t/f": "1", "ext/t/f": "2"}, path: ".", says: "holds the tables a.t, b.t"},
		"one of several":  {ddl: two, files: files{"a.db/t/f": "1", "ext/t/f": "2"}, path: ".", flags: named("a.t"), rows: "1", says: "1 file(s) are not read"},
		"no folder":       {ddl: two, path: "a.db/t", says: "the table a.t is empty"},
		"mistyped":        {ddl: two, path: "a.db/tt", flags: named("a.t"), says: "no such file"},
		"partitions": {ddl: parted, files: files{"t/n=01/s=a%3Db/f": "1", "t/N=x/s=__HIVE_DEFAULT_PARTITION__/HIVE_UNION_SUBDIR_1/f": "2", "t/stray": "3"},
			rows: `2 null "__HIVE_DEFAULT_PARTITION__";1 1 "a=b"`, says: `column n: 1 value(s) read as NULL, such as "x";t/stray: Hive does not read it`},
		"one partition": {ddl: parted + two, files: files{"w/t/n=1/s=a/f": "1"}, path: "w/t/n=1/s=a/f", rows: `1 1 "a"`},
		"loose file":    {ddl: parted, files: files{"f": "1"}, path: "f", rows: "1 null null", says: "no folder called n=VALUE"},
		"own locations": {ddl: parted + "alter table t add partition (n=1,s='a') location '/old/jan' partition (n=2,s='a') location '/far' partition (n=3,s='a') location 'x'",
			files: files{"old/jan/f": "1", "t/n=1/s=a/f": "0", "t/x/f": "3"}, path: ".", rows: `1 1 "a";3 3 "a"`, says: "n=1/s=a is at /old/jan;1 partition(s) of default.t lie outside"},
	})
}

func TestRefusals(t *testing.T) {
	scenes := map[string]scene{}
	for clauses, says := range map[string]string{
		"stored as orc tblproperties ('transactional'='TRUE')":          "transactional",
		"stored as orc tblproperties ('orc.encrypt'='pii:x')":           "encrypted columns",
		"stored by 'org.apache.hadoop.hive.hbase.HBaseHandler'":         "storage handler org.apache.hadoop.hive.hbase.HBaseHandler",
		serDe("com.example.Own"):                                        "SerDe com.example.Own",
		"stored as inputformat 'a.Symlinks' outputformat 'b'":           "input format a.Symlinks",
		serDe(catalog.Regex) + `tblproperties ('input.regex'='(a)\\1')`: "back-reference",
		serDe(catalog.Regex) + `tblproperties ('input.regex'='a')`:      "0 groups for 1 columns",
		"tblproperties ('serialization.encoding'='UTF-16')":             "serialization.encoding UTF-16",
		"stored as orc": "t/f: it does not start as a file of default.t should",
	} {
		scenes[clauses] = scene{ddl: "create table t (x int) " + clauses, files: files{"t/f": "1"}, says: says}
	}
	scenes["damaged"] = scene{ddl: "create table t (x int) partitioned by (p int) stored as avro", files: files{"t/p=1/f": "Obj\x01\x04\x16avro.schema\x7e{"}, says: "t/p=1/f: "}
	scenes["deltas"] = scene{ddl: "create table t (x int)", files: files{"t/delta_0000001_0000001_0000/f": "1"}, says: "transactional"}
	play(t, scenes)
}

func TestChangesAreCountedOrRefused(t *testing.T) {
	const ddl = "create table t (n int, s varchar(2), at timestamp)" + commas
	dirty := files{"t/a": "1,a,\nx,\xff,2020-01-01 00:00:00.0000019\n,,,\n", "t/b": "y,abc,,more\n5"}
	const json = "create table t (n int, m map<int,string>)"
	play(t, map[string]scene{
		"counted": {ddl: ddl, files: dirty, rows: `1 "a" null;null "�" 2020-01-01 00:00:00.000001;null "" null;null "ab" null;5 null null`,
			says: `default.t, column n: 2 value(s) read as NULL, such as "x" (t/a, the line at byte 5);column s: 1 value(s) read with U+FFFD;` +
				`column s: 1 value(s) read as another value, such as "abc";column at: 1 value(s) cut to microseconds;default.t: 1 row(s) read without the fields`},
		"strict": {ddl: ddl, files: dirty, flags: strictly, rows: `1 "a" null;null "" null;5 null null`, says: `column n: "x" would be read as NULL;"y" would be`},
		"JSON": {ddl: json + serDe(catalog.HCatalogJSON), rows: `1 [1:"b"];null [2:"?"];7 null`,
			files: files{"t/f": `{"N":1.5,"m":{"1":"a","01":"b"},"x":[{}]}` + "\n\n{\"n\":\n" + `{"m":{"2":"\ud800"}}` + "\n{\"n\":\"x\"}\n{\"_col0\":7}"},
			says:  `the JSON ends;is not a value of type int;column m: 1 value(s) read without some part;column n: 1 value(s) read as another;such as "\"x\""`},
	})
}

func TestTextAsTablesDescribeIt(t *testing.T) {
	play(t, map[string]scene{
		"looks like ORC": {ddl: "create table t (s string)", files: files{"t/f": "ORCHID\n", "t/g": "SEQ\x01\n"}, rows: `"ORCHID";"SEQ"`, says: "t/g is read as text"},
		"long delimiter": {ddl: "create table t (a int, b array<int>)" + serDe(catalog.MultiDelimit) + "with serdeproperties ('field.delim'='||')", files: files{"t/f": "1||2\x023"}, rows: "1 [2 3]"},
		"CSV is text":    {ddl: "create table t (a int, b date)" + serDe(catalog.OpenCSV), files: files{"t/f": `"01",x`}, rows: `"01" "x"`},
		"comments": {ddl: "create table t (a string)" + serDe(catalog.Regex) + `with serdeproperties ('input.regex'='^(?!#)(\\p{Graph}+)\\h*')`,
			files: files{"t/f": "#a\nb "}, rows: `null;"b"`, says: "1 row(s) read as all NULL"},
		"instants": {ddl: "create table t (a timestamp with local time zone)", files: files{"t/f": "2020-01-01 10:00:00.5 Asia/Tokyo\n2020-07-01 10:00:00"},
			flags: map[string]string{era.SourceZone.Property: "Europe/Paris"}, rows: "2020-01-01 01:00:00.5;2020-07-01 08:00:00"},
	})
}

func TestEachRecordIsReadOnceAtEverySplitSize(t *testing.T) {
	for properties, want := range map[string]string{
		"":                             "0;1;22;null;333;4",
		"'skip.header.line.count'='1'": "1;22;null;333;4",
		"'skip.header.line.count'='2', 'skip.footer.line.count'='1'": "22;null;333",
	} {
		s := scene{ddl: "create table t (n int) tblproperties (" + properties + ")", files: files{"t/f": "0\r\n1\n22\r\r333\n4"}}
		for size := range int64(15) {
			if r, said := s.run(t, size); strings.Join(r.rows, ";") != want || said != "" {
				t.Errorf("%s, in splits of %d: %q %s", properties, size, r.rows, said)
			}
		}
	}
	dir := unpackWarehouse(t)
	for _, table := range []string{"weblogs.db/stock_moves", "shop.db/invoice_lines", "weblogs.db/visits"} {
		whole := run{properties: inNewYork(filepath.Join(dir, "ddl.sql")), columns: []int{0, 7}}
		check(t, whole.read(filepath.Join(dir, "data", table)))
		for size := int64(19); size < 16000; size += 1 + size/3 {
			r := run{properties: whole.properties, columns: whole.columns, splitSize: size}
			check(t, r.read(filepath.Join(dir, "data", table)))
			sameRows(t, fmt.Sprint(table, " in splits of ", size), r.rows, whole.rows)
		}
	}
}

func TestFootersOfLongFiles(t *testing.T) {
	s := scene{ddl: "create table t (n int) tblproperties ('skip.header.line.count'='300', 'skip.footer.line.count'='5000')",
		files: files{"t/f": strings.Repeat("head\n", 300) + strings.Repeat("1\n", 9000) + strings.Repeat("foot\n", 5000)}}
	if r, said := s.run(t, 100); len(r.rows) != 9000 || said != "" {
		t.Errorf("%d rows: %s", len(r.rows), said)
	}
}

func TestColumnsThatChanged(t *testing.T) {
	file := func(schema, rows string) files {
		content, err := (&tabletest.Table{Format: parquet.Format}).Write(schema, rows)
		check(t, err)
		return files{"t/f": string(content)}
	}
	numbers := file("N:i32,f:f32,d:decimal(5,2),s:text", `{"N":300,"f":0.5,"d":"1.25","s":"7"}`+"\n"+`{"N":1,"f":2,"d":"3.00","s":"8"}`)
	nested := file("l:list({b:text,a:i32,gone:i32}),m:map(text,i32)", `{"l":[],"m":{}}`+"\n"+`{"l":[{"b":"xyz","a":1,"gone":2}],"m":{"a":1,"a ":2}}`)
	play(t, map[string]scene{
		"widened":  {ddl: "create table t (s int, later date, n bigint, f double, d decimal(9,3)) stored as parquet", files: numbers, rows: "7 null 300 0.5 1.250;8 null 1 2 3.000"},
		"as text":  {ddl: "create table t (n string, f string, d string, s char(3)) stored as parquet", files: numbers, rows: `"300" "0.5" "1.25" "7";"1" "2.0" "3" "8"`},
		"narrowed": {ddl: "create table t (n tinyint, d decimal(3,1)) stored as parquet", files: numbers, rows: "null 1.3;1 3.0", says: `such as "300";such as "1.25";2 row(s) read without`},
		"strict":   {ddl: "create table t (n tinyint, f float, d double, s string) stored as parquet", files: numbers, flags: strictly, rows: `1 2 3 "8"`, says: `column n: "300"`},
		"by index": {ddl: "create table t (a int, b float, c double, e string) stored as parquet tblproperties ('parquet.column.index.access'='true')", files: numbers, rows: `300 0.5 1.25 "7";1 2 3 "8"`},
		"nested": {ddl: "create table t (l array<struct<a:bigint,b:varchar(2),c:int>>, m map<char(2),int>) stored as parquet", files: nested,
			rows: `[] [];[{1 "xy" null}] ["a":2]`, says: `such as "xyz" (t/f, row 2);such as "gone";column m: 1 value(s)`},
		"impossible": {ddl: "create table t (n array<int>) stored as parquet", files: numbers, says: "t/f: column n: the file's i32 cannot be read as array<int>"},
		"no columns": {ddl: "create table t stored as parquet as select * from u", files: numbers, rows: `300 0.5 1.25 "7";1 2 3.00 "8"`},
	})
}

func TestAnAvroSchemaGivesColumnsAndDefaults(t *testing.T) {
	s := scene{files: files{"t/f": readFile(t, unpackWarehouse(t), "data/weblogs.db/profiles/000000_0")},
		ddl: `create table t stored as avro tblproperties ('avro.schema.literal'='{"type":"record","name":"profiles","fields":[
			{"name":"ID","type":["null","long"],"aliases":["id"]}, {"name":"plan","type":"string","default":"free"}]}')`}
	r, said := s.run(t, 0)
	if len(r.rows) == 0 || said != "" || r.fields[0].Name != "id" || strings.HasPrefix(r.rows[0], "null") || !strings.HasSuffix(r.rows[0], ` "free"`) {
		t.Errorf("%v %q %s", r.fields, r.rows[:min(1, len(r.rows))], said)
	}
}

func TestDamagedRCFiles(t *testing.T) {
	whole := readFile(t, unpackWarehouse(t), "data/weblogs.db/stock_moves/000000_0")
	for content, says := range map[string]string{
		whole[:40]:                             "t/f: the header: the file is cut short",
		whole[:len(whole)-1]:                   "t/f: the row group at byte",
		whole[:300] + "\x00\x01" + whole[302:]: "t/f: the row group at byte",
	} {
		s := scene{ddl: "create table t (a string, b string, c string)" + serDe(catalog.Columnar) + "stored as rcfile", files: files{"t/f": content}}
		if _, said := s.run(t, 0); !strings.Contains(said, says) {
			t.Errorf("it says %s, want %s", said, says)
		}
	}
}
