package shuffle

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNumbersSortStablyWhicheverBitsVary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		mask := (uint64(1)<<random.IntN(16) - 1) << (8 + random.IntN(41))
		mask |= (uint64(1)<<random.IntN(16) - 1) << (8 + random.IntN(41))
		entries := make([]entry, 1+random.IntN(5000))
		for i := range entries {
			entries[i] = entry{random.Uint64()&mask | prefixBytes, uint64(i)}
		}
		want := slices.SortedStableFunc(slices.Values(entries), func(a, b entry) int { return cmp.Compare(a.prefix, b.prefix) })
		sorter := radixSorter{scratch: make([]entry, len(entries))}
		if sorter.sort(entries, 0); !slices.Equal(entries, want) {
			t.Fatalf("%d entries that vary in %016x are out of order", len(entries), mask)
		}
	}
}
