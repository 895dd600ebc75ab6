package shape_test

import (
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/types/shape"
)

var formSpellings = [][2]string{
	{"n: u8, a: list(= (n + 1) * 2, i8), b: text(=n>>1)", "n:u8,a:list(=(n + 1) * 2,i8),b:text(=n >> 1)"},
	{`v: i8 refuse "new" if v>2||!v a: utf if v&1==1 else text if v<0`, `v:i8,refuse "new" if v > 2 || !v,a:utf if (v & 1) == 1 else text if v < 0`},
	{"h: {n: i8}, s: {h: i8, a: bytes(=h ? ^h.n : 0x10 - 1)}", "h:{n:i8},s:{h:i8,a:bytes(=h ? ^h.n : 16 - 1)}"},
	{`k: enum(i8){A, "b c" = 5, D}, c: utf, x: instance(c) if k != "A"`, `k:enum(i8){A,"b c"=5,D},c:utf,x:instance(c) if k != "A"`},
	{"repeat{a: i8} until a == -1", "repeat{a:i8} until a == -1"},
	{"a: flagged(zigzag(i32)), b: offset(i64, -3), c: computed(i32, b % 2)", "a:flagged(zigzag(i32)),b:offset(i64,-3),c:computed(i32,b % 2)"},
	{"type M = protobuf{m: optional(M) = 1} M", "type M = protobuf(i32){m:optional(M)=1}; M"},
	{"a: json{x: i8}, b: thrift(vint){y: i8 = -1}, c: gzip(i32?, text(rest))", "a:json(vint,{x:i8}),b:thrift(vint){y:i8=-1},c:gzip(i32?,text(rest))"},
}

func TestFormsPrintOneSpellingAsVersion2(t *testing.T) {
	for _, c := range formSpellings {
		for _, text := range []string{c[0], c[1], shape.Indent(c[1] + strings.Repeat(" ", 100))} {
			if s, err := shape.Parse(text); err != nil || s.Stored() != "version 2; "+c[1] {
				t.Errorf("%q gives %v, %v; want %s", text, s, err, c[1])
			}
		}
	}
}

func TestNewWordsKeepTheirMeaningInVersion1(t *testing.T) {
	const text = "type json = {if:i8,else:i8}; type enum = list(json); refuse:enum,if:json,until:i8"
	if s, err := shape.Parse(text); err != nil || s.Stored() != "version 1; "+text {
		t.Errorf("got %v, %v", s, err)
	}
}

func TestAViewStandsAlone(t *testing.T) {
	s, err := shape.Parse("n: i8, a: list(=n, {b: text(=n), c: i16 if n else vlong}) if n > 0, d: gzip(i32?, bytes(rest))")
	if want := "n:i8,a:optional(list({b:text,c:i64})),d:optional(bytes)"; err != nil || s.Root().Logical().String() != want {
		t.Errorf("got %v, %v; want %s", s.Root().Logical(), err, want)
	}
}

func TestFormsNameThePlaceAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"a: i8 if b, b: i8":                    `column 10: there is no earlier field "b"`,
		"n: i8, a: bytes(=n-1)":                "put spaces around a minus sign",
		"n: i8, a: oneof{x: bytes(=n)}":        "no earlier field",
		"n: f32, a: i8 if n":                   "neither a whole number",
		"n: text, a: i8 if n > 1":              "can only be compared with other text",
		"n: i8, a: i8 if n else text":          "same kind of values",
		"n: i8, a: instance(n)":                "cannot name a class",
		"little(vint)":                         "little takes one of",
		"enum(i8){A, A}":                       "is taken",
		"protobuf{a: i32 = 1, b: i32 = 1}":     "number 1 is taken",
		"type A = gzip(i32, A) A":              "contains itself",
		"type A = {n: i8, a: A, b: i8 if n} A": "contains itself",

		"n: i8, a: i8 if " + strings.Repeat("(", 5000): "more than 2000 parts",
	} {
		if _, err := shape.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}
