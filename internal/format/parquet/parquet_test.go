package parquet

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format/scaled"
	"github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/internal/testing/tabletest"
)

const (
	sampleSchema = `id:i64, ok:bool, name:optional(text), price:decimal(25,2), at:timestamp(us,local), ` +
		`lists:optional(list(optional(list({a:i8, b:optional(f32)})))), pairs:map(text,optional(bytes))`
	sampleRows = `{"id":1,"ok":true,"name":null,"price":"-0.05","at":"1969-12-31T23:59:59.999999","lists":null,"pairs":{}}
{"id":2,"ok":false,"name":"","price":"99999999999999999999999.99","at":"2024-01-01T00:00:00","lists":[],"pairs":{"k":null}}
{"id":3,"ok":true,"name":"é","price":"0.00","at":"2024-01-01T00:00:00","lists":[null,[],[{"a":-1,"b":null},{"a":2,"b":0.5}]],"pairs":{"a":"00","b":""}}
`
)

// table takes the names and values of properties in turn.
func table(properties ...string) *tabletest.Table {
	t := &tabletest.Table{Format: Format, Properties: map[string]string{}}
	for i := 0; i < len(properties); i += 2 {
		t.Properties[properties[i]] = properties[i+1]
	}
	return t
}

func withCodec(name string) *tabletest.Table {
	return table(property.Compress, fmt.Sprint(name != "none"), property.CompressCodec, name)
}

func cautious() *tabletest.Table {
	t := table(property.MaxDecompressedSize, "1MiB", property.MaxRecordSize, "1MiB")
	t.Most = 1 << 16
	return t
}

func TestRoundTrip(t *testing.T) {
	for _, codec := range []string{"none", "snappy", "gzip", "zstd", "lz4"} {
		for _, rows := range []string{"", sampleRows, strings.Repeat(sampleRows, 300)} {
			file, err := withCodec(codec).Write(sampleSchema, rows)
			storagetest.Must(t, err)
			if got, err := table().Read(file); got != rows || err != nil {
				t.Errorf("%s: %v: %.900s", codec, err, got)
			}
		}
	}
}

func TestRandomTables(t *testing.T) {
	for seed := range uint64(96) {
		schema, rows := tabletest.Random(seed, []int{1, 9, 99, 99, 99, 99, 99, 4200}[seed%8])
		file, err := table().Write(schema, rows)
		storagetest.Must(t, err)
		if got, err := table().Read(file); got != rows || err != nil {
			t.Fatalf("seed %d, %s: %v\n%.600s\n%.600s", seed, schema, err, got, rows)
		}
	}
}

func TestValuesThatDoNotFit(t *testing.T) {
	for _, c := range []struct{ schema, value, want string }{
		{"decimal(4,2)", `"1.500"`, `"1.50"`},
		{"decimal(4,2)", `"1E1"`, `"10.00"`},
		{"decimal(4,2)", `"0E9999999"`, `"0.00"`},
		{"decimal(4,2)", `"1.505"`, "column x: 1.505 does not fit decimal(4,2)"},
		{"decimal(4,2)", `"100"`, "does not fit"},
		{"decimal(4,2)", `"1E999999999"`, "does not fit"},
		{"timestamp(ms)", `"2024-01-01T00:00:00.0001Z"`, "give it the type timestamp(us)"},
		{"timestamp(ns)", `"1677-09-21T00:12:43.145224192Z"`, "43.145224192Z"},
		{"{y:list(timestamp(sqoop))}", `{"y":["2262-04-01T00:00:00.000000001Z"]}`, "00.000000001Z"},
		{"{y:list(timestamp(sqoop))}", `{"y":["2263-01-01T00:00:00Z"]}`, "column x.y: 2263-01-01T00:00:00Z is out of range"},
	} {
		file, err := table(scaled.Nanoseconds.Property, "true").Write("x:"+c.schema, `{"x":`+c.value+"}")
		got := fmt.Sprint(err)
		if err == nil {
			got, _ = table().Read(file)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s as %s: got %s, want %s", c.value, c.schema, got, c.want)
		}
	}
}

// withoutChecksums zeroes them, so that damage reaches the decoders.
func withoutChecksums(t testing.TB, file []byte) []byte {
	for at := len(magic); at < len(file)-8-int(le.Uint32(file[len(file)-8:])); {
		var h pageHeader
		size, err := unmarshal(file[at:], &h)
		storagetest.Must(t, err)
		// The checksum is the fourth field. A varint may be padded.
		s := skipper{rest: file[at:]}
		for range 3 {
			s.skip(1)
			s.varint()
		}
		i := len(file) - len(s.rest) + 1
		for ; file[i] >= 0x80; i++ {
			file[i] = 0x80
		}
		file[i] = 0
		at += size + int(h.StoredSize)
	}
	return file
}

// otherForms is a file of what our writer never makes: version 2 pages, other
// encodings, a bare repeated field, INT96 and a UUID.
func otherForms(t testing.TB) []byte {
	type row struct {
		Delta  int64            `parquet:"delta,delta"`
		Prefix string           `parquet:"prefix,delta"`
		Length string           `parquet:"length,zstd"`
		Dict   *string          `parquet:"dict,dict,snappy"`
		Split  float64          `parquet:"split,split"`
		Bare   []bool           `parquet:"bare"`
		Old    deprecated.Int96 `parquet:"old"`
		ID     [16]byte         `parquet:"id,uuid"`
	}
	noon := uint64(12 * time.Hour)
	var file bytes.Buffer
	storagetest.Must(t, parquet.Write(&file, []row{
		{-5, "marfil", "a", new("x"), 0.25, []bool{true, false}, deprecated.Int96{uint32(noon), uint32(noon >> 32), 2451545}, [16]byte{15: 1}},
		{9, "marble", "", nil, -1, nil, deprecated.Int96{2: 2440588}, [16]byte{0: 0xab}},
	}))
	return file.Bytes()
}

func TestOtherWritersForms(t *testing.T) {
	const want = `{"delta":-5,"prefix":"marfil","length":"a","dict":"x","split":0.25,"bare":[true,false],"old":"2000-01-01T12:00:00","id":"00000000-0000-0000-0000-000000000001"}
{"delta":9,"prefix":"marble","length":"","dict":null,"split":-1.0,"bare":[],"old":"1970-01-01T00:00:00","id":"ab000000-0000-0000-0000-000000000000"}
`
	if got, err := table().Read(otherForms(t)); got != want || err != nil {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestDamageNeverCostsMuch(t *testing.T) {
	ours, err := withCodec("lz4").Write(sampleSchema, sampleRows)
	storagetest.Must(t, err)
	var before, after runtime.MemStats
	for _, file := range [][]byte{withoutChecksums(t, ours), otherForms(t)} {
		runtime.ReadMemStats(&before)
		for i := range file {
			if _, err := cautious().Read(file[:i]); err == nil {
				t.Errorf("a cut at %d goes unnoticed", i)
			}
			damaged := bytes.Clone(file)
			damaged[i] = 0xff
			_, _ = cautious().Read(damaged)
		}
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > uint64(len(file))<<18 {
			t.Errorf("%d bytes allocated for each damaged file", (after.TotalAlloc-before.TotalAlloc)/uint64(len(file)))
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, codec := range []string{"none", "lz4"} {
		file, err := withCodec(codec).Write(sampleSchema, sampleRows)
		storagetest.Must(f, err)
		f.Add(withoutChecksums(f, file))
	}
	f.Add(otherForms(f))
	f.Fuzz(func(t *testing.T, file []byte) {
		if rows, err := cautious().Read(file); err == nil && rows != "" && !bytes.HasSuffix(file, []byte(magic)) {
			t.Errorf("rows from what is no Parquet file: %s", rows)
		}
	})
}
