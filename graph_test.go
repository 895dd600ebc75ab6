package marfil_test

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/output"
)

type (
	numbers    = marfil.Dataset[int32, int64]
	numbersOut = marfil.Emitter[int32, int64]
	// table is the model of a dataset: each key's values, in no order.
	table map[int32][]int64
)

func (t table) each(do func(k int32, v int64)) {
	for k, values := range t {
		for _, v := range values {
			do(k, v)
		}
	}
}

func (t table) size() (n int64) {
	t.each(func(int32, int64) { n++ })
	return n
}

// perKey returns the table of what f makes of each key's sorted values.
func (t table) perKey(f func(sorted []int64) []int64) table {
	result := table{}
	for k, values := range t {
		result[k] = f(slices.Sorted(slices.Values(values)))
	}
	return result
}

func sumOf(values []int64) []int64 {
	var total int64
	for _, v := range values {
		total += v
	}
	return []int64{total}
}

// chainOf depends on the order of values.
func chainOf(values []int64) []int64 {
	var h int64
	for _, v := range values {
		h = (31*h + v) % 1009
	}
	return []int64{h}
}

// modelled is a dataset together with what it should hold.
type modelled struct {
	data  *numbers
	model table
}

// graph builds random jobs. Its maps count their calls, which must be one for each record.
type graph struct {
	*rand.Rand
	nodes []modelled
	calls map[string]int64
}

func (g *graph) pick() modelled { return g.nodes[max(g.IntN(len(g.nodes)), g.IntN(len(g.nodes)))] }

func (g *graph) shuffled(m modelled) *numbers {
	switch g.IntN(6) {
	case 0:
		return m.data.Reducers(1 + g.IntN(3))
	case 1:
		return m.data.TotalOrder()
	}
	return m.data
}

func (g *graph) mapped(m modelled) modelled {
	name, shift, result := fmt.Sprint("map ", len(g.calls)), g.Int32N(50), table{}
	g.calls[name] = m.model.size()
	step := func(k int32, v int64, emit func(int32, int64)) {
		for i := range int32(v&3) % 3 {
			emit((k+i*shift)%60, (v+int64(k))%1000)
		}
	}
	m.model.each(func(k int32, v int64) { step(k, v, func(k int32, v int64) { result[k] = append(result[k], v) }) })
	return modelled{marfil.Map(m.data, func(k int32, v int64, out *numbersOut) error {
		out.Count(name, 1)
		step(k, v, out.Emit)
		return nil
	}), result}
}

func (g *graph) joined(l, r modelled) modelled {
	kind, result := g.IntN(3), table{}
	mix := func(l, r *int64) int64 { return (3**cmp.Or(l, new(int64(-1))) + *cmp.Or(r, new(int64(-2)))) % 1000 }
	for k := range int32(60) {
		for _, a := range l.model[k] {
			for _, b := range r.model[k] {
				result[k] = append(result[k], mix(&a, &b))
			}
			if len(r.model[k]) == 0 && kind > 0 {
				result[k] = append(result[k], mix(&a, nil))
			}
		}
		for _, b := range r.model[k] {
			if len(l.model[k]) == 0 && kind == 2 {
				result[k] = append(result[k], mix(nil, &b))
			}
		}
	}
	emit := func(k int32, a, b *int64, out *numbersOut) error {
		out.Emit(k, mix(a, b))
		return nil
	}
	data := []*numbers{
		marfil.Join(g.shuffled(l), r.data, func(k int32, a, b int64, out *numbersOut) error { return emit(k, &a, &b, out) }),
		marfil.LeftJoin(l.data, g.shuffled(r), func(k int32, a int64, b *int64, out *numbersOut) error { return emit(k, &a, b, out) }),
		marfil.FullJoin(l.data, r.data, emit),
	}[kind]
	if g.IntN(2) == 0 || result.size() > 5000 {
		return modelled{marfil.Fold(data, marfil.Sum), result.perKey(sumOf)}
	}
	return modelled{data, result}
}

func (g *graph) coGrouped(l, r modelled) modelled {
	result := table{}
	l.model.each(func(k int32, _ int64) { result[k] = nil })
	r.model.each(func(k int32, _ int64) { result[k] = nil })
	for k := range result {
		result[k] = []int64{sumOf(l.model[k])[0] - 2*sumOf(r.model[k])[0] + int64(len(l.model[k]))}
	}
	return modelled{marfil.CoGroup(l.data, r.data, func(k int32, l, r iter.Seq[int64], out *numbersOut) error {
		out.Emit(k, sumOf(slices.Collect(l))[0]-2*sumOf(slices.Collect(r))[0]+int64(len(slices.Collect(l))))
		return nil
	}), result}
}

// looped adds the state's total and a constant dataset to the state in each round.
func (g *graph) looped(start, constant modelled) modelled {
	rounds, model := 1+g.IntN(3), start.model
	for range rounds {
		next, total := table{}, int64(0)
		model.each(func(_ int32, v int64) { total += v })
		model.each(func(k int32, v int64) { next[k] = append(next[k], (v+total)%100) })
		constant.model.each(func(k int32, v int64) { next[k] = append(next[k], v) })
		model = next.perKey(sumOf)
	}
	return modelled{marfil.Loop(start.data, rounds, func(state *numbers) *numbers {
		raised := marfil.MapWith(state, marfil.Total(state, marfil.Sum), func(k int32, v, total int64, out *numbersOut) error {
			out.Emit(k, (v+total)%100)
			return nil
		})
		return marfil.Fold(marfil.Union(raised, constant.data), marfil.Sum)
	}, nil), model}
}

func (g *graph) step(m, other modelled) modelled {
	switch g.IntN(16) {
	case 0:
		kept := m.model.perKey(func(v []int64) []int64 { return slices.DeleteFunc(v, func(v int64) bool { return v%3 == 0 }) })
		maps.DeleteFunc(kept, func(_ int32, v []int64) bool { return len(v) == 0 })
		return modelled{marfil.Filter(m.data, func(_ int32, v int64) bool { return v%3 != 0 }), kept}
	case 1, 2:
		both := m.model.perKey(slices.Clone)
		other.model.each(func(k int32, v int64) { both[k] = append(both[k], v) })
		return modelled{marfil.Union(m.data, other.data), both}
	case 3:
		return modelled{marfil.Fold(g.shuffled(m), marfil.Sum), m.model.perKey(sumOf)}
	case 4:
		return modelled{marfil.Sort(g.shuffled(m)), m.model}
	case 5:
		return modelled{marfil.Distinct(g.shuffled(m)), m.model.perKey(slices.Compact)}
	case 6:
		return modelled{marfil.Top(g.shuffled(m), 3, cmp.Compare), m.model.perKey(func(v []int64) []int64 { return v[max(len(v)-3, 0):] })}
	case 7:
		counts := marfil.Aggregate(g.shuffled(m), func(n int32, _ int64) int32 { return n + 1 }, marfil.Sum)
		return modelled{marfil.MapEach(counts, func(k, n int32) (int32, int64) { return k, int64(n) }), m.model.perKey(func(v []int64) []int64 { return []int64{int64(len(v))} })}
	case 8:
		return modelled{marfil.ReduceSorted(g.shuffled(m), func(v int64) int64 { return v }, func(k int32, values iter.Seq[int64], out *numbersOut) error {
			out.Emit(k, chainOf(slices.Collect(values))[0])
			return nil
		}), m.model.perKey(chainOf)}
	case 9:
		return modelled{marfil.MapSplits(m.data, func(records iter.Seq2[int32, int64], out *numbersOut) error {
			for k, v := range records {
				out.Emit(k, v)
			}
			return nil
		}), m.model}
	case 10, 11:
		if m.model.size()*other.model.size() < 2_000_000 {
			return g.joined(m, other)
		}
	case 12:
		return g.coGrouped(m, other)
	case 13:
		return g.looped(m, other)
	}
	return g.mapped(m)
}

func (g *graph) source(t *testing.T) modelled {
	var text strings.Builder
	model, keys := table{}, 1+g.Int32N(60)
	for range g.IntN(4) * g.IntN(300) {
		k, v := g.Int32N(keys)*g.Int32N(2), g.Int64N(1000)
		model[k] = append(model[k], v)
		fmt.Fprintf(&text, "%d\t%d\n", k, v)
	}
	return modelled{marfil.MapEach(input.KeyValue(writeFile(t, text.String())), func(k, v string) (int32, int64) {
		key, _ := strconv.Atoi(k)
		value, _ := strconv.Atoi(v)
		return int32(key), int64(value)
	}), model}
}

func (m modelled) check(t *testing.T, files map[string]string) {
	t.Helper()
	var got, want []string
	for _, text := range files {
		got = slices.AppendSeq(got, strings.Lines(text))
	}
	m.model.each(func(k int32, v int64) { want = append(want, fmt.Sprintf("%d\t%d\n", k, v)) })
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Fatalf("got %d records %.200q, want %d %.200q", len(got), strings.Join(got, ""), len(want), strings.Join(want, ""))
	}
}

func TestRandomGraphsAgainstModel(t *testing.T) {
	seeds := 25
	if os.Getenv("MARFIL_REAL") != "" {
		seeds = 150
	}
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := &graph{Rand: rand.New(rand.NewPCG(seed, 14)), calls: map[string]int64{}}
			g.nodes = []modelled{g.source(t), g.source(t)}
			for range 2 + g.IntN(8) {
				g.nodes = append(g.nodes, g.step(g.pick(), g.pick()))
			}
			ends := []modelled{g.nodes[len(g.nodes)-1], g.pick(), g.pick()}[:1+g.IntN(3)]
			base := marfil.Options{Reducers: 1 + g.IntN(3), SplitSize: []int64{0, 300, 2000}[g.IntN(3)], TempDir: t.TempDir()}
			var first []map[string]string
			for i, options := range []marfil.Options{base, base, base} {
				options.Workers, options.Memory = []int{1, 3, 8}[i], []int64{0, 0, 64 << 10}[i]
				options.SkipBad = int64(i / 2 * g.IntN(2))
				var jobs []marfil.Job
				var dirs []string
				for _, end := range ends {
					dirs = append(dirs, newOutput(t))
					jobs = append(jobs, marfil.Write(end.data, output.Text(dirs[len(dirs)-1])))
				}
				result := run(t, marfil.All(jobs[0], jobs[1:]...), options)
				for name, calls := range g.calls {
					if got, used := result.Counters[name]; used && got != calls {
						t.Errorf("%s was called %d times for %d records", name, got, calls)
					}
				}
				for j, end := range ends {
					files := readDir(t, dirs[j])
					if end.check(t, files); i == 0 {
						first = append(first, files)
					} else if !maps.Equal(files, first[j]) {
						t.Errorf("output %d has other files with %+v", j, options)
					}
				}
			}
			wantEmpty(t, base.TempDir)
		})
	}
}
