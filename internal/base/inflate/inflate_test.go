package inflate

import (
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
)

// sample has literals of uneven odds, so that some codes are long, and matches of every reach.
func sample(random *rand.Rand, size, level int) (content, packed []byte) {
	for matches := random.IntN(4); len(content) < size; {
		if len(content) > 0 && random.IntN(8) < matches {
			distance := 1 + random.IntN(min(len(content), 1<<random.IntN(16)))
			for range 3 + random.IntN(1<<random.IntN(10)) {
				content = append(content, content[len(content)-distance])
			}
		}
		content = append(content, byte(random.ExpFloat64()*12))
	}
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, level)
	_, _ = w.Write(content)
	_ = w.Close()
	return content, out.Bytes()
}

func TestWhatTheStandardLibraryWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 150 {
		content, packed := sample(random, random.IntN(1<<random.IntN(19)), i%12-2)
		if got, err := Append([]byte("x"), packed, len(content)); err != nil || string(got) != "x"+string(content) {
			t.Fatalf("sample %d: %d bytes of %d, %v", i, len(got)-1, len(content), err)
		}
		if _, err := Append(nil, packed, len(content)-1); !errors.Is(err, ErrTooLarge) {
			t.Fatalf("sample %d, over the limit: %v", i, err)
		}
		if _, err := Append(nil, packed[:random.IntN(len(packed))], len(content)); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("sample %d, cut short: %v", i, err)
		}
	}
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 24 {
		_, packed := sample(random, 20<<(i%8), i%12-2)
		f.Add(packed)
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		const limit = 1 << 16
		want, wantErr := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(append(packed[:len(packed):len(packed)], 0, 0))), limit+1))
		_, exactErr := io.Copy(io.Discard, io.LimitReader(flate.NewReader(bytes.NewReader(packed)), limit+1))
		got, err := Append(nil, packed, limit)
		if err == nil && (wantErr != nil || !bytes.Equal(got, want)) || err != nil && exactErr == nil && len(want) <= limit {
			t.Fatalf("got %d bytes and %v, want %d and %v", len(got), err, len(want), wantErr)
		}
	})
}
