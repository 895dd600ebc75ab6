package mem

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMarksAgreeWithALoop(t *testing.T) {
	random, wanted := rand.New(rand.NewPCG(1, 2)), [4]byte{',', 0, 0x80, 0xff}
	text := make([]byte, 64*50)
	want, got, plain := make([]Marks, 50), make([]Marks, 50), make([]Marks, 50)
	for i := range text {
		text[i] = wanted[random.IntN(4)] + byte(random.IntN(3)) - 1
		if j := slices.Index(wanted[:], text[i]); j >= 0 {
			want[i/64][j] |= 1 << (i % 64)
		}
	}
	Mark(got, text, wanted)
	if markPlain(plain, text, wanted); !slices.Equal(got, want) || !slices.Equal(plain, want) {
		t.Errorf("%x and %x, not %x", got[0], plain[0], want[0])
	}
}
