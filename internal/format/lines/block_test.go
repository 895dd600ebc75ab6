package lines

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// collect returns the offset and size of each line that next gives.
func collect(t *testing.T, all []string, next func() (size int, offset int64, err error)) []string {
	t.Helper()
	for {
		size, offset, err := next()
		if err == io.EOF {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		all = append(all, fmt.Sprint(offset, "+", size))
	}
}

func TestPiecesOfSplitsHoldTheScannersLines(t *testing.T) {
	random, path := rand.New(rand.NewPCG(3, 4)), filepath.Join(t.TempDir(), "t")
	for round := range 120 {
		longest, text := 8, byteOrderMark[:round%2*3]
		if round < 4 {
			longest = 2 * blockSize
		}
		for range 8 {
			text += strings.Repeat("x", random.IntN(longest)) + []string{"\n", "\r\n", "\r", "\n\n", ""}[random.IntN(5)]
		}
		env := &task.Env{FS: storage.Default(), Conf: task.NewConf(map[string]string{property.MaxLineLength: fmt.Sprint(longest * (2 + round%3) / 4)})}
		settings, err := ReadLineSettings(env.Conf)
		if err = cmp.Or(err, os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
		scanner := settings.NewScanner(t.Context(), path, strings.NewReader(text))
		want := collect(t, nil, func() (int, int64, error) { line, offset, err := scanner.Next(); return len(line), offset, err })
		var got []string
		for start, size := 0, len(text)/(1+round%9)+1; start < len(text); start += size {
			split := task.Split{Path: path, Start: int64(start), Length: int64(min(size, len(text)-start))}
			r, err := settings.OpenReader(t.Context(), env, format.File{}, split)
			for p := new(Piece); err == nil; p, err = r.NextPiece() {
				if p.Block != nil {
					got = collect(t, got, func() (int, int64, error) { line, offset, err := p.Next(); return len(line), offset, err })
				}
			}
			if err != io.EOF || r.Close() != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%.80q: %v, not %v", text, got, want)
		}
	}
}
