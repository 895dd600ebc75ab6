package marfil_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/marfiltest"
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
