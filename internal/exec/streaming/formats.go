package streaming

import (
	"context"
	"errors"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/output"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// inputFormat returns the format's name, as --input-format spells it.
func (b *builder) inputFormat() string {
	if b.options.inputFormat == "" {
		return b.conf.String(property.InputFormat, "text")
	}
	return choose(b, "-inputformat", b.options.inputFormat, map[string]string{
		"TextInputFormat": "text", "KeyValueTextInputFormat": "kv", "NLineInputFormat": "nline",
		"SequenceFileInputFormat": "seq", "SequenceFileAsTextInputFormat": "seq-text",
	})
}

// input returns the records as text, and tells the mapper whether to pass on keys.
func (b *builder) input(format string, mapper *script) (task.Source[string, string], rereader) {
	paths := b.options.inputs
	if mapper != nil {
		mapper.valuesOnly = b.boolean("stream.map.input.ignoreKey", format == "text")
	}
	switch {
	case format == "seq":
		in := &describedInput{Input: input.SeqRaw(paths...)}
		return mapped(b.env, in, in.asText)
	case format == "text" && mapper != nil && mapper.valuesOnly:
		return mapped(b.env, input.Text(paths...), func(_ int64, line string) (string, string, error) { return "", line, nil })
	}
	in := input.Pairs(format, paths...)
	return in, rereaderOf(b.env, in, func(key, value string) (string, string, error) { return key, value, nil })
}

func mapped[K, V any](env *task.Env, in task.Input[K, V], asText func(K, V) (string, string, error)) (task.Source[string, string], rereader) {
	return marfil.Map(in, func(key K, value V, out *emitter) error {
		keyText, valueText, err := asText(key, value)
		if err == nil {
			out.Emit(keyText, valueText)
		}
		return err
	}), rereaderOf(env, in, asText)
}

// describedInput remembers the classes that the job finds in its SequenceFiles.
type describedInput struct {
	task.Input[writable.Raw, writable.Raw]
	key, value *writable.Type[writable.Raw]
}

func (in *describedInput) Types(ctx context.Context, env *task.Env) (key, value *writable.Type[writable.Raw], err error) {
	in.key, in.value, err = in.Input.Types(ctx, env)
	return in.key, in.value, err
}

func (in *describedInput) asText(key, value writable.Raw) (string, string, error) {
	keyText, keyErr := streamed(in.key.Descriptor, key)
	valueText, valueErr := streamed(in.value.Descriptor, value)
	return keyText, valueText, errors.Join(keyErr, valueErr)
}

// streamed is what a command gets of a Writable: the very bytes of a Text or a
// BytesWritable, and of any other its toString.
func streamed(class *writable.Descriptor, data writable.Raw) (string, error) {
	if class.Class == "org.apache.hadoop.io.BytesWritable" {
		const lengthSize = 4
		return string(data[min(lengthSize, len(data)):]), class.Check([]byte(data))
	}
	appendTo := class.AppendString
	if class.Class == "org.apache.hadoop.io.Text" {
		appendTo = class.AppendText
	}
	text, err := appendTo(nil, []byte(data))
	return string(text), err
}

func (b *builder) output() task.Output {
	format := b.conf.String(property.OutputFormat, "text")
	if b.options.outputFormat != "" {
		format = choose(b, "-outputformat", b.options.outputFormat, map[string]string{
			"TextOutputFormat": "text", "SequenceFileOutputFormat": "seq", "MapFileOutputFormat": "mapfile",
		})
	}
	return oldPartNames{output.ByName(format, b.options.output)}
}

// oldPartNames names parts as Hadoop's older API, which Streaming uses, does.
type oldPartNames struct{ task.Output }

var taskKind = lazy.Regexp(`-[mr](-\d+)$`)

func (o oldPartNames) NewWriter(ctx context.Context, env *task.Env, part task.Part) (task.RecordWriter, error) {
	part.Name = taskKind().ReplaceAllString(part.Name, "$1")
	return o.Output.NewWriter(ctx, env, part)
}
