package parquetfile

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

var testLimits = Limits{Page: 1 << 20, Row: 1 << 20, Depth: 100}

const (
	sampleSchema = `id:i64, ok:bool, name:optional(text), price:decimal(25,2), at:timestamp(us,local), ` +
		`lists:optional(list(optional(list({a:i8, b:optional(f32)})))), pairs:map(text,optional(bytes))`
	sampleRows = `{"id":1,"ok":true,"name":null,"price":"-0.05","at":"1969-12-31T23:59:59.999999Z","lists":null,"pairs":{}}
{"id":2,"ok":false,"name":"","price":"99999999999999999999999.99","at":"2024-01-01T00:00:00Z","lists":[],"pairs":{"k":null}}
{"id":3,"ok":true,"name":"é","price":"0.00","at":"2024-01-01T00:00:00Z","lists":[null,[],[{"a":-1,"b":null},{"a":2,"b":0.5}]],"pairs":{"a":"00","b":""}}
`
)

func write(t testing.TB, schema, rows string, options WriterOptions) ([]byte, error) {
	s, err := shape.Parse(schema)
	storagetest.Must(t, err)
	var file bytes.Buffer
	w, err := NewWriter(&file, s.Root().Fields, options)
	storagetest.Must(t, err)
	coder, batch := datum.ForType("Row", s.Root()).NewCoder(), w.NewBatch()
	for row := range strings.Lines(rows) {
		var v datum.Value
		storagetest.Must(t, coder.ParseJSON(s.Root(), []byte(row), &v))
		for i := range v.Items {
			if err := batch.Add(i, coder, &v.Items[i]); err != nil {
				return nil, err
			}
		}
	}
	storagetest.Must(t, w.Write(batch))
	storagetest.Must(t, w.Close())
	return file.Bytes(), nil
}

// read returns the first rows as JSON Lines.
func read(file []byte, most int) (string, error) {
	r, err := NewReader(bytes.NewReader(file), int64(len(file)), testLimits)
	if err != nil {
		return "", err
	}
	var text []byte
	for coder := datum.ForType("Row", r.Type).NewCoder(); most > 0; most-- {
		row, err := r.Next()
		if row == nil || err != nil {
			return string(text), err
		}
		if text, err = coder.AppendValueJSON(text, r.Type, row); err != nil {
			return "", err
		}
		text = append(text, '\n')
	}
	return string(text), nil
}

func TestRoundTrip(t *testing.T) {
	for codec := range writingCodecs {
		for _, rows := range []string{"", sampleRows, strings.Repeat(sampleRows, 300)} {
			file, err := write(t, sampleSchema, rows, WriterOptions{Codec: codec})
			storagetest.Must(t, err)
			if got, err := read(file, 1000); got != rows || err != nil {
				t.Errorf("%s: %v: %.900s", codec, err, got)
			}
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
		{"{y:list(timestamp(sqoop))}", `{"y":["2262-04-01T00:00:00.000000001Z"]}`, "00.000000001Z"},
		{"{y:list(timestamp(sqoop))}", `{"y":["2263-01-01T00:00:00Z"]}`, "column x.y: 2263-01-01T00:00:00Z is out of range"},
	} {
		file, err := write(t, "x:"+c.schema, `{"x":`+c.value+"}", WriterOptions{Nanoseconds: true})
		got := fmt.Sprint(err)
		if err == nil {
			got, _ = read(file, 1)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s as %s: got %s, want %s", c.value, c.schema, got, c.want)
		}
	}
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
	const want = `{"delta":-5,"prefix":"marfil","length":"a","dict":"x","split":0.25,"bare":[true,false],"old":"2000-01-01T12:00:00Z","id":"00000000-0000-0000-0000-000000000001"}
{"delta":9,"prefix":"marble","length":"","dict":null,"split":-1.0,"bare":[],"old":"1970-01-01T00:00:00Z","id":"ab000000-0000-0000-0000-000000000000"}
`
	if got, err := read(otherForms(t), 9); got != want || err != nil {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestDamageNeverCostsMuch(t *testing.T) {
	ours, err := write(t, sampleSchema, sampleRows, WriterOptions{Codec: "lz4"})
	storagetest.Must(t, err)
	var before, after runtime.MemStats
	for _, file := range [][]byte{ours, otherForms(t)} {
		runtime.ReadMemStats(&before)
		for i := range file {
			if _, err := read(file[:i], 9); err == nil {
				t.Errorf("a cut at %d goes unnoticed", i)
			}
			damaged := bytes.Clone(file)
			damaged[i] = 0xff
			_, _ = read(damaged, 9)
		}
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > uint64(len(file))<<18 {
			t.Errorf("%d bytes allocated for each damaged file", (after.TotalAlloc-before.TotalAlloc)/uint64(len(file)))
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, codec := range []string{"none", "lz4"} {
		file, err := write(f, sampleSchema, sampleRows, WriterOptions{Codec: codec})
		storagetest.Must(f, err)
		f.Add(file)
	}
	f.Add(otherForms(f))
	f.Fuzz(func(t *testing.T, file []byte) {
		if rows, err := read(file, 100); err == nil && rows != "" && !bytes.HasSuffix(file, []byte(magic)) {
			t.Errorf("rows from what is no Parquet file: %s", rows)
		}
	})
}
