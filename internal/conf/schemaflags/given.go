package schemaflags

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/types/jar"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// The indexes of Options.
const (
	keyFlag = iota
	valueFlag
	bothFlag
	jarFlag
	protoFlag
	messageFlag
	thriftFlag
	structFlag
	flagCount
)

func declare(flag, property, help string) *option.Option {
	return option.Declare(option.Option{Flag: flag, Property: property, Help: help, Jobs: true, Repeats: flag == "jar"})
}

// Options are the flags that give layouts to classes. The key's and the value's come first.
var Options = []*option.Option{
	keyFlag:     declare("key-schema", property.KeySchema, "`layout` of the key's class: fields such as name:text,age:i32, or a schema file"),
	valueFlag:   declare("value-schema", property.ValueSchema, "`layout` of the value's class, likewise"),
	bothFlag:    declare("schema", "marfil.input.schema", "schema `file` that binds layouts to class names, for keys and values"),
	jarFlag:     declare("jar", "marfil.input.jars", "read the classes' layouts from this jar, folder or glob of `files`; may be repeated"),
	protoFlag:   declare("proto", "marfil.input.proto", ".proto `file` or descriptor set of the messages inside the values"),
	messageFlag: declare("message", "marfil.input.proto.message", "`name` of the message in --proto"),
	thriftFlag:  declare("thrift", "marfil.input.thrift", "Thrift `file` of the structs inside the values"),
	structFlag:  declare("struct", "marfil.input.thrift.struct", "`name` of the struct in --thrift"),
}

// Deriving are those of the Options from which a layout is worked out.
var Deriving = Options[jarFlag:]

// settings hold what was given to each of the Options.
type settings [flagCount]string

// run holds what the flags of one run have come to.
type run struct {
	conf  *task.Conf
	flags settings
	fs    storage.FileSystem
	// computed holds a func() ([]byte, error) for each key, and parsed a *shape.Schema for each text.
	computed, parsed sync.Map

	openJars sync.Once
	jars     *jar.Set
	jarsErr  error
}

// recent lets each file that a run opens share the work. Few runs overlap in one process.
var recent struct {
	sync.Mutex
	runs []*run
}

func runOf(env *task.Env, flags settings) *run {
	const mostRuns = 4
	recent.Lock()
	defer recent.Unlock()
	if i := slices.IndexFunc(recent.runs, func(r *run) bool { return r.conf == env.Conf && r.flags == flags }); i >= 0 {
		return recent.runs[i]
	}
	r := &run{conf: env.Conf, flags: flags, fs: env.FS}
	recent.runs = append([]*run{r}, recent.runs[:min(len(recent.runs), mostRuns-1)]...)
	return r
}

// once is taskext.Once, also where the context has no memory.
func (r *run) once(ctx context.Context, what string, compute func() ([]byte, error)) ([]byte, error) {
	first, _ := r.computed.LoadOrStore(what, sync.OnceValues(compute))
	compute, _ = first.(func() ([]byte, error))
	return taskext.Once(ctx, fmt.Sprintf("%s %q", what, r.flags), compute)
}

// parse gives nil for no text.
func (r *run) parse(text string) (*shape.Schema, error) {
	cached, ok := r.parsed.Load(text)
	if !ok && text != "" {
		s, err := shape.Parse(text)
		if err != nil {
			return nil, err
		}
		cached, _ = r.parsed.LoadOrStore(text, s)
	}
	s, _ := cached.(*shape.Schema)
	return s, nil
}

// schema computes a schema, which may be nil, on the machine that starts the run.
func (r *run) schema(ctx context.Context, what string, compute func() (*shape.Schema, error)) (*shape.Schema, error) {
	text, err := r.once(ctx, what, func() ([]byte, error) {
		s, err := compute()
		if s == nil || err != nil {
			return nil, err
		}
		return []byte(s.String()), nil
	})
	if err != nil {
		return nil, err
	}
	return r.parse(string(text))
}

// Given returns what the properties say of the classes in the files to be read.
func Given(ctx context.Context, env *task.Env) (given seqclass.Given, err error) {
	limits, err := format.ReadLimits(env.Conf)
	given.MaxDepth, given.MaxDecompressedSize = limits.Depth, limits.Decompressed
	var flags settings
	for i, o := range Options {
		flags[i] = env.Conf.String(o.Property, "")
	}
	if err != nil || flags == (settings{}) {
		return given, err
	}
	r := runOf(env, flags)
	if given.Key, given.Value, err = r.sides(ctx); err != nil || [flagCount - jarFlag]string(flags[jarFlag:]) == [flagCount - jarFlag]string{} {
		return given, err
	}
	f := &finder{r, ctx}
	given.Finder = f
	return given, f.check()
}

func (r *run) sides(ctx context.Context) (key, value *shape.Schema, err error) {
	var texts [2]string
	loaded, err := r.once(ctx, "schemas", func() ([]byte, error) {
		var texts [2]string
		key, value, err := loadSides(ctx, r.fs, r.flags)
		if err != nil {
			return nil, err
		}
		for side, schema := range [2]*shape.Schema{key, value} {
			if schema != nil {
				texts[side] = schema.String()
			}
		}
		return json.Marshal(texts)
	})
	if err == nil {
		err = json.Unmarshal(loaded, &texts)
	}
	if err == nil {
		key, err = r.parse(texts[0])
	}
	if err == nil {
		value, err = r.parse(texts[1])
	}
	return key, value, err
}

// check reports a flag that is of no use whatever the files hold.
func (f *finder) check() error {
	switch flags := f.flags; {
	case flags[protoFlag] != "" && flags[thriftFlag] != "":
		return exit.Usagef("give --proto or --thrift, not both")
	case flags[messageFlag] != "" && flags[protoFlag] == "":
		return exit.Usagef("--message needs --proto, the file that defines it")
	case flags[structFlag] != "" && flags[thriftFlag] == "":
		return exit.Usagef("--struct needs --thrift, the file that defines it")
	}
	if _, err := f.messages(); err != nil || f.flags[jarFlag] == "" {
		return err
	}
	_, err := f.once(f.ctx, "jars", func() ([]byte, error) {
		_, err := f.open()
		return nil, err
	})
	return err
}
