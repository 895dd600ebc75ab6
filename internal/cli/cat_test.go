package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/internal/cli"
	"github.com/marfil/marfil/internal/testing/testenv"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
)

// shown is what a command that prints records gave.
type shown struct {
	status         int
	stdout, stderr string
}

func show(t *testing.T, stdin []byte, args ...string) shown {
	var stdout, stderr strings.Builder
	app := cli.App{FS: storage.Default(), Stdin: bytes.NewBuffer(stdin), Stdout: &stdout, Stderr: &stderr}
	return shown{app.Run(t.Context(), args), stdout.String(), stderr.String()}
}

func (s shown) want(t *testing.T, status int, stdout, inStderr string) {
	t.Helper()
	if s.status != status || s.stdout != stdout || !strings.Contains(s.stderr, inStderr) {
		t.Errorf("got status %d, %.300q, %q\nwant status %d, %.300q, %q", s.status, s.stdout, s.stderr, status, stdout, inStderr)
	}
}

func seqVector(t *testing.T, name string, parsed any) []byte {
	t.Helper()
	data, err := os.ReadFile(testenv.Vectors(t, "seq", name))
	if err == nil && parsed != nil {
		err = json.Unmarshal(data, parsed)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeRecords[K, V any](t *testing.T, path string, n int, options seqfile.WriterOptions, record func(i int) (K, V)) string {
	t.Helper()
	w, err := seqfile.Create[K, V](t.Context(), path, options)
	for i := 0; i < n && err == nil; i++ {
		err = w.Write(record(i))
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return path
}

func TestCatPrintsWhatHadoopPrints(t *testing.T) {
	const persona = "class PersonaWritableComparable = {a:text,b:text,c:text}"
	files, _ := filepath.Glob(testenv.Vectors(t, "seq", "*.seq"))
	for _, file := range files {
		var v struct {
			Text       string `json:"text_file"`
			Hex        string `json:"hex_file"`
			ValueClass string `json:"value_class"`
		}
		seqVector(t, strings.TrimSuffix(filepath.Base(file), "seq")+"json", &v)
		show(t, nil, "cat", "--format", "hex", file).want(t, 0, string(seqVector(t, v.Hex, nil)), "")
		// The printing of arrays and of GenericWritable names the Java classes.
		if v.Text != "" && (strings.Contains(v.ValueClass, ".") || !strings.Contains(v.ValueClass, "Array") && !strings.Contains(v.ValueClass, "Generic")) {
			show(t, nil, "cat", "--schema", persona, file).want(t, 0, string(seqVector(t, v.Text, nil)), "")
		}
	}
}

func TestCatFromEveryOffset(t *testing.T) {
	for _, name := range []string{"sync-small-none", "sync-small-block-default"} {
		data := seqVector(t, name+".seq", nil)
		lines := slices.Collect(strings.Lines(string(seqVector(t, name+".text", nil))))
		r, err := seqfile.NewRawReader(bytes.NewReader(data), seqfile.ReaderOptions{})
		if err != nil {
			t.Fatal(err)
		}
		var offsets []int64
		for range r.All() {
			offsets = append(offsets, r.Offset())
		}
		for from := 0; from <= len(data); from++ {
			first, _ := slices.BinarySearch(offsets, int64(from))
			path := []string{testenv.Vectors(t, "seq", name+".seq"), "-"}[from%5/4]
			show(t, data, "cat", "--from", strconv.Itoa(from), path).want(t, 0, strings.Join(lines[first:], ""), "")
		}
	}
}

func TestCatKeepsOrderAcrossBatchesAndStopsAtAFault(t *testing.T) {
	var want strings.Builder
	const n, bad = 60_000, 50_000
	path := writeRecords(t, filepath.Join(t.TempDir(), "many.seq"), n, seqfile.WriterOptions{}, func(i int) (int32, string) {
		value := strconv.Itoa(i)
		switch i {
		case 100, 101:
			value = strings.Repeat("0", 2<<20) + value
		case bad:
			value = "x"
		}
		if i < bad {
			fmt.Fprintf(&want, "%d\t%d\n", i, i)
		}
		return int32(i), value
	})
	got := show(t, nil, "cat", "--value-schema", "hive{n:i32}", path)
	got.want(t, 1, want.String(), `value: field n at byte 1: "x" is not a valid i32`)
	got.want(t, 1, want.String(), "many.seq: record 50001 at offset ")
}

func TestCatPrintsCompressedTextAndNoticesACut(t *testing.T) {
	text := strings.Repeat("SEQUEL\t1\nzebra\t2\n", 100)
	for _, name := range []string{"gzip", "deflate", "bzip2", "snappy", "lz4", "zstd"} {
		codec, _ := compress.ByName(name)
		data, _ := codec.Compress(nil, []byte(text))
		path := filepath.Join(t.TempDir(), "part-r-00000"+codec.Extension())
		for _, size := range []int{len(data), len(data) - 5} {
			if err := os.WriteFile(path, data[:size], 0o666); err != nil {
				t.Fatal(err)
			}
			if got := show(t, nil, "cat", path); size == len(data) {
				got.want(t, 0, text, "")
			} else {
				got.want(t, 1, got.stdout, path)
			}
		}
	}
}

func TestCatReportsEveryCut(t *testing.T) {
	data := seqVector(t, "codec-block-default.seq", nil)
	var v struct {
		Header int   `json:"header_length"`
		Syncs  []int `json:"sync_offsets"`
	}
	seqVector(t, "codec-block-default.json", &v)
	path := filepath.Join(t.TempDir(), "part-r-00000")
	for size := range min(len(data), 300) {
		if err := os.WriteFile(path, data[:size], 0o666); err != nil {
			t.Fatal(err)
		}
		if got := show(t, nil, "cat", path); size != v.Header && !slices.Contains(v.Syncs, size) {
			got.want(t, 1, got.stdout, "part-r-00000: offset")
		}
	}
}

func TestGetAgreesWithHadoop(t *testing.T) {
	var v struct {
		Lookups []struct {
			Key    int
			Get    *string
			After  *int `json:"closest_after"`
			Before *int `json:"closest_before"`
		}
	}
	seqVector(t, "mapfile.lookups.json", &v)
	dir := testenv.Vectors(t, "seq", "mapfile")
	for _, l := range v.Lookups {
		key := strconv.Itoa(l.Key)
		if got := show(t, nil, "get", dir, key); l.Get != nil {
			got.want(t, 0, *l.Get+"\n", "")
		} else {
			got.want(t, 1, "", "not found")
		}
		for flag, want := range map[string]*int{"--after": l.After, "--before": l.Before} {
			got := show(t, nil, "get", dir, key, flag)
			if (want == nil) != (got.status == 1) || want != nil && !strings.HasPrefix(got.stdout, strconv.Itoa(*want)+"\t") {
				t.Errorf("get %s %s gives %+v", flag, key, got)
			}
		}
	}
}

type petKey struct {
	Name string
	Age  int32
}

// oldestFirst has the bytes of a petKey and another order.
type oldestFirst petKey

func (k oldestFirst) Compare(other oldestFirst) int { return int(other.Age - k.Age) }

func writeMapFile[K any](t *testing.T, dir string, keys ...K) string {
	t.Helper()
	w, err := seqfile.CreateMap[K, int32](t.Context(), dir, seqfile.WriterOptions{})
	for i := 0; i < len(keys) && err == nil; i++ {
		err = w.Write(keys[i], int32(i))
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return dir
}

func TestGetWithStructKeysInAJobsParts(t *testing.T) {
	job := t.TempDir()
	writeMapFile(t, filepath.Join(job, "part-r-00000"), petKey{"Ace", 1}, petKey{"Rex", 7}, petKey{"Rex", 7})
	writeMapFile(t, filepath.Join(job, "part-r-00001"), petKey{"Bo", 2}, petKey{"Mr Paws", 3})
	show(t, nil, "get", job, "Rex 7").want(t, 0, "1\n", "")
	show(t, nil, "get", "--all", job, "Rex 7").want(t, 0, "1\n2\n", "")
	show(t, nil, "get", "--after", job, "B 0").want(t, 0, "Bo 2\t0\n", "")
	show(t, nil, "get", "--format", "jsonl", job, `{"name": "Mr Paws", "age": 3}`).want(t, 0, `{"key":{"Name":"Mr Paws","Age":3},"value":1}`+"\n", "")
	show(t, nil, "get", job, "Rex").want(t, 2, "", "give its 2 fields")

	other := writeMapFile(t, filepath.Join(t.TempDir(), "m"), oldestFirst{"Rex", 7}, oldestFirst{"Ace", 1})
	show(t, nil, "get", other, "Ace 1").want(t, 1, "", "not in field order")
}

func TestDiffOfManyRecordsAndOfChangedStructs(t *testing.T) {
	type wider struct {
		Age  int64
		Name string
	}
	const n = 20_000
	dir := t.TempDir()
	file := func(name string, age func(i int) int) string {
		return writeRecords(t, filepath.Join(dir, name), n, seqfile.WriterOptions{Compression: seqfile.Block}, func(i int) (string, wider) {
			return "k", wider{int64(age(i)), "Rex"}
		})
	}
	a := writeRecords(t, filepath.Join(dir, "a"), n, seqfile.WriterOptions{}, func(i int) (string, petKey) { return "k", petKey{"Rex", int32(i)} })
	show(t, nil, "diff", a, file("same", func(i int) int { return i })).want(t, 0, "", "")

	reversed := file("reversed", func(i int) int { return n - 1 - i })
	show(t, nil, "diff", "--unordered", a, reversed).want(t, 0, "", "")
	if got := show(t, nil, "diff", a, reversed); got.status != 1 || !strings.HasPrefix(got.stdout, "record 1 differs") {
		t.Errorf("reversed records give %+v", got)
	}
	got := show(t, nil, "diff", "--unordered", a, file("twice", func(i int) int { return max(n-1-i, 1) }))
	for _, want := range []string{": 1 in A, 0 in B\n< k\t0 Rex\n", ": 1 in A, 2 in B\n> k\t1 Rex\n"} {
		if got.status != 1 || !strings.Contains(got.stdout, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}
