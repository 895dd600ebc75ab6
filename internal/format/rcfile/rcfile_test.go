package rcfile

import (
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/tabletest"
)

const (
	marker = "0123456789abcdef"
	// twoRows is a group whose first column has a run of lengths.
	twoRows   = "\x00\x00\x00\x0e\x00\x00\x00\x0b\x00\x00\x00\x0b" + "\x02" + "\x02\x02\x02\x01\xfe" + "\x01\x01\x02\x00\x01" + "abc"
	twoGroups = magic + "\x00\x00\x00\x00\x01\x1c" + columnsEntry + "\x012" + marker + twoRows + "\xff\xff\xff\xff" + marker + twoRows
)

func TestEachRowIsReadOnceAtEverySplitSize(t *testing.T) {
	want := strings.Repeat(`{"_col0":"a","_col1":""}`+"\n"+`{"_col0":"b","_col1":"c"}`+"\n", 2)
	for size := range len(twoGroups) {
		if got, err := (&tabletest.Table{Format: Format, SplitSize: int64(size)}).Read([]byte(twoGroups)); got != want || err != nil {
			t.Errorf("splits of %d give %s%v", size, got, err)
		}
	}
}

func FuzzRCFile(f *testing.F) {
	f.Add([]byte(twoGroups))
	f.Add([]byte(strings.Replace(twoGroups, "\x01\x00", "\x01\x01\x04zstd", 1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		whole, err := (&tabletest.Table{Format: Format, Most: 1 << 20}).Read(data)
		cut, cutErr := (&tabletest.Table{Format: Format, Most: 1 << 20, SplitSize: int64(len(data)/3 + 1)}).Read(data)
		if err == nil && cutErr == nil && len(cut) < min(len(whole), 1<<20) {
			t.Fatalf("splits give %q, not %q", cut, whole)
		}
	})
}
