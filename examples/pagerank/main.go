// Pagerank ranks pages by their links, in rounds until no rank moves any more.
package main

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/output"
)

// Params are the program's own flags.
type Params struct {
	Tolerance float64 `default:"0.0001" help:"change of a rank that no longer counts"`
}

type ranks = marfil.Emitter[string, float64]

func main() { marfil.Main("pagerank", build) }

func build(args marfil.Args, params Params) (marfil.Job, error) {
	links := marfil.Reduce(input.KeyValue(args.In...), func(page string, targets iter.Seq[string], out *marfil.Emitter[string, []string]) error {
		out.Emit(page, slices.Collect(targets))
		return nil
	})
	start := marfil.MapEach(links, func(page string, _ []string) (string, float64) { return page, 1 })
	final := marfil.Loop(start, 100, func(old *marfil.Dataset[string, float64]) *marfil.Dataset[string, float64] {
		received := marfil.Fold(marfil.Join(links, old, share), marfil.Sum)
		return marfil.FullJoin(received, old, func(page string, received, old *float64, out *ranks) error {
			rank := 0.15
			if received != nil {
				rank += 0.85 * *received
			}
			if old == nil || math.Abs(rank-*old) > params.Tolerance {
				out.Count("moved", 1)
			}
			out.Emit(page, rank)
			return nil
		})
	}, func(round marfil.Result) bool { return round.Counters["moved"] == 0 })
	rounded := marfil.MapEach(final, func(page string, rank float64) (string, string) { return page, fmt.Sprintf("%.2f", rank) })
	return marfil.Write(rounded, output.Text(args.Out)), nil
}

func share(_ string, targets []string, rank float64, out *ranks) error {
	for _, target := range targets {
		out.Emit(target, rank/float64(len(targets)))
	}
	return nil
}
