package mem

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestLoadWordsAgreesWithItsPlainTwin(t *testing.T) {
	block, err := Alloc(2 * 4096)
	if err != nil {
		t.Fatal(err)
	}
	defer Free(block)
	for i := range block {
		block[i] = byte(i*37) | 1
	}
	for start := range block {
		for end := start; end <= min(start+15, len(block)); end++ {
			if s := String(block[start:end]); CanLoadWords(s) {
				low, high := LoadWords(s)
				if wantLow, wantHigh := Words(block[start:end]); low != wantLow || high != wantHigh {
					t.Fatalf("bytes %d to %d: got %x %x, want %x %x", start, end, low, high, wantLow, wantHigh)
				}
			}
		}
	}
}

func TestFindAllAgreesWithItsPlainTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text, c, gap := make([]byte, random.IntN(700)), byte(random.Uint32()), 1<<random.IntN(8)
		for i := range text {
			if text[i] = byte(random.Uint32()); random.IntN(gap) == 0 {
				text[i] = c
			}
		}
		want := make([]uint32, len(text))
		want = want[:findAllPlain(want, string(text), c)]
		wanted := random.IntN(300)
		room := make([]uint32, wanted+FindSlack+8)
		found := FindAll(room[:wanted+FindSlack], string(text), c)
		if found < min(wanted, len(want)) || found > len(want) || !slices.Equal(room[:found], want[:found]) {
			t.Fatalf("%#x in %x, wanting %d: got %v, want %v", c, text, wanted, room[:found], want)
		}
		if slices.Max(room[wanted+FindSlack:]) != 0 {
			t.Fatalf("%#x in %x: wrote past the %d positions", c, text, wanted+FindSlack)
		}
	}
}

func TestPrefetchChangesNothing(t *testing.T) {
	block, err := Alloc(3<<20 + 1)
	if err != nil {
		t.Fatal(err)
	}
	defer Free(block)
	Prefetch(nil)
	Prefetch([]uintptr{0, Address(&block[len(block)-1]), ^uintptr(0)})
	if !bytes.Equal(block, make([]byte, 3<<20+1)) {
		t.Error("the block is not all zeros")
	}
}

func TestPointerFree(t *testing.T) {
	for _, c := range []struct {
		value                  any
		pointerFree, immutable bool
	}{
		{struct{ A [2]float64 }{}, true, true},
		{struct{ A [2]string }{}, false, true},
		{struct{ A *int }{}, false, false},
		{[]byte{}, false, false},
		{map[int]int{}, false, false},
	} {
		if typ := reflect.TypeOf(c.value); PointerFree(typ) != c.pointerFree || Immutable(typ) != c.immutable {
			t.Errorf("%s: got %t and %t", typ, PointerFree(typ), Immutable(typ))
		}
	}
}

func TestRecycledBlocksStayWithinTheLimit(t *testing.T) {
	stop := Recycle(2 * hugePage)
	var blocks [3][]byte
	for i := range blocks {
		blocks[i], _ = Alloc(hugePage)
		blocks[i][0] = byte(i)
	}
	for _, block := range blocks {
		Free(block)
	}
	again, _ := Alloc(hugePage)
	if again[0] != 2 || spare.size != hugePage {
		t.Errorf("got block %d, and %d bytes are kept", again[0], spare.size)
	}
	stop()
	if Free(again); spare.size != 0 {
		t.Errorf("%d bytes are kept after the end", spare.size)
	}
}
