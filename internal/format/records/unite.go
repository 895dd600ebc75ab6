package records

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/names"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/seqclass"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// Union is a schema that can hold the records of several files.
type Union struct {
	format.Schema
	// Partition has the columns of the files' folders.
	Partition []shape.Field
	// To is the format that the records go to. It keeps the metadata and
	// compression of the files that have the same.
	To *format.Format

	// name is the file that the classes are from, and tables says that all gave columns.
	name   string
	tables bool
}

// Add widens the union for a file, or says why the file does not belong.
func (u *Union) Add(env *task.Env, in *Input) error {
	first := u.name == ""
	if first {
		u.Classes, u.Keyless, u.name, u.tables = in.Schema.Classes, true, in.File.Name(), true
	}
	u.Keyless, u.tables = u.Keyless && in.Schema.Keyless, u.tables && in.IsTable()
	for side, class := range in.Schema.Classes {
		if err := u.addClass(side, class, in.File.Name()); err != nil {
			return err
		}
	}
	if in.Format == u.To {
		if first {
			u.Compression, u.Codec = in.Schema.Compression, in.Schema.Codec
		}
		u.addMetadata(env, in.Schema.Metadata)
	}
	var err error
	u.Partition, _, err = withFolders(u.Partition, in.File.Partition)
	return in.File.Wrap(err)
}

func sameLayout(a, b *datum.Class) bool {
	return a == b || seqclass.Same(a.Name, b.Name) && a.Known() == b.Known() && (a.Type == b.Type || a.Stored() == b.Stored())
}

func (u *Union) addClass(side int, class *datum.Class, name string) error {
	held := u.Classes[side]
	if sameLayout(held, class) {
		return nil
	}
	if u.tables && held.Name == class.Name && held.Type.Kind == shape.Struct && !held.Type.Recursive() && !class.Type.Recursive() {
		wide := datum.ForType(held.Name, widen(held.Type, class.Type))
		wide.Limits, held, u.Classes[side] = held.Limits, wide, wide
	}
	_, err := merger(side, class, held, name, u.name)
	if err == nil {
		return nil
	}
	if _, backwards := merger(side, held, class, u.name, name); backwards != nil {
		return err
	}
	u.Classes[side], u.name = class, name
	return nil
}

// widen returns a type for the values of two tables' columns. A field that only
// one has is NULL in the rows of the other. Where there is no such type, it is a.
func widen(a, b *shape.Type) *shape.Type {
	switch {
	case a.Kind == shape.Optional:
		return nullable(widen(a.Elem, b))
	case b.Kind == shape.Optional:
		return nullable(widen(a, b.Elem))
	case a.Kind == shape.Struct && b.Kind == shape.Struct:
		return widenStruct(a, b)
	case a.Kind == b.Kind && (a.Kind == shape.List || a.Kind == shape.Map):
		wide := *a
		wide.Name, wide.Class, wide.Elem = "", "", widen(a.Elem, b.Elem)
		return &wide
	}
	if _, err := datum.Merge(datum.ForType("a", b), datum.ForType("b", a)); err != nil {
		if _, err := datum.Merge(datum.ForType("a", a), datum.ForType("b", b)); err == nil {
			return b
		}
	}
	return a
}

func widenStruct(a, b *shape.Type) *shape.Type {
	wide, index := shape.Of(shape.Struct), names.OfFields(a.Fields)
	wide.Fields = slices.Clone(a.Fields)
	shared := make([]bool, len(a.Fields))
	for _, f := range b.Fields {
		if i, err := index.Find(f.Name); err == nil {
			wide.Fields[i].Type, shared[i] = widen(a.Fields[i].Type, f.Type), true
		} else {
			f.Type = nullable(f.Type)
			wide.Fields = append(wide.Fields, f)
		}
	}
	if !slices.Contains(shared, true) {
		return a // two tables with nothing in common
	}
	for i, both := range shared {
		if !both {
			wide.Fields[i].Type = nullable(a.Fields[i].Type)
		}
	}
	return wide
}

func nullable(t *shape.Type) *shape.Type {
	if t.Nullable() {
		return t
	}
	return &shape.Type{Kind: shape.Optional, Elem: t}
}

// merger returns what makes one class's values another's, or nil if they are the same bytes.
func merger(side int, from, to *datum.Class, fromFile, toFile string) (datum.Converter, error) {
	what := format.SideNames[side]
	_, builtin := shape.Builtin(from.Name)
	switch {
	case !seqclass.Same(from.Name, to.Name):
		return nil, fmt.Errorf("cannot merge: the %s class is %s in %s, but %s in %s", what, to.Name, toFile, from.Name, fromFile)
	case from.Known() != to.Known() && !builtin:
		if !from.Known() {
			fromFile, toFile = toFile, fromFile
		}
		return nil, fmt.Errorf("cannot merge: %s has a schema for %s, but %s has none to compare it with; "+
			"stamp one in first, with marfil convert --%s-schema", fromFile, from.Name, toFile, what)
	}
	convert, err := datum.Merge(from, to)
	if err != nil {
		return nil, fmt.Errorf("cannot merge the %ss of %s with those of %s: %w", what, fromFile, toFile, err)
	}
	return convert, nil
}

func (u *Union) addMetadata(env *task.Env, more map[string]string) {
	for name, kept := range u.Metadata {
		if other, ok := more[name]; ok && other != kept && !strings.HasPrefix(name, "marfil.") && u.To.KeepsMetadata {
			if _, set := format.ReadMetadata(env.Conf)[name]; !set {
				env.Warnf("the inputs disagree on the metadata %q; keeping the first, %.60q", name, kept)
			}
		}
	}
	all := map[string]string{}
	maps.Copy(all, more)
	maps.Copy(all, u.Metadata)
	u.Metadata = all
}
