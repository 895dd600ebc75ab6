package marfil

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Named is a NamedOutput of any types, as Write takes it.
type Named interface {
	compile(dir string) (*engine.Named, error)
}

// NamedOutput is an extra output of a job, like Hadoop's MultipleOutputs. Each
// task that emits to it writes a file such as NAME-r-00000 beside the parts.
type NamedOutput[K, V any] struct {
	name   string
	format func(dir string) task.Output
	types  engine.Types[K, V]
	err    error
}

// NewNamedOutput returns an output to pass to Write. The name is of letters and
// digits, and format is a function such as output.Text.
func NewNamedOutput[K, V any](name string, format func(dir string) task.Output) *NamedOutput[K, V] {
	key, keyErr := writable.Of[K]()
	value, valueErr := writable.Of[V]()
	return &NamedOutput[K, V]{name, format, engine.Types[K, V]{Key: key, Value: value}, cmp.Or(keyErr, valueErr)}
}

// Name returns the name that the output was given.
func (o *NamedOutput[K, V]) Name() string { return o.name }

// Emit adds a record, from a mapper or reducer whose Emitter has the task t.
func (o *NamedOutput[K, V]) Emit(t *Task, key K, value V) {
	if o.err != nil {
		t.inner.Fail(o.err)
		return
	}
	engine.EmitNamed(t.inner, o.name, o.types, key, value)
}

func (o *NamedOutput[K, V]) compile(dir string) (*engine.Named, error) {
	if o.name == "" || strings.ContainsFunc(o.name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		return nil, fmt.Errorf("named output %q: a name is of letters and digits only", o.name)
	}
	if o.err != nil {
		return nil, fmt.Errorf("named output %q: %w", o.name, o.err)
	}
	out := o.format(dir)
	if out.Dir() != dir {
		return nil, fmt.Errorf("named output %q: its format must write files to the folder that it is given", o.name)
	}
	return &engine.Named{Name: o.name, Output: out, Key: o.types.Key.Descriptor, Value: o.types.Value.Descriptor}, nil
}
