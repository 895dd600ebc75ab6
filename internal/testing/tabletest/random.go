package tabletest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// Random returns the schema and the rows of a random table. The rows are spelled as Read spells them.
func Random(seed uint64, rows int) (schema, lines string) {
	g := generator{rand.New(rand.NewPCG(seed, 1))}
	schema, row := g.fields(3, 1+g.IntN(6))
	var text strings.Builder
	for range rows {
		text.WriteString(row() + "\n")
	}
	return schema, text.String()
}

type generator struct{ *rand.Rand }

func (g generator) fields(depth, n int) (schema string, value func() string) {
	types, values := make([]string, n), make([]func() string, n)
	for i := range n {
		types[i], values[i] = g.column(depth)
		types[i] = fmt.Sprintf("f%d:%s", i, types[i])
	}
	return strings.Join(types, ","), func() string {
		members := make([]string, n)
		for i, value := range values {
			members[i] = fmt.Sprintf(`"f%d":%s`, i, value())
		}
		return "{" + strings.Join(members, ",") + "}"
	}
}

func (g generator) column(depth int) (schema string, value func() string) {
	schema, present := g.present(depth)
	if g.IntN(2) == 0 {
		return schema, present
	}
	nulls := []float64{0, 0.01, 0.5, 0.98, 1}[g.IntN(5)]
	return "optional(" + schema + ")", func() string {
		if g.Float64() < nulls {
			return "null"
		}
		return present()
	}
}

func (g generator) present(depth int) (schema string, value func() string) {
	if depth == 0 || g.IntN(2) == 0 {
		return g.leaf()
	}
	if g.IntN(3) == 0 {
		schema, value = g.fields(depth-1, 1+g.IntN(3))
		return "{" + schema + "}", value
	}
	schema, element := g.column(depth - 1)
	several := func(spell func(i int) string) string {
		parts := make([]string, g.IntN(4))
		for i := range parts {
			parts[i] = spell(i)
		}
		return strings.Join(parts, ",")
	}
	if g.IntN(2) == 0 {
		return "list(" + schema + ")", func() string { return "[" + several(func(int) string { return element() }) + "]" }
	}
	return "map(text," + schema + ")", func() string {
		return "{" + several(func(i int) string { return fmt.Sprintf(`"k%d":%s`, i, element()) }) + "}"
	}
}

// leaf spells random bits, of which a column has few or many.
func (g generator) leaf() (schema string, value func() string) {
	leaf, distinct := leaves[g.IntN(len(leaves))], []uint64{1, 3, 300, 1 << 62}[g.IntN(4)]
	return leaf.schema, func() string { return leaf.spell(int64(g.Uint64N(distinct) * 0x9e3779b97f4a7c15)) }
}

func stamp(t time.Time, layout string) string { return `"` + t.UTC().Format(layout) + `"` }

var leaves = []struct {
	schema string
	spell  func(n int64) string
}{
	{"bool", func(n int64) string { return fmt.Sprint(n < 0) }},
	{"i8", func(n int64) string { return fmt.Sprint(int8(n)) }},
	{"u16", func(n int64) string { return fmt.Sprint(uint16(n)) }},
	{"i32", func(n int64) string { return fmt.Sprint(int32(n)) }},
	{"u32", func(n int64) string { return fmt.Sprint(uint32(n)) }},
	{"i64", func(n int64) string { return fmt.Sprint(n) }},
	{"u64", func(n int64) string { return fmt.Sprint(uint64(n)) }},
	{"f32", func(n int64) string { return fmt.Sprintf("%d.5", int16(n)) }},
	{"f64", func(n int64) string { return fmt.Sprintf("%d.25", int16(n)) }},
	{"text", func(n int64) string { return fmt.Sprintf(`"%.*s"`, n&63, strings.Repeat(fmt.Sprint(n, "é"), 4)) }},
	{"bytes", func(n int64) string { return fmt.Sprintf(`"%016x"`, uint64(n)) }},
	{"decimal(9,2)", func(n int64) string { return fmt.Sprintf(`"%d.%02d"`, n%1e7, n&63) }},
	{"decimal(38,18)", func(n int64) string { return fmt.Sprintf(`"%d.%018d"`, n, uint64(n)%1e18) }},
	{"date(days)", func(n int64) string { return stamp(time.Unix(n%5e10, 0), time.DateOnly) }},
	{"time(us)", func(n int64) string { return stamp(time.UnixMicro(n), "15:04:05.999999") }},
	{"timestamp(ms)", func(n int64) string { return stamp(time.UnixMilli(n%5e13), time.RFC3339Nano) }},
	{"timestamp(ns)", func(n int64) string { return stamp(time.Unix(0, n), time.RFC3339Nano) }},
}
