package migrate

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/conf/option"
	"github.com/marfil/marfil/internal/conf/schemaflags"
	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/format/hive"
	"github.com/marfil/marfil/internal/format/hive/catalog"
	"github.com/marfil/marfil/internal/format/parquet"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
	"github.com/marfil/marfil/task"
)

// fingerprint stands for some plain data.
func fingerprint(values ...any) string {
	encoded, _ := json.Marshal(values) // plain data cannot fail
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:10])
}

// settings are fingerprints of the flags: of those that may change values, and of
// those that only give classes their layouts.
type settings struct{ values, layouts string }

// machinery matches the properties that concern how a job runs, and how its output is compressed.
var machinery = lazy.Regexp(`^(mapreduce|mapred|yarn|fs|dfs|hadoop|ipc|marfil\.yarn)\.`)

func (r *run) readSettings(ctx context.Context) settings {
	values := maps.Collect(maps.All(r.properties))
	maps.DeleteFunc(values, func(name, _ string) bool { return machinery().MatchString(name) })
	for _, o := range slices.Concat(format.LimitOptions, []*option.Option{hive.DDL, hive.Metastore, format.IgnoreTableLog}) {
		delete(values, o.Property)
	}
	var layouts []any
	for _, o := range schemaflags.Options {
		for _, arg := range option.Values(values[o.Property]) {
			// An argument may name files, which may have changed.
			infos, _ := storage.Glob(ctx, r.env.FS, arg)
			for _, info := range infos {
				inside, _ := r.env.FS.List(ctx, info.Path)
				layouts = append(layouts, inside)
			}
			layouts = append(layouts, o.Flag, arg, infos)
		}
		delete(values, o.Property)
	}
	return settings{fingerprint(values, r.Request.Columns, r.Where), fingerprint(layouts...)}
}

// statistics matches the properties of a table that change as it is used.
var statistics = lazy.Regexp(`(?i)^(transient_|last_modified|num(Files|Rows|Partitions)|(total|rawData)Size$|COLUMN_STATS|STATS_GENERATED|comment$|spark\.sql\.statistics|impala\.|DO_NOT_UPDATE)`)

// definition returns what of a Hive table, which may be nil, decides how its files are read.
func definition(t *catalog.Table) any {
	if t == nil {
		return nil
	}
	properties := map[string]string{}
	for name, value := range t.Properties {
		if !statistics().MatchString(name) {
			properties[name] = value
		}
	}
	return []any{t.FullName(), t.Layout, t.Layouts, t.Keys, properties}
}

func (s settings) basis(t *catalog.Table) string {
	return fingerprint(s.values, s.layouts, definition(t))
}

func (s settings) recipe(defined *catalog.Table, t *manifest.Table) string {
	return fingerprint(s.values, definition(defined), t.Path, t.Layout.Classes, t.Layout.Schemas, t.Layout.Keyless)
}

func layoutOf(u *records.Union) *manifest.Layout {
	l := &manifest.Layout{Keyless: u.Keyless}
	for side, class := range u.Classes {
		l.Classes[side], l.Schemas[side] = class.Name, class.Stored()
	}
	for _, key := range u.Partition {
		l.Keys = append(l.Keys, manifest.Key{Name: key.Name, Type: shape.New(key.Type).String()})
	}
	return l
}

// declaredLayout is for a Hive table that has no files. It is nil if only those would tell.
func declaredLayout(t *catalog.Table) *manifest.Layout {
	if len(t.Columns) == 0 {
		return nil
	}
	row := datum.ForType(t.FullName(), &shape.Type{Kind: shape.Struct, Fields: catalog.Shapes(t.Columns, shape.Micros)})
	return layoutOf(&records.Union{
		Schema: format.Schema{Classes: [2]*datum.Class{classes.Null(), row}, Keyless: true}, Partition: catalog.Shapes(t.Keys, shape.Micros),
	})
}

func unionOf(conf *task.Conf, l *manifest.Layout) (*records.Union, error) {
	limits, err := format.ReadLimits(conf)
	if err != nil {
		return nil, err
	}
	u := &records.Union{Schema: format.Schema{Keyless: l.Keyless}, To: parquet.Format}
	for side := range u.Classes {
		if u.Classes[side], err = datum.Resolve(l.Classes[side], l.Schemas[side], nil); err != nil {
			return nil, err
		}
		u.Classes[side].Limits = limits.Values()
	}
	for _, key := range l.Keys {
		field, err := format.PartitionValue{Name: key.Name, Type: key.Type}.Field()
		if err != nil {
			return nil, err
		}
		u.Partition = append(u.Partition, field)
	}
	return u, nil
}

// newRoute plans the way of a table's records to Parquet.
func (m *Migration) newRoute(ctx context.Context, env *task.Env, l *manifest.Layout) (*records.Route, error) {
	u, err := unionOf(env.Conf, l)
	if err != nil {
		return nil, err
	}
	return records.NewRoute(ctx, env, u, m.Request)
}
