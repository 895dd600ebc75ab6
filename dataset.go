package marfil

import (
	"context"
	"errors"
	"fmt"

	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Dataset describes records that a job will compute. It never changes: methods
// return a copy. One that is used twice in a job is computed twice.
type Dataset[K, V any] struct {
	compile func(*compiler) (flow[K, V], error)
	// err is a mistake that showed while the job was being built.
	err     error
	shuffle shuffleSettings[K, V]
}

// Types describes the keys and values, which makes a Dataset a task.Source.
func (d *Dataset[K, V]) Types(ctx context.Context, env *task.Env) (*writable.Type[K], *writable.Type[V], error) {
	if d.err != nil {
		return nil, nil, d.err
	}
	f, err := d.compile(&compiler{ctx: ctx, env: env})
	return f.Key, f.Value, err
}

// Read returns an input's records as they are, so that Dataset's methods apply.
func Read[K, V any](src task.Source[K, V]) *Dataset[K, V] {
	switch src := src.(type) {
	case *Dataset[K, V]:
		return src
	case task.Input[K, V]:
		return &Dataset[K, V]{compile: func(c *compiler) (flow[K, V], error) {
			key, value, err := src.Types(c.ctx, c.env)
			return inputFlow(src, engine.Types[K, V]{Key: key, Value: value}), err
		}}
	}
	return &Dataset[K, V]{err: fmt.Errorf("%T is neither a dataset nor a task.Input: it lacks Splits or Open", src)}
}

// unshuffled is Read for a step that has no use for a shuffle's settings.
func unshuffled[K, V any](src task.Source[K, V], step string) *Dataset[K, V] {
	d := Read(src)
	if d.err == nil && d.shuffle.set != "" {
		return &Dataset[K, V]{err: fmt.Errorf("%s has no effect on the input of %s: call it on the dataset that is passed to Reduce, Fold or Sort", d.shuffle.set, step)}
	}
	return d
}

// Union returns the records of several sources, in the order given. It lets
// inputs with formats and mappers of their own feed one shuffle.
func Union[K, V any](first task.Source[K, V], more ...task.Source[K, V]) *Dataset[K, V] {
	var parts []*Dataset[K, V]
	var err error
	for _, src := range append([]task.Source[K, V]{first}, more...) {
		parts = append(parts, unshuffled(src, "Union"))
		err = errors.Join(err, parts[len(parts)-1].err)
	}
	return &Dataset[K, V]{err: err, compile: func(c *compiler) (union flow[K, V], _ error) {
		for i, part := range parts {
			f, err := part.compile(c)
			if err != nil {
				return union, err
			}
			if i == 0 {
				union.Types = f.Types
			} else if !sameClass(f.Key.Descriptor, union.Key.Descriptor) || !sameClass(f.Value.Descriptor, union.Value.Descriptor) {
				return union, fmt.Errorf("the sources of a Union differ in their classes or schemas: (%s, %s) and (%s, %s)", union.Key.Class, union.Value.Class, f.Key.Class, f.Value.Class)
			}
			union.branches = append(union.branches, f.branches...)
		}
		return union, nil
	}}
}

func sameClass(a, b *writable.Descriptor) bool { return a.Class == b.Class && a.Schema == b.Schema }
