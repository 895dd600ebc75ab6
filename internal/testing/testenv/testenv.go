// Package testenv finds what tests need: vectors, public files and real servers.
package testenv

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Tests may change directory, so remember where the process began.
var startDir, _ = os.Getwd()

// Root returns the repository's root.
func Root(t testing.TB) string {
	t.Helper()
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("no go.mod above the test's folder")
	return ""
}

// Vectors returns a path inside the reference vectors that Hadoop made.
func Vectors(t testing.TB, elem ...string) string {
	t.Helper()
	return filepath.Join(Root(t), "testdata", "vectors", filepath.Join(elem...))
}

// PublicFiles returns a path inside the collection of other projects' files,
// which is not part of the repository. Outside CI, it skips the test if that is missing.
func PublicFiles(t testing.TB, elem ...string) string {
	t.Helper()
	dir := os.Getenv("MARFIL_PUBLIC_FILES")
	if dir == "" {
		dir = filepath.Join(Root(t), "..", "shared", "public-files")
	}
	if _, err := os.Stat(dir); err != nil && os.Getenv("CI") != "" {
		t.Fatalf("other projects' files are missing, and CI may not skip them: %v", err)
	} else if err != nil {
		t.Skip("needs other projects' files: set MARFIL_PUBLIC_FILES to their folder")
	}
	return filepath.Join(dir, filepath.Join(elem...))
}

// Real skips a test that starts real servers or tools, which what names, unless
// MARFIL_REAL is set. With it set, a missing tool is a failure, never a skip.
func Real(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("MARFIL_REAL") == "" {
		t.Skipf("needs %s: run .ci/install once, then set MARFIL_REAL=1", what)
	}
}

// ToolsDir returns the folder that .ci/install fills.
func ToolsDir() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("MARFIL_TOOLS"), filepath.Join(home, ".cache", "marfil", "tools"))
}

// Tool returns a program that .ci/install provides, from PATH or its own folder.
func Tool(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{name, filepath.Join(ToolsDir(), "bin", name)} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("%s is missing: run .ci/install", name)
	return ""
}
