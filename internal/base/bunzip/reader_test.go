package bunzip

import (
	"bytes"
	stdbzip2 "compress/bzip2"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dsnet/compress/bzip2"
)

// pack writes a stream of 100 kB blocks.
func pack(t testing.TB, content []byte) []byte {
	var file bytes.Buffer
	w, _ := bzip2.NewWriter(&file, &bzip2.WriterConfig{Level: 1})
	if _, err := w.Write(content); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	return file.Bytes()
}

func numbered(lines int) (text []byte) {
	for i := range lines {
		text = fmt.Appendf(text, "line %d%s\n", i*i, "xxxxxxxxx"[:i%9])
	}
	return text
}

// readInSplits joins what each split owns, reading one byte further as a reader of lines does.
func readInSplits(file []byte, size, workers int) ([]byte, error) {
	var all []byte
	for start := 0; start == 0 || start < len(file); start += size {
		r := NewRangeReader(bytes.NewReader(file[start:]), int64(start), int64(start+size), workers)
		var own []byte
		var err error
		for buffer := make([]byte, 4096); err == nil && int64(len(own)) <= r.Owned() && len(own) < 8<<20; {
			var n int
			n, err = r.Read(buffer)
			own = append(own, buffer[:n]...)
		}
		_ = r.Close()
		if err != nil && err != io.EOF {
			return nil, err
		}
		all = append(all, own[:min(int64(len(own)), r.Owned())]...)
	}
	return all, nil
}

func TestSplitsGiveEachBlockOnce(t *testing.T) {
	skewed := make([]byte, 50_000) // needs long codes
	random := rand.New(rand.NewPCG(1, 2))
	for i := range skewed {
		skewed[i] = byte(random.ExpFloat64() * 12)
	}
	parts := [][]byte{nil, numbered(15_000), nil, nil, []byte("a"), skewed, make([]byte, 300_000), []byte("aaaa"), nil}
	var file []byte
	for _, part := range parts {
		file = append(file, pack(t, part)...)
	}
	for i, size := range []int{199, 1000, 9999, 30_000, len(file)} {
		if got, err := readInSplits(file, size, i); !bytes.Equal(got, slices.Concat(parts...)) || err != nil {
			t.Errorf("splits of %d: %d bytes, %v", size, len(got), err)
		}
	}
}

// A block starts with a map of the bytes that occur in it, which can spell the magic.
func TestMagicInsideABlock(t *testing.T) {
	var alphabet []byte
	for bit := range magicBits {
		if blockMagic>>(magicBits-1-bit)&1 == 1 {
			alphabet = append(alphabet, byte(bit))
		}
	}
	content := bytes.Repeat(alphabet, 10)
	file := bytes.Repeat(pack(t, content), 3)
	w := window{data: file, err: io.EOF}
	if at, _ := w.nextMagic(33, 1000); at != 153 {
		t.Fatalf("the second magic is at bit %d", at)
	}
	for size := 1; size <= len(file); size++ {
		if got, err := readInSplits(file, size, size%3); !bytes.Equal(got, bytes.Repeat(content, 3)) || err != nil {
			t.Errorf("splits of %d: %d bytes, %v", size, len(got), err)
		}
	}
}

func TestSomeSplitMeetsAnyDamage(t *testing.T) {
	content := numbered(5)
	stream := pack(t, content)
	file := bytes.Repeat(stream, 3)
	for at := range file {
		damaged := slices.Clone(file)
		damaged[at] ^= 0x10
		for _, size := range []int{7, 100} {
			if got, err := readInSplits(damaged, size, 1); err == nil && !bytes.Equal(got, bytes.Repeat(content, 3)) {
				t.Errorf("byte %d changed, splits of %d: got %q", at, size, got)
			}
			if _, err := readInSplits(file[:at], size, 2); err == nil && at%len(stream) != 0 {
				t.Errorf("cut at %d, splits of %d: no error", at, size)
			}
		}
	}
}

// FuzzSplits demands that splits agree with one reader, and that with the standard library's.
func FuzzSplits(f *testing.F) {
	f.Add(pack(f, numbered(20)), uint8(9))
	f.Add(slices.Concat(pack(f, nil), pack(f, make([]byte, 999)), pack(f, []byte("abc"))), uint8(3))
	f.Fuzz(func(t *testing.T, file []byte, size uint8) {
		const most = 1 << 20
		whole, err := io.ReadAll(io.LimitReader(NewBytesReader(file), most))
		if len(whole) == most || errors.Is(err, errStreamChecksum) { // which splits cannot check
			return
		}
		if split, splitErr := readInSplits(file, int(size)+1, int(size%3)); splitErr == nil && !bytes.Equal(split, whole) || err == nil && splitErr != nil {
			t.Fatalf("whole: %d bytes, %v; split: %d bytes, %v", len(whole), err, len(split), splitErr)
		}
		if err == nil {
			if want, err := io.ReadAll(stdbzip2.NewReader(bytes.NewReader(file))); err == nil && !bytes.Equal(whole, want) {
				t.Fatalf("got %d bytes, and compress/bzip2 %d", len(whole), len(want))
			}
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	content := numbered(100_000)
	file := pack(b, content)
	for name, open := range map[string]func(io.Reader) io.Reader{
		"bunzip": func(r io.Reader) io.Reader { return NewReader(r) }, "standard": stdbzip2.NewReader,
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				if _, err := io.Copy(io.Discard, open(bytes.NewReader(file))); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
