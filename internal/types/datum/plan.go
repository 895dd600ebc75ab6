package datum

import (
	"math"
	"slices"

	"github.com/marfil/marfil/internal/types/shape"
)

// plan says how a value of one logical type becomes a value of another.
type plan struct {
	from, to *shape.Type
	fields   []fieldPlan // for each field of the target
	items    []*plan     // for a list's elements, or a map's keys and values
}

type fieldPlan struct {
	plan   *plan // nil for a new field
	source int
	zero   Value
}

type planKey struct {
	from, to *shape.Type
	keepAll  bool
}

// planner compares two layouts. Its Coder only carries the fault and its path.
type planner struct {
	*Coder
	plans   map[planKey]*plan
	keepAll bool
	// changed is set once anything differs in the bytes.
	changed bool
}

func newPlanner(keepAll bool) *planner {
	return &planner{Coder: ForType("", unknownType).NewCoder(), plans: map[planKey]*plan{}, keepAll: keepAll}
}

// plan returns nil after a fault.
func (p *planner) plan(from, to *shape.Type) *plan {
	key := planKey{from, to, p.keepAll}
	if known := p.plans[key]; known != nil {
		return known
	}
	result := &plan{from: from.Logical(), to: to.Logical()}
	p.plans[key] = result
	p.changed = p.changed || !sameWrapping(from, to)
	switch source, target := present(from), present(to); {
	case from.Nullable() && !to.Nullable():
		p.failf("may be null, which %s cannot hold; make it optional (in Go, a pointer)", to)
	case source == target, source.Kind == shape.Null && to.Nullable():
	case source.Class != "" && source.Class == target.Class:
	case target.Kind == shape.Decoder && target.Class != "", result.from.Kind == shape.Any:
		p.refuse(from, to)
	case result.from.Kind == shape.Struct && result.to.Kind == shape.Struct:
		p.planFields(result, target.Codec == shape.CodecOneOf)
	case result.from.Kind == result.to.Kind && result.to.Kind > shape.Struct && holds(result.from.Len, result.to.Len):
		p.planItems(result)
	case !widens(result.from, result.to):
		p.refuse(from, to)
	}
	if p.err != nil {
		return nil
	}
	return result
}

func (p *planner) refuse(from, to *shape.Type) {
	p.failf("%s does not fit in %s", brief(from), brief(to))
}

func brief(t *shape.Type) string {
	if t = present(t); t.Class == "" && t.Logical().Kind == shape.Struct {
		return "a struct"
	}
	return t.String()
}

// sameWrapping compares all that shapes the bytes, apart from fields and elements.
func sameWrapping(a, b *shape.Type) bool {
	for a.Kind == shape.Optional && b.Kind == shape.Optional && a.TrueIsNull == b.TrueIsNull {
		a, b = a.Elem, b.Elem
	}
	if a.Form != nil && b.Form != nil {
		return a == b || a.String() == b.String()
	}
	return a.Kind == b.Kind && a.Kind != shape.Optional && a.Len == b.Len && a.Unit == b.Unit &&
		a.Codec == b.Codec && a.Separator == b.Separator && a.Inner == b.Inner && (a.Class == utf8Class.name) == (b.Class == utf8Class.name)
}

func (p *planner) planItems(result *plan) {
	if result.to.Kind == shape.Map {
		// Keys that lose a field could become equal.
		keepAll := p.keepAll
		p.keepAll = true
		result.items = append(result.items, p.plan(result.from.Key, result.to.Key))
		if p.keepAll = keepAll; p.failedIn("[key]") {
			return
		}
	}
	result.items = append(result.items, p.plan(result.from.Elem, result.to.Elem))
	p.failedIn("[]")
}

func (p *planner) planFields(result *plan, keepAll bool) {
	from, to := result.from, result.to
	sources := matchFields(from, to)
	result.fields = make([]fieldPlan, len(to.Fields))
	for i, f := range to.Fields {
		step := &result.fields[i]
		if step.source = sources[i]; step.source >= 0 {
			step.plan = p.plan(from.Fields[step.source].Type, f.Type)
		} else {
			step.zero = Zero(f.Type)
			if _, err := ForType("", f.Type).NewCoder().Append(nil, &step.zero); err != nil {
				p.failf("is new, and %s has no zero value; make it optional", brief(f.Type))
			}
		}
		if p.changed = p.changed || step.source != i; p.failedIn(f.Name) {
			return
		}
	}
	for i, f := range from.Fields {
		if slices.Contains(sources, i) {
			continue
		}
		if p.changed = true; p.keepAll || keepAll {
			p.failf("would be lost, since the fields to convert to are %s", fieldNames(to))
			p.failedIn(f.Name)
			return
		}
	}
	if len(from.Fields) > 0 && len(to.Fields) > 0 && slices.Max(sources) < 0 {
		p.failf("the fields %s have no name in common with %s", fieldNames(from), fieldNames(to))
	}
}

// matchFields returns, for each field of to, the index of its source or -1. A
// source is used once. The best claim to it is the same name, then a declared
// rename either way, then one of these apart from case and underscores.
func matchFields(from, to *shape.Type) []int {
	sources := slices.Repeat([]int{-1}, len(to.Fields))
	taken := make([]bool, len(from.Fields))
	current := func(f shape.Field) []string { return []string{f.Name} }
	former := func(f shape.Field) []string { return f.Was }
	for _, spelling := range []func(string) string{func(s string) string { return s }, foldName} {
		for _, names := range [][2]func(shape.Field) []string{{current, current}, {current, former}, {former, current}} {
			index := map[string]int{}
			for i, f := range slices.Backward(from.Fields) {
				for _, name := range names[0](f) {
					if !taken[i] {
						index[spelling(name)] = i
					}
				}
			}
			for j, f := range to.Fields {
				for _, name := range names[1](f) {
					if i, ok := index[spelling(name)]; ok && sources[j] < 0 && !taken[i] {
						sources[j], taken[i] = i, true
					}
				}
			}
		}
	}
	return sources
}

// holds reports whether every length that from can state is one that to can.
func holds(from, to shape.Length) bool {
	greatest := func(l shape.Length) uint64 {
		switch _, n := l.Prefix.Range(); {
		case l.Rest:
			return math.MaxInt32
		case l.Prefix == shape.Null:
			return uint64(l.Fixed)
		default:
			return min(n, math.MaxInt32)
		}
	}
	if to.Prefix == shape.Null && !to.Rest {
		return from == to
	}
	return greatest(from) <= greatest(to)
}

// widens reports whether the scalar to has a place for every value of from.
func widens(from, to *shape.Type) bool {
	switch a, b := from.Kind, to.Kind; {
	case (a.IsInteger() || a == shape.Char) && b.IsInteger():
		fromLeast, fromGreatest := a.Range()
		toLeast, toGreatest := b.Range()
		return toLeast <= fromLeast && fromGreatest <= toGreatest
	case a.IsInteger() && (b == shape.F32 || b == shape.F64):
		_, greatest := a.Range()
		return greatest <= 1<<24 || b == shape.F64 && greatest <= 1<<53
	case isString(a) && isString(b):
		return holds(from.Len, to.Len) && (b != shape.UTF || a == shape.UTF)
	case (a == shape.Char || a == shape.Decimal) && b == shape.Text:
		return holds(shape.Length{Rest: true}, to.Len)
	case a == shape.Decimal && b == shape.Decimal:
		return to.Precision == 0 || from.Precision > 0 && from.Scale <= to.Scale && from.Precision-from.Scale <= to.Precision-to.Scale
	case shape.Timestamp <= a && a <= shape.Time && (a == b || b == shape.Timestamp):
		return resolution(from.Unit) <= resolution(to.Unit) && (to.Unit != shape.Nanos || from.Unit == shape.Nanos)
	}
	return from.Kind == to.Kind && to.Kind < shape.Struct || from.Kind == shape.F32 && to.Kind == shape.F64
}

func resolution(u shape.Unit) int64 {
	switch {
	case u == shape.Days:
		return 0
	case hasNanosField(u):
		return nanosPerSecond
	}
	return ticksPerSecond(u)
}
