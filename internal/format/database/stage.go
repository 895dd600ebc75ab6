package database

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/marfil/marfil/internal/fs/fsext"
	"github.com/marfil/marfil/internal/fs/scratch"
)

// Mode says what becomes of the rows that a table already has.
type Mode int

// The modes.
const (
	// Append keeps them.
	Append Mode = iota
	// Replace deletes them, in the transaction that adds the new ones.
	Replace
	// Refuse gives ErrHasRows if there are any.
	Refuse
)

// ErrHasRows is how the mode Refuse refuses.
var ErrHasRows = errors.New("it has rows already")

// ErrColumns means that the fields do not match the table's columns.
var ErrColumns = errors.New("the records do not fit")

// Target is a table to write. It is created if it is missing.
type Target struct {
	*Address
	Table   string
	Columns []Column
	Mode    Mode
}

// String names the table in messages.
func (t *Target) String() string { return t.shown + ", table " + t.Table }

func (t *Target) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", t, err)
}

// Stage collects rows until they go into the target in one transaction. On a
// server it is a table beside the target. For SQLite it is a file of its own, so
// that a job can read the database that it writes to.
type Stage struct {
	// Token lets Target.Load find the stage, from any process.
	Token string

	target *Target
	table  tableName
	// names are the target's own spellings of the columns.
	names   []string
	missing bool
	// owner holds a lock that tells other jobs that the stage is in use.
	owner   *session
	scratch *scratch.Dir
}

const (
	// sqliteStage is the table in a staging file.
	sqliteStage = "staged"
	stagingKey  = "attempt BIGINT NOT NULL DEFAULT 0, n BIGINT NOT NULL DEFAULT 0"
	// filling marks the table that MySQL fills before it gets the target's name.
	filling = "_new"
	// cleanUpTime bounds the work that goes on after a job is cancelled.
	cleanUpTime = 30 * time.Second
)

// Check refuses a target that cannot take the columns, and changes nothing.
func (t *Target) Check(ctx context.Context) error {
	_, err := t.inspect(ctx)
	return t.wrap(err)
}

func (t *Target) inspect(ctx context.Context) (*Stage, error) {
	table, err := t.dialect.parseTableName(t.Table)
	if err != nil {
		return nil, err
	}
	s := &Stage{target: t, table: table, missing: true}
	for _, c := range t.Columns {
		if slices.ContainsFunc(s.names, func(name string) bool { return strings.EqualFold(name, c.Name) }) {
			return nil, fmt.Errorf("%w: two fields would go to column %q", ErrColumns, c.Name)
		}
		s.names = append(s.names, c.Name)
	}
	if len(s.names) == 0 {
		return nil, errors.New("the records have no fields to write")
	}
	if most := fsext.MaxName - len("-journal"); len(filepath.Base(t.file)) > most {
		return nil, fmt.Errorf("SQLite writes a journal beside its file, whose name can therefore have at most %d bytes", most)
	}
	conn, err := t.connect(ctx, mayWrite)
	if t.dialect == sqlite && errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return nil, err
	}
	defer conn.end()
	exists, err := t.dialect.exists(ctx, conn, table)
	if err != nil || !exists {
		return s, err
	}
	s.missing = false
	described, err := (&Source{Address: t.Address, Table: t.Table}).describe(ctx, conn)
	if err != nil {
		return nil, err
	}
	if s.names, err = findColumns(columnNames(described), s.names); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrColumns, err)
	}
	return s, errors.Join(s.checkEngine(ctx, conn), s.checkEmpty(ctx, conn), s.checkDependents(ctx, conn))
}

func (s *Stage) checkEngine(ctx context.Context, q querier) error {
	if s.target.dialect != mysql {
		return nil
	}
	engines, err := list[string](ctx, q, `SELECT t.engine FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine
		WHERE t.table_schema = coalesce(?, database()) AND t.table_name = ? AND e.transactions <> 'YES'`, mysql.locate(s.table)...)
	if len(engines) > 0 {
		return fmt.Errorf("its engine, %s, cannot undo a failed write; change it to InnoDB", engines[0])
	}
	return err
}

func (s *Stage) checkEmpty(ctx context.Context, q querier) error {
	if s.target.Mode != Refuse {
		return nil
	}
	rows, err := list[int](ctx, q, "SELECT 1 FROM "+s.target.dialect.quoteTable(s.table)+" LIMIT 1")
	if len(rows) > 0 {
		return ErrHasRows
	}
	return err
}

// Begin makes a stage, and drops those that dead jobs left for the same table.
// The caller must end with Drop.
func (t *Target) Begin(ctx context.Context) (*Stage, error) {
	s, err := t.inspect(ctx)
	if err != nil {
		return nil, t.wrap(err)
	}
	if t.dialect == sqlite {
		err = s.createFile(ctx)
	} else {
		err = s.createTable(ctx)
	}
	if err != nil {
		_ = s.Drop(ctx)
		return nil, t.wrap(fmt.Errorf("cannot make a staging table: %w", err))
	}
	return s, nil
}

func stagingFile(path string) *Address {
	// Nothing is synced, since a stage does not outlive its machine's crash.
	return &Address{dialect: sqlite, file: path, settings: url.Values{"_sync": {"0"}}}
}

func (s *Stage) createFile(ctx context.Context) (err error) {
	if s.scratch, err = scratch.New(filepath.Dir(s.target.file)); err != nil {
		return err
	}
	s.Token = filepath.Join(s.scratch.Path(), "stage.db")
	conn, err := stagingFile(s.Token).connect(ctx, mayCreate)
	if err != nil {
		return err
	}
	defer conn.end()
	_, err = conn.ExecContext(ctx, fmt.Sprintf("CREATE TABLE %s (%s, %s, PRIMARY KEY (attempt, n))",
		sqliteStage, stagingKey, strings.Join(stagingColumns(len(s.names)), ", ")))
	return err
}

func stagingColumns(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("c", i+1)
	}
	return names
}

func (s *Stage) beside(name string) string {
	return s.target.dialect.quoteTable(tableName{s.table.schema, name})
}

func (s *Stage) createTable(ctx context.Context) (err error) {
	d := s.target.dialect
	if s.owner, err = s.target.connect(ctx, mayWrite); err != nil {
		return err
	}
	prefix := fmt.Sprintf("marfil_staging_%.4x_", sha256.Sum256([]byte(s.table.name)))
	s.sweep(ctx, prefix)
	token := prefix + strings.ToLower(rand.Text()[:12])
	if _, err := list[bool](ctx, s.owner, d.tryLock, token); err != nil {
		return err
	}
	s.Token = token
	for _, statement := range s.stagingStatements() {
		if _, err := s.owner.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// stagingStatements copy the target's column types, so that a value that does
// not fit fails its task, not the commit.
func (s *Stage) stagingStatements() []string {
	d, stage, columns := s.target.dialect, s.beside(s.Token), stagingColumns(len(s.names))
	if s.missing {
		return []string{s.createStatement(stage, columns, stagingKey+", PRIMARY KEY (attempt, n)")}
	}
	for i, name := range s.names {
		columns[i] = "t." + d.quote(name) + " AS " + columns[i]
	}
	// The outer join lets every column be NULL, which the target may fill in.
	copied := "SELECT " + strings.Join(columns, ", ") + " FROM (SELECT 1) AS one LEFT JOIN " + d.quoteTable(s.table) + " AS t ON 1 = 0 WHERE 1 = 0"
	if d == mysql {
		return []string{"CREATE TABLE " + stage + " (" + stagingKey + ", PRIMARY KEY (attempt, n)) ENGINE = InnoDB " + copied}
	}
	return []string{
		"CREATE TABLE " + stage + " AS " + copied,
		"ALTER TABLE " + stage + " ADD attempt BIGINT, ADD n BIGINT, ADD PRIMARY KEY (attempt, n)",
	}
}

func (s *Stage) createStatement(table string, names []string, more ...string) string {
	d := s.target.dialect
	var columns []string
	for i, c := range s.target.Columns {
		columns = append(columns, d.quote(names[i])+" "+d.sqlType(c.Type))
	}
	statement := "CREATE TABLE " + table + " (" + strings.Join(append(columns, more...), ", ") + ")"
	if d == mysql {
		statement += " ENGINE = InnoDB CHARACTER SET utf8mb4"
	}
	return statement
}

// sweep drops the stages whose lock is free. One that stays does no harm.
func (s *Stage) sweep(ctx context.Context, prefix string) {
	d := s.target.dialect
	tables, _ := list[string](ctx, s.owner, d.stagingTables, s.table.schemaArgument(), prefix)
	for _, table := range tables {
		token := strings.TrimSuffix(table, filling)
		if free, _ := list[bool](ctx, s.owner, d.tryLock, token); slices.Contains(free, true) {
			_, _ = s.owner.ExecContext(ctx, "DROP TABLE IF EXISTS "+s.beside(table))
			_, _ = list[any](ctx, s.owner, d.unlock, token)
		}
	}
}

// Drop removes the stage. It works after ctx is cancelled, and may be called again.
func (s *Stage) Drop(ctx context.Context) error {
	if s.scratch != nil {
		return s.target.wrap(s.scratch.Remove())
	}
	if s.owner == nil {
		return nil
	}
	s.owner.end()
	s.owner = nil
	if s.Token == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	conn, err := s.target.connect(ctx, mayWrite)
	if err == nil {
		defer conn.end()
		_, err = conn.ExecContext(ctx, "DROP TABLE IF EXISTS "+s.beside(s.Token)+", "+s.beside(s.Token+filling))
	}
	if err != nil {
		return s.target.wrap(fmt.Errorf("the staging table %s stays until the next write to this table: %w", s.Token, err))
	}
	return nil
}
