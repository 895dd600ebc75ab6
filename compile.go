package marfil

import (
	"context"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/task"
)

// compiler turns datasets into the engine's stages.
type compiler struct {
	ctx    context.Context
	env    *task.Env
	stages []*engine.Stage
}

// produce passes one task's records to emit.
type produce[K, V any] func(t *engine.Task, emit func(K, V)) error

// flow is a dataset whose types are known.
type flow[K, V any] struct {
	engine.Types[K, V]
	branches []branch[K, V]
}

// branch is a series of steps that run in one task.
type branch[K, V any] struct {
	origin origin
	run    produce[K, V]
	// whole means that a step has state, and unchanged that the records are just
	// those of the origin's shuffle.
	whole, unchanged bool
	// mapped means that a map follows the origin.
	mapped bool
}

// origin is where a branch's records come from: an input, or else a stage's shuffle.
type origin struct {
	input engine.Input
	stage *engine.Stage
}

func inputFlow[K, V any](in task.Input[K, V], types engine.Types[K, V]) flow[K, V] {
	return flow[K, V]{types, []branch[K, V]{{
		origin: origin{input: engine.Input{Splits: in.Splits, FileBehind: engine.FileBehind(in)}},
		run:    func(t *engine.Task, emit func(K, V)) error { return engine.Pump(t, in, engine.Show(types), emit) },
	}}}
}

// stored ends each stage that feeds the flow with a stored result, and returns a
// flow that starts from inputs only.
func (f flow[K, V]) stored(c *compiler) flow[K, V] {
	result := flow[K, V]{Types: f.Types}
	for _, b := range f.branches {
		if b.origin.stage != nil {
			dir := engine.StageDir(engine.SpoolRoot, len(c.stages))
			c.add(f.reduceStage(b), engine.StoredOutput(dir))
			b = inputFlow(engine.Stored(dir, f.Types), f.Types).branches[0]
			b.origin.input.Stored = dir
		}
		result.branches = append(result.branches, b)
	}
	return result
}

// write ends the job with the flow.
func (f flow[K, V]) write(c *compiler, out task.Output) {
	if b := f.branches[0]; len(f.branches) == 1 && b.origin.stage != nil {
		c.add(f.reduceStage(b), out)
	} else {
		c.add(f.stored(c).mapStage(), out)
	}
}

func (c *compiler) add(stage *engine.Stage, out task.Output) {
	stage.Output = out
	c.stages = append(c.stages, stage)
}

// mapStage starts a stage from a flow of inputs.
func (f flow[K, V]) mapStage() *engine.Stage {
	key, value := f.Key.Descriptor, f.Value.Descriptor
	stage := &engine.Stage{MapKey: key, MapValue: value, Key: key, Value: value}
	for _, b := range f.branches {
		b.origin.input.Whole = b.whole
		stage.Inputs = append(stage.Inputs, b.origin.input)
	}
	stage.Map = func(t *engine.Task, to engine.Sink) engine.Mapper {
		return f.mapper(t, engine.Collector[K, V]{Emit: engine.Serialise(t, f.Types, to)})
	}
	return stage
}

func (f flow[K, V]) mapper(t *engine.Task, to engine.Collector[K, V]) engine.Mapper {
	emit := engine.Holding(t, f.Types, to.Emit)
	return engine.Mapper{Run: func(input int) error { return f.branches[input].run(t, emit) }, Flush: to.Flush}
}

// reduceStage completes the stage that a branch comes from.
func (f flow[K, V]) reduceStage(b branch[K, V]) *engine.Stage {
	stage, s := b.origin.stage, b.origin.stage.Shuffle
	stage.Key, stage.Value = f.Key.Descriptor, f.Value.Descriptor
	s.Cutting, s.Optional = shuffle.BetweenGroups, !b.mapped
	s.Reduce = func(t *engine.Task, _ *shuffle.Reader, to engine.Sink) error {
		return b.run(t, engine.Serialise(t, f.Types, to))
	}
	if b.whole {
		s.Cutting = shuffle.Nowhere
	} else if b.unchanged {
		s.Cutting = shuffle.Anywhere
		s.Reduce = func(_ *engine.Task, from *shuffle.Reader, to engine.Sink) error { return engine.Copy(from, to) }
	}
	return stage
}
