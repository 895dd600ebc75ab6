package column_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/tabletest"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

func classOf(t *testing.T, schema string) *datum.Class {
	t.Helper()
	s, err := shape.Parse(schema)
	if err != nil {
		t.Fatal(err)
	}
	return datum.ForType("Row", s.Root())
}

// The compiled steps must agree with a datum.Value, on sound bytes and on damaged ones.
func TestStepsAgreeWithValues(t *testing.T) {
	for seed := range uint64(300) {
		schema, lines := tabletest.Random(seed, 8)
		class, random := classOf(t, schema), rand.New(rand.NewPCG(seed, 2))
		judge := class.NewCoder()
		decode, encode := column.NewDecoder(class, class.NewCoder()), column.NewEncoder(class, class.NewCoder())
		v := column.New(class.Type)
		for line := range strings.Lines(lines) {
			data, err := judge.FromJSON(nil, []byte(line))
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			damaged := bytes.Clone(data)
			damaged[random.IntN(len(data))] ^= 1 << random.IntN(8)
			for _, data := range [][]byte{data, damaged, data[:len(data)-1], append(bytes.Clone(data), 0)} {
				rows := v.Len()
				value, wantErr := judge.Decode(data)
				if err := decode(v, data); (err == nil) != (wantErr == nil) || err != nil && v.Len() != rows {
					t.Fatalf("seed %d, %s: decoding %x gives %v, want %v", seed, schema, data, err, wantErr)
				} else if err != nil {
					continue
				}
				want, wantErr := judge.Append(nil, value)
				copied := column.New(class.Type)
				copied.AppendRows(v, rows, rows+1)
				if got, err := encode(nil, copied, 0); (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want) {
					t.Fatalf("seed %d, %s: %x comes back as %x, %v; want %x, %v", seed, schema, data, got, err, want, wantErr)
				}
			}
		}
	}
}

func TestCast(t *testing.T) {
	for _, c := range []struct{ from, to, rows, want string }{
		{"i64", "i8", "1 -128 128", "row 2: 128 is out of range for i8"},
		{"u64", "i64", "18446744073709551615", "row 0: 18446744073709551615 is out of range for i64"},
		{"i32", "u8", "0 -1", "row 1: -1 is out of range for u8"},
		{"optional(i32)", "i64", "1 null", "row 1: it is NULL or empty, which i64 cannot be; optional(i64) can"},
		{"optional(text)", "optional(f64)", `"1.5" null`, "1.5 null"},
		{"f64", "i32", "2.0 2.5", `row 1: "2.5" is not a valid i32`},
		{"date(days)", "timestamp(us)", `"2024-01-31"`, `"2024-01-31T00:00:00Z"`},
		{"timestamp(us)", "timestamp(s)", `"2024-01-31T00:00:00.5Z"`, "row 0: 2024-01-31T00:00:00.5Z is finer than the field's unit of 1s"},
		{"list(optional(i64))", "list(i16)", "[1,2] [] [3,null]", "row 2: it is NULL or empty, which i16 cannot be; optional(i16) can"},
		{"optional({a_b:i32,c:text})", "optional({AB:i64,d:optional(bool)})", `{"a_b":1,"c":""} null`, `{"AB":1,"d":null} null`},
	} {
		from, to := classOf(t, c.from), classOf(t, c.to)
		v := column.New(from.Type)
		for row := range strings.FieldsSeq(c.rows) {
			var value datum.Value
			if err := errors.Join(from.NewCoder().ParseJSON(from.Type, []byte(row), &value), v.Append(nil, &value)); err != nil {
				t.Fatal(err)
			}
		}
		cast, err := column.NewCast(from.Type, to.Type, nil)
		if err == nil {
			v, err = cast(v)
		}
		var got []string
		if refusal, ok := errors.AsType[*column.RowError](err); ok {
			got = []string{"row", string(rune('0'+refusal.Row)) + ":", err.Error()}
		}
		for row := 0; err == nil && row < v.Len(); row++ {
			var value datum.Value
			err = v.Value(nil, row, &value)
			text, _ := to.NewCoder().AppendValueJSON(nil, to.Type, &value)
			got = append(got, string(text))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s as %s: %s gives %q, %v; want %s", c.from, c.to, c.rows, got, err, c.want)
		}
	}
}
