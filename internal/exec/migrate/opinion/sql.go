package opinion

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/marfil/marfil/internal/base/lazy"
	"github.com/marfil/marfil/internal/types/shape"
)

// Table is a table of the copy.
type Table struct {
	Database, Name string
	// InHive says that Hive knows the source by that name.
	InHive bool
	// Location is its folder. Each of Depths is a number of partition folders that files lie under.
	Location      string
	Depths        []int
	Columns, Keys []shape.Field
	// Note, if set, says why the source may give other answers.
	Note string

	Rows int64
	// Figures are those of each file.
	Figures []map[string]string
}

// Dialect is a program's SQL.
type Dialect string

// The dialects.
const (
	Hive   Dialect = "hive"
	Spark  Dialect = "spark"
	DuckDB Dialect = "duckdb"
)

func (d Dialect) quote(names ...string) string {
	mark, quoted := "`", make([]string, len(names))
	if d == DuckDB {
		mark = `"`
	}
	for i, name := range names {
		quoted[i] = mark + strings.ReplaceAll(name, mark, mark+mark) + mark
	}
	return strings.Join(quoted, ".")
}

// Hive's and Spark's shells look for semicolons and variables even inside quotes.
var hiveEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, ";", `\073`, "$", `\044`, "\n", `\n`, "\r", `\r`)

func (d Dialect) literal(text string) string {
	if d == DuckDB {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return "'" + hiveEscapes.Replace(text) + "'"
}

var (
	notInNames = lazy.Regexp(`\W`)
	wildcards  = lazy.Regexp(`[*?\[]`)
)

// Queries returns a query for each table, with the answers in its comments. Hive's
// read the source, Spark's the tables that Definitions makes, and DuckDB's the files.
func (d Dialect) Queries(tables []Table) string {
	var sql strings.Builder
	for _, t := range tables {
		if d == Hive && !t.InHive || len(t.Depths) == 0 {
			continue
		}
		if t.Note != "" {
			fmt.Fprintf(&sql, "-- Note: %s\n", t.Note)
		}
		fmt.Fprintf(&sql, "SELECT %s AS table_name\n  , count(*) AS row_count -- expect %d\n", d.literal(t.Database+"."+t.Name), t.Rows)
		for i, f := range figuresOf(t.Columns, figure{}) {
			name, number := "t."+d.quote(f.names...), f.sql
			if d == DuckDB {
				number = cmp.Or(f.duckDB, number)
			}
			alias := fmt.Sprintf("%s_%.40s_%d", f.name, notInNames().ReplaceAllString(strings.Join(f.names, "_"), "_"), i+1)
			fmt.Fprintf(&sql, "  , coalesce(sum(CASE WHEN %s IS NOT NULL THEN %s END), 0) AS %s -- expect %s\n",
				name, strings.ReplaceAll(number, "%[1]s", name), alias, t.answer(f))
		}
		fmt.Fprintf(&sql, "FROM %s t;\n\n", d.origin(t))
	}
	return sql.String()
}

func (d Dialect) origin(t Table) string {
	if d != DuckDB {
		return d.quote(t.Database, t.Name)
	}
	var patterns []string
	for _, depth := range t.Depths {
		patterns = append(patterns, d.literal(wildcards().ReplaceAllString(t.Location, "[$0]")+strings.Repeat("/*=*", depth)+"/part-*.parquet"))
	}
	return "read_parquet([" + strings.Join(patterns, ", ") + "], hive_partitioning = false, union_by_name = true)"
}

func (t Table) answer(f figure) string {
	sum, label := new(big.Int), f.label()
	for _, figures := range t.Figures {
		if share, ok := new(big.Int).SetString(figures[label], 10); ok {
			sum.Add(sum, share)
		}
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(f.scale)), nil)
	return new(big.Rat).SetFrac(sum, unit).FloatString(f.scale)
}

// Definitions returns the statements that define the tables in Hive or Spark.
func (d Dialect) Definitions(tables []Table) string {
	var sql strings.Builder
	made := map[string]bool{}
	for _, t := range tables {
		if !made[t.Database] {
			made[t.Database] = true
			fmt.Fprintf(&sql, "CREATE DATABASE IF NOT EXISTS %s;\n\n", d.quote(t.Database))
		}
		name := d.quote(t.Database, t.Name)
		columns := slices.DeleteFunc(slices.Clone(t.Columns), func(c shape.Field) bool {
			return slices.ContainsFunc(t.Keys, func(key shape.Field) bool { return strings.EqualFold(key.Name, c.Name) })
		})
		start, storage := "CREATE EXTERNAL TABLE", "%sSTORED AS PARQUET\n"
		if d == Spark {
			start, storage = "CREATE TABLE", "USING parquet\n%s"
		}
		partitions, repair := "", ""
		if len(t.Keys) > 0 {
			partitions, repair = "PARTITIONED BY ("+d.fields(t.Keys, " ", ", ")+")\n", "MSCK REPAIR TABLE "+name+";\n"
		}
		if len(t.Depths) == 0 {
			repair = "" // it refuses a folder that does not exist
		}
		fmt.Fprintf(&sql, "%s %s (\n  %s)\n%sLOCATION %s;\n%s\n",
			start, name, d.fields(columns, " ", ",\n  "), fmt.Sprintf(storage, partitions), d.literal(t.Location), repair)
	}
	return sql.String()
}

func (d Dialect) fields(fields []shape.Field, within, between string) string {
	spelt := make([]string, len(fields))
	for i, f := range fields {
		spelt[i] = d.quote(f.Name) + within + d.typeName(f.Type)
	}
	return strings.Join(spelt, between)
}

var typeNames = map[shape.Kind]string{
	shape.Bool: "boolean", shape.I8: "tinyint", shape.U8: "smallint", shape.I16: "smallint", shape.U16: "int", shape.I32: "int", shape.VInt: "int",
	shape.U32: "bigint", shape.I64: "bigint", shape.VLong: "bigint", shape.U64: "decimal(20,0)", shape.ULEB: "decimal(20,0)",
	shape.F32: "float", shape.F64: "double", shape.Text: "string", shape.Bytes: "binary", shape.Date: "date", shape.Timestamp: "timestamp",
}

func (d Dialect) typeName(t *shape.Type) string {
	switch kind, view := storedKind(t), t.Logical(); {
	case kind == shape.Decimal:
		return fmt.Sprintf("decimal(%d,%d)", view.Precision, view.Scale)
	case kind == shape.Timestamp && view.Local && d == Spark:
		return "timestamp_ntz"
	case kind == shape.Time && view.Unit == shape.Millis: // neither has a time of day
		return "int"
	case kind == shape.Time:
		return "bigint"
	case kind == shape.Struct:
		return "struct<" + d.fields(view.Fields, ":", ",") + ">"
	case kind == shape.List:
		return "array<" + d.typeName(view.Elem) + ">"
	case kind == shape.Map:
		return "map<" + d.typeName(view.Key) + "," + d.typeName(view.Elem) + ">"
	default:
		return typeNames[kind]
	}
}
