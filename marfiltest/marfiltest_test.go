package marfiltest_test

import (
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/marfiltest"
	"github.com/marfil/marfil/output"
)

func values(numbers ...float64) *marfil.Dataset[string, float64] {
	var records []marfiltest.Record[string, float64]
	for _, n := range numbers {
		records = append(records, marfiltest.Record[string, float64]{Key: "k", Value: n})
	}
	return marfil.Read(marfiltest.Records(records...))
}

func combined(d *marfil.Dataset[string, float64], f func([]float64) float64) *marfil.Dataset[string, float64] {
	reducer := func(key string, values iter.Seq[float64], out *marfil.Emitter[string, float64]) error {
		out.Emit(key, f(slices.Collect(values)))
		return nil
	}
	return marfil.Reduce(d.Combine(reducer), reducer)
}

func TestFoldsAndCombinersMustNotDependOnOrderOrGrouping(t *testing.T) {
	for name, c := range map[string]struct {
		dataset *marfil.Dataset[string, float64]
		want    string
	}{
		"count":          {marfil.Fold(values(1, 1), func(n, _ float64) float64 { return n + 1 }), "grouping"},
		"mean":           {marfil.Fold(values(1, 2), func(a, b float64) float64 { return (a + b) / 2 }), "grouping"},
		"first":          {marfil.Fold(values(1, 2), func(a, _ float64) float64 { return a }), "order"},
		"after a reduce": {marfil.Fold(marfil.Sort(values(1, 1)), func(n, _ float64) float64 { return n + 1 }), "grouping"},
		"sum":            {marfil.Fold(values(0.1, 0.2, 0.3, 1e-7, -0.6), marfil.Sum), ""},
		"combined count": {combined(values(5), func(v []float64) float64 { return float64(len(v)) }), "grouping"},
		"combined max":   {combined(values(1, 3, 2), slices.Max), ""},
	} {
		_, err := marfiltest.Run(t.Context(), c.dataset, marfil.Options{})
		if c.want == "" && err != nil || c.want != "" && (err == nil || !strings.Contains(err.Error(), "depends on the "+c.want)) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNamedOutputs(t *testing.T) {
	long := marfil.NewNamedOutput[string, int]("long", output.Text)
	result, err := marfiltest.Run(t.Context(), marfil.Map(marfiltest.Lines("three", "one", "seven"), func(_ int64, word string, out *marfil.Emitter[string, int]) error {
		if len(word) > 3 {
			long.Emit(out.Task, word, len(word))
		}
		return nil
	}), marfil.Options{})
	want := []marfiltest.Record[string, int]{{Key: "three", Value: 5}, {Key: "seven", Value: 5}}
	if got := marfiltest.Emitted(t, result, long); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}
