package digest

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// digestOf takes cells as CSV has them, and \N for NULL.
func digestOf(t *testing.T, schema string, cells ...string) Digest {
	t.Helper()
	parsed, err := shape.Parse("optional(" + schema + ")")
	if err != nil {
		t.Fatal(err)
	}
	v := column.New(parsed.Root())
	parse := column.NewParser(v.Type.Elem, datum.ForType("", v.Type).NewCoder())
	for _, cell := range cells {
		if cell == `\N` {
			v.AppendNull()
		} else if err := parse(v, []byte(cell)); err != nil {
			t.Fatal(err)
		}
	}
	var h Hasher
	if err := h.Hash([]*column.Vector{v}, len(cells)); err != nil {
		t.Fatal(err)
	}
	return h.Digest
}

func TestValuesDifferAndOrderDoesNotCount(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for schema, cells := range map[string][]string{
		"text":                      {`\N`, "", " ", "a", "A", "a\x00"},
		"i64":                       {`\N`, "0", "1", "-1", "4294967296"},
		"f64":                       {`\N`, "0", "-0.0", "NaN", "1", "1.0000000000000002"},
		"decimal(9,2)":              {`\N`, "0", "0.01", "-0.01", "1"},
		"timestamp(us)":             {`\N`, "1970-01-01T00:00:00Z", "1970-01-01T00:00:00.000001Z", "1970-01-01T00:00:01Z"},
		"list(optional(text))":      {`\N`, "[]", `[""]`, "[null]", `["",""]`, `["a","b"]`, `["b","a"]`, `["ab"]`},
		"list(list(i32))":           {"[]", "[[]]", "[[],[]]", "[[1],[2]]", "[[1,2]]", "[[1,2],[]]"},
		"map(text,text)":            {`\N`, "{}", `{"a":"b"}`, `{"b":"a"}`, `{"":""}`},
		"list(map(text,list(i32)))": {"[]", "[{}]", `[{"a":[]}]`, `[{"a":[0]}]`},
	} {
		seen := map[uint64]string{}
		for _, cell := range cells {
			sum := digestOf(t, schema, cell).Columns[0]
			if other, found := seen[sum]; found {
				t.Errorf("%s: %q and %q have one digest", schema, cell, other)
			}
			seen[sum] = cell
		}
		whole := digestOf(t, schema, cells...)
		random.Shuffle(len(cells), func(i, j int) { cells[i], cells[j] = cells[j], cells[i] })
		pieces := digestOf(t, schema, cells[:2]...)
		if pieces.Add(digestOf(t, schema, cells[2:]...)); !reflect.DeepEqual(pieces, whole) {
			t.Errorf("%s: shuffled and in two batches, the digest is %v, not %v", schema, pieces, whole)
		}
	}
}

func TestDecimalsGoByValue(t *testing.T) {
	if a, b := digestOf(t, "decimal(9,2)", "1200"), digestOf(t, "decimal(9,2)", "1200.00"); !reflect.DeepEqual(a, b) {
		t.Errorf("%v and %v differ", a, b)
	}
}
