package jsonl

import (
	"encoding/json"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/marfil/marfil/internal/types/jsonscan"
)

type embedded struct{ E int }

type everything struct {
	S       string `json:"s"`
	Upper   string `json:"S"`
	I       int64  `json:"i,omitempty"`
	Small   int8
	U       uint16
	Big     uint64
	F       float64
	Single  float32
	B       bool
	P       **int
	T       time.Time
	List    []int32
	Kids    []everything
	Next    *everything `json:"a_rather_long_member_name"`
	Map     map[string]int
	Any     any
	Raw     json.RawMessage
	Number  json.Number
	Bytes   []byte
	Pair    [2]int
	Address netip.Addr
	Quoted  struct {
		N int `json:",string"`
	}
	Embeds  struct{ embedded }
	Skipped int `json:"-"`
	Dash    int `json:"-,"` //nolint:staticcheck // this spelling is what is tested
	Kelvin  int
}

var (
	testNames = strings.Fields(`s S i I small U big f single b p t list kids a_rather_long_member_name a_rather_long_member_nane
		map any raw number bytes pair address quoted N embeds E Skipped - Kelvin \u212aelvin \u0073 other`)
	testScalars = strings.Fields(`null true false 0 -0 1 -1 127 128 65536 01 1.0 1.5 -2.5e3 1e400 1e39 1. .5 - 9223372036854775807
		9223372036854775808 -9223372036854775808 12345678901234567890123 "" "x" "12" "é" "a\"b\\\n" "\u00e9\ud83d\ude00" "\ud83d" "\x"
		"2024-01-31T10:00:00.5+01:00" "10.0.0.1" "YWI=" "abcdefghijklmnopq" nul tru [] {}`)
)

func randomJSON(random *rand.Rand, depth int) string {
	space := func() string { return strings.Repeat(" ", random.IntN(12)/11) }
	kind := random.IntN(2 + 3*depth)
	if kind > 1 || depth > 3 {
		return space() + testScalars[random.IntN(len(testScalars))] + space()
	}
	items := make([]string, random.IntN(4))
	for i := range items {
		if items[i] = randomJSON(random, depth+1); kind == 0 || depth == 0 {
			items[i] = space() + `"` + testNames[random.IntN(len(testNames))] + `"` + space() + ":" + items[i]
		}
	}
	if kind == 0 || depth == 0 {
		return "{" + strings.Join(items, ",") + "}"
	}
	return "[" + strings.Join(items, ",") + "]"
}

// agree reports whether the compiled steps took the text, which they may only as encoding/json does.
func agree(t *testing.T, compiled func([]byte, *everything) bool, text string) bool {
	t.Helper()
	roomy := []byte(text + `1"}],"s":"x"}                    `)[:len(text)]
	if valid := jsonscan.Valid(roomy); valid != json.Valid(roomy) && (valid || len(text) < jsonscan.MaxDepth) {
		t.Fatalf("%s: valid is %v", text, valid)
	}
	var got, want everything
	if !utf8.ValidString(text) || !compiled(roomy, &got) {
		return false
	}
	if err := json.Unmarshal([]byte(text), &want); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v, %v", text, got, want, err)
	}
	return true
}

func TestCompiledStepsAgreeWithEncodingJSON(t *testing.T) {
	random, compiled := rand.New(rand.NewPCG(1, 2)), compile[everything]()
	taken, valid := 0, 0
	for range 40_000 {
		text := randomJSON(random, 0)
		if json.Unmarshal([]byte(text), new(everything)) == nil {
			valid++
		}
		if agree(t, compiled, text) {
			taken++
		}
		at := random.IntN(len(text))
		agree(t, compiled, text[:at]+string("{}[]\",: \\0e\t\x01"[random.IntN(13)])+text[at+random.IntN(2):])
	}
	if taken < valid*9/10 {
		t.Errorf("only %d of %d were taken", taken, valid)
	}
}

func FuzzCompiledSteps(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 30 {
		f.Add(randomJSON(random, 0), randomJSON(random, 0))
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		compiled := compile[everything]()
		agree(t, compiled, first)
		agree(t, compiled, second)
	})
}
