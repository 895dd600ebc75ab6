package checks

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/testenv"
)

// python returns a Python that has pyarrow and pytest: that of .ci/install, or else any.
func python(t *testing.T) string {
	t.Helper()
	for _, candidate := range []string{filepath.Join(testenv.ToolsDir(), "python", "bin", "python"), "python3", "python"} {
		if exec.Command(candidate, "-c", "import pyarrow, pytest").Run() == nil {
			return candidate
		}
	}
	testenv.Real(t, "Python with pyarrow and pytest")
	t.Fatal("no Python has pyarrow and pytest: run .ci/install")
	return ""
}

func TestPythonPackage(t *testing.T) {
	t.Parallel()
	sourceFiles(t, ".py")
	run(t, filepath.Join(testenv.Root(t), "python"), []string{"MARFIL_BINARY=" + testenv.Marfil(t)}, python(t), "-m", "pytest", "-q", "-p", "no:cacheprovider")
}

// checkWheel installs a wheel in a fresh environment, which borrows only pyarrow.
func checkWheel(t *testing.T, wheel string) {
	if runtime.GOOS == "windows" {
		return
	}
	dir, outer := t.TempDir(), python(t)
	run(t, dir, nil, outer, "-m", "venv", "--without-pip", "env")
	inner := filepath.Join(dir, "env", "bin", "python")
	run(t, dir, nil, outer, "-m", "pip", "--python", inner, "install", "--quiet", "--no-deps", "--no-index", wheel)
	libraries := strings.TrimSpace(run(t, dir, nil, outer, "-c", "import sysconfig; print(sysconfig.get_path('platlib'))"))
	const program = "import marfil, sys; print(marfil.read(sys.argv[1]).read_all().num_rows)"
	if got := run(t, dir, []string{"PYTHONPATH=" + libraries}, inner, "-c", program, testenv.Vectors(t, "seq", "codec-none.seq")); got != "80\n" {
		t.Errorf("the wheel reads %q rows", got)
	}
}
