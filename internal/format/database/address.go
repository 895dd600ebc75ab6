// Package database reads and writes tables over database/sql, for SQLite,
// PostgreSQL and MariaDB or MySQL. It links no driver.
package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Address locates a database. It prints without its password.
type Address struct {
	dialect *dialect
	shown   string
	// dsn is what a server's driver takes; file and settings make SQLite's.
	dsn      string
	file     string
	settings url.Values
}

// IsURL reports whether s names a database rather than a file.
func IsURL(s string) bool {
	scheme, _, found := strings.Cut(strings.TrimPrefix(s, "jdbc:"), ":")
	return found && dialects[strings.ToLower(scheme)] != nil
}

// Parse reads a sqlite:FILE, postgres:// or mysql:// URL. Its errors never
// quote the URL, since there is no telling where a broken one has its password.
func Parse(rawURL string) (*Address, error) {
	if !IsURL(rawURL) {
		return nil, errors.New("a database URL starts with sqlite:, postgres:// or mysql://")
	}
	scheme, rest, _ := strings.Cut(strings.TrimPrefix(rawURL, "jdbc:"), ":")
	d := dialects[strings.ToLower(scheme)]
	if d == sqlite {
		return parseSQLite(rest)
	}
	u, err := url.Parse(d.scheme + ":" + rest)
	var settings url.Values
	if err == nil {
		settings, err = url.ParseQuery(strings.ReplaceAll(u.RawQuery, "&amp;", "&")) // as pasted from Hadoop's XML
	}
	if err != nil || !strings.HasPrefix(rest, "//") || strings.Contains(rest, "#") || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return nil, fmt.Errorf("the database URL is not of the form %s://USER:PASSWORD@HOST:PORT/DATABASE; "+
			"in a password, write / ? # @ %% as %%2F %%3F %%23 %%40 %%25", d.scheme)
	}
	shown := url.URL{Scheme: d.scheme, Host: u.Host, Path: u.Path}
	if name := u.User.Username(); name != "" {
		shown.User = url.User(name)
	}
	dsn := postgresDSN
	if d == mysql {
		dsn = mysqlDSN
	}
	parameters{settings}.fromJDBC(d)
	return &Address{dialect: d, shown: shown.String(), dsn: dsn(u, parameters{settings})}, nil
}

// Redact returns a command-line argument without any database password.
func Redact(argument string) string {
	if !IsURL(argument) {
		return argument
	}
	if a, err := Parse(argument); err == nil {
		return a.shown
	}
	return "a malformed database URL"
}

func parseSQLite(rest string) (*Address, error) {
	file, query := cutSettings(strings.TrimPrefix(rest, "//"))
	settings, err := url.ParseQuery(query)
	if err != nil {
		return nil, errors.New("the settings after ? in the sqlite: URL are malformed")
	}
	if file == "" || file == ":memory:" {
		return nil, errors.New("a sqlite: URL names a file, as in sqlite:shop.db")
	}
	for name := range settings {
		// With no extension before it, the question mark may well be part of the name.
		if filepath.Ext(file) == "" && !strings.HasPrefix(name, "_") && !slices.Contains(sqliteSettings, name) {
			return nil, fmt.Errorf("SQLite has no setting %q; if the ? is part of the file's name, end the URL with ?mode=rwc", name)
		}
	}
	return &Address{dialect: sqlite, shown: "sqlite:" + file, file: file, settings: settings}, nil
}

// sqliteSettings are SQLite's own. Those of its Go drivers start with an underscore.
var sqliteSettings = []string{"cache", "immutable", "mode", "modeof", "nolock", "psow", "vfs"}

// cutSettings parts a file's name from what follows its last question mark, if
// that is of the form name=value.
func cutSettings(rest string) (file, query string) {
	mark := strings.LastIndexByte(rest, '?')
	if name, _, isSetting := strings.Cut(rest[mark+1:], "="); mark < 0 || !isSetting || strings.ContainsAny(name, `/\`) {
		return rest, ""
	}
	return rest[:mark], rest[mark+1:]
}

func postgresDSN(u *url.URL, settings parameters) string {
	// Otherwise text passes as the bytes of the database's own encoding.
	settings.offer("client_encoding", "UTF8")
	u.RawQuery = strings.ReplaceAll(settings.Encode(), "+", "%20")
	return u.String()
}

func mysqlDSN(u *url.URL, settings parameters) string {
	password, _ := u.User.Password()
	password = cmp.Or(settings.take("password"), password, os.Getenv("MYSQL_PWD"))
	user := cmp.Or(settings.take("user"), u.User.Username())
	server := "tcp(" + u.Host + ")"
	if socket := settings.take("socket"); socket != "" {
		server = "unix(" + socket + ")"
	}
	setDefaults(settings.Values, map[string]string{
		"timeout":   "30s",
		"time_zone": "'+00:00'",
		// Otherwise a server may cut a value to fit its column, with only a warning,
		// take an id of 0 for a request to number the row, or store "" as NULL.
		"sql_mode": "CONCAT(REPLACE(@@sql_mode,'EMPTY_STRING_IS_NULL',''),',STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO')",
		// The server drops a reader that pauses for a minute, as a job that spills may.
		"net_write_timeout": "86400",
	})
	// The driver would read the date 0000-00-00 as the year 1.
	settings.Del("parseTime")
	// It takes the commas of a list, such as charset's, only unescaped.
	query := strings.ReplaceAll(settings.Encode(), "%2C", ",")
	return fmt.Sprintf("%s:%s@%s/%s?%s", user, password, server, url.PathEscape(strings.TrimPrefix(u.Path, "/")), query)
}

func setDefaults(settings url.Values, defaults map[string]string) {
	for name, value := range defaults {
		if !settings.Has(name) {
			settings.Set(name, value)
		}
	}
}

// String is the URL without its password and settings.
func (a *Address) String() string { return a.shown }

// GoString keeps the password out of %#v too.
func (a *Address) GoString() string { return a.shown }

// File is the path of a SQLite database, and empty for a server.
func (a *Address) File() string { return a.file }

// access is what a connection may do to a SQLite file, in SQLite's words.
type access string

const (
	readOnly  access = "ro"
	mayWrite  access = "rw"
	mayCreate access = "rwc"
)

// sqliteURI escapes the file's name, which may hold ? or %.
func (a *Address) sqliteURI(mode access) (string, error) {
	path, err := filepath.Abs(a.file)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err != nil && mode != mayCreate {
		return "", errors.Unwrap(err)
	}
	settings, _ := url.ParseQuery(a.settings.Encode())
	// Without _dqs=0, a quoted name that is no column reads as a string.
	setDefaults(settings, map[string]string{"_busy_timeout": "60000", "_txlock": "immediate", "_dqs": "0"})
	settings.Set("mode", string(mode))
	u := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings.Encode()}
	return u.String(), nil
}

// session is one connection. Unlike a pool it never reconnects unnoticed, which
// would lose its locks and attached files.
type session struct {
	*sql.Conn
	pool *sql.DB
}

func (a *Address) connect(ctx context.Context, mode access) (*session, error) {
	d, linked := a.dialect, sql.Drivers()
	i := slices.IndexFunc(d.drivers, func(name string) bool { return slices.Contains(linked, name) })
	if i < 0 {
		return nil, fmt.Errorf("this program has no %s driver: add import _ %q", d.name, d.module)
	}
	dsn := a.dsn
	if d == sqlite {
		var err error
		if dsn, err = a.sqliteURI(mode); err != nil {
			return nil, err
		}
	}
	pool, err := sql.Open(d.drivers[i], dsn)
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		_ = pool.Close()
		return nil, err
	}
	return &session{conn, pool}, nil
}

// end closes the connection. Whatever matters has been committed or has failed by then.
func (s *session) end() {
	_ = s.Close()
	_ = s.pool.Close()
}

// querier is a session or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// list runs a query of one column.
func list[T any](ctx context.Context, q querier, query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var values []T
	for rows.Next() {
		var v T
		if err := rows.Scan(&v); err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, rows.Err()
}
