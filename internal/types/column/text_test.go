package column_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/writable"
)

func hiveClass(t *testing.T, schema string) *datum.Class {
	t.Helper()
	parsed, err := shape.Parse(schema)
	if err == nil {
		parsed, err = shape.Parse(parsed.Stored())
	}
	if err != nil {
		t.Fatal(err)
	}
	return datum.ForType("", parsed.Root())
}

func serialised(row string) []byte { return append(writable.AppendVLong(nil, int64(len(row))), row...) }

// printedRow returns a row as it comes out of columns, or "bad".
func printedRow(class *datum.Class, decode column.Decoder, row string) string {
	v := column.New(class.Type)
	if decode(v, serialised(row)) != nil {
		return "bad"
	}
	text, _ := column.NewPrinter(class.Type, class.NewCoder())(nil, v, 0)
	return string(text)
}

func TestHiveRowsReachColumnsAsTheyDecode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"\x01", "\x01", "\x01", "|", ":", "\x04", `\N`, "1", "-200", "1.50", "YWI=", " ", "true", "2024-03-04 05:06:07.123456", strings.Repeat("0", 61)}
	for _, fields := range []string{
		"a:text,b:i8,c:f64", "a:timestamp,b:bytes,c:decimal,d:bool", "a:list(text),b:map(text,i32)", "a:{x:text,y:list(bytes)},b:map(i32,list(text))",
	} {
		class := hiveClass(t, `hive("\x01","|",":"){`+fields+"}")
		coder, decode := class.NewCoder(), column.NewDecoder(class, class.NewCoder())
		for range 4000 {
			row, want := "", []byte("bad")
			for range random.IntN(8) {
				row += pieces[random.IntN(len(pieces))]
			}
			if value, err := coder.Decode(serialised(row)); err == nil {
				want, _ = coder.AppendCell(nil, class.Type, value)
			}
			if got := printedRow(class, decode, row); got != string(want) {
				t.Fatalf("%s: %q gives %s, not %s", fields, row, got, want)
			}
		}
	}
}

func TestHiveRowWithItsOwnSeparators(t *testing.T) {
	const fields, row = "{tags:list(text),about:map(text,text),seen:timestamp}", "a|b\x01size:9|fit:slim\x012024-03-04 05:06:07.123456"
	own, usual := hiveClass(t, `hive("\x01","|",":")`+fields), hiveClass(t, "hive"+fields)
	const want = `{"tags":["a","b"],"about":{"size":"9","fit":"slim"},"seen":"2024-03-04T05:06:07.123456"}`
	if got := printedRow(own, column.NewDecoder(own, own.NewCoder()), row); got != want {
		t.Error(got)
	}
	if back, err := own.NewCoder().FromJSON(nil, []byte(want)); string(back) != string(serialised(row)) {
		t.Errorf("%q, %v", back, err)
	}
	rows := [][]byte{serialised(row)}
	if own.DoubtSeparators(rows) != "" || !strings.Contains(usual.DoubtSeparators(rows), "tags has '|'") {
		t.Error(own.DoubtSeparators(rows), usual.DoubtSeparators(rows))
	}
}
