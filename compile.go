package marfil

import (
	"context"
	"slices"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/internal/exec/shuffle"
	"github.com/marfil/marfil/task"
)

// compiler turns a graph of datasets into the engine's stages.
type compiler struct {
	ctx  context.Context
	env  *task.Env
	uses map[any]*use
	job  engine.Job
	// writers are the stages of the outputs, which run after all others.
	writers []*engine.Stage
	// skipsBad means that reading an input twice would count its bad records twice.
	skipsBad bool
}

func newCompiler(ctx context.Context, env *task.Env, roots ...*node) *compiler {
	c := &compiler{ctx: ctx, env: env, uses: map[any]*use{}}
	for _, root := range roots {
		c.count(root, false)
	}
	return c
}

// store adds a stage that keeps its records for later ones, and returns its index.
func (c *compiler) store(stage *engine.Stage) int {
	stage.Output = engine.NoOutput
	c.job.Stages = append(c.job.Stages, stage)
	return len(c.job.Stages) - 1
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
	route
	run produce[K, V]
}

// route is what a branch is apart from its types.
type route struct {
	// The records come from the shuffle of stage or, if that is nil, from input.
	stage *engine.Stage
	input engine.Input
	// undecoded, if set, is a quicker way to the same records in serialised form.
	undecoded engine.Undecoded
	steps     []engine.Step
	// sides are the stages whose results the steps read as side values.
	sides []int
	// whole means that a step has state, and stateful that a map has.
	whole, stateful bool
	// unchanged means that the records are just those of the shuffle.
	unchanged bool
	// mapped means that a map follows the origin, and followed that one of the user's does.
	mapped, followed bool
}

// ofParts reports a branch that goes on from the stored parts of a reduce.
func (r route) ofParts() bool {
	return r.stage == nil && r.input.Stored != nil && r.input.Stored.Cut == engine.PartBlocks
}

func (r route) lastStep() engine.Step {
	if len(r.steps) == 0 {
		return engine.Step{Name: "an earlier stage"}
	}
	return r.steps[len(r.steps)-1]
}

func (r *route) cut(cut engine.Cut) {
	stored := *r.input.Stored
	stored.Cut, r.input.Stored = cut, &stored
}

func inputBranch[K, V any](in task.Input[K, V], types engine.Types[K, V], input engine.Input) branch[K, V] {
	return branch[K, V]{route{input: input}, func(t *engine.Task, emit func(K, V)) error {
		return engine.Pump(t, in, engine.Show(types), emit)
	}}
}

// reading returns the branch that reads what a stage has stored of the flow.
func (f flow[K, V]) reading(stage int, cut engine.Cut, of engine.Step) branch[K, V] {
	b := inputBranch(engine.Stored(f.Types), f.Types, engine.Input{Stored: &engine.StoredInput{Stage: stage, Cut: cut, Name: engine.ResultOf(of)}})
	b.undecoded = engine.StoredAsIs()
	return b
}

// shared stores the work of a flow that has several readers. To each it looks as
// it would have: its steps see the same splits or partitions, under the same names.
func (f flow[K, V]) shared(c *compiler, step engine.Step, eachRound bool) flow[K, V] {
	result := flow[K, V]{Types: f.Types}
	for _, b := range f.branches {
		switch {
		case b.stage != nil || b.ofParts() && b.mapped:
			b = f.reading(c.store(f.ending(b)), engine.PartBlocks, step)
		case b.mapped || b.input.Stored == nil && (eachRound || c.skipsBad):
			b = f.reading(c.store(f.ending(b)), engine.Splits, step)
		}
		result.branches = append(result.branches, b)
	}
	return result
}

// folding returns a worker's collector for a fold that starts early.
type folding[K, V any] func(t *engine.Task, memory *shuffle.Writer, to engine.Sink) engine.Collector[K, V]

// fromInputs ends each stage that feeds the flow with a stored result, folded if
// fold is set, and returns a flow that starts from inputs only.
func (f flow[K, V]) fromInputs(c *compiler, fold folding[K, V]) flow[K, V] {
	result := flow[K, V]{Types: f.Types}
	for _, b := range f.branches {
		if b.stage != nil {
			stage, run := f.reduceStage(b), b.run
			if fold != nil {
				stage.Shuffle.Cutting = min(stage.Shuffle.Cutting, shuffle.BetweenGroups)
				stage.Shuffle.ReduceFolded = func(t *engine.Task, memory *shuffle.Writer, to engine.Sink) engine.Mapper {
					table := fold(t, memory, to)
					emit := engine.Holding(t, f.Types, table.Emit)
					return engine.Mapper{Run: func(int) error { return run(t, emit) }, Flush: table.Flush}
				}
			}
			b = f.reading(c.store(stage), engine.Blocks, b.lastStep())
		} else if b.ofParts() && b.whole {
			b.cut(engine.Parts)
		}
		result.branches = append(result.branches, b)
	}
	return result
}

// ending returns the stage that writes one branch.
func (f flow[K, V]) ending(b branch[K, V]) *engine.Stage {
	if b.stage != nil {
		return f.reduceStage(b)
	}
	if b.ofParts() {
		b.cut(engine.Parts)
	}
	return flow[K, V]{f.Types, []branch[K, V]{b}}.mapStage()
}

// lastStage returns the stage that writes the whole flow.
func (f flow[K, V]) lastStage(c *compiler) *engine.Stage {
	if len(f.branches) == 1 {
		return f.ending(f.branches[0])
	}
	// The parts of a union are named by the splits of what its reduces have stored.
	f.branches = slices.Clone(f.branches)
	for i, b := range f.branches {
		if b.ofParts() && b.mapped {
			f.branches[i] = f.reading(c.store(f.ending(b)), engine.Blocks, b.lastStep())
		} else if b.ofParts() {
			f.branches[i].cut(engine.Blocks)
		}
	}
	return f.fromInputs(c, nil).mapStage()
}

// mapStage starts a stage from a flow of inputs.
func (f flow[K, V]) mapStage() *engine.Stage {
	key, value := f.Key.Descriptor, f.Value.Descriptor
	stage := &engine.Stage{MapKey: key, MapValue: value, Key: key, Value: value}
	for _, b := range f.branches {
		b.input.Whole, b.input.Steps = b.whole, b.steps
		stage.Inputs, stage.Sides = append(stage.Inputs, b.input), append(stage.Sides, b.sides...)
	}
	stage.Map = func(t *engine.Task, to engine.Sink) engine.Mapper {
		return f.mapper(t, engine.Collector[K, V]{Emit: engine.Serialise(t, f.Types, to), Sink: to})
	}
	return stage
}

func (f flow[K, V]) mapper(t *engine.Task, to engine.Collector[K, V]) engine.Mapper {
	emit := engine.Holding(t, f.Types, to.Emit)
	return engine.Mapper{Flush: to.Flush, Run: func(input int) error {
		if b := f.branches[input]; b.undecoded != nil && to.Sink != nil {
			return b.undecoded(t, to.Sink)
		}
		return f.branches[input].run(t, emit)
	}}
}

// reduceStage completes the stage that a branch comes from.
func (f flow[K, V]) reduceStage(b branch[K, V]) *engine.Stage {
	stage, s := b.stage, b.stage.Shuffle
	stage.Key, stage.Value, stage.Sides = f.Key.Descriptor, f.Value.Descriptor, append(stage.Sides, b.sides...)
	s.Cutting, s.Optional, s.Steps, s.Stateful = shuffle.BetweenGroups, s.Optional && !b.mapped, b.steps, b.stateful
	s.Reduce = func(t *engine.Task, to engine.Sink) error {
		return b.run(t, engine.Holding(t, f.Types, engine.Serialise(t, f.Types, to)))
	}
	if b.whole {
		s.Cutting = shuffle.Nowhere
	} else if b.unchanged {
		s.Cutting = shuffle.Anywhere
		s.Reduce = func(t *engine.Task, to engine.Sink) error { return engine.Copy(t.Sorted, to) }
	}
	return stage
}
