package input

import (
	"context"
	"strconv"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Option is a setting for one input. It overrides the job's property for the same thing.
type Option struct {
	properties map[string]string
	splitSize  int64
}

// Property sets any property, by name.
func Property(name, value string) Option { return Option{properties: map[string]string{name: value}} }

// Separator sets what parts the key from the value in [KeyValue], or the cells of [CSV].
func Separator(separator string) Option {
	return Option{properties: map[string]string{property.KeyValueSeparator: separator, property.CSVSeparator: separator}}
}

// Delimiter sets what ends a record of [Text], in place of a line ending.
func Delimiter(delimiter string) Option { return Property(property.RecordDelimiter, delimiter) }

// Encoding sets the character set of text, by a name such as latin1 or utf-16.
func Encoding(name string) Option { return Property(property.Encoding, name) }

// SkipLongLines has lines of at least the given size in bytes, ending included,
// skipped and counted.
func SkipLongLines(size int) Option { return Property(property.MaxLineLength, strconv.Itoa(size)) }

// Recursive has the folders inside an input folder read too.
func Recursive() Option { return Property(property.Recursive, "true") }

// DecimalMark says whether the numbers in CSV have "." or "," before a fraction.
func DecimalMark(mark string) Option { return Property(property.CSVDecimal, mark) }

// DateOrder says whether 01/02/2024 in CSV is "dmy" or "mdy".
func DateOrder(order string) Option { return Property(property.CSVDateOrder, order) }

// SplitSize sets the size of the splits, in bytes.
func SplitSize(size int64) Option { return Option{splitSize: size} }

// With returns an input with settings of its own. Of two options for one thing,
// the later counts.
func With[K, V any](in task.Input[K, V], options ...Option) task.Input[K, V] {
	if inner, ok := in.(configured[K, V]); ok {
		return configured[K, V]{inner.Input, append(append([]Option{}, inner.options...), options...)}
	}
	return configured[K, V]{in, options}
}

type configured[K, V any] struct {
	task.Input[K, V]
	options []Option
}

func (c configured[K, V]) overlay(env *task.Env) *task.Env {
	own := *env
	for _, option := range c.options {
		own.Conf = own.Conf.With(option.properties)
		if option.splitSize > 0 {
			own.SplitSize = option.splitSize
		}
	}
	return &own
}

func (c configured[K, V]) Types(ctx context.Context, env *task.Env) (*writable.Type[K], *writable.Type[V], error) {
	return c.Input.Types(ctx, c.overlay(env))
}

func (c configured[K, V]) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	return c.Input.Splits(ctx, c.overlay(env))
}

func (c configured[K, V]) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[K, V], error) {
	return c.Input.Open(ctx, c.overlay(env), split)
}
