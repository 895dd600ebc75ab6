package logic_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/marfil/marfil/internal/types/jar/logic"
)

const variables = 5

// random returns a formula with its truth table, a bit for each assignment.
func random(r *rand.Rand, table *logic.Table, depth int) (logic.Formula, uint32) {
	if depth == 0 {
		v := r.IntN(variables)
		return table.Of(logic.Var(v + 1)), [variables]uint32{0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0, 0xff00ff00, 0xffff0000}[v]
	}
	f, a := random(r, table, depth-1)
	g, b := random(r, table, depth-1)
	if r.IntN(2) == 0 {
		return table.Or(f, g), a | b
	}
	return table.Without(f, g), a &^ b
}

func TestExpressAgreesWhereItMatters(t *testing.T) {
	r, table := rand.New(rand.NewPCG(1, 1)), logic.New()
	for range 500 {
		f, want := random(r, table, 3)
		care, matters := random(r, table, 2)
		if table.Meet(f, care) != (want&matters != 0) {
			t.Fatalf("%#x and %#x: Meet is wrong", want, matters)
		}
		cover, exact := table.Express(f, care, func(v logic.Var) bool { return v == 1 })
		for row := range 1 << variables {
			got := slices.ContainsFunc(cover, func(and []logic.Literal) bool {
				return !slices.ContainsFunc(and, func(l logic.Literal) bool { return l.Var == 1 || (row>>(l.Var-1)&1 == 1) != l.Holds })
			})
			if holds := want>>row&1 == 1; matters>>row&1 == 1 && got != holds && (exact || holds) {
				t.Fatalf("%#x where %#x gives %v, exact %v", want, matters, cover, exact)
			}
		}
	}
}
