package engine

import (
	"bytes"
	"fmt"
	"slices"
)

// EmitNamed writes a record to the named output with the given name. The task's
// file is made with its first record, as in Hadoop.
func EmitNamed[K, V any](t *Task, name string, types Types[K, V], key K, value V) {
	if t.sampling || t.Stopped() {
		return
	}
	i := slices.IndexFunc(t.run.job.Named, func(n *Named) bool {
		return n.Name == name && n.Key == types.Key.Descriptor && n.Value == types.Value.Descriptor
	})
	switch {
	case i < 0 && t.Trial() != nil && t.mayWriteNamed:
		Serialise(t, types, func(key, value []byte) error { return t.tryNamed(name, key, value) })(key, value)
		return
	case i < 0 && t.Trial() == nil:
		t.Fail(fmt.Errorf("the named output %q was not passed to Write", name))
		return
	case !t.mayWriteNamed:
		t.Fail(fmt.Errorf("a combiner cannot write to the named output %q", name))
		return
	}
	named := t.run.job.Named[i]
	emit, ok := t.named[named].(func(K, V))
	if !ok {
		emit = Serialise(t, types, func(key, value []byte) error { return t.writeNamed(1+i, key, value) })
		if t.named == nil {
			t.named = map[*Named]any{}
		}
		t.named[named] = emit
	}
	emit(key, value)
}

func (t *Task) writeNamed(lane int, key, value []byte) error {
	if !t.holding {
		return t.out.writeTo(lane, key, value)
	}
	key, value = bytes.Clone(key), bytes.Clone(value)
	t.held = append(t.held, func() {
		if err := t.out.writeTo(lane, key, value); err != nil {
			t.Fail(err)
		}
	})
	return nil
}
