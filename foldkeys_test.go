package marfil_test

import (
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/marfiltest"
	"github.com/marfil/marfil/output"
)

// Ints and longs have their own ways into a fold's table and through the sort.
func TestNumberKeysOfEverySize(t *testing.T) {
	t.Run("int", foldNumbers[int32])
	t.Run("long", foldNumbers[int64])
}

func foldNumbers[K int32 | int64](t *testing.T) {
	r, want := rand.New(rand.NewPCG(1, 2)), map[K]int{}
	var records []marfiltest.Record[K, []K]
	for range 100_000 {
		key := K(int64(r.Uint64()) >> r.IntN(64))
		records = append(records, marfiltest.Record[K, []K]{Key: key, Value: []K{key}})
		want[key]++
	}
	longer := func(a, b []K) []K { return append(a, b...) }
	for _, memory := range []int64{1 << 20, 256 << 20} {
		twice := marfil.Fold(marfil.Fold(marfiltest.Records(records...), longer), longer)
		result, err := marfiltest.Run(t.Context(), twice, marfil.Options{Workers: 2, Memory: memory})
		if err != nil || len(result.Records) != len(want) {
			t.Fatalf("got %d keys, want %d: %v", len(result.Records), len(want), err)
		}
		for i, key := range slices.Sorted(maps.Keys(want)) {
			if got := result.Records[i]; got.Key != key || !slices.Equal(got.Value, slices.Repeat([]K{key}, want[key])) {
				t.Fatalf("record %d is %v, want %d times %d", i, got, want[key], key)
			}
		}
	}
}

// The table multiplies a key by the golden ratio, so multiples of its inverse share a slot.
func TestKeysThatCollideStillFold(t *testing.T) {
	const inverse, n = -0x0e217c1e66c88cc3, 60_000
	keys := marfil.Map(marfiltest.Lines(""), func(_ int64, _ string, out *marfil.Emitter[int64, int32]) error {
		for i := range int64(4 * n) {
			out.Emit(i%n*inverse, 1)
		}
		return nil
	})
	result, err := marfiltest.Run(t.Context(), marfil.Fold(keys, marfil.Sum), marfil.Options{Workers: 1})
	if got := result.Records; err != nil || len(got) != n || slices.ContainsFunc(got, func(r marfiltest.Record[int64, int32]) bool { return r.Value != 4 }) {
		t.Errorf("got %d keys, or a wrong count (%v)", len(got), err)
	}
	// The table is emptied once, when it changes its hash.
	if passed := result.Counters["COMBINE_OUTPUT_RECORDS"]; passed <= n || passed > n+1000 {
		t.Errorf("the table passed on %d records for %d keys", passed, n)
	}
}

// A struct's fields go straight into a slot if they are short enough, and by another way if not.
func TestStructKeysOfEverySize(t *testing.T) {
	type key struct {
		First  string
		Number int32
		Second string
		Long   int64
	}
	r := rand.New(rand.NewPCG(7, 8))
	text := strings.Repeat("ab\x00", 4000) // across pages of memory
	word := func() string { return text[r.IntN(len(text)-20):][:r.IntN(19)] }
	var records []marfiltest.Record[key, int32]
	for range 60_000 {
		records = append(records, marfiltest.Record[key, int32]{Key: key{word(), -r.Int32N(2), word(), r.Int64N(2) << 40}, Value: r.Int32()})
	}
	options := marfil.Options{Workers: 1}
	got, err := marfiltest.Run(t.Context(), marfil.Fold(marfiltest.Records(records...), marfil.Sum), options)
	want, wantErr := marfiltest.Run(t.Context(), marfil.Reduce(marfiltest.Records(records...), add), options)
	if err != nil || wantErr != nil || !slices.Equal(got.Records, want.Records) {
		t.Fatalf("got %d keys, want %d, or other sums (%v, %v)", len(got.Records), len(want.Records), err, wantErr)
	}
	if c := got.Counters; c["MAP_OUTPUT_BYTES"] != want.Counters["MAP_OUTPUT_BYTES"] || c["COMBINE_OUTPUT_RECORDS"] != int64(len(want.Records)) {
		t.Errorf("the fold counts %v, and the reduce %v", c, want.Counters)
	}
}

func TestNoKindOfKeyIsFoldedAfterAReject(t *testing.T) {
	emitAfterReject(t, "text")
	emitAfterReject(t, int32(1))
	emitAfterReject(t, struct{ Name string }{"struct"})
	emitAfterReject(t, 1.5)
}

func emitAfterReject[K any](t *testing.T, key K) {
	ones := marfil.MapSplits(marfiltest.Lines("good", "bad", "good"), func(lines iter.Seq2[int64, string], out *marfil.Emitter[K, int32]) error {
		for _, line := range lines {
			if line == "bad" {
				out.Reject(errBroken)
			}
			out.Emit(key, 1)
		}
		return nil
	})
	dir := newOutput(t)
	run(t, marfil.Write(marfil.Fold(ones, marfil.Sum), output.Text(dir)), marfil.Options{SkipBad: 1})
	if got := readDir(t, dir)["part-r-00000"]; !strings.HasSuffix(got, "\t2\n") {
		t.Errorf("got %q", got)
	}
}
