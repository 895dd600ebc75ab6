package jar

import (
	"fmt"
	"slices"

	"github.com/marfil/marfil/internal/types/jar/classfile"
)

// flow is a method's code, with the shape of its branches.
type flow struct {
	code []classfile.Instruction
	// order puts each instruction after those that lead to it, but for the way back in a loop.
	order []int
	// loops gives the instructions of the loop that starts at each head.
	loops map[int]map[int]bool
	// doomed marks the instructions after which the method can only throw.
	doomed []bool
}

func (m *machine) flowOf(method *classfile.Member) *flow {
	if f := m.flows[method]; f != nil {
		return f
	}
	code, err := method.Code()
	if err != nil {
		panic(fmt.Errorf("%s.%s: %w", dotted(method.Class.Name), method.Name, err))
	}
	f := &flow{code: code, order: make([]int, len(code)), loops: map[int]map[int]bool{}, doomed: make([]bool, len(code))}
	before, backs := f.search()
	for _, back := range backs {
		if f.loops[back[1]] == nil {
			f.loops[back[1]] = map[int]bool{back[1]: true}
		}
		markBefore(before, back[0], f.loops[back[1]])
		if f.size() > maxSteps {
			panic(errTooLong)
		}
	}
	returns := map[int]bool{}
	for i, in := range code {
		if classfile.IReturn <= in.Op && in.Op <= classfile.Return {
			markBefore(before, i, returns)
		}
	}
	for i := range code {
		f.doomed[i] = !returns[i]
	}
	m.flows[method] = f
	return f
}

func (f *flow) size() (n int) {
	for _, body := range f.loops {
		n += len(body)
	}
	return n
}

// search fills order. It returns what leads to each instruction, and the jumps back as pairs.
func (f *flow) search() (before [][]int, backs [][2]int) {
	before = make([][]int, len(f.code))
	seen, open, place := make([]bool, len(f.code)), make([]bool, len(f.code)), len(f.code)
	var visit func(at int)
	visit = func(at int) {
		seen[at], open[at] = true, true
		// What is visited first comes last, so this keeps the order of the source.
		for _, next := range slices.Backward(slices.Sorted(slices.Values(f.code[at].Next))) {
			if before[next] = append(before[next], at); open[next] {
				backs = append(backs, [2]int{at, next})
			} else if !seen[next] {
				visit(next)
			}
		}
		place--
		open[at], f.order[at] = false, place
	}
	visit(0)
	return before, backs
}

// markBefore marks at and all that leads to it, stopping at what is marked.
func markBefore(before [][]int, at int, marked map[int]bool) {
	if !marked[at] {
		marked[at] = true
		for _, earlier := range before[at] {
			markBefore(before, earlier, marked)
		}
	}
}

// earliest takes the first of the waiting paths, or returns nil. Those that throw go
// ahead, so that the others need not tell themselves apart from them.
func (f *flow) earliest(waiting map[int]*state) (first *state) {
	for _, s := range waiting {
		if first == nil || f.doomed[s.at] && !f.doomed[first.at] || f.doomed[s.at] == f.doomed[first.at] && f.order[s.at] < f.order[first.at] {
			first = s
		}
	}
	if first != nil {
		delete(waiting, first.at)
	}
	return first
}

// leaves reports whether an instruction of a loop can branch out of it.
func (f *flow) leaves(at int, body map[int]bool) bool {
	return slices.ContainsFunc(f.code[at].Next, func(next int) bool { return !body[next] })
}
