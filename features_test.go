package marfil_test

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/exec/report"
	"github.com/marfil/marfil/marfiltest"
	"github.com/marfil/marfil/output"
)

func wantFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	want["_SUCCESS"] = ""
	if got := readDir(t, dir); !maps.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestValuesComeInOrderOfInputs(t *testing.T) {
	small, large := writeFile(t, "k\tsmall\n"), writeFile(t, "k\tlarge1\nk\tlarge2\n")
	earlier := marfil.Sort(input.KeyValue(writeFile(t, "k\tsorted\n")))
	got := marfiltest.Collect(t, marfil.Reduce(marfil.Union(input.KeyValue(small), earlier, input.KeyValue(large)), list))
	if len(got) != 1 || got[0].Value != "small,sorted,large1,large2" {
		t.Errorf("got %v", got)
	}
}

func TestMapOnlyPartsAreNumberedLargestFirst(t *testing.T) {
	out := newOutput(t)
	small, large := writeFile(t, "a\n"), writeFile(t, "bbb\n")
	run(t, marfil.Write(marfil.Map(marfil.Union(input.Text(small), input.Text(large)), func(_ int64, line string, out *marfil.Emitter[string, int64]) error {
		out.Emit(fmt.Sprint(line, out.Number()), out.Split().Length)
		return nil
	}), output.Text(out)), marfil.Options{Properties: map[string]string{"mapreduce.output.basename": "x"}})
	wantFiles(t, out, map[string]string{"x-m-00000": "bbb0\t4\n", "x-m-00001": "a1\t2\n"})
}

func TestNoReducersWritesTheMapOutput(t *testing.T) {
	out := newOutput(t)
	run(t, wordCount(writeFile(t, "b a b\n"), out), marfil.Options{Reducers: marfil.NoReducers})
	wantFiles(t, out, map[string]string{"part-m-00000": "b\t1\na\t1\nb\t1\n"})
}

func TestNamedOutputsOfEachStage(t *testing.T) {
	out, log := newOutput(t), marfil.NewNamedOutput[string, int32]("log", output.Text)
	logged := func(word string, ones iter.Seq[int32], out *counts) error {
		log.Emit(out.Task, word, 7)
		return add(word, ones, out)
	}
	twice := marfil.Reduce(marfil.Reduce(marfil.Map(input.Text(writeFile(t, "a a\n")), words), logged), logged)
	_, err := marfil.Run(t.Context(), marfil.Write(twice, output.Text(out)), marfil.Options{})
	wantError(t, err, "not passed to Write")
	run(t, marfil.Write(twice, output.Text(out), log), marfil.Options{})
	wantFiles(t, out, map[string]string{"part-r-00000": "a\t2\n", "log-stage1-r-00000": "a\t7\n", "log-r-00000": "a\t7\n"})
}

func TestMissingSideInputIsNotSkipped(t *testing.T) {
	side := marfil.NewSide(input.KeyValue("no-such-side"), func(all iter.Seq2[string, string]) (map[string]string, error) { return maps.Collect(all), nil })
	_, err := marfiltest.Run(t.Context(), marfil.Map(marfiltest.Lines("a"), func(_ int64, _ string, out *counts) error {
		_, err := side.Get(out.Task)
		return err
	}), marfil.Options{SkipBad: 10})
	wantError(t, err, "side input", "no-such-side")
}

func TestEmptyFolderGivesEmptyParts(t *testing.T) {
	out := newOutput(t)
	run(t, marfil.Write(marfil.Sort(marfil.Sort(marfil.Map(input.Text(t.TempDir()), words))), output.Text(out)), marfil.Options{Reducers: 2})
	wantFiles(t, out, map[string]string{"part-r-00000": "", "part-r-00001": ""})
}

func TestNothingSpillsWhileDataFits(t *testing.T) {
	chain := marfil.Sort(marfil.Sort(marfil.Map(input.Text(writeFile(t, manyWords(20_000))), words)))
	options := marfil.Options{Memory: 16 << 20, Workers: 4, TempDir: filepath.Join(writeFile(t, ""), "not a folder")}
	if result := run(t, marfil.Write(chain, output.Text(newOutput(t))), options); result.Counters["SPILLED_RECORDS"] != 0 {
		t.Errorf("got %v", result.Counters)
	}
}

func TestOneKeyLargerThanMemory(t *testing.T) {
	const n = 300_000
	many := marfil.Map(marfiltest.Lines(""), func(_ int64, _ string, out *counts) error {
		for i := range int32(n) {
			out.Emit("key", i)
		}
		return nil
	})
	result, err := marfiltest.Run(t.Context(), marfil.Reduce(many, func(key string, values iter.Seq[int32], out *counts) error {
		var next int32
		for value := range values {
			if value != next {
				return fmt.Errorf("value %d came in place of %d", value, next)
			}
			next++
		}
		out.Emit(key, next)
		return nil
	}), marfil.Options{Memory: 256 << 10, TempDir: t.TempDir()})
	if err != nil || result.Records[0].Value != n || result.Counters["SPILLED_RECORDS"] < n {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestFoldOfDistinctKeysPassesTheTableBy(t *testing.T) {
	const n = 250_000
	keys := marfil.Map(marfiltest.Lines(""), func(_ int64, _ string, out *marfil.Emitter[int32, int32]) error {
		for i := range int32(2 * n) {
			out.Emit(i%n, 1)
		}
		return nil
	})
	result, err := marfiltest.Run(t.Context(), marfil.Fold(keys, marfil.Sum), marfil.Options{Workers: 1, Memory: 256 << 20})
	if got := result.Records; err != nil || len(got) != n || slices.ContainsFunc(got, func(r marfiltest.Record[int32, int32]) bool { return r.Value != 2 }) {
		t.Errorf("got %d keys, or a wrong count (%v)", len(got), err)
	}
	// The table has room for every key, so if it were used it would pass on just n.
	if passed := result.Counters["COMBINE_OUTPUT_RECORDS"]; passed < 3*n/2 {
		t.Errorf("only %d of %d records passed the table by", passed, 2*n)
	}
}

func TestKeptValuesStayIntact(t *testing.T) {
	blobs := marfil.Map(input.Text(writeFile(t, manyWords(3000))), func(_ int64, line string, out *marfil.Emitter[bool, []byte]) error {
		out.Emit(true, []byte(line))
		return nil
	})
	result, err := marfiltest.Run(t.Context(), marfil.Reduce(blobs, func(_ bool, values iter.Seq[[]byte], out *marfil.Emitter[bool, string]) error {
		var text strings.Builder
		for _, value := range slices.Collect(values) {
			text.Write(append(value, '\n'))
		}
		out.Emit(true, text.String())
		return nil
	}), marfil.Options{Memory: 50 << 10, TempDir: t.TempDir()})
	if err != nil || result.Records[0].Value != manyWords(3000) {
		t.Errorf("the values have changed (%v)", err)
	}
}

func TestGroupsThatAreNotTogetherLoseNothingSilently(t *testing.T) {
	scattered := marfil.Map(input.Text(writeFile(t, manyWords(30_000))), words).GroupBy(func(a, b string) bool { return a[len(a)-1] == b[len(b)-1] || len(a) != len(b) })
	result, err := marfiltest.Run(t.Context(), marfil.Reduce(scattered, add), marfil.Options{Memory: 2 << 20, Workers: 2, TempDir: t.TempDir()})
	if err != nil {
		wantError(t, err, "does not keep each group together")
		return
	}
	var total int32
	for _, r := range result.Records {
		total += r.Value
	}
	if total != 60_000 {
		t.Errorf("the reducers saw %d records", total)
	}
}

func TestGroupsThatMayBeScatteredGetAWarning(t *testing.T) {
	grouped := marfil.Map(marfiltest.Lines("ab ac"), words).GroupBy(func(a, b string) bool { return a[0] == b[0] })
	for i, c := range []struct {
		src      *marfil.Dataset[string, int32]
		warnings int
	}{
		{grouped, 1},
		{grouped.Reducers(1), 0},
		{grouped.TotalOrder(), 0},
		{grouped.PartitionBy(func(key string, n int) int { return int(key[0]) % n }), 0},
	} {
		var warnings []string
		options := marfil.Options{Reducers: 2, OnWarning: func(message string) { warnings = append(warnings, message) }}
		if _, err := marfiltest.Run(t.Context(), marfil.Reduce(c.src, add), options); err != nil || len(warnings) != c.warnings {
			t.Errorf("case %d: warnings %q and error %v", i, warnings, err)
		}
	}
}

func TestNoAllocationPerRecord(t *testing.T) {
	type key struct {
		Word  string
		Place int64
	}
	const lines = 50_000
	mapped := marfil.Map(input.KeyValue(writeFile(t, manyWords(lines))), func(line, _ string, out *marfil.Emitter[key, int32]) error {
		out.Emit(key{line, 1}, 1)
		return nil
	})
	for name, dataset := range map[string]*marfil.Dataset[key, int32]{"fold": marfil.Fold(mapped, marfil.Sum), "sort": marfil.Sort(mapped)} {
		allocations := testing.AllocsPerRun(1, func() { run(t, marfil.Write(dataset, output.Text(newOutput(t))), marfil.Options{Reducers: 2}) })
		if allocations > lines/20 {
			t.Errorf("%s: %.0f allocations for %d records", name, allocations, lines)
		}
	}
}

func TestAReportReplacesOnlyAReport(t *testing.T) {
	in := writeFile(t, "a\n")
	for _, name := range []string{"report.html", "report.json"} {
		options := marfil.Options{Report: filepath.Join(t.TempDir(), name)}
		for range 2 {
			run(t, wordCount(in, newOutput(t)), options)
		}
	}
	_, err := marfil.Run(t.Context(), wordCount(in, newOutput(t)), marfil.Options{Report: in})
	if kept, _ := os.ReadFile(in); err == nil || string(kept) != "a\n" {
		t.Errorf("got %v, and the input now holds %.20q", err, kept)
	}
}

func TestReport(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.json")
	run(t, wordCount(writeFile(t, manyWords(5000)), newOutput(t)), marfil.Options{Report: path, Reducers: 3, Memory: 200 << 10, TempDir: t.TempDir()})
	var got report.Report
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &got)
	}
	if err != nil {
		t.Fatal(err)
	}
	var records int64
	for _, partition := range got.Stages[0].Partitions {
		records += partition.Records
	}
	if heaviest := got.Stages[0].HeavyKeys[0]; heaviest != (report.Key{Key: "common", Records: 5000}) || records != 10_000 {
		t.Errorf("the heaviest key is %v, and the partitions hold %d records", heaviest, records)
	}
	for _, kind := range []string{"map", "spill", "reduce"} {
		if !slices.ContainsFunc(got.Tasks, func(task report.Task) bool { return task.Kind == kind }) {
			t.Errorf("no %s task", kind)
		}
	}
}
