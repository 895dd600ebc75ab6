package marfil_test

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	st "github.com/marfil/marfil/internal/testing/storagetest"
	"github.com/marfil/marfil/output"
)

func wantTree(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	if got := st.Tree(t, dir); !maps.Equal(got, want) {
		t.Fatalf("got %.300q, want %.300q", got, want)
	}
}

func TestNoOutputIsPublishedUntilAllAreComputed(t *testing.T) {
	dir, broken := t.TempDir(), true
	counts := marfil.Fold(marfil.Map(input.Text(writeFile(t, "a b a\n")), words), marfil.Sum)
	checked := marfil.Filter(counts, func(_ string, n int32) bool {
		if broken {
			panic("broken")
		}
		return n > 1
	})
	job := marfil.All(marfil.Write(counts, output.Text(dir+"/all")), marfil.Write(checked, output.Text(dir+"/common")))
	_, err := marfil.Run(t.Context(), job, marfil.Options{})
	wantError(t, err, "Filter at outputs_test.go:", "broken")
	wantEmpty(t, dir)

	broken = false
	st.Write(t, dir+"/all/_SUCCESS", "")
	run(t, job, marfil.Options{IfExists: marfil.Skip})
	wantTree(t, dir, map[string]string{"all/_SUCCESS": "", "common/_SUCCESS": "", "common/part-r-00000": "a\t2\n"})

	_, err = marfil.Run(t.Context(), marfil.All(job, marfil.Write(counts, output.Text(dir+"/all/inner/"))), marfil.Options{})
	wantError(t, err, "overlap")
}

func rewrite(t *testing.T, path, content string) {
	st.Must(t, os.WriteFile(path, []byte(content), 0o644))
}

func partitionJob(t *testing.T, text, dir string) marfil.Job {
	byKey := marfil.Partitioned(output.Text(dir), "k", func(k, _ string) string { return k })
	bySize := marfil.Partitioned(byKey, "size", func(_, v string) string { return fmt.Sprint(len(v)) })
	return marfil.Write(input.KeyValue(writeFile(t, text)), output.With(bySize, output.Separator(",")))
}

func TestPartitionsAreReplacedOneByOne(t *testing.T) {
	dir := newOutput(t)
	run(t, partitionJob(t, "a/b\t1\n\t22\na/b\t3\na/b\t44\n", dir), marfil.Options{ReplacePartitions: true})
	want := map[string]string{
		"_SUCCESS": "", "k=a%2Fb/size=1/part-m-00000": "a/b,1\na/b,3\n", "k=a%2Fb/size=2/part-m-00000": "a/b,44\n",
		"k=__HIVE_DEFAULT_PARTITION__/size=2/part-m-00000": ",22\n",
	}
	wantTree(t, dir, want)

	st.Write(t, dir+"/k=a%2Fb/size=1/stale", "")
	run(t, partitionJob(t, "a/b\t5\nc\t6\n", dir), marfil.Options{ReplacePartitions: true})
	want["k=a%2Fb/size=1/part-m-00000"], want["k=c/size=1/part-m-00000"] = "a/b,5\n", "c,6\n"
	wantTree(t, dir, want)
	run(t, partitionJob(t, "", dir), marfil.Options{ReplacePartitions: true})
	wantTree(t, dir, want)

	_, err := marfil.Run(t.Context(), wordCount(writeFile(t, "a"), dir), marfil.Options{ReplacePartitions: true})
	wantError(t, err, "no partitions to replace")
	run(t, partitionJob(t, "c\t7\n", dir), marfil.Options{IfExists: marfil.Replace})
	wantTree(t, dir, map[string]string{"_SUCCESS": "", "k=c/size=1/part-m-00000": "c,7\n"})
}

func TestManyPartitionsInLittleMemory(t *testing.T) {
	var text strings.Builder
	want := map[string]string{"_SUCCESS": ""}
	for i := range 30_000 {
		fmt.Fprintf(&text, "%d\t%05d\n", i%300, i)
		want[fmt.Sprintf("k=%d/size=5/part-m-00000", i%300)] += fmt.Sprintf("%d,%05d\n", i%300, i)
	}
	dir, temp := newOutput(t), t.TempDir()
	run(t, partitionJob(t, text.String(), dir), marfil.Options{Memory: 256 << 10, Workers: 3, TempDir: temp})
	wantTree(t, dir, want)
	wantEmpty(t, temp)
}

// resumable doubles counts in three rounds, and fails in the step that it is told to.
type resumable struct {
	in, side, out string
	failIn        string
	mapped        atomic.Int64
	rounds        atomic.Int64
}

func (r *resumable) job() marfil.Job {
	odd, stop := marfil.NewNamedOutput[string, int32]("odd", output.Text), marfil.NewSide(input.KeyValue(r.side), marfil.AsMap)
	counts := marfil.Fold(marfil.MapWith(input.Text(r.in), stop, func(_ int64, word string, stop map[string]string, out *marfil.Emitter[string, int32]) error {
		if r.mapped.Add(1); word == "bad" {
			return errors.New("a bad word")
		}
		if _, stopped := stop[word]; stopped {
			odd.Emit(out.Task, word, 1)
		} else {
			out.Emit(word, 1)
		}
		return nil
	}), marfil.Sum)
	doubled := marfil.Loop(counts, 3, func(state *marfil.Dataset[string, int32]) *marfil.Dataset[string, int32] {
		return marfil.Reduce(state, func(word string, n iter.Seq[int32], out *marfil.Emitter[string, int32]) error {
			if r.failIn == fmt.Sprint("round ", r.rounds.Add(1)) {
				return errors.New("out of luck")
			}
			out.Emit(word, 2*slices.Collect(n)[0])
			return nil
		})
	}, nil)
	return marfil.Write(doubled, output.Text(r.out), odd)
}

func TestResume(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*resumable, *marfil.Options)
		afresh bool
	}{
		"nothing":   {func(_ *resumable, o *marfil.Options) { o.Memory, o.SkipBad = 1<<20, 9 }, false},
		"arguments": {func(_ *resumable, o *marfil.Options) { o.Resume = "two" }, true},
		"input":     {func(r *resumable, _ *marfil.Options) { rewrite(t, r.in, "a\nthe\nbad\na") }, true},
		"side":      {func(r *resumable, _ *marfil.Options) { rewrite(t, r.side, "the\nan\n") }, true},
		"stages": {func(r *resumable, _ *marfil.Options) {
			parts, _ := filepath.Glob(filepath.Dir(r.out) + "/.*-resume/*/data/*")
			st.Must(t, os.Truncate(parts[0], 10))
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := &resumable{in: writeFile(t, "a\nthe\nbad\na\n"), side: writeFile(t, "the\n"), out: newOutput(t), failIn: "round 3"}
			options := marfil.Options{Resume: "one", SkipBad: 1}
			_, err := marfil.Run(t.Context(), r.job(), options)
			wantError(t, err, "Reduce at outputs_test.go:", "out of luck")
			r.failIn = ""
			r.mapped.Store(0)
			r.rounds.Store(0)
			c.change(r, &options)
			result := run(t, r.job(), options)
			if mapped, rounds := r.mapped.Load(), r.rounds.Load(); c.afresh && (mapped != 4 || rounds != 3) || !c.afresh && (mapped != 0 || rounds != 1) {
				t.Errorf("the second run mapped %d records, in %d rounds", mapped, rounds)
			}
			files := st.Tree(t, filepath.Dir(r.out))
			if len(files) != 4 || files["out/part-r-00000"] != "a\t16\n" || files["out/odd-stage1-m-00000"] != "the\t1\n" ||
				strings.Count(files["out/_skipped.jsonl"], "a bad word") != 1 || result.Counters["SKIPPED_RECORDS"] != 1 {
				t.Errorf("got %q and %v", files, result.Counters)
			}
		})
	}
}

func TestExplainAndTheLogOfALoop(t *testing.T) {
	build := func(args marfil.Args, _ struct{}) (marfil.Job, error) {
		halved := marfil.Loop(marfil.Fold(marfil.Map(args.Lines(), words), marfil.Sum), 9, func(state *marfil.Dataset[string, int32]) *marfil.Dataset[string, int32] {
			return marfil.Map(state, func(word string, n int32, out *marfil.Emitter[string, int32]) error {
				out.Count("changed", int64(min(n-1, 1)))
				out.Emit(word, (n+1)/2)
				return nil
			})
		}, func(round marfil.Result) bool { return round.Counters["changed"] == 0 })
		return marfil.Write(marfil.Sort(halved), args.Output()), nil
	}
	in, out := writeFile(t, "a a a a b\n"), newOutput(t)
	var plan, log strings.Builder
	marfil.Exec(t.Context(), "job", []string{"--explain", in, out}, &plan, &log, build)
	want := `stage 1
  read     input 1 > Map
  shuffle  (string, int32), reducers: 1
  reduce   Fold
  write    (string, int32) to a later stage
Loop repeats stages 2 to 2, at most 9 times
stage 2
  read     stage 1 > Map
  write    (string, int32) to the next round, in place of stage 1
stage 3
  read     stage 1
  shuffle  (string, int32), reducers: 1
  reduce   Sort
  write    (string, int32) to ` + out + "\n"
	places := regexp.MustCompile(` at outputs_test.go:\d+`)
	if got := plan.String(); places.ReplaceAllString(got, "") != want || len(places.FindAllString(got, -1)) != 5 {
		t.Errorf("the plan is\n%s%s", got, &log)
	}
	wantEmpty(t, filepath.Dir(out))
	marfil.Exec(t.Context(), "job", []string{in, out}, &plan, &log, build)
	if !regexp.MustCompile(`(?s)round 2 took \S+, changed 1\n.*round 3 took \S+, changed 0\n`).MatchString(log.String()) || strings.Contains(log.String(), "round 4") {
		t.Errorf("the log is\n%s", &log)
	}
	wantTree(t, filepath.Dir(out), map[string]string{"out/_SUCCESS": "", "out/part-r-00000": "a\t1\nb\t1\n"})
}
