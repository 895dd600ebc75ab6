package shuffle

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/marfil/marfil/storage"
)

func newTextShuffle(t testing.TB, dir string, memory int64) *Shuffle {
	var files atomic.Int64
	return New(t.Context(), Config{
		Order: Order{Text: true}, Partitions: 1, Memory: memory, Workers: 2, FS: storage.Default(),
		NewPath: func() (string, error) { return filepath.Join(dir, fmt.Sprint(files.Add(1))), nil },
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(s string) []byte { return append([]byte{byte(len(s))}, s...) }

// exported sorts n records of one rank, and returns their chunks.
func exported(t testing.TB, rank Rank, n int, memory int64) (chunks [][]byte) {
	s := newTextShuffle(t, t.TempDir(), memory)
	w := s.NewWriter(0)
	w.SetRank(rank)
	for i := range n {
		must(t, w.Add(text(fmt.Sprintf("key %04d", i*7%1000)), fmt.Appendf(nil, "%016x/%06d", rank.packed(), i)))
	}
	must(t, s.Finish())
	must(t, s.Export(func(_ int, chunk []byte) error {
		chunks = append(chunks, bytes.Clone(chunk))
		return nil
	}))
	must(t, s.Close())
	return chunks
}

func readAll(s *Shuffle) (records []string, err error) {
	if err := s.Finish(); err != nil {
		return nil, err
	}
	for _, slice := range s.Slices(0, BetweenGroups) {
		r := slice.Open()
		for r.Next() {
			records = append(records, string(r.Key())+string(r.Value()))
		}
		if r.Err() != nil {
			return nil, r.Err()
		}
	}
	return records, nil
}

func TestRunsMergeByRankInWhateverOrderTheyArrive(t *testing.T) {
	s := newTextShuffle(t, t.TempDir(), 1<<20)
	// They lie on both sides of what a block's short form holds.
	ranks := []Rank{{0xff00, 0}, {0, 0}, {1, 1 << 16}, {1, 1<<16 - 1}, {1<<32 - 1, 1<<32 - 1}, {2, 0}, {0xfeff, 1}}
	for n, rank := range ranks {
		for i, chunk := range exported(t, rank, 20_000, 64<<10<<n) {
			must(t, s.Import(chunk, i == 0))
		}
	}
	records, err := readAll(s)
	must(t, err)
	must(t, s.Close())
	if len(slices.Compact(records)) != 7*20_000 || !slices.IsSorted(records) {
		t.Errorf("got %d records, sorted: %t", len(records), slices.IsSorted(records))
	}
}

func TestEveryChangedByteIsNoticed(t *testing.T) {
	chunk := exported(t, Rank{}, 5, 1<<20)[0]
	s := newTextShuffle(t, t.TempDir(), 1<<20)
	for i := range chunk {
		changed := bytes.Clone(chunk)
		changed[i] ^= 1
		if s.Import(changed, true) == nil || s.Import(chunk[:i], true) == nil {
			t.Errorf("damage at byte %d went unnoticed", i)
		}
	}
	must(t, s.Close())
}

// FuzzRun gives the records a valid header, so that the parser behind the checksum is reached.
func FuzzRun(f *testing.F) {
	good := exported(f, Rank{}, 5, 1<<20)[0]
	f.Add(good[blockHeaderSize:])
	f.Add([]byte("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01\x00\x00"))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, records []byte) {
		chunk := append([]byte{4: blockVersion, 5: 1, blockHeaderSize - 1: 0}, records...)
		binary.LittleEndian.PutUint32(chunk[9:], uint32(len(records)))
		binary.LittleEndian.PutUint32(chunk, crc32.Checksum(chunk[4:], castagnoli))
		s := newTextShuffle(t, dir, 1<<20)
		defer func() { must(t, s.Close()) }()
		must(t, s.Import(good, true))
		if s.Import(chunk, true) != nil || s.Import(chunk, false) != nil {
			return
		}
		if got, err := readAll(s); err == nil && len(got) < 7 {
			t.Errorf("only %d records came out, with no error", len(got))
		}
	})
}
