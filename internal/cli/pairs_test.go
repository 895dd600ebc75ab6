package cli_test

import (
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/sql"
	"github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
	_ "modernc.org/sqlite"
)

// This file holds every writer against every reader. A format joins by being registered.

type scalars struct {
	Bool  bool
	I8    int8
	I16   int16
	I32   int32
	I64   int64
	U8    uint8
	U16   uint16
	U32   uint32
	F32   float32
	F64   float64
	Text  string
	At    time.Time
	Maybe *string
	Count *int64
	Flag  *bool
}

type inner struct {
	Name string
	Note *string
}

type nested struct {
	ID     int32
	Inner  inner
	Maybe  *inner
	Words  []string
	Grid   [][]int32
	Inners []inner
	Counts map[string]int64
}

// spelled has what encoding/json, the dialect of a job's JSON Lines, spells in a way of its own:
// bytes, keys that are numbers, and collections that are empty.
type spelled struct {
	ID    int32
	Data  []byte
	Maybe *[]byte
	Blobs [][]byte
	Names map[int32]string
	Pet   struct {
		Name string `marfil:"pet_name"`
	}
}

func TestEveryWriterAgainstEveryReader(t *testing.T) {
	at := time.Date(2024, 2, 29, 13, 14, 15, 123456000, time.UTC)
	pairAll(t, "scalars", false, []scalars{
		{true, -128, -32768, math.MinInt32, math.MinInt64, 255, 65535, math.MaxUint32, 1.1, 1e-300, "a,\"b\"\n\tç\\N", at, new(""), new(int64(0)), new(false)},
		{Text: "", At: time.Unix(-1, 0).UTC()},
		{I64: math.MaxInt64, F64: -2.5, Text: " padded ", At: at, Maybe: new("NULL"), Count: new(int64(-7)), Flag: new(true)},
	})
	pairAll(t, "nested", false, []nested{
		{1, inner{"a", new("")}, &inner{"", nil}, []string{"", "x,y"}, [][]int32{{0}, {1, 2}}, []inner{{"b", nil}}, map[string]int64{"": 1, "k": -2}},
		{2, inner{}, nil, []string{""}, [][]int32{{3}}, []inner{{}}, map[string]int64{"": 0}},
	})
	pairAll(t, "spelled", true, []spelled{
		{ID: 1, Data: []byte{0xde, 0xad, 0xbe, 0xef}, Maybe: &[]byte{}, Blobs: [][]byte{{}, {0, 1}}, Names: map[int32]string{7: "x"}},
		{ID: 2, Data: []byte{}, Blobs: [][]byte{}, Names: map[int32]string{}},
	})
}

// stored is where a format keeps records in a test, and the flags that go with it.
type stored struct {
	format *format.Format
	path   string
	flags  []string
}

func storeIn(f *format.Format, dir, name string) stored {
	if f == sql.Format {
		return stored{f, "sqlite:" + filepath.Join(dir, name+".db"), []string{"--table", "t"}}
	}
	return stored{f, filepath.Join(dir, name), nil}
}

func pairAll[T any](t *testing.T, name string, hasDialects bool, rows []T) {
	source := filepath.Join(t.TempDir(), "source.seq")
	w, err := seqfile.Create[writable.Null, T](t.Context(), source, seqfile.WriterOptions{})
	storagetest.Must(t, err)
	for _, row := range rows {
		storagetest.Must(t, w.Write(writable.Null{}, row))
	}
	storagetest.Must(t, w.Close())
	layout, err := shape.FromGo(reflect.TypeFor[T]())
	storagetest.Must(t, err)
	describe := []string{"--values-only", "--value-schema", layout.String()}
	want := hexOf(t, source)

	for _, f := range format.All() {
		for _, writer := range []string{"convert", "job"} {
			if f.NewSink == nil {
				continue
			}
			t.Run(name+"/"+f.Name+"/"+writer, func(t *testing.T) {
				dir := t.TempDir()
				s := storeIn(f, dir, "written")
				// A database's JSON, too, is encoding/json's when a job has written it.
				sameDialect := func(reader string) bool {
					return !hasDialects || f.Name != "jsonl" && f != sql.Format || (reader == "job") == (writer == "job")
				}
				if writer == "job" {
					runJob(t, marfil.Write(input.Seq[writable.Null, T](source), s.output()))
				} else {
					convert(t, slices.Concat([]string{"--values-only"}, s.as("--output-format"), []string{source, s.path})...)
				}
				if reading := slices.Concat(describe, s.as("--input-format")); sameDialect("convert") {
					convert(t, append(slices.Clone(reading), s.path, filepath.Join(dir, "back.seq"))...)
					wantSame(t, "what convert reads", hexOf(t, filepath.Join(dir, "back.seq")), want)
					got, _ := run(t, 0, slices.Concat([]string{"cat", "--format", "jsonl"}, reading, []string{s.path})...)
					wantSame(t, "what cat reads", got, convert(t, "--values-only", "--output-format", "jsonl", source, "-"))
				}
				if sameDialect("job") {
					runJob(t, marfil.Write(readAs[T](s), output.Seq(filepath.Join(dir, "job"))))
					wantSame(t, "what a job reads", hexOf(t, filepath.Join(dir, "job")), want)
				}
			})
		}
	}
}

func (s stored) as(flag string) []string {
	if s.flags != nil {
		return s.flags
	}
	return []string{flag, s.format.Name}
}

func (s stored) output() task.Output {
	if s.format == sql.Format {
		return output.Table(s.path, "t")
	}
	return output.ByName(s.format.Name, s.path)
}

// readAs uses a format's public input, or else what those of tables wrap.
func readAs[T any](s stored) task.Source[writable.Null, T] {
	var rows task.Input[int64, T]
	switch s.format.Name {
	case "seq":
		return input.Seq[writable.Null, T](s.path)
	case "csv", "tsv":
		rows = input.CSV[T](s.path)
	case "jsonl":
		rows = input.JSONL[T](s.path)
	case sql.Format.Name:
		rows = input.Table[T](s.path, "t")
	default:
		rows = records.Typed[T](s.format, []string{s.path})
	}
	return marfil.Map(rows, func(_ int64, row T, out *marfil.Emitter[writable.Null, T]) error {
		out.Emit(writable.Null{}, row)
		return nil
	})
}

func runJob(t *testing.T, job marfil.Job) {
	t.Helper()
	_, err := marfil.Run(t.Context(), job, marfil.Options{NoFsync: true})
	storagetest.Must(t, err)
}
