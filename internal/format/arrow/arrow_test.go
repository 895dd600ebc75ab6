package arrow

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/internal/testing/tabletest"
)

func reading() *tabletest.Table { return &tabletest.Table{Format: File} }

func cautious() *tabletest.Table {
	return &tabletest.Table{Format: File, Most: 1 << 16, Properties: map[string]string{property.MaxDecompressedSize: "1MiB", property.MaxRecordSize: "1MiB"}}
}

func TestRandomTables(t *testing.T) {
	for seed := range uint64(42) {
		schema, rows := tabletest.Random(seed, []int{0, 1, 9, 200, 200, 200, 4200}[seed%7])
		codec := []string{"none", "lz4", "zstd"}[seed%3]
		writing := &tabletest.Table{Format: []*format.Format{File, Stream}[seed%2], Properties: map[string]string{
			property.Compress: fmt.Sprint(codec != "none"), property.CompressCodec: codec,
		}}
		file, err := writing.Write(schema, rows)
		storagetest.Must(t, err)
		if got, err := reading().Read(file); got != rows || err != nil {
			t.Fatalf("seed %d, %s: %v\n%.600s\n%.600s", seed, schema, err, got, rows)
		}
		if format.ByMagic(file[:min(len(file), format.HeadSize)]) != writing.Format {
			t.Errorf("seed %d: the magic is not known", seed)
		}
		writing.BatchRows = 7
		if again, _ := writing.Write(schema, rows); !bytes.Equal(again, file) {
			t.Errorf("seed %d: the file depends on the batches", seed)
		}
	}
}

func TestEachRowIsInOneSplit(t *testing.T) {
	var rows strings.Builder
	for i := range 2*batchRows + 5 {
		fmt.Fprintf(&rows, `{"n":[%d]}`+"\n", i)
	}
	file, err := (&tabletest.Table{Format: File, BatchRows: 5000}).Write("n:list(i32)", rows.String())
	storagetest.Must(t, err)
	split := &tabletest.Table{Format: File, SplitSize: 100_000}
	if got, err := split.Read(file); got != rows.String() || err != nil || split.Header.Facts[0].Value != 3 {
		t.Errorf("%v, %d bytes, %v", err, len(got), split.Header.Facts)
	}
}

func TestRefusalsNameTheRecord(t *testing.T) {
	_, err := reading().Write("x:list({y:decimal(4,2)})", `{"x":[{"y":"1"},{"y":"2"}]}`+"\n"+`{"x":[]}`+"\n"+`{"x":[{"y":"1.505"}]}`)
	if refused, ok := errors.AsType[*format.RowError](err); !ok || refused.Row != 2 || !strings.Contains(err.Error(), "column x.y: 1.505 does not fit") {
		t.Errorf("%v, %#v", err, refused)
	}
}

// samples are what testdata/make.py had pyarrow and Polars write, with the rows that they hold.
var samples = []string{"pyarrow.arrow", "pyarrow.arrows", "polars.arrow", "polars.arrows"}

func sample(t testing.TB, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	storagetest.Must(t, err)
	return data
}

func TestOtherWriters(t *testing.T) {
	for _, name := range samples {
		writer, _, _ := strings.Cut(name, ".")
		if got, err := reading().Read(sample(t, name)); got != string(sample(t, writer+".jsonl")) || err != nil {
			t.Errorf("%s: %v\n%s", name, err, got)
		}
	}
}

func TestDamageNeverCostsMuch(t *testing.T) {
	var before, after runtime.MemStats
	for _, name := range samples[1:3] {
		file := sample(t, name)
		runtime.ReadMemStats(&before)
		const step = 11
		for i := 0; i < len(file); i += step {
			if _, err := cautious().Read(file[:i]); err == nil {
				t.Errorf("%s: a cut at %d goes unnoticed", name, i)
			}
			damaged := bytes.Clone(file)
			damaged[i] = 0x7f
			_, _ = cautious().Read(damaged)
		}
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > uint64(len(file)/step)<<20 {
			t.Errorf("%s: %d bytes allocated", name, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, name := range samples {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := cautious().Read(file); err != nil && !strings.HasPrefix(err.Error(), "in: ") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
