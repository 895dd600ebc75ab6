package database_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/marfil/marfil/internal/testing/dbtest"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// TestDatabases shares each server among the cases, since starting one is slow.
func TestDatabases(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		for _, c := range []struct {
			name string
			test func(*testing.T, *dbtest.DB)
		}{
			{"each row once", testEachRowOnce},
			{"odd split columns", testOddSplitColumns},
			{"indexed split columns", testIndexedSplitColumns},
			{"generated keys", testGeneratedKeys},
			{"no rounding", testNoRounding},
			{"replace spares other tables", testReplaceSparesOtherTables},
			{"other encoding", testOtherEncoding},
			{"JDBC parameters", testJDBCParameters},
			{"query", testQuery},
			{"snapshot", testSnapshot},
			{"bad rows", testBadRows},
			{"types", testTypes},
			{"names", testNames},
			{"winning attempts", testWinningAttempts},
			{"failed commit", testFailedCommit},
			{"values that do not fit", testMisfits},
			{"large writes", testLargeWrites},
			{"convert", testConvert},
			{"job", testJob},
			{"password", testPassword},
			{"server stops", testServerStops},
		} {
			t.Run(c.name, func(t *testing.T) { c.test(t, db) })
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// pick returns what suits the database: SQLite, PostgreSQL or MariaDB.
func pick(db *dbtest.DB, sqlite, postgres, mariadb string) string {
	return map[string]string{dbtest.SQLite: sqlite, dbtest.Postgres: postgres, dbtest.MariaDB: mariadb}[db.Kind]
}

func jobEnv(t *testing.T) *task.Env { return &task.Env{OnEnd: t.Cleanup} }

func readSplit[T any](t *testing.T, in task.Input[int64, T], split task.Split) (values []T, err error) {
	reader, err := in.Open(t.Context(), &task.Env{}, split)
	if err != nil {
		return nil, err
	}
	defer func() { must(t, reader.Close()) }()
	for batch := make([]task.Record[int64, T], 7); err == nil; {
		var n int
		n, err = reader.Read(batch)
		for _, record := range batch[:n] {
			values = append(values, record.Value)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return values, err
}

// readAll returns the rows, and how many each split holds.
func readAll[T any](t *testing.T, in task.Input[int64, T]) (values []T, sizes []int) {
	t.Helper()
	release := func() {}
	splits, err := in.Splits(t.Context(), &task.Env{OnEnd: func(f func()) { release = f }})
	must(t, err)
	defer release()
	for _, split := range splits {
		part, err := readSplit(t, in, split)
		must(t, err)
		values, sizes = append(values, part...), append(sizes, len(part))
	}
	return values, sizes
}

// job drives an output by hand, as the engine does.
type job[T any] struct {
	t          *testing.T
	out        task.Output
	key, value *writable.Descriptor
	token      string
}

func setUp[T any](t *testing.T, out task.Output) (*job[T], error) {
	key, err := writable.Of[writable.Null]()
	must(t, err)
	value, err := writable.Of[T]()
	must(t, err)
	j := &job[T]{t: t, out: out, key: key.Descriptor, value: value.Descriptor}
	if err := out.Check(t.Context(), &task.Env{}, j.key, j.value); err != nil {
		return nil, err
	}
	j.token, err = out.(task.Committer).Setup(t.Context(), &task.Env{}, j.key, j.value)
	return j, err
}

func (j *job[T]) write(attempt string, values ...T) error {
	value, _ := writable.Of[T]()
	w, err := j.out.NewWriter(j.t.Context(), &task.Env{}, task.Part{Key: j.key, Value: j.value, Attempt: attempt, Token: j.token})
	if err != nil {
		return err
	}
	for i := 0; i < len(values) && err == nil; i++ {
		var data []byte
		if data, err = value.Append(nil, &values[i]); err == nil {
			err = w.Write(nil, data)
		}
	}
	if closed := w.Close(); err == nil {
		err = closed
	}
	return err
}

func (j *job[T]) commit(attempts ...string) error {
	return j.out.(task.Committer).Commit(j.t.Context(), &task.Env{}, j.token, attempts)
}

func (j *job[T]) abort() error {
	return j.out.(task.Committer).Abort(j.t.Context(), &task.Env{}, j.token)
}

func writeAll[T any](t *testing.T, out task.Output, values ...T) error {
	j, err := setUp[T](t, out)
	if err != nil {
		return err
	}
	if err = j.write("a", values...); err == nil {
		err = j.commit("a")
	}
	if err != nil {
		must(t, j.abort())
	}
	return err
}

// insert adds n rows, whose values row returns as SQL.
func insert(t *testing.T, db *dbtest.DB, table string, n int, row func(i int) string) {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, %s)", i, row(i))
	}
	db.Run(t, "INSERT INTO "+table+" VALUES "+strings.Join(rows, ","))
}
