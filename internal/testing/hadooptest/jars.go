package hadooptest

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// NewWithJars is New for sources that also need the dependencies of a Maven project.
func NewWithJars(t testing.TB, pom string, javaFiles ...string) *Hadoop {
	t.Helper()
	h, folder := New(t), t.TempDir()
	fetch := exec.Command("mvn", "--batch-mode", "--quiet", "--file", pom, "-DoutputDirectory="+folder,
		"org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies")
	if out, err := fetch.CombinedOutput(); err != nil {
		t.Fatalf("fetching the jars of %s: %v\n%s", pom, err, out)
	}
	h.jars = string(filepath.ListSeparator) + filepath.Join(folder, "*")
	h.classes = h.compile(t, javaFiles)
	return h
}
