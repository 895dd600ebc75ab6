package crashtest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/cli"
	"github.com/marfil/marfil/internal/testing/faultfs"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
)

// An append cannot be undone, so its promise is another: the old records stay,
// whole new ones may follow, and a torn end is refused until it is recovered.

const oldRecords, newRecords = 300, 600

func recordValue(i int64) string { return fmt.Sprintf("%0500d", i) }

func appendRecords(ctx context.Context, path string, options seqfile.WriterOptions, from, to int64) error {
	w, err := seqfile.Append[int64, string](ctx, path, options)
	if err != nil {
		return err
	}
	for i := from; i < to && err == nil; i++ {
		if err = w.Write(i, recordValue(i)); err == nil && i%100 == 0 {
			err = w.Flush()
		}
	}
	return cmp.Or(err, w.Close())
}

// countRecords returns how many records can be read, which must be the first so
// many that were written, and what stopped the reading.
func countRecords(t *testing.T, path, story string) (n int64, _ error) {
	r, err := seqfile.Open[int64, string](t.Context(), path, seqfile.ReaderOptions{})
	if err != nil {
		t.Fatalf("%s: %v", story, err)
	}
	for key, value := range r.All() {
		if key != n || value != recordValue(n) {
			t.Fatalf("%s: record %d has the key %d, or a wrong value", story, n, key)
		}
		n++
	}
	return n, cmp.Or(r.Err(), r.Close())
}

func TestAppendSweep(t *testing.T) {
	counts := newTally(t)
	for _, options := range []seqfile.WriterOptions{
		{}, {Compression: seqfile.Record, Codec: "snappy"}, {Compression: seqfile.Block, Codec: "snappy", BlockSize: 20_000},
	} {
		t.Run(options.Compression.String(), func(t *testing.T) {
			t.Parallel()
			p := newPlace(t, "")
			st.Must(t, appendRecords(t.Context(), p.root+"/out", options, 0, oldRecords))
			before := map[string]string{"out": st.Read(t, p.root+"/out"), ".out.crc": "Hadoop's checksums"}
			for _, mode := range slices.DeleteFunc(slices.Clone(modes), func(m faultfs.Mode) bool { return m == faultfs.Cancel }) {
				for at, reached := 0, true; reached; at++ {
					p.reset(t, before)
					reached = tryAppend(t, p, options, before["out"], faultfs.Fault{At: at, Mode: mode}, counts)
				}
			}
		})
	}
}

func tryAppend(t *testing.T, p place, options seqfile.WriterOptions, old string, fault faultfs.Fault, counts *tally) bool {
	fsys, err := faultfs.New(p.root, fault)
	st.Must(t, err)
	options.FS = fsys
	err = appendRecords(t.Context(), p.root+"/out", options, oldRecords, newRecords)
	st.Must(t, fsys.Close())
	story := fmt.Sprintf("%s fault at operation %d (%s) gave %v", fault.Mode, fault.At, fsys.Struck(), err)
	if err != nil && (!blames(err.Error(), fault.Mode) || strings.Contains(err.Error(), "recover")) {
		t.Fatalf("%s, which hides the cause", story)
	}
	if fsys.Struck() != "" {
		counts.faults.Add(1)
		checkAppended(t, p, old, err == nil, story)
	}
	if fault.Mode == faultfs.Persistent {
		for _, random := range []*rand.Rand{nil, rand.New(rand.NewPCG(uint64(fault.At), 1))} {
			st.Must(t, fsys.PowerLoss(random))
			counts.powerLosses.Add(1)
			checkAppended(t, p, old, err == nil, story+", and a power loss")
		}
	}
	return fsys.Reached()
}

func checkAppended(t *testing.T, p place, old string, succeeded bool, story string) {
	path := p.root + "/out"
	data := st.Read(t, path)
	if _, err := os.Stat(p.root + "/.out.crc"); !strings.HasPrefix(data, old) || err == nil && data != old {
		t.Fatalf("%s: the old bytes changed, or their checksums are stale", story)
	}
	n, torn := countRecords(t, path, story)
	if n < oldRecords || succeeded && (n != newRecords || torn != nil) {
		t.Fatalf("%s: %d records can be read, and then %v", story, n, torn)
	}
	finishAppend(t, path, n, newRecords, torn != nil, story)
}

// finishAppend does what a user would after a crash that left n records.
func finishAppend(t *testing.T, path string, n, total int64, torn bool, story string) {
	options := seqfile.WriterOptions{FS: unsynced(t, path)}
	if torn {
		st.WantMessage(t, appendRecords(t.Context(), path, options, n, total), "marfil recover")
		app := cli.App{FS: options.FS, Stdout: io.Discard, Stderr: os.Stderr}
		if app.Run(t.Context(), []string{"recover", path, path + ".saved"}) != 0 {
			t.Fatalf("%s: recover fails", story)
		}
		path += ".saved"
	}
	st.Must(t, appendRecords(t.Context(), path, options, n, total))
	if n, err := countRecords(t, path, story); n != total || err != nil {
		t.Fatalf("%s: after appending the rest, %d records can be read, and then %v", story, n, err)
	}
}

// unsynced returns a file system that spares the tests the wait for real syncs.
func unsynced(t *testing.T, path string) storage.FileSystem {
	fsys, err := faultfs.New(storage.Dir(path), noFault)
	st.Must(t, err)
	return fsys
}
