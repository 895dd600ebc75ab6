package output_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/marfil/marfil/compress"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

type memoryPart struct {
	bytes.Buffer
	name    string
	failure error
	closed  bool
}

func (p *memoryPart) Write(b []byte) (int, error) {
	n, _ := p.Buffer.Write(b)
	return n, p.failure
}

func (p *memoryPart) Close() error {
	p.closed = true
	return nil
}

// fillPart writes a record for each value: one by one, or else in batches of the given size.
func fillPart[K, V any](t *testing.T, part *memoryPart, out task.Output, batchSize int, key K, values ...V) error {
	env := &task.Env{Workers: batchSize}
	keys, vals, err := task.Derived[K, V]{}.Types(t.Context(), env)
	if err != nil {
		t.Fatal(err)
	}
	if err := out.Check(t.Context(), env, keys.Descriptor, vals.Descriptor); err != nil {
		return err
	}
	w, err := out.NewWriter(t.Context(), env, task.Part{Name: "part", Key: keys.Descriptor, Value: vals.Descriptor,
		Create: func(name string) (io.WriteCloser, error) {
			part.name = name
			return part, nil
		}})
	if err != nil {
		t.Fatal(err)
	}
	k, _ := keys.Append(nil, &key)
	for group := range slices.Chunk(values, max(batchSize, 1)) {
		var batch []byte
		for i := 0; i < len(group) && err == nil; i++ {
			if v, _ := vals.Append(nil, &group[i]); batchSize == 0 {
				err = w.Write(k, v)
			} else {
				batch, err = w.(task.BatchWriter).AppendRecord(batch, k, v)
			}
		}
		if batchSize > 0 && err == nil {
			err = w.(task.BatchWriter).WriteBatch(batch)
		}
	}
	return errors.Join(err, w.Close())
}

// written returns a part's text, or the error.
func written[K, V any](t *testing.T, out task.Output, key K, values ...V) string {
	var part memoryPart
	if err := fillPart(t, &part, out, 0, key, values...); err != nil {
		return "error: " + err.Error()
	}
	return part.String()
}

type visit struct {
	Page  string `marfil:"url" json:"href"`
	Took  float64
	At    time.Time
	From  *string
	Tags  []string
	Token []byte
}

var visits = []visit{
	{" a,\"b\"\r\nc", 1.5, time.Date(2024, 1, 2, 3, 4, 5, 6, time.UTC), new(""), []string{"x"}, []byte{1, 255}},
	{"=1<2", -3, time.Date(1960, 1, 1, 0, 0, 0, 0, time.UTC), nil, []string{"y", "z"}, []byte{0}},
}

func TestLayouts(t *testing.T) {
	type name struct{ Name string }
	var null writable.Null
	text, csv, jsonl := output.ByName("", "out"), output.ByName("csv", "out"), output.ByName("jsonl", "out")
	for _, test := range [][2]string{
		{written(t, text, "k\xff", 1e7, 0.5), "k\xff\t1.0E7\nk\xff\t0.5\n"},
		{written(t, text, "", ""), "\t\n"},
		{written(t, text, null, "v"), "v\n"},
		{written(t, text, "k", null), "k\n"},
		{written(t, text, null, null), ""},
		{written(t, output.With(text, output.Separator(" § ")), "k", []byte{1, 255}), "k § 01 ff\n"},
		{written(t, csv, "k", 1, 2), "key,value\nk,1\nk,2\n"},
		{written[string, int](t, csv, "k"), "key,value\n"},
		{written(t, csv, null, ""), "value\n\"\"\n"},
		{written(t, csv, name{"a"}, name{"b"}), "key.Name,value.Name\na,b\n"},
		{written(t, output.With(csv, output.Separator(";"), output.FormulaSafe()), null, visits[1]),
			"url;Took;At;From;Tags;Token\n\"'=1<2\";-3.0;1960-01-01T00:00:00Z;;\"[\"\"y\"\",\"\"z\"\"]\";00\n"},
		{written(t, jsonl, "\xff", math.NaN()), `{"key":{"$hex":"01ff"},"value":"NaN"}` + "\n"},
		{written(t, jsonl, name{`\ufffd`}, null), `{"Name":"\\ufffd"}` + "\n"},
		{written(t, jsonl, 1, visits[1]),
			`{"key":1,"value":{"href":"=1<2","Took":-3,"At":"1960-01-01T00:00:00Z","From":null,"Tags":["y","z"],"Token":"AA=="}}` + "\n"},
		{written(t, jsonl, null, name{"\xff"}), "error: not UTF-8"},
		{written(t, output.ByName("xml", "out"), 1, 1), `error: unknown output format "xml"`},
		{written(t, output.With(text, output.Codec("lzo")), 1, 1), "error: not written"},
		{written(t, output.With(text, output.Codec("zip")), 1, 1), "error: unknown codec"},
	} {
		if cause, fails := strings.CutPrefix(test[1], "error: "); fails && !strings.Contains(test[0], cause) || !fails && test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}

func TestStructsComeBackAsTheyWere(t *testing.T) {
	path := filepath.Join(t.TempDir(), "part")
	for format, in := range map[string]task.Input[int64, visit]{"csv": input.CSV[visit](path), "jsonl": input.JSONL[visit](path)} {
		text := written(t, output.ByName(format, "out"), writable.Null{}, visits...)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		r, err := in.Open(t.Context(), &task.Env{FS: storage.Default()}, task.Split{Path: path, Length: int64(len(text))})
		if err != nil {
			t.Fatal(err)
		}
		batch := make([]task.Record[int64, visit], 3)
		if n, err := r.Read(batch); n != 2 || r.Close() != nil || !reflect.DeepEqual([]visit{batch[0].Value, batch[1].Value}, visits) {
			t.Errorf("%s: %q came back as %+v, %v", format, text, batch[:n], err)
		}
	}
}

func TestCompressedTextDoesNotDependOnBatches(t *testing.T) {
	var values []string
	var want []byte
	for i := range 2000 {
		values = append(values, fmt.Sprint(i, strings.Repeat("x", 1000)))
		want = fmt.Appendf(want, "k\t%s\n", values[i])
	}
	for name, file := range map[string]string{"default": "part.deflate", "gzip": "part.gz", "bzip2": "part.bz2", "snappy": "part.snappy", "lz4": "part.lz4", "zstd": "part.zst"} {
		out := output.With(output.Text("out"), output.Codec(name))
		var single, small, large memoryPart
		err := errors.Join(fillPart(t, &single, out, 0, "k", values...), fillPart(t, &small, out, 3, "k", values...), fillPart(t, &large, out, 333, "k", values...))
		if err != nil || single.name != file || single.String() != small.String() || single.String() != large.String() {
			t.Errorf("%s: %s has %d, %d or %d bytes, %v", name, single.name, single.Len(), small.Len(), large.Len(), err)
		}
		codec, _ := compress.ByExtension(file)
		if got, err := codec.Decompress(nil, single.Bytes(), len(want)); !bytes.Equal(got, want) {
			t.Errorf("%s: %d bytes, %v", name, len(got), err)
		}
	}
}

func TestAFailedWriteIsReportedAndTheFileClosed(t *testing.T) {
	for _, on := range []string{"false", "true"} {
		part := memoryPart{failure: errors.New("disk full")}
		err := fillPart(t, &part, output.With(output.Text("out"), output.Property(property.Compress, on)), 0, "k", "v")
		if !errors.Is(err, part.failure) || !part.closed {
			t.Errorf("compression %s: %v, closed %v", on, err, part.closed)
		}
	}
}
