package ddl

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/format/hive/catalog"
)

func describeLayout(l catalog.Layout) string {
	short := func(class string) string { return strings.TrimPrefix(path.Ext(class), ".") }
	text := fmt.Sprint(l.Columns, " ", short(l.InputFormat), " ", short(l.SerDe))
	if len(l.SerDeProperties) > 0 {
		text += fmt.Sprintf(" %q", l.SerDeProperties)
	}
	return strings.NewReplacer("`", "", " TextInputFormat LazySimpleSerDe", "").Replace(text)
}

func describe(tables []*catalog.Table) string {
	var lines []string
	for _, t := range tables {
		line := t.FullName() + " " + describeLayout(t.Layout)
		if t.Keys != nil {
			line += fmt.Sprint(" by ", t.Keys)
		}
		if t.Location != "" {
			line += " at " + t.Location
		}
		if len(t.Properties) > 0 {
			line += fmt.Sprint(" ", t.Properties)
		}
		for _, p := range t.Partitions {
			if line += fmt.Sprintf(" +%v%s", p.Values, p.Location); p.Layout > 0 {
				line += "=" + describeLayout(t.Layouts[p.Layout-1])
			}
		}
		if t.Refusal != "" {
			line = t.FullName() + ": " + t.Refusal
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

var spellings = map[string]struct{ text, want string }{
	"typed": {`-- it's ours; all of it
		Use Shop; /* ; */ create external table if not exists Orders (
			ID Integer not null comment 'a;b', ` + "`a ``b`" + ` double precision default 1, n numeric, d dec(5),
			constraint pk primary key (id) disable novalidate,
		) comment "x" partitioned by (day date comment 'd') clustered by (id) sorted by (id desc) into 4 buckets
		skewed by (id) on ((1), (2)) stored as directories
		row format delimited fields terminated by '\t' escaped by '\\' collection items terminated by '\002'
		map keys terminated by "\u00fe" lines terminated by '\n' null defined as '' stored as SequenceFile location '/x'`,
		`shop.orders [{id int} {a b double} {n decimal(10,0)} {d decimal(5,0)}] SequenceFileInputFormat LazySimpleSerDe map["collection.delim":"\x02" ` +
			`"escape.delim":"\\" "field.delim":"\t" "line.delim":"\n" "mapkey.delim":"þ" "serialization.null.format":""] by [{day date}] at /x`},
	"printed without semicolons": {"CREATE TABLE `a.t`(\n  `s` struct<first name:string,$ref:uniontype<int,char(2)>> COMMENT 'the user's name')\n" +
		"CREATE VIEW `a.v` AS select 1\nCREATE TABLE `b`.`t`(`at` timestamp with local time zone)\nTBLPROPERTIES ('k'='v')",
		"a.t [{s struct<first name:string,$ref:uniontype<int,char(2)>>}]\nb.t [{at timestamp with local time zone}] map[k:v]"},
	"beeline": {"0: jdbc:hive2://h:10000> show create table t;\r\nINFO  : Compiling command: it's\r\n+-------+--+\r\n|  createtab_stmt  |\r\n+-------+--+\r\n" +
		"| CREATE TABLE `t`(    |\r\n|   `a` int)  |\r\n| ROW FORMAT DELIMITED |\r\n|  FIELDS TERMINATED BY '|'  |\r\n+-------+--+\r\n4 rows selected (0.1 seconds)\r\n",
		`default.t [{a int}] map["field.delim":"|"]`},
	"Hive's shell":      {"\ufeffhive> show create table t;\nOK\nCREATE TABLE t(a int)\nTime taken: 0.1 seconds, Fetched: 1 row(s)\n", "default.t [{a int}]"},
	"beeline's quoting": {"createtab_stmt\nCREATE TABLE `t`(\n\"  `a` int, \"\n\"  `b` decimal(5,2))\"\n", "default.t [{a int} {b decimal(5,2)}]"},
	"UTF-16":            {"\xff\xfe" + strings.Join(strings.Split("create table t(a int)", ""), "\x00") + "\x00", "default.t [{a int}]"},
	"Spark": {"+------+\n|createtab_stmt|\n+------+\n|CREATE TABLE spark_catalog.a.t (\n  s STRUCT<x: LONG, `y` STRING NOT NULL COMMENT 'c'>,\n  day INT)\nUSING parquet\n" +
		"OPTIONS (path '/p', 'k' 'v')\nPARTITIONED BY (day)\n|\n+------+\ncreate table d (a int) using delta",
		`a.t [{s struct<x:bigint,y:string>}] MapredParquetInputFormat ParquetHiveSerDe map["k":"v"] by [{day int}] at /p` +
			"\ndefault.d: it belongs to Spark's data source delta, which Hive does not read"},
	"other statements": {`set x=y; create database if not exists a location '/dbs/a/'; create temporary table no (a int); create table gone (a int);
		create function f as 'F'; drop table gone; create table a.t (a int); insert into t values ('create table u (a int);');
		create table u like a.t; alter table u rename to w; msck repair table w; alter table unknown add partition (a=1)`,
		"a.t [{a int}] at /dbs/a/t\ndefault.w [{a int}]"},
	"altered": {`create table t (a int) partitioned by (p int, q string);
		alter table t add if not exists partition (q='x', p=1) location '/one' partition (p=2, q='y'), partition (p=3, q='z');
		alter table t drop partition (p=3, q='z'), partition (p>7); alter table t add columns (b string) cascade;
		alter table t change column a c bigint after b; alter table t set fileformat orc; alter table t partition (p=2, q='y') set location '/two'`,
		"default.t [{b string} {c bigint}] OrcInputFormat OrcSerde by [{p int} {q string}] +[1 x]/one=[{a int} {b string}] +[2 y]/two=[{a int} {b string}]"},
	"faults": {"create table a (x integr);\ncreate table b (x int\n y int);\ncreate table c (x int) location '/open\ncreate table d (x decimal(39,0));\ncreate table e (x int)",
		`default.a: f.sql: line 1: expected one of Hive's types before "integr)"` + "\n" + `default.b: f.sql: line 3: expected a comma before "int)"` +
			"\ndefault.c: f.sql: line 4: a string is not closed\ndefault.d: f.sql: line 5: decimal(39,0) is out of Hive's range\ndefault.e [{x int}]"},
}

func TestSpellings(t *testing.T) {
	for name, c := range spellings {
		tables, err := Parse(File{"f.sql", []byte(c.text)})
		if got := describe(tables); got != c.want || err != nil {
			t.Errorf("%s: %v\n got %s\nwant %s", name, err, got, c.want)
		}
	}
}
