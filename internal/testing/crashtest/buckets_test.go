package crashtest

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/testing/faultfs"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/marfiltest"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/storage"
)

// runInBuckets runs a join and then a fold, neither of which fits in memory.
func runInBuckets(ctx context.Context, fsys storage.FileSystem, p place) (marfil.Result, error) {
	const rows, keys, spread = 8000, 10_000, 10
	side := marfil.Map(marfiltest.Lines(""), func(_ int64, _ string, out *marfil.Emitter[int32, string]) error {
		for id := range int32(rows) {
			out.Emit(id, strings.Repeat("x", 40))
		}
		return nil
	})
	joined := marfil.Join(side, side, func(id int32, _, _ string, out *marfil.Emitter[int64, int64]) error {
		r := rand.New(rand.NewPCG(uint64(id), 1))
		for range spread {
			out.Emit(r.Int64N(keys), int64(id))
		}
		return nil
	})
	return marfil.Run(ctx, marfil.Write(marfil.Fold(joined, marfil.Sum), output.Text(p.root+"/out")),
		marfil.Options{FS: fsys, Workers: 2, Memory: 256 << 10, TempDir: p.temp})
}

func learnBuckets(t *testing.T, p place) map[string]string {
	result, err := runInBuckets(t.Context(), nil, p)
	if c := result.Counters; err != nil || c["COMBINE_OUTPUT_RECORDS"] > c["COMBINE_INPUT_RECORDS"]/2 || c["SPILLED_RECORDS"] < c["COMBINE_INPUT_RECORDS"]/2 {
		t.Fatalf("without a fault, the job gave %v and the counters %v", err, c)
	}
	want, _ := p.state(t)
	return want
}

func TestBucketFaultSweep(t *testing.T) {
	for i, mode := range modes {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			p, stride := newPlace(t, ""), strideOf(211, 43)
			want := learnBuckets(t, p)
			for at, reached := 7*i%stride, true; reached; at += stride {
				p.reset(t, nil)
				ctx, cancel := context.WithCancel(t.Context())
				fsys, err := faultfs.New(p.root, faultfs.Fault{At: at, Mode: mode, Cancel: cancel})
				st.Must(t, err)
				_, err = runInBuckets(ctx, fsys, p)
				cancel()
				st.Must(t, fsys.Close())
				reached = fsys.Reached()
				story := fmt.Sprintf("%s fault at operation %d (%s) gave %v", mode, at, fsys.Struck(), err)
				if err != nil && !blames(err.Error(), mode) {
					t.Fatalf("%s, which hides the cause", story)
				}
				if got, _ := p.state(t); (err == nil || len(got) > 0) && !maps.Equal(got, want) {
					t.Fatalf("%s, and left the output %.20q", story, got)
				}
			}
		})
	}
}

// rotting changes one bit in the middle of a chosen write to a temporary file.
type rotting struct {
	*faultfs.FS
	dir        string
	writesLeft *atomic.Int64
}

type rottingFile struct {
	io.WriteCloser
	writesLeft *atomic.Int64
}

func (r rotting) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	file, err := r.FS.Create(ctx, path)
	if err != nil || !strings.HasPrefix(path, r.dir) {
		return file, err
	}
	return rottingFile{file, r.writesLeft}, nil
}

func (f rottingFile) Write(data []byte) (int, error) {
	if f.writesLeft.Add(-1) == 0 {
		data = append([]byte(nil), data...)
		data[len(data)/2] ^= 1
	}
	return f.WriteCloser.Write(data)
}

func TestAChangedBitInATemporaryFileIsNoticed(t *testing.T) {
	p := newPlace(t, "")
	want := learnBuckets(t, p)
	noticed, writesLeft := 0, new(atomic.Int64)
	for at := 1; writesLeft.Load() <= 0; at += strideOf(29, 7) {
		p.reset(t, nil)
		writesLeft.Store(int64(at))
		fsys, err := faultfs.New(p.root, noFault)
		st.Must(t, err)
		_, err = runInBuckets(t.Context(), rotting{fsys, p.temp, writesLeft}, p)
		if got, litter := p.state(t); err == nil && !maps.Equal(got, want) || litter != nil {
			t.Fatalf("a change in write %d gave %v, the output %.20q and litter %q", at, err, got, litter)
		}
		if err != nil && strings.Contains(err.Error(), "damaged block") {
			noticed++
		} else if err != nil {
			t.Log(at, err)
		}
	}
	if noticed == 0 {
		t.Error("no change was reported")
	}
}
