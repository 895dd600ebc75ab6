package marfil

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/task"
)

// Loop starts from a source's records, and replaces them by what body makes of them,
// round after round. It ends when done, which may be nil, is content with a round's
// counters, or after maxRounds, with a warning if there is a done.
//
// Body is called once, to describe all rounds. What it uses apart from the state is
// computed once, before the first.
func Loop[K, V any](start task.Source[K, V], maxRounds int, body func(state *Dataset[K, V]) *Dataset[K, V], done func(round Result) bool) *Dataset[K, V] {
	step, first := called("Loop"), unshuffled(start, "Loop")
	state := &Dataset[K, V]{node: &node{step: step}}
	state.node.state = state.node
	state.node.compile = func(c *compiler) (any, error) {
		// Only Dataset.Types comes here: the loop itself supplies the state.
		key, value, err := first.Types(c.ctx, c.env)
		f := flow[K, V]{Types: engine.Types[K, V]{Key: key, Value: value}}
		f.branches = []branch[K, V]{f.reading(0, engine.PartBlocks, step)}
		return f, err
	}
	next := unshuffled(body(state), "Loop")
	err := cmp.Or(first.err, next.err)
	switch {
	case err != nil:
	case maxRounds < 1:
		err = fmt.Errorf("a Loop needs at least one round, not %d", maxRounds)
	case first.node.state != nil || next.node.state != nil && next.node.state != state.node:
		err = errNestedLoop
	case next.node.state == nil:
		err = errors.New("the body of a Loop must use its state")
	}
	loop := engine.Loop{Step: step, MaxRounds: maxRounds}
	if done != nil {
		loop.Done = func(counters map[string]int64) bool { return done(Result{Counters: counters}) }
	}
	d := newDataset(step, err, []*node{first.node, next.node}, func(c *compiler) (flow[K, V], error) {
		return compileLoop(c, loop, first, state, next)
	})
	d.node.state = nil
	return d
}

func compileLoop[K, V any](c *compiler, loop engine.Loop, first, state, next *Dataset[K, V]) (flow[K, V], error) {
	f, err := first.compile(c)
	if err != nil {
		return f, err
	}
	// The state has a stage of its own, as rounds replace that stage's result.
	loop.State = c.store(f.lastStage(c))
	f.branches = []branch[K, V]{f.reading(loop.State, engine.PartBlocks, loop.Step)}
	c.uses[state.node].compiled = f
	if err := c.compileConstants(next.node, map[*node]bool{}); err != nil {
		return f, err
	}
	loop.First = len(c.job.Stages)
	last, err := next.compile(c)
	if err != nil {
		return f, err
	}
	if !sameTypes(last.Types, f.Types) {
		return f, fmt.Errorf("the body of a Loop turns (%s, %s) into (%s, %s)", f.Key.Class, f.Value.Class, last.Key.Class, last.Value.Class)
	}
	loop.Last = c.store(last.lastStage(c))
	c.job.Loops = append(c.job.Loops, loop)
	return f, nil
}
