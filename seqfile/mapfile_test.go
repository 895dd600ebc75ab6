package seqfile_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/seqfile"
)

func TestMapFileVectorLookUps(t *testing.T) {
	var want struct {
		Lookups []struct {
			Key    int32
			Get    *string
			After  *int32 `json:"closest_after"`
			Before *int32 `json:"closest_before"`
		}
	}
	check(t, json.Unmarshal(readFile(t, testenv.Vectors(t, "seq", "mapfile.lookups.json")), &want))
	m, err := seqfile.OpenMap[int32, string](t.Context(), testenv.Vectors(t, "seq", "mapfile"), seqfile.ReaderOptions{})
	check(t, err)
	for _, c := range want.Lookups {
		if value, found, err := m.Get(c.Key); err != nil || !matches(value, found, c.Get) {
			t.Errorf("Get(%d) = %q, %t, %v", c.Key, value, found, err)
		}
		if key, _, found, err := m.AtOrAfter(c.Key); err != nil || !matches(key, found, c.After) {
			t.Errorf("AtOrAfter(%d) = %d, %t, %v", c.Key, key, found, err)
		}
		if key, _, found, err := m.AtOrBefore(c.Key); err != nil || !matches(key, found, c.Before) {
			t.Errorf("AtOrBefore(%d) = %d, %t, %v", c.Key, key, found, err)
		}
	}
	check(t, m.Close())
}

func matches[T comparable](got T, found bool, want *T) bool {
	return found == (want != nil) && (!found || got == *want)
}

func TestMapWriterReproducesVector(t *testing.T) {
	data := readFile(t, testenv.Vectors(t, "seq", "mapfile", "data"))
	r, err := seqfile.NewReader[int32, string](bytes.NewReader(data), seqfile.ReaderOptions{})
	check(t, err)
	dir := t.TempDir()
	w, err := seqfile.CreateMap[int32, string](t.Context(), dir, seqfile.WriterOptions{Marker: r.Header().Marker})
	check(t, err)
	for key, value := range r.All() {
		check(t, w.Write(key, value))
	}
	if err := w.Write(0, "late"); err == nil || !strings.Contains(err.Error(), `"0" follows "867"`) {
		t.Errorf("a key out of order gave %v", err)
	}
	check(t, w.Close())
	if !bytes.Equal(readFile(t, filepath.Join(dir, "data")), data) {
		t.Error("the data differs from Hadoop's")
	}
	if got, want := indexOf(t, dir), indexOf(t, testenv.Vectors(t, "seq", "mapfile")); !slices.Equal(got, want) {
		t.Errorf("the index is %x, Hadoop's %x", got, want)
	}
}

func indexOf(t *testing.T, dir string) []record {
	return rest(open(t, readFile(t, filepath.Join(dir, "index"))))
}

func TestMapFileAgreesWithSlice(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		keys := rapid.SliceOfN(rapid.Int32Range(-20, 20), 0, 80).Draw(rt, "keys")
		slices.Sort(keys)
		options := drawOptions(rt)
		options.IndexInterval = rapid.IntRange(1, 20).Draw(rt, "index interval")
		dir := t.TempDir()
		w, err := seqfile.CreateMap[int32, int64](t.Context(), dir, options)
		check(t, err)
		for i, key := range keys {
			check(t, w.Write(key, int64(i)))
		}
		check(t, w.Close())
		written := indexOf(t, dir)
		check(t, seqfile.RebuildIndex(t.Context(), dir, options))
		if rebuilt := indexOf(t, dir); !slices.Equal(rebuilt, written) {
			rt.Fatalf("wrote the index %x, but rebuilt %x", written, rebuilt)
		}

		m, err := seqfile.OpenMap[int32, int64](t.Context(), dir, seqfile.ReaderOptions{})
		check(t, err)
		defer func() { check(t, m.Close()) }()
		for key := int32(-21); key <= 21; key++ {
			i, exists := slices.BinarySearch(keys, key)
			if got, found, err := m.Get(key); err != nil || found != exists || found && got != int64(i) {
				rt.Fatalf("Get(%d) = %d, %t, %v", key, got, found, err)
			}
			if _, got, found, err := m.AtOrAfter(key); err != nil || found != (i < len(keys)) || found && got != int64(i) {
				rt.Fatalf("AtOrAfter(%d) = %d, %t, %v", key, got, found, err)
			}
			if _, got, err := m.Next(); i+1 < len(keys) && (err != nil || got != int64(i+1)) {
				rt.Fatalf("Next after %d = %d, %v", key, got, err)
			}
			if !exists {
				i--
			}
			if _, got, found, err := m.AtOrBefore(key); err != nil || found != (i >= 0) || found && got != int64(i) {
				rt.Fatalf("AtOrBefore(%d) = %d, %t, %v", key, got, found, err)
			}
		}
	})
}

func TestMapFileWithWrongIndex(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(testenv.Vectors(t, "seq", "mapfile"))))
	lookUp := func(index ...int32) error {
		check(t, os.RemoveAll(filepath.Join(dir, "index")))
		if index != nil {
			w, err := seqfile.Create[int32, int64](t.Context(), filepath.Join(dir, "index"), seqfile.WriterOptions{})
			check(t, err)
			for _, key := range index {
				check(t, w.Write(key, 85))
			}
			check(t, w.Close())
		}
		m, err := seqfile.OpenMap[int32, string](t.Context(), dir, seqfile.ReaderOptions{})
		if err == nil {
			_, _, err = m.Get(354)
			check(t, m.Close())
		}
		return err
	}
	for want, index := range map[string][]int32{"rebuilds": nil, "not in the order": {5, 3}, "does not match the data": {5}} {
		if err := lookUp(index...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("index %v gave %v, want %q", index, err, want)
		}
	}
}
