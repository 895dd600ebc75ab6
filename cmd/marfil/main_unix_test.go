//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/marfil/marfil/seqfile"
)

const runAsCommand = "MARFIL_TEST_RUN_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(runAsCommand) != "" {
		main()
	}
	m.Run()
}

func command(t *testing.T, dir string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	check(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), runAsCommand+"=1")
	return cmd
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func closedPipe(t *testing.T) *os.File {
	r, w, err := os.Pipe()
	check(t, err)
	check(t, r.Close())
	t.Cleanup(func() { check(t, w.Close()) })
	return w
}

func sequenceFile(t *testing.T) *bytes.Buffer {
	var file bytes.Buffer
	w, err := seqfile.NewWriter[int32, string](&file, seqfile.WriterOptions{})
	check(t, err)
	for i := range int32(100_000) {
		check(t, w.Write(i, fmt.Sprint("value ", i)))
	}
	check(t, w.Close())
	return &file
}

func TestClosedStdoutEndsItQuietly(t *testing.T) {
	var stderr strings.Builder
	cmd := command(t, "", "cat", "-")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = sequenceFile(t), closedPipe(t), &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != brokenPipeStatus || stderr.Len() > 0 {
		t.Errorf("%v, with %q on stderr", err, &stderr)
	}
}

func TestClosedStderrDoesNotEndAJob(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "in"), []byte("word\n"), 0o666))
	cmd := command(t, dir, "stream", "-input", "in", "-output", "out", "-mapper", `sh -c "echo log >&2; cat"`)
	cmd.Stderr = closedPipe(t)
	check(t, cmd.Run())
	_, err := os.Stat(filepath.Join(dir, "out", "_SUCCESS"))
	check(t, err)
}

func TestInterruptEndsAWaitForStdin(t *testing.T) {
	cmd := command(t, "", "cat", "-")
	stdin, err := cmd.StdinPipe()
	check(t, err)
	check(t, cmd.Start())
	// This is more than a pipe holds, so the command has started once it is written.
	_, err = sequenceFile(t).WriteTo(stdin)
	check(t, err)
	check(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %v, want status 1", err)
	}
}

func TestSignalEndsAJobsScriptsAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "in"), []byte("echo started >&2; sleep 600 | cat\n"), 0o666))
	cmd := command(t, dir, "stream", "--temp-dir", ".", "-files", "in", "-input", "in", "-output", "out", "-mapper", "in")
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	log := bufio.NewReader(stderr)
	for line := ""; !strings.Contains(line, "started"); {
		line, err = log.ReadString('\n')
		check(t, err)
	}
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	message, _ := log.ReadString(0)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(message, "interrupted") {
		t.Errorf("it ended with %v and %q", err, message)
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) != 1 {
		t.Errorf("it left %v (%v)", left, err)
	}
}

func TestSignalsEndAWaitForStdout(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "in.seq"), sequenceFile(t).Bytes(), 0o666))
	var stderr strings.Builder
	cmd := command(t, dir, "convert", "--output-format", "jsonl", "in.seq", "-")
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	cmd.Stderr = &stderr
	check(t, cmd.Start())
	// The output is more than a pipe holds, and only its first byte is read.
	_, err = stdout.Read(make([]byte, 1))
	check(t, err)
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Process.Signal(syscall.SIGTERM) // It may have ended already.
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("it ended with %v and %q", err, &stderr)
	}
}
