package streaming

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/marfil/marfil"
	"github.com/marfil/marfil/input"
	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/conf/jobflags"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/task"
)

// A builder turns options into a job. It keeps its first mistake in err, so that
// settings can be read one after another.
type builder struct {
	options *options
	flags   *jobflags.Flags
	env     *task.Env
	conf    *task.Conf
	files   shipment
	log     *scriptLog
	// environment is what the commands are told of the job.
	environment *environment
	err         error
}

func (b *builder) note(err error) { b.err = cmp.Or(b.err, err) }

func (b *builder) number(name string, fallback, least int64) int {
	n, err := b.conf.Int(name, fallback)
	if err == nil && n < least {
		err = fmt.Errorf("property %s is %d, and must be at least %d", name, n, least)
	}
	b.note(err)
	return int(n)
}

func (b *builder) boolean(name string, fallback bool) bool {
	value, err := b.conf.Bool(name, fallback)
	b.note(err)
	return value
}

func (b *builder) separator(name string) string {
	separator := b.conf.String(name, "\t")
	if separator == "" {
		b.note(fmt.Errorf("property %s is empty", name))
	}
	return separator
}

var hadoopPackage = lazy.Regexp(`^org\.apache\.hadoop\.(mapred|mapreduce)\.([a-z]+\.)*`)

// simpleName takes the package off one of Hadoop's own classes.
func simpleName(class string) string { return hadoopPackage().ReplaceAllString(class, "") }

// choose looks up the class given for a setting, which is "" if there is none.
func choose[T any](b *builder, setting, class string, choices map[string]T) T {
	choice, ok := choices[simpleName(strings.TrimSpace(class))]
	if !ok {
		b.note(fmt.Errorf("%s %s is not supported", setting, class))
	}
	return choice
}

func (b *builder) job(ctx context.Context) (marfil.Job, error) {
	o := b.options
	reducers := b.number(property.Reducers, 1, 0)
	b.environment = newEnvironment(ctx, o, b.env, reducers)
	for _, name := range []string{"stream.map.input", "stream.map.output", "stream.reduce.input", "stream.reduce.output"} {
		b.note(requireText(name, b.conf.String(name, "text")))
	}
	format, out := b.inputFormat(), b.output()
	mapper, order := b.script("mapper", o.mapper, "IdentityMapper"), b.keyOrder()
	aggregates := strings.EqualFold(o.reducer, "aggregate")
	var combiner, reducer *script
	if reducers > 0 && !aggregates {
		combiner, reducer = b.script("combiner", o.combiner, "IdentityReducer"), b.script("reducer", o.reducer, "IdentityReducer")
	}
	if mapper == nil && (reducers == 0 || combiner == nil && reducer == nil && !aggregates && order.isDefault()) {
		return copyJob(format, o.inputs, reducers, out), b.err
	}

	source, reread := b.input(format, mapper)
	records := marfil.Read(source)
	if mapper != nil || combiner != nil {
		records = marfil.MapSplits(records, mapTask(b.mapFunc(mapper, reread), combiner, order))
	}
	switch {
	case reducers == 0:
	case aggregates:
		records = marfil.Reduce(order.apply(records), reduceAggregate)
	case reducer == nil:
		records = marfil.Sort(order.apply(records))
	default:
		// Unlike a reduce, this keeps apart the keys that the order finds equal.
		records = marfil.MapSplits(marfil.Sort(order.apply(records)), func(sorted iter.Seq2[string, string], out *emitter) error {
			return reducer.run(out.Task, sorted, into(out))
		})
	}
	return marfil.Write(records, out), b.err
}

func (b *builder) mapFunc(mapper *script, reread rereader) mapFunc {
	switch {
	case mapper == nil:
		return identity
	case b.flags.SkipBad > 0:
		return (&skipper{mapper, reread, b.flags.SkipBad, b.files.tempDir}).run
	}
	return mapper.run
}

func identity(_ *marfil.Task, records iter.Seq2[string, string], emit func(key, value string) error) error {
	for key, value := range records {
		if err := emit(key, value); err != nil {
			return err
		}
	}
	return nil
}

type emitter = marfil.Emitter[string, string]

func reduceAggregate(key string, values iter.Seq[string], out *emitter) error {
	name, result, err := aggregate(key, values)
	if err == nil {
		out.Emit(name, result)
	}
	return err
}

// copyJob is a job with no commands, whose records keep their classes.
func copyJob(format string, paths []string, reducers int, out task.Output) marfil.Job {
	switch format {
	case "text":
		return sortedIfReduced(input.Text(paths...), reducers, out)
	case "nline":
		return sortedIfReduced(input.NLine(0, paths...), reducers, out)
	case "seq":
		return sortedIfReduced(input.SeqRaw(paths...), reducers, out)
	}
	return sortedIfReduced(input.Pairs(format, paths...), reducers, out)
}

func sortedIfReduced[K, V any](in task.Input[K, V], reducers int, out task.Output) marfil.Job {
	if reducers == 0 {
		return marfil.Write(in, out)
	}
	return marfil.Write(marfil.Sort(in), out)
}

// keyOrder is a job's partitioner and comparator; nil stands for the default.
type keyOrder struct {
	partition func(key string, partitions int) int
	compare   func(a, b string) int
}

func (b *builder) keyOrder() (order keyOrder) {
	if choose(b, "-partitioner", b.options.partitioner, map[string]bool{"": false, "HashPartitioner": false, "KeyFieldBasedPartitioner": true}) {
		options := b.conf.String(partitionerOptionsProperty, "")
		if n := b.number(partitionFieldsProperty, 0, 0); n > 0 {
			options = fmt.Sprint("-k1,", n)
		}
		order.partition = b.keyFields(partitionerOptionsProperty, options).partition
	}
	if choose(b, comparatorProperty, b.conf.String(comparatorProperty, ""), map[string]bool{"": false, "KeyFieldBasedComparator": true}) {
		order.compare = b.keyFields(comparatorOptionsProperty, b.conf.String(comparatorOptionsProperty, "")).compare
	}
	return order
}

func (b *builder) keyFields(name, options string) keyFields {
	specs, err := parseKeySpecs(options)
	if err != nil {
		b.note(fmt.Errorf("property %s: %w", name, err))
	}
	return keyFields{b.separator(keySeparatorProperty), specs}
}

func (o keyOrder) isDefault() bool { return o.partition == nil && o.compare == nil }

func (o keyOrder) apply(records *marfil.Dataset[string, string]) *marfil.Dataset[string, string] {
	if o.partition != nil {
		records = records.PartitionBy(o.partition)
	}
	if o.compare != nil {
		records = records.SortBy(o.compare)
	}
	return records
}
