package serde_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/format/hive/ddl"
	"github.com/marfil/marfil/internal/format/hive/serde"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

// sound reports whether a vector has as many rows as it should at every level, and only whole text.
func sound(v *column.Vector, rows int) bool {
	if v.Len() != rows || len(v.Nulls) > rows || v.Type.Logical().Kind == shape.Text && !utf8.Valid(v.Data) {
		return false
	}
	if v.Storage > column.Struct {
		rows = v.Offsets[rows]
	}
	for _, child := range v.Children {
		if !sound(child, rows) {
			return false
		}
	}
	return true
}

func FuzzSerDes(f *testing.F) {
	const flat = "a:int,b:string,c:decimal(9,2),d:timestamp,e:date,f:double,g:boolean,h:char(3),i:timestamp with local time zone"
	const nested = flat + ",j:binary,k:array<map<string,struct<x:smallint,y:float>>>"
	var readers []func(*testing.T, []byte)
	zone, _ := time.LoadLocation("America/New_York")
	properties := map[string]string{"field.delim": ",", "timestamp.formats": "dd/MMM/yy hh:mm a Z,millis", "input.regex": strings.Repeat("([^,]*),?", 9)}
	for _, c := range [][2]string{{catalog.LazySimple, nested + ",l:uniontype<int,array<date>>"}, {catalog.LazyBinary, "l:uniontype<int,array<date>>," + nested},
		{catalog.LazyBinaryColumnar, nested}, {catalog.JSON, nested}, {catalog.OpenCSV, "a:string,b:string"}, {catalog.Regex, flat}} {
		row, err := ddl.ParseType("struct<" + c[1] + ">")
		if err != nil {
			f.Fatal(err)
		}
		var wanted []int
		var types []*shape.Type
		for i, part := range row.Parts {
			wanted, types = append(wanted, i), append(types, part.Type.Shape(shape.Micros))
		}
		for _, release := range []era.Version{era.Hive2, era.Hive4} {
			if properties["escape.delim"] = `\`; release == era.Hive4 {
				delete(properties, "escape.delim")
			}
			reader, err := serde.New(c[0], properties, row.Parts, wanted, serde.Settings{Hive: release, Zone: zone})
			if err != nil {
				f.Fatal(err)
			}
			readers = append(readers, func(t *testing.T, data []byte) {
				d, b := reader.NewDecoder(), new(format.Batch)
				b.Reset(types...)
				if c[0] != catalog.LazyBinaryColumnar && d.Row(data, b.Columns) != nil {
					return
				}
				for i, v := range b.Columns {
					if (c[0] != catalog.LazyBinaryColumnar || d.Cell(i, data, v) == nil) && !sound(v, 1) {
						t.Fatalf("%s leaves column %d unsound", c[0], i)
					}
				}
			})
		}
	}
	f.Add([]byte("1,\"a\\,\",1.5e1,03/Feb/21 04:05 PM +01,2021-2-30,1f,true,é,2020-01-01 00:00:00 UTC,YQ=,a\x041\x052\x03a,1\x022020-01-01"))
	f.Add([]byte(`{"a":1.5,"b":{"x":["\u00e9"]},"c":"1","d":"2021-02-03 04:05:06.7","k":[{"a":{"x":1},"a":null}],"z":[true]}`))
	f.Add([]byte("\xff\x00\x00\x00\x02\x00\x05\x07\x01a\x02\x01\x7f\x80\x00\x00\x01\xfe\x01\x05\x00\x00\x00\x00\x00\x00\x00\x00\x01\x08\x00\x00\x00\x0a\x01\x01\x00\x00\x00\x04\x01\x01\x01a"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, read := range readers {
			read(t, data)
		}
	})
}

// FuzzDefinitions reaches DDL, types, Avro schemas, Java's patterns and timestamp formats.
func FuzzDefinitions(f *testing.F) {
	f.Add("+--+\n| CREATE TABLE `a.b`(`c` struct<d:map<int,uniontype<char(1),decimal(3,1)>>> COMMENT 'it's') |\n+--+\nalter table a.b change c e int first")
	f.Add(`use d; create table t (a int) partitioned by (p date) row format delimited fields terminated by '\001' stored as orc;
		alter table t add partition (p='x') location '/a'; alter table t partition (p='x') set fileformat rcfile; alter table t drop partition (p=1);
		alter table t add columns (b date) cascade; create table u like t; alter table u rename to v; create table s (a int, b int) using orc partitioned by (b)`)
	f.Add(`create table t (a timestamp) row format serde '` + catalog.Regex + `' with serdeproperties ('input.regex'='(?!#)([\\s\\u0041]\\Q.\\E)')`)
	f.Add(`create table t (a timestamp) tblproperties ('timestamp.formats'="yy-MMM'T'EEE hh aZ,millis", 'serialization.encoding'='gbk')`)
	f.Add(`{"type":"record","name":"r","fields":[{"name":"a","type":["null","int",{"type":"map","values":{"type":"bytes","logicalType":"decimal","precision":3}}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = catalog.AvroColumns(text)
		tables, _ := ddl.Parse(ddl.File{Content: []byte(text)})
		for _, table := range tables {
			if table.Refusal != "" || len(table.Columns) == 0 || slices.ContainsFunc(table.Columns, func(c catalog.Column) bool { return c.Type == nil }) {
				continue
			}
			first := table.Columns[0].Type
			if again, err := ddl.ParseType(first.String()); err != nil || again.String() != first.String() {
				t.Fatalf("%v reads back as %v: %v", first, again, err)
			}
			maps.Copy(table.Properties, table.SerDeProperties)
			if reader, err := serde.New(table.SerDe, table.Properties, table.Columns, []int{0}, serde.Settings{}); err == nil && table.SerDe != catalog.Columnar {
				v := column.New(first.Shape(shape.Micros))
				if reader.NewDecoder().Row([]byte("21-FebTMon 04 PM+01"), []*column.Vector{v}) == nil && !sound(v, 1) {
					t.Fatal("the column is unsound")
				}
			}
		}
	})
}
