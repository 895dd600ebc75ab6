// Package clustertest runs jobs on a real HDFS and YARN, and compares them with
// the embedded engine. All its tests share one start of interop/cluster.
package clustertest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/marfil/marfil/internal/testing/testenv"
)

// binVariable names the folder of built programs, and is set inside the cluster.
const binVariable = "MARFIL_CLUSTER_TEST_BIN"

func TestMain(m *testing.M) {
	if os.Getenv("MARFIL_REAL") == "" || os.Getenv(binVariable) != "" {
		os.Exit(m.Run())
	}
	if err := runInCluster(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runInCluster builds the programs while there is a network, and then runs this
// test binary again inside the cluster.
func runInCluster() error {
	bin, err := os.MkdirTemp("", "marfil-cluster-test-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(bin) }()
	build := []string{"build", "-ldflags=-s", "-o", bin + "/", "../../cmd/marfil", "../../examples/scores", "../../examples/sessions", "./testdata/jobs"}
	if os.Getenv("MARFIL_SLOW") != "" {
		build = append(build, "../../examples/best-sellers", "../../examples/tf-idf", "../../examples/pagerank")
	}
	for _, cmd := range []*exec.Cmd{
		exec.Command("go", build...),
		exec.Command("../cluster", os.Args...),
	} {
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		cmd.Env = append(os.Environ(), binVariable+"="+bin)
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s: %w", cmd.Args[0], err)
		}
	}
	return nil
}

// home is a local folder that has the same inputs as the home folder in HDFS.
var home = filepath.Join(os.Getenv("MARFIL_CLUSTER"), "home")

var putInputs sync.Once

func setUp(t *testing.T) {
	t.Helper()
	testenv.Real(t, "a Hadoop cluster, which needs Java and Linux namespaces")
	putInputs.Do(func() {
		check(t, os.CopyFS(filepath.Join(home, "vectors"), os.DirFS(testenv.Vectors(t, "jobs"))))
		for name, content := range map[string]string{
			"pairs/a":   pairs(1, 60_000, ""),
			"pairs/b":   pairs(2, 30_000, ""),
			"dirty":     pairs(3, 2000, "w1\tone\n") + pairs(4, 2000, "w2\ttwo\n"),
			"stop":      "w3\nw4\n",
			"holds/a":   pairs(5, 3000, ""),
			"holds/b":   pairs(6, 2000, "hold1\t1\n"),
			"holds/c":   pairs(7, 1000, "hold2\t2\n"),
			"panicking": pairs(8, 10, "panic\t1\n"),
		} {
			path := filepath.Join(home, "in", name)
			check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)))
		}
		// Small blocks spread a file over both nodes.
		succeed(t, "hadoop fs -D dfs.blocksize=131072 -put in vectors .")
	})
}

// pairs returns lines of a word and a number, with extra in the middle.
func pairs(seed uint64, n int, extra string) string {
	r := rand.New(rand.NewPCG(seed, 0))
	var b strings.Builder
	for i := range n {
		if i == n/2 {
			b.WriteString(extra)
		}
		fmt.Fprintf(&b, "w%d\t%d\n", r.IntN(500), r.IntN(1000))
	}
	return b.String()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// process is a command that runs in home.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	ended          chan struct{}
}

// start runs a command line, whose words have no spaces in them.
func start(t *testing.T, line string, env ...string) *process {
	t.Helper()
	words := strings.Fields(line)
	if words[0] != "hadoop" {
		words[0] = filepath.Join(os.Getenv(binVariable), words[0])
	}
	p := &process{Cmd: exec.CommandContext(t.Context(), words[0], words[1:]...), ended: make(chan struct{})}
	p.Dir, p.Stdout, p.Stderr, p.Env = home, &p.stdout, &p.stderr, append(os.Environ(), env...)
	check(t, p.Start())
	go func() {
		_ = p.Wait() // ends looks at the status
		close(p.ended)
	}()
	return p
}

// ends waits for the process, and checks its status and its messages.
func (p *process) ends(t *testing.T, status int, messages ...string) *process {
	t.Helper()
	<-p.ended
	if got := p.ProcessState.ExitCode(); got != status {
		t.Fatalf("%s ended with status %d, want %d\n%s", p, got, status, &p.stderr)
	}
	for _, message := range messages {
		if !strings.Contains(p.stderr.String(), message) {
			t.Errorf("%s did not say %q:\n%s", p, message, &p.stderr)
		}
	}
	return p
}

func succeed(t *testing.T, line string) string {
	t.Helper()
	return start(t, line).ends(t, 0).stdout.String()
}

// onCluster starts a job, whose command line lacks only the output.
func onCluster(t *testing.T, job string) *process {
	t.Helper()
	return start(t, fmt.Sprintf("%s %s --cluster yarn --report %[2]s.cluster.json", job, t.Name()))
}

// matchEmbedded runs the job without the cluster, compares files and counters
// with those that onCluster left, and returns the cluster's counters.
func matchEmbedded(t *testing.T, job string) map[string]int64 {
	t.Helper()
	out := t.Name()
	succeed(t, fmt.Sprintf("%s %s --report %[2]s.json", job, out))
	succeed(t, fmt.Sprintf("hadoop fs -get %s %[1]s.cluster", out))
	got, want := contents(t, out+".cluster"), contents(t, out)
	if g, w := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)); !slices.Equal(g, w) || len(w) < 2 {
		t.Errorf("the cluster wrote %v, the embedded engine %v", g, w)
	}
	for name := range want {
		if got[name] != want[name] {
			t.Errorf("%s differs:\ncluster  %.300q\nembedded %.300q", name, got[name], want[name])
		}
	}

	cluster, embedded := counters(t, out+".cluster.json"), counters(t, out+".json")
	for name, want := range embedded {
		// How much is combined or spilled depends on how the work is shared out.
		varies := name == "SPILLED_RECORDS" || strings.HasPrefix(name, "COMBINE_") ||
			name == "REDUCE_INPUT_RECORDS" && embedded["COMBINE_INPUT_RECORDS"] > 0
		// So does the number of files that an early fold stores, and whether a join is sorted.
		varies = varies || strings.HasPrefix(t.Name(), "TestExamples") && (name == "INPUT_SPLITS" || name == "REDUCE_INPUT_GROUPS")
		if !varies && cluster[name] != want {
			t.Errorf("counter %s is %d on the cluster, %d embedded", name, cluster[name], want)
		}
	}
	return cluster
}

// contents returns a folder's entries by name, with SequenceFiles as their records.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	folder := os.DirFS(filepath.Join(home, dir))
	check(t, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if files[name] = "a folder"; entry.IsDir() {
			return nil
		}
		data, err := fs.ReadFile(folder, name)
		if files[name] = string(data); bytes.HasPrefix(data, []byte("SEQ\x06")) {
			files[name] = succeed(t, "marfil cat --format hex "+filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

func counters(t *testing.T, reportFile string) map[string]int64 {
	t.Helper()
	var report struct{ Counters map[string]int64 }
	data, err := os.ReadFile(filepath.Join(home, reportFile))
	check(t, errors.Join(err, json.Unmarshal(data, &report)))
	return report.Counters
}

// leftNothing checks that the home folder in HDFS has no trace of the test's output.
func leftNothing(t *testing.T, name string) {
	t.Helper()
	if listing := succeed(t, "hadoop fs -ls -C"); strings.Contains(listing, name) {
		t.Errorf("HDFS still has something of %s:\n%s", name, listing)
	}
}
