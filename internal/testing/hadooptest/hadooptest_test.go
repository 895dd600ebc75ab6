package hadooptest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/marfil/marfil/internal/testing/hadooptest"
)

func TestCompilesAndRunsAgainstHadoop(t *testing.T) {
	file := filepath.Join(t.TempDir(), "Version.java")
	source := `public class Version {
		public static void main(String[] args) { System.out.print(org.apache.hadoop.util.VersionInfo.getVersion()); }
	}`
	if err := os.WriteFile(file, []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	if got := string(hadooptest.New(t, file).Run(t, "Version")); got != "3.4.2" {
		t.Errorf("Hadoop's version is %q, want 3.4.2", got)
	}
}
