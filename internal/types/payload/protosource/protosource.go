// Package protosource reads .proto files and descriptor sets, for package payload.
package protosource

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/marfil/marfil/internal/types/payload"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
)

func init() { payload.Proto = schema }

func schema(ctx context.Context, fsys storage.FileSystem, path, name string) (*shape.Schema, error) {
	files, err := load(ctx, fsys, path)
	if err != nil {
		return nil, err
	}
	b := &builder{extensions: map[protoreflect.FullName][]protoreflect.FieldDescriptor{}}
	for _, file := range files {
		b.collect(file, name != "")
	}
	i, err := payload.Choose(b.names, name, "--message")
	if err != nil {
		return nil, err
	}
	return b.Schema(b.message(b.messages[i]))
}

// load returns the file that was named, or all those of a descriptor set.
func load(ctx context.Context, fsys storage.FileSystem, path string) (files []protoreflect.FileDescriptor, err error) {
	data, err := payload.ReadFile(ctx, fsys, path)
	if err != nil {
		return nil, err
	}
	var set descriptorpb.FileDescriptorSet
	if proto.Unmarshal(data, &set) != nil || len(set.GetFile()) == 0 || !strings.HasSuffix(set.GetFile()[0].GetName(), ".proto") {
		return compile(ctx, fsys, path)
	}
	// A set made without its imports will do, unless the message needs them.
	registry, err := protodesc.FileOptions{AllowUnresolvable: true}.NewFiles(&set)
	for i := 0; i < len(set.GetFile()) && err == nil; i++ {
		var file protoreflect.FileDescriptor
		file, err = registry.FindFileByPath(set.GetFile()[i].GetName())
		files = append(files, file)
	}
	return files, err
}

// compile looks for an import beside the file, and then in each folder above it.
func compile(ctx context.Context, fsys storage.FileSystem, path string) ([]protoreflect.FileDescriptor, error) {
	open := func(name string) (io.ReadCloser, error) {
		const mostLevels = 20
		dir := storage.Dir(path)
		data, err := payload.ReadFile(ctx, fsys, storage.Join(dir, name))
		for level := 1; err != nil && level < mostLevels; level++ {
			if found, missing := payload.ReadFile(ctx, fsys, storage.Join(dir, strings.Repeat("../", level), name)); missing == nil {
				data, err = found, nil
			}
		}
		return io.NopCloser(bytes.NewReader(data)), err
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{Accessor: open})}
	files, err := compiler.Compile(ctx, storage.Base(path))
	if err != nil {
		return nil, err
	}
	return []protoreflect.FileDescriptor{files[0]}, nil
}

type builder struct {
	payload.Builder
	names      []string
	messages   []protoreflect.MessageDescriptor
	extensions map[protoreflect.FullName][]protoreflect.FieldDescriptor
}

type container interface {
	Messages() protoreflect.MessageDescriptors
	Extensions() protoreflect.ExtensionDescriptors
}

// collect notes extensions and messages, and the nested messages too if asked.
func (b *builder) collect(c container, nested bool) {
	for i := range c.Extensions().Len() {
		field := c.Extensions().Get(i)
		extended := field.ContainingMessage().FullName()
		b.extensions[extended] = append(b.extensions[extended], field)
	}
	_, top := c.(protoreflect.FileDescriptor)
	for i := range c.Messages().Len() {
		m := c.Messages().Get(i)
		if !m.IsMapEntry() && (top || nested) {
			b.names, b.messages = append(b.names, string(m.FullName())), append(b.messages, m)
		}
		b.collect(m, nested)
	}
}

func (b *builder) message(m protoreflect.MessageDescriptor) string {
	return b.Message(string(m.FullName()), func() (string, error) {
		if m.IsPlaceholder() {
			return "", fmt.Errorf("it lacks the message %s: make the set with protoc --include_imports", m.FullName())
		}
		var fields []protoreflect.FieldDescriptor
		for i := range m.Fields().Len() {
			fields = append(fields, m.Fields().Get(i))
		}
		var texts []string
		for _, f := range slices.Concat(fields, b.extensions[m.FullName()]) {
			if f.Kind() == protoreflect.GroupKind {
				return "", fmt.Errorf("field %s is a group, which is not supported", f.FullName())
			}
			optional := f.HasPresence() && f.Cardinality() != protoreflect.Required
			texts = append(texts, payload.Field(string(f.Name()), b.field(f), optional, int64(f.Number())))
		}
		return "protobuf{" + strings.Join(texts, ",") + "}", nil
	})
}

var scalars = map[protoreflect.Kind]string{
	protoreflect.BoolKind: "bool", protoreflect.FloatKind: "f32", protoreflect.DoubleKind: "f64",
	protoreflect.StringKind: "text", protoreflect.BytesKind: "bytes",
	protoreflect.Int32Kind: "i32", protoreflect.Int64Kind: "i64", protoreflect.Uint32Kind: "u32", protoreflect.Uint64Kind: "u64",
	protoreflect.Sint32Kind: "zigzag(i32)", protoreflect.Sint64Kind: "zigzag(i64)",
	protoreflect.Fixed32Kind: "little(u32)", protoreflect.Fixed64Kind: "little(u64)",
	protoreflect.Sfixed32Kind: "little(i32)", protoreflect.Sfixed64Kind: "little(i64)",
}

func (b *builder) field(f protoreflect.FieldDescriptor) string {
	switch {
	case f.IsMap():
		return "map(" + b.single(f.MapKey()) + "," + b.single(f.MapValue()) + ")"
	case f.IsList():
		return "list(" + b.single(f) + ")"
	}
	return b.single(f)
}

func (b *builder) single(f protoreflect.FieldDescriptor) string {
	switch {
	case f.Message() != nil:
		return b.message(f.Message())
	case f.Enum() == nil:
		return scalars[f.Kind()]
	}
	values := f.Enum().Values()
	symbols := make([]shape.Symbol, values.Len())
	for i := range symbols {
		symbols[i] = shape.Symbol{Name: string(values.Get(i).Name()), Number: int64(values.Get(i).Number())}
	}
	return payload.Enum(symbols)
}
