package output_test

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

type reading struct{ Degrees int32 }

// writeReadings makes a part in which each key k has the value reading{-k}.
func writeReadings(t *testing.T, out task.Output, keys ...int32) (path string, err error) {
	key, _ := writable.Of[int32]()
	value, _ := writable.Of[reading]()
	env := &task.Env{FS: storage.Default(), Workers: 2}
	if err := out.Check(t.Context(), env, key.Descriptor, value.Descriptor); err != nil {
		return "", err
	}
	dir := t.TempDir()
	w, err := out.NewWriter(t.Context(), env, task.Part{
		Name: "part-r-00000", Key: key.Descriptor, Value: value.Descriptor,
		Create: func(name string) (io.WriteCloser, error) { return env.FS.Create(t.Context(), filepath.Join(dir, name)) },
	})
	if err != nil {
		return "", err
	}
	var batch []byte
	batcher, batches := w.(task.BatchWriter)
	for _, n := range keys {
		k, _ := key.Append(nil, &n)
		v, _ := value.Append(nil, &reading{-n})
		if batches {
			batch, _ = batcher.AppendRecord(batch, k, v)
		} else {
			err = cmp.Or(err, w.Write(k, v))
		}
	}
	if batches {
		err = batcher.WriteBatch(batch)
	}
	return filepath.Join(dir, "part-r-00000"), cmp.Or(err, w.Close())
}

func TestSeqSettings(t *testing.T) {
	for want, options := range map[string][]output.Option{
		"none  [marfil.value.schema] 0":              nil,
		"none  [] 0":                                 {output.NoSchema(), output.Property(property.CompressType, "BLOCK")},
		"none  [origin] 3":                           {output.NoSchema(), output.Metadata("origin", "test"), output.SyncInterval(1)},
		"record GzipCodec [marfil.value.schema] 0":   {output.Codec("gzip")},
		"block DefaultCodec [marfil.value.schema] 2": {output.Compression(seqfile.Block), output.BlockSize(16)},
		"block Lz4Codec [marfil.value.schema] 1":     {output.Compression(seqfile.Block), output.Codec("lz4")},
	} {
		path, err := writeReadings(t, output.With(output.Seq("out"), options...), 1, 2, 3)
		if err != nil {
			t.Fatal(err)
		}
		r, err := seqfile.Open[int32, reading](t.Context(), path, seqfile.ReaderOptions{})
		if err != nil {
			t.Fatal(err)
		}
		records, h := maps.Collect(r.All()), r.Header()
		got := fmt.Sprint(h.Compression, " ", h.Codec[strings.LastIndex(h.Codec, ".")+1:], " ", slices.Sorted(maps.Keys(h.Metadata)), r.Syncs())
		if err := cmp.Or(r.Err(), r.Close()); err != nil || got != want || fmt.Sprint(records) != "map[1:{-1} 2:{-2} 3:{-3}]" {
			t.Errorf("got %q with %v and %v, want %q", got, records, err, want)
		}
	}
}

func TestSeqRefusesBadSettingsEarly(t *testing.T) {
	for want, option := range map[string]output.Option{
		"lzo": output.Codec("lzo"), "unknown codec": output.Codec("rar"), "not positive": output.SyncInterval(0),
	} {
		if path, err := writeReadings(t, output.With(output.Seq("out"), option)); path != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q from Check", err, want)
		}
	}
}

func TestMapFile(t *testing.T) {
	out := output.With(output.MapFile("out"), output.Property(property.IndexInterval, "2"))
	dir, err := writeReadings(t, out, 1, 3, 5, 7, 9)
	if err != nil {
		t.Fatal(err)
	}
	m, err := seqfile.OpenMap[int32, reading](t.Context(), dir, seqfile.ReaderOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if value, found, err := m.Get(7); cmp.Or(err, m.Close()) != nil || !found || value.Degrees != -7 {
		t.Errorf("Get(7) = %v, %t, %v", value, found, err)
	}
	if _, err := writeReadings(t, out, 2, 1); err == nil || !strings.Contains(err.Error(), "must ascend") {
		t.Errorf("keys out of order gave %v", err)
	}
	if err := out.Check(t.Context(), &task.Env{}, writable.Opaque("a.B"), writable.Opaque("a.C")); err == nil {
		t.Error("a key class with no order was accepted")
	}
}
