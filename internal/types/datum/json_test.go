package datum_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

func classOf(t testing.TB, text string) *datum.Class {
	t.Helper()
	s, err := shape.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	class, err := datum.Resolve("Sample", "", s)
	if err != nil {
		t.Fatal(err)
	}
	return class
}

// unhex reads hex digits, with text between single quotes.
func unhex(t testing.TB, text string) (data []byte) {
	t.Helper()
	for i, part := range strings.Split(text, "'") {
		if i%2 == 1 {
			data = append(data, part...)
			continue
		}
		var err error
		if data, err = hex.AppendDecode(data, []byte(strings.ReplaceAll(part, " ", ""))); err != nil {
			t.Fatal(err)
		}
	}
	return data
}

// roundTrip returns the JSON form of data, having checked that it gives data again.
func roundTrip(t testing.TB, class *datum.Class, data []byte) string {
	t.Helper()
	text, err := class.NewCoder().AppendJSON(nil, data)
	if err != nil || !json.Valid(text) {
		t.Fatalf("%s: %x gives %s, %v", class.Type, data, text, err)
	}
	if again, err := class.NewCoder().FromJSON(nil, text); err != nil || !bytes.Equal(again, data) {
		t.Fatalf("%s: %x gives %s, which gives %x, %v", class.Type, data, text, again, err)
	}
	return string(text)
}

type form struct{ schema, data, json string }

const typedBytes = "org.apache.hadoop.typedbytes.TypedBytesWritable"

var forms = []form{
	{"a:bool,b:i8,c:u8,d:i16,e:u16,f:char", "01 ff ff fffe fffe 00f1", `{"a":true,"b":-1,"c":255,"d":-2,"e":65534,"f":"ñ"}`},
	{"a:i64,b:u64,c:uleb,d:vint,e:vlong", "8000000000000000 ffffffffffffffff ac02 8f80 8770", `{"a":-9223372036854775808,"b":18446744073709551615,"c":300,"d":128,"e":-113}`},
	{"list(4,f32)", "3dcccccd 80000000 7fc00000 ff800000", `[0.1,-0.0,"NaN","-Infinity"]`},
	{"f64", "7ff8000000000001", `{"$hex":"7ff8000000000001"}`},
	{"bool", "02", `{"$hex":"02"}`},
	{"vint", "8f01", `{"$hex":"8f01"}`},
	{"text", "8f01'a'", `{"$hex":"8f0161"}`},
	{"text", "05 22 5c 0a 00 7f", `"\"\\\n\u0000` + "\x7f" + `"`},
	{"a:text,b:i8", "02c080 01", `{"a":{"$hex":"02c080"},"b":1}`},
	{"optional(text)", "01 01ff", `{"$hex":"0101ff"}`},
	{"a:optional(text)", "01 01ff", `{"a":{"$hex":"01ff"}}`},
	{"optional(optional(i8))", "01 00", `{"$hex":"0100"}`},
	{"a:utf,b:UTF8", "0008 c080 eda0bdedb098 0001 00", `{"a":"\u0000🐘","b":"\u0000"}`},
	{"a:text(u8),b:bytes(2),c:text(i32?),d:bytes(rest)", "01'x' abcd ffffffff 0102", `{"a":"x","b":"abcd","c":null,"d":"0102"}`},
	{"a:list(i32?,i8),b:list(uleb,i8),c:list(rest,i16)", "ffffffff 01 07 0001 0002", `{"a":null,"b":[7],"c":[1,2]}`},
	{"a:optional(i8),b:nullable(i8),c:optional(i8),d:nullable(i8)", "0107 0008 00 01", `{"a":7,"b":8,"c":null,"d":null}`},
	{"map(u8,text,i8)", "02 01'b' 01 01'a' 02", `{"b":1,"a":2}`},
	{"map(u8,text,i8)", "02 01'a' 01 01'a' 02", `[["a",1],["a",2]]`},
	{"map(u8,text,text)", "01 04'$hex' 02'00'", `[["$hex","00"]]`},
	{"map(rest,i8,bool)", "05 01", `[[5,true]]`},
	{"a:timestamp,b:timestamp(s),c:timestamp(ns)", "ffffffffffffffff 0000000000000001 8000000000000000", `{"a":"1969-12-31T23:59:59.999Z","b":"1970-01-01T00:00:01Z","c":"1677-09-21T00:12:43.145224192Z"}`},
	{"timestamp(sqoop)", "0000018d5fc40bdb 075bcd15", `"2024-01-31T13:45:00.123456789Z"`},
	{"a:timestamp", "7fffffffffffffff", `{"a":{"$hex":"7fffffffffffffff"}}`},
	{"a:date,b:date,c:date(days),d:time", "0000000005265c00 0000000004ef6d80 ffffffff 0000000002f36fe0", `{"a":"1970-01-02","b":"1970-01-01T23:00:00Z","c":"1969-12-31","d":"13:45:08.32"}`},
	{"list(3,decimal)", "00000002 01 fffffffffffffb1e 00000003 01 0000000000000005 fffffffd 01 000000000000000c", `["-12.50","0.005","12E3"]`},
	{"decimal", "00000001 00 13'9223372036854775807'", `"922337203685477580.7"`},
	{"decimal", "7fffffff 01 0000000000000001", `"1E-2147483647"`},
	{"grid(i8)", "00000002 00000001 00000002 01 02 03", `[[1],[2,3]]`},
	{"oneof{a:i8,b:text}", "01 01'x'", `{"b":"x"}`},
	{"oneof{a:i8,b:null}", "01", `{"b":null}`},
	{"type T = {n:i8,next:optional(T)} T", "01 01 02 00", `{"n":1,"next":{"n":2,"next":null}}`},

	{"hive{a:i32,b:text,c:f64,d:bool}", `11 '238'01'\N'01'1.0E7'01'true'`, `{"a":238,"b":null,"c":10000000.0,"d":true}`},
	{"hive{a:list(i32),b:map(text,{x:i8,y:text})}", `0b '1'02'\N'01'k'03'7'04'yy'`, `{"a":[1,null],"b":{"k":{"x":7,"y":"yy"}}}`},
	{`hive("|"){a:timestamp,b:date,c:decimal,d:bytes}`, `2a '2024-01-31 13:45:00.5|2024-01-31|1.50|aGk='`, `{"a":"2024-01-31T13:45:00.5","b":"2024-01-31","c":"1.50","d":"6869"}`},

	{"class P = {n:i8} MapWritable", "01 01 0001'P' 00000001 8c 01'k' 01 07", `{"k":{"$class":"P","value":{"n":7}}}`},
	{"m:MapWritable", "01 01 0001'P' 00000000", `{"m":{"$hex":"010100015000000000"}}`},
	{"MapWritable", "00 00000002 8c01'a' 86 0000000000000005 8c01'b' 8c01ff", `{"a":{"$class":"LongWritable","value":5},"b":{"$class":"Text","value":{"$hex":"01ff"}}}`},

	{typedBytes, "00000005 03 0000002a", `42`},
	{typedBytes, "00000007 07 00000002'hi'", `"hi"`},
	{typedBytes, "00000015 08 00000003 0201 063ff8000000000000 3200000000", `[true,1.5,{"$class":"code 50","value":""}]`},
	{typedBytes, "00000011 0a 00000001 0700000001'k' 09 0107 0108 ff", `{"k":{"$class":"list","value":[{"$class":"ByteWritable","value":7},{"$class":"ByteWritable","value":8}]}}`},
}

func TestJSONForms(t *testing.T) {
	for _, f := range append(forms, decoderForms...) {
		t.Run(f.schema, func(t *testing.T) {
			if got := roundTrip(t, classOf(t, f.schema), unhex(t, f.data)); got != f.json {
				t.Errorf("got  %s\nwant %s", got, f.json)
			}
		})
	}
}

func TestAWrongSchemaNamesTheFieldAndOffset(t *testing.T) {
	for _, c := range [][3]string{
		{"name:text,age:i64", "01'x' 00000007", "field age at byte 2: runs past the end: needs 8 bytes, has 4"},
		{"name:text,age:i16", "01'x' 00000007", "at byte 4: 2 bytes left over after field age"},
		{"a:list({b:{c:text}})", "00000002 00 05", "field a[1].b.c at byte 6: runs past the end: needs 5 bytes, has 0"},
		{"a:list(i64)", "7fffffff 00", "field a at byte 0: runs past the end: 2147483647 elements in 1 byte"},
		{"a:bytes", "ffffffff", "field a at byte 0: -1 is not a valid length"},
		{"vint", "8b0100000000", "at byte 0: 4294967296 is too large for a vint"},
		{"list(null)", "00100000", "more than the limit of 65600 fields"},
		{"type T = list(u8,T) T", strings.Repeat("01", 200), "deeper than the limit of 100"},
		{"hive{a:i32,b:i32}", "03'1'01'x'", `field b at byte 3: "x" is not a valid i32`},
		{"hive{a:i32}", "03'1'01'2'", `at byte 3: "2" left over after field a`},
		{typedBytes, "00000001 0b", "at byte 4: 11 is not a type code"},
	} {
		if err := classOf(t, c[0]).Descriptor().Check(unhex(t, c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %s", c[0], err, c[2])
		}
	}
	err := classOf(t, "MapWritable").Descriptor().Check(unhex(t, "01 01 0001'P' 00000001 01"))
	if !errors.Is(err, datum.ErrUnknownClass) {
		t.Errorf("a map with an unknown class gives %v", err)
	}
}

func TestJSONAsPeopleWriteIt(t *testing.T) {
	class := classOf(t, "first_name:text,age:u8,seen:optional(timestamp)")
	want := unhex(t, "02'é' 07 00")
	for _, text := range []string{
		` { "age" : 7 , "first_name" : "\u00e9" , "seen" : null } `, `{"FirstName":"é","Age":"7"}`, `{"first_name":"é","age":7.0}`,
	} {
		if got, err := class.NewCoder().FromJSON(nil, []byte(text)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s gives %x, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		`{"first_name":"a"}`:                             "field age: is missing",
		`{"first_name":"a","age":256}`:                   `field age: "256" is out of range for u8`,
		`{"first_name":"a","age":-1}`:                    "out of range",
		`{"first_name":"a","age":1.5}`:                   "not a valid u8",
		`{"first_name":"a","age":1,"age":2}`:             "field age: is given twice",
		`{"first_name":null,"age":1}`:                    "field first_name: cannot be null",
		`{"first_name":"a","age":1,"height":2}`:          `there is no field "height"`,
		`{"first_name":"a","age":1,"seen":"01/02/2024"}`: "write it like 2024-01-31",
		`{"first_name":["a"],"age":1}`:                   "is not a text",
		`{"$hex":"00"}`:                                  "field age at byte 1: runs past the end",
		`{"first_name":"\ud83d\udc18\ud83d","age":1}`:    "is not valid Unicode",
		`{"first_name":"\ud83d\udc18\\ud83d"}`:           "field age: is missing",
		`{"age":`:                                        "is not JSON",

		`{"first_name":"a","age":1,"seen":"2024-01-31 00:00:00.0001"}`: "finer than the field's unit",
	} {
		if _, err := class.NewCoder().FromJSON(nil, []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestCells(t *testing.T) {
	for _, c := range [][3]string{
		{"i32", " +12 ", "12"}, {"bool", "YES", "true"}, {"f32", "1E7", "10000000.0"}, {"f64", "-inf", "-Infinity"},
		{"bytes", "01 FF", "01ff"}, {"text", " a ", " a "}, {"optional(i8)", "", ""}, {"decimal", "+007.50", "7.50"},
		{"date", "31 Jan 2024", "2024-01-31"}, {"time", "1:45 pm", "13:45:00"}, {"list(i8)", "[1, 2]", "[1,2]"},
		{"timestamp", "2024/1/31 14:45:00+01", "2024-01-31T13:45:00Z"},
	} {
		class := classOf(t, c[0])
		coder := class.NewCoder()
		var v datum.Value
		err := coder.ParseCell(class.Type, []byte(c[1]), &v)
		if got, _ := coder.AppendCell(nil, class.Type, &v); err != nil || string(got) != c[2] {
			t.Errorf("%s: %q gives %q, %v; want %q", c[0], c[1], got, err, c[2])
		}
	}
}

func TestHiveRowsThatEndEarlyOrHoldASeparator(t *testing.T) {
	class := classOf(t, "hive{a:i32,b:text}")
	if got, err := class.NewCoder().AppendText(nil, unhex(t, "01'7'")); string(got) != "7 null" {
		t.Errorf("a short row gives %s, %v", got, err)
	}
	for _, text := range []string{`{"a":1,"b":"x\u0001y"}`, `{"a":1,"b":"\\N"}`} {
		if _, err := class.NewCoder().FromJSON(nil, []byte(text)); err == nil || !strings.Contains(err.Error(), "field b") {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestPrintingDoesNotAllocate(t *testing.T) {
	class := classOf(t, "a:text,b:list(f64),c:timestamp,d:map(text,decimal),e:optional(utf)")
	data := unhex(t, "01'x' 00000001 3ff8000000000000 0000018d5fc40bdb 00000001 01'k' 00000002 01 0000000000000005 01 0002c080")
	coder, buf := class.NewCoder(), make([]byte, 0, 1024)
	if n := testing.AllocsPerRun(100, func() {
		_, jsonErr := coder.AppendJSON(buf, data)
		if _, err := coder.AppendText(buf, data); err != nil || jsonErr != nil {
			t.Fatal(err, jsonErr)
		}
	}); n > 0 {
		t.Errorf("%v allocations for a record", n)
	}
}
