package schemaflags

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/taskext"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// Options are the flags that give layouts to classes.
var Options = []*option.Option{
	option.Declare(option.Option{
		Flag: "key-schema", Property: property.KeySchema, Jobs: true,
		Help: "`layout` of the key's class: fields such as name:text,age:i32, or a schema file",
	}),
	option.Declare(option.Option{
		Flag: "value-schema", Property: property.ValueSchema, Jobs: true,
		Help: "`layout` of the value's class, likewise",
	}),
	option.Declare(option.Option{
		Flag: "schema", Property: bothProperty, Jobs: true,
		Help: "schema `file` that binds layouts to class names, for keys and values",
	}),
}

const bothProperty = "marfil.input.schema"

// Given returns what the properties say of the classes in the files to be read.
func Given(ctx context.Context, env *task.Env) (given seqclass.Given, err error) {
	limits, err := format.ReadLimits(env.Conf)
	given.MaxDepth, given.MaxDecompressedSize = limits.Depth, limits.Decompressed
	flags := Flags{env.Conf.String(property.KeySchema, ""), env.Conf.String(property.ValueSchema, ""), env.Conf.String(bothProperty, "")}
	if err != nil || flags == (Flags{}) {
		return given, err
	}
	var texts [2]string
	loaded, err := taskext.Once(ctx, fmt.Sprintf("schemas %q", flags), func() ([]byte, error) {
		key, value, err := flags.Load(ctx, env.FS)
		for side, schema := range [2]*shape.Schema{key, value} {
			if schema != nil {
				texts[side] = schema.String()
			}
		}
		if err != nil {
			return nil, err
		}
		return json.Marshal(texts)
	})
	if err == nil {
		err = json.Unmarshal(loaded, &texts)
	}
	for side, schema := range [2]**shape.Schema{&given.Key, &given.Value} {
		if err == nil && texts[side] != "" {
			*schema, err = shape.Parse(texts[side])
		}
	}
	return given, err
}
