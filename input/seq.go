package input

import (
	"context"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// KeySchema describes the key class of SequenceFiles, in the language of package
// schema.
func KeySchema(text string) Option { return Property(property.KeySchema, text) }

// ValueSchema is [KeySchema] for the value class.
func ValueSchema(text string) Option { return Property(property.ValueSchema, text) }

// Seq reads SequenceFiles and MapFiles whose classes suit K and V, as
// SequenceFileInputFormat does. A struct may have changed since a file was
// written, if the file has a schema or one is given: fields are then matched by
// name.
func Seq[K, V any](paths ...string) task.Input[K, V] {
	return seqInput[K, V]{paths: paths, key: typedDecoder[K], value: typedDecoder[V]}
}

func typedDecoder[T any](side seqclass.Side) (seqDecoder[T], error) {
	typ, err := writable.Of[T]()
	if err != nil {
		return nil, err
	}
	convert, err := side.ReadAs(typ.Descriptor)
	return converting(convert, typ.WithMaxDepth(side.Limits.Depth).Decode), err
}

// SeqText reads SequenceFiles of any classes, each side as Java's toString, as
// SequenceFileAsTextInputFormat does. An unknown class comes as hex.
func SeqText(paths ...string) task.Input[string, string] {
	return seqInput[string, string]{paths: paths, key: textDecoder, value: textDecoder, advise: warnOfHex}
}

func textDecoder(side seqclass.Side) (seqDecoder[string], error) {
	class, err := side.Resolve()
	if err != nil {
		return nil, err
	}
	return converting(class.Descriptor().AppendString, func(arena *writable.Arena, text []byte, s *string) error {
		*s = arena.String(text)
		return nil
	}), nil
}

func warnOfHex(env *task.Env, side seqclass.Side) {
	if class, err := side.Resolve(); err == nil && !class.Known() {
		env.Warnf("the %s class %s is unknown, so it is read as hex; describe it with --%[1]s-schema", side.Name, side.Class)
	}
}

// SeqBinary reads SequenceFiles of any classes, each side as its serialised
// bytes, length prefix included, as SequenceFileAsBinaryInputFormat does.
func SeqBinary(paths ...string) task.Input[[]byte, []byte] {
	return seqInput[[]byte, []byte]{paths: paths, key: binaryDecoder, value: binaryDecoder}
}

func binaryDecoder(seqclass.Side) (seqDecoder[[]byte], error) {
	return func(arena *writable.Arena, data []byte, b *[]byte) error {
		*b = arena.Bytes(data)
		return nil
	}, nil
}

// seqInput is a sequence format whose types do not depend on the files.
type seqInput[K, V any] struct {
	task.Derived[K, V]
	paths []string
	// key and value refuse a class, or say how to decode it.
	key   func(seqclass.Side) (seqDecoder[K], error)
	value func(seqclass.Side) (seqDecoder[V], error)
	// advise, if set, sees each class once.
	advise func(*task.Env, seqclass.Side)
}

func (in seqInput[K, V]) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	splits, layouts, err := planSeq(ctx, env, in.paths)
	if err != nil {
		return nil, err
	}
	advised := map[seqclass.Side]bool{}
	for _, layout := range layouts {
		if _, _, err := in.decoders(layout); err != nil {
			return nil, err
		}
		for _, side := range []seqclass.Side{layout.key, layout.value} {
			if in.advise != nil && !advised[side] {
				advised[side] = true
				in.advise(env, side)
			}
		}
	}
	return splits, nil
}

func (in seqInput[K, V]) decoders(layout seqLayout) (key seqDecoder[K], value seqDecoder[V], err error) {
	if key, err = in.key(layout.key); err == nil {
		value, err = in.value(layout.value)
	}
	return key, value, layout.wrap(err)
}

func (in seqInput[K, V]) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[K, V], error) {
	opened, err := openSeqSplit(ctx, env, split)
	if err != nil {
		return nil, err
	}
	r := &seqReader[K, V]{seqSplit: opened}
	if r.key, r.value, err = in.decoders(opened.layout); err != nil {
		_ = opened.Close()
		return nil, err
	}
	return r, nil
}
