package output

import (
	"context"
	"errors"

	"github.com/marfil/marfil/internal/format/csv"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// CSV writes a header at the start of each part, and a row for each record: the
// key's columns and then the value's. A struct has a column for each field, Null
// has none, and any other type has one, called key or value. If two columns would
// share a name, fields are called key.Field and value.Field.
//
// A nil pointer is an empty cell, a time is RFC 3339, a []byte is hex, and a
// slice, map or nested struct is JSON. A type that encodes itself is one column,
// as [Text] prints it. See also [Separator] and [FormulaSafe].
func CSV(dir string) task.Output { return csvOutput{records.Output(csv.ForJobs, dir)} }

// csvOutput turns a side that has no schema into its text.
type csvOutput struct{ task.Output }

func printed(d *writable.Descriptor) *writable.Descriptor {
	if class, err := datum.ForDescriptor(d); err == nil && !class.Known() {
		d, _ = writable.ForClass("org.apache.hadoop.io.Text")
	}
	return d
}

func (o csvOutput) Check(ctx context.Context, env *task.Env, key, value *writable.Descriptor) error {
	if isNullClass(key) && isNullClass(value) {
		return errors.New("CSV needs a column, but both the key and the value are Null")
	}
	return o.Output.Check(ctx, env, printed(key), printed(value))
}

func (o csvOutput) NewWriter(ctx context.Context, env *task.Env, part task.Part) (task.RecordWriter, error) {
	var printing printingWriter
	for side, d := range [2]**writable.Descriptor{&part.Key, &part.Value} {
		if text := printed(*d); text != *d {
			printing.sides[side], *d = *d, text
		}
	}
	w, err := o.Output.NewWriter(ctx, env, part)
	if err != nil || printing.sides == [2]*writable.Descriptor{} {
		return w, err
	}
	printing.partWriter = w.(partWriter)
	return printing, nil
}

type partWriter interface {
	task.BatchWriter
	taskext.Finisher
}

// printingWriter writes as Text the sides that have a descriptor.
type printingWriter struct {
	partWriter
	sides [2]*writable.Descriptor
}

func (w printingWriter) print(record [2][]byte) (key, value []byte, _ error) {
	for side, d := range w.sides {
		if d != nil {
			text, err := d.AppendText(nil, record[side])
			if err != nil {
				return nil, nil, err
			}
			record[side] = append(writable.AppendVLong(nil, int64(len(text))), text...)
		}
	}
	return record[0], record[1], nil
}

func (w printingWriter) Write(key, value []byte) error {
	key, value, err := w.print([2][]byte{key, value})
	if err != nil {
		return err
	}
	return w.partWriter.Write(key, value)
}

func (w printingWriter) AppendRecord(batch, key, value []byte) ([]byte, error) {
	key, value, err := w.print([2][]byte{key, value})
	if err != nil {
		return batch, err
	}
	return w.partWriter.AppendRecord(batch, key, value)
}
