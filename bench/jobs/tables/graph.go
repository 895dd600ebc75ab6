package main

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
)

// graphJoin is join, written with Join.
func graphJoin(args marfil.Args) *marfil.Dataset[string, int64] {
	customers := marfil.MapEach(input.CSV[Customer](args.In[1]), func(_ int64, c Customer) (int64, string) { return c.ID, c.Segment })
	orders := marfil.MapEach(input.CSV[Order](args.In[0]), func(_ int64, o Order) (int64, int64) { return o.Customer, o.Cents })
	return marfil.Fold(marfil.Join(customers, orders, func(_ int64, segment string, cents int64, out *marfil.Emitter[string, int64]) error {
		out.Emit(segment, cents)
		return nil
	}), marfil.Sum)
}

type ranks = marfil.Emitter[int32, float64]

// graphPageRank is pagerank, written with Join and Loop.
func graphPageRank(args marfil.Args) *marfil.Dataset[int32, string] {
	edges := marfil.Map(input.KeyValue(args.In...), parseEdge)
	links := marfil.Reduce(edges, func(id int32, links iter.Seq[int32], out *marfil.Emitter[int32, []int32]) error {
		out.Emit(id, slices.Collect(links))
		return nil
	})
	start := marfil.MapEach(links, func(id int32, _ []int32) (int32, float64) { return id, 1 })
	final := marfil.Loop(start, 10, func(old *marfil.Dataset[int32, float64]) *marfil.Dataset[int32, float64] {
		return marfil.Fold(marfil.Join(links, old, func(id int32, links []int32, rank float64, out *ranks) error {
			out.Emit(id, 0.15)
			for _, link := range links {
				out.Emit(link, 0.85*rank/float64(len(links)))
			}
			return nil
		}), marfil.Sum)
	}, nil)
	return marfil.MapEach(final, func(id int32, rank float64) (int32, string) { return id, fmt.Sprintf("%.3f", rank) })
}

func parseEdge(from, to string, out *marfil.Emitter[int32, int32]) error {
	a, _ := strconv.Atoi(from)
	b, err := strconv.Atoi(to)
	out.Emit(int32(a), int32(b))
	return err
}
