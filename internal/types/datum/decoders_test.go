package datum_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/seqfile"
)

const (
	hbaseResult = "org.apache.hadoop.hbase.client.Result"
	vector      = "org.apache.mahout.math.VectorWritable"
	crawlDatum  = "org.apache.nutch.crawl.CrawlDatum"
	content     = "org.apache.nutch.protocol.Content"
	parseText   = "org.apache.nutch.parse.ParseText"
	parseData   = "org.apache.nutch.parse.ParseData"
)

// decoderForms are written from the producers' layouts, for the variants that no public file has.
var decoderForms = []form{
	{hbaseResult, "00000000", `{"form":"keyvalue","cells":[],"stale":null,"partial":null}`},
	{hbaseResult, "0000001c 00000018 0000000f 00000001 0001'r' 01'f' 'q' 0000000000000009 0c ff",
		`{"form":"keyvalue","cells":[{"row":"r","family":"f","qualifier":"q","timestamp":9,"type":"DeleteColumn","value":{"$hex":"ff"},"tags":null}],"stale":null,"partial":null}`},
	{hbaseResult, "17 0a13 0a01'r' 1201'f' 1a01'q' 2009 2804 3201'v' 3a0107 2001",
		`{"form":"protobuf","cells":[{"row":"r","family":"f","qualifier":"q","timestamp":9,"type":"Put","value":"v","tags":"07"}],"stale":true,"partial":null}`},
	{hbaseResult, "02 1003", `{"$hex":"021003"}`},
	{vector, "0e ac02 02 03 3fc00000 8001 40000000 0001'n'", `{"name":"n","size":300,"sequential":true,"lax":true,"indices":[3,131],"values":[1.5,2.0]}`},
	{vector, "00 09 02 08 3ff8000000000000 01 4000000000000000", `{"name":null,"size":9,"sequential":false,"lax":false,"indices":[8,1],"values":[1.5,2.0]}`},
	{"org.apache.mahout.clustering.classify.WeightedVectorWritable", "03 00 3ff0000000000000",
		`{"vector":{"name":null,"size":0,"sequential":true,"lax":false,"indices":null,"values":[]},"weight":1.0}`},
	{crawlDatum, "06 02 0000000000000000 01 0000003c 3f800000 0000000000000000 01ab 01 00000001 00 8382 05'_ngt_' 0000010000000000",
		`{"version":6,"status":2,"fetch_time":"1970-01-01T00:00:00Z","retries":1,"interval_seconds":60,"interval_days":null,"score":1.0,"modified_time":"1970-01-01T00:00:00Z","signature":"ab","metadata":{"_ngt_":1099511627776}}`},
	{content, "ffffffff 01'u' 01'b' 00000003'<p>' 09'text/html' 00000001 01'k' 00000001 01'v'",
		`{"version":-1,"url":"u","base":"b","content":"<p>","content_type":"text/html","metadata":{"k":["v"]},"compressed":null}`},
	{parseText, "02 02'hi'", `{"version":2,"text":"hi","compressed":null}`},
	{parseData, "05 02010000 00000001 00000001'x' 01't' 00000001 01'u' 01'a' 00000000 00000000",
		`{"version":5,"status":{"version":2,"major":1,"minor":0,"args":["x"]},"title":"t","link_metadata":false,"outlinks":[{"url":"u","anchor":"a","metadata":null}],"content_metadata":{},"parse_metadata":{}}`},
	{parseData, "05 02010000 ffffffff 01't' 00000001 01'u' 01'a' 01 00 00000001 8c01'k' 8c01'v' 00000000 00000000",
		`{"version":5,"status":{"version":2,"major":1,"minor":0,"args":null},"title":"t","link_metadata":true,"outlinks":[{"url":"u","anchor":"a","metadata":{"k":"v"}}],"content_metadata":{},"parse_metadata":{}}`},
}

func compressed[W io.WriteCloser](t testing.TB, newWriter func(io.Writer, int) (W, error), plain []byte) []byte {
	var stream bytes.Buffer
	w, _ := newWriter(&stream, gzip.BestSpeed)
	if _, err := w.Write(plain); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(stream.Len())), stream.Bytes()...)
}

func TestNutchsCompressedForms(t *testing.T) {
	page := compressed(t, zlib.NewWriterLevel, unhex(t, "01 0001'u' 0001'b' 00000003'<p>' 0001't' 00000001 0001'k' 00000001 0001'v'"))
	if got := roundTrip(t, classOf(t, content), page); !strings.HasPrefix(got, `{"version":1,"url":"u","base":"b","content":"<p>","content_type":"t","metadata":{"k":["v"]},"compressed":"78`) {
		t.Error(got)
	}
	class := classOf(t, parseText)
	text := roundTrip(t, class, append([]byte{1}, compressed(t, gzip.NewWriterLevel, []byte("old words"))...))
	edited, err := class.NewCoder().FromJSON(nil, []byte(strings.Replace(text, `"old words"`, `"new words"`, 1)))
	if err != nil || !strings.Contains(roundTrip(t, class, edited), `"text":"new words"`) {
		t.Errorf("an edit to %s is lost: %v", text, err)
	}
	bomb := classOf(t, parseText)
	bomb.Limits.Size = 1000
	err = bomb.Descriptor().Check(append([]byte{1}, compressed(t, gzip.NewWriterLevel, make([]byte, 1001))...))
	if err == nil || !strings.Contains(err.Error(), "more than the limit of 1000 bytes") {
		t.Errorf("a bomb gives %v", err)
	}
}

// jsonLines returns a file's records as "key value", having checked the way back.
func jsonLines(t *testing.T, path string, given *shape.Schema) (lines []string) {
	t.Helper()
	r, err := seqfile.OpenRaw(t.Context(), path, seqfile.ReaderOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close() //nolint:errcheck // only read
	key, _ := datum.Resolve(r.Header().KeyClass, "", shape.New(nil, given.Bindings()...))
	value, _ := datum.Resolve(r.Header().ValueClass, "", given)
	for k, v := range r.All() {
		lines = append(lines, roundTrip(t, key, []byte(k))+" "+roundTrip(t, value, []byte(v)))
	}
	if r.Err() != nil {
		t.Fatal(r.Err())
	}
	return lines
}

func TestPublicFiles(t *testing.T) {
	for _, c := range []struct {
		file, schema string
		records      int
		first        string
	}{
		{"hbase-export-094.seq", "", 5, `"row":"r1","family":"f1","qualifier":"c1","timestamp":1383766761171,"type":"Put","value":"val1"`},
		{"hbase-export-protobuf.seq", "", 3, `"row":"row1","family":"cf","qualifier":"","timestamp":1529523011838,"type":"Put","value":"one"`},
		{"mahout-dense-vectors.seq", "", 4, `"size":4,"sequential":true,"lax":false,"indices":null,"values":[0.7,0.1,0.1,0.3]`},
		{"mahout-label-index.seq", "", 4, `"/Cat1/" {"name":null,"size":4`},
		{"mahout-string-tuple.seq", "", 22, `["__WT","fantasy","fellowship"] 0.2198261180016011`},
		{"nutch-crawl-fetch.map/data", "", 61, `"Content-Type":"text/html","_pst_":{"$class":"org.apache.nutch.protocol.ProtocolStatus","value":{"version":2,"code":1,`},
		{"nutch-crawldb.map/data", "", 10, `"status":5,"fetch_time":"2018-08-22T13:53:03.707Z","retries":0,"interval_seconds":604800`},
		{"nutch-parse-data.seq", "", 1, `"title":"Apache Nutch™ -","link_metadata":true,"outlinks":[{"url":"http://nutch.apache.org/index.html","anchor":"Apache"`},
		{"nutch-v3-crawl-fetch.map/data", "", 18, `"interval_days":30.0,"score":1.0135136,"modified_time":"1970-01-01T00:00:00Z","signature":"9a8943f894f541dd1a0551e0a438517e"`},
		{"nutch-v3-crawl-parse.seq", "", 75, `"http://www.apache.org/" {"version":4,"status":0,"fetch_time":"2006-09-19T18:36:40.17Z"`},
		{"nutch-v3-parse-data.seq", "", 1, `"CharEncodingForConversion":["windows-1252"]}}`},
		{"flume-events.seq", "flume", 5, `port=9000","time":"2009-11-04T19:06:12.583Z","priority":3,"nanos":5473648926905,"host":"soundwave"`},
		{"gobblin-state.seq", "gobblin", 3, `"s1" {"k1":"v1"}`},
		{"embulk-custom-struct.seq", "embulk", 2, `"byte":98,"short":99,"int":100,"long":101,"float":102.0,"double":103.0,"vint":104,"vlong":105,"string":"106"`},
		{"xorlev-custom-complex.seq", "complex", 1000, `"small":12,"medium":563,"attributes":{"dbzstkvxqdxsuw":"kzozedbpxhjhsmmctbmaobwzpkwhw"`},
		{"hive-kv1.seq", "hive-kv1", 500, `0 {"key":238,"value":"val_238"}`},
	} {
		t.Run(c.file, func(t *testing.T) {
			var given *shape.Schema
			if c.schema != "" {
				given = exampleSchema(t, c.schema)
			}
			lines := jsonLines(t, testenv.PublicFiles(t, c.file), given)
			if len(lines) != c.records || !strings.Contains(lines[0], c.first) || strings.Contains(strings.Join(lines, ""), "$hex") {
				t.Errorf("%d records, some perhaps in hex; the first is %.600s", len(lines), lines[0])
			}
		})
	}
}

func exampleSchema(t *testing.T, name string) *shape.Schema {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(t), "examples", "schemas", name+".schema"))
	if err != nil {
		t.Fatal(err)
	}
	s, err := shape.Parse(string(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSqoopSample(t *testing.T) {
	class, _ := datum.Resolve("orders", "", exampleSchema(t, "sqoop-orders"))
	data := unhex(t, "00 00000007 01 00 00000002 01 00000000000004e2 00 0000018d5cd0bc00 00 0000018d5fc40bdb 0754d4c0 00 01")
	want := `{"id":7,"customer":null,"total":"12.50","ordered":"2024-01-31","updated":"2024-01-31T13:45:00.123Z","paid":true}`
	if got := roundTrip(t, class, data); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestVectorFilesSurviveJSON(t *testing.T) {
	files, _ := filepath.Glob(testenv.Vectors(t, "seq", "*.seq"))
	if len(files) < 100 {
		t.Fatalf("only %d vectors", len(files))
	}
	for _, file := range files {
		jsonLines(t, file, nil)
	}
}

// TestSchemasAgreeWithHadoop gives each built-in class's layout to a class of
// another name, so that the generic code must print, hash and order it.
func TestSchemasAgreeWithHadoop(t *testing.T) {
	type vectorLine struct {
		Class, Hex, A, B           string
		HashCode                   *int32
		ToString, ToStringShortest *string
		CompareTo                  int
	}
	checked := 0
	for _, name := range []string{"writables.jsonl", "compare.jsonl"} {
		text, err := os.ReadFile(testenv.Vectors(t, name))
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(text) {
			var v vectorLine
			if err := json.Unmarshal(line, &v); err != nil {
				t.Fatal(err)
			}
			layout, ok := shape.Builtin(v.Class)
			if !ok || layout.Kind == shape.Decoder {
				continue
			}
			checked++
			d := datum.ForType("Sample", layout).Descriptor()
			if v.HashCode == nil {
				if got := d.Compare(unhex(t, v.A), unhex(t, v.B)); got != v.CompareTo {
					t.Errorf("%s compares as %d", line, got)
				}
				continue
			}
			if v.ToStringShortest != nil {
				v.ToString = v.ToStringShortest
			}
			printed, _ := d.AppendString(nil, unhex(t, v.Hex))
			if got := fmt.Sprint(d.Hash(unhex(t, v.Hex)), " ", string(printed)); got != fmt.Sprint(*v.HashCode, " ", *v.ToString) {
				t.Errorf("%s gives %s", line, got)
			}
		}
	}
	if checked < 400 {
		t.Errorf("only %d vectors", checked)
	}
}
