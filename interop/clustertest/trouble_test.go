package clustertest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// attempt is a task attempt that is being held up.
type attempt struct {
	process, jvm int
	node         string
}

// faultyJob returns a job whose first attempts stop at the named places, and a
// function that waits until the job has stopped at one.
func faultyJob(t *testing.T, places ...string) (job string, held func(p *process, place string) attempt) {
	setUp(t)
	signals := t.TempDir()
	for _, place := range places {
		check(t, os.WriteFile(filepath.Join(signals, place+".armed"), nil, 0o666))
	}
	// Speculation would come to the rescue before the test has done its harm.
	job = "jobs faulty -D mapreduce.map.speculative=false -D mapreduce.reduce.speculative=false --signals " + signals + " in/holds"
	return job, func(p *process, place string) (a attempt) {
		t.Helper()
		for {
			text, _ := os.ReadFile(filepath.Join(signals, place+".held"))
			if _, err := fmt.Sscanln(string(text), &a.process, &a.jvm, &a.node); err == nil {
				return a
			}
			select {
			case <-p.ended:
				t.Fatalf("the job ended before it reached %s:\n%s", place, &p.stderr)
			case <-time.After(50 * time.Millisecond):
			}
		}
	}
}

func kill(t *testing.T, pid int, signal os.Signal) {
	t.Helper()
	process, err := os.FindProcess(pid)
	check(t, err)
	check(t, process.Signal(signal))
}

type application struct{ ID, Queue, FinalStatus string }

// lastApplication asks the resource manager about the newest application.
func lastApplication(t *testing.T) application {
	t.Helper()
	response, err := http.Get("http://localhost:8088/ws/v1/cluster/apps")
	check(t, err)
	defer func() { check(t, response.Body.Close()) }()
	var reply struct{ Apps struct{ App []application } }
	check(t, json.NewDecoder(response.Body).Decode(&reply))
	return slices.MaxFunc(reply.Apps.App, func(a, b application) int { return strings.Compare(a.ID, b.ID) })
}

func TestKilledProcessesAndJVMs(t *testing.T) {
	job, held := faultyJob(t, "map-hold1", "map-hold2", "reduce-hold1", "reduce-hold2")
	const password = "sample-password-71"
	p := onCluster(t, job+" --password "+password+" -D mapreduce.jdbc.password="+password)

	first := held(p, "map-hold1")
	for _, name := range []string{"cmdline", "environ", "cwd/job.xml", "cwd/marfil-stage"} {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", first.process, name))
		if check(t, err); strings.Contains(string(text), password) {
			t.Errorf("the task's %s holds the password", name)
		}
	}
	kill(t, first.process, os.Kill)
	kill(t, held(p, "map-hold2").jvm, os.Kill)
	kill(t, held(p, "reduce-hold1").jvm, os.Kill)
	kill(t, held(p, "reduce-hold2").process, os.Kill)

	p.ends(t, 0, "ended with status 137")
	if c := matchEmbedded(t, job); c["NUM_FAILED_MAPS"]+c["NUM_KILLED_MAPS"] != 2 || c["NUM_FAILED_REDUCES"]+c["NUM_KILLED_REDUCES"] != 2 {
		t.Errorf("want two lost attempts of each kind, got %v", c)
	}
}

func TestTaskThatAlwaysFails(t *testing.T) {
	setUp(t)
	p := onCluster(t, "jobs faulty --reducers 2 -D mapreduce.reduce.maxattempts=2 in/panicking")
	p.ends(t, 1, "this reducer always fails", "testdata/jobs/main.go:")
	if strings.Contains(p.stderr.String(), "org.apache.hadoop") {
		t.Errorf("the message has Java's stack in it:\n%s", &p.stderr)
	}
	leftNothing(t, t.Name())
}

func TestInterruptKillsTheApplication(t *testing.T) {
	job, held := faultyJob(t, "map-hold1")
	p := onCluster(t, job)
	held(p, "map-hold1")
	kill(t, p.Process.Pid, os.Interrupt)
	p.ends(t, 1, "interrupted")
	if status := lastApplication(t).FinalStatus; status != "KILLED" {
		t.Errorf("the application is %s", status)
	}
	leftNothing(t, t.Name())
}

// submitterRuns reports whether the shim's client is among the cluster's processes.
func submitterRuns(t *testing.T) bool {
	files, err := filepath.Glob("/proc/[0-9]*/cmdline")
	check(t, err)
	return slices.ContainsFunc(files, func(file string) bool {
		line, _ := os.ReadFile(file)
		return strings.Contains(string(line), "marfil.Submitter")
	})
}

// TestStoppedNodeManager comes last, because it leaves the cluster with one node.
// It first loses the submitting process, whose remains the second run must clear.
func TestStoppedNodeManager(t *testing.T) {
	job, held := faultyJob(t, "map-hold1")
	p := onCluster(t, job)
	held(p, "map-hold1")
	kill(t, p.Process.Pid, os.Kill)
	for submitterRuns(t) {
		time.Sleep(100 * time.Millisecond)
	}
	if status := lastApplication(t).FinalStatus; status != "KILLED" {
		t.Errorf("the application is %s after its submitter died", status)
	}

	job, held = faultyJob(t, "map-hold2")
	p = onCluster(t, job)
	pid, err := os.ReadFile(filepath.Join(os.Getenv("MARFIL_CLUSTER"), held(p, "map-hold2").node+".pid"))
	check(t, err)
	nodeManager, err := strconv.Atoi(strings.TrimSpace(string(pid)))
	check(t, err)
	kill(t, nodeManager, syscall.SIGTERM)
	p.ends(t, 0)
	matchEmbedded(t, job)
	leftNothing(t, ".marfil")
}
