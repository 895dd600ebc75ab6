package testenv

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/marfil/marfil/internal/fs/osfile"
)

var built struct {
	sync.Once
	path string
	err  error
}

// Marfil returns the path of the marfil command. The tests of all packages share
// one, so that it is linked only when the source has changed.
func Marfil(t testing.TB) string {
	t.Helper()
	root := Root(t)
	built.Do(func() { built.path, built.err = build(root) })
	if built.err != nil {
		t.Fatal(built.err)
	}
	return built.path
}

func build(root string) (string, error) {
	cache, err := os.UserCacheDir()
	dir := filepath.Join(cache, "marfil", "bin", fmt.Sprintf("%.6x", sha256.Sum256([]byte(root))))
	if err := errors.Join(err, os.MkdirAll(dir, 0o777)); err != nil {
		return "", err
	}
	const patience = 10 * time.Minute
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		if unlock, err := osfile.Lock(filepath.Join(dir, "lock")); err == nil {
			defer unlock()
			break
		} else if time.Since(began) > patience {
			return "", err
		}
	}
	cmd := exec.Command("go", "build", "-ldflags=-s", "-o", dir, "./cmd/marfil")
	cmd.Dir = root
	if printed, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building marfil: %w: %s", err, printed)
	}
	return exec.LookPath(filepath.Join(dir, "marfil"))
}

// RunMarfil runs the command, and returns what it printed and its exit status.
func RunMarfil(t testing.TB, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, messages strings.Builder
	cmd := exec.Command(Marfil(t), args...)
	cmd.Stdout, cmd.Stderr = &out, &messages
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), messages.String(), cmd.ProcessState.ExitCode()
}
