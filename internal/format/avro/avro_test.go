package avro

import (
	"bytes"
	"cmp"
	"compress/flate"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/era"
	"github.com/marfil/marfil/internal/testing/tabletest"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/task"
)

const testSync = "0123456789abcdef"

// wire gives ints as longs, strings with their lengths, and bytes as they are.
func wire(values ...any) (out []byte) {
	for _, value := range values {
		switch value := value.(type) {
		case int:
			out = binary.AppendVarint(out, int64(value))
		case string:
			out = append(binary.AppendVarint(out, int64(len(value))), value...)
		case []byte:
			out = append(out, value...)
		}
	}
	return out
}

func quotes(text string) string { return strings.ReplaceAll(text, "'", `"`) }

// row is the schema of a record whose one field a has a type, and perhaps more attributes.
func row(field string) string {
	return quotes("{'type':'record','name':'Row','fields':[{'name':'a','type':" + field + "}]}")
}

func header(schema string, metadata ...any) []byte {
	return wire([]byte(magic), 1+len(metadata)/2, "avro.schema", schema, wire(metadata...), 0, []byte(testSync))
}

func blockOf(records int, data []byte) []byte { return wire(records, string(data), []byte(testSync)) }

const (
	millis = "{'type':'long','logicalType':'timestamp-millis'}"
	date   = "{'type':'int','logicalType':'date'}"
	// oldDay is 1500-01-10, and January 1 in the Julian calendar.
	oldDay = -171655
)

var hive2 = map[string]string{era.HiveVersion.Property: "2.3", era.SourceZone.Property: "America/New_York"}

var cases = []struct {
	name, written, read string
	metadata, data      []any
	properties          map[string]string
	wanted              string
	// value is that of the field a, and refusal is part of the error.
	value, refusal string
	warnings       int
}{
	{name: "an instant", written: millis, data: []any{-1}, value: `"1969-12-31T23:59:59.999Z"`},
	{name: "Hive's zone", written: millis, metadata: []any{hiveZone, "Asia/Tokyo"}, properties: hive2, data: []any{0}, value: `"1970-01-01T09:00:00"`},
	{name: "the stated zone", written: millis, properties: hive2, wanted: "a:timestamp(us,local)", data: []any{0}, value: `"1969-12-31T19:00:00"`},
	{name: "no zone", written: millis, wanted: "a:timestamp(us,local)", data: []any{0}, value: `"1970-01-01T00:00:00"`, warnings: 1},
	{name: "Avro's calendar", written: date, data: []any{oldDay}, value: `"1500-01-10"`},
	{name: "Hive 2's calendar", written: date, properties: hive2, data: []any{oldDay}, value: `"1500-01-01"`},
	{name: "Hive 3's calendar", written: date, properties: hive2, metadata: []any{hiveZone, "UTC"}, data: []any{oldDay}, value: `"1500-01-10"`},
	{name: "Hive 4's calendar", written: date, metadata: []any{hiveZone, "UTC", hiveProleptic, "false"}, data: []any{oldDay}, value: `"1500-01-01"`},
	{name: "Spark's old instant", written: millis, metadata: []any{sparkVersion, "3.5.0", sparkLegacy, "", sparkZone, "America/New_York"},
		data: []any{(oldDay*24 + 5) * 3600_000}, value: `"1500-01-01T04:56:02Z"`},
	{name: "a time", written: "{'type':'int','logicalType':'time-millis'}", data: []any{3600_500}, value: `"01:00:00.5"`},
	{name: "a UUID", written: "{'type':'fixed','name':'U','size':16,'logicalType':'uuid'}", data: []any{[]byte(testSync)}, value: `"30313233-3435-3637-3839-616263646566"`},
	{name: "a duration", written: "{'type':'fixed','name':'D','size':12,'logicalType':'duration'}",
		data: []any{[]byte{1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0}}, value: `{"months":1,"days":2,"milliseconds":3}`},
	{name: "a big decimal", written: "{'type':'bytes','logicalType':'big-decimal'}", data: []any{string(wire("\xff\x38", 3))}, value: `"-0.200"`},
	{name: "a misplaced logical type", written: "{'type':'string','logicalType':'date'}", data: []any{"x"}, value: `"x"`},
	{name: "a wrong decimal", written: "{'type':'bytes','logicalType':'decimal','precision':2,'scale':5}", data: []any{"x"}, value: `"78"`},
	{name: "a wrong default", written: "'string','default':null", data: []any{"x"}, value: `"x"`},
	{name: "sized blocks", written: "{'type':'array','items':'int'}", data: []any{-2, 2, 1, 2, 1, 3, 0}, value: `[1,2,3]`},
	{name: "a union", written: "['int','null',{'type':'record','name':'a.E','fields':[]},{'type':'array','items':'a.E'}]",
		data: []any{3, 1, 0}, value: `{"tag":2,"field0":null,"field1":null,"field2":[{}]}`},
	{name: "a row in itself", written: "['null','Row','int']", data: []any{1, 2, 7},
		value: `{"tag":0,"field0":{"a":{"tag":1,"field0":null,"field1":7}},"field1":null}`},

	{name: "a promotion", written: "'int'", read: row("['null','double']"), data: []any{3}, value: "3.0"},
	{name: "another unit", written: millis, read: row("{'type':'long','logicalType':'timestamp-micros'}"), data: []any{1}, value: `"1970-01-01T00:00:00.001Z"`},
	{name: "a name in capitals", written: "'int'", read: strings.Replace(row("'long'"), `"a"`, `"A"`, 1), data: []any{3}, value: `{"A":3`},
	{name: "no promotion", written: "'long'", read: row("'int'"), refusal: "in: field a: the file's long cannot be read as the schema's int"},
	{name: "no default", written: "'int'", read: strings.Replace(row("'int'"), `"a"`, `"b"`, 1), refusal: "field b: the file lacks it"},
	{name: "an unused branch", written: "['null','int']", read: row("'long'"), data: []any{1, 3}, value: "3"},
	{name: "a lost branch", written: "['null','int']", read: row("'long'"), data: []any{0}, refusal: "the file's null cannot be read"},

	{name: "a long string", written: "'string'", data: []any{1 << 40}, refusal: "in: record 1 of the block at offset 106: field a: it needs 1099511627776 bytes, and 0 are left"},
	{name: "spare bytes", written: "'int'", data: []any{1, 2}, value: "1", refusal: "1 bytes are left after its 1 records"},
	{name: "a wide int", written: "'int'", data: []any{1 << 31}, refusal: "does not fit an int"},
	{name: "no such branch", written: "['null','int']", data: []any{2}, refusal: "branch number 2, of 2"},
	{name: "countless nulls", written: "{'type':'array','items':'null'}", data: []any{1 << 50}, refusal: "(--max-record-size)"},
	{name: "deep values", written: "['null','Row']", data: []any{bytes.Repeat([]byte{2}, 1<<20)}, refusal: "(--max-depth)"},
	{name: "an endless record", written: "'Row'", refusal: "no way to end"},
	{name: "another codec", written: "'int'", metadata: []any{"avro.codec", "lzo"}, refusal: `its codec "lzo" is not supported`},
	{name: "a wrong checksum", written: "'int'", metadata: []any{"avro.codec", "snappy"}, data: []any{[]byte("\x01\x00\x02abcd")}, refusal: "checksum"},
}

func TestOddFiles(t *testing.T) {
	for _, c := range cases {
		table := tabletest.Table{Format: Format, Properties: c.properties, Wanted: c.wanted}
		if c.read != "" {
			table.Properties = map[string]string{readerSchema.Property: c.read}
		}
		rows, err := table.Read(wire(header(row(c.written), c.metadata...), blockOf(1, wire(c.data...))))
		value := strings.TrimSuffix(strings.TrimPrefix(rows, `{"a":`), "}\n")
		if value != c.value || !strings.Contains(fmt.Sprint(err), cmp.Or(c.refusal, "<nil>")) || len(table.Warnings) != c.warnings {
			t.Errorf("%s: got %s, %v, %q", c.name, value, err, table.Warnings)
		}
	}
}

// counting has the numbers from 0 in blocks of uneven sizes, and returns where each block ends.
func counting(blocks int) (file []byte, rows string, ends map[int]bool) {
	file, ends = header(`"long"`), map[int]bool{}
	for block, n := 0, 0; block < blocks; block++ {
		var data []byte
		for range block % 5 {
			data, rows, n = append(data, wire(n)...), rows+fmt.Sprintf("{\"value\":%d}\n", n), n+1
		}
		ends[len(file)], file = true, append(file, blockOf(block%5, data)...)
	}
	return file, rows, ends
}

func TestEachRecordIsReadOnceAtEverySplitSize(t *testing.T) {
	file, want, _ := counting(12)
	for size := range int64(len(file)) + 1 {
		if rows, err := (&tabletest.Table{Format: Format, SplitSize: size + 1}).Read(file); err != nil || rows != want {
			t.Fatalf("splits of %d bytes: %s%v", size+1, rows, err)
		}
	}
}

func TestDamageIsSeenAtAnySplitSize(t *testing.T) {
	file, _, ends := counting(6)
	for _, size := range []int64{0, 7, 40} {
		table := tabletest.Table{Format: Format, SplitSize: size}
		for at := 1; at < len(file); at++ {
			if _, err := table.Read(file[:at]); (err == nil) != ends[at] {
				t.Fatalf("cut at %d, in splits of %d: %v", at, size, err)
			}
		}
		for end := range ends {
			damaged := bytes.Clone(file)
			damaged[end-1]++
			if _, err := table.Read(damaged); !strings.Contains(fmt.Sprint(err), "sync marker") {
				t.Fatalf("the marker before %d, in splits of %d: %v", end, size, err)
			}
		}
	}
}

func TestABlockThatDecompressesTooFar(t *testing.T) {
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, 1)
	_, _ = w.Write(make([]byte, 1<<20))
	_ = w.Close()
	table := tabletest.Table{Format: Format, Properties: map[string]string{property.MaxDecompressedSize: "64KiB"}}
	_, err := table.Read(wire(header(`"long"`, "avro.codec", "deflate"), blockOf(1<<20, packed.Bytes())))
	if !strings.Contains(fmt.Sprint(err), "limit of 64KiB (--max-decompressed-size)") {
		t.Error(err)
	}
}

func TestAPipeAndThePlacesOfRecords(t *testing.T) {
	file, _, _ := counting(4)
	source, err := Format.Open(context.Background(), &task.Env{Conf: task.NewConf(nil)}, format.File{Stream: bytes.NewReader(file)})
	if err != nil {
		t.Fatal(err)
	}
	reader, err := source.Read(task.Split{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	piece, err := reader.Next()
	if err != nil {
		t.Fatal(err)
	}
	var b format.Batch
	if err := piece.Read(&b); err != io.EOF || b.Len() != 6 || piece.Place(4) != "record 2 of the block at offset 98" {
		t.Error(err, b.Len(), piece.Place(4))
	}
}

func TestSingleValues(t *testing.T) {
	d, err := NewDecoder(row("{'type':'map','values':['null','Row','string']}"), format.Limits{Record: 1 << 20, Decompressed: 1 << 20, Depth: 10})
	if err != nil {
		t.Fatal(err)
	}
	var value datum.Value
	for _, c := range [][]any{
		{`{"a":{"k":{"tag":0,"field0":{"a":{}},"field1":null},"l":null}}`, 2, "k", 1, 0, "l", 0, 0},
		{`{"a":{"m":{"tag":1,"field0":null,"field1":"x"}}}`, 1, "m", 2, "x", 0},
	} {
		data := wire(c[1:]...)
		size, err := d.Decode(append(data, "more"...), &value)
		text, _ := datum.ForType("", d.Type()).NewCoder().AppendValueJSON(nil, d.Type(), &value)
		if err != nil || size != len(data) || string(text) != c[0] {
			t.Errorf("%s in %d bytes, %v", text, size, err)
		}
	}
}

func FuzzFiles(f *testing.F) {
	file, _, _ := counting(4)
	f.Add(`"long"`, "", []byte{2}, file[len(header(`"long"`)):])
	for _, c := range cases {
		if data := wire(c.data...); len(data) < 100 {
			f.Add(row(c.written), c.read, data, header(row(c.written), c.metadata...))
		}
	}
	f.Fuzz(func(t *testing.T, written, read string, data, rest []byte) {
		table := tabletest.Table{Format: Format, Most: 1 << 14, Properties: map[string]string{
			readerSchema.Property: read, property.MaxRecordSize: "64KiB", property.MaxDecompressedSize: "1MiB"}}
		for _, file := range [][]byte{wire(header(written), blockOf(1, data), rest), wire(rest, blockOf(1, data))} {
			if _, err := table.Read(file); err != nil && !strings.HasPrefix(err.Error(), "in: ") {
				t.Errorf("the error does not name the file: %v", err)
			}
		}
	})
}
