package output

import (
	"cmp"
	"context"
	"fmt"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format/seq"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// MapFile makes each part a MapFile, as MapFileOutputFormat does: a folder with
// the records and an index. It takes the settings of [Seq]. A part's keys must
// come in their class's order, as they do from a reducer that keeps its key.
func MapFile(dir string) task.Output { return &mapOutput{seqOutput{dir: dir}} }

type mapOutput struct{ seqOutput }

func (o *mapOutput) Check(ctx context.Context, env *task.Env, key, value *writable.Descriptor) error {
	if key.NotKey != nil {
		return fmt.Errorf("a MapFile's keys need an order: %w", key.NotKey)
	}
	_, err := seq.Positive(env.Conf, property.IndexInterval)
	return cmp.Or(err, o.seqOutput.Check(ctx, env, key, value))
}

func (o *mapOutput) NewWriter(_ context.Context, env *task.Env, part task.Part) (task.RecordWriter, error) {
	options, err := seqOptions(env.Conf, part.Key, part.Value)
	if err != nil {
		return nil, err
	}
	if options.IndexInterval, err = seq.Positive(env.Conf, property.IndexInterval); err != nil {
		return nil, err
	}
	options.Workers = o.share(env)
	data, err := part.Create(part.Name + "/" + seqfile.MapData)
	if err != nil {
		return nil, o.finish(err)
	}
	index, err := part.Create(part.Name + "/" + seqfile.MapIndex)
	if err != nil {
		return nil, o.finish(err, data)
	}
	w, err := seqfile.NewRawMapWriter(data, index, part.Key, part.Value.Class, options)
	if err != nil {
		return nil, o.finish(err, data, index)
	}
	return &mapWriter{w, func(err error) error { return o.finish(err, data, index) }}, nil
}

type mapWriter struct {
	*seqfile.RawMapWriter
	finish func(error) error
}

func (w *mapWriter) Close() error { return w.finish(w.RawMapWriter.Close()) }
