// Package schemaflags defines the flags that give a layout to a class.
package schemaflags

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
)

// loadSides parses the schema flags. The class declarations in any of them hold for keys
// and values alike. A schema is nil if no flag says anything about it.
func loadSides(ctx context.Context, fsys storage.FileSystem, flags settings) (key, value *shape.Schema, err error) {
	key, keyErr := Load(ctx, fsys, "--key-schema", flags[keyFlag])
	value, valueErr := Load(ctx, fsys, "--value-schema", flags[valueFlag])
	both, bothErr := Load(ctx, fsys, "--schema", flags[bothFlag])
	if err := cmp.Or(keyErr, valueErr, bothErr); err != nil {
		return nil, nil, err
	}
	if both != nil && both.Root() != nil {
		return nil, nil, exit.Usagef("--schema takes class declarations; give a layout that names no class to --key-schema or --value-schema")
	}
	return withBindings(key, both, value), withBindings(value, both, key), nil
}

// withBindings adds the others' bindings to own, unless they could override its root.
func withBindings(own, shared, other *shape.Schema) *shape.Schema {
	var root *shape.Type
	if own != nil {
		root = own.Root()
	}
	if root != nil && !root.Contains(func(t *shape.Type) bool { return t.Kind == shape.Any }) {
		return own
	}
	var bindings []shape.Binding
	for _, s := range []*shape.Schema{own, shared, other} {
		bindings = append(bindings, s.Bindings()...)
	}
	if root == nil && bindings == nil {
		return nil
	}
	return shape.New(root, bindings...)
}

// Load takes arg for a schema's text if it parses, and otherwise for a path.
func Load(ctx context.Context, fsys storage.FileSystem, flag, arg string) (*shape.Schema, error) {
	if arg == "" {
		return nil, nil
	}
	s, parseErr := shape.Parse(arg)
	if parseErr == nil {
		return s, nil
	}
	looksLikePath := strings.ContainsAny(arg, `/\`) || !strings.ContainsAny(arg, ":,({=") && strings.Contains(arg, ".")
	file, err := fsys.Open(ctx, arg)
	switch {
	case err != nil && (!looksLikePath || strings.ContainsAny(arg, "({")):
		return nil, exit.Usagef("%s: %w", flag, parseErr)
	case errors.Is(err, fs.ErrNotExist):
		return nil, exit.Usagef("%s: %w", flag, err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), shape.MaxText+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	if s, err = shape.Parse(string(text)); err != nil {
		return nil, exit.Usagef("%s %s: %w", flag, arg, err)
	}
	return s, nil
}
