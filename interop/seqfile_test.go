package interop_test

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/testing/hadooptest"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/seqfile"
)

// roundTrip is the state of TestSequenceFileRoundTrip.
type roundTrip struct {
	*testing.T
	ours, theirs string
	// ourDigests and theirDigests say what each file in those folders must hold.
	ourDigests, theirDigests map[string]string
	steps                    []string // for Java's first run
}

func (rt *roundTrip) check(err error) {
	rt.Helper()
	if err != nil {
		rt.Fatal(err)
	}
}

// roundTripValues has, if large, two values that exceed every codec's buffer:
// one that does not compress, and one that does.
func roundTripValues(n int, large bool) [][]byte {
	random := rand.NewChaCha8([32]byte{})
	values := make([][]byte, n)
	for i := range values {
		values[i] = bytes.Repeat(fmt.Appendf(nil, "value %d;", i), i%9)
	}
	if large {
		values[3] = make([]byte, 300_000)
		_, _ = random.Read(values[3])
		values[n/2] = nil
		for len(values[n/2]) < 950_000 {
			values[n/2] = fmt.Appendf(values[n/2], "word%d ", random.Uint64()%50)
		}
	}
	return values
}

func digestOf(runs ...[][]byte) string {
	sha := sha256.New()
	for _, values := range runs {
		for i, value := range values {
			fmt.Fprintf(sha, "%d %d %s", i, len(value), value)
		}
	}
	return fmt.Sprintf("%x", sha.Sum(nil))
}

type recordWriter interface {
	Write(int32, []byte) error
	Close() error
}

func (rt *roundTrip) put(values [][]byte) func(recordWriter, error) {
	return func(w recordWriter, err error) {
		rt.check(err)
		for i, value := range values {
			rt.check(w.Write(int32(i), value))
		}
		rt.check(w.Close())
	}
}

func TestSequenceFileRoundTrip(t *testing.T) {
	hadoop := hadooptest.New(t, "testdata/SeqRoundTrip.java")
	ctx := t.Context()
	rt := &roundTrip{T: t, ours: t.TempDir(), theirs: t.TempDir(), ourDigests: map[string]string{}, theirDigests: map[string]string{}}
	large, small := roundTripValues(40, true), roundTripValues(700, false)
	largeFile, smallFile := filepath.Join(t.TempDir(), "large"), filepath.Join(t.TempDir(), "small")
	rt.put(large)(seqfile.Create[int32, []byte](ctx, largeFile, seqfile.WriterOptions{}))
	rt.put(small)(seqfile.Create[int32, []byte](ctx, smallFile, seqfile.WriterOptions{}))

	rt.bothWrite(seqfile.None, "", large, largeFile)
	for _, mode := range []seqfile.Compression{seqfile.Record, seqfile.Block} {
		for _, codec := range []string{"default", "deflate", "gzip", "bzip2", "snappy", "lz4", "zstd"} {
			rt.bothWrite(mode, codec, large, largeFile)
		}
		rt.javaWrites("write", largeFile, mode.String()+"-lzo", mode, "io.airlift.compress.lzo.LzoCodec", digestOf(large))
	}
	const zlib = "org.apache.hadoop.io.compress.DefaultCodec"
	for _, mode := range []seqfile.Compression{seqfile.None, seqfile.Record, seqfile.Block} {
		options := seqfile.WriterOptions{Compression: mode, BlockSize: 5000, SyncInterval: 2000}
		mapFile, appended := "map-"+mode.String(), "append-"+mode.String()
		rt.put(small)(seqfile.CreateMap[int32, []byte](ctx, filepath.Join(rt.ours, mapFile), options))
		rt.ourDigests[mapFile] = digestOf(small)
		rt.javaWrites("map", smallFile, mapFile, mode, zlib, digestOf(small))

		rt.put(small)(seqfile.Create[int32, []byte](ctx, filepath.Join(rt.ours, appended), options))
		rt.steps = append(rt.steps, "append", smallFile, filepath.Join(rt.ours, appended))
		rt.ourDigests[appended] = digestOf(small, small)
		rt.javaWrites("write", smallFile, appended, mode, zlib, digestOf(small))
	}
	rt.compare(hadoop.Run(t, slices.Concat([]string{"SeqRoundTrip"}, rt.steps, []string{"read", rt.ours})...), rt.ourDigests)
	rt.weRead(rt.ours, rt.ourDigests)
	rt.weRead(rt.theirs, rt.theirDigests)
	rt.verifyWithChecksums()

	// Hadoop would fail on the checksums that these changes leave stale.
	for name := range maps.Clone(rt.theirDigests) {
		switch path := filepath.Join(rt.theirs, name); {
		case strings.HasPrefix(name, "append-"):
			rt.put(nil)(seqfile.Append[int32, []byte](ctx, path, seqfile.WriterOptions{}))
			rt.put(large)(seqfile.Append[int32, []byte](ctx, path, seqfile.WriterOptions{}))
			rt.theirDigests[name] = digestOf(small, large)
		case strings.HasPrefix(name, "map-"):
			rt.check(seqfile.RebuildIndex(ctx, path, seqfile.WriterOptions{IndexInterval: 50}))
		default:
			rt.check(os.Remove(path))
			delete(rt.theirDigests, name)
		}
	}
	rt.compare(hadoop.Run(t, "SeqRoundTrip", "read", rt.theirs), rt.theirDigests)
}

func (rt *roundTrip) bothWrite(mode seqfile.Compression, codec string, values [][]byte, source string) {
	name, class := mode.String()+"-"+codec, "-"
	rt.put(values)(seqfile.Create[int32, []byte](rt.Context(), filepath.Join(rt.ours, name), seqfile.WriterOptions{
		Compression: mode, Codec: codec, BlockSize: 5000, Metadata: map[string]string{"año": "🐘"},
	}))
	rt.ourDigests[name] = digestOf(values)
	if c, err := compress.ByName(codec); err == nil {
		class = c.Class()
	}
	rt.javaWrites("write", source, name, mode, class, digestOf(values))
}

func (rt *roundTrip) javaWrites(verb, source, name string, mode seqfile.Compression, codec, digest string) {
	rt.steps = append(rt.steps, verb, source, filepath.Join(rt.theirs, name), mode.String(), codec)
	rt.theirDigests[name] = digest
}

func (rt *roundTrip) compare(printed []byte, want map[string]string) {
	for name, digest := range want {
		if !bytes.Contains(printed, fmt.Appendf(nil, "%s %s\n", name, digest)) {
			rt.Errorf("Hadoop misread %s:\n%s", name, printed)
		}
	}
}

func (rt *roundTrip) weRead(dir string, want map[string]string) {
	for name, digest := range want {
		sha := sha256.New()
		if path := filepath.Join(dir, name); strings.HasPrefix(name, "map-") {
			rt.lookUpAll(sha, path)
		} else {
			r, err := seqfile.Open[int32, []byte](rt.Context(), path, seqfile.ReaderOptions{})
			rt.check(err)
			for key, value := range r.All() {
				fmt.Fprintf(sha, "%d %d %s", key, len(value), value)
			}
			rt.check(cmp.Or(r.Err(), r.Close()))
		}
		if fmt.Sprintf("%x", sha.Sum(nil)) != digest {
			rt.Errorf("we misread %s", filepath.Join(dir, name))
		}
	}
}

func (rt *roundTrip) lookUpAll(sha io.Writer, dir string) {
	m, err := seqfile.OpenMap[int32, []byte](rt.Context(), dir, seqfile.ReaderOptions{})
	rt.check(err)
	for key := int32(0); ; key++ {
		value, found, err := m.Get(key)
		if rt.check(err); !found {
			break
		}
		fmt.Fprintf(sha, "%d %d %s", key, len(value), value)
	}
	rt.check(m.Close())
}

func (rt *roundTrip) verifyWithChecksums() {
	out, messages, status := testenv.RunMarfil(rt, "verify", rt.theirs, rt.ours)
	if status != 0 || strings.Count(out, ".crc matches") != len(rt.theirDigests) || strings.Count(out, "index matches") != 6 {
		rt.Errorf("verify gave status %d:\n%s%s", status, out, messages)
	}
}
