package checks

import (
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/testenv"
)

// These are a release's settings, so that the three tests share one compilation.
var releaseSettings = []string{"CGO_ENABLED=0", "GOFLAGS=-trimpath"}

// countWords runs a wordcount command in a folder of its own.
func countWords(t *testing.T, program string, args ...string) {
	t.Helper()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "in.txt"), []byte("to be or\nnot to be\n"), 0o666))
	run(t, dir, nil, program, append(args, "--reducers", "1", "in.txt", "out")...)
	got, want := must(os.ReadFile(filepath.Join(dir, "out", "part-r-00000")))(t), "be\t2\nnot\t1\nor\t1\nto\t2\n"
	if string(got) != want {
		t.Errorf("%s counted %q, want %q", program, got, want)
	}
}

func TestReleaseArchive(t *testing.T) {
	testenv.Real(t, "minutes to build a release")
	dist, folder := t.TempDir(), "marfil_v1.2.3_"+runtime.GOOS+"_"+runtime.GOARCH
	run(t, testenv.Root(t), nil, "go", "run", "./tools/release", "--version", "v1.2.3", "--out", dist, "--platforms", runtime.GOOS+"/"+runtime.GOARCH)
	run(t, dist, nil, "sha256sum", "--check", "SHA256SUMS")
	run(t, dist, nil, "tar", "-xzf", folder+".tar.gz")

	checkWheel(t, must(filepath.Glob(filepath.Join(dist, "marfil-1.2.3-*.whl")))(t)[0])
	program := filepath.Join(dist, folder, "marfil")
	countWords(t, program, "run", "wordcount")
	if got := run(t, dist, nil, program, "--version"); got != "marfil version v1.2.3\n" {
		t.Errorf("--version prints %q", got)
	}
	notices := string(must(os.ReadFile(filepath.Join(dist, folder, "THIRD-PARTY-NOTICES.txt")))(t))
	for _, want := range []string{"== Go@go1.", "== github.com/go-sql-driver/mysql@", "Mozilla Public License", ": NOTICE.txt", ": s2/LICENSE"} {
		if !strings.Contains(notices, want) {
			t.Errorf("the notices lack %q", want)
		}
	}
	if runtime.GOOS == "linux" {
		binary := must(elf.Open(program))(t)
		if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
			t.Error("the binary is not static")
		}
		check(t, binary.Close())
	}
}

// clone clones the last commit, so that a file that git does not hold is missed.
func clone(t *testing.T) string {
	t.Helper()
	testenv.Real(t, "git, and minutes to build a clone")
	dir := t.TempDir()
	run(t, dir, nil, "git", "clone", "--quiet", "file://"+testenv.Root(t), ".")
	return dir
}

func TestInstallFromAClone(t *testing.T) {
	source, bin := clone(t), t.TempDir()
	run(t, source, append(releaseSettings, "GOBIN="+bin), "go", "install", "./cmd/marfil")
	commit := run(t, source, nil, "git", "rev-parse", "HEAD")[:12]
	tag := strings.TrimSpace(run(t, source, nil, "git", "tag", "--points-at", "HEAD"))
	check(t, os.RemoveAll(source))

	countWords(t, filepath.Join(bin, "marfil"), "run", "wordcount")
	if got := run(t, bin, nil, filepath.Join(bin, "marfil"), "--version"); tag == "" && !strings.Contains(got, commit) {
		t.Errorf("--version prints %q, without the commit %s", got, commit)
	}
}

func TestUsersModule(t *testing.T) {
	source, dir := clone(t), t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "main.go"), must(os.ReadFile(filepath.Join(source, "examples", "wordcount", "main.go")))(t), 0o666))
	run(t, dir, nil, "go", "mod", "init", "example.com/count")
	run(t, dir, nil, "go", "mod", "edit", "-require", modulePath+"@v0.0.0", "-replace", modulePath+"="+source)
	run(t, dir, nil, "go", "mod", "tidy")
	run(t, dir, releaseSettings, "go", "build")
	countWords(t, filepath.Join(dir, "count"))
}
