package checks

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/testenv"
)

const modulePath = "github.com/marfil/marfil"

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run runs a command in dir, with more environment variables, and returns its stdout.
func run(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), env...)
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s%s", name, strings.Join(args, " "), err, stdout, &stderr)
	}
	return string(stdout)
}

// sourceFiles reads the repository's files of one kind, by their relative paths.
// Reading them also keeps go test from reusing a result after one has changed.
func sourceFiles(t *testing.T, extension string) map[string]string {
	t.Helper()
	root, files := os.DirFS(testenv.Root(t)), map[string]string{}
	check(t, fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && path != "." && (entry.Name() == "testdata" || strings.ContainsAny(entry.Name()[:1], "._")):
			return fs.SkipDir
		case filepath.Ext(path) == extension:
			files[path] = strings.ReplaceAll(string(must(fs.ReadFile(root, path))(t)), "\r\n", "\n")
		}
		return err
	}))
	return files
}

type goPackage struct {
	ImportPath, Name, Dir string
	GoFiles, Deps         []string
	ImportMap             map[string]string
	Module                struct{ Path string }
}

// ours returns the package's folder, if it is in this repository.
func (p goPackage) ours() (string, bool) {
	return "." + strings.TrimPrefix(p.ImportPath, modulePath), p.Module.Path == modulePath
}

// listPackages lists our packages and all they import, dependencies first.
func listPackages(t *testing.T, env ...string) []goPackage {
	t.Helper()
	sourceFiles(t, ".go")
	listed := run(t, testenv.Root(t), env, "go", "list", "-deps", "-json=ImportPath,Name,Dir,GoFiles,Deps,ImportMap,Module", "./...")
	var packages []goPackage
	for decoder := json.NewDecoder(strings.NewReader(listed)); decoder.More(); {
		var p goPackage
		check(t, decoder.Decode(&p))
		packages = append(packages, p)
	}
	return packages
}
