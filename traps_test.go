package marfil_test

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/marfiltest"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/writable"
)

func warningsOf(t *testing.T, job marfil.Job, options marfil.Options) (warnings string, _ marfil.Result) {
	options.OnWarning = func(message string) { warnings += message + "\n" }
	result := run(t, job, options)
	return warnings, result
}

func TestADatasetIsComputedOnce(t *testing.T) {
	var calls atomic.Int64
	d := marfil.MapEach(marfiltest.Lines("a"), func(_ int64, word string) (string, int64) { return word, calls.Add(1) })
	for range 40 {
		d = marfil.Fold(marfil.Union(d, d), marfil.Sum)
	}
	if got := marfiltest.Collect(t, d); calls.Load() != 1 || got[0].Value != 1<<40 {
		t.Errorf("%d calls gave %v", calls.Load(), got)
	}
}

func TestAnInputsBadRecordsCountOnce(t *testing.T) {
	type row struct{ N int32 }
	rows := input.CSV[row](writeFile(t, "n\n1\nx\n"))
	key := func(_ int64, r row) (int32, int32) { return r.N, 1 }
	dir, both := newOutput(t), marfil.Union(marfil.MapEach(rows, key), marfil.MapEach(rows, key))
	result := run(t, marfil.Write(marfil.Fold(both, marfil.Sum), output.Text(dir)), marfil.Options{SkipBad: 1})
	if files := readDir(t, dir); result.Counters["SKIPPED_RECORDS"] != 1 || files["part-r-00000"] != "1\t2\n" {
		t.Errorf("got %q, %v", files, result)
	}
}

func TestAMapAfterAShuffleSkipsAndBlamesItsOwnRecord(t *testing.T) {
	counts := marfil.Fold(marfil.Map(input.Text(writeFile(t, "a b b c d d d\n")), words), marfil.Sum)
	named := marfil.MapEach(counts, func(word string, n int32) (string, int32) { return "word " + word, n })
	checked := marfil.Map(marfil.Reduce(named, func(word string, n iter.Seq[int32], out *marfil.Emitter[string, int32]) error {
		return add(strings.ToUpper(word), n, out)
	}), func(word string, n int32, out *marfil.Emitter[string, int32]) error {
		out.Emit(word, n)
		var seen map[string]bool
		switch n {
		case 2:
			return errors.New("it is even")
		case 3:
			seen[word] = true //nolint:staticcheck // The mistake under test.
		}
		return nil
	})
	dir := newOutput(t)
	job := marfil.Write(checked, output.Text(dir))
	_, err := marfil.Run(t.Context(), job, marfil.Options{Workers: 1})
	wantError(t, err, "Map at traps_test.go:", "the result of Reduce at", `"WORD B\t2"`, "it is even")
	warnings, result := warningsOf(t, job, marfil.Options{SkipBad: 2})
	if got := readDir(t, dir)["part-r-00000"]; got != "WORD A\t1\nWORD C\t1\n" || result.Counters["SKIPPED_RECORDS"] != 2 ||
		!strings.Contains(warnings, ", 1 made the program panic at traps_test.go:") {
		t.Errorf("got %q, with the warnings %q", got, warnings)
	}
}

func TestReduceGroupsWithoutGroupByWarns(t *testing.T) {
	groups := marfil.ReduceGroups(marfiltest.Lines("a"), func(int64, iter.Seq2[int64, string], *marfil.Emitter[bool, bool]) error { return nil })
	if warnings, _ := warningsOf(t, marfil.Write(groups, output.Text(newOutput(t))), marfil.Options{}); !strings.Contains(warnings, "has no GroupBy") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestAKeptIteratorAlwaysFails(t *testing.T) {
	for distance := 1; distance <= 33; distance++ {
		var kept []iter.Seq[int32]
		late := marfil.Reduce(marfil.Map(marfiltest.Lines(manyWords(400)), words), func(_ string, values iter.Seq[int32], _ *marfil.Emitter[bool, bool]) error {
			if kept = append(kept, values); len(kept) == 1+distance {
				_ = slices.Collect(kept[0])
			}
			return nil
		})
		_, err := marfiltest.Run(t.Context(), late, marfil.Options{Workers: 1})
		wantError(t, err, "after their call had returned")
	}
}

func TestAHeavyKeyOnEitherSideOfAJoin(t *testing.T) {
	const heavy = 60_000
	side := func(n int) *marfil.Dataset[int32, int64] {
		return marfil.Map(marfiltest.Lines(""), func(_ int64, _ string, out *marfil.Emitter[int32, int64]) error {
			for i := range n {
				out.Emit(7, int64(i))
			}
			return nil
		})
	}
	for _, sizes := range [][2]int{{heavy, 2}, {2, heavy}} {
		temp := t.TempDir()
		pairs := marfil.Join(side(sizes[0]), side(sizes[1]), func(_ int32, l, r int64, out *marfil.Emitter[int64, int64]) error {
			out.Emit(l, r)
			return nil
		})
		result, err := marfiltest.Run(t.Context(), pairs, marfil.Options{Memory: 128 << 10, TempDir: temp})
		if err != nil || len(result.Records) != 2*heavy {
			t.Fatal(len(result.Records), err)
		}
		for i, r := range result.Records {
			if r.Key != int64(i/sizes[1]) || r.Value != int64(i%sizes[1]) {
				t.Fatalf("pair %d is %v", i, r)
			}
		}
		wantEmpty(t, temp)
	}
}

func TestAJoinThatFitsIsNotSorted(t *testing.T) {
	type key struct{ Word string }
	ones := func(text string) *marfil.Dataset[key, int32] {
		return marfil.MapEach(input.Text(writeFile(t, text)), func(_ int64, word string) (key, int32) { return key{word}, 1 })
	}
	var failure error
	joined := marfil.Join(ones(strings.Repeat("a\nb\nc\n", 30_000)), ones("a\nb\nb\n"), func(k key, l, r int32, out *marfil.Emitter[string, int32]) error {
		if failure != nil && k.Word == "b" {
			panic(failure)
		}
		out.Emit(k.Word, l*r)
		return nil
	})
	dir := newOutput(t)
	job, options := marfil.Write(marfil.Fold(joined, marfil.Sum), output.Text(dir)), marfil.Options{Memory: 1 << 20, Workers: 2, IfExists: marfil.Replace}
	if result := run(t, job, options); readDir(t, dir)["part-r-00000"] != "a\t30000\nb\t60000\n" || result.Counters["SPILLED_RECORDS"] > 0 {
		t.Errorf("got %q and %v", readDir(t, dir), result.Counters)
	}
	failure = errors.New("no luck")
	_, err := marfil.Run(t.Context(), job, options)
	wantError(t, err, "Join at traps_test.go:", `joining key "b"`, "no luck")
}

func TestRawSidesCannotBeSwapped(t *testing.T) {
	dir := newOutput(t)
	run(t, marfil.Write(marfiltest.Records(marfiltest.Record[int32, float32]{Key: 1, Value: 2}), output.Seq(dir)), marfil.Options{})
	for _, change := range []func(k, v writable.Raw) (writable.Raw, writable.Raw){
		func(k, v writable.Raw) (writable.Raw, writable.Raw) { return v, k },
		func(k, v writable.Raw) (writable.Raw, writable.Raw) { return k, v + "x" },
	} {
		_, err := marfil.Run(t.Context(), marfil.Write(marfil.MapEach(input.SeqRaw(dir), change), output.Seq(newOutput(t))), marfil.Options{})
		wantError(t, err, "MapEach at traps_test.go:", "writable.Raw", "FloatWritable")
	}
}

func TestAReplacedInputIsRefused(t *testing.T) {
	in := writeFile(t, strings.Repeat("old\n", 100))
	swapped := marfil.MapEach(input.Text(in), func(offset int64, line string) (string, int32) {
		if offset == 0 {
			st.Must(t, os.Rename(writeFile(t, strings.Repeat("new\n", 100)), in))
		}
		return line, 1
	})
	_, err := marfil.Run(t.Context(), marfil.Write(swapped, output.Text(newOutput(t))), marfil.Options{Workers: 1, SplitSize: 100, SkipDamaged: true})
	wantError(t, err, in)
}

func TestAFunctionReadsFilesAndCutOnesAreNoticed(t *testing.T) {
	dir := t.TempDir()
	st.Write(t, dir+"/a.gz", gzipped(t, strings.Repeat("1 ", 1000)))
	st.Write(t, dir+"/b", "2 3")
	st.Write(t, dir+"/_hidden", "4")
	numbers := input.Func(func(path string, content io.Reader, emit func(string, int32) bool) error {
		for n := int32(0); ; {
			if _, err := fmt.Fscan(content, &n); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil || !emit(filepath.Base(path), n) {
				return err
			}
		}
	}, dir)
	out := newOutput(t)
	job := marfil.Write(marfil.Fold(numbers, marfil.Sum), output.Text(out))
	if run(t, job, marfil.Options{}); readDir(t, out)["part-r-00000"] != "a.gz\t1000\nb\t5\n" {
		t.Errorf("got %q", readDir(t, out))
	}
	rewrite(t, dir+"/a.gz", gzipped(t, "1 1")[:12])
	_, err := marfil.Run(t.Context(), job, marfil.Options{SkipBad: 9, IfExists: marfil.Replace})
	wantError(t, err, "a.gz", "--skip-damaged")
	warnings, _ := warningsOf(t, job, marfil.Options{SkipDamaged: true, IfExists: marfil.Replace})
	if files := readDir(t, out); files["part-r-00000"] != "b\t5\n" || !strings.Contains(files["_skipped.jsonl"], "a.gz") || !strings.Contains(warnings, "a.gz") {
		t.Errorf("got %q, with the warnings %q", files, warnings)
	}
}

func TestAParameterShadowsANewerFlag(t *testing.T) {
	type params struct{ Resume, Explain string }
	var got params
	var log strings.Builder
	status := marfil.Exec(t.Context(), "job", []string{"--resume", "cv.pdf", "--explain=why", writeFile(t, "a"), newOutput(t)}, &log, &log, func(args marfil.Args, p params) (marfil.Job, error) {
		got = p
		return wordCount(args.In[0], args.Out), nil
	})
	if status != 0 || got != (params{"cv.pdf", "why"}) || !strings.Contains(log.String(), "finished") {
		t.Errorf("status %d and %+v: %s", status, got, &log)
	}
}
