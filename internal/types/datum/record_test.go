package datum_test

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

func formCoder(t testing.TB, layout string) *datum.Coder {
	t.Helper()
	s, err := shape.Parse(layout)
	if err != nil {
		t.Fatal(err)
	}
	return datum.ForType("C", s.Root()).NewCoder()
}

var formSamples = [][3]string{
	{"n: i8, a: list(=n, i8), b: text(=n * 2)", "01076869", `{"n":1,"a":[7],"b":"hi"}`},
	{"v: i8, a: i8 if v > 1, b: i8 if v else i16", "000102", `{"v":0,"a":null,"b":258}`},
	{`k: enum(u8){A, B = 5}, a: bool if k == "B", b: bool if k == 5`, "050100", `{"k":"B","a":true,"b":false}`},
	{"enum(i8){A}", "fe", `"-2"`},
	{"a: varint(i32), b: zigzag(i64), c: little(i16)", "ffffffff0f03feff", `{"a":-1,"b":-2,"c":-2}`},
	{"a: offset(i32, -2147483648), b: computed(i32, a << 31)", "80000001", `{"a":1,"b":-2147483648}`},
	{"c: text, v: instance(c)", "0b496e745772697461626c6500000002", `{"c":"IntWritable","v":2}`},
	{"a: flagged(i8), b: repeat{x: i8} until !x", "0109000300", `{"a":[9],"b":[{"x":3},{"x":0}]}`},
	{"type T = {n: i8, kids: list(=n, T), last: i8 if n} T", "010004", `{"n":1,"kids":[{"n":0,"kids":[],"last":null}],"last":4}`},
	{"json{a: i8}", "077b2261223a317d", `{"a":1}`},
	{"protobuf(u8){a: list(i32) = 1, m: map(text, bool) = 2}", "0908011205" + "0a016b1001", `{"a":[1],"m":{"k":true}}`},
	{"thrift(u8){a: optional(list(i16)) = 1}", "0b0f00010600000001000200", `{"a":[2]}`},
}

func TestFormsReadAndWrite(t *testing.T) {
	for _, c := range formSamples {
		coder := formCoder(t, c[0])
		data, _ := hex.DecodeString(c[1])
		if got, err := coder.AppendJSON(nil, data); string(got) != c[2] {
			t.Errorf("%s reads %s, %v; want %s", c[0], got, err, c[2])
		}
		if got, err := coder.FromJSON(nil, []byte(c[2])); !bytes.Equal(got, data) {
			t.Errorf("%s writes %x, %v; want %s", c[0], got, err, c[1])
		}
	}
}

func TestFieldsThatDisagreeAreNotWritten(t *testing.T) {
	for _, c := range [][3]string{
		{"n: i8, a: list(=n, i8)", `{"n":2,"a":[1]}`, "field a: has the length 1, but n is 2"},
		{"v: i8, a: i8 if v > 1", `{"v":1,"a":3}`, "field a: must be null, as it is stored only if v > 1"},
		{"v: i8, a: i8 if v > 1", `{"v":2}`, "field a: cannot be null"},
		{`v: i8, refuse "too new" if v > 1`, `{"v":2}`, "too new"},
		{"v: i8, a: computed(i32, v + 1)", `{"v":2,"a":2}`, "the fields that hold it say 3"},
		{"c: text, v: instance(c)", `{"c":"Text","v":1}`, "but field c says"},
		{"repeat{x: i8} until !x", `[{"x":0},{"x":0}]`, "for the last element, and for no other"},
		{"enum(i8){A}", `"B"`, "not one of the enum's constants"},
		{"zigzag(i32)", `4294967296`, "out of range"},
	} {
		if _, err := formCoder(t, c[0]).FromJSON(nil, []byte(c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s in %s gives %v; want %s", c[1], c[0], err, c[2])
		}
	}
}

// FuzzForms holds that whatever is shown can be written, and is then shown alike.
func FuzzForms(f *testing.F) {
	var coders []*datum.Coder
	for i, c := range formSamples {
		data, _ := hex.DecodeString(c[1])
		coders = append(coders, formCoder(f, c[0]))
		f.Add(uint8(i), data)
	}
	f.Fuzz(func(t *testing.T, layout uint8, data []byte) {
		coder := coders[int(layout)%len(coders)]
		shown, err := coder.AppendJSON(nil, data)
		if err != nil {
			return
		}
		written, err := coder.FromJSON(nil, shown)
		if err != nil && strings.Contains(err.Error(), "prefix") {
			return // a payload can grow
		}
		if again, _ := coder.AppendJSON(nil, written); !bytes.Equal(again, shown) {
			t.Errorf("%x shows as %s, and then as %s, %v", data, shown, again, err)
		}
	})
}
