package schemaflags

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/types/jar"
	"github.com/marfil/marfil/internal/types/payload"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/internal/types/shape"
)

// finder is the seqclass.Finder of --jar, --proto and --thrift.
type finder struct {
	*run
	ctx context.Context //nolint:containedctx // a class is looked for when a file or a record names it
}

func (f *finder) open() (*jar.Set, error) {
	f.openJars.Do(func() {
		if f.jars, f.jarsErr = jar.Open(f.ctx, f.fs, option.Values(f.flags[jarFlag])); f.jarsErr != nil {
			f.jarsErr = exit.Usagef("--jar: %w", f.jarsErr)
		}
	})
	return f.jars, f.jarsErr
}

// leavesAlone reports whether no jar has a say in a class.
func (f *finder) leavesAlone(class string) bool {
	t, builtin := shape.Builtin(class)
	return f.flags[jarFlag] == "" || builtin && (strings.HasPrefix(t.Class, shape.IO) || t.Codec == shape.CodecTypedBytes) || strings.HasPrefix(class, "marfil.io.")
}

// Class implements seqclass.Finder.
func (f *finder) Class(class string) (*shape.Schema, error) {
	if f.leavesAlone(class) {
		return nil, nil
	}
	return f.schema(f.ctx, "class "+class, func() (*shape.Schema, error) {
		jars, err := f.open()
		if err != nil {
			return nil, err
		}
		s, err := jars.Schema(class)
		if _, builtin := shape.Builtin(class); builtin && err != nil {
			return nil, nil
		} else if errors.Is(err, jar.ErrMissing) {
			err = fmt.Errorf("%w: add the one that holds it with --jar", err)
		}
		return s, err
	})
}

// Member implements seqclass.Finder. A task of a cluster, which has no jars, knows
// only the classes that were bound beforehand.
func (f *finder) Member(class string) (*shape.Type, error) {
	if f.leavesAlone(class) {
		return nil, nil
	}
	jars, unopened := f.open()
	if unopened != nil || !jars.Has(class) {
		return nil, nil //nolint:nilerr // see above
	}
	s, err := f.schema(f.ctx, "member "+class, func() (*shape.Schema, error) {
		t, err := jars.Layout(class)
		if _, builtin := shape.Builtin(class); builtin && err != nil {
			return nil, nil
		}
		return shape.New(t), err
	})
	if s == nil {
		return nil, err
	}
	return s.Root(), nil
}

func (f *finder) messages() (*shape.Schema, error) {
	load, flag := payload.Proto, protoFlag
	if f.flags[thriftFlag] != "" {
		load, flag = payload.Thrift, thriftFlag
	} else if f.flags[protoFlag] == "" {
		return nil, nil
	}
	return f.schema(f.ctx, "messages", func() (*shape.Schema, error) {
		s, err := load(f.ctx, f.fs, f.flags[flag], f.flags[flag+1])
		if err != nil {
			return nil, exit.Usagef("--%s %s: %w", Options[flag].Flag, f.flags[flag], err)
		}
		return s, nil
	})
}

// Payload implements seqclass.Finder.
func (f *finder) Payload(class string) (*shape.Schema, error) {
	messages, err := f.messages()
	if messages == nil {
		return nil, err
	} else if !seqclass.CanCarry(class) {
		return nil, fmt.Errorf("class %s cannot hold a message; a BytesWritable, a Text or a wrapper of Elephant Bird can", class)
	}
	return payload.Inside(class, messages), nil
}

// Doubts says where the order or the hash of a class in the jars is not that of its layout.
func Doubts(given seqclass.Given, class string, layout *shape.Type) []string {
	f, _ := given.Finder.(*finder)
	if f == nil || f.leavesAlone(class) {
		return nil
	}
	if jars, err := f.open(); err == nil {
		return jars.Doubts(class, layout)
	}
	return nil
}
