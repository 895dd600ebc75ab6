package compress

import (
	"bytes"
	stdgzip "compress/gzip"
	stdzlib "compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"

	"github.com/marfil/marfil/internal/testing/testenv"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func eachWritable(t *testing.T, test func(*testing.T, *Codec)) {
	for _, c := range codecs {
		if c.name != "lzo" && c.name != "xz" && c.name != "deflate" {
			t.Run(c.name, func(t *testing.T) { test(t, c) })
		}
	}
}

func prose(size int) []byte {
	random := rand.New(rand.NewPCG(1, uint64(size)))
	var text []byte
	for len(text) < size {
		text = fmt.Appendf(text, "word%d ", random.IntN(500))
	}
	return text[:size]
}

func noise(size int) []byte {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{}).Read(data))
	return data
}

func readFile(c *Codec, file []byte) ([]byte, error) {
	r, err := c.NewReader(iotest.HalfReader(bytes.NewReader(file)))
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(r, 64<<20))
	return content, errors.Join(err, r.Close())
}

func writeFile(c *Codec, content []byte, workers, step int) []byte {
	var file bytes.Buffer
	w := must(c.NewParallelWriter(&file, workers))
	for part := range slices.Chunk(content, step) {
		must(w.Write(part))
	}
	must(0, w.Close())
	return file.Bytes()
}

func TestRoundTripAppendsAndHonoursTheLimit(t *testing.T) {
	eachWritable(t, func(t *testing.T, c *Codec) {
		for _, content := range [][]byte{nil, {7}, prose(100), prose(300_000), noise(270_000), make([]byte, 300_000)} {
			stream := must(c.Compress([]byte("head"), content))
			got, err := c.Decompress([]byte("kept"), stream[4:], len(content))
			if err != nil || string(stream[:4]) != "head" || string(got) != "kept"+string(content) {
				t.Fatalf("%d bytes came back as %d, %v", len(content), len(got)-4, err)
			}
			if _, err := c.Decompress(nil, stream[4:], len(content)-1); len(content) > 0 && !errors.Is(err, ErrTooLarge) {
				t.Errorf("%d bytes with a limit of one less: %v", len(content), err)
			}
		}
	})
}

func TestConcatenatedStreamsAreReadToTheEnd(t *testing.T) {
	eachWritable(t, func(t *testing.T, c *Codec) {
		var file []byte
		for _, content := range []string{"", "one ", "", "two", ""} {
			file = must(c.Compress(file, []byte(content)))
		}
		if got, err := c.Decompress(nil, file, 99); string(got) != "one two" || err != nil {
			t.Errorf("Decompress: %q, %v", got, err)
		}
		if got, err := readFile(c, file); string(got) != "one two" || err != nil {
			t.Errorf("NewReader: %q, %v", got, err)
		}
	})
}

func TestCutStreamsAndTrailingBytesAreErrors(t *testing.T) {
	eachWritable(t, func(t *testing.T, c *Codec) {
		stream := must(c.Compress(nil, prose(200)))
		damaged := [][]byte{append(slices.Clone(stream), 1), append(slices.Clone(stream), "some other bytes"...)}
		for cut := 1; cut < len(stream); cut++ {
			damaged = append(damaged, stream[:cut], slices.Concat(stream, stream[:cut]))
		}
		for _, data := range damaged {
			if _, err := c.Decompress(nil, data, 1000); err == nil {
				t.Errorf("Decompress takes %d bytes for a stream of %d", len(data), len(stream))
			}
			if _, err := readFile(c, data); err == nil {
				t.Errorf("NewReader takes %d bytes for a stream of %d", len(data), len(stream))
			}
		}
	})
}

func TestLargeValuesPassAndBombsCostLittleMemory(t *testing.T) {
	eachWritable(t, func(t *testing.T, c *Codec) {
		const piece = 1 << 20
		stream := must(c.Compress(nil, make([]byte, piece)))
		if got, err := c.Decompress(nil, bytes.Repeat(stream, 9), 9*piece); len(got) != 9*piece || err != nil {
			t.Fatalf("got %d bytes, %v", len(got), err)
		}
		bomb := bytes.Repeat(stream, 200)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := c.Decompress(nil, bomb, 100*piece)
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrTooLarge) || spent > 70*piece {
			t.Errorf("allocated %d bytes, error %v", spent, err)
		}
	})
}

func TestFileBytesDependOnlyOnTheContent(t *testing.T) {
	eachWritable(t, func(t *testing.T, c *Codec) {
		large := bytes.Repeat(append(prose(5000), make([]byte, 45000)...), 2*pieceSize/50000+1)
		for _, content := range [][]byte{nil, large[:pieceSize], large} {
			file := writeFile(c, content, 1, 1<<30)
			if !bytes.Equal(file, writeFile(c, content, 3, 7001)) {
				t.Errorf("%d bytes: workers or writes change the file", len(content))
			}
			if got, err := readFile(c, file); !bytes.Equal(got, content) || err != nil {
				t.Errorf("%d bytes came back as %d, %v", len(content), len(got), err)
			}
		}
	})
}

func TestDeflateFilesAreOneStream(t *testing.T) {
	content := prose(2*pieceSize + 5)
	member := must(stdgzip.NewReader(bytes.NewReader(writeFile(must(ByName("gzip")), content, 2, 1<<20))))
	member.Multistream(false)
	stream := must(stdzlib.NewReader(bytes.NewReader(writeFile(must(ByName("default")), content, 2, 1<<20))))
	for _, r := range []io.Reader{member, stream} {
		if got, err := io.ReadAll(r); !bytes.Equal(got, content) || err != nil {
			t.Errorf("%T read %d bytes, %v", r, len(got), err)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestWriterReportsAFailedWrite(t *testing.T) {
	for _, size := range []int{1, 4 * pieceSize} {
		w := must(must(ByName("lz4")).NewParallelWriter(fullDisk{}, 2))
		_, _ = w.Write(make([]byte, size))
		if err := w.Close(); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}

func TestAValueIsOneGroupOfChunksThatFitHadoopsBuffer(t *testing.T) {
	const buffer = 262144
	content := slices.Concat(noise(600_000), prose(600_000), make([]byte, 600_000))
	for name, format := range map[string]*groupFormat{"snappy": snappyFormat, "lz4": lz4Format} {
		stream := must(must(ByName(name)).Compress(nil, content))
		if group := binary.BigEndian.Uint32(stream); int(group) != len(content) {
			t.Fatalf("%s: the first group has %d of %d bytes", name, group, len(content))
		}
		for stream = stream[4:]; len(stream) > 0; {
			chunk := stream[4:][:binary.BigEndian.Uint32(stream)]
			if _, err := format.decode(nil, chunk, buffer); err != nil || len(chunk) > buffer {
				t.Fatalf("%s: a chunk of %d bytes does not fit: %v", name, len(chunk), err)
			}
			if _, err := snappy.DecodeStrict(nil, chunk); name == "snappy" && err != nil {
				t.Fatal("not strict Snappy:", err)
			}
			stream = stream[4+len(chunk):]
		}
	}
}

func TestReadsHadoopsFiles(t *testing.T) {
	var want []byte
	for _, name := range []string{"gzip.txt.gz", "default.txt.deflate", "bzip2.txt.bz2", "snappy.txt.snappy", "lz4.txt.lz4"} {
		c, _ := ByExtension(strings.ToUpper(name))
		file := must(os.ReadFile(testenv.Vectors(t, "splits", name)))
		got := must(readFile(c, file))
		if bytes.Count(got, []byte("\n")) != 8 || !bytes.Equal(got, must(c.Decompress(nil, file, 1000))) {
			t.Errorf("%s: %q", name, got)
		}
		if want = got; c.name == "bzip2" && !bytes.Equal(must(readFile(c, file[2:])), want) {
			t.Error(`bzip2 without "BZ" differs`)
		}
	}
}

// One group of two chunks, each five literals and the end mark.
const lzoStream = "\x00\x00\x00\x0a" + "\x00\x00\x00\x09\x16hello\x11\x00\x00" + "\x00\x00\x00\x09\x16world\x11\x00\x00"

func TestLZOIsReadButNotWritten(t *testing.T) {
	c := must(ByName("io.airlift.compress.lzo.LzoCodec"))
	if got, err := c.Decompress(nil, []byte(lzoStream), 10); string(got) != "helloworld" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
	_, compressErr := c.Compress(nil, nil)
	_, writerErr := c.NewWriter(io.Discard)
	if !errors.Is(compressErr, errors.ErrUnsupported) || !errors.Is(writerErr, errors.ErrUnsupported) {
		t.Error(compressErr, writerErr)
	}
}

func TestStandardFrames(t *testing.T) {
	content := prose(100_000)
	for name, newWriter := range map[string]func(io.Writer) io.WriteCloser{
		"snappy": func(w io.Writer) io.WriteCloser { return snappy.NewBufferedWriter(w) },
		"lz4":    func(w io.Writer) io.WriteCloser { return lz4.NewWriter(w) },
	} {
		var file bytes.Buffer
		for range 2 {
			w := newWriter(&file)
			must(w.Write(content))
			must(0, w.Close())
		}
		c := must(ByName(name))
		if got, err := readFile(c, file.Bytes()); !bytes.Equal(got, bytes.Repeat(content, 2)) || err != nil {
			t.Errorf("%s: %d bytes, %v", name, len(got), err)
		}
		for _, cut := range []int{1, 4, 8, 100} {
			if _, err := readFile(c, file.Bytes()[:file.Len()-cut]); err == nil {
				t.Errorf("%s: %d missing bytes pass", name, cut)
			}
		}
	}
}

func TestForeignContainersAreNamed(t *testing.T) {
	for name, file := range map[string][2]string{
		"lzop":        {"a.lzo", "\x89LZO\x00\r\n\x1a\n\x10"},
		"snappy-java": {"a.snappy", "\x82SNAPPY\x00\x00\x00"},
	} {
		c, _ := ByExtension(file[0])
		if _, err := readFile(c, []byte(file[1])); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNames(t *testing.T) {
	for _, name := range []string{"zstd", "ZSTD", "ZStandardCodec", hadoopPackage + "ZStandardCodec", "io.airlift.compress.zstd.ZstdCodec"} {
		if c, err := ByName(name); err != nil || c.Extension() != ".zst" {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, name := range []string{"", "com.example.GzipCodec", "com.hadoop.compression.lzo.LzopCodec"} {
		if _, err := ByName(name); err == nil {
			t.Errorf("%q is taken for a codec", name)
		}
	}
	if c, ok := ByExtension("logs.gz/part"); ok {
		t.Errorf("a folder's name chose %s", c.name)
	}
}

// FuzzStreams demands that the two ways of decoding agree.
func FuzzStreams(f *testing.F) {
	for i, c := range codecs {
		stream, err := c.Compress(nil, prose(300))
		if err != nil {
			stream = []byte(lzoStream)
		}
		f.Add(uint8(i), stream)
		f.Add(uint8(i), slices.Concat(stream, stream))
	}
	f.Add(uint8(4), []byte("\xff\x06\x00\x00sNaPpY\x01\x05\x00\x00\x78\x6e\xe4\x28a"))
	f.Add(uint8(5), []byte("\x04\x22\x4d\x18\x60\x40\x82\x01\x00\x00\x80a\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, codec uint8, stream []byte) {
		c := codecs[int(codec)%len(codecs)]
		whole, err := c.Decompress(nil, stream, 1<<20)
		streamed, streamErr := readFile(c, stream)
		if err == nil && (streamErr != nil || !bytes.Equal(whole, streamed)) {
			t.Fatalf("%s: Decompress gives %d bytes, NewReader %d and %v", c.name, len(whole), len(streamed), streamErr)
		}
	})
}
