package input

import (
	"context"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format/lines"
	"github.com/marfil/marfil/task"
)

// Text reads lines, as TextInputFormat does. The key is the line's byte offset,
// and the value is the line without its LF, CR LF or CR.
//
// In compressed text the offsets count decompressed bytes, and in a bzip2 file
// they are true only in the first split.
func Text(paths ...string) task.Input[int64, string] { return text{paths: paths} }

type text struct {
	task.Derived[int64, string]
	paths []string
}

func (text) settings(env *task.Env) (lines.Settings, error) {
	settings, err := lines.ReadLineSettings(env.Conf)
	settings.Delimiter = env.Conf.String(property.RecordDelimiter, "")
	return settings, err
}

func (t text) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	settings, err := t.settings(env)
	if err != nil {
		return nil, err
	}
	return task.FileSplits(ctx, env, t.paths, task.FileRules{Splittable: settings.Splittable})
}

func (t text) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[int64, string], error) {
	settings, err := t.settings(env)
	if err != nil {
		return nil, err
	}
	return asReader(settings.OpenSplit(ctx, env, split))
}

func asReader(file *lines.File, err error) (task.RecordReader[int64, string], error) {
	if err != nil {
		return nil, err
	}
	return file, nil
}

// lineSplits cuts files whose records end with a line, whatever the delimiter.
func lineSplits(ctx context.Context, env *task.Env, paths []string) ([]task.Split, error) {
	settings, err := lines.ReadLineSettings(env.Conf)
	if err != nil {
		return nil, err
	}
	return task.FileSplits(ctx, env, paths, task.FileRules{Splittable: settings.Splittable})
}

// openLines opens one of lineSplits.
func openLines(ctx context.Context, env *task.Env, split task.Split) (*lines.File, error) {
	settings, err := lines.ReadLineSettings(env.Conf)
	if err != nil {
		return nil, err
	}
	return settings.OpenSplit(ctx, env, split)
}
