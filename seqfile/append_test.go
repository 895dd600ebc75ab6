package seqfile_test

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/faultfs"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/seqfile"
)

func saved(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, data, 0o666))
	return path
}

func TestAppend(t *testing.T) {
	for _, mode := range modes {
		dir := t.TempDir()
		path, crc := filepath.Join(dir, "log"), filepath.Join(dir, ".log.crc")
		var want []record
		options := seqfile.WriterOptions{Compression: mode}
		for _, keys := range [][]string{{"a"}, {}, {}, {"b", "c"}} {
			check(t, os.WriteFile(crc, []byte("crc\x00stale"), 0o666))
			w, err := seqfile.Append[string, string](t.Context(), path, options)
			check(t, err)
			for _, key := range keys {
				check(t, w.Write(key, "v"))
				want = append(want, record{text(key), text("v")})
			}
			check(t, w.Close())
			if _, err := os.Stat(crc); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%v: the stale checksums are still there", mode)
			}
			options = seqfile.WriterOptions{}
		}
		r := open(t, readFile(t, path))
		if got := rest(r); !slices.Equal(got, want) || r.Header().Compression != mode {
			t.Errorf("%v: got %q", mode, got)
		}
		if mode != seqfile.Block && r.Syncs() != 1 {
			t.Errorf("%v: %d sync entries in a row, which Hadoop cannot read", mode, r.Syncs())
		}
	}
}

func TestAppendRefusals(t *testing.T) {
	data := write(t, sample(5, 10), seqfile.WriterOptions{Compression: seqfile.Record, Codec: "gzip"})
	for want, c := range map[string]struct {
		data    []byte
		class   string
		options seqfile.WriterOptions
	}{
		"its value class is":        {data, intClass, seqfile.WriterOptions{}},
		"its compression is record": {data, textClass, seqfile.WriterOptions{Compression: seqfile.Block}},
		"its codec is":              {data, textClass, seqfile.WriterOptions{Codec: "lz4"}},
		"a header cannot change":    {data, textClass, seqfile.WriterOptions{Metadata: map[string]string{"a": "b"}}},
		"version 5":                 {readFile(t, testenv.Vectors(t, "seq", "old-v5-none.seq")), textClass, seqfile.WriterOptions{}},
		"it looks like text":        {[]byte("notes\n"), textClass, seqfile.WriterOptions{}},
		"marfil recover":            {append(write(t, sample(5, 10), seqfile.WriterOptions{}), make([]byte, 64)...), textClass, seqfile.WriterOptions{}},
	} {
		path := saved(t, c.data)
		_, err := seqfile.AppendRaw(t.Context(), path, textClass, c.class, c.options)
		if err == nil || !strings.Contains(err.Error(), want) || !bytes.Equal(readFile(t, path), c.data) {
			t.Errorf("got %v, want %q and the file unchanged", err, want)
		}
	}
}

func TestAppendRefusesEveryTornTail(t *testing.T) {
	for _, mode := range modes {
		// The file is longer than the stretch that append looks at first.
		data := write(t, sample(900, 600), seqfile.WriterOptions{Compression: mode, SyncInterval: 200, BlockSize: 100})
		starts, ends := spans(t, data)
		path := saved(t, data)
		for cut := len(data) - 1; cut > len(data)-900; cut -= 13 {
			if slices.Contains(starts, cut) || slices.Contains(ends, cut) {
				continue
			}
			check(t, os.Truncate(path, int64(cut)))
			_, err := seqfile.AppendRaw(t.Context(), path, textClass, textClass, seqfile.WriterOptions{})
			if !errors.Is(err, seqfile.ErrTruncated) || !strings.Contains(err.Error(), "marfil recover") {
				t.Fatalf("%v cut at %d: got %v", mode, cut, err)
			}
		}
	}
}

// Whatever fails, the old bytes stay, and success means that a power loss takes nothing.
func TestAppendFaultSweep(t *testing.T) {
	old, added := sample(5, 10), sample(150, 2000)
	injected := 0
	for _, layout := range []seqfile.WriterOptions{{}, {Compression: seqfile.Block, Codec: "lz4", BlockSize: 50_000}} {
		before := write(t, old, layout)
		for _, mode := range []faultfs.Mode{faultfs.Once, faultfs.Persistent, faultfs.Short, faultfs.LostReply, faultfs.FullDisk} {
			for at, reached := 0, true; reached; at++ {
				path := saved(t, before)
				crc := filepath.Join(filepath.Dir(path), ".file.crc")
				check(t, os.WriteFile(crc, nil, 0o666))
				fsys, err := faultfs.New(filepath.Dir(path), faultfs.Fault{At: at, Mode: mode})
				check(t, err)
				layout.FS = fsys
				failure := appendRecords(t, path, layout, added)
				check(t, fsys.Close())
				if reached = fsys.Reached(); fsys.Struck() != "" {
					injected++
				}
				check(t, fsys.PowerLoss(rand.New(rand.NewPCG(uint64(at), 0))))

				after := readFile(t, path)
				got, torn := readAll(bytes.NewReader(after), seqfile.ReaderOptions{})
				_, noCRC := os.Stat(crc)
				if !bytes.HasPrefix(after, before) || noCRC == nil && len(after) > len(before) ||
					failure == nil && (torn != nil || !slices.Equal(got, slices.Concat(old, added))) {
					t.Fatalf("%s at %s: append gave %v, and left %d records and %v", mode, fsys.Struck(), failure, len(got), torn)
				}
				if layout.FS = nil; torn != nil && appendRecords(t, path, layout, nil) == nil {
					t.Fatalf("%s at %s: appended after %v", mode, fsys.Struck(), torn)
				}
			}
		}
	}
	t.Logf("%d faults injected", injected)
}

func appendRecords(t *testing.T, path string, options seqfile.WriterOptions, records []record) error {
	w, err := seqfile.AppendRaw(t.Context(), path, textClass, textClass, options)
	if err != nil {
		return err
	}
	for _, r := range records {
		_ = w.Write([]byte(r.key), []byte(r.value))
	}
	return w.Close()
}

func TestAppendToTheLongestName(t *testing.T) {
	path := filepath.Join(t.TempDir(), strings.Repeat("n", 255))
	for range 2 {
		w, err := seqfile.Append[string, string](t.Context(), path, seqfile.WriterOptions{})
		check(t, err)
		check(t, errors.Join(w.Write("k", "v"), w.Close()))
	}
	if got := rest(open(t, readFile(t, path))); len(got) != 2 {
		t.Errorf("got %q", got)
	}
}
