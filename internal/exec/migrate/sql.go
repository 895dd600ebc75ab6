package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/exec/migrate/manifest"
	"github.com/marfil/marfil/internal/exec/migrate/opinion"
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
)

// statements returns the files of SQL, by name.
func (r *run) statements(ctx context.Context) (map[manifest.Path]string, error) {
	var tables []opinion.Table
	outputs, taken, root := r.outputsByTable(), map[string]bool{}, store{root: r.absolute(ctx, r.Out)}
	for _, t := range r.state.Tables {
		taken[string(t.Name)] = taken[string(t.Name)] || t.Hive
	}
	for _, t := range r.state.Tables {
		if t.Layout == nil {
			continue
		}
		table, err := r.describeTable(ctx, t, outputs[t.Path])
		if err != nil {
			r.env.Warnf("%s gets no SQL: %v", t.Name, err)
			continue
		}
		if table.Database, table.Name, _ = strings.Cut(string(t.Name), "."); !t.Hive {
			table.Database, table.Name = "default", freeName(cmp.Or(string(t.Path), storage.Base(r.Source)), taken)
		}
		table.Location = root.at(t.Path)
		tables = append(tables, table)
	}
	return map[manifest.Path]string{
		"_create_hive.sql":  opinion.Hive.Definitions(tables),
		"_create_spark.sql": opinion.Spark.Definitions(tables),
		"_check_hive.sql":   "-- Run these in Hive, on the source's tables.\n\n" + opinion.Hive.Queries(tables),
		"_check_spark.sql":  "-- Run these in Spark, after _create_spark.sql.\n\n" + opinion.Spark.Queries(tables),
		"_check_duckdb.sql": "-- Run these in DuckDB.\n\n" + opinion.DuckDB.Queries(tables),
	}, context.Cause(ctx)
}

func (r *run) outputsByTable() map[manifest.Path][]*manifest.Output {
	outputs := map[manifest.Path][]*manifest.Output{}
	for _, o := range r.state.Outputs {
		outputs[o.Table] = append(outputs[o.Table], o)
	}
	return outputs
}

var notInNames = lazy.Regexp(`[^a-z0-9]+`)

// freeName makes a name that Hive accepts of a folder's path.
func freeName(path string, taken map[string]bool) string {
	stem := cmp.Or(strings.Trim(notInNames().ReplaceAllString(strings.ToLower(path), "_"), "_"), "files")
	name := stem
	for n := 2; taken["default."+name]; n++ {
		name = fmt.Sprint(stem, "_", n)
	}
	taken["default."+name] = true
	return name
}

func (r *run) describeTable(ctx context.Context, t *manifest.Table, outputs []*manifest.Output) (opinion.Table, error) {
	table := opinion.Table{InHive: t.Hive}
	route, err := r.newRoute(ctx, r.env, t.Layout)
	if err != nil {
		return table, err
	}
	for _, c := range route.Sink.Columns() {
		table.Columns = append(table.Columns, shape.Field{Name: c.Name, Type: c.Type})
	}
	if r.Where != "" {
		table.Note = fmt.Sprintf("the copy has only the rows for which %+q holds", r.Where)
	}
	inFolders := map[string]bool{}
	for _, o := range outputs {
		folders := strings.Split(strings.TrimPrefix(string(o.Path[min(len(t.Path), len(o.Path)):]), "/"), "/")
		for _, name := range folders[:len(folders)-1] {
			value, _ := format.ParsePartition(name)
			inFolders[strings.ToLower(value.Name)] = true
		}
		if table.Rows, table.Figures = table.Rows+o.Rows, append(table.Figures, o.Figures); !slices.Contains(table.Depths, len(folders)-1) {
			table.Depths = append(table.Depths, len(folders)-1)
		}
	}
	for _, key := range t.Layout.Keys {
		if field, err := (format.PartitionValue{Name: key.Name, Type: key.Type}).Field(); err == nil && (outputs == nil || inFolders[strings.ToLower(key.Name)]) {
			table.Keys = append(table.Keys, field)
		}
	}
	return table, nil
}
