package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/marfil/marfil/internal/base/lazy"
)

// Source is a table or a query to read.
type Source struct {
	*Address
	// Table names a table or view. If it is empty, Query is read, with Args bound.
	Table string
	Query string
	Args  []any
}

// String names the source in messages.
func (s *Source) String() string {
	if s.Table == "" {
		return s.shown + ", query"
	}
	return s.shown + ", table " + s.Table
}

func (s *Source) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", s, err)
}

// from is the source as a FROM clause whose alias is src.
func (s *Source) from() (string, error) {
	if s.Table == "" && s.statement() != "" {
		// The line break ends a closing comment.
		return " FROM (" + s.statement() + "\n) AS src", nil
	}
	table, err := s.dialect.parseTableName(s.Table)
	return " FROM " + s.dialect.quoteTable(table) + " AS src", err
}

func (s *Source) statement() string { return strings.TrimRight(s.Query, "; \t\r\n") }

// column names a column of the source beyond doubt.
func (s *Source) column(name string) string { return "src." + s.dialect.quote(name) }

// view is a read-only transaction on a connection of its own.
type view struct {
	*sql.Tx
	session *session
	cancel  context.CancelFunc
}

var snapshotName = lazy.Regexp(`^[0-9A-F-]+$`)

// begin opens a view that ends with ctx. It joins the snapshot, if one is named.
func (s *Source) begin(ctx context.Context, snapshot string) (*view, error) {
	if snapshot != "" && !snapshotName().MatchString(snapshot) {
		return nil, fmt.Errorf("%q is not the name of a snapshot", snapshot)
	}
	conn, err := s.connect(ctx, readOnly)
	if err != nil {
		return nil, err
	}
	options := &sql.TxOptions{ReadOnly: true}
	if s.dialect != sqlite {
		options.Isolation = sql.LevelRepeatableRead
	}
	v := &view{session: conn}
	if v.Tx, err = conn.BeginTx(ctx, options); err != nil {
		conn.end()
		return nil, err
	}
	if snapshot != "" {
		// SET takes no bound values.
		if _, err := v.ExecContext(ctx, "SET TRANSACTION SNAPSHOT '"+snapshot+"'"); err != nil {
			v.end()
			return nil, fmt.Errorf("cannot join the job's snapshot: %w", err)
		}
	}
	return v, nil
}

func (v *view) end() {
	if v.cancel != nil {
		v.cancel()
	}
	_ = v.Rollback()
	v.session.end()
}

// describe returns the source's columns without reading a row.
func (s *Source) describe(ctx context.Context, q querier) ([]*sql.ColumnType, error) {
	from, err := s.from()
	if err != nil {
		return nil, err
	}
	rows, err := q.QueryContext(ctx, "SELECT *"+from+" WHERE 1 = 0", s.Args...)
	if err != nil {
		return nil, err
	}
	columns, err := rows.ColumnTypes()
	return columns, errors.Join(err, rows.Close(), rows.Err())
}

func columnNames(columns []*sql.ColumnType) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name()
	}
	return names
}

// Rows reads one range of a source.
type Rows struct {
	source *Source
	view   *view
	rows   *sql.Rows
	values []any
	// targets point into values, in the order that the columns arrive.
	targets []any
	// dates lists the values that are days, which pgx gives as instants.
	dates []int
}

// Open starts reading a range that Plan returned.
func (s *Source) Open(ctx context.Context, r *Range) (*Rows, error) {
	// Closing an unfinished result reads it to its end, unless it is cancelled.
	ctx, cancel := context.WithCancel(ctx)
	v, err := s.begin(ctx, r.Snapshot)
	if err != nil {
		cancel()
		return nil, s.wrap(err)
	}
	v.cancel = cancel
	rows := &Rows{source: s, view: v, values: make([]any, len(r.Columns))}
	if err := rows.start(ctx, r); err != nil {
		v.end()
		return nil, s.wrap(err)
	}
	return rows, nil
}

func (r *Rows) start(ctx context.Context, part *Range) error {
	query, args, err := r.source.selectRange(part)
	if err != nil {
		return err
	}
	// MariaDB ignores the ORDER BY of a subquery.
	asWritten := r.source.dialect == mysql && r.source.Table == "" && part.SplitBy == ""
	if asWritten {
		query = r.source.statement()
	}
	// Unless the statement is prepared, MySQL rounds a FLOAT to six digits.
	statement, err := r.view.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	if r.rows, err = statement.QueryContext(ctx, args...); err != nil { //nolint:rowserrcheck // Next checks it.
		return err
	}
	columns, err := r.rows.ColumnTypes()
	for i, column := range columns {
		if asWritten {
			i = slices.Index(part.Columns, column.Name())
		}
		if i < 0 {
			r.targets = append(r.targets, new(any))
			continue
		}
		if r.targets = append(r.targets, &r.values[i]); column.DatabaseTypeName() == "DATE" {
			r.dates = append(r.dates, i)
		}
	}
	return err
}

// Next returns the next row as the driver gives it, or nil at the end. The
// slice is reused, but its elements are safe to keep.
func (r *Rows) Next() ([]any, error) {
	if !r.rows.Next() {
		return nil, r.source.wrap(r.rows.Err())
	}
	if err := r.rows.Scan(r.targets...); err != nil {
		return nil, r.source.wrap(err)
	}
	for _, i := range r.dates {
		if day, ok := r.values[i].(time.Time); ok {
			r.values[i] = day.Format(time.DateOnly)
		}
	}
	return r.values, nil
}

// Close releases the connection.
func (r *Rows) Close() { r.view.end() }
