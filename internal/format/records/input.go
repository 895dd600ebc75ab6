// Package records is what clients of the formats use. It gives any file's records
// classes, and carries them to any sink or into a job's structs, in whichever form
// each end has.
package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/format/names"
	"github.com/marfil/marfil/internal/fs/pin"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/task"
)

// Input is an open file whose records have classes.
type Input struct {
	format.Source
	File   format.File
	Format *format.Format
	// Schema describes the records as the file holds them.
	Schema format.Schema

	// columns is the binding of a source of columns. An index past the header's
	// columns stands for one of folders, in order.
	columns [2][]boundColumn
	folders []format.PartitionValue
	// numbered makes each record's number its key.
	numbered bool
}

// ErrNoColumns is the cause when a file is empty, and no flag gives its types.
var ErrNoColumns = errors.New("is empty, so it has no columns; give the types with the class or schema flags")

// OpenSource opens the version of a file that was listed.
func OpenSource(ctx context.Context, env *task.Env, f *format.Format, file format.File) (format.Source, error) {
	pinned := *env
	pinned.FS = pin.FS(env.FS, file.Path, file.Version)
	return f.Open(ctx, &pinned, file)
}

// Open opens a file, and finds its classes from the file itself and the properties.
func Open(ctx context.Context, env *task.Env, f *format.Format, file format.File) (*Input, error) {
	flags, flagsErr := classes.Read(ctx, env)
	valuesOnly, valuesErr := env.Conf.Bool(format.ValuesOnly.Property, false)
	if err := cmp.Or(flagsErr, valuesErr); err != nil {
		return nil, err
	}
	source, err := OpenSource(ctx, env, f, file)
	if err != nil {
		return nil, err
	}
	in, h := &Input{Source: source, File: file, Format: f}, source.Header()
	if in.IsTable() {
		err = in.bindTable(env, flags, valuesOnly)
	} else {
		err = in.takeClasses(flags)
	}
	if err != nil {
		return nil, errors.Join(err, source.Close())
	}
	in.Schema.Keyless = in.Schema.Keyless || valuesOnly
	in.Schema.Metadata, in.Schema.Compression, in.Schema.Codec = h.Metadata, h.Compression, h.Codec
	return in, nil
}

// IsTable reports whether the file gives columns rather than rows.
func (in *Input) IsTable() bool { return in.Header().Classes[format.Value] == nil }

func (in *Input) takeClasses(flags classes.Flags) error {
	h := in.Header()
	in.Schema = format.Schema{Classes: h.Classes, Keyless: h.Keyless}
	if !h.Keyless {
		return nil
	}
	key, err := flags.Class(format.Key, "", "")
	if key == nil || key.Type.Kind == shape.Null {
		return err
	} else if !canNumber(key) {
		return errNoKeys(key)
	}
	in.Schema.Classes[format.Key], in.numbered = key, true
	return nil
}

func (in *Input) bindTable(env *task.Env, flags classes.Flags, valuesOnly bool) (err error) {
	h := *in.Header()
	t := &table{Header: &h, name: in.File.Name(), own: len(h.Columns)}
	metadata := h.Metadata
	flat := metadata[format.ClassMetadata[format.Key]] == "" && metadata[format.ClassMetadata[format.Value]] != ""
	t.valuesOnly = valuesOnly || (flat || h.Keyless) && flags.Names[format.Key] == "" && !flags.Side(format.Key, "", "").Described()
	// Flags that cut the columns another way leave the file's classes behind.
	if t.valuesOnly != flat {
		metadata = nil
	}
	for side := range t.classes {
		if t.classes[side], err = flags.Class(side, metadata[format.ClassMetadata[side]], metadata[format.SchemaMetadata[side]]); err != nil {
			return in.File.Wrap(err)
		}
	}
	if t.own == 0 {
		return in.bindEmpty(t)
	}
	if h.Columns, in.folders, err = withFolders(h.Columns, in.File.Partition); err != nil {
		return in.File.Wrap(err)
	}
	bound, err := bind(t, flags, env.Warnf)
	if err != nil {
		return in.File.Wrap(err)
	}
	in.Schema, in.columns = bound.schema, bound.columns
	in.numbered = in.columns[format.Key] == nil && in.Schema.Classes[format.Key].Type.Kind != shape.Null
	return nil
}

// withFolders adds to a file's columns those of its folders that it does not have itself.
func withFolders(own []shape.Field, partition []format.PartitionValue) (all []shape.Field, folders []format.PartitionValue, _ error) {
	all, index := slices.Clone(own), names.OfFields(own)
	for _, value := range partition {
		if _, err := index.Find(value.Name); !names.IsMissing(err) {
			continue
		}
		field, err := value.Field()
		if err != nil {
			return nil, nil, err
		}
		all, folders = append(all, field), append(folders, value)
	}
	return all, folders, nil
}

// bindEmpty is for a file with no rows at all, such as an empty part of a job's output.
func (in *Input) bindEmpty(t *table) error {
	if t.classes[format.Value] == nil {
		return fmt.Errorf("%s %w", t.name, ErrNoColumns)
	}
	key := t.classes[format.Key]
	in.Schema = format.Schema{Classes: [2]*datum.Class{cmp.Or(key, classes.Null()), t.classes[format.Value]}, Keyless: key == nil}
	return nil
}

// Splits cuts the file. Each split holds all that OpenSplit needs.
func (in *Input) Splits(ctx context.Context, env *task.Env) ([]task.Split, error) {
	if in.numbered {
		return seal(ctx, env, in.Format, in.File, []task.Split{in.File.Whole()})
	}
	return cut(ctx, env, in.Format, in.File, in.Source)
}

// OpenSplit opens the file of one of Input.Splits. It also returns the split to read there.
func OpenSplit(ctx context.Context, env *task.Env, split task.Split) (*Input, task.Split, error) {
	f, file, split, err := unseal(split)
	if err != nil {
		return nil, split, err
	}
	in, err := Open(ctx, env, f, file)
	return in, split, err
}
