package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/marfil/marfil/internal/types/shape"
)

// batchBytes is about how much a loader sends in one transaction. It is well
// under the smallest max_allowed_packet that MySQL has had by default, 4 MiB.
const batchBytes = 2 << 20

// Loader adds the rows of one attempt to a stage.
type Loader struct {
	target  *Target
	conn    *session
	stage   string
	attempt int64
	// binary marks the columns that would read backslashes in a string as escapes.
	binary []bool
	grains []grain
	// pending holds the values of whole staging rows, of about size bytes.
	pending []any
	size    int
	rows    int64
}

// Load starts an attempt. The caller must end with Close.
func (t *Target) Load(ctx context.Context, token, attempt string) (*Loader, error) {
	table, err := t.dialect.parseTableName(t.Table)
	if err != nil {
		return nil, t.wrap(err)
	}
	address, stage := t.Address, t.dialect.quoteTable(tableName{table.schema, token})
	if t.dialect == sqlite {
		address, stage = stagingFile(token), sqliteStage
	}
	conn, err := address.connect(ctx, mayWrite)
	if err != nil {
		return nil, t.wrap(fmt.Errorf("cannot reach the staging table: %w", err))
	}
	l := &Loader{target: t, conn: conn, stage: stage, attempt: attemptID(attempt)}
	columns := strings.Join(stagingColumns(len(t.Columns)), ", ")
	described, err := (&Source{Address: address, Query: "SELECT " + columns + " FROM " + stage}).describe(ctx, conn)
	if err == nil {
		l.grains, err = t.dialect.grains(ctx, conn, stage, described)
	}
	if err != nil {
		conn.end()
		return nil, t.wrap(err)
	}
	for _, column := range described {
		l.binary = append(l.binary, column.DatabaseTypeName() == "BYTEA")
	}
	return l, nil
}

// Add takes a row of nil, bool, int64, uint64, float32, float64, string, []byte
// and time.Time values. It keeps the values but not the slice.
func (l *Loader) Add(ctx context.Context, row []any) error {
	l.rows++
	start := len(l.pending)
	l.pending = append(l.pending, l.attempt, l.rows)
	for i, value := range row {
		bound, err := l.bind(i, value)
		if err != nil {
			l.pending = l.pending[:start]
			return l.target.wrap(fmt.Errorf("row %d, column %s: %w", l.rows, l.target.Columns[i].Name, err))
		}
		l.pending = append(l.pending, bound)
		l.size += 16
		switch v := bound.(type) {
		case string:
			l.size += len(v)
		case []byte:
			l.size += len(v)
		}
	}
	if l.size < batchBytes {
		return nil
	}
	return l.Flush(ctx)
}

// bind returns the form in which the driver stores a value unchanged.
func (l *Loader) bind(column int, value any) (any, error) {
	if err := l.grains[column].check(value); err != nil {
		return nil, err
	}
	d := l.target.dialect
	switch v := value.(type) {
	case string:
		if l.binary[column] {
			return append([]byte{}, v...), nil
		}
	case []byte:
		if v == nil {
			return []byte{}, nil
		}
	case time.Time:
		return d.formatTime(v, l.target.Columns[column].Type.Logical().Kind), nil
	case float32:
		return d.bindFloat(float64(v))
	case float64:
		return d.bindFloat(v)
	case uint64:
		if v <= math.MaxInt64 {
			return l.bind(column, int64(v))
		}
		if d == sqlite {
			return nil, fmt.Errorf("SQLite cannot hold the integer %d", v)
		}
		return strconv.FormatUint(v, 10), nil
	case int64, bool:
		// As text, a value suits any column that the server can parse it for.
		if d == postgres {
			return fmt.Sprint(v), nil
		}
	}
	return value, nil
}

func (d *dialect) bindFloat(v float64) (any, error) {
	switch {
	case d == postgres && v == math.Trunc(v) && math.Abs(v) < 1e18:
		return strconv.FormatFloat(v, 'f', -1, 64), nil
	case d == postgres:
		return strconv.FormatFloat(v, 'g', -1, 64), nil
	case math.IsNaN(v), d == mysql && math.IsInf(v, 0):
		// SQLite would store NaN as NULL.
		return nil, fmt.Errorf("%s cannot hold %v", d.name, v)
	}
	return v, nil
}

func (d *dialect) formatTime(t time.Time, kind shape.Kind) string {
	switch t = t.UTC(); {
	case kind == shape.Date:
		return t.Format(time.DateOnly)
	case kind == shape.Time:
		return t.Format("15:04:05.999999")
	case d == sqlite:
		return t.Format("2006-01-02 15:04:05.999999999")
	case d == postgres:
		return t.Format("2006-01-02 15:04:05.999999-07")
	}
	return t.Format("2006-01-02 15:04:05.999999")
}

// Flush sends the rows that Add has held back.
func (l *Loader) Flush(ctx context.Context) error {
	if len(l.pending) == 0 {
		return nil
	}
	tx, err := l.conn.BeginTx(ctx, nil)
	if err != nil {
		return l.target.wrap(err)
	}
	if err = l.insertPending(ctx, tx); err != nil {
		_ = tx.Rollback()
	} else {
		err = tx.Commit()
	}
	clear(l.pending)
	l.pending, l.size = l.pending[:0], 0
	return l.target.wrap(l.nameColumns(err))
}

func (l *Loader) insertPending(ctx context.Context, tx *sql.Tx) (err error) {
	width := 2 + len(l.target.Columns)
	var statement *sql.Stmt
	prepared := 0
	for values := range slices.Chunk(l.pending, max(1, l.target.dialect.maxParameters/width)*width) {
		if len(values) != prepared {
			prepared = len(values)
			if statement, err = tx.PrepareContext(ctx, l.insertStatement(len(values)/width, width)); err != nil {
				return err
			}
		}
		if _, err := statement.ExecContext(ctx, values...); err != nil {
			return err
		}
	}
	return nil
}

func (l *Loader) insertStatement(rows, width int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "INSERT INTO %s (attempt, n, %s) VALUES (", l.stage, strings.Join(stagingColumns(width-2), ", "))
	for i := range rows * width {
		if i > 0 && i%width == 0 {
			b.WriteString("),(")
		} else if i > 0 {
			b.WriteByte(',')
		}
		b.WriteString(l.target.dialect.placeholder(i + 1))
	}
	return b.String() + ")"
}

// nameColumns gives a column its own name where the server names the stage's.
func (l *Loader) nameColumns(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	for i, staged := range stagingColumns(len(l.target.Columns)) {
		if strings.Contains(err.Error(), "'"+staged+"'") || strings.Contains(err.Error(), "`"+staged+"`") {
			return fmt.Errorf("column %s: %w", l.target.Columns[i].Name, err)
		}
	}
	return err
}

// Close releases the connection, and drops what was not flushed.
func (l *Loader) Close() { l.conn.end() }
