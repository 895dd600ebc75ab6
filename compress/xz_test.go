package compress_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/marfil/marfil/compress"
)

func readWhole(name string, data []byte) ([]byte, error) {
	codec, ok := compress.ByExtension(name)
	if !ok {
		return nil, errors.New("no codec for " + name)
	}
	r, err := codec.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(r)
	return text, errors.Join(err, r.Close())
}

// The file is from xz 5: a stream of three blocks, padding, and a second stream.
func TestXZ(t *testing.T) {
	data, err := os.ReadFile("testdata/numbers.xz")
	if err != nil {
		t.Fatal(err)
	}
	var want []byte
	for i := 1; i <= 400; i++ {
		want = fmt.Appendln(want, i)
	}
	if got, err := readWhole("a.XZ", data); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("got %d bytes and error %v, want %d", len(got), err, len(want))
	}
	firstEnd := bytes.Index(data, []byte("YZ\x00\x00\x00\x00")) + 2
	for size := 1; size < len(data); size += 1 + size%2*2 {
		if _, err := readWhole("a.xz", data[:size]); err == nil && size != firstEnd && size != firstEnd+4 {
			t.Errorf("the first %d bytes pass for a whole file", size)
		}
	}
}

func TestAFileOfNoBytesIsEmpty(t *testing.T) {
	for _, name := range []string{".deflate", ".gz", ".bz2", ".snappy", ".lz4", ".zst", ".lzo_deflate", ".xz"} {
		if got, err := readWhole(name, nil); err != nil || len(got) > 0 {
			t.Errorf("%s: got %q and error %v", name, got, err)
		}
	}
}
