package orcavro

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/format/avro"
	"github.com/marfil/marfil/internal/format/orc"
	"github.com/marfil/marfil/internal/testing/hadooptest"
	"github.com/marfil/marfil/internal/testing/tabletest"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestRandomTables(t *testing.T) {
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("MARFIL_SEEDS"), "21"))
	if err != nil {
		t.Fatal(err)
	}
	java := hadooptest.NewWithJars(t, "testdata/pom.xml", "testdata/Spelling.java", "testdata/RandomOrc.java", "testdata/RandomAvro.java")
	each := func(class string, check func(t *testing.T, stem string)) {
		folder := t.TempDir()
		java.Run(t, class, folder, strconv.Itoa(seeds))
		for seed := range seeds {
			t.Run(fmt.Sprint(class, seed), func(t *testing.T) { check(t, filepath.Join(folder, strconv.Itoa(seed))) })
		}
	}
	each("RandomOrc", func(t *testing.T, stem string) {
		compare(t, tabletest.Table{Format: orc.Format, SplitSize: 20_000}, stem+".orc", stem+".jsonl")
	})
	each("RandomAvro", func(t *testing.T, stem string) {
		compare(t, tabletest.Table{Format: avro.Format, SplitSize: 20_000}, stem+".avro", stem+".jsonl")
		later := map[string]string{"marfil.avro.schema": read(t, stem+".avsc")}
		compare(t, tabletest.Table{Format: avro.Format, Properties: later}, stem+".avro", stem+".later.jsonl")
	})
}

func compare(t *testing.T, table tabletest.Table, file, expected string) {
	t.Helper()
	rows, err := table.Read([]byte(read(t, file)))
	if err != nil {
		t.Fatal(err)
	}
	want := read(t, expected)
	if rows == want {
		return
	}
	at := 0
	for at < min(len(rows), len(want)) && rows[at] == want[at] {
		at++
	}
	from := max(0, at-60)
	t.Errorf("row %d of %s:\n got ...%.120s\nwant ...%.120s", strings.Count(want[:at], "\n")+1, filepath.Base(expected), rows[from:], want[from:])
}
