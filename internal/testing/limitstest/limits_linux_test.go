package limitstest

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/marfil/marfil/internal/testing/testenv"
)

var marfil string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "limits")
	if err != nil {
		panic(err)
	}
	marfil = filepath.Join(dir, "marfil")
	if text, err := exec.Command("go", "build", "-o", marfil, "../../../cmd/marfil").CombinedOutput(); err != nil {
		panic(string(text))
	}
	status := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

// limited runs marfil in dir under the given options of ulimit.
func limited(t *testing.T, dir, limits string, args ...string) (status int, stderr string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", append([]string{"-c", "ulimit " + limits + ` && exec "$@"`, "-", marfil}, args...)...)
	var messages strings.Builder
	cmd.Dir, cmd.Stderr = dir, &messages
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), messages.String()
}

func write(t *testing.T, dir, name string, content []byte) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
		t.Fatal(err)
	}
}

func distinctWords(n int) (text []byte) {
	for i := range n {
		text = fmt.Appendf(text, "w%07d\n", i)
	}
	return text
}

func wantOnly(t *testing.T, dir, name string) {
	t.Helper()
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 || entries[0].Name() != name {
		t.Errorf("the folder holds %v (%v), want only %s", entries, err, name)
	}
}

func TestSignalsLeaveNothing(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		dir := t.TempDir()
		write(t, dir, "in", distinctWords(100_000))
		// The same file over and over makes a job that cannot end before the signal.
		args := append([]string{"run", "wordcount", "--memory", "1MiB", "--temp-dir", "."}, strings.Fields(strings.Repeat("in ", 2000))...)
		cmd := exec.CommandContext(t.Context(), marfil, append(args, "out")...)
		var messages strings.Builder
		cmd.Dir, cmd.Stderr = dir, &messages
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		for spills := []string(nil); len(spills) == 0 && cmd.Process.Signal(syscall.Signal(0)) == nil; time.Sleep(5 * time.Millisecond) {
			spills, _ = filepath.Glob(filepath.Join(dir, "*", "spill-*"))
		}
		if err := errors.Join(cmd.Process.Signal(signal), cmd.Wait()); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(messages.String(), "interrupted") {
			t.Errorf("%v: %v: %s", signal, err, &messages)
		}
		wantOnly(t, dir, "in")
	}
}

func TestFailedWritesLeaveNothing(t *testing.T) {
	for _, memory := range []string{"1MiB", "1GiB"} {
		dir := t.TempDir()
		write(t, dir, "in", distinctWords(200_000))
		if status, text := limited(t, dir, "-f 100", "run", "wordcount", "--memory", memory, "--temp-dir", ".", "in", "out"); status != 1 || !strings.Contains(text, "file too large") {
			t.Errorf("status %d: %s", status, text)
		}
		wantOnly(t, dir, "in")
	}
}

func TestManyFilesAndReducers(t *testing.T) {
	const distinct = 1000
	files := 3000
	if os.Getenv("MARFIL_REAL") != "" {
		files = 100_000
	}
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "in"), 0o755); err != nil {
		t.Fatal(err)
	}
	for i := range files {
		// Links are made much faster than files.
		if i < distinct {
			write(t, dir, fmt.Sprint("in/", i), fmt.Appendf(nil, "w%d all\n", i))
		} else if err := os.Link(fmt.Sprint(dir, "/in/", i%distinct), fmt.Sprint(dir, "/in/", i)); err != nil {
			t.Fatal(err)
		}
	}
	if status, text := limited(t, dir, "-n 256", "run", "wordcount", "--no-fsync", "--reducers", "2000", "--memory", "256KiB", "--temp-dir", ".", "in", "out"); status != 0 {
		t.Fatal(text)
	}
	parts, _ := filepath.Glob(filepath.Join(dir, "out", "part-*"))
	var all []byte
	for _, part := range parts {
		content, _ := os.ReadFile(part)
		all = append(all, content...)
	}
	if len(parts) != 2000 || bytes.Count(all, fmt.Appendf(nil, "\t%d\n", files/distinct)) != distinct || !bytes.Contains(all, fmt.Appendf(nil, "all\t%d\n", files)) {
		t.Errorf("%d parts with %d lines", len(parts), bytes.Count(all, []byte("\n")))
	}
}

// oneGiB caps the memory that a process can write to.
const oneGiB = "-d 1048576"

func TestLargeRecord(t *testing.T) {
	testenv.Real(t, "a gigabyte of memory")
	dir := t.TempDir()
	large := "b\t" + strings.Repeat("0123456789", 10_000_000) + "\n"
	write(t, dir, "in", []byte("c\t1\n"+large+"a\t2\n"))
	for _, job := range [][]string{
		{"--input-format", "kv", "--output-format", "seq", "in", "seq"},
		{"--output-format", "text", "--memory", "64MiB", "--temp-dir", ".", "seq", "text"},
	} {
		if status, text := limited(t, dir, oneGiB, append([]string{"run", "sort", "--no-fsync"}, job...)...); status != 0 {
			t.Fatal(text[:min(len(text), 500)])
		}
	}
	if got, err := os.ReadFile(filepath.Join(dir, "text", "part-r-00000")); string(got) != "a\t2\n"+large+"c\t1\n" {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func seqFile(valueClass, codec string, value []byte, claimed int) []byte {
	file := []byte("SEQ\x06")
	name := func(class string) { file = append(append(file, byte(len(class))), class...) }
	name("org.apache.hadoop.io.NullWritable")
	name("org.apache.hadoop.io." + valueClass)
	if codec == "" {
		file = append(file, 0, 0)
	} else {
		file = append(file, 1, 0)
		name("org.apache.hadoop.io.compress." + codec)
	}
	file = append(file, make([]byte, 4+16)...) // no metadata, and a marker
	file = binary.BigEndian.AppendUint64(file, uint64(max(claimed, len(value)))<<32)
	return append(file, value...)
}

func TestInputPastALimitIsRefused(t *testing.T) {
	testenv.Real(t, "a gigabyte of memory")
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	if _, err := w.Write(bytes.Repeat([]byte("x"), 16<<20)); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	bomb := bytes.Repeat(member.Bytes(), 256)
	// Each level is a map of one entry, from NullWritable to the next map.
	nested := append(bytes.Repeat([]byte{0, 0, 0, 0, 1, 0x89, 0x87}, 1_000_000), 0, 0, 0, 0, 0)
	dir := t.TempDir()
	write(t, dir, "claim.seq", seqFile("Text", "", []byte("x"), 2_000_000_000))
	write(t, dir, "bomb.seq", seqFile("Text", "GzipCodec", bomb, 0))
	write(t, dir, "nested.seq", seqFile("MapWritable", "", nested, 0))
	write(t, dir, "endless.gz", bomb)
	for command, want := range map[string]string{
		"cat claim.seq":                 "claims 2000000000 bytes",
		"run sort claim.seq out":        "claims 2000000000 bytes",
		"verify bomb.seq":               "max-decompressed-size",
		"cat bomb.seq":                  "max-decompressed-size",
		"convert bomb.seq out.seq":      "max-decompressed-size",
		"run sort bomb.seq out":         "max-decompressed-size",
		"cat nested.seq":                "max-depth",
		"cat --format jsonl nested.seq": "max-depth",
		"run wordcount endless.gz out":  "max-record-size",
	} {
		if status, text := limited(t, dir, oneGiB, strings.Fields(command)...); status != 1 || !strings.Contains(text, want) {
			t.Errorf("%s: status %d: %s", command, status, text[:min(len(text), 500)])
		}
	}
}
