package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/cli"
	"github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
)

// run runs a command line, demands an exit status, and returns what it printed.
func run(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, messages strings.Builder
	app := cli.App{FS: storage.Default(), Stdin: strings.NewReader(""), Stdout: &out, Stderr: &messages}
	if got := app.Run(t.Context(), args); got != status {
		t.Fatalf("marfil %s: exit status %d, want %d: %s", strings.Join(args, " "), got, status, &messages)
	}
	return out.String(), messages.String()
}

func convert(t *testing.T, args ...string) (stdout string) {
	t.Helper()
	stdout, _ = run(t, 0, append([]string{"convert", "--no-fsync"}, args...)...)
	return stdout
}

func hexOf(t *testing.T, paths ...string) string {
	t.Helper()
	hex, _ := run(t, 0, append([]string{"cat", "--format", "hex"}, paths...)...)
	return hex
}

func wantSame(t *testing.T, what, got, want string) {
	t.Helper()
	if got == want {
		return
	}
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	i := 0
	for i < min(len(gotLines), len(wantLines))-1 && gotLines[i] == wantLines[i] {
		i++
	}
	t.Errorf("%s differs at line %d:\n got %.600s\nwant %.600s", what, i+1, gotLines[i], wantLines[i])
}

func headerOf(t *testing.T, path string) seqfile.Header {
	t.Helper()
	h, err := seqfile.ReadHeader(strings.NewReader(storagetest.Read(t, path)), seqfile.ReaderOptions{})
	storagetest.Must(t, err)
	return h
}

// eachVector passes each reference file, and a folder to write in.
func eachVector(t *testing.T, pattern string, test func(t *testing.T, path, dir string)) {
	paths, _ := filepath.Glob(testenv.Vectors(t, "seq", pattern+".seq"))
	if len(paths) == 0 {
		t.Fatal("no vectors")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path, t.TempDir()) })
	}
}

func TestJSONLinesGivesTheSameBytesBack(t *testing.T) {
	eachVector(t, "*", func(t *testing.T, path, dir string) {
		h, lines, back := headerOf(t, path), filepath.Join(dir, "a.jsonl"), filepath.Join(dir, "b.seq")
		convert(t, path, lines)
		convert(t, "--key-class", h.KeyClass, "--value-class", h.ValueClass, lines, back)
		wantSame(t, "the records", hexOf(t, back), hexOf(t, path))
		if got := headerOf(t, back); got.KeyClass != h.KeyClass || got.ValueClass != h.ValueClass || len(got.Metadata) > 0 {
			t.Errorf("the header is %+v", got)
		}
		printed, _ := run(t, 0, "cat", "--format", "jsonl", path)
		wantSame(t, "what cat prints", storagetest.Read(t, lines), printed)
	})
}

func TestEveryClassComesBackFromTables(t *testing.T) {
	eachVector(t, "type-*", func(t *testing.T, path, dir string) {
		h := headerOf(t, path)
		for _, name := range []string{"a.csv", "a.tsv.gz", "a.parquet"} {
			table, back := filepath.Join(dir, name), filepath.Join(dir, name+".seq")
			var classes, schemas []string
			if name != "a.parquet" {
				classes = []string{"--key-class", h.KeyClass, "--value-class", h.ValueClass}
			} else if strings.HasSuffix(path, "type-Text.seq") {
				if _, message := run(t, 1, "convert", path, table); !strings.Contains(message, "not UTF-8") {
					t.Error(message)
				}
				schemas = []string{"--key-schema", "bytes(vint)", "--value-schema", "bytes(vint)"}
			}
			convert(t, append(schemas, path, table)...)
			convert(t, append(classes, table, back)...)
			wantSame(t, name, hexOf(t, back), hexOf(t, path))
		}
	})
}

func TestRecompressingKeepsRecordsAndMetadata(t *testing.T) {
	eachVector(t, "[^b]*", func(t *testing.T, path, dir string) {
		h, out := headerOf(t, path), filepath.Join(dir, "out")
		convert(t, path, out)
		wantSame(t, "the records", hexOf(t, out), hexOf(t, path))
		got := headerOf(t, out)
		if got.Compression != h.Compression || !reflect.DeepEqual(got.Metadata, h.Metadata) || got.Codec != h.Codec && !strings.Contains(path, "lzo") && !strings.Contains(path, "aircompressor") {
			t.Errorf("the header %+v became %+v", h, got)
		}
	})
}

// numbers writes n records as JSON Lines, enough for many batches.
func numbers(t *testing.T, path string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, `{"key":%d,"value":"line %[1]d"}`+"\n", i)
	}
	storagetest.Write(t, path, text.String())
	return text.String()
}

func TestWorkersKeepTheOrder(t *testing.T) {
	t.Chdir(t.TempDir())
	want := numbers(t, "in.jsonl", 30_000)
	classes := []string{"--workers", "5", "--key-class", "IntWritable", "--value-class", "Text"}
	for i, flags := range [][]string{
		{"--sync-interval", "1000"}, {"--compression", "record", "--codec", "snappy"}, {"--codec", "lz4", "--block-size", "10k"},
	} {
		out := fmt.Sprint(i, ".seq")
		convert(t, append(append(flags, classes...), "in.jsonl", out)...)
		convert(t, "--workers", "5", out, out+".parquet")
		wantSame(t, fmt.Sprint(flags), convert(t, "--workers", "5", "--output-format", "jsonl", out+".parquet", "-"), want)
		printed, _ := run(t, 0, "info", "--json", out)
		var info struct{ Compression string }
		storagetest.Must(t, json.Unmarshal([]byte(printed), &info))
		if want := []string{"none", "record", "block"}[i]; !strings.EqualFold(info.Compression, want) {
			t.Errorf("%v: compression %s", flags, info.Compression)
		}
	}

	// Of several bad records, the first is the one that is named.
	bad := strings.NewReplacer(`"key":9000,`, `"key":true,`, `"key":12500,`, `"key":,`).Replace(want)
	storagetest.Write(t, "bad.jsonl", bad)
	if _, message := run(t, 1, append(append([]string{"convert"}, classes...), "bad.jsonl", "bad.seq")...); !strings.Contains(message, "bad.jsonl: line 9001: key") {
		t.Error(message)
	}
	if _, err := os.Stat("bad.seq"); err == nil {
		t.Error("a failed conversion left its output")
	}
}

func TestMirrorRebuildsAMapFilesIndex(t *testing.T) {
	t.Chdir(t.TempDir())
	w, err := seqfile.CreateMap[int32, string](t.Context(), "in/deep/map", seqfile.WriterOptions{})
	storagetest.Must(t, err)
	for i := range int32(1000) {
		storagetest.Must(t, w.Write(i, fmt.Sprint("value ", i)))
	}
	storagetest.Must(t, w.Close())
	convert(t, "--per-file", "--compression", "record", "in", "out")
	convert(t, "--per-file", "--if-exists", "replace", "--codec", "gzip", "in", "out")
	storagetest.Must(t, os.Remove("out/deep/map/index"))
	convert(t, "--per-file", "in", "out")
	run(t, 0, "verify", "out/deep/map")
	if got, _ := run(t, 0, "get", "out/deep/map", "777"); !strings.Contains(got, "value 777") {
		t.Errorf("got %q", got)
	}
}
