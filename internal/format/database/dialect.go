package database

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// dialect is what differs between the databases' SQL.
type dialect struct {
	name, scheme string
	// drivers are the names that database/sql may know the driver by, and
	// module is the one that we test with.
	drivers []string
	module  string
	// quoteMark surrounds an identifier.
	quoteMark string
	// isNull follows a column. MySQL's IS NULL is also true of the date 0000-00-00.
	isNull string
	// raw selects a column as it is stored, and bound in a form that can be
	// compared with the column again.
	raw, bound string
	// zoneless is the type of a timestamp that is in no stated zone.
	zoneless string
	// maxParameters is how many values one statement binds, within the limit
	// of 65535 on servers and 32766 in SQLite, which is faster with few.
	maxParameters int
	// tableExists and primaryKey take the arguments that locate returns.
	tableExists, primaryKey string
	// dependents lists the other tables whose rows go or change with a table's,
	// quoted. It takes the same arguments.
	dependents string
	// givenKeys makes an INSERT keep the values of columns that number themselves.
	givenKeys string
	// tryLock, unlock and stagingTables serve to find what dead jobs left.
	tryLock, unlock, stagingTables string
}

var (
	sqlite = &dialect{
		name: "SQLite", scheme: "sqlite", drivers: []string{"sqlite", "sqlite3"}, module: "modernc.org/sqlite",
		quoteMark: `"`, isNull: " IS NULL", maxParameters: 500,
		// The plus hides the declared type, by which drivers rewrite dates.
		raw: "+%s", bound: "+%s",
		tableExists: `SELECT count(*) FROM pragma_table_info(?2, coalesce(?1, 'main'))`,
		primaryKey:  `SELECT name FROM pragma_table_info(?2, coalesce(?1, 'main')) WHERE pk > 0 ORDER BY pk`,
		dependents: `SELECT printf('"%w"', t.name) FROM pragma_foreign_keys AS p, sqlite_schema AS t, pragma_foreign_key_list(t.name, coalesce(?1, 'main')) AS k
			WHERE p.foreign_keys AND t.type = 'table' AND k."table" = ?2 COLLATE NOCASE AND t.name <> ?2 COLLATE NOCASE
			AND k.on_delete NOT IN ('RESTRICT', 'NO ACTION')`,
	}
	postgres = &dialect{
		name: "PostgreSQL", scheme: "postgres", drivers: []string{"pgx", "pgx/v5", "postgres"}, module: "github.com/jackc/pgx/v5/stdlib",
		quoteMark: `"`, isNull: " IS NOT DISTINCT FROM NULL", zoneless: "TIMESTAMP", maxParameters: 8000,
		raw: "%s", bound: "CAST(%s AS text)",
		tableExists: `SELECT count(to_regclass($1))`,
		primaryKey: `SELECT a.attname FROM pg_index i JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = ANY(i.indkey[0:i.indnkeyatts-1])
			WHERE i.indrelid = to_regclass($1) AND i.indisprimary ORDER BY array_position(CAST(i.indkey AS int2[]), a.attnum)`,
		dependents: `WITH own AS (SELECT to_regclass($1) AS id UNION SELECT relid FROM pg_partition_tree(to_regclass($1)))
			SELECT CAST(CAST(conrelid AS regclass) AS text) FROM pg_constraint
			WHERE confrelid IN (SELECT id FROM own) AND conrelid NOT IN (SELECT id FROM own) AND confdeltype IN ('c', 'n', 'd')`,
		givenKeys: " OVERRIDING SYSTEM VALUE",
		tryLock:   `SELECT pg_try_advisory_lock(hashtextextended($1, 0))`,
		unlock:    `SELECT pg_advisory_unlock(hashtextextended($1, 0))`,
		stagingTables: `SELECT tablename FROM pg_tables
			WHERE schemaname = coalesce($1, current_schema()) AND starts_with(tablename, $2)`,
	}
	mysql = &dialect{
		name: "MySQL", scheme: "mysql", drivers: []string{"mysql"}, module: "github.com/go-sql-driver/mysql",
		quoteMark: "`", isNull: " <=> NULL", zoneless: "DATETIME", maxParameters: 8000,
		raw: "%s", bound: "%s",
		tableExists: `SELECT count(*) FROM information_schema.tables WHERE table_schema = coalesce(?, database()) AND table_name = ?`,
		primaryKey: `SELECT column_name FROM information_schema.key_column_usage
			WHERE table_schema = coalesce(?, database()) AND table_name = ? AND constraint_name = 'PRIMARY' ORDER BY ordinal_position`,
		dependents: "SELECT concat('`', replace(constraint_schema, '`', '``'), '`.`', replace(table_name, '`', '``'), '`')" + `
			FROM information_schema.referential_constraints WHERE unique_constraint_schema = coalesce(?, database()) AND referenced_table_name = ?
			AND (constraint_schema, table_name) <> (unique_constraint_schema, referenced_table_name) AND delete_rule NOT IN ('RESTRICT', 'NO ACTION')`,
		tryLock: `SELECT coalesce(get_lock(?, 0), 0)`,
		unlock:  `SELECT release_lock(?)`,
		stagingTables: `SELECT table_name FROM information_schema.tables
			WHERE table_schema = coalesce(?, database()) AND locate(?, table_name) = 1`,
	}

	dialects = map[string]*dialect{
		"sqlite": sqlite, "sqlite3": sqlite,
		"postgres": postgres, "postgresql": postgres,
		"mysql": mysql, "mariadb": mysql,
	}
)

func (d *dialect) quote(name string) string {
	return d.quoteMark + strings.ReplaceAll(name, d.quoteMark, d.quoteMark+d.quoteMark) + d.quoteMark
}

func (d *dialect) quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = d.quote(name)
	}
	return strings.Join(quoted, ", ")
}

// placeholder stands for the nth bound value, counting from 1.
func (d *dialect) placeholder(n int) string {
	if d == postgres {
		return "$" + strconv.Itoa(n)
	}
	return "?"
}

// tableName is a table, and the schema or database that holds it, if given.
type tableName struct{ schema, name string }

// parseTableName cuts at the first dot, except in SQLite, which has one schema.
func (d *dialect) parseTableName(s string) (tableName, error) {
	t := tableName{name: s}
	if schema, name, found := strings.Cut(s, "."); found && d != sqlite {
		t = tableName{schema, name}
	}
	if t.name == "" || strings.ContainsRune(s, 0) {
		return t, fmt.Errorf("%q cannot be a table's name", s)
	}
	return t, nil
}

func (d *dialect) quoteTable(t tableName) string {
	if t.schema == "" {
		return d.quote(t.name)
	}
	return d.quote(t.schema) + "." + d.quote(t.name)
}

// schemaArgument is NULL for the connection's own schema.
func (t tableName) schemaArgument() any {
	if t.schema == "" {
		return nil
	}
	return t.schema
}

// locate returns the values by which the catalogue finds a table.
func (d *dialect) locate(t tableName) []any {
	if d == postgres {
		return []any{d.quoteTable(t)}
	}
	return []any{t.schemaArgument(), t.name}
}

func (d *dialect) exists(ctx context.Context, q querier, t tableName) (bool, error) {
	var n int
	err := q.QueryRowContext(ctx, d.tableExists, d.locate(t)...).Scan(&n)
	return n > 0, err
}
