package jobs

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/marfiltest"
)

func TestWordsAreCutAsStringTokenizerDoes(t *testing.T) {
	const awkward = " \t\n\r\f\v\x00!`\x89\xa0\xff\x1f"
	random := rand.New(rand.NewPCG(1, 2))
	var lines, want, got []string
	for range 2000 {
		line := make([]byte, random.IntN(200))
		for i := range line {
			line[i] = []byte{byte(random.Uint32()), awkward[random.IntN(len(awkward))]}[random.IntN(2)]
		}
		lines = append(lines, string(line))
		want = append(want, strings.FieldsFunc(string(line), func(r rune) bool { return strings.ContainsRune(" \t\n\r\f", r) })...)
	}
	for _, record := range marfiltest.Collect(t, marfil.Map(marfiltest.Lines(lines...), emitWords)) {
		got = append(got, record.Key)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %d words, want %d, or they differ", len(got), len(want))
	}
}
