package hive

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/format/hive/ddl"
	"github.com/marfil/marfil/internal/format/hive/serde"
	"github.com/marfil/marfil/internal/format/rcfile"
	"github.com/marfil/marfil/internal/testing/tabletest"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

// FuzzDDL also reaches types, Avro schemas, Java's patterns and timestamp formats.
func FuzzDDL(f *testing.F) {
	f.Add(aging)
	f.Add("+--+\n| CREATE TABLE `a.b`(`c` struct<d:map<int,uniontype<char(1),decimal(3,1)>>> COMMENT 'it's') |\n+--+\nalter table a.b change c e int first")
	f.Add(`create table t (a int) partitioned by (p date); alter table t add partition (p='x') location '/a'; alter table t drop partition (p=1); create table u like t`)
	f.Add("create table t (a timestamp)" + serDe(catalog.Regex) + `with serdeproperties ('input.regex'='(?!#)([\\s\\u0041]\\Q.\\E)', 'timestamp.formats'="yy-MMM'T',millis")`)
	f.Add(`create table t using avro options (avro.schema.literal '{"type":"record","name":"r","fields":[{"name":"a","type":["null","r",{"type":"map","values":"int"}]}]}')`)
	f.Fuzz(func(t *testing.T, text string) {
		tables, _ := ddl.Parse(ddl.File{Content: []byte(text)})
		for _, table := range tables {
			settle(table)
			if _, err := json.Marshal(table); err != nil {
				t.Fatal(err)
			}
			for _, c := range table.Columns {
				if again, err := ddl.ParseType(c.Type.String()); table.Refusal == "" && (err != nil || again.Kind != c.Type.Kind) {
					t.Fatalf("%v reads back as %v: %v", c.Type, again, err)
				}
			}
		}
		newIndex(tables...).find([]string{"a", "t", "p=1"}, 1)
	})
}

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
	properties := map[string]string{"escape.delim": `\`, "field.delim": ",", "timestamp.formats": "dd/MMM/yy hh:mm a Z,millis", "input.regex": strings.Repeat("([^,]*),?", 9)}
	for _, c := range [][2]string{{catalog.LazySimple, nested + ",l:uniontype<int,array<date>>"}, {catalog.LazyBinary, "l:uniontype<int,array<date>>," + nested},
		{catalog.LazyBinaryColumnar, nested}, {catalog.JSON, nested}, {catalog.OpenCSV, "a:string,b:string"}, {catalog.Regex, flat}} {
		row, err := ddl.ParseType("struct<" + c[1] + ">")
		check(f, err)
		var wanted []int
		var types []*shape.Type
		for i, part := range row.Parts {
			wanted, types = append(wanted, i), append(types, part.Type.Shape(shape.Micros))
		}
		for _, release := range []era.Version{era.Hive2, era.Hive4} {
			reader, err := serde.New(c[0], properties, row.Parts, wanted, serde.Settings{Hive: release, Zone: zone})
			check(f, err)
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

func FuzzRCFile(f *testing.F) {
	f.Add([]byte("RCF\x01\x00\x00\x00\x00\x01\x1c" + "hive.io.rcfile.column.number\x012" + "0123456789abcdef" +
		"\xff\xff\xff\xff0123456789abcdef" + "\x00\x00\x00\x0e\x00\x00\x00\x0b\x00\x00\x00\x0b" + "\x02\x02\x02\x02\x01\xfe\x01\x01\x02\x00\x01" + "abc"))
	f.Add([]byte(readFile(f, unpackWarehouse(f), "data/shop.db/invoice_lines/000000_0")[:2500]))
	f.Fuzz(func(t *testing.T, data []byte) {
		whole, err := (&tabletest.Table{Format: rcfile.Format, Most: 1 << 20}).Read(data)
		cut, cutErr := (&tabletest.Table{Format: rcfile.Format, Most: 1 << 20, SplitSize: int64(len(data)/3 + 1)}).Read(data)
		if err == nil && cutErr == nil && len(cut) < min(len(whole), 1<<20) {
			t.Fatalf("splits give %q, not %q", cut, whole)
		}
	})
}
