package parquet

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

func duckdb(t *testing.T, query string) string {
	t.Helper()
	printed, err := exec.Command(testenv.Tool(t, "duckdb"), "-list", "-noheader", "-c", "SET autoinstall_known_extensions = false; SET threads = 1; "+query).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", query, err, printed)
	}
	return strings.TrimSpace(string(printed))
}

func TestCopiesOfDuckDBsFilesAreTheSameAndNoLarger(t *testing.T) {
	testenv.Real(t, "DuckDB")
	t.Chdir(t.TempDir())
	const rows = `SELECT i, 'user' || hash(i) % 999999 || '@example.com' AS mail, 'c' || hash(i, 1) % 60 AS country,
		CASE WHEN i % 3 > 0 THEN (hash(i, 2) % 1000000 / 100)::DECIMAL(12, 2) END AS price,
		DATE '2020-01-01' + (hash(i, 3) % 2000)::INT AS day, range((hash(i, 4) % 4)::INT) AS steps FROM range(50000) t(i)`
	// Gzip is allowed a percent more, since the two libraries find different matches.
	for codec, percent := range map[string]int{"snappy": 100, "gzip": 101, "zstd": 100} {
		duckdb(t, "COPY ("+rows+") TO 'theirs.parquet' (COMPRESSION "+codec+")")
		theirs, err := os.ReadFile("theirs.parquet")
		storagetest.Must(t, err)
		var all *format.Batch
		var class *datum.Class
		storagetest.Must(t, table().Each(theirs, func(row *shape.Type, b *format.Batch) error {
			if all == nil {
				all, class = b.Slice(0, 0), datum.ForType("Row", row)
			}
			all.AppendRecords(b, 0, b.Len())
			return nil
		}))
		ours, err := withCodec(codec).WriteBatch(class, all)
		storagetest.Must(t, err)
		storagetest.Must(t, os.WriteFile("ours.parquet", ours, 0o600))
		if missing := duckdb(t, "SELECT count(*) FROM (FROM 'theirs.parquet' EXCEPT ALL FROM 'ours.parquet')"); missing != "0" || 100*len(ours) > percent*len(theirs) {
			t.Errorf("%s: %s rows differ, in %d bytes against %d", codec, missing, len(ours), len(theirs))
		}
	}
}
