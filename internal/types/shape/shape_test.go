package shape_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

var spellings = [][2]string{
	{"name:text,age:i32", "name:text,age:i32"},
	{"\ufeff name : TEXT ;\r\n age: I32, # years\r\n", "name:text,age:i32"},
	{"{a:bool}", "a:bool"},
	{"{}", "{}"},
	{"type:i8,class:u8,version:vint,list:vlong,text:text", "type:i8,class:u8,version:vint,list:vlong,text:text"},
	{`"Order date":date,año:date(days),"was":time`, `"Order date":date,año:date(days),"was":time`},
	{"id was key was k:i64", "id was key was k:i64"},
	{"list(i32, text)", "list(text)"},
	{"list(vint,{a:i8,b:i8})", "list(vint,{a:i8,b:i8})"},
	{"map(u8,text,list(i32?,bytes(16)))", "map(u8,text,list(i32?,bytes(16)))"},
	{"a:text(u16),b:utf,c:bytes(rest)", "a:text(u16),b:utf,c:bytes(rest)"},
	{"a:optional(decimal(10)),b:nullable(timestamp(sqoop))", "a:optional(decimal(10,0)),b:nullable(timestamp(sqoop))"},
	{"a:org.apache.hadoop.io.Text,b:MapWritable,c:org.apache.mahout.math.VectorWritable", "a:Text,b:MapWritable,c:org.apache.mahout.math.VectorWritable"},
	{`hive("\t"){a:i32,b:map(text,list(f64))}`, `hive("\t"){a:i32,b:map(text,list(f64))}`},
	{"type P = {x:i8} hive{p:P}", "hive{p:{x:i8}}"},
	{"oneof{n:IntWritable,g:grid(text)}", "oneof{n:IntWritable,g:grid(text)}"},
	{"class a.B, a.B$C = Tree\ntype Tree = {kids: list(Tree)}", "type Tree = {kids:list(Tree)}; class a.B, a.B$C = Tree"},
	{"version 1; a:i8 class X = i8", "class X = i8; a:i8"},
}

func TestParsePrintsOneSpelling(t *testing.T) {
	for _, c := range spellings {
		if s, err := shape.Parse(c[0]); err != nil || s.String() != c[1] {
			t.Errorf("%q gives %v, %v; want %s", c[0], s, err, c[1])
		}
	}
}

func TestParseNamesThePlaceAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "the schema is empty",
		"name:string":                `line 1, column 6: unknown type "string": write text`,
		"a:i8\nb:i33":                `line 2, column 3: unknown type "i33"; the flat types`,
		"name:text,age":              "field age needs a type",
		"a:i8,a:i8":                  `the field name "a" is taken`,
		"a:":                         "expected a type, found the end",
		"a:list(text":                `expected ")"`,
		"a:i8(3)":                    "i8 takes no arguments",
		"a:text(u8?)":                "u8 cannot hold the -1",
		"a:decimal(2,3)":             "a scale from 0 to 2",
		"version 3; a:i8":            "schema version 3 needs a newer marfil",
		"class A = i8 class A = i8":  "declared twice",
		"type text = i8":             "is taken",
		"type A = {a:A} A":           "contains itself",
		"type A = optional(A) A":     "contains itself",
		"type A = A A":               `declare "A" before`,
		"type A = list(A) hive{a:A}": "contains itself",
		"hive{a:MapWritable}":        "no text form",
		"hive{a:optional(i8)}":       "may be null already",
		`hive("::"){a:i8}`:           "separator of one byte",
		"a:any":                      "unknown type",

		strings.Repeat("list(", 200):         "nest deeper than 100",
		strings.Repeat(" ", shape.MaxText+1): "larger than the limit",
	} {
		if _, err := shape.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

type (
	Address struct{ Street string }
	Date    struct{ Day uint8 }
	Tree    struct{ Left, Right *Tree }
	Own     struct{ N int32 }
)

func (Own) MarshalWritable(*writable.Encoder)    {}
func (*Own) UnmarshalWritable(*writable.Decoder) {}

func TestFromGo(t *testing.T) {
	for _, c := range []struct {
		value any
		want  string
	}{
		{Address{}, "Street:text"},
		{Tree{}, "type Tree = {Left:optional(Tree),Right:optional(Tree)}; Tree"},
		{struct{ Home, Work Address }{}, "type Address = {Street:text}; Home:Address,Work:Address"},
		{[]Date{}, "type Date2 = {Day:u8}; list(Date2)"},
		{struct {
			ID   int    `marfil:"id,vint,was=key"`
			Note string `marfil:"utf"`
			Skip bool   `marfil:"-"`
			At   time.Time
			Sum  [4]byte
			Pair [2]float32
			Any  writable.Map
			Old  writable.UTF8
		}{}, "id was key:vlong,Note:utf,At:timestamp(sqoop),Sum:bytes(4),Pair:list(2,f32),Any:MapWritable,Old:UTF8"},
	} {
		if got, err := shape.FromGo(reflect.TypeOf(c.value)); err != nil || got.String() != c.want {
			t.Errorf("%T gives %v, %v; want %s", c.value, got, err, c.want)
		}
	}
	if _, err := shape.FromGo(reflect.TypeFor[struct{ Inner []Own }]()); err == nil || !strings.Contains(err.Error(), "Inner[] encodes itself") {
		t.Errorf("a type with its own encoding gives %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range append(formSpellings, spellings...) {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := shape.Parse(text)
		if err != nil {
			return
		}
		again, err := shape.Parse(s.Stored())
		if err != nil || again.String() != s.String() {
			t.Fatalf("%q prints as %q, which gives %v, %v", text, s, again, err)
		}
	})
}
