package marfil

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/marfil/marfil/internal/base/mem"
	"github.com/marfil/marfil/internal/exec/engine"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Dataset describes records that a job will compute. It never changes: methods
// return a copy. A job computes it once, however often it is used.
type Dataset[K, V any] struct {
	node *node
	// err is a mistake that showed while the job was being built.
	err     error
	shuffle shuffleSettings[K, V]
}

// newDataset returns the dataset that compile makes from the given parents.
func newDataset[K, V any](step engine.Step, err error, parents []*node, compile func(*compiler) (flow[K, V], error)) *Dataset[K, V] {
	n, nodeErr := newNode(step, parents...)
	n.compile = func(c *compiler) (any, error) {
		f, err := compile(c)
		if u := c.uses[n.identity()]; err == nil && (u.count > 1 || u.eachRound) {
			f = f.shared(c, step, u.eachRound)
		}
		return f, err
	}
	return &Dataset[K, V]{node: n, err: cmp.Or(err, nodeErr)}
}

func (d *Dataset[K, V]) compile(c *compiler) (flow[K, V], error) {
	compiled, err := c.compiled(d.node)
	f, _ := compiled.(flow[K, V])
	return f, err
}

// Types describes the keys and values, which makes a Dataset a task.Source.
func (d *Dataset[K, V]) Types(ctx context.Context, env *task.Env) (*writable.Type[K], *writable.Type[V], error) {
	if d.err != nil {
		return nil, nil, d.err
	}
	f, err := d.compile(newCompiler(ctx, env, d.node))
	return f.Key, f.Value, err
}

// Read returns an input's records as they are, so that Dataset's methods apply.
func Read[K, V any](src task.Source[K, V]) *Dataset[K, V] {
	switch src := src.(type) {
	case *Dataset[K, V]:
		return src
	case task.Input[K, V]:
		d := newDataset(engine.Step{Name: "Read"}, nil, nil, func(c *compiler) (flow[K, V], error) {
			key, value, err := src.Types(c.ctx, c.env)
			types := engine.Types[K, V]{Key: key, Value: value}
			return flow[K, V]{types, []branch[K, V]{inputBranch(src, types, engine.Input{Splits: src.Splits, FileBehind: engine.FileBehind(src)})}}, err
		})
		d.node.input = mem.Identity(src)
		return d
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
	var parents []*node
	var err error
	for _, src := range append([]task.Source[K, V]{first}, more...) {
		part := unshuffled(src, "Union")
		parts, parents = append(parts, part), append(parents, part.node)
		if !errors.Is(err, part.err) {
			err = errors.Join(err, part.err)
		}
	}
	return newDataset(called("Union"), err, parents, func(c *compiler) (union flow[K, V], _ error) {
		for i, part := range parts {
			f, err := part.compile(c)
			if err != nil {
				return union, err
			}
			if i == 0 {
				union.Types = f.Types
			} else if !sameTypes(f.Types, union.Types) {
				return union, fmt.Errorf("the sources of a Union differ in their classes or schemas: (%s, %s) and (%s, %s)", union.Key.Class, union.Value.Class, f.Key.Class, f.Value.Class)
			}
			union.branches = append(union.branches, f.branches...)
		}
		return union, nil
	})
}

func sameTypes[K, V any](a, b engine.Types[K, V]) bool {
	return sameClass(a.Key.Descriptor, b.Key.Descriptor) && sameClass(a.Value.Descriptor, b.Value.Descriptor)
}

func sameClass(a, b *writable.Descriptor) bool { return a.Class == b.Class && a.Schema == b.Schema }
