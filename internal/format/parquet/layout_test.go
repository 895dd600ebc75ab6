package parquet

import (
	"bytes"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// footerOf returns a file's footer, and what lies before it.
func footerOf(t testing.TB, file []byte) (f footer, pages []byte) {
	start := len(file) - 8 - int(le.Uint32(file[len(file)-8:]))
	_, err := unmarshal(file[start:], &f)
	storagetest.Must(t, err)
	return f, slices.Clip(file[:start])
}

func withFooter(t testing.TB, pages []byte, f footer) []byte {
	encoded, err := marshal(&f)
	storagetest.Must(t, err)
	return append(le.AppendUint32(append(pages, encoded...), uint32(len(encoded))), magic...)
}

// batchOf returns a schema's class, and a batch that add has filled a row at a time.
func batchOf(t testing.TB, schema string, rows int, add func(row int, columns []*column.Vector)) (*datum.Class, *format.Batch) {
	parsed, err := shape.Parse(schema)
	storagetest.Must(t, err)
	b := &format.Batch{Offsets: make([]int64, rows)}
	for _, f := range parsed.Root().Fields {
		b.Columns = append(b.Columns, column.New(f.Type))
	}
	for row := range rows {
		add(row, b.Columns)
	}
	return datum.ForType("Row", parsed.Root()), b
}

func TestGroupsAndPagesDependOnlyOnTheRows(t *testing.T) {
	const rows = groupRows + 9000
	class, all := batchOf(t, "id:i64,few:optional(text),lists:list(bytes)", rows, func(row int, c []*column.Vector) {
		c[0].Ints = append(c[0].Ints, int64(row))
		if row%5 == 0 {
			c[1].AppendNull()
		} else {
			c[1].AppendBytes([]byte("abcdefghijk")[:row%11])
		}
		for range row % 3 {
			c[2].Children[0].AppendBytes(le.AppendUint64(make([]byte, 40, 48), uint64(row)))
		}
		c[2].EndRow()
	})
	var file []byte
	for workers, batchRows := range map[int]int{1: 100_001, 3: 777} {
		writing := withCodec("none")
		writing.Workers, writing.BatchRows = workers, batchRows
		got, err := writing.WriteBatch(class, all)
		if storagetest.Must(t, err); file != nil && !bytes.Equal(got, file) {
			t.Error("the files differ")
		}
		file = got
	}
	f, _ := footerOf(t, file)
	if chunks := f.Groups[0].Chunks; len(f.Groups) != 2 || chunks[0].Meta.DictionaryOffset != 0 || chunks[1].Meta.DictionaryOffset == 0 {
		t.Errorf("%+v", f.Groups)
	}
	reading, row := table(), 0
	reading.SplitSize = int64(len(file) / 7)
	err := reading.Each(file, func(_ *shape.Type, b *format.Batch) error {
		want := all.Slice(row, row+b.Len()).Columns
		if b.Offsets[0] != int64(row) || !slices.Equal(b.Columns[0].Ints, want[0].Ints) || !slices.Equal(b.Columns[1].Nulls[:len(want[1].Nulls)], want[1].Nulls) ||
			!slices.Equal(b.Columns[1].Offsets, want[1].Offsets) || !bytes.Equal(b.Columns[2].Children[0].Data, want[2].Children[0].Data) {
			return fmt.Errorf("the batch at row %d differs", row)
		}
		row += b.Len()
		return nil
	})
	if err != nil || row != rows {
		t.Errorf("%v after %d rows", err, row)
	}
}

func TestLargeValuesMakeSmallGroupsAndBatches(t *testing.T) {
	value := bytes.Repeat([]byte("x"), 500_000)
	class, all := batchOf(t, "v:text", 5090, func(row int, c []*column.Vector) { c[0].AppendBytes(value[:len(value)*(row/5000)]) })
	writing, reading := table(), table()
	writing.BatchRows = 4
	file, err := writing.WriteBatch(class, all)
	storagetest.Must(t, err)
	storagetest.Must(t, reading.Each(file, func(*shape.Type, *format.Batch) error { return nil }))
	if f, _ := footerOf(t, file); len(f.Groups) != 4 || reading.LargestBatch > 5<<20 {
		t.Errorf("%d row groups, and a batch of %d bytes", len(f.Groups), reading.LargestBatch)
	}
	if _, err := table(property.MaxRecordSize, "400KB").Read(file); err == nil || !strings.Contains(err.Error(), "row 5001: the row is over the limit") {
		t.Errorf("got %v", err)
	}
}

func TestWideTablesCostInProportion(t *testing.T) {
	allocated := func(columns int) uint64 {
		var schema []string
		for i := range columns {
			schema = append(schema, fmt.Sprintf("c%d:i32", i))
		}
		class, all := batchOf(t, strings.Join(schema, ","), 3, func(row int, c []*column.Vector) {
			for _, v := range c {
				v.Ints = append(v.Ints, int64(row))
			}
		})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		file, err := table().WriteBatch(class, all)
		storagetest.Must(t, err)
		if got, err := table().Read(file); err != nil || strings.Count(got, ":2") != columns {
			t.Fatalf("%v: %.100s", err, got)
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if narrow, wide := allocated(900), allocated(9000); wide > 14*narrow {
		t.Errorf("%d bytes for 900 columns, and %d for 9,000", narrow, wide)
	}
}

func TestStatistics(t *testing.T) {
	double := func(x float64) string { return string(le.AppendUint64(nil, math.Float64bits(x))) }
	long := strings.Repeat("é", 40)
	for _, c := range []struct{ schema, values, least, greatest string }{
		{"f64", `"NaN" 3 -1.5 "NaN"`, double(-1.5), double(3)},
		{"f64", `0 0 0`, double(math.Copysign(0, -1)), double(0)},
		{"f64", `"NaN"`, "", ""},
		{"u32", `1 4294967295`, "\x01\x00\x00\x00", "\xff\xff\xff\xff"},
		{"i32", `1 -1 1 -1 1 -1 1`, "\xff\xff\xff\xff", "\x01\x00\x00\x00"},
		{"optional(bool)", `true null false`, "\x00", "\x01"},
		{"decimal(4,2)", `"0.01" "-0.01" "1"`, "\xff\xff", "\x00\x64"},
		{"text", `"same-start-b" "é" "same-start-a" ""`, "", "é"},
		{"text", `"same-start-b" "same-start-a" "same-start-c"`, "same-start-a", "same-start-c"},
		{"text", `"a` + long + `"`, "a" + long[:62], "a" + long[:60] + "ê"},
	} {
		file, err := table().Write("x:"+c.schema, `{"x":`+strings.ReplaceAll(c.values, " ", "}\n"+`{"x":`)+"}")
		storagetest.Must(t, err)
		f, _ := footerOf(t, file)
		got := f.Groups[0].Chunks[0].Meta.Statistics.V
		if got.Min.V != c.least || got.Max.V != c.greatest || got.Min.Valid != (c.greatest != "") || int(got.Nulls.V) != strings.Count(c.values, "null") {
			t.Errorf("%s %s: %#v", c.schema, c.values, got)
		}
	}
}

func TestChecksumsAreWrittenAndChecked(t *testing.T) {
	file, err := withCodec("none").Write("x:text", `{"x":"marker"}`)
	storagetest.Must(t, err)
	_, err = table().Read(bytes.Replace(file, []byte("marker"), []byte("marked"), 1))
	if want := "in: column x, page at offset 4: damaged: its checksum is wrong"; fmt.Sprint(err) != want {
		t.Errorf("got %v", err)
	}
}

func TestRawLZ4UnderTheOldNumber(t *testing.T) {
	file, err := withCodec("lz4").Write(sampleSchema, sampleRows)
	storagetest.Must(t, err)
	f, pages := footerOf(t, file)
	for i := range f.Groups[0].Chunks {
		f.Groups[0].Chunks[i].Meta.Codec = spec.Lz4
	}
	f.Metadata = append(f.Metadata, keyValue{Key: "no value"})
	if got, err := table().Read(withFooter(t, pages, f)); got != sampleRows || err != nil {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestOnlyWantedFieldsAreRead(t *testing.T) {
	file, err := withCodec("none").Write("a:text,s:optional({b:text,c:list({d:text,e:i32})})", `{"a":"marker","s":{"b":"marker","c":[{"d":"marker","e":7}]}}`+"\n"+`{"a":"","s":null}`)
	storagetest.Must(t, err)
	reading := table()
	reading.Wanted = "s:optional({c:list({e:i64})})"
	if got, err := reading.Read(bytes.ReplaceAll(file, []byte("marker"), []byte("broken"))); got != `{"s":{"c":[{"e":7}]}}`+"\n"+`{"s":null}`+"\n" || err != nil {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestPyarrowsEncodingsAtEverySplitSize(t *testing.T) {
	var want strings.Builder
	for i := range 700 {
		n := fmt.Sprint(i * i * (1 - i%2*2))
		if i%7 == 0 {
			n = "null"
		}
		list := strings.Join(slices.Repeat([]string{fmt.Sprintf(`"%d"`, i)}, i%3), ",")
		fmt.Fprintf(&want, `{"n":%s,"s":"name%d","l":[%s],"f":%.1f,"b":%t}`+"\n", n, i/3, list, float64(i)/2, i%5 == 0)
	}
	for _, size := range []int64{0, 4, 100, 1001} {
		reading := table()
		reading.SplitSize = size
		if got, err := reading.Read(sample(t, "pyarrow-encodings")); got != want.String() || err != nil {
			t.Errorf("splits of %d: %v\n%.300s", size, err, got)
		}
		if size == 0 && reading.Reads != 1+3 {
			t.Errorf("%d reads for a footer and three row groups", reading.Reads)
		}
	}
}
