package osfile

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func newBulk(t testing.TB) *bulkWriter {
	file, err := os.Create(filepath.Join(t.TempDir(), "part"))
	if err != nil {
		t.Fatal(err)
	}
	return &bulkWriter{file: file}
}

func TestMappedWritesGiveTheSameFile(t *testing.T) {
	r, data := rand.New(rand.NewPCG(1, 2)), make([]byte, 3*windowSize+5)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, c := range []struct{ plain, failAfter, size int }{
		{0, -1, 0}, {0, -1, len(data)}, {1000, -1, 1000}, {windowSize, -1, 2 * windowSize}, {windowSize + 7, -1, len(data)}, {9, 1, len(data)}, {9, 0, 99},
	} {
		w := newBulk(t)
		_, err := w.Write(data[:c.plain])
		if w.startMapping(); len(w.ahead) == 0 {
			t.Log("this file system takes only plain writes")
		} else if c.failAfter >= 0 {
			unmap(<-w.ahead[c.failAfter])
		}
		for rest := data[c.plain:c.size]; len(rest) > 0 && err == nil; {
			var n int
			n, err = w.Write(rest[:min(len(rest), r.IntN(1<<r.IntN(24)))])
			rest = rest[n:]
		}
		err = errors.Join(err, w.Sync(), w.Close())
		if got, _ := os.ReadFile(w.file.Name()); err != nil || !bytes.Equal(got, data[:c.size]) {
			t.Errorf("%+v: got %d bytes, or others (%v)", c, len(got), err)
		}
	}
}

func TestALostPageIsAnError(t *testing.T) {
	w := newBulk(t)
	if w.startMapping(); !w.nextWindow() {
		return // Only plain writes are made here.
	}
	for _, ready := range w.ahead {
		unmap(<-ready)
	}
	if err := w.file.Truncate(0); err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write([]byte("lost")); err == nil || w.Close() != nil {
		t.Errorf("got %v", err)
	}
}

// BenchmarkWritingInTurn reports how long a gigabyte keeps its writer, when the
// next bytes take a while to come.
func BenchmarkWritingInTurn(b *testing.B) {
	for _, way := range []string{"plain", "mapped"} {
		b.Run(way, func(b *testing.B) {
			var busy time.Duration
			batch := make([]byte, 500_000)
			for b.Loop() {
				w := newBulk(b)
				if way == "mapped" {
					w.startMapping()
				}
				for range 2000 {
					time.Sleep(100 * time.Microsecond)
					start := time.Now()
					if _, err := w.Write(batch); err != nil {
						b.Fatal(err)
					}
					busy += time.Since(start)
				}
				if err := errors.Join(w.Close(), os.Remove(w.file.Name())); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(busy.Seconds()/float64(b.N), "s/GB")
		})
	}
}
