package clustertest

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/testenv"
)

// The copy that the cluster makes must pass a check by the embedded engine.
func TestMigrate(t *testing.T) {
	setUp(t)
	archive, err := zip.OpenReader(filepath.Join(testenv.Root(t), "testdata", "warehouse.zip"))
	check(t, err)
	check(t, os.CopyFS(filepath.Join(home, "warehouse"), archive))
	check(t, archive.Close())
	succeed(t, "hadoop fs -put warehouse /warehouse")
	flags := " --source-zone America/New_York --include shop.signups --include weblogs.history --include shop.heartbeats " +
		"--ddl file://" + filepath.Join(home, "warehouse", "ddl.sql") + " hdfs://localhost:8020/warehouse/data hdfs://localhost:8020/lake"
	for _, step := range [][2]string{{"--cluster yarn", "49 moved, 0 moved already"}, {"--check", "the copy agrees with the source"}} {
		if printed := succeed(t, "marfil migrate "+step[0]+flags); !strings.Contains(printed, step[1]) {
			t.Errorf("migrate %s did not say %q:\n%s", step[0], step[1], printed)
		}
	}
}
