package input

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/seqfile"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// SeqRaw reads SequenceFiles and MapFiles without decoding them. It learns the
// classes from the files, so that a job sorts by the key's own order and writes
// the same classes. All files must have the same classes; where their schemas
// differ, records are converted to one that loses nothing.
func SeqRaw(paths ...string) task.Input[writable.Raw, writable.Raw] { return seqRaw{paths} }

type seqRaw struct{ paths []string }

func (in seqRaw) Types(ctx context.Context, env *task.Env) (key, value *writable.Type[writable.Raw], err error) {
	layout, err := in.learn(ctx, env)
	if err != nil {
		return nil, nil, err
	}
	keyClass, err := layout.key.Resolve()
	if err != nil {
		return nil, nil, layout.wrap(err)
	}
	valueClass, err := layout.value.Resolve()
	if err != nil {
		return nil, nil, layout.wrap(err)
	}
	return writable.RawType(keyClass.Descriptor()), writable.RawType(valueClass.Descriptor()), nil
}

// learn finds the classes once in a run, so that a cluster's tasks need not list the files.
func (in seqRaw) learn(ctx context.Context, env *task.Env) (seqLayout, error) {
	settings, err := readSeqSettings(ctx, env)
	if err != nil {
		return seqLayout{}, err
	}
	recursive, _ := env.Conf.Bool(property.Recursive, false) // listing reports any fault
	found, err := taskext.Once(ctx, fmt.Sprintf("classes of %q %v", in.paths, recursive), func() ([]byte, error) {
		layout, err := in.readHeaders(ctx, env, settings)
		if err != nil {
			return nil, err
		}
		return layout.encode()
	})
	if err != nil {
		return seqLayout{}, err
	}
	return settings.decodeLayout(found)
}

// readHeaders reads more than one only if schemas may differ. Splits checks them all.
func (in seqRaw) readHeaders(ctx context.Context, env *task.Env, settings seqSettings) (seqLayout, error) {
	quiet := *env
	quiet.OnWarning = nil
	files, err := task.ListFiles(ctx, &quiet, in.paths, seqRules)
	if err != nil {
		return seqLayout{}, err
	}
	if files = slices.DeleteFunc(files, func(file storage.Info) bool { return isEmptyPart(in.paths, file.Path, file.Size) }); len(files) == 0 {
		return seqLayout{}, fmt.Errorf("%s: no SequenceFile to learn the classes from", strings.Join(in.paths, ", "))
	}
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	layouts, err := settings.layouts(ctx, paths[:1])
	if err == nil && layouts[0].stamped() {
		layouts, err = settings.layouts(ctx, paths)
	}
	if err != nil {
		return seqLayout{}, err
	}
	return commonLayout(layouts)
}

func (l seqLayout) stamped() bool { return l.key.Stored != "" || l.value.Stored != "" }

// commonLayout returns the first layout that all convert to.
func commonLayout(layouts []seqLayout) (seqLayout, error) {
	candidates := layouts
	if !layouts[0].stamped() {
		// A file with no schema goes with any one of its class, but not with two.
		stamped := slices.DeleteFunc(slices.Clone(layouts), func(l seqLayout) bool { return !l.stamped() })
		if len(stamped) > 1 {
			return seqLayout{}, fmt.Errorf("%s and %s have different schemas, and %s has none", stamped[0].path, stamped[1].path, layouts[0].path)
		}
		candidates = layouts[:1]
	}
	var refusal error
	for i, target := range candidates {
		var err error
		for j := 0; j < len(layouts) && err == nil; j++ {
			_, _, err = target.adopt(layouts[j])
		}
		if err == nil {
			return target, nil
		}
		if i == 0 {
			refusal = err
		}
	}
	return seqLayout{}, refusal
}

// adopt reads a file's records as those of the layout l.
func (l seqLayout) adopt(from seqLayout) (key, value rawSide, err error) {
	if key, err = newRawSide(from.key, l.key); err == nil {
		value, err = newRawSide(from.value, l.value)
	}
	if err != nil && from.path != l.path {
		return key, value, fmt.Errorf("%s does not go with %s: %w", from.path, l.path, err)
	}
	return key, value, from.wrap(err)
}

// rawSide checks, and if need be converts, the keys or the values of one file.
type rawSide struct {
	convert seqclass.Converter
	check   func([]byte) error // nil if anything goes
	isText  bool
	in, out []byte
	arena   writable.Arena
}

func newRawSide(from, to seqclass.Side) (s rawSide, err error) {
	if s.convert, err = from.MergeInto(to); err != nil {
		return s, err
	}
	class, err := to.Resolve()
	if err != nil {
		return s, err
	}
	// A MapWritable, say, may hold classes that we do not know, and can still be carried.
	if d := class.Descriptor(); d.NotKey == nil || to.HasSchema() {
		s.check, s.isText = d.Check, d.Native == writable.NativeText
	}
	return s, nil
}

// passes spares most data the call of accept.
func (s *rawSide) passes(data writable.Raw) bool {
	if s.isText {
		return len(data) > 0 && int(int8(data[0])) == len(data)-1
	}
	return s.check == nil && s.convert == nil
}

func (s *rawSide) accept(data writable.Raw) (_ writable.Raw, err error) {
	s.in = append(s.in[:0], data...)
	if s.convert != nil {
		s.out, err = s.convert(s.out[:0], s.in)
		return writable.Raw(s.arena.String(s.out)), err
	}
	return data, s.check(s.in)
}

type seqRawReader struct {
	seqSplit
	key, value rawSide
}

func (r *seqRawReader) Read(batch []task.Record[writable.Raw, writable.Raw]) (int, error) {
	size := 0
	for i := range batch {
		key, value, err := r.file.Read()
		if err != nil {
			return i, err
		}
		record := &batch[i]
		record.Key, record.Value, record.Offset = key, value, r.file.Offset()
		if !r.key.passes(key) {
			if record.Key, err = r.key.accept(key); err != nil {
				return i, r.bad("key", []byte(key), []byte(value), err)
			}
		}
		if !r.value.passes(value) {
			if record.Value, err = r.value.accept(value); err != nil {
				return i, r.bad("value", []byte(key), []byte(value), err)
			}
		}
		if size += len(key) + len(value); size >= seqBatchBytes {
			return i + 1, nil
		}
	}
	return len(batch), nil
}

// rawTarget travels with each split, to say which layout the job was planned for.
type rawTarget struct{ Path, KeyClass, KeySchema, ValueClass, ValueSchema string }

func (l seqLayout) encode() ([]byte, error) {
	return json.Marshal(rawTarget{l.path, l.key.Class, l.key.Stored, l.value.Class, l.value.Stored})
}

func (s seqSettings) decodeLayout(data []byte) (seqLayout, error) {
	var t rawTarget
	err := json.Unmarshal(data, &t)
	metadata := map[string]string{datum.KeyMetadata: t.KeySchema, datum.ValueMetadata: t.ValueSchema}
	return s.layout(t.Path, seqfile.Header{KeyClass: t.KeyClass, ValueClass: t.ValueClass, Metadata: metadata}), err
}

func (in seqRaw) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	splits, layouts, err := planSeq(ctx, env, in.paths)
	if err != nil || len(splits) == 0 {
		return nil, err
	}
	target, err := commonLayout(layouts)
	if err != nil {
		return nil, err
	}
	// A stored schema may describe a Java class too: convert stamps those.
	mayBeJava := target.key.Described() || target.key.HasSchema() && !strings.HasPrefix(target.key.Class, "marfil.")
	if class, err := target.key.Resolve(); err == nil && mayBeJava && class.AssumesOrder() {
		env.Warnf("a schema gives the bytes of %s but not its order or hash: sorting assumes field order, and partitions may differ from Java's", target.key.Class)
	}
	if len(layouts) == 1 {
		return splits, nil
	}
	data, err := target.encode()
	for i := range splits {
		splits[i].Data = data
	}
	return splits, err
}

func (seqRaw) Open(ctx context.Context, env *task.Env, split task.Split) (task.RecordReader[writable.Raw, writable.Raw], error) {
	opened, err := openSeqSplit(ctx, env, split)
	if err != nil {
		return nil, err
	}
	r, target := &seqRawReader{seqSplit: opened}, opened.layout
	if len(split.Data) > 0 {
		target, err = opened.settings.decodeLayout(split.Data)
	}
	if err == nil {
		r.key, r.value, err = target.adopt(opened.layout)
	}
	if err != nil {
		_ = opened.Close()
		return nil, err
	}
	return r, nil
}
