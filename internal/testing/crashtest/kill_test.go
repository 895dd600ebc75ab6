package crashtest

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/marfil/marfil/internal/cli"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
)

// TestMain lets the test binary stand in for marfil, and for a program that appends.
func TestMain(m *testing.M) {
	switch os.Getenv("CRASHTEST_ROLE") {
	case "marfil":
		app := cli.App{FS: storage.Default(), Stdout: os.Stdout, Stderr: os.Stderr}
		os.Exit(app.Run(context.Background(), os.Args[1:]))
	case "graph":
		if err := runGraph(context.Background(), nil, place{os.Args[1], os.Args[2], os.Args[3]}); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	case "appender":
		fmt.Fprintln(os.Stderr, appendRecords(context.Background(), os.Args[1], seqfile.WriterOptions{}, oldRecords, math.MaxInt64))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// process is a real process of the test binary.
type process struct {
	*exec.Cmd
	stderr strings.Builder
}

func start(t *testing.T, role string, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(t.Context(), os.Args[0], args...)}
	p.Env, p.Stderr = append(os.Environ(), "CRASHTEST_ROLE="+role), &p.stderr
	st.Must(t, p.Start())
	return p
}

// killAfter reports whether the process was still running when it was killed.
func (p *process) killAfter(d time.Duration) bool {
	time.Sleep(d)
	_ = p.Process.Kill()
	return p.Wait() != nil && p.stderr.Len() == 0
}

// rounds is how many times to try what depends on chance.
func rounds() int {
	if thorough() {
		return 16
	}
	return 2
}

func TestKilledProcesses(t *testing.T) {
	in := makeInputs(t, 8)
	var kills, dirty atomic.Int64
	t.Cleanup(func() { t.Logf("%d processes killed, of which %d left files behind", kills.Load(), dirty.Load()) })
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			w := &sweep{scenario: s, place: newPlace(t, in)}
			began := time.Now()
			st.Must(t, start(t, "marfil", w.args(s)...).Wait())
			runTime := time.Since(began)
			w.want, _ = w.state(t)
			for round := range rounds() {
				w.before, w.flags = nil, nil
				if round%2 == 1 {
					w.before, w.flags = s.old, []string{"--if-exists", "replace"}
				}
				w.reset(t, w.before)
				delay, o := rand.N(runTime), outcome{}
				if start(t, "marfil", w.args(s, w.flags...)...).killAfter(delay) {
					o.status = 1
					kills.Add(1)
				}
				if _, litter := w.state(t); litter != nil {
					dirty.Add(1)
				}
				w.checkCrash(t, o, fmt.Sprint("a kill after ", delay))
			}
		})
	}
}

func TestKilledAppend(t *testing.T) {
	for range rounds() {
		path := t.TempDir() + "/out"
		st.Must(t, appendRecords(t.Context(), path, seqfile.WriterOptions{}, 0, oldRecords))
		size := len(st.Read(t, path))
		p := start(t, "appender", path)
		for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(time.Millisecond) {
			if info, err := os.Stat(path); err != nil || info.Size() > int64(size) {
				break
			}
		}
		if !p.killAfter(rand.N(3 * time.Millisecond)) {
			t.Fatal(&p.stderr)
		}
		n, torn := countRecords(t, path, "a kill")
		if n < oldRecords {
			t.Fatalf("only %d records are left", n)
		}
		finishAppend(t, path, n, n+10, torn != nil, "a kill")
	}
	t.Logf("%d processes killed", rounds())
}

func TestRacingJobs(t *testing.T) {
	p := newPlace(t, t.TempDir())
	for racer := range 3 {
		st.Write(t, fmt.Sprint(p.in, "/", racer), strings.Repeat(fmt.Sprint(racer, "\n"), 1000))
	}
	for range rounds() {
		p.reset(t, nil)
		var racers []*process
		for racer := range 3 {
			racers = append(racers, start(t, "marfil", p.args(scenario{command: fmt.Sprint("run wordcount", jobFlags, "--reducers 1 $IN/", racer, " $OUT")})...))
		}
		var winners []int
		for racer, process := range racers {
			if process.Wait() == nil {
				winners = append(winners, racer)
			} else if !strings.Contains(process.stderr.String(), "already exists") {
				t.Errorf("a loser says %s", &process.stderr)
			}
		}
		if len(winners) != 1 {
			t.Fatalf("the winners are %v, want exactly one", winners)
		}
		want := map[string]string{"out/part-r-00000": fmt.Sprint(winners[0], "\t1000\n"), "out/_SUCCESS": ""}
		if got, litter := p.state(t); !maps.Equal(got, want) || litter != nil {
			t.Fatalf("racer %d won, but the output is %q, beside %q", winners[0], got, litter)
		}
	}
}
