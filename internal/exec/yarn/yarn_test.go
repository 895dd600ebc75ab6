package yarn

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/marfil/marfil/internal/exec/yarn/link"
)

func TestSizing(t *testing.T) {
	for _, c := range []struct {
		wishes wishes
		want   container
	}{
		{wishes{}, container{Total: 2048, Heap: 512, Go: 1280, Budget: 768 << 20}},
		{wishes{siteTotal: 1024}, container{Total: 2048, Heap: 512, Go: 1280, Budget: 768 << 20}},
		{wishes{siteTotal: 8192}, container{Total: 8192, Heap: 1024, Go: 6912, Budget: 6912 << 20 * 60 / 100}},
		{wishes{total: 1024}, container{Total: 1024, Heap: 256, Go: 512, Budget: 512 << 20 * 60 / 100}},
		{wishes{budget: 3 << 30}, container{Total: 6656, Heap: 1024, Go: 5376, Budget: 3 << 30}},
		{wishes{heap: heapOf("-Xmx1g -Dx=y -Xmx2g")}, container{Total: 2560, Heap: 2048, Go: 256, Budget: 256 << 20 * 60 / 100}},
	} {
		if got, err := c.wishes.size(); got != c.want || err != nil {
			t.Errorf("%+v: got %+v, %v; want %+v", c.wishes, got, err, c.want)
		}
	}
}

func TestContainerHoldsItsPartsOrIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.OneOf(rapid.Just[int64](0), rapid.Int64Range(1, 1<<16))
		w := wishes{size.Draw(t, "total"), size.Draw(t, "heap"), size.Draw(t, "budget") << 20, size.Draw(t, "site")}
		c, err := w.size()
		if err != nil && w.total == 0 || err == nil && (c.Heap+jvmOverhead+c.Go > c.Total || c.Budget <= 0 || c.Budget >= c.Go<<20) {
			t.Fatalf("got %+v, %v", c, err)
		}
	})
}

func TestFailuresAreExplained(t *testing.T) {
	for diagnostics, want := range map[string]string{
		"Error: <marfil>in:12: bad\n\tmain.go:3</marfil>\n\nContainer killed by the ApplicationMaster.":                   "in:12: bad\n\tmain.go:3",
		"Container [pid=1] is running 5B beyond the 'VIRTUAL' memory limit. Killing container.\nDump of the process-tree": "vmem-check-enabled switched off.",
		"Container [pid=1] is running 5B beyond the 'PHYSICAL' memory limit.":                                             "a smaller --memory.",
		"<marfil>status 1\n./marfil-job: version `GLIBC_2.34' not found</marfil>":                                         "CGO_ENABLED=0.",
	} {
		got := (&Client{dynamic: true}).advise(causeIn(diagnostics))
		if !strings.HasSuffix(got, want) || strings.Contains(got, "marfil>") || strings.Contains(got, "process-tree") {
			t.Errorf("got %q, want it to end with %q", got, want)
		}
	}
}

// shuffled returns the replies that the shim would give a reducer for what a
// map sends. A request to emit has the same fields as such a reply.
func shuffled(t testing.TB, send func(*sender) error) (replies [][]byte) {
	acks, jvm := io.Pipe()
	defer func() { _ = jvm.Close() }()
	l := link.New(acks, writerFunc(func(request []byte) {
		replies = append(replies, slices.Concat(request[:4], []byte{0}, request[5:]))
		_, _ = jvm.Write(make([]byte, 5))
	}))
	if err := send(&sender{link: l, rank: 7}); err != nil {
		t.Fatal(err)
	}
	return append(replies, make([]byte, 5))
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

func receiveAll(t testing.TB, replies []byte) (all [][]byte, err error) {
	in := &receiver{link: link.New(bytes.NewReader(replies), io.Discard)}
	defer func() {
		for in.link.Context().Err() == nil {
			_ = in.link.Do(t.Context(), link.Receive)
		}
	}()
	for {
		_, _, data, err := in.next(t.Context())
		if err != nil {
			return all, err
		}
		all = append(all, bytes.Clone(data))
	}
}

func TestChunksSurviveBeingCutIntoPieces(t *testing.T) {
	var chunks [][]byte
	for _, size := range []int{0, 1, 2 * link.PieceSize, 2*link.PieceSize + 1, 5 * link.PieceSize} {
		chunks = append(chunks, make([]byte, size))
		_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(chunks[len(chunks)-1])
	}
	replies := shuffled(t, func(s *sender) (err error) {
		for _, chunk := range chunks {
			err = errors.Join(err, s.send(t.Context(), 3, chunk, endsChunk))
		}
		return err
	})
	if got, err := receiveAll(t, slices.Concat(replies...)); !errors.Is(err, io.EOF) || !slices.EqualFunc(got, chunks, bytes.Equal) {
		t.Errorf("got %d chunks, %v", len(got), err)
	}
	n := len(replies)
	for name, damaged := range map[string][][]byte{
		"a middle piece is lost": slices.Delete(slices.Clone(replies), n-3, n-2),
		"the last piece is lost": slices.Delete(slices.Clone(replies), n-2, n-1),
		"a piece is repeated":    slices.Insert(slices.Clone(replies), 1, replies[1]),
	} {
		if _, err := receiveAll(t, slices.Concat(damaged...)); !errors.Is(err, errPieces) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// FuzzReceive checks that any replies give no more data than they hold, and that
// only the shim's own empty reply ends a partition.
func FuzzReceive(f *testing.F) {
	f.Add(slices.Concat(shuffled(f, func(s *sender) error {
		return errors.Join(s.send(f.Context(), 0, []byte("chunk"), endsChunk), s.send(f.Context(), 0, []byte("{"), continued), s.send(f.Context(), 0, []byte("}"), endsReport))
	})...))
	f.Add(binary.BigEndian.AppendUint64(nil, 1<<62))
	f.Fuzz(func(t *testing.T, replies []byte) {
		all, err := receiveAll(t, replies)
		if len(slices.Concat(all...)) > len(replies) || errors.Is(err, io.EOF) && !bytes.Contains(replies, make([]byte, 5)) {
			t.Errorf("got %q, %v", all, err)
		}
	})
}
