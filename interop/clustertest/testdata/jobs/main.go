// Jobs holds the jobs that the cluster tests run. Its first argument picks one.
package main

import (
	"context"
	"fmt"
	"iter"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	_ "modernc.org/sqlite"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/output"
)

type params struct {
	// Signals is a local folder through which a test holds tasks up.
	Signals  string
	Password string
}

var jobs = map[string]func(marfil.Args, params) (marfil.Job, error){
	"multiple-inputs": multipleInputs, "map-only": mapOnly, "chain": chain, "faulty": faulty, "table": table,
	"rounds": rounds, "loop": loop,
}

func main() {
	fmt.Println("printing must not disturb the link")
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt)
	os.Exit(marfil.Exec(ctx, os.Args[1], os.Args[2:], os.Stdout, os.Stderr, jobs[os.Args[1]]))
}

type sums = marfil.Emitter[string, int32]

func parse(word, number string, out *sums) error {
	n, err := strconv.ParseInt(number, 10, 32)
	if err == nil {
		out.Emit(word, int32(n))
	}
	return err
}

func sum(word string, numbers iter.Seq[int32], out *sums) error {
	var total int32
	for n := range numbers {
		total += n
	}
	out.Emit(word, total)
	return nil
}

func multipleInputs(args marfil.Args, _ params) (marfil.Job, error) {
	swapped := marfil.Map(input.Seq[int32, string](args.In[1]), func(n int32, word string, out *sums) error {
		out.Emit(word, n)
		return nil
	})
	both := marfil.Union(marfil.Map(input.KeyValue(args.In[0]), parse), swapped)
	return marfil.Write(marfil.Reduce(both.Combine(sum), sum), output.Text(args.Out)), nil
}

func mapOnly(args marfil.Args, _ params) (marfil.Job, error) {
	return marfil.Write(marfil.Map(input.KeyValue(args.In...), parse), args.Output()), nil
}

// chain has a side file, more counters than Hadoop allows, a record of several
// megabytes, named outputs in both stages, and its own orders and partitions.
func chain(args marfil.Args, _ params) (marfil.Job, error) {
	type entry struct {
		Word   string
		Number int32
	}
	stop := marfil.NewSide(input.Text(args.In[1]), func(lines iter.Seq2[int64, string]) (map[string]bool, error) {
		words := map[string]bool{}
		for _, word := range lines {
			words[word] = true
		}
		return words, nil
	})
	stopped := marfil.NewNamedOutput[string, int32]("stopped", output.Text)
	sizes := marfil.NewNamedOutput[string, int32]("sizes", output.Seq)

	entries := marfil.Map(marfil.Map(input.KeyValue(args.In[0]), parse), func(word string, n int32, out *marfil.Emitter[entry, string]) error {
		words, err := stop.Get(out.Task)
		out.Count(fmt.Sprint("remainder ", n%200), 1)
		if words[word] {
			stopped.Emit(out.Task, word, n)
		} else {
			out.Emit(entry{word, n % 7}, fmt.Sprint(n))
		}
		return err
	}).SortBy(func(a, b entry) int {
		if a.Word != b.Word {
			return strings.Compare(b.Word, a.Word)
		}
		return int(b.Number - a.Number)
	}).GroupBy(func(a, b entry) bool { return a.Word == b.Word }).
		PartitionBy(func(e entry, reducers int) int { return len(e.Word) % reducers }).Reducers(2)

	lists := marfil.Reduce(entries, func(e entry, numbers iter.Seq[string], out *marfil.Emitter[int32, string]) error {
		list := e.Word
		for n := range numbers {
			list += " " + n
		}
		if e.Word == "w1" {
			list = strings.Repeat(list, 3<<20/len(list))
		}
		out.Emit(int32(len(list)%5), list)
		return nil
	})
	joined := marfil.Reduce(lists.Reducers(1), func(key int32, lists iter.Seq[string], out *marfil.Emitter[int32, string]) error {
		for list := range lists {
			sizes.Emit(out.Task, list[:2], int32(len(list)))
			out.Emit(key, list)
		}
		return nil
	})
	return marfil.Write(joined, output.Text(args.Out), stopped, sizes), nil
}

// faulty sums by word, but panics at "panic" and may be held up at other words.
func faulty(args marfil.Args, p params) (marfil.Job, error) {
	numbers := marfil.Map(input.KeyValue(args.In...), func(word, number string, out *sums) error {
		out.Count("mapped", 1)
		hold(p.Signals, "map-"+word)
		return parse(word, number, out)
	})
	return marfil.Write(marfil.Reduce(numbers, func(word string, numbers iter.Seq[int32], out *sums) error {
		out.Count("reduced", 1)
		if word == "panic" {
			panic("this reducer always fails")
		}
		hold(p.Signals, "reduce-"+word)
		return sum(word, numbers, out)
	}), output.Text(args.Out)), nil
}

// hold stops the first attempt that finds the file NAME.armed, and tells the test
// where that attempt runs.
func hold(signals, name string) {
	path := filepath.Join(signals, name)
	if signals == "" || !strings.Contains(name, "hold") || os.Remove(path+".armed") != nil {
		return
	}
	if err := os.WriteFile(path+".held", fmt.Appendln(nil, os.Getpid(), os.Getppid(), os.Getenv("NM_HOST")), 0o666); err != nil {
		panic(err)
	}
	time.Sleep(time.Hour)
}

func table(args marfil.Args, _ params) (marfil.Job, error) {
	type row struct {
		ID     int64
		Word   string
		Number int32
	}
	rows := input.With(input.Table[row](args.In[0], "amounts"), input.Ranges(2))
	numbers := marfil.Map(rows, func(_ int64, r row, out *sums) error {
		out.Emit(r.Word, r.Number)
		return nil
	})
	return marfil.Write(marfil.Fold(numbers, marfil.Sum), output.Table(args.Out, "totals", "word", "total")), nil
}

// rounds needs the counters of a first job to build its last.
func rounds(args marfil.Args, _ params) (marfil.Job, error) {
	dir := args.Out + "-round"
	first, err := args.Run(marfil.Write(marfil.Map(input.KeyValue(args.In...), parse), output.Seq(dir)))
	raised := marfil.MapEach(input.Seq[string, int32](dir), func(word string, n int32) (string, int64) {
		return word, int64(n) + first.Counters["MAP_INPUT_RECORDS"]
	})
	return marfil.Write(raised, output.Text(args.Out)), err
}

// loop fails in its last stage while the file that Signals names exists.
func loop(args marfil.Args, p params) (marfil.Job, error) {
	type numbers = marfil.Dataset[string, int32]
	state := marfil.Loop(marfil.Map(input.KeyValue(args.In...), parse), 2, func(state *numbers) *numbers {
		all := marfil.SideOf(state, func(records iter.Seq2[string, int32]) (total int32, _ error) {
			for _, n := range records {
				total += n
			}
			return total, nil
		})
		return marfil.MapWith(state, all, func(word string, n, total int32, out *sums) error {
			out.Emit(word, (n+total)%1000)
			return nil
		})
	}, nil)
	return marfil.Write(marfil.MapEach(state, func(word string, n int32) (string, int32) {
		if _, err := os.Stat(p.Signals); err == nil {
			panic("told to fail")
		}
		return word, n
	}), output.Text(args.Out)), nil
}
