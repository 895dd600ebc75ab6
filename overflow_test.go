package marfil_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/marfiltest"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/task"
)

func TestAFoldThatOverflowsSortsEachKeyFewTimes(t *testing.T) {
	type place struct {
		Name   string
		Number int32
	}
	sum := func(n int32) int32 { return n }
	t.Run("int", func(t *testing.T) { overflow(t, sum, sum, marfil.Sum, sum) })
	t.Run("text", func(t *testing.T) {
		overflow(t, func(n int32) string { return fmt.Sprintf("%0*d", n%30, n) }, sum, marfil.Sum, sum)
	})
	t.Run("long fields", func(t *testing.T) {
		long := func(n int32) int { return int(n%64/63) * (245 + int(n/64%16)) }
		overflow(t, func(n int32) string { return fmt.Sprintf("%0*d", long(n), n) }, func(n int32) place { return place{strings.Repeat("x", long(n)), n} },
			func(a, b place) place { return place{max(a.Name, b.Name), a.Number + b.Number} }, func(v place) int32 { return v.Number })
	})
	t.Run("struct and slice", func(t *testing.T) {
		overflow(t, func(n int32) place { return place{"p", n} }, func(n int32) []int32 { return []int32{n} },
			func(a, b []int32) []int32 { a[0] += b[0]; return a }, func(v []int32) int32 { return v[0] })
	})
}

func overflow[K comparable, V any](t *testing.T, key func(int32) K, value func(int32) V, fold func(a, b V) V, total func(V) int32) {
	const keys, records, inputs = 30_000, 400_000, 4
	draw := func(input uint64, use func(K, int32)) {
		r := rand.New(rand.NewPCG(3, input))
		for range records / inputs {
			use(key(r.Int32N(keys)), r.Int32N(100))
		}
	}
	want := map[K]int32{}
	var emitted []task.Source[K, V]
	for input := range uint64(inputs) {
		draw(input, func(k K, n int32) { want[k] += n })
		emitted = append(emitted, marfil.Map(marfiltest.Lines(""), func(_ int64, _ string, out *marfil.Emitter[K, V]) error {
			draw(input, func(k K, n int32) { out.Emit(k, value(n)) })
			return nil
		}))
	}
	dir := t.TempDir()
	result, err := marfiltest.Run(t.Context(), marfil.Fold(marfil.Union(emitted[0], emitted[1:]...), fold), marfil.Options{Workers: 3, Memory: 2 << 20, TempDir: dir})
	if got := result.Records; err != nil || len(got) != len(want) || slices.ContainsFunc(got, func(r marfiltest.Record[K, V]) bool { return total(r.Value) != want[r.Key] }) {
		t.Fatalf("got %d of %d keys, or a wrong sum (%v)", len(got), len(want), err)
	}
	if c := result.Counters; c["MAP_OUTPUT_RECORDS"] != records || c["REDUCE_INPUT_RECORDS"] > records/4 || c["REDUCE_INPUT_RECORDS"] != c["COMBINE_OUTPUT_RECORDS"] {
		t.Errorf("the counters are %v", c)
	}
	wantEmpty(t, dir)
}

// With more memory, the heavy key's bucket is no longer sorted, and then the whole side fits.
func TestAJoinIsTheSameWhetherOrNotItFits(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	side := func(n int) (records []marfiltest.Record[string, int64], sums map[string][2]int64) {
		sums = map[string][2]int64{}
		for range n {
			key, value := fmt.Sprintf("%0*d", r.IntN(2)*r.IntN(2)*300, r.IntN(4000)), r.Int64N(1000)
			if len(records) < 100 {
				key = strings.Repeat("heavy", 200)
			}
			records, sums[key] = append(records, marfiltest.Record[string, int64]{Key: key, Value: value}), [2]int64{sums[key][0] + 1, sums[key][1] + value}
		}
		return records, sums
	}
	lefts, leftSums := side(4000)
	rights, rightSums := side(4000)
	joined := marfil.Fold(marfil.FullJoin(marfiltest.Records(lefts...), marfiltest.Records(rights...), func(key string, l, r *int64, out *marfil.Emitter[string, int64]) error {
		for _, value := range []*int64{l, r} {
			if value != nil {
				out.Emit(key, *value)
			}
		}
		return nil
	}), marfil.Sum)
	keys := maps.Clone(leftSums)
	maps.Copy(keys, rightSums)
	var want strings.Builder
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		l, r := leftSums[key], rightSums[key]
		fmt.Fprintf(&want, "%s\t%d\n", key, l[1]*max(r[0], 1)+r[1]*max(l[0], 1))
	}
	ways := map[[2]bool]bool{}
	for memory := int64(100 << 10); memory < 3<<20; memory += memory / 8 {
		dir, temp := newOutput(t), t.TempDir()
		result := run(t, marfil.Write(joined, output.Text(dir)), marfil.Options{Workers: 1 + r.IntN(3), Memory: memory, TempDir: temp})
		if readDir(t, dir)["part-r-00000"] != want.String() {
			t.Fatalf("wrong in %d bytes", memory)
		}
		ways[[2]bool{result.Counters["SPILLED_RECORDS"] >= 8000, result.Counters["REDUCE_INPUT_GROUPS"] > int64(len(keys))}] = true
		wantEmpty(t, temp)
	}
	if len(ways) != 3 {
		t.Errorf("whether the join spilled, and sorted: %v", ways)
	}
}
