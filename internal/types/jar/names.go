package jar

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A read is named after the way by which the object holds it in the end.

// way is a list of labels, and how roundabout it is.
type way struct {
	labels []string
	cost   int
}

// incidental reports a way to something that only sizes or selects what is held.
func (w way) incidental() bool {
	return slices.Contains(w.labels, labelLength) || slices.Contains(w.labels, labelDecides)
}

func isField(label string) bool { return !strings.HasPrefix(label, "<") }

// fields returns the names of the fields on the way, from a depth on.
func (w way) fields(depth int) []string {
	return slices.DeleteFunc(slices.Clone(w.labels[min(depth, len(w.labels)):]), func(l string) bool { return !isField(l) })
}

func (w way) firstField(depth int) string { return append(w.fields(depth), "")[0] }

// ways holds the best way from one object to each value and read.
type ways struct {
	values map[*value]way
	reads  map[*node]way
}

const (
	costHeld       = 1
	costDerived    = 10
	costIncidental = 100
	costLimit      = 200
)

func (m *machine) waysFrom(owner *value) ways {
	found := ways{map[*value]way{}, map[*node]way{}}
	type visit struct {
		*value
		labels []string
	}
	queues := map[int][]visit{0: {{owner, nil}}}
	for cost := 0; cost < costLimit && len(queues) > 0; cost++ {
		for i := 0; i < len(queues[cost]); i++ {
			v := queues[cost][i]
			if _, seen := found.values[v.value]; seen || v.value == nil {
				continue
			}
			m.spend(1)
			found.values[v.value] = way{v.labels, cost}
			if _, seen := found.reads[v.read]; !seen && v.read != nil {
				found.reads[v.read] = way{v.labels, cost}
			}
			for _, a := range v.alts {
				queues[cost] = append(queues[cost], visit{a.value, v.labels})
			}
			for _, source := range v.from {
				queues[cost+costDerived] = append(queues[cost+costDerived], visit{source, v.labels})
			}
			for _, e := range v.holds {
				next, step := visit{e.to, v.labels}, costHeld
				if e.label != labelSame {
					next.labels = append(slices.Clip(v.labels), e.label)
				}
				if e.label == labelLength || e.label == labelDecides {
					step = costIncidental
				}
				queues[cost+step] = append(queues[cost+step], next)
			}
		}
		delete(queues, cost)
	}
	return found
}

// of returns the way to a node. That of a group or a loop is what its parts share.
func (w ways) of(n *node) (way, bool) {
	if found, ok := w.values[n.owner]; ok && n.form == group && !found.incidental() {
		return found, true
	} else if n.body == nil {
		found, ok := w.reads[n]
		return found, ok
	}
	parts := w.toParts(n)
	if len(parts) == 0 {
		return way{}, false
	}
	shared := parts[0]
	for _, part := range parts {
		i := 0
		for i < len(shared.labels) && i < len(part.labels) && shared.labels[i] == part.labels[i] {
			i++
		}
		shared.labels = shared.labels[:i]
	}
	return shared, true
}

func (w ways) toParts(n *node) (parts []way) {
	for _, part := range n.body {
		if found, ok := w.of(part); ok && !found.incidental() {
			parts = append(parts, found)
		}
	}
	return parts
}

// firstFields returns the distinct fields in which the parts of a node end up.
func (w ways) firstFields(n *node, depth int) (names []string) {
	for _, part := range w.toParts(n) {
		if name := part.firstField(depth); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// dissolve replaces each group that is only a means of reading by its parts.
func (w ways) dissolve(nodes []*node, depth int) (flat []*node) {
	for _, n := range nodes {
		held, isHeld := w.values[n.owner]
		parts := readsIn(n.body)
		if n.form == group && (len(parts) == 0 || len(parts) == 1 && (parts[0].label != "" && parts[0].form == leaf || !isHeld) ||
			(!isHeld || held.cost >= costDerived) && len(w.firstFields(n, depth)) > 1) {
			flat = append(flat, w.dissolve(n.body, depth)...)
		} else {
			flat = append(flat, n)
		}
	}
	return flat
}

// name names the nodes of a block. The loops around it have used up depth labels of each way.
func (m *machine) name(nodes []*node, w ways, depth int) []*node {
	nodes = w.dissolve(nodes, depth)
	for _, n := range nodes {
		found, ok := w.of(n)
		if n.name, n.fullName, n.rank = found.firstField(depth), strings.Join(found.fields(depth), "_"), found.cost; !ok {
			n.rank = costLimit
		}
		if depth > 0 && depth <= len(found.labels) && !found.incidental() {
			n.role = found.labels[depth-1]
		}
		switch {
		case n.form == group:
			n.local = cmp.Or(n.owner.local, lowerFirst(simpleName(n.owner.class)))
			n.body = m.name(n.body, m.waysFrom(n.owner), 0)
		case n.body != nil:
			m.nameLoop(n, w, found, depth)
		case found.incidental() && n.local != "":
			n.name = ""
		case slices.Contains(found.labels, labelLength) && n.name != "":
			n.name += "Length"
		case n.worked && !n.kept && n.name != "" && !found.incidental(): // it is not what the field holds
			n.name, n.fullName = n.name+"Stored", n.fullName+"Stored"
		}
	}
	return nodes
}

func (m *machine) nameLoop(n *node, w ways, shared way, depth int) {
	inner := max(depth, len(shared.labels))
	parts := w.toParts(n)
	if i := slices.IndexFunc(shared.labels[min(depth, len(shared.labels)):], func(l string) bool { return !isField(l) }); i >= 0 {
		inner = depth + i + 1
	} else if len(parts) > 0 && !slices.ContainsFunc(parts, func(p way) bool { return len(p.labels) <= inner || isField(p.labels[inner]) }) {
		inner++ // keys and values
	}
	shared.labels = shared.labels[:min(inner, len(shared.labels))]
	n.name, n.fullName = shared.firstField(depth), strings.Join(shared.fields(depth), "_")
	if names := w.firstFields(n, depth); n.name == "" && inner == depth && len(names) <= 3 {
		n.name = strings.Join(names, "_") // arrays that are filled side by side
	}
	n.body = m.name(n.body, w, inner)
}

func lowerFirst(name string) string {
	runes := []rune(name)
	runes[0] = unicode.ToLower(runes[0])
	return string(runes)
}

// wish is the name that a node would like.
func (n *node) wish() string {
	switch {
	case n.role == labelKey:
		return cmp.Or(n.name, "key")
	case n.role == labelValue, n.form == computed:
		return cmp.Or(n.name, "value")
	case n.isCount() && n.rank > 2*costHeld: // some way leads from it into what it counts
		return cmp.Or(n.local, n.name, "count")
	case n.worked && !n.kept && len(n.users) == 0: // it is not what the object holds
		return cmp.Or(n.name, "stored")
	}
	fallback := "field"
	switch {
	case n.body != nil:
		fallback = "items"
	case n.layout == "bool":
		fallback = "flag"
	case len(n.users) > 0:
		fallback = "tag"
	}
	return cmp.Or(n.name, n.written, n.local, n.label, fallback)
}

func (n *node) isCount() bool {
	for user := range n.users {
		if (user.form == run || user.form == counted) && user.length != nil && (user.length.direct() == n || user.length.a.direct() == n) {
			return true
		}
	}
	return false
}

// settleNames gives the members of a struct names that differ, and that an expression can spell.
func settleNames(nodes []*node) {
	members := slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return n.form == refusal })
	slices.SortStableFunc(members, func(a, b *node) int { return cmp.Compare(a.rank, b.rank) })
	wishes, taken := map[string]int{}, map[string]int{}
	for _, n := range members {
		if n.rank < costIncidental {
			wishes[n.wish()]++
		}
	}
	for _, n := range members {
		wish := n.wish()
		if wishes[wish] > 1 && n.name == wish && n.rank < costIncidental {
			wish = cmp.Or(strings.TrimSuffix(n.fullName, "_"+contents), wish)
			if n.owner != nil && n.form != computed && wish == n.name {
				wish += "_" + simpleName(n.owner.class)
			}
		}
		wish = plainWord(wish)
		for n.name = wish; taken[n.name] > 0; {
			taken[wish]++
			n.name = wish + "_" + strconv.Itoa(taken[wish])
		}
		taken[n.name]++
	}
}

func plainWord(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '$' {
			return r
		}
		return '_'
	}, name)
	if name == "" || name == "$hex" || unicode.IsDigit([]rune(name)[0]) {
		return "_" + name
	}
	return name
}
