package interop_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"unicode/utf16"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/testing/hadooptest"
	"github.com/marfil/marfil/marfiltest"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/writable"
)

// visit mirrors testdata/Visit.java.
type visit struct {
	Site string `marfil:",utf"`
	Day  int32
}

func (visit) JavaClass() string { return "Visit" }
func (v visit) Hash() int32     { return 31*(31+writable.HashUTF(v.Site)) + v.Day }

func (v visit) Compare(other visit) int {
	return cmp.Or(slices.Compare(utf16.Encode([]rune(v.Site)), utf16.Encode([]rune(other.Site))), cmp.Compare(other.Day, v.Day))
}

func TestHandWrittenJavaKeyReadsOurParts(t *testing.T) {
	hadoop := hadooptest.New(t, "testdata/Visit.java")
	sites := []string{"", "a", "ab", "Z", "año", "nul\x00", "ｚ", "🐘", "象"}
	random := rand.New(rand.NewPCG(1, 2))
	records := make([]marfiltest.Record[visit, int32], 2000)
	distinct := map[visit]bool{}
	for i := range records {
		records[i].Key, records[i].Value = visit{sites[random.IntN(len(sites))], random.Int32N(60) - 30}, 1
		distinct[records[i].Key] = true
	}
	dir := filepath.Join(t.TempDir(), "out")
	job := marfil.Write(marfil.Fold(marfiltest.Records(records...), marfil.Sum), output.With(output.Seq(dir), output.Compression(seqfile.Block)))
	if _, err := marfil.Run(t.Context(), job, marfil.Options{Reducers: 5}); err != nil {
		t.Fatal(err)
	}
	parts, _ := filepath.Glob(filepath.Join(dir, "part-r-*"))
	if got, want := string(hadoop.Run(t, append([]string{"Visit"}, parts...)...)), fmt.Sprint(len(distinct), len(records)); got != want {
		t.Errorf("Java found %q keys and records, want %q", got, want)
	}
}
