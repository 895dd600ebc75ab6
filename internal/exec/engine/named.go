package engine

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/marfil/marfil/task"
)

// namedFile is a task's share of a named output.
type namedFile struct {
	writer task.RecordWriter
	emit   any // func(K, V)
}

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
	case i < 0:
		t.Fail(fmt.Errorf("the named output %q was not passed to Write", name))
		return
	case !t.mayWriteNamed:
		t.Fail(fmt.Errorf("a combiner cannot write to the named output %q", name))
		return
	}
	named := t.run.job.Named[i]
	file := t.named[named]
	if file == nil {
		file = &namedFile{}
		file.emit = Serialise(t, types, func(key, value []byte) error { return t.writeNamed(named, file, key, value) })
		if t.named == nil {
			t.named = map[*Named]*namedFile{}
		}
		t.named[named] = file
	}
	file.emit.(func(K, V))(key, value)
}

func (t *Task) writeNamed(named *Named, file *namedFile, key, value []byte) error {
	if t.holding {
		key, value := bytes.Clone(key), bytes.Clone(value)
		t.held = append(t.held, func() {
			if err := t.writeNamed(named, file, key, value); err != nil {
				t.Fail(err)
			}
		})
		return nil
	}
	if file.writer == nil {
		env, base, kind := t.run.env, named.Name, byte('m')
		if t.Reducing {
			kind = 'r'
		}
		if !t.run.last() {
			base = fmt.Sprintf("%s-stage%d", base, t.run.index+1)
		}
		part := task.Part{Name: partName(base, kind, t.Number), Key: named.Key, Value: named.Value, Create: env.Create, Attempt: env.Attempt}
		writer, err := named.Output.NewWriter(t.Context(), &env.Env, part)
		if err != nil {
			return err
		}
		file.writer = writer
	}
	return file.writer.Write(key, value)
}

func (t *Task) closeNamed() (err error) {
	for _, file := range t.named {
		if file.writer != nil {
			err = cmp.Or(err, file.writer.Close())
		}
	}
	clear(t.named)
	return err
}
