// Package payload turns the definitions of protobuf and Thrift messages into
// schemas, which package datum reads without either library.
package payload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
)

// Proto returns the schema of a message in a .proto file or a descriptor set. It is
// set by package protosource, if the program links that.
var Proto = func(context.Context, storage.FileSystem, string, string) (*shape.Schema, error) {
	return nil, errors.New(`this program cannot read .proto files: import _ "github.com/marfil/marfil/protobuf"`)
}

const maxDefinition = 64 << 20

// ReadFile returns a definition, as UTF-8 if it starts with a byte order mark.
func ReadFile(ctx context.Context, fsys storage.FileSystem, path string) ([]byte, error) {
	file, err := fsys.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxDefinition+1))
	if err == nil && len(data) > maxDefinition {
		err = fmt.Errorf("%s is larger than the limit of %d bytes", path, maxDefinition)
	}
	return data, errors.Join(err, file.Close())
}

// Choose returns the index of the name that is wanted, which may leave out its
// package, or be empty if there is only one. flag is how the user says it.
func Choose(names []string, wanted, flag string) (int, error) {
	if i := slices.Index(names, wanted); i >= 0 {
		return i, nil
	}
	var near []string
	for _, name := range names {
		if wanted == "" || strings.HasSuffix("."+strings.ToLower(name), "."+strings.ToLower(strings.TrimPrefix(wanted, "."))) {
			near = append(near, name)
		}
	}
	const mostShown = 20
	switch {
	case len(near) == 1:
		return slices.Index(names, near[0]), nil
	case len(names) == 0:
		return 0, errors.New("it defines no message")
	case len(near) == 0:
		return 0, fmt.Errorf("it has no %s; %s takes one of %s", wanted, flag, strings.Join(names[:min(len(names), mostShown)], ", "))
	}
	return 0, fmt.Errorf("give %s one of %s", flag, strings.Join(near[:min(len(near), mostShown)], ", "))
}

// Builder collects messages, each as a named type.
type Builder struct {
	names map[string]string
	// queue holds what writes each message that has been named.
	queue []func() error
	text  strings.Builder
}

// Message returns the type's name for a message. body is called once, later, for its layout.
func (b *Builder) Message(fullName string, body func() (string, error)) string {
	if b.names == nil {
		b.names = map[string]string{}
	}
	if b.names[fullName] == "" {
		name := shape.Quote(fullName[strings.LastIndexByte(fullName, '.')+1:] + "_" + strconv.Itoa(len(b.names)+1))
		b.names[fullName] = name
		b.queue = append(b.queue, func() error {
			layout, err := body()
			fmt.Fprintf(&b.text, "type %s = %s;", name, layout)
			return err
		})
	}
	return b.names[fullName]
}

// Schema returns the schema whose root is a type that Message has named.
func (b *Builder) Schema(root string) (*shape.Schema, error) {
	for i := 0; i < len(b.queue); i++ {
		if err := b.queue[i](); err != nil {
			return nil, err
		}
	}
	return shape.Parse(b.text.String() + root)
}

// Field spells a field of a message.
func Field(name, layout string, optional bool, number int64) string {
	if optional {
		layout = "optional(" + layout + ")"
	}
	return fmt.Sprintf("%s:%s=%d", shape.Quote(name), layout, number)
}

// Enum spells an enum.
func Enum(symbols []shape.Symbol) string {
	texts := make([]string, len(symbols))
	for i, s := range symbols {
		texts[i] = fmt.Sprintf("%s=%d", shape.Quote(s.Name), s.Number)
	}
	return "enum(i32){" + strings.Join(texts, ",") + "}"
}

// Inside returns the schema of messages as a class holds them: a Text after its
// vint, and any other after an i32.
func Inside(class string, messages *shape.Schema) *shape.Schema {
	root := *messages.Root()
	if root.Name = ""; class == shape.IO+"Text" {
		root.Len.Prefix = shape.VInt
	}
	return shape.New(&root)
}
