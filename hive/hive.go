// Package hive reads Hive tables in a job, with the rows that Hive would see:
// text, SequenceFiles and RCFiles through their SerDes, and ORC, Avro and Parquet.
//
// Importing it gives a program the flags --ddl, --metastore, --strict, --source-zone
// and --hive-version. For a metastore, import its database's driver too.
package hive

import (
	"context"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/hive"
	"github.com/marfil/marfil/internal/format/rcfile"
	"github.com/marfil/marfil/internal/format/records"
	"github.com/marfil/marfil/task"
)

// Table says where a table is defined. With neither DDL nor Metastore, the job's
// flags of those names say.
type Table struct {
	// DDL is the path of a file of CREATE TABLE statements.
	DDL string
	// Metastore is the postgres:// or mysql:// URL of a metastore's database.
	Metastore string
	// Name is DB.TABLE. Without it, the table is found from the path of its files.
	Name string
}

// Input reads the rows of a table, whose files are at the paths, into a struct T. A
// field takes the column or partition column of its name, and no other column is
// read. A pointer is nil for NULL. A TIMESTAMP is a wall-clock reading, in a time.Time
// of the zone UTC. The key is a row's offset or, where it has none, its number in its file.
func Input[T any](table Table, paths ...string) task.Input[int64, T] {
	f := *hive.Format
	f.List = func(ctx context.Context, env *task.Env, path string) ([]format.File, error) {
		return hive.Format.List(ctx, table.within(env), path)
	}
	f.Open = func(ctx context.Context, env *task.Env, file format.File) (format.Source, error) {
		return hive.Format.Open(ctx, table.within(env), file)
	}
	return records.Typed[T](&f, paths)
}

// within returns a job's surroundings with the table's properties.
func (t Table) within(env *task.Env) *task.Env {
	properties := map[string]string{hive.Nanoseconds: "true"}
	if t.DDL != "" || t.Metastore != "" {
		properties[hive.DDL.Property], properties[hive.Metastore.Property] = t.DDL, t.Metastore
	}
	if t.Name != "" {
		properties[format.Table.Property] = t.Name
	}
	own := *env
	own.Conf = env.Conf.With(properties)
	return &own
}

// RCFile reads RCFiles that have no DDL into a struct T. Its fields Col0, Col1 and so
// on, each a []byte or a string, take the cells as they are stored. The key is the
// offset of the row's group.
func RCFile[T any](paths ...string) task.Input[int64, T] {
	return records.Typed[T](rcfile.Format, paths)
}
