// Package dbtest gives tests a SQLite file, or a PostgreSQL or MariaDB server of
// their own on loopback. It links the three drivers.
package dbtest

import (
	"database/sql"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql" // registers mysql
	_ "github.com/jackc/pgx/v5/stdlib" // registers pgx
	_ "modernc.org/sqlite"             // registers sqlite

	"github.com/marfil/marfil/internal/testing/testenv"
)

// Password is that of the servers' user. It needs escaping in a URL.
const Password = "s3cr/t@pa:ss?#%"

// The kinds of database.
const (
	SQLite   = "sqlite"
	Postgres = "postgres"
	MariaDB  = "mariadb"
)

// DB is a database to test with.
type DB struct {
	*sql.DB
	Kind, URL string

	command func() *exec.Cmd
	// crash is the signal that ends the server at once, with its children.
	crash  os.Signal
	server *exec.Cmd
	log    string
}

// Each runs a test on SQLite and, if real servers are wanted, on the other two.
func Each(t *testing.T, test func(*testing.T, *DB)) {
	for _, kind := range []string{SQLite, Postgres, MariaDB} {
		t.Run(kind, func(t *testing.T) { test(t, New(t, kind)) })
	}
}

// New makes an empty database that lasts as long as the test.
func New(t *testing.T, kind string) *DB {
	db := &DB{Kind: kind}
	switch kind {
	case SQLite:
		path := filepath.Join(t.TempDir(), "test.db")
		db.URL = "sqlite:" + path + "?_sync=0"
		db.open(t, "sqlite", path+"?_busy_timeout=10000&_sync=0")
	case Postgres:
		testenv.Real(t, "PostgreSQL")
		db.setUpPostgres(t)
	default:
		testenv.Real(t, "MariaDB")
		db.setUpMariaDB(t)
	}
	db.Start(t)
	t.Cleanup(db.Stop)
	return db
}

func (db *DB) open(t *testing.T, driver, dsn string) {
	var err error
	db.DB, err = sql.Open(driver, dsn)
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// place returns a folder that the server's own user can reach, and a free address.
func (db *DB) place(t *testing.T) (dir, host, port string) {
	dir, err := os.MkdirTemp("", "marfil-"+db.Kind)
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	db.log = filepath.Join(dir, "log")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	host, port, err = net.SplitHostPort(listener.Addr().String())
	check(t, err)
	check(t, listener.Close())
	return dir, host, port
}

// program finds a server's program, which Debian keeps off the PATH.
func program(t *testing.T, name string) string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	if _, err := os.Stat("/usr/sbin/" + name); err == nil {
		found = append(found, "/usr/sbin/"+name)
	}
	if len(found) == 0 {
		return testenv.Tool(t, name)
	}
	return slices.Max(found)
}

func run(t *testing.T, cmd *exec.Cmd) {
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

func (db *DB) setUpPostgres(t *testing.T) {
	dir, host, port := db.place(t)
	data, secret := filepath.Join(dir, "data"), filepath.Join(dir, "password")
	check(t, os.WriteFile(secret, []byte(Password), 0o644))
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(program(t, name), args...)
		cmd.Dir = dir
		check(t, dropRoot(cmd, dir))
		return cmd
	}
	run(t, command("initdb", "-D", data, "-U", "tester", "--pwfile", secret, "-A", "md5", "-E", "UTF8", "--locale", "C", "--no-sync"))
	db.crash = quit
	db.command = func() *exec.Cmd {
		// A zone other than UTC shows up any reliance on the server's.
		return command("postgres", "-D", data, "-h", host, "-p", port, "-k", "", "-F", "-c", "timezone=Asia/Tokyo")
	}
	db.URL = "postgres://" + url.UserPassword("tester", Password).String() + "@" + net.JoinHostPort(host, port) + "/postgres"
	db.open(t, "pgx", db.URL)
}

func (db *DB) setUpMariaDB(t *testing.T) {
	dir, host, port := db.place(t)
	script := filepath.Join(dir, "init.sql")
	check(t, os.WriteFile(script, []byte("CREATE DATABASE IF NOT EXISTS shop CHARACTER SET utf8mb4;\n"+
		"GRANT ALL ON *.* TO tester@'127.0.0.1' IDENTIFIED BY '"+Password+"';\n"), 0o644))
	command := func(name string, args ...string) *exec.Cmd {
		common := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--innodb-log-file-size=16M", "--skip-name-resolve"}
		cmd := exec.Command(program(t, name), append(common, args...)...)
		check(t, dropRoot(cmd, dir))
		return cmd
	}
	run(t, command("mariadb-install-db", "--skip-test-db"))
	db.crash = os.Kill
	db.command = func() *exec.Cmd {
		// Lax settings and a small packet show up any reliance on the server's.
		return command("mariadbd", "--bind-address="+host, "--port="+port, "--socket="+filepath.Join(dir, "socket"), "--init-file="+script,
			"--sql-mode=", "--default-time-zone=+09:00", "--max-allowed-packet=4M", "--innodb-flush-log-at-trx-commit=2")
	}
	address := net.JoinHostPort(host, port)
	db.URL = "mysql://" + url.UserPassword("tester", Password).String() + "@" + address + "/shop"
	db.open(t, "mysql", "tester:"+Password+"@tcp("+address+")/shop?sql_mode='ANSI_QUOTES,NO_BACKSLASH_ESCAPES'&time_zone='%2B00:00'")
}

// Start starts the server, also after Stop, and waits until it answers.
func (db *DB) Start(t *testing.T) {
	if db.command != nil {
		log, err := os.Create(db.log)
		check(t, err)
		defer func() { _ = log.Close() }()
		db.server = db.command()
		db.server.Stdout, db.server.Stderr = log, log
		check(t, db.server.Start())
	}
	for deadline := time.Now().Add(2 * time.Minute); db.Ping() != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			db.Stop()
			log, _ := os.ReadFile(db.log)
			t.Fatalf("%s does not answer: %v\n%s", db.Kind, db.Ping(), log)
		}
	}
}

// Stop ends the server without warning.
func (db *DB) Stop() {
	if db.server != nil {
		_ = db.server.Process.Signal(db.crash)
		_ = db.server.Wait()
		db.server = nil
	}
}

// Run runs statements, in which double quotes surround a name in every database.
func (db *DB) Run(t *testing.T, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			t.Fatalf("%.200s: %v", statement, err)
		}
	}
}

// Text returns a query's rows, with | between columns and ; between rows.
func (db *DB) Text(t *testing.T, query string) string {
	t.Helper()
	rows, err := db.Query(query)
	check(t, err)
	defer func() { _ = rows.Close() }()
	columns, err := rows.Columns()
	check(t, err)
	var lines []string
	for rows.Next() {
		cells, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range cells {
			targets[i] = &cells[i]
		}
		check(t, rows.Scan(targets...))
		line := ""
		for _, cell := range cells {
			if !cell.Valid {
				cell.String = "NULL"
			}
			line += "|" + cell.String
		}
		lines = append(lines, line[1:])
	}
	check(t, rows.Err())
	return strings.Join(lines, ";")
}

// Want fails the test unless Text gives want.
func (db *DB) Want(t *testing.T, query, want string) {
	t.Helper()
	if got := db.Text(t, query); got != want {
		t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

// Stages counts the staging tables, or SQLite's staging folders.
func (db *DB) Stages(t *testing.T) string {
	t.Helper()
	if db.Kind == SQLite {
		found, _ := filepath.Glob(filepath.Join(filepath.Dir(strings.TrimPrefix(db.URL, "sqlite:")), "marfil-*", "*.db"))
		return fmt.Sprint(len(found))
	}
	return db.Text(t, "SELECT count(*) FROM information_schema.tables WHERE table_name LIKE 'marfil_staging%'")
}
