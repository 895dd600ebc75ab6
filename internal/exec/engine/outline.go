package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/marfil/marfil/writable"
)

// Outline is a job's plan as plain data, to be printed or compared.
type Outline []StageOutline

// StageOutline describes one stage.
type StageOutline struct {
	// Loop describes the loop that starts with the stage, if one does.
	Loop string
	// Inputs has each source, followed by the steps that its records go through.
	Inputs [][]string
	// Sides are the numbers of the stages that it reads as side values.
	Sides []int
	// Shuffled and Written are the classes of the records.
	Shuffled, Written string
	// Reducers is 0 in a map-only stage.
	Reducers int
	Reduce   []string
	// To is where the records go.
	To string
}

// Outline describes a prepared job.
func (j *Job) Outline(env *Env) Outline {
	outline, inputs := make(Outline, len(j.Stages)), 0
	for i, stage := range j.Stages {
		o := &outline[i]
		for _, input := range stage.Inputs {
			source := ""
			if input.Stored != nil {
				source = "stage " + strconv.Itoa(input.Stored.Stage+1)
			} else {
				inputs++
				source = "input " + strconv.Itoa(inputs)
			}
			o.Inputs = append(o.Inputs, append([]string{source}, stepNames(input.Steps)...))
		}
		for _, side := range stage.Sides {
			o.Sides = append(o.Sides, side+1)
		}
		o.Written, o.To = classes(stage.Key, stage.Value), "a later stage"
		if s := stage.Shuffle; s != nil {
			o.Shuffled, o.Reducers, o.Reduce = classes(stage.MapKey, stage.MapValue), s.reducers(env), stepNames(s.Steps)
			if s.ReduceFolded != nil {
				o.To = "a later stage, folded on the way"
			}
		}
		if stage.Output != NoOutput {
			o.To = cmp.Or(j.Outputs[stage.Output].Dir(), "output "+strconv.Itoa(stage.Output+1))
		}
	}
	for _, loop := range j.Loops {
		outline[loop.First].Loop = fmt.Sprintf("%s repeats stages %d to %d, at most %d times", loop.Step, loop.First+1, loop.Last+1, loop.MaxRounds)
		outline[loop.Last].To = "the next round, in place of stage " + strconv.Itoa(loop.State+1)
	}
	return outline
}

func stepNames(steps []Step) (names []string) {
	for _, step := range steps {
		names = append(names, step.String())
	}
	return names
}

func classes(key, value *writable.Descriptor) string {
	return "(" + typeName(key) + ", " + typeName(value) + ")"
}

func typeName(d *writable.Descriptor) string {
	if d.GoType != nil {
		return d.GoType.String()
	}
	return d.Class
}

// String gives each stage a few lines.
func (o Outline) String() string {
	var b strings.Builder
	for i, stage := range o {
		if stage.Loop != "" {
			fmt.Fprintln(&b, stage.Loop)
		}
		fmt.Fprintf(&b, "stage %d\n", i+1)
		for _, input := range stage.Inputs {
			fmt.Fprintf(&b, "  read     %s\n", strings.Join(input, " > "))
		}
		for _, side := range stage.Sides {
			fmt.Fprintf(&b, "  side     stage %d\n", side)
		}
		if stage.Reducers > 0 {
			fmt.Fprintf(&b, "  shuffle  %s, reducers: %d\n  reduce   %s\n", stage.Shuffled, stage.Reducers, strings.Join(stage.Reduce, " > "))
		}
		fmt.Fprintf(&b, "  write    %s to %s\n", stage.Written, stage.To)
	}
	return b.String()
}

// steps lists the user's steps in a stage, each once.
func (s *Stage) steps() (steps []Step) {
	for _, input := range s.Inputs {
		steps = append(steps, input.Steps...)
	}
	if s.Shuffle != nil {
		steps = append(steps, s.Shuffle.Steps...)
	}
	seen := map[Step]bool{}
	return slices.DeleteFunc(steps, func(step Step) bool {
		known := seen[step]
		seen[step] = true
		return known || step.At == ""
	})
}
