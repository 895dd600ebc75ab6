package output

import (
	"context"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Option is a setting for one output. It overrides the job's property for the same thing.
type Option struct{ properties map[string]string }

// Property sets any property, by name.
func Property(name, value string) Option { return Option{map[string]string{name: value}} }

// Separator sets what parts the key from the value in [Text], or the cells of [CSV].
func Separator(separator string) Option {
	return Option{map[string]string{property.OutputSeparator: separator, property.CSVOutputSeparator: separator}}
}

// Codec turns compression on, with a codec such as gzip, snappy or zstd.
func Codec(name string) Option {
	return Option{map[string]string{property.Compress: "true", property.CompressCodec: name}}
}

// FormulaSafe puts an apostrophe before text in [CSV] that a spreadsheet would
// run as a formula.
func FormulaSafe() Option { return Property(property.CSVFormulaSafe, "true") }

// With returns an output with settings of its own. Of two options for one thing,
// the later counts.
func With(out task.Output, options ...Option) task.Output {
	if inner, ok := out.(interface{ unwrap() configured }); ok {
		out, options = inner.unwrap().Output, append(append([]Option{}, inner.unwrap().options...), options...)
	}
	c := configured{out, options}
	if committer, ok := out.(task.Committer); ok {
		return configuredCommitter{c, committer}
	}
	return c
}

type configured struct {
	task.Output
	options []Option
}

func (c configured) unwrap() configured { return c }

func (c configured) overlay(env *task.Env) *task.Env {
	own := *env
	for _, option := range c.options {
		own.Conf = own.Conf.With(option.properties)
	}
	return &own
}

func (c configured) Check(ctx context.Context, env *task.Env, key, value *writable.Descriptor) error {
	return c.Output.Check(ctx, c.overlay(env), key, value)
}

func (c configured) NewWriter(ctx context.Context, env *task.Env, part task.Part) (task.RecordWriter, error) {
	return c.Output.NewWriter(ctx, c.overlay(env), part)
}

type configuredCommitter struct {
	configured
	committer task.Committer
}

func (c configuredCommitter) Setup(ctx context.Context, env *task.Env, key, value *writable.Descriptor) (string, error) {
	return c.committer.Setup(ctx, c.overlay(env), key, value)
}

func (c configuredCommitter) Commit(ctx context.Context, env *task.Env, token string, attempts []string) error {
	return c.committer.Commit(ctx, c.overlay(env), token, attempts)
}

func (c configuredCommitter) Abort(ctx context.Context, env *task.Env, token string) error {
	return c.committer.Abort(ctx, c.overlay(env), token)
}
