package marfil_test

import (
	"context"
	"fmt"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/marfiltest"
)

func show[K, V any](d *marfil.Dataset[K, V]) {
	result, err := marfiltest.Run(context.Background(), d, marfil.Options{})
	fmt.Println(result.Records, err)
}

func ExampleJoin() {
	type Product struct{ Category string }
	sales := marfil.MapEach(marfiltest.Lines("pen", "pad", "pen"), func(_ int64, code string) (string, int64) { return code, 150 })
	products := marfil.MapEach(marfiltest.Lines("pad", "pen"), func(_ int64, code string) (string, Product) { return code, Product{"office"} })

	revenues := marfil.Join(sales, products, func(code string, cents int64, p Product, out *marfil.Emitter[string, int64]) error {
		out.Emit(p.Category, cents)
		return nil
	})
	show(marfil.Fold(revenues, marfil.Sum))
	// Output: [{office 450}] <nil>
}

func ExampleTotal() {
	counts := marfil.Aggregate(marfil.Map(marfiltest.Lines("to be or to"), words), func(n int64, _ int32) int64 { return n + 1 }, marfil.Sum)

	all := marfil.Total(counts, marfil.Sum)
	shares := marfil.MapWith(counts, all, func(word string, n, all int64, out *marfil.Emitter[string, float64]) error {
		out.Emit(word, float64(n)/float64(all))
		return nil
	})
	show(shares)
	// Output: [{be 0.25} {or 0.25} {to 0.5}] <nil>
}

func ExampleLoop() {
	start := marfil.Map(marfiltest.Lines("aaa aa b"), words)
	step := func(word string, n int32, out *marfil.Emitter[string, int32]) error {
		if len(word) > 1 {
			out.Count("changed", 1)
			word = word[1:]
		}
		out.Emit(word, n)
		return nil
	}

	settled := marfil.Loop(start, 100, func(state *marfil.Dataset[string, int32]) *marfil.Dataset[string, int32] {
		return marfil.Fold(marfil.Map(state, step), marfil.Sum)
	}, func(round marfil.Result) bool { return round.Counters["changed"] == 0 })
	show(settled)
	// Output: [{a 2} {b 1}] <nil>
}
