package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/marfil/marfil/internal/conf/schemaflags"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
)

// schemaFlags give layouts to classes that are neither built in nor described
// by their file.
type schemaFlags struct {
	schemaflags.Flags

	// key and value are nil if no flag says anything about them.
	key, value *shape.Schema
	// limits go into the classes that resolve returns.
	limits datum.Limits
}

func (s *schemaFlags) register(cmd *cobra.Command) { s.Define(cmd.Flags()) }

func (s *schemaFlags) load(ctx context.Context, a *App) (err error) {
	s.key, s.value, err = s.Load(ctx, a.FS)
	return err
}

// resolve returns the classes of a file with the given header fields.
func (s *schemaFlags) resolve(keyClass, valueClass string, metadata map[string]string) (key, value *datum.Class, err error) {
	if key, err = s.resolveOne("--key-schema", s.Key, keyClass, metadata[datum.KeyMetadata], s.key); err != nil {
		return nil, nil, err
	}
	value, err = s.resolveOne("--value-schema", s.Value, valueClass, metadata[datum.ValueMetadata], s.value)
	return key, value, err
}

func (s *schemaFlags) resolveOne(flag, arg, class, stored string, given *shape.Schema) (*datum.Class, error) {
	k, err := datum.Resolve(class, stored, given)
	if err != nil {
		return nil, err
	}
	if arg != "" && !k.Known() {
		return nil, fmt.Errorf("%s %s has no layout for class %s", flag, arg, class)
	}
	k.Limits = s.limits
	return k, nil
}
