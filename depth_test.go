package marfil_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/marfiltest"
	"github.com/marfil/marfil/output"
)

func TestMaxDepthReachesEmittedValues(t *testing.T) {
	type link struct{ Next *link }
	chains := marfil.Map(marfiltest.Lines("a"), func(_ int64, _ string, out *marfil.Emitter[link, link]) error {
		var head link
		for range 150 {
			head = link{new(head)}
		}
		out.Emit(head, head)
		return nil
	})
	depths := marfil.MapEach(marfil.Sort(chains), func(key, value link) (int, int) {
		depth := func(l link) (n int) {
			for ; l.Next != nil; l = *l.Next {
				n++
			}
			return n
		}
		return depth(key), depth(value)
	})
	dir := filepath.Join(t.TempDir(), "out")
	job := marfil.Write(depths, output.Text(dir))
	if _, err := marfil.Run(t.Context(), job, marfil.Options{NoFsync: true}); err == nil || !strings.Contains(err.Error(), "--max-depth") {
		t.Fatalf("with the default limit: %v", err)
	}
	if _, err := marfil.Run(t.Context(), job, marfil.Options{NoFsync: true, Properties: map[string]string{property.MaxDepth: "200"}}); err != nil {
		t.Fatal(err)
	}
	if text, err := os.ReadFile(filepath.Join(dir, "part-r-00000")); string(text) != "150\t150\n" {
		t.Errorf("got %q, %v", text, err)
	}
}
