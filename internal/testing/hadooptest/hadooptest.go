// Package hadooptest lets tests run real Hadoop, and Java programs written
// against it. It is test support, not part of marfil's API.
package hadooptest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/testenv"
)

// quickStart suits JVMs that live for a few seconds.
const quickStart = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"

// Hadoop is the hadoop command, with some compiled classes on its class path.
type Hadoop struct {
	script  string
	classes string
	// jars is a class path of other libraries, with its leading separator.
	jars string
}

// New returns the hadoop command with the given Java source files compiled for
// it. It skips the test unless MARFIL_REAL is set.
func New(t testing.TB, javaFiles ...string) *Hadoop {
	t.Helper()
	testenv.Real(t, "Java and Hadoop's jars")
	h := &Hadoop{script: filepath.Join(testenv.Root(t), "interop", "hadoop")}
	if len(javaFiles) > 0 {
		h.classes = h.compile(t, javaFiles)
	}
	return h
}

// Classes returns the folder of compiled classes.
func (h *Hadoop) Classes() string { return h.classes }

// Command prepares "hadoop args...", where the first is fs, jar, classpath or a
// class name. Its process is the JVM itself, so killing it leaves nothing behind.
func (h *Hadoop) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(h.script, args...)
	cmd.Env = append(os.Environ(),
		"HADOOP_CLASSPATH="+h.classes+h.jars,
		"HADOOP_OPTS="+quickStart+" "+os.Getenv("HADOOP_OPTS"))
	return cmd
}

// Run runs "hadoop args..." and returns its stdout. If that fails, so does the
// test, showing stderr.
func (h *Hadoop) Run(t testing.TB, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := h.Command(args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("hadoop %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return stdout
}

// compile returns a folder of classes, cached by the sources and Hadoop's version.
func (h *Hadoop) compile(t testing.TB, javaFiles []string) string {
	t.Helper()
	hash := sha256.New()
	for _, file := range append([]string{filepath.Join(filepath.Dir(h.script), "pom.xml")}, javaFiles...) {
		source, err := os.ReadFile(file)
		check(t, err)
		fmt.Fprintf(hash, "%d:%s", len(source), source)
	}
	cache, err := os.UserCacheDir()
	check(t, err)
	classes := filepath.Join(cache, "marfil", "classes", fmt.Sprintf("%.12x", hash.Sum(nil)))
	if _, err := os.Stat(classes); err == nil {
		return classes
	}

	check(t, os.MkdirAll(filepath.Dir(classes), 0o777))
	fresh, err := os.MkdirTemp(filepath.Dir(classes), "new-")
	check(t, err)
	defer func() { check(t, os.RemoveAll(fresh)) }()
	h.Run(t, append([]string{"com.sun.tools.javac.Main", "-proc:none", "-encoding", "UTF-8", "-d", fresh}, javaFiles...)...)
	if err := os.Rename(fresh, classes); !os.IsExist(err) { // Another test may have been quicker.
		check(t, err)
	}
	return classes
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
